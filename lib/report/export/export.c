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
  fill(source, asset("robot.c.in"), fillings, COUNT_OF(fillings));
}

static void write_files(cdae_sim *sim, void *argument) {
  exported *out = argument;
  sim_use_absolute(sim);
  const cdae_model *model = sim_model(sim);
  sim_option(sim, "solver", "rk");
  sim_option(sim, "step", "1e-9"); /* so short that it does not limit the gains */
  sim_option(sim, "engine", "interpret");
  sim_load(sim, false);
  pool *pool = pool_child(sim_pool(sim));
  workspace *ws = workspace_new(pool, model);
  workspace_add_terms(ws);
  sim_share(sim, ws);
  const char *constants = export_constants(pool, sim, ws);
  text functions = {.pool = pool};
  text registers = {.pool = pool};
  text operations = {.pool = pool};
  export_refuse_features(pool, sim, ws);
  export_kernels(&functions, &registers, sim, ws, out->name);
  emit_operations(&operations);
  text robot_header = {.pool = pool};
  text robot_source = {.pool = pool};
  write_robot(&robot_header, &robot_source, model, out);

  int inputs = model->groups[CDAE_INPUTS].count;
  int outputs = model->groups[CDAE_OUTPUTS].count;
  int multipliers = model->groups[CDAE_MULTIPLIERS].count;
  int params = model->groups[CDAE_PARAMETERS].count;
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
      {"@modes@", length(pool, model->switches.count + 1)},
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
  fill(&header, asset("header.h.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("kernels.c.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("step.c.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("sim.c.in"), fillings, COUNT_OF(fillings));
  text_add(&source, text_string(&robot_source));
  out->header = text_string(&header);
  out->source = text_string(&source);
}

cdae_status export_model(cdae_sim *sim, exported *out) { return sim_call(sim, write_files, out); }
