/* What the exported solver cannot follow: it has fixed pivots, and a switch neither gives an impulse nor slides.
 *
 * A switch on the state can slide only if a force jumps there, and any switch needs an impulse only if C or C' does.
 * No rule on expressions tells a jump from a kink (the derivative of max(x, 0)^2 holds a step), so each switch is
 * crossed along random lines. Should that miss a jump, the exported step fails when it chatters or needs an impulse. */
#include "base/random.h"
#include "report/export/parts.h"

/* These bound the work. The lines' lengths range over seven powers of ten, centred on the typical sizes of the
 * state. */
enum { LINES = 400, CROSSINGS_IN_ALL = 2000, MOST_CROSSINGS = 24, DECADES = 7 };

/* A crossing is bracketed by bisection. Across the bracket, the difference of a continuous term shrinks with the
 * bracket, and that of a jump does not. So a term jumps if its difference does not even halve between a coarse bracket
 * and the finest, and is more than `least_jump` of its size, which rounding could explain. */
enum { COARSE_HALVINGS = 30, HALVINGS = 54 };
static const double least_jump = 1e-9;

typedef struct {
  const double *typical; /* size of each entry of y */
  double duration;
  workspace *ws;
  int variables, terms, energy /* its place among the terms */;
  double *origin, *ends[2]; /* of the variables */
  double *end_modes[2], *end_terms[2];
  double *sides[2], *coarse; /* terms about a crossing, and how they differed across a wider bracket */
  uint64_t random;
} probe;

/* Draws the two ends of a line. Some lines replace the parameters that are 0 and the discrete values, and some the
 * inputs' laws, since any of those could hide a jump. */
static void choose_line(probe *probe, int line) {
  const cdae_model *model = probe->ws->model;
  const int *start = model->layout.start;
  double width = pow(10, line % DECADES - (DECADES - 1) / 2.0);
  double *x = probe->ends[0];
  COPY(x, probe->origin, probe->variables);
  for (int i = start[VAR_PARAMETER]; i < start[VAR_SETTING] && line % 2; i++)
    if (x[i] == 0) x[i] = fabs(random_signed(&probe->random));
  for (int i = start[VAR_DISCRETE]; i < start[VAR_DRAW] && line % 2; i++)
    x[i] = line % 4 == 1 ? 1 - fabs(x[i]) : x[i] + width * random_signed(&probe->random);
  for (int i = 0; i < model->mechanism->inputs.count; i++) {
    double *held = x + start[VAR_HELD];
    held[model->held.replaced + i] = line % 3 == 2;
    held[model->held.replacement + i] = held[model->held.sample + i] = width * random_signed(&probe->random);
  }
  COPY(probe->ends[1], x, probe->variables);
  for (int end = 0; end < 2; end++)
    for (int i = start[VAR_COORDINATE]; i < start[VAR_INPUT]; i++) {
      int index = i - start[VAR_COORDINATE];
      double size = index < probe->ws->size ? probe->typical[index] : 1;
      probe->ends[end][i] += width * size * random_signed(&probe->random);
    }
  for (int end = 0; end < 2; end++) probe->ends[end][0] = fabs(random_signed(&probe->random)) * width * probe->duration;
  COPY(probe->ws->x, x, probe->variables);
  workspace_settings_changed(probe->ws);
}

static void visit(const probe *probe, double share) {
  for (int i = 0; i < probe->variables; i++)
    probe->ws->x[i] = probe->ends[0][i] + share * (probe->ends[1][i] - probe->ends[0][i]);
  workspace_classify(probe->ws, false);
}

/* The forces, the states' rates, the Lagrangian, C and C', and last the argument of one switch. */
static void read_terms(const probe *probe, double share, int index, double *terms) {
  workspace *ws = probe->ws;
  visit(probe, share);
  workspace_dynamics(ws);
  workspace_constraints(ws);
  workspace_switching(ws);
  COPY(terms, ws->force, ws->n);
  COPY(terms + ws->n, ws->state_rates, ws->model->state_count);
  terms[probe->energy] = ws->energies[0] - ws->energies[1];
  COPY(terms + probe->energy + 1, ws->violation, 2 * ws->m);
  terms[probe->terms - 1] = ws->arguments[index];
}

static bool jumps(const probe *probe, int term) {
  double difference = fabs(probe->sides[1][term] - probe->sides[0][term]);
  double size = fabs(probe->end_terms[0][term]) + fabs(probe->end_terms[1][term]) + fabs(probe->sides[0][term]);
  return difference > 0.5 * probe->coarse[term] && difference > least_jump * size;
}

static _Noreturn void refuse_jump(const probe *probe, int term) {
  const workspace *ws = probe->ws;
  static const char cause[] =
      "jumps at a switch on the state (`sign`, `step`, `if`, `floor`, `mod` or a table's slope)";
  if (term > probe->energy) {
    const label *row = &ws->model->mechanism->constraints.items[(term - probe->energy - 1) % ws->m].label;
    fail_at(pool_trap(ws->pool), CDAE_ERROR_MODEL, row->place,
            "cannot export an impulse: the constraint `%s` or its rate jumps at a switch or at a table's knot\n"
            "smooth the corner, or drive the constraint by a `motion`, whose acceleration may switch",
            row->name);
  }
  if (term == probe->energy)
    fail(pool_trap(ws->pool), CDAE_ERROR_MODEL, "cannot export this model: its energy %s", cause);
  const label *label = model_state_label(ws->model, term < ws->n ? term : ws->n + term);
  fail_at(pool_trap(ws->pool), CDAE_ERROR_MODEL, label->place,
          "cannot export a switch that may slide or stick, as dry friction does: the %s `%s` %s\nwrite it as "
          "`friction`, make it continuous, or put it in an input that is sampled with `every`",
          term < ws->n ? "force on" : "rate of", label->name, cause);
}

static void cross(probe *probe, int index) {
  double bracket[2] = {0, 1};
  for (int count = 1; count <= HALVINGS; count++) {
    double middle = (bracket[0] + bracket[1]) / 2;
    visit(probe, middle);
    bracket[!same_mode(probe->ws->modes[index], probe->end_modes[0][index])] = middle;
    if (count != COARSE_HALVINGS && count != HALVINGS) continue;
    for (int side = 0; side < 2; side++) read_terms(probe, bracket[side], index, probe->sides[side]);
    for (int i = 0; i < probe->terms && count == COARSE_HALVINGS; i++)
      probe->coarse[i] = fabs(probe->sides[1][i] - probe->sides[0][i]);
  }
  if (jumps(probe, probe->terms - 1)) return; /* the argument leapt past its level, as at the cut of atan2 */
  bool timed = probe->ws->model->switches.items[index].timed;
  for (int term = timed ? probe->energy + 1 : 0; term < probe->terms - 1; term++)
    if (jumps(probe, term)) refuse_jump(probe, term);
}

static void refuse_jumps(pool *pool, cdae_sim *sim, workspace *ws) {
  const cdae_model *model = ws->model;
  int count = model->first_guard;
  probe probe = {.typical = sim_inspect(sim).typical,
                 .duration = sim_duration(sim),
                 .ws = ws,
                 .variables = model->layout.start[VAR_WORK],
                 .terms = ws->n + model->state_count + 2 * ws->m + 2,
                 .energy = ws->n + model->state_count,
                 .random = 1};
  probe.origin = CLONE(pool, double, ws->x, probe.variables);
  probe.coarse = NEW(pool, double, probe.terms);
  for (int end = 0; end < 2; end++) {
    probe.ends[end] = NEW(pool, double, probe.variables);
    probe.end_modes[end] = NEW(pool, double, count);
    probe.end_terms[end] = NEW(pool, double, probe.terms);
    probe.sides[end] = NEW(pool, double, probe.terms);
  }
  int *crossings = NEW(pool, int, count);
  int enough = (int)smaller(MOST_CROSSINGS, 2 + (double)CROSSINGS_IN_ALL / count);
  for (int line = 0; line < LINES; line++) {
    choose_line(&probe, line);
    for (int end = 0; end < 2; end++) {
      read_terms(&probe, end, 0, probe.end_terms[end]);
      probe.end_terms[end][probe.terms - 1] = 0;
      COPY(probe.end_modes[end], ws->modes, count);
    }
    for (int i = 0; i < count; i++)
      if ((!model->switches.items[i].timed || model->switches.items[i].structural) &&
          fabs(probe.end_modes[0][i] - probe.end_modes[1][i]) > 0 && crossings[i]++ < enough)
        cross(&probe, i);
  }
  COPY(ws->x, probe.origin, probe.variables);
  workspace_settings_changed(ws);
}

static void refuse_switching_mass(pool *pool, const cdae_model *model) {
  for (int i = 0; i < model->n; i++) {
    const label *label = model_state_label(model, i);
    if (graph_depends(model->graph, model->live.momentum[i], ON(VAR_MODE)))
      fail_at(pool_trap(pool), CDAE_ERROR_MODEL, label->place,
              "cannot export a switch or a table in the kinetic energy of `%s`, since it may need an impulse\n"
              "make the mass a parameter, and write that between steps",
              label->name);
  }
}

/* The equations in force at the start that the plan leaves out. */
static int count_spare(cdae_sim *sim, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const double *closed = sim_state(sim)->blocks[BLOCK_CLOSED];
  const bool *independent = sim_inspect(sim).independent;
  int count = 0;
  for (int j = 0; j < model->m; j++) count += mechanism->constraints.items[j].holds == ROW_ALWAYS && !independent[j];
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const contact *each = &mechanism->contacts.items[i];
    count += each->kind == CONTACT_WHILE && closed[i] != 0 && !independent[each->row];
  }
  return count;
}

/* At the start, a contact has taken the place of a lasting row that it nearly repeats. */
static void refuse_displaced(pool *pool, const cdae_sim *sim, const cdae_model *model) {
  for (int j = 0; j < model->m; j++) {
    const constraint *row = &model->mechanism->constraints.items[j];
    if (row->holds == ROW_ALWAYS && !sim_inspect(sim).independent[j])
      fail_at(pool_trap(pool), CDAE_ERROR_MODEL, row->label.place,
              "cannot export a start at which `%s` is nearly singular", row->label.name);
  }
}

void export_refuse_features(pool *pool, cdae_sim *sim, workspace *ws) {
  const bool *dependent = sim_dependent_rows(sim);
  if (dependent)
    fail(pool_trap(pool), CDAE_ERROR_MODEL,
         "cannot export redundant constraints: %s depend on each other\nremove %d of their rows; in a planar loop of "
         "bodies, make one joint spherical and its neighbour universal",
         model_row_names(ws->model, pool, dependent), count_spare(sim, ws->model));
  refuse_displaced(pool, sim, ws->model);
  refuse_switching_mass(pool, ws->model);
  if (ws->model->first_guard) refuse_jumps(pool, sim, ws);
}
