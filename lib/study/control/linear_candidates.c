/* The expressions from which a linear model's independent coordinates are chosen, best first. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/linear.h"

static const double near_pole = 0.01;  /* radians from a pitch of 90 degrees, where roll and yaw lose their meaning */
static const double least_spin = 1e-3; /* of the rate's unit: a slower body counts as still */
static const double off_axis = 1e-12;  /* what rounding takes off the cosine of an angle of 0 */

slot_list chosen_candidates(const linearizer *linearizer, const char *list) {
  const cdae_model *model = linearizer->out->model;
  graph *graph = linearizer->ws->graph;
  string_list texts = split_outside_brackets(linearizer->pool, list, ",");
  scope *scope = scope_copy(linearizer->pool, model->scope, graph);
  asked_list asked = read_expressions(scope, "<coordinates>", texts.items, texts.count, false);
  slot_list made = {0};
  for (int k = 0; k < asked.count; k++) {
    asked_entry each = asked.items[k];
    bool is_plain = !strpbrk(each.text, " +-*/^");
    slot candidate = {string_format(linearizer->pool, is_plain ? "%s%s" : "(%s)%s", each.text, each.entry), each.value};
    for (int i = 0; i < model->candidates.count && *each.entry; i++) /* a slice has its entries' own names */
      if (model->candidates.items[i].value == each.value) candidate.name = model->candidates.items[i].name;
    unsigned allowed = ON(VAR_TIME) | ON(VAR_COORDINATE) | ON(VAR_MOTION) | ON_FIXED | ON_SWITCH;
    if (graph_depends(graph, each.value, ~allowed) || !graph_depends(graph, each.value, ON(VAR_COORDINATE)))
      fail(pool_trap(linearizer->pool), CDAE_ERROR_USAGE,
           "`%s` cannot be an independent coordinate: it must be a coordinate, or an expression of coordinates with no "
           "rate, state or input in it",
           candidate.name);
    PUSH(linearizer->pool, made, candidate);
  }
  return made;
}

static bool spins(const linearizer *linearizer, const body *body) {
  const workspace *ws = linearizer->ws;
  bool turns = false;
  for (int i = ws->n + body->first + 3; i < ws->n + body->first + BODY_COORDINATES; i++)
    turns |= fabs(ws->y[i]) > least_spin * linearizer->out->units[i];
  return turns;
}

bool linearizer_has_spin(const linearizer *linearizer) {
  const mechanism *mechanism = linearizer->ws->model->mechanism;
  for (int b = 0; b < mechanism->bodies.count; b++)
    if (spins(linearizer, &mechanism->bodies.items[b])) return true;
  return false;
}

bool linearizer_only_rolls(const linearizer *linearizer) {
  const workspace *ws = linearizer->ws;
  for (const body *body = ws->model->mechanism->bodies.items; body < END_OF(ws->model->mechanism->bodies); body++) {
    const double *q = ws->y + body->first + 3;
    const double *v = q + ws->n;
    if (!spins(linearizer, body)) continue;
    double about_x = q[0] * v[1] - q[1] * v[0] + q[2] * v[3] - q[3] * v[2]; /* half of omega[1] */
    if (fabs(about_x) < (1 - off_axis) * hypot(hypot(v[0], v[1]), hypot(v[2], v[3]))) return false;
  }
  return true;
}

static quaternion quaternion_at(graph *graph, const double *q) {
  quaternion made = {.w = graph_constant(graph, q[0])};
  for (int i = 0; i < 3; i++) made.v.at[i] = graph_constant(graph, q[1 + i]);
  return made;
}

/* A body's turn r = q q0* from the point, about the ground's axes; to first order it is 2 r.v. A spinning body's turn
 * is split into a twist about the axis n of its spin and a swing of that axis, which further spin leaves as it is: turn
 * = 2 atan2(r.v . n, r.w) n + n x R n. Seen from the body, the swing is -n x R^T n. */
static triple turn_of(const linearizer *linearizer, const body *body, chart_kind chart) {
  graph *graph = linearizer->ws->graph;
  const double *q = linearizer->ws->y + body->first + 3;
  quaternion turn = quaternion_beyond(graph, body->attitude, quaternion_at(graph, q));
  if (chart == CHART_ANGLES || !spins(linearizer, body)) return triple_scale(graph, graph_constant(graph, 2), turn.v);
  triple axis = triple_unit(
      graph, quaternion_beyond(graph, quaternion_at(graph, q + linearizer->ws->n), quaternion_at(graph, q)).v);
  node twist = expr_scale(graph, 2, expr_binary(graph, OP_ATAN2, triple_dot(graph, turn.v, axis), turn.w));
  matrix3 rotation = quaternion_matrix(graph, turn);
  triple swing = chart == CHART_FROM_GROUND
                     ? triple_cross(graph, axis, matrix3_apply(graph, rotation, axis))
                     : triple_cross(graph, matrix3_apply(graph, matrix3_transpose(rotation), axis), axis);
  return triple_add(graph, swing, triple_scale(graph, twist, axis));
}

static bool is_near_pole(const linearizer *linearizer, const body *body) {
  const double *q = linearizer->ws->y + body->first + 3;
  return fabs(2 * (q[0] * q[2] - q[1] * q[3])) >= cos(near_pole);
}

/* A body that spins comes last: seen in its angles, even a steady motion such as a wheel's keeps changing. Seen from
 * the body, its centre may go round, and so comes after its turn. */
slot_list usual_candidates(const linearizer *linearizer, chart_kind chart) {
  enum { RANKS = 3 };
  pool *pool = linearizer->pool;
  const cdae_model *model = linearizer->ws->model;
  const mechanism *mechanism = model->mechanism;
  char *ranks = NEW(pool, char, model->graph->nodes.count);
  node_map places = {.pool = pool};
  slot *all = CLONE(pool, slot, model->candidates.items, model->candidates.count);
  for (int k = 0; k < model->candidates.count; k++) map_set(&places, all[k].value, k);
  for (int b = 0; b < mechanism->bodies.count; b++) {
    const body *body = &mechanism->bodies.items[b];
    bool is_spinning = spins(linearizer, body);
    bool takes_turn = is_near_pole(linearizer, body) || (is_spinning && chart != CHART_ANGLES);
    triple turn = takes_turn ? turn_of(linearizer, body, chart) : body->rpy;
    for (int i = 0; i < 3; i++) {
      node angle = mechanism->derived_values.items[BODY_DERIVED_VALUES * b + i].value;
      ranks[angle] = (char)is_spinning;
      ranks[graph_variable(linearizer->ws->graph, VAR_COORDINATE, body->first + i)] =
          (char)(is_spinning ? 1 + (chart == CHART_FROM_BODY) : 0);
      const char *name = is_spinning && chart == CHART_FROM_BODY ? "own_turn" : "turn";
      if (takes_turn && map_get(&places, angle) != NO_NODE)
        all[map_get(&places, angle)] =
            (slot){string_format(pool, "%s.%s[%d]", body->label.name, name, i + 1), turn.at[i]};
    }
  }
  slot_list made = {0};
  for (int rank = 0; rank < RANKS; rank++)
    for (int k = 0; k < model->candidates.count; k++)
      if (ranks[model->candidates.items[k].value] == rank) PUSH(pool, made, all[k]);
  return made;
}
