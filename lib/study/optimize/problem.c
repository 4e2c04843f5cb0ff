#include "study/optimize/problem.h"

#include "base/number.h"
#include "base/text.h"
#include "study/control/bounds.h"

static const double finest_accuracy = 1e-9; /* the checking run must be a thousand times finer */
static const double coarsest_accuracy = 1e-2;

static void set_until(pool *pool, question *question, const char *text) {
  double range[] = {0, NAN};
  if (number_parse(text, &range[0]))
    range[1] = range[0];
  else if (!range_read(pool, text, range))
    range[1] = NAN;
  if (!(range[0] >= 0 && range[0] <= range[1] && range[1] > 0 && isfinite(range[1])))
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "the end time is a number above 0, or a range LO:HI with 0 <= LO <= HI, not `%s`", text);
  COPY(question->until, range, 2);
}

void question_set(pool *pool, question *question, const char *name, const char *text) {
  trap *trap = pool_trap(pool);
  static const char *const list_names[] = {"final", "always", "free", "bounds"};
  string_list *lists[] = {&question->finals, &question->always, &question->free, &question->bounds};
  if (text) text = text_decode(pool, name, text, (long)strlen(text));
  for (int i = 0; i < COUNT_OF(lists); i++) {
    if (strcmp(name, list_names[i]) != 0) continue;
    if (text) PUSH(pool, *lists[i], text);
    if (!text) lists[i]->count = 0;
    return;
  }
  if (strcmp(name, "minimize") == 0) {
    question->cost = text;
  } else if (strcmp(name, "until") == 0) {
    if (text) set_until(pool, question, text);
    if (!text) question->until[0] = question->until[1] = NAN;
  } else if (strcmp(name, "accuracy") == 0) {
    double value = NAN;
    if (text && !(number_parse(text, &value) && value >= finest_accuracy && value <= coarsest_accuracy))
      fail(trap, CDAE_ERROR_USAGE, "the accuracy is a number from %g to %g, not `%s`", finest_accuracy,
           coarsest_accuracy, text);
    question->accuracy = value;
  } else {
    options_set(trap, &question->options, name, text);
    if (strcmp(name, "solver") == 0) question->has_solver = text != NULL;
    if (strcmp(name, "tol") == 0 || strcmp(name, "rtol") == 0) question->has_tolerance = text != NULL;
  }
}

static void release(void *model) { model_free(model); }

const cdae_model *problem_edit(pool *pool, const cdae_model *model, void (*apply)(cdae_model *, void *), void *user) {
  cdae_error error;
  cdae_model *made = model_build(&model->recipe, &(model_edit){model, apply, user, true}, &error);
  if (!made) fail_with(pool_trap(pool), &error);
  pool_defer(pool, release, made);
  return made;
}

/* The members of a family may be declared apart, so the slots are not in the mechanism's order. */
static int input_named(const mechanism *mechanism, const char *name) {
  int index = 0;
  while (strcmp(mechanism->inputs.items[index].label.name, name) != 0) index++;
  return index;
}

static freedom freedom_of(pool *pool, const cdae_model *model, int slot) {
  freedom made = {FREE_START, model_start_index(model, slot), model->slots.items[slot].name, -INFINITY, INFINITY};
  if (input_of_slot(model, slot) >= 0) {
    made.kind = FREE_INPUT;
    made.index = input_named(model->mechanism, made.name);
  } else if (parameter_of_slot(model, slot) >= 0) {
    made.kind = FREE_PARAMETER;
    made.index = graph_at(model->graph, model->slots.items[slot].value).b;
  } else if (made.index < 0) {
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "`%s` is a result, and cannot be free; inputs, parameters and starts can",
         made.name);
  } else if (made.index >= model->first_discrete) {
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "the discrete value `%s` cannot be free\nstart it at a parameter, and free that", made.name);
  } else if (made.index < model->n && model->mechanism->coordinates.items[made.index].role == ROLE_ATTITUDE) {
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "`%s` has no start of its own\nfree the body's .rpy", made.name);
  }
  return made;
}

static void bound_freedoms(pool *pool, const cdae_model *model, problem *made, const named_bounds *bounds) {
  trap *trap = pool_trap(pool);
  int_list slots = slots_named(pool, model, bounds->name);
  for (int k = 0; k < slots.count; k++) {
    const char *name = model->slots.items[slots.items[k]].name;
    freedom *found = made->freedoms.items;
    while (found < END_OF(made->freedoms) && strcmp(found->name, name) != 0) found++;
    if (found == END_OF(made->freedoms))
      fail(trap, CDAE_ERROR_USAGE,
           "`%s` has bounds, but is not free\nname it in --free, or bound its motion with --always", name);
    found->low = bounds->low;
    found->high = bounds->high;
  }
}

static void list_freedoms(pool *pool, const cdae_model *model, problem *made) {
  const question *question = made->question;
  text names = {.pool = pool};
  for (int i = 0; i < question->free.count; i++) text_format(&names, "%s,", question->free.items[i]);
  int_list slots = slots_named(pool, model, text_string(&names));
  for (int i = 0; i < model->groups[CDAE_INPUTS].count && question->free.count == 0; i++)
    PUSH(pool, slots, model->groups[CDAE_INPUTS].first + i);
  if (slots.count == 0 && !(question->until[0] < question->until[1]))
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "nothing is free, so there is nothing to choose\n"
         "name parameters or starts in --free, or declare an input and apply it: `input F = 0` and `force F on x`");
  for (int k = 0; k < slots.count; k++) PUSH(pool, made->freedoms, freedom_of(pool, model, slots.items[k]));
  for (int i = 0; i < question->bounds.count; i++) {
    bounds_list given = bounds_read(pool, question->bounds.items[i]);
    for (const named_bounds *each = given.items; each < END_OF(given); each++) bound_freedoms(pool, model, made, each);
  }
}

static void add_written(cdae_model *model, problem *made, condition_kind kind, string_list texts) {
  const char *flag = kind == CONDITION_FINAL ? "--final" : "--always";
  for (int i = 0; i < texts.count; i++) {
    comparison_list found = read_comparisons(model->scope, flag, string_format(model->pool, "%s", texts.items[i]));
    for (const comparison *each = found.items; each < END_OF(found); each++) {
      const char *sign = each->sense == 0 ? "=" : each->sense > 0 ? "<=" : ">=";
      const char *name = string_format(model->pool, "`%s %s %s` %s", each->texts[0], sign, each->texts[1],
                                       kind == CONDITION_FINAL ? "at the end" : "at all times");
      PUSH(model->pool, made->conditions, (condition){kind, *each, name});
    }
  }
}

static void add_limits(cdae_model *model, problem *made, const freedom *free) {
  graph *graph = model->scope->mechanism->graph;
  const input *own = &model->scope->mechanism->inputs.items[free->index];
  const double bounds[] = {free->low, free->high};
  for (int k = 0; k < 4; k++) {
    bool is_high = k % 2;
    node limit = is_high ? own->high : own->low;
    if (k >= 2) limit = isfinite(bounds[is_high]) ? graph_constant(graph, bounds[is_high]) : NO_NODE;
    if (limit == NO_NODE) continue;
    const char *what = string_format(model->pool, "%s %s", is_high ? "upper" : "lower", k < 2 ? "limit" : "bound");
    comparison compared = {
        {graph_variable(graph, VAR_INPUT, free->index), limit}, {free->name, what}, is_high ? 1 : -1};
    const char *name = string_format(model->pool, "the %s of `%s`", what, free->name);
    PUSH(model->pool, made->conditions, (condition){CONDITION_LIMIT, compared, name});
  }
}

static void add_contacts(cdae_model *model, problem *made) {
  const mechanism *mechanism = model->scope->mechanism;
  for (const contact *each = mechanism->contacts.items; each < END_OF(mechanism->contacts); each++) {
    const char *own = each->label.name;
    comparison compared = {{mechanism->constraints.items[each->row].value, NODE_ZERO},
                           {string_format(model->pool, "gap of %s", own), "closed"},
                           -each->side};
    const char *name = string_format(model->pool, "the one-sided constraint `%s`, which must stay open", own);
    PUSH(model->pool, made->conditions, (condition){CONDITION_CONTACT, compared, name});
  }
}

static void add_goals(cdae_model *model, void *argument) {
  problem *made = argument;
  pool *pool = model->pool;
  mechanism *mechanism = model->scope->mechanism;
  UNSHARE(pool, mechanism->states);
  UNSHARE(pool, mechanism->outputs);
  made->first_integral = mechanism->states.count;
  made->first_output = mechanism->outputs.count;
  node cost = read_cost(model->scope, "--minimize", string_format(pool, "%s", made->question->cost));
  add_written(model, made, CONDITION_FINAL, made->question->finals);
  add_written(model, made, CONDITION_ALWAYS, made->question->always);
  for (const freedom *each = made->freedoms.items; each < END_OF(made->freedoms); each++)
    if (each->kind == FREE_INPUT) add_limits(model, made, each);
  add_contacts(model, made);
  PUSH(pool, mechanism->outputs, (output){{.name = "system.cost"}, cost});
  for (int j = 0; j < made->conditions.count; j++)
    for (int side = 0; side < 2; side++)
      PUSH(pool, mechanism->outputs,
           (output){{.name = string_format(pool, "system.%s[%d]", side ? "right" : "left", j + 1)},
                    made->conditions.items[j].comparison.sides[side]});
}

static void refuse_events(trap *trap, const mechanism *mechanism) {
  for (const input *each = mechanism->inputs.items; each < END_OF(mechanism->inputs); each++)
    if (each->period != NO_NODE)
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "`%s` is sampled, and `optimize` cannot pass its samples\nleave out `every`", each->label.name);
  for (const contact *each = mechanism->contacts.items; each < END_OF(mechanism->contacts); each++) {
    if (each->kind == CONTACT_FRICTION)
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "`optimize` cannot pass the sticking and slipping of the friction `%s`\nmake it a smooth force, such as "
              "-LIMIT*tanh(RATE/0.01)",
              each->label.name);
    if (each->kind == CONTACT_WHILE)
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "`optimize` cannot pass the closing and opening of the `while` constraint `%s`", each->label.name);
  }
  if (mechanism->whens.count)
    fail_at(trap, CDAE_ERROR_MODEL, mechanism->whens.items[0].label.place,
            "`optimize` cannot pass the events of a `when`");
}

problem *problem_pose(pool *pool, const cdae_model *model, const question *question) {
  if (!question->cost)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "there is no cost to minimize\ngive one, as in: --minimize 'integral(u^2)', or --minimize t");
  refuse_events(pool_trap(pool), model->mechanism);
  problem *made = NEW(pool, problem, 1);
  made->question = question;
  list_freedoms(pool, model, made);
  made->model = problem_edit(pool, model, add_goals, made);
  for (freedom *each = made->freedoms.items; each < END_OF(made->freedoms); each++)
    if (each->kind == FREE_START)
      each->index = model_start_index(made->model, model_find(made->model, each->name).first);
  made->cost_slot = model_find(made->model, "system.cost").first;
  made->side_slots[0] = model_find(made->model, "system.left").first;
  made->side_slots[1] = model_find(made->model, "system.right").first;
  return made;
}

const char *problem_owner_name(pool *pool, const problem *problem, int owner) {
  if (owner < problem->conditions.count) return problem->conditions.items[owner].name;
  const freedom *free = &problem->freedoms.items[owner - problem->conditions.count];
  return string_format(pool, "the bounds of `%s`, %g to %g", free->name, free->low, free->high);
}
