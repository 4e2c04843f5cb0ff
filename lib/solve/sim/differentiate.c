/* The derivatives of a run: what a caller chooses and reads. sensitivity/ has the method. */
#include "base/limits.h"
#include "base/text.h"
#include "solve/sim/internal.h"

static const double approach_share = 0.6; /* of the way to a singular position, in one step */
/* A rest point is found to rounding, so central differences over this share of a value keep about ten digits. */
static const double rest_change = 1e-5;
static const double most_bend = 0.05, rest_rounding = 1e-11; /* of such a difference; and of the state */

static bool is_parameter(const cdae_model *model, int slot) {
  slot_range parameters = model->groups[CDAE_PARAMETERS];
  return slot >= parameters.first && slot < parameters.first + parameters.count;
}

const char *sensitivity_name(pool *pool, const cdae_model *model, int slot) {
  return string_format(pool, is_parameter(model, slot) ? "%s" : "start(%s)", model->slots.items[slot].name);
}

/* The name inside `start( )`, or NULL. */
static const char *inside_start(pool *pool, const char *name) {
  if (strncmp(name, "start", strlen("start")) != 0) return NULL;
  name += strlen("start");
  name += strspn(name, " ");
  size_t length = strlen(name);
  if (*name != '(' || name[length - 1] != ')') return NULL;
  name += 1 + strspn(name + 1, " ");
  for (length = strlen(name) - 1; length && name[length - 1] == ' ';) length--;
  return string_copy(pool, name, (long)length);
}

void sensitivity_find(pool *pool, const cdae_model *model, const char *name, int_list *slots) {
  trap *trap = pool_trap(pool);
  const char *inner = inside_start(pool, name);
  slot_range found = model_find(model, inner ? inner : name);
  if (!found.count) {
    suggestion near = {.wanted = inner ? inner : name};
    for (int i = 0; i < model->slot_names.list.count; i++) {
      int first = model->named.items[i].first;
      if (inner ? model_start_index(model, first) >= 0 : is_parameter(model, first))
        suggest(&near, model->slot_names.list.items[i]);
    }
    fail(trap, CDAE_ERROR_USAGE, "the model has no %s `%s`%s%s", inner ? "coordinate, rate or state" : "parameter",
         near.wanted, suggestion_text(pool, &near), inner || near.best ? "" : "\na `const` must be made a `param`");
  }
  for (int slot = found.first; slot < found.first + found.count; slot++) {
    bool has_start = model_start_index(model, slot) >= 0;
    if (inner && is_parameter(model, slot))
      fail(trap, CDAE_ERROR_USAGE, "`%s` is a parameter, and has no start; write `%s` alone", inner, inner);
    if (!inner && has_start)
      fail(trap, CDAE_ERROR_USAGE, "`%s` is not a parameter; its start is `start(%s)`", name, name);
    if (!has_start && !is_parameter(model, slot))
      fail(trap, CDAE_ERROR_USAGE, "`%s` is a result: it is not a parameter, and has no start", inner ? inner : name);
    PUSH(pool, *slots, slot);
  }
}

static void drop_sensitivity(cdae_sim *sim) {
  if (sim->sensitivity) sim->flow->record = (stage_record){0};
  pool_free(sim->sensitivity_pool);
  sim->sensitivity_pool = NULL;
  sim->sensitivity = NULL;
}

void sim_differentiate(cdae_sim *sim, const int *slots, int count) {
  const cdae_model *model = sim->model->source;
  for (int d = 0; d < count; d++)
    if (!is_parameter(model, slots[d]) && model_start_index(model, slots[d]) < 0)
      fail(&sim->trap, CDAE_ERROR_USAGE, "`%s` is a result: it is not a parameter, and has no start",
           model->slots.items[slots[d]].name);
  if ((long)count * model->slots.count > LIMIT_DERIVATIVES)
    fail(&sim->trap, CDAE_ERROR_LIMIT, "the derivatives of %d slots by %d values pass the limit of %d",
         model->slots.count, count, LIMIT_DERIVATIVES);
  if (sim->is_travelling)
    fail(&sim->trap, CDAE_ERROR_USAGE, "a law or a monitor must not choose the derivatives of its sim");
  if (count != sim->choices.count || (count && memcmp(slots, sim->choices.items, (size_t)count * sizeof *slots) != 0)) {
    RESERVE(sim->pool, sim->choices, count);
    if (count) COPY(sim->choices.items, slots, count);
    sim->choices.count = count;
    sim->may_reformulate = true;
    drop_sensitivity(sim);
  }
  if (sim->state && count) sim_invalidate(sim, STAGE_ASSEMBLY);
}

void sim_check_derivatives(cdae_sim *sim) {
  if (!sim->choices.count) return;
  if (sim->options.keep_start)
    fail(&sim->trap, CDAE_ERROR_USAGE, "sensitivities need a start on the constraints, so they refuse `keep-start`");
  for (const callback *each = sim->ws->callbacks.items; each < END_OF(sim->ws->callbacks); each++)
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "sensitivities cannot pass through the law of `%s`, which is your own function\nwrite that law in the model",
         sim->model->mechanism->inputs.items[each->first].label.name);
}

typedef struct {
  int slot;
  double value;
  pool *scratch;
  double *y;
} rest_trial;

static void find_other_rest(cdae_sim *clone, void *argument) {
  const rest_trial *trial = argument;
  sim_write(clone, (slot_range){trial->slot, 1}, &trial->value);
  clone->options.find_rest(clone, pool_child(trial->scratch), trial->y);
}

/* The derivatives of the rest point y, for each choice in turn. The search is repeated, so they follow its choice among
 * contacts and free motions too. */
static const double *rest_slopes(cdae_sim *sim, const double *y) {
  const cdae_model *model = sim->model->source;
  long size = model->size;
  pool *scratch = sim_renew_rest_pool(sim);
  double *slopes = NEW(scratch, double, size *(sim->choices.count + 1));
  for (int d = 0; d < sim->choices.count; d++) {
    int slot = sim->choices.items[d];
    double value = is_parameter(model, slot) ? sim->ws->parameters[slot - model->groups[CDAE_PARAMETERS].first]
                                             : sim_given_start(sim, model_start_index(model, slot));
    double change = rest_change * (value != 0 ? fabs(value) : 1);
    double *sides = slopes + d * size;
    pool *own = pool_child(scratch);
    for (int side = 0; side < 2; side++) {
      cdae_sim *clone = sim_clone(own, sim);
      rest_trial trial = {slot, side ? value - change : value + change, sim_pool(clone), sides + side * size};
      if (sim_call(clone, find_other_rest, &trial)) fail_with(&sim->trap, sim_error(clone));
    }
    pool_free(own);
    double bend = 0;
    for (long i = 0; i < size; i++) {
      bend = larger(bend, fabs(sides[i] + sides[size + i] - 2 * y[i]));
      sides[i] = (sides[i] - sides[size + i]) / (2 * change);
    }
    if (!(bend <= most_bend * change * largest_size(sides, model->size) + rest_rounding * largest_size(y, model->size) +
                      rest_change * change))
      fail(&sim->trap, CDAE_ERROR_START, "there is no derivative by `%s`: the rest point has a jump or a kink there",
           sensitivity_name(scratch, model, slot));
  }
  return slopes;
}

void sim_follow_assembly(cdae_sim *sim, const assembly *assembly, bool by_event) {
  if (!sim->choices.count) return;
  if (by_event && !sim->events->follower.follow) return; /* they are lost */
  if (!sim->sensitivity) {
    drop_sensitivity(sim);
    pool *own = sim->sensitivity_pool = pool_child(sim->parts);
    const char **names = NEW(own, const char *, sim->choices.count + 1);
    names[sim->choices.count] = "the time of the event";
    for (int d = 0; d < sim->choices.count; d++) names[d] = sensitivity_name(own, sim->model, sim->choices.items[d]);
    sim->sensitivity = sensitivity_new(own, sim->events, sim->choices.items, names, sim->choices.count);
  }
  if (!by_event && sim->options.find_rest && !sim->advanced)
    sensitivity_begin_at_rest(sim->sensitivity, assembly, rest_slopes(sim, assembly->wanted));
  else
    (by_event ? sensitivity_reassemble : sensitivity_begin)(sim->sensitivity, assembly);
}

void sim_follow(cdae_sim *sim, double t, bool is_present) {
  if (!sim_has_derivatives(sim)) return;
  known_motion motion = {sim->active, sim->next.t, sim->active == &sim->singular->bridge, {0}};
  if (sim->events->hidden) motion.pieces = hidden_pieces(sim->events->hidden);
  sim->sensitivity->is_known = false; /* in case it fails */
  sensitivity_reach(sim->sensitivity, motion, t, is_present);
  sim->sensitivity->is_known = true;
}

/* A step of the solver may leap over a singular position unharmed, but the derivatives must cross it by the bridge. */
double sim_derivatives_limit(const cdae_sim *sim, double from) {
  const singular *singular = sim->singular;
  double longest = sensitivity_longest_step(sim->sensitivity, sim->last_step);
  if (sim->model->m && isfinite(singular_limit(singular)))
    longest = smaller(longest, approach_share * singular->sigma / singular->falling);
  return from + longest;
}

const double *sim_derivatives(cdae_sim *sim) {
  if (!sim->choices.count)
    fail(&sim->trap, CDAE_ERROR_USAGE, "no parameter or start has been chosen to differentiate by");
  sim_settle(sim);
  if (!sim_has_derivatives(sim))
    fail(
        &sim->trap, CDAE_ERROR_USAGE,
        "the derivatives were lost in a failure, or when the formulation changed\nreset the sim, or choose them again");
  bool in_bridge = sim->active == &sim->singular->bridge;
  if (in_bridge) sim->active->results(sim->active, sim->state->t, sim->dynamics->results);
  const double *found = sensitivity_read(sim->sensitivity, in_bridge ? sim->dynamics->results : NULL);
  int count = sim->choices.count;
  for (int i = 0; !sim->log.warned[WARN_COLUMN] && i < sim->model->slots.count * count; i++)
    if (!isfinite(found[i]))
      log_warn(&sim->log, WARN_COLUMN, "at t = %.9g, `%s` has no finite derivative by `%s`", sim->state->t,
               sim->model->slots.items[i / count].name, sim->sensitivity->tangent->names[i % count]);
  return found;
}
