/* What the exported solver cannot follow: it has fixed pivots, gives no impulses, and does not slide.
 *
 * A switch on the state can slide only if a force jumps there, and any switch needs an impulse only if C or C' does.
 * No rule on expressions tells a jump from a kink (the derivative of max(x, 0)^2 holds a step), so each switch is
 * crossed along random lines. Should that miss a jump, the exported step fails when it chatters or needs an impulse. */
#include "base/random.h"
#include "report/export/parts.h"

enum { LINES = 400, CROSSINGS_IN_ALL = 2000, MOST_CROSSINGS = 24, COARSE_HALVINGS = 30, HALVINGS = 54 };

typedef struct {
  cdae_sim *sim;
  plant *plant;
  int variables, terms, energy /* its place among the terms */;
  double *origin, *ends[2]; /* of the variables */
  double *end_modes[2], *end_terms[2];
  double *sides[2], *coarse; /* terms about a crossing, and how they differed across a wider bracket */
  uint64_t random;
} probe;

/* A parameter of 0 could hide a jump, and so could an input's own law. */
static void choose_line(probe *probe, int line) {
  const cdae_model *model = probe->plant->model;
  const int *start = model->layout.start;
  double width = pow(10, line % 7 - 3);
  double *x = probe->ends[0];
  COPY(x, probe->origin, probe->variables);
  for (int i = start[VAR_PARAMETER]; i < start[VAR_SETTING] && line % 2; i++)
    if (x[i] == 0) x[i] = fabs(random_signed(&probe->random));
  for (int i = 0; i < model->mechanism->inputs.count; i++) {
    double *held = x + start[VAR_HELD];
    held[model->held.replaced + i] = line % 3 == 2;
    held[model->held.replacement + i] = held[model->held.sample + i] = width * random_signed(&probe->random);
  }
  COPY(probe->ends[1], x, probe->variables);
  for (int end = 0; end < 2; end++)
    for (int i = start[VAR_COORDINATE]; i < start[VAR_INPUT]; i++) {
      int index = i - start[VAR_COORDINATE];
      double size = index < probe->plant->size ? probe->sim->march->scales->typical[index] : 1;
      probe->ends[end][i] += width * size * random_signed(&probe->random);
    }
  for (int end = 0; end < 2; end++)
    probe->ends[end][0] = fabs(random_signed(&probe->random)) * width * probe->sim->starts[probe->plant->size];
  COPY(probe->plant->x, x, probe->variables);
  plant_settings_changed(probe->plant);
}

static void visit(const probe *probe, double share) {
  for (int i = 0; i < probe->variables; i++)
    probe->plant->x[i] = probe->ends[0][i] + share * (probe->ends[1][i] - probe->ends[0][i]);
  plant_classify(probe->plant, false);
}

/* The forces, the states' rates, the Lagrangian, C and C', and last the argument of one switch. */
static void read_terms(const probe *probe, double share, int index, double *terms) {
  plant *plant = probe->plant;
  visit(probe, share);
  plant_dynamics(plant);
  plant_constraints(plant);
  plant_switching(plant);
  COPY(terms, plant->force, plant->n);
  COPY(terms + plant->n, plant->state_rates, plant->model->state_count);
  terms[probe->energy] = plant->energies[0] - plant->energies[1];
  COPY(terms + probe->energy + 1, plant->violation, 2 * plant->m);
  terms[probe->terms - 1] = plant->arguments[index];
}

/* A jump does not shrink with the bracket. */
static bool jumps(const probe *probe, int term) {
  double difference = fabs(probe->sides[1][term] - probe->sides[0][term]);
  double size = fabs(probe->end_terms[0][term]) + fabs(probe->end_terms[1][term]) + fabs(probe->sides[0][term]);
  return difference > 0.5 * probe->coarse[term] && difference > 1e-9 * size;
}

static _Noreturn void refuse_jump(const probe *probe, int term) {
  const plant *plant = probe->plant;
  static const char cause[] =
      "jumps at a switch on the state (`sign`, `step`, `if`, `floor`, `mod` or a table's slope)";
  if (term > probe->energy) {
    const label *row = &plant->model->mechanism->constraints.items[(term - probe->energy - 1) % plant->m].label;
    fail_at(&probe->sim->trap, CDAE_ERROR_MODEL, row->place,
            "cannot export an impulse: the constraint `%s` or its rate jumps at a switch or at a table's knot\n"
            "smooth the corner, or drive the constraint by a `motion`, whose acceleration may switch",
            row->name);
  }
  if (term == probe->energy)
    fail(&probe->sim->trap, CDAE_ERROR_MODEL, "cannot export this model: its energy %s", cause);
  const label *label = model_state_label(plant->model, term < plant->n ? term : plant->n + term);
  fail_at(&probe->sim->trap, CDAE_ERROR_MODEL, label->place,
          "cannot export a switch that may slide or stick, as dry friction does: the %s `%s` %s\nmake it continuous, "
          "as with tanh(v/0.001) for sign(v), or put it in an input that is sampled with `every`",
          term < plant->n ? "force on" : "rate of", label->name, cause);
}

static void cross(probe *probe, int index) {
  double bracket[2] = {0, 1};
  for (int count = 1; count <= HALVINGS; count++) {
    double middle = (bracket[0] + bracket[1]) / 2;
    visit(probe, middle);
    bracket[!same_mode(probe->plant->modes[index], probe->end_modes[0][index])] = middle;
    if (count != COARSE_HALVINGS && count != HALVINGS) continue;
    for (int side = 0; side < 2; side++) read_terms(probe, bracket[side], index, probe->sides[side]);
    for (int i = 0; i < probe->terms && count == COARSE_HALVINGS; i++)
      probe->coarse[i] = fabs(probe->sides[1][i] - probe->sides[0][i]);
  }
  if (jumps(probe, probe->terms - 1)) return; /* the argument leapt past its level, as at the cut of atan2 */
  bool timed = probe->plant->model->switches.items[index].timed;
  for (int term = timed ? probe->energy + 1 : 0; term < probe->terms - 1; term++)
    if (jumps(probe, term)) refuse_jump(probe, term);
}

static void refuse_jumps(pool *pool, cdae_sim *sim) {
  plant *plant = sim->plant;
  const cdae_model *model = sim->model;
  int count = model->switches.count;
  probe probe = {.sim = sim,
                 .plant = plant,
                 .variables = model->layout.start[VAR_WORK],
                 .terms = plant->n + model->state_count + 2 * plant->m + 2,
                 .energy = plant->n + model->state_count,
                 .random = 1};
  probe.origin = CLONE(pool, double, plant->x, probe.variables);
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
      COPY(probe.end_modes[end], plant->modes, count);
    }
    for (int i = 0; i < count; i++)
      if ((!model->switches.items[i].timed || model->switches.items[i].structural) &&
          fabs(probe.end_modes[0][i] - probe.end_modes[1][i]) > 0 && crossings[i]++ < enough)
        cross(&probe, i);
  }
  COPY(plant->x, probe.origin, probe.variables);
  plant_settings_changed(plant);
}

static void refuse_switching_mass(cdae_sim *sim) {
  const cdae_model *model = sim->model;
  for (int i = 0; i < model->n; i++) {
    const label *label = model_state_label(model, i);
    if (graph_depends(model->graph, model->live.momentum[i], ON(VAR_MODE)))
      fail_at(&sim->trap, CDAE_ERROR_MODEL, label->place,
              "cannot export a switch or a table in the kinetic energy of `%s`, since it may need an impulse\n"
              "make the mass a parameter, and write that between steps",
              label->name);
  }
}

void export_refuse_features(pool *pool, cdae_sim *sim) {
  const choice *choice = &sim->march->plan->choice;
  if (choice->rank < sim->model->m)
    fail(&sim->trap, CDAE_ERROR_MODEL,
         "cannot export redundant constraints: %s depend on each other\nremove %d of their rows; in a planar loop of "
         "bodies, make one joint spherical and its neighbour universal",
         plant_constraint_names(sim->plant, pool, dependent_constraints(pool, sim->march->scales, NULL, true)),
         sim->model->m - choice->rank);
  if (!choice->definite)
    fail(&sim->trap, CDAE_ERROR_MODEL,
         "cannot export a mass matrix that is not positive definite on the constraints, since it needs pivoting");
  refuse_switching_mass(sim);
  if (sim->model->switches.count) refuse_jumps(pool, sim);
}
