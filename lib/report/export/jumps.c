/* Finds the jumps that the exported solver cannot follow: there a switch neither gives an impulse nor slides.
 *
 * A switch on the state can slide only if a force jumps there, and any switch needs an impulse only if C or C' does.
 * No rule on expressions tells a jump from a kink (the derivative of max(x, 0)^2 holds a step), so each switch is
 * crossed along random lines. Should that miss a jump, the exported step fails when it chatters or needs an impulse. */
#include "base/random.h"
#include "report/export/parts.h"

/* These bound the work. The lines' lengths range over seven powers of ten, centred on the typical sizes of the
 * state. */
enum { LINES = 400, CROSSINGS_IN_ALL = 2000, MOST_CROSSINGS = 24, DECADES = 7 };
enum { FEW_SWITCHES = 16 }; /* with no more, each is crossed alone */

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
  int_list *reads;  /* of each switch: the variables in its argument that change along a line */
  int *owners;      /* of each variable: the switch of the present group that moves it, plus 1; or 0 */
  double *brackets; /* two shares for each switch */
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
static void read_present_terms(const probe *probe, int index, double *terms) {
  workspace *ws = probe->ws;
  workspace_dynamics(ws);
  workspace_constraints(ws);
  workspace_switching(ws);
  COPY(terms, ws->force, ws->n);
  COPY(terms + ws->n, ws->state_rates, ws->model->state_count);
  terms[probe->energy] = ws->energies[0] - ws->energies[1];
  COPY(terms + probe->energy + 1, ws->violation, 2 * ws->m);
  terms[probe->terms - 1] = ws->arguments[index];
}

static void read_terms(const probe *probe, double share, int index, double *terms) {
  visit(probe, share);
  read_present_terms(probe, index, terms);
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

/* Each switch of the group takes its own variables to that part of its own bracket. The others go half way. */
static void visit_group(const probe *probe, double part) {
  for (int i = 0; i < probe->variables; i++) {
    const double *bracket = probe->owners[i] ? probe->brackets + 2L * (probe->owners[i] - 1) : NULL;
    double share = bracket ? (1 - part) * bracket[0] + part * bracket[1] : 0.5;
    probe->ws->x[i] = probe->ends[0][i] + share * (probe->ends[1][i] - probe->ends[0][i]);
  }
  workspace_classify(probe->ws, false);
}

/* Switches that share no variable are crossed all at once, so the cost grows as the model does, not as its square.
 * Returns whether every term is continuous. */
static bool cross_together(probe *probe, int_list group) {
  for (const int *i = group.items; i < END_OF(group); i++) COPY(probe->brackets + 2L * *i, ((double[]){0, 1}), 2);
  for (int count = 1; count <= HALVINGS; count++) {
    visit_group(probe, 0.5);
    for (const int *i = group.items; i < END_OF(group); i++) {
      double *bracket = probe->brackets + 2L * *i;
      bracket[!same_mode(probe->ws->modes[*i], probe->end_modes[0][*i])] = (bracket[0] + bracket[1]) / 2;
    }
    if (count != COARSE_HALVINGS && count != HALVINGS) continue;
    for (int side = 0; side < 2; side++) {
      visit_group(probe, side);
      read_present_terms(probe, 0, probe->sides[side]);
    }
    for (int i = 0; i < probe->terms && count == COARSE_HALVINGS; i++)
      probe->coarse[i] = fabs(probe->sides[1][i] - probe->sides[0][i]);
  }
  for (int term = 0; term < probe->terms - 1; term++)
    if (jumps(probe, term) || !isfinite(probe->sides[0][term] - probe->sides[1][term])) return false;
  return true;
}

/* A switch that reads a mode gets no list, and is crossed alone. */
static void list_reads(pool *pool, probe *probe, int count) {
  workspace *ws = probe->ws;
  probe->reads = NEW(pool, int_list, count);
  probe->owners = NEW(pool, int, probe->variables);
  probe->brackets = NEW(pool, double, 2L * count);
  walk walk = {.pool = pool, .mask = ON(VAR_INPUT) - 1};
  for (int i = 0; i < count && count > FEW_SWITCHES; i++) {
    const mode_switch *each = &ws->model->switches.items[i];
    if (each->timed || graph_depends(ws->graph, each->argument, ON(VAR_MODE))) continue;
    walk_from(&walk, ws->graph, &each->argument, 1);
    for (const node *at = walk.order.items; at < END_OF(walk.order); at++) {
      node_record record = graph_at(ws->graph, *at);
      if (record.op == OP_VARIABLE) PUSH(pool, probe->reads[i], ws->model->layout.start[record.a] + record.b);
    }
  }
}

static bool joins_group(probe *probe, int index) {
  int_list reads = probe->reads[index];
  for (int k = 0; k < reads.count; k++)
    if (probe->owners[reads.items[k]]) return false;
  for (int k = 0; k < reads.count; k++) probe->owners[reads.items[k]] = index + 1;
  return true;
}

/* Where a group shows a jump, each of it is crossed alone, to tell whether that counts. `group` is room for all. */
static void cross_all(probe *probe, int_list waiting, int_list group) {
  while (waiting.count) {
    int left = 0;
    group.count = 0;
    ZERO(probe->owners, probe->variables);
    for (const int *i = waiting.items; i < END_OF(waiting); i++) {
      if (probe->reads[*i].count == 0)
        cross(probe, *i);
      else if (joins_group(probe, *i))
        group.items[group.count++] = *i;
      else
        waiting.items[left++] = *i;
    }
    waiting.count = left;
    if (group.count > 1 && cross_together(probe, group)) continue;
    for (int k = 0; k < group.count; k++) cross(probe, group.items[k]);
  }
}

void export_refuse_jumps(pool *pool, cdae_sim *sim, workspace *ws) {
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
  list_reads(pool, &probe, count);
  int_list waiting = {.items = NEW(pool, int, count)};
  int_list group = {.items = NEW(pool, int, count)};
  int *crossings = NEW(pool, int, count);
  int enough = (int)smaller(MOST_CROSSINGS, 2 + (double)CROSSINGS_IN_ALL / count);
  for (int line = 0; line < LINES; line++) {
    choose_line(&probe, line);
    for (int end = 0; end < 2; end++) {
      read_terms(&probe, end, 0, probe.end_terms[end]);
      probe.end_terms[end][probe.terms - 1] = 0;
      COPY(probe.end_modes[end], ws->modes, count);
    }
    waiting.count = 0;
    for (int i = 0; i < count; i++)
      if ((!model->switches.items[i].timed || model->switches.items[i].structural) &&
          fabs(probe.end_modes[0][i] - probe.end_modes[1][i]) > 0 && crossings[i]++ < enough)
        waiting.items[waiting.count++] = i;
    cross_all(&probe, waiting, group);
  }
  COPY(ws->x, probe.origin, probe.variables);
  workspace_settings_changed(ws);
}
