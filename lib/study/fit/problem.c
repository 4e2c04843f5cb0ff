/* From a request to the model that is run, and the unknowns. */
#include "study/fit/fit.h"

#include "base/limits.h"
#include "base/text.h"

void fit_warn(fit_problem *problem, const char *format, ...) {
  text made = {.pool = problem->pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&made, format, arguments);
  va_end(arguments);
  for (int i = 0; i < problem->warnings.count; i++)
    if (strcmp(problem->warnings.items[i], text_string(&made)) == 0) return;
  PUSH(problem->pool, problem->warnings, text_string(&made));
}

static bool is_free(const cdae_fit *fit, int slot) {
  for (int i = 0; i < fit->free.count; i++)
    if (fit->free.items[i] == slot) return true;
  return false;
}

static void check_request(pool *pool, cdae_fit *fit) {
  trap *trap = &fit->trap;
  const cdae_model *model = fit->model;
  if (model->attach) fail(trap, CDAE_ERROR_USAGE, "a model of inverse dynamics cannot be fitted; fit its original");
  if (!fit->data.count) fail(trap, CDAE_ERROR_USAGE, "a fit needs a record, such as --data log.csv");
  if (!fit->links[LINK_MATCH].count)
    fail(trap, CDAE_ERROR_USAGE, "a fit needs something to compare, such as --match 'x = position'");
  if (!fit->free.count) fail(trap, CDAE_ERROR_USAGE, "a fit needs something to find, such as --free k,c");
  if (fit->split > 0 && !fit->links[LINK_FROM].count)
    fail(trap, CDAE_ERROR_USAGE, "--split needs a --from, to give each piece its start");
  if (fit->split > 0 && fit->options.find_rest)
    fail(trap, CDAE_ERROR_USAGE, "--split cannot go with --at equilibrium, since a later piece does not start at rest");
  options_check(trap, &fit->options);
  for (const fit_bound *each = fit->bounds.items; each < END_OF(fit->bounds); each++)
    if (!is_free(fit, each->slot))
      fail(trap, CDAE_ERROR_USAGE, "`%s` has bounds, but is not free", sensitivity_name(pool, model, each->slot));
  for (const fit_link *each = fit->links[LINK_FROM].items; each < END_OF(fit->links[LINK_FROM]); each++) {
    int slot = model_find(model, each->left).first;
    if (model_start_index(model, slot) < 0 && is_free(fit, slot))
      fail(trap, CDAE_ERROR_USAGE, "`%s` is free, and so shared among the records; it cannot also come from each",
           each->left);
  }
}

/* ---- The model ---- */

static const char *unused_name(const fit_problem *problem, const char *wanted) {
  while (names_find(&problem->fit->model->scope->names, wanted, (int)strlen(wanted)) >= 0)
    wanted = string_format(problem->pool, "%s_", wanted);
  return wanted;
}

static void release(void *model) { model_free(model); }

/* A match that is no slot becomes an output, and a drive becomes its input's law. */
static void build_model(fit_problem *problem) {
  pool *pool = problem->pool;
  const cdae_fit *fit = problem->fit;
  const char *folder = fit->model->scope->folder, *shift = unused_name(problem, "record_shift");
  const char **names = NEW(pool, const char *, problem->matches.count);
  recipe recipe = recipe_copy(pool, &fit->model->recipe);
  for (int i = 0; i < problem->matches.count; i++) {
    const char *expression = names[i] = problem->matches.items[i].link.left;
    if (model_find(fit->model, expression).count) continue;
    names[i] = unused_name(problem, string_format(pool, "match%d", i + 1));
    const char *text = string_format(pool, "output %s = %s", names[i], expression);
    PUSH(pool, recipe.texts, (source){.name = "<match>", .text = text, .folder = folder});
  }
  if (problem->drives.count)
    PUSH(pool, recipe.texts,
         (source){.name = "<drive>", .text = string_format(pool, "param %s = 0", shift), .folder = folder});
  for (const named_curve *drive = problem->drives.items; drive < END_OF(problem->drives); drive++) {
    const char *law =
        string_format(pool, "%s = table(\"%s\", \"%s\", t + %s)", drive->column, drive->file, drive->column, shift);
    PUSH(pool, recipe.assignments, (source){.name = "<drive>", .text = law, .folder = ""});
  }
  recipe.curves = problem->drives;
  problem->model = fit->model;
  if (recipe.texts.count > fit->model->recipe.texts.count) {
    cdae_error error;
    problem->model = model_build(&recipe, NULL, &error);
    if (!problem->model) fail_with(pool_trap(pool), &error);
    pool_defer(pool, release, (void *)problem->model);
  }
  problem->shift_slot = problem->drives.count ? model_find(problem->model, shift).first : -1;
  for (int i = 0; i < problem->matches.count; i++) {
    fit_match *match = &problem->matches.items[i];
    slot_range slots = model_find(problem->model, names[i]);
    if (slots.count != 1)
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "`%s` has %d entries, and a column holds one\nmatch each by its index",
           match->link.left, slots.count);
    match->slot = slots.first;
  }
  for (const fit_link *each = fit->links[LINK_FROM].items; each < END_OF(fit->links[LINK_FROM]); each++)
    PUSH(pool, problem->from_slots, model_find(problem->model, each->left).first);
}

/* ---- The unknowns ---- */

static void add_unknowns(fit_problem *problem, int record) {
  const cdae_fit *fit = problem->fit;
  pool *pool = problem->pool;
  for (const int *slot = fit->free.items; slot < END_OF(fit->free); slot++) {
    if ((model_start_index(fit->model, *slot) >= 0) != (record >= 0)) continue;
    fit_unknown made = {.name = sensitivity_name(pool, fit->model, *slot),
                        .slot = model_find(problem->model, fit->model->slots.items[*slot].name).first,
                        .record = record,
                        .low = -INFINITY,
                        .high = INFINITY};
    if (record >= 0 && problem->records.count > 1) made.name = string_format(pool, "%s@%d", made.name, record + 1);
    for (const fit_bound *each = fit->bounds.items; each < END_OF(fit->bounds); each++)
      if (each->slot == *slot) made.low = each->low, made.high = each->high;
    names_add(&problem->unknown_names, made.name, (int)strlen(made.name));
    PUSH(pool, problem->unknowns, made);
  }
}

static void settle(void *sim) { sim_settle(sim); }

/* The guesses may have none, and other attempts may yet find one. */
static bool has_start(cdae_sim *sim) {
  cdae_status status = trap_run(sim_trap(sim), settle, sim);
  if (status == CDAE_ERROR_MEMORY) fail_with(sim_trap(sim), &sim_trap(sim)->error);
  return status == CDAE_OK;
}

/* A start that the model only guesses begins where the constraints put it. */
static void find_guesses(cdae_sim *sim, void *argument) {
  fit_problem *problem = argument;
  int record = -1;
  for (fit_unknown *each = problem->unknowns.items; each < END_OF(problem->unknowns); each++) {
    if (each == problem->unknowns.items || each->record != record)
      fit_start(problem, sim, each->record < 0 ? 0 : each->record, NULL);
    record = each->record;
    sim_evaluate(sim);
    const cdae_model *model = sim_model(sim);
    int index = model_start_index(model->source, each->slot);
    if (index < 0) {
      node variable = model->slots.items[each->slot].value;
      each->guess = sim_variables(sim)[model->layout.start[VAR_PARAMETER] + graph_at(model->graph, variable).b];
    } else {
      each->guess =
          sim_start_is_held(sim, index) || !has_start(sim) ? sim_given_start(sim, index) : sim_row(sim)[each->slot];
    }
    each->guess = smaller(larger(each->guess, each->low), each->high);
  }
}

static void check_size(const fit_problem *problem, int own) {
  trap *trap = pool_trap(problem->pool);
  double records = problem->records.count, free_count = problem->fit->free.count;
  double count = free_count + (records - 1) * own, numbers = records * problem->matches.count * pow(free_count + 1, 2);
  if (free_count > LIMIT_FREE || numbers > LIMIT_FIT_NUMBERS)
    fail(trap, CDAE_ERROR_LIMIT,
         "%.0f free values, %d matches and %.0f records pass the limits of a fit\n"
         "it takes %d free values, and their square times the matches and the records may be %d",
         free_count, problem->matches.count, records, LIMIT_FREE, LIMIT_FIT_NUMBERS);
  bool estimates = false;
  for (int i = 0; i < problem->matches.count; i++) estimates |= isnan(problem->matches.items[i].link.sd);
  if (problem->samples.count < count + estimates)
    fail(trap, CDAE_ERROR_USAGE, "%d measured values are too few to find %.0f unknowns%s", problem->samples.count,
         count, estimates ? " and an SD" : "");
}

static void list_unknowns(fit_problem *problem) {
  add_unknowns(problem, -1);
  int shared = problem->unknowns.count, own = problem->fit->free.count - shared;
  check_size(problem, own);
  for (int record = 0; record < problem->records.count; record++) add_unknowns(problem, record);
  problem->system = angular_new(problem->pool, problem->records.count, own, shared);
  for (int column = 0; column < own + shared; column++)
    PUSH(problem->pool, problem->choices, problem->unknowns.items[angular_unknown(problem->system, 0, column)].slot);
}

/* Whether the model's text has a formula in t. Derivatives bring none of their own. */
static bool reads_time(const cdae_model *model) {
  for (node n = 0; n < model->graph->nodes.count; n++)
    if (graph_op(model->graph, n) != OP_VARIABLE && graph_depends(model->graph, n, ON(VAR_TIME))) return true;
  return false;
}

fit_problem *fit_problem_new(pool *pool, cdae_fit *fit) {
  check_request(pool, fit);
  fit_problem *made = NEW(pool, fit_problem, 1);
  *made = (fit_problem){.fit = fit, .pool = pool, .options = fit->options, .unknown_names.pool = pool};
  fit_read_records(made);
  build_model(made);
  for (const fit_record *each = made->records.items; each < END_OF(made->records); each++) {
    if (each->origin == 0) continue;
    if (reads_time(fit->model))
      fit_warn(made, "the model uses t, which counts from each record's start: from %.15g in %s", each->origin,
               each->name);
    break;
  }
  list_unknowns(made);
  fit_crew_new(made);
  if (sim_call(fit_sim(made), find_guesses, made)) fail_with(pool_trap(pool), sim_error(fit_sim(made)));
  made->present = fit_point_new(made);
  for (int i = 0; i < COUNT_OF(made->spare); i++) made->spare[i] = fit_point_new(made);
  made->weights = NEW(pool, double, made->matches.count);
  made->leashes = NEW(pool, double, made->matches.count);
  made->units = NEW(pool, double, made->unknowns.count);
  made->step = NEW(pool, double, made->unknowns.count);
  made->slopes = NEW(pool, double, made->unknowns.count);
  return made;
}
