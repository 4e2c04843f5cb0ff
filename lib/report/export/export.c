#include "report/export/export.h"

#include "report/export/parts.h"

/* C has no array of length 0. */
static const char *length(pool *pool, int count) { return string_format(pool, "%d", count > 0 ? count : 1); }

/* What the header and the source gain, if the model is a tree. */
static void write_robot(text *header, text *source, const cdae_model *model, const exported *out) {
  pool *pool = header->pool;
  joint_space *space = export_joint_space(pool, model, out->points);
  if (!space) return;
  text functions = {.pool = pool};
  text cases = {.pool = pool};
  export_joint_kernels(&functions, &cases, space);
  const filling fillings[] = {{"NAME_", string_format(pool, "%s_", out->name)},
                              {"@joint_names@", export_joint_names(pool, space, out->name)},
                              {"@joint_kernels@", text_string(&functions)},
                              {"@joint_cases@", text_string(&cases)}};
  const template_values values = {export_has_events(model), out->tolerance > 0, fillings, COUNT_OF(fillings)};
  export_fill(header, "robot.h.in", &values);
  export_fill(source, "robot.c.in", &values);
}

typedef struct {
  sim_observer observer;
  const cdae_sim *sim;
  double *y;
  bool is_taken;
} first_state;

static void take_first_state(void *user, double t) {
  first_state *first = user;
  const cdae_model *model = sim_model(first->sim);
  (void)t;
  if (!first->is_taken) COPY(first->y, sim_variables(first->sim) + model->layout.start[VAR_COORDINATE], model->size);
  first->is_taken = true;
}

/* Finds the start. Exported code repeats the events at t = 0, so with those, this returns y from before them. */
static const double *find_start(pool *pool, cdae_sim *sim) {
  const cdae_model *model = sim_model(sim);
  first_state *first = NEW(pool, first_state, 1);
  *first = (first_state){{first, .on_plan = take_first_state}, sim, NEW(pool, double, model->size), false};
  sim_observe(sim, &first->observer);
  sim_load(sim, false);
  sim_unobserve(sim, &first->observer);
  first->is_taken &= model_has_events(model);
  take_first_state(first, 0);
  return first->y;
}

static void write_sources(text *header, text *source, const template_values *values) {
  bool events = values->has_events, adaptive = values->is_adaptive;
  const struct {
    const char *name;
    bool is_wanted;
  } parts[] = {
      {"kernels.c.in", true},    {"step.c.in", true},         {"fixed.c.in", !adaptive}, {"adaptive.c.in", adaptive},
      {"sizes.c.in", adaptive},  {"implicit.c.in", adaptive}, {"rows.c.in", adaptive},   {"search.c.in", adaptive},
      {"piece.c.in", !events},   {"start.c.in", true},        {"sim.c.in", true},        {"forces.c.in", events},
      {"contacts.c.in", events}, {"impacts.c.in", events},    {"events.c.in", events},   {"event_piece.c.in", events}};
  export_fill(header, "header.h.in", values);
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (parts[i].is_wanted) export_fill(source, parts[i].name, values);
}

workspace *export_write(cdae_sim *sim, exported *out) {
  sim_use_absolute(sim);
  const cdae_model *model = sim_model(sim);
  sim_option(sim, "solver", "rk");
  sim_option(sim, "step", "1e-9"); /* so short that it does not limit the gains */
  sim_option(sim, "engine", "interpret");
  pool *pool = pool_child(sim_pool(sim));
  export_refuse_events(pool, model);
  const double *start = find_start(pool, sim);
  workspace *ws = workspace_new(pool, model);
  workspace_add_terms(ws);
  sim_share(sim, ws);
  const event_parts *events = export_events(pool, ws);
  const watch_parts *watch = out->tolerance > 0 ? export_watch(pool, sim, ws, out->tolerance) : NULL;
  const char *constants = export_constants(pool, sim, ws, start, events, watch);
  text functions = {.pool = pool};
  text registers = {.pool = pool};
  text operations = {.pool = pool};
  export_refuse_features(pool, sim, ws, watch != NULL);
  export_kernels(&functions, &registers, sim, ws, events, watch, out->name);
  emit_operations(&operations);
  text robot_header = {.pool = pool};
  text robot_source = {.pool = pool};
  if (!out->is_private) write_robot(&robot_header, &robot_source, model, out);

  int inputs = model->groups[CDAE_INPUTS].count;
  int outputs = model->groups[CDAE_OUTPUTS].count;
  int multipliers = model->groups[CDAE_MULTIPLIERS].count;
  int params = model->groups[CDAE_PARAMETERS].count;
  const mechanism *mechanism = model->mechanism;
  const event_parts counts = events ? *events : (event_parts){0};
  const filling fillings[] = {
      {"NAME_", string_format(pool, "%s_", out->name)},
      {"@name@", out->name},
      {"@version@", cdae_version()},
      {"@names@", export_names(pool, model, out->name)},
      {"@coordinates@", length(pool, model->n)},
      {"@states@", length(pool, model->state_count)},
      {"@size@", length(pool, ws->size)},
      {"@rows@", length(pool, model->m)},
      {"@inputs@", length(pool, inputs)},
      {"@multipliers@", length(pool, multipliers)},
      {"@outputs@", length(pool, outputs)},
      {"@params@", length(pool, params)},
      {"@modes@", length(pool, (counts.contacts ? 3 : 1) * model->first_guard + 1)},
      {"@discretes@", length(pool, mechanism->discretes.count)},
      {"@whens@", length(pool, mechanism->whens.count)},
      {"@sets@", length(pool, mechanism->resets.count)},
      {"@contacts@", length(pool, counts.contacts)},
      {"@contact_rows@", length(pool, counts.rows.count)},
      {"@limits@", length(pool, counts.limits.count)},
      {"@slopes@", length(pool, counts.loaded ? counts.contacts * counts.contacts : 0)},
      {"@variables@", length(pool, model->layout.start[VAR_WORK])},
      {"@results@",
       length(pool, (int)larger(larger(params, model->start_count), 2 * inputs + multipliers + outputs + 1))},
      {"@unknowns@", length(pool, watch ? watch->unknowns : 0)},
      {"@features@", length(pool, watch ? watch->features.count : 0)},
      {"@watched@", length(pool, watch ? watch->roots.count + 2 * counts.contacts : 0)},
      {"@linkage@", out->is_private ? "static " : ""},
      {"@registers@", text_string(&registers)},
      {"@constants@", constants},
      {"@operations@", text_string(&operations)},
      {"@kernels@", text_string(&functions)},
      {"@robot@", text_string(&robot_header)},
  };
  text header = {.pool = pool};
  text source = {.pool = pool};
  write_sources(&header, &source, &(template_values){events != NULL, watch != NULL, fillings, COUNT_OF(fillings)});
  text_add(&source, text_string(&robot_source));
  out->header = text_string(&header);
  out->source = text_string(&source);
  return ws;
}

static void write_files(cdae_sim *sim, void *out) { export_write(sim, out); }

double export_tolerance(const cdae_sim *sim) { return sim_options(sim)->rtol; }

cdae_status export_model(cdae_sim *sim, exported *out) { return sim_call(sim, write_files, out); }
