/* The numbers that the exported solver takes from the library. */
#include "base/number.h"
#include "report/export/parts.h"

enum { LINE_WIDTH = 100 };
static const double least_int_max = 32767; /* a larger whole number may not fit the target's int, so it gets a ".0" */

/* A joint's coordinates weigh this much more when the start is found, so that moving one joint leaves the others. */
static const double joint_reluctance = 1e6;

void export_numbers(text *out, const char *declaration, const double *values, int count) {
  int line_start = out->count;
  text_format(out, "%s[] = {%s", declaration, count ? "" : "0");
  for (int i = 0; i < count; i++) {
    char number[NUMBER_BYTES];
    if (out->count - line_start > LINE_WIDTH) {
      line_start = out->count;
      text_add(out, "\n   ");
    }
    if (isfinite(values[i])) number_print(number, values[i]);
    const char *written = isnan(values[i])    ? "NAN"
                          : !isinf(values[i]) ? number
                          : values[i] > 0     ? "HUGE_VAL"
                                              : "-HUGE_VAL";
    bool overflows_int = isfinite(values[i]) && fabs(values[i]) > least_int_max && !strpbrk(number, ".e");
    text_format(out, "%s%s%s%s", i ? " " : "", written, overflows_int ? ".0" : "", i + 1 < count ? "," : "");
  }
  text_add(out, "};\n");
}

void export_enum(text *out, const export_constant *constants, int count) {
  text_add(out, "enum {\n");
  for (const export_constant *each = constants; each < constants + count; each++) {
    text_format(out, "  %s = %d,", each->name, each->value);
    if (each->meaning) text_format(out, " /* %s */", each->meaning);
    text_add(out, "\n");
  }
  text_add(out, "};\n\n");
}

static void add_places(text *out, const workspace *ws) {
  const cdae_model *model = ws->model;
  bool has_penalties = false;
  for (const entry *each = model->live.jacobian.items; each < END_OF(model->live.jacobian); each++)
    has_penalties |= export_watches_penalty(ws, *each);
  const int *start = model->layout.start;
  int timed = 0;
  bool uses_solved = false;
  bool in_constraints = false;
  for (int i = 0; i < model->first_guard; i++) {
    timed += model->switches.items[i].timed;
    in_constraints |= model->switches.items[i].structural;
    uses_solved |= graph_depends(model->graph, model->switches.items[i].argument, ON_RESULTS);
  }
  const export_constant places[] = {
      {"N", model->n, "coordinates"},
      {"SIZE", model->size, "of y"},
      {"STARTS", model->first_discrete, "values that may be given; more than SIZE where there are bodies"},
      {"ROWS", model->m, "of the constraints"},
      {"PARAMS", model->groups[CDAE_PARAMETERS].count, NULL},
      {"INPUTS", model->groups[CDAE_INPUTS].count, NULL},
      {"MULTIPLIERS", model->groups[CDAE_MULTIPLIERS].count, "that are shown"},
      {"OUTPUTS", model->groups[CDAE_OUTPUTS].count, NULL},
      {"SWITCHES", model->first_guard, NULL},
      {"TIMED_SWITCHES", timed, "those that depend on time alone"},
      {"SWITCHES_USE_SOLVED", uses_solved, NULL},
      {"SWITCHES_IN_CONSTRAINTS", in_constraints, NULL},
      {"HAS_PENALTIES", has_penalties, "that the motion may outgrow"},
      {"X_STATE", start[VAR_COORDINATE], "where y lies in x, after the time"},
      {"X_SOLVED", start[VAR_ACCELERATION], "the accelerations, the states' rates and the multipliers"},
      {"X_PARAM", start[VAR_PARAMETER], NULL},
      {"X_ALPHA", start[VAR_SETTING] + model->settings.alpha, "Baumgarte's gains"},
      {"X_BETA", start[VAR_SETTING] + model->settings.beta, NULL},
      {"X_PINNED", start[VAR_SETTING] + model->settings.pinned, "whether each parameter has been written"},
      {"X_PINNED_VALUE", start[VAR_SETTING] + model->settings.pinned_value, NULL},
      {"X_WEIGHT", start[VAR_SETTING] + model->settings.weight, "of each coordinate, in the projection"},
      {"X_PENALTY", start[VAR_SETTING] + model->settings.penalty, "of each row; makes a singular mass matrix definite"},
      {"X_MODE", start[VAR_MODE], "of each switch"},
      {"X_REPLACED", start[VAR_HELD] + model->held.replaced, "whether each input has been written"},
      {"X_REPLACEMENT", start[VAR_HELD] + model->held.replacement, NULL},
      {"X_SAMPLE", start[VAR_HELD] + model->held.sample, NULL},
      {"X_JUST_AFTER", start[VAR_HELD] + model->held.just_after, "the time, a rounding later"},
  };
  export_enum(out, places, COUNT_OF(places));
}

static bool bodies_have_starts(const cdae_model *model) {
  bool any = false;
  for (int i = 0; i < model->first_discrete; i++) {
    bool of_body =
        i < model->first_state ? model->mechanism->coordinates.items[i % model->n].body_name != NULL : i >= model->size;
    any |= of_body && model_start(model, i).given;
  }
  return any;
}

/* Whether each body is placed by the joints' angles and slides, which nothing ties to each other. */
static bool is_open_tree(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const bool *loose = export_loose_bodies(pool, mechanism);
  bool is_open = mechanism->joints.count == mechanism->bodies.count && !bodies_have_starts(model);
  for (int b = 0; b < mechanism->bodies.count; b++) is_open &= !loose[b];
  for (int j = 0; j < model->m; j++) is_open &= mechanism->constraints.items[j].inner;
  return is_open;
}

static void add_freedoms(text *out, const cdae_sim *sim, const cdae_model *model) {
  int freedoms = model->n;
  for (int j = 0; j < model->m; j++)
    freedoms -= model->mechanism->constraints.items[j].holds == ROW_ALWAYS && model_is_holonomic(model, j) &&
                sim_inspect(sim).independent[j];
  const export_constant constants[] = {{"FREEDOMS", freedoms, "of the coordinates"},
                                       {"BODIES_HAVE_STARTS", bodies_have_starts(model), NULL}};
  export_enum(out, constants, COUNT_OF(constants));
}

/* Only a fixed step seeks the switches on time ahead. */
static void add_flags(text *out, const cdae_sim *sim, const workspace *ws, bool is_fixed) {
  const cdae_model *model = ws->model;
  const input *inputs = model->mechanism->inputs.items;
  int count = model->mechanism->inputs.count;
  double *flags = NEW(out->pool, double, ws->size + count + model->switches.count);
  bool holds_joints = !is_fixed && is_open_tree(out->pool, model); /* else they give way, by 1/joint_reluctance */
  for (int i = 0; i < ws->size; i++)
    flags[i] = sim_start_is_held(sim, i) ||
               (holds_joints && i < ws->first_state && !model->mechanism->coordinates.items[i % ws->n].body_name);
  export_numbers(out, "static const char is_held_at_start", flags, ws->size);
  for (int i = 0; i < count; i++) flags[i] = inputs[i].period != NO_NODE;
  export_numbers(out, "static const char is_sampled", flags, count);
  for (int i = 0; i < count; i++) flags[i] = !graph_depends(model->graph, inputs[i].law, ON_CHANGING);
  export_numbers(out, "static const char is_steady", flags, count);
  for (int i = 0; i < model->switches.count; i++) flags[i] = is_fixed && model->switches.items[i].timed;
  if (is_fixed || export_has_events(model))
    export_numbers(out, "static const char is_timed", flags, model->switches.count);
}

static void add_start(text *out, const cdae_sim *sim, const workspace *ws, const double *start) {
  const cdae_model *model = ws->model;
  double *values = NEW(out->pool, double, model->start_count);
  export_numbers(out, "static const double start_param", ws->parameters, model->mechanism->parameters.count);
  export_numbers(out, "static const double start_found", start, ws->size);
  for (int i = 0; i < model->start_count; i++) values[i] = sim_given_start(sim, i);
  export_numbers(out, "static const double start_given", values, model->first_discrete);
  for (int i = 0; i < model->n; i++) values[i] = 1;
  for (int j = 0; j < model->mechanism->joints.count; j++) {
    const joint *each = &model->mechanism->joints.items[j];
    for (int k = 0; k < each->freedoms; k++) values[each->first + k] = joint_reluctance;
  }
  export_numbers(out, "static const double reluctance", values, model->n);
}

const char *export_constants(pool *pool, const cdae_sim *sim, const workspace *ws, const double *start,
                             const event_parts *events, const watch_parts *watch) {
  const setting_blocks *blocks = &ws->model->settings;
  text out = {.pool = pool};
  add_places(&out, ws);
  add_freedoms(&out, sim, ws->model);
  add_flags(&out, sim, ws, !watch);
  add_start(&out, sim, ws, start);
  export_numbers(&out, "static const double start_weight", ws->settings + blocks->weight, ws->n);
  export_numbers(&out, "static const double start_penalty", ws->settings + blocks->penalty, ws->m);
  if (!watch)
    export_numbers(&out, "static const double start_gain",
                   (double[]){ws->settings[blocks->alpha], ws->settings[blocks->beta]}, 2);
  export_numbers(&out, "static const double typical", sim_inspect(sim).typical, ws->size);
  if (events || watch)
    export_numbers(&out, "static const double natural_rate", (double[]){sim_inspect(sim).natural_rate}, 1);
  if (watch) export_watch_constants(&out, sim, watch);
  if (events) export_event_constants(&out, sim, events);
  return text_string(&out);
}
