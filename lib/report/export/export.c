#include "report/export/export.h"

#include "base/embedded.h"
#include "report/export/parts.h"

extern const embedded_file export_assets[];

typedef struct {
  const char *mark, *value;
} filling;

/* In one pass, so that nothing in a value is taken for a mark. */
static void fill(text *out, const char *template, const filling *fillings, int count) {
  while (*template) {
    int found = 0;
    while (found < count && strncmp(template, fillings[found].mark, strlen(fillings[found].mark)) != 0) found++;
    if (found < count)
      text_add(out, fillings[found].value);
    else
      text_bytes(out, template, 1);
    template += found < count ? strlen(fillings[found].mark) : 1;
  }
}

static const char *asset(const char *name) { return (const char *)embedded_find(export_assets, name)->bytes; }

/* A template's lines between `@if events@` and `@else@` are for a model with events, and those from there to `@end@`
 * for any other. */
static const char *template_for(pool *pool, const cdae_model *model, const char *name) {
  static const char *const marks[] = {"@if events@\n", "@else@\n", "@end@\n"};
  text out = {.pool = pool};
  bool keeps = true;
  size_t length = 0;
  for (const char *line = asset(name); *line; line += length) {
    length = strcspn(line, "\n");
    length += line[length] == '\n';
    int mark = 0;
    while (mark < COUNT_OF(marks) && strncmp(line, marks[mark], strlen(marks[mark])) != 0) mark++;
    if (mark < COUNT_OF(marks))
      keeps = mark == 2 || export_has_events(model) == (mark == 0);
    else if (keeps)
      text_bytes(&out, line, (long)length);
  }
  return text_string(&out);
}

/* A header of the library's solver, without its #include. */
static const char *solver_source(pool *pool, const char *name) {
  text out = {.pool = pool};
  fill(&out, asset(name), &(filling){"#include \"base/lane.h\"\n", ""}, 1);
  return text_string(&out);
}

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
  fill(header, asset("robot.h.in"), fillings, COUNT_OF(fillings));
  fill(source, template_for(pool, model, "robot.c.in"), fillings, COUNT_OF(fillings));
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

static void write_sources(text *header, text *source, const cdae_model *model, const filling *fillings, int count) {
  static const char *const parts[] = {"kernels.c.in", "step.c.in",     "sim.c.in",
                                      "forces.c.in",  "contacts.c.in", "events.c.in"};
  enum { PLAIN_PARTS = 3 };
  fill(header, template_for(header->pool, model, "header.h.in"), fillings, count);
  for (int i = 0; i < (export_has_events(model) ? COUNT_OF(parts) : PLAIN_PARTS); i++)
    fill(source, template_for(source->pool, model, parts[i]), fillings, count);
}

static void write_files(cdae_sim *sim, void *argument) {
  exported *out = argument;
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
  const char *constants = export_constants(pool, sim, ws, start, events);
  text functions = {.pool = pool};
  text registers = {.pool = pool};
  text operations = {.pool = pool};
  export_refuse_features(pool, sim, ws);
  export_kernels(&functions, &registers, sim, ws, events, out->name);
  emit_operations(&operations);
  text robot_header = {.pool = pool};
  text robot_source = {.pool = pool};
  write_robot(&robot_header, &robot_source, model, out);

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
      {"@registers@", text_string(&registers)},
      {"@constants@", constants},
      {"@operations@", text_string(&operations)},
      {"@kernels@", text_string(&functions)},
      {"@robot@", text_string(&robot_header)},
      {"@rk4.h@", solver_source(pool, "rk4.h")},
      {"@hermite.h@", solver_source(pool, "hermite.h")},
      {"@sigma.h@", solver_source(pool, "sigma.h")},
  };
  text header = {.pool = pool};
  text source = {.pool = pool};
  write_sources(&header, &source, model, fillings, COUNT_OF(fillings));
  text_add(&source, text_string(&robot_source));
  out->header = text_string(&header);
  out->source = text_string(&source);
}

cdae_status export_model(cdae_sim *sim, exported *out) { return sim_call(sim, write_files, out); }
