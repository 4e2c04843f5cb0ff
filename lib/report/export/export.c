#include "report/export/export.h"

#include "report/embedded.h"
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

/* The library's own step, under a name that cannot be NAME_step. */
static const char *runge_kutta(pool *pool) {
  const char *start = strstr(asset("rk_steps.h"), "static inline int rk4_step");
  const char *end = start ? strstr(start, "\n}\n") : NULL;
  if (!end) fail(pool_trap(pool), CDAE_ERROR_SOLVER, "this build of cdae lacks the text of rk4_step");
  text out = {.pool = pool};
  fill(&out, string_copy(pool, start, end + 3 - start), &(filling){"rk4_step", "runge_kutta"}, 1);
  return text_string(&out);
}

/* C has no array of length 0. */
static const char *length(pool *pool, int count) { return string_format(pool, "%d", count > 0 ? count : 1); }

static void write_files(cdae_sim *sim, void *argument) {
  exported *out = argument;
  const cdae_model *model = sim->model;
  sim_option(sim, "solver", "rk");
  sim_option(sim, "step", "1e-9"); /* so short that it does not limit the gains */
  sim_option(sim, "engine", "interpret");
  sim_settle(sim);
  pool *pool = pool_child(sim->pool);
  const char *constants = export_constants(pool, sim);
  text functions = {.pool = pool};
  text registers = {.pool = pool};
  text operations = {.pool = pool};
  export_refuse_features(pool, sim);
  export_kernels(&functions, &registers, sim, out->name);
  emit_operations(&operations);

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
      {"@size@", length(pool, sim->ws->size)},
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
      {"@runge_kutta@", runge_kutta(pool)},
  };
  text header = {.pool = pool};
  text source = {.pool = pool};
  fill(&header, asset("header.h.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("kernels.c.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("step.c.in"), fillings, COUNT_OF(fillings));
  fill(&source, asset("sim.c.in"), fillings, COUNT_OF(fillings));
  out->header = text_string(&header);
  out->source = text_string(&source);
}

cdae_status export_model(cdae_sim *sim, exported *out) { return sim_call(sim, write_files, out); }
