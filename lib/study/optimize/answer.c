/* Writes a course into a model. Each input becomes a spline in the graph's data, so a run stops at each of its knots.
 */
#include "expr/build.h"
#include "study/optimize/check.h"

static int add_data(graph *graph, long count) {
  RESERVE(graph->pool, graph->data, graph->data.count + count);
  ZERO(graph->data.items + graph->data.count, count);
  graph->data.count += (int)count;
  return graph->data.count - (int)count;
}

/* As in any table, there is a piece before the first knot and one after the last. They keep the values there. */
static measured_column add_knots(graph *graph, const course *course) {
  measured_column made = {"spline",
                          "optimum",
                          .path = "",
                          .pieces = course->count + 2,
                          .term_count = COEFFICIENTS,
                          .period = course_until(course)};
  made.knots = add_data(graph, made.pieces);
  made.origins = add_data(graph, made.pieces);
  graph->data.items[made.knots] = course->count + 1;
  for (int k = 0; k <= course->count; k++)
    graph->data.items[made.knots + 1 + k] = graph->data.items[made.origins + 1 + k] = course->knots[k].t;
  return made;
}

static void add_terms(graph *graph, const course *course, int input, measured_column *column) {
  long pieces = column->pieces;
  column->terms = add_data(graph, COEFFICIENTS * pieces);
  double *terms = graph->data.items + column->terms;
  for (int k = 0; k < course->count; k++) {
    const double *b = course_block(course, k) + course_input_at(&course->stage->at, input);
    double h = course_length(course, k), *piece = terms + 1 + k;
    piece[0] = b[0];
    piece[pieces] = 3 * (b[1] - b[0]) / h;
    piece[2 * pieces] = 3 * ((b[2] - b[1]) - (b[1] - b[0])) / (h * h);
    piece[3 * pieces] = ((b[3] - b[0]) - 3 * (b[2] - b[1])) / (h * h * h);
    piece[1] = b[3];
  }
  terms[0] = terms[1];
}

static void set_start(const cdae_model *posed, mechanism *mechanism, int index, start_value start) {
  int state = index - posed->first_state, motion = state - mechanism->states.count;
  if (index >= posed->size)
    mechanism->derived_values.items[index - posed->size].start = start;
  else if (state >= 0)
    (motion < 0 ? &mechanism->states.items[state] : &mechanism->motions.items[motion])->start = start.value;
  else if (index < posed->n)
    mechanism->coordinates.items[index].position = start;
  else
    mechanism->coordinates.items[index - posed->n].rate = start;
}

typedef struct {
  const course *course;
  const units *units;
} answer;

/* The contacts' conditions come last. */
static void clear_contacts(mechanism *mechanism, const problem *problem, const units *units) {
  const double far = 1e3; /* sizes of the gap */
  const double *sizes = units->conditions + problem->conditions.count - mechanism->contacts.count;
  for (int k = 0; k < mechanism->contacts.count; k++) {
    const contact *each = &mechanism->contacts.items[k];
    node *gap = &mechanism->constraints.items[each->row].value;
    *gap = expr_add(mechanism->graph, *gap, graph_constant(mechanism->graph, each->side * far * sizes[k]));
  }
}

static void write_course(cdae_model *model, void *argument) {
  const answer *asked = argument;
  const course *course = asked->course;
  const stage_set *stage = course->stage;
  const stage_layout *at = &stage->at;
  pool *pool = model->pool;
  mechanism *mechanism = model->scope->mechanism;
  graph *graph = mechanism->graph;
  UNSHARE(pool, mechanism->inputs);
  UNSHARE(pool, mechanism->parameters);
  UNSHARE(pool, mechanism->coordinates);
  UNSHARE(pool, mechanism->states);
  UNSHARE(pool, mechanism->motions);
  UNSHARE(pool, mechanism->derived_values);
  if (asked->units) clear_contacts(mechanism, stage->problem, asked->units);
  double *w = NEW(pool, double, at->count);
  course_at(course, 0, 0, w);
  measured_column column = {0};
  for (int i = at->at_inputs; i < at->count; i++) {
    if (stage->freedoms[i] < 0) continue;
    const freedom *free = &stage->problem->freedoms.items[stage->freedoms[i]];
    if (free->kind == FREE_PARAMETER) {
      mechanism->parameters.items[free->index].value = graph_constant(graph, w[i]);
      continue;
    }
    if (!column.pieces) column = add_knots(graph, course);
    column.column = free->name;
    add_terms(graph, course, i - at->at_inputs, &column);
    PUSH(pool, mechanism->measured, column);
    input *own = &mechanism->inputs.items[free->index];
    own->law = table_curve_at(graph, &column, false, graph_variable(graph, VAR_TIME, 0));
    /* The cubics keep within limits that are numbers, and would only graze their switches. */
    if (own->low != NO_NODE && !graph_depends(graph, own->low, ON_CHANGING) &&
        !graph_depends(graph, own->high, ON_CHANGING) && isfinite(stage->low[i]) && isfinite(stage->high[i]) &&
        !at->parameters)
      own->low = own->high = NO_NODE;
  }
  const double *values = smooth_run(&stage->start_values, 0, w);
  for (int k = 0; k < stage->starts.count; k++) {
    const stage_start *each = &stage->starts.items[k];
    bool is_held = each->freedom >= 0 || each->is_pinned;
    if (is_held || each->index < stage->problem->model->size)
      set_start(stage->problem->model, mechanism, each->index,
                (start_value){graph_constant(graph, values[k]), is_held, true});
  }
}

const cdae_model *answer_model(pool *pool, const course *course, const units *units) {
  return problem_edit(pool, course->stage->problem->model, write_course, &(answer){course, units});
}
