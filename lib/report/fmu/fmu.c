/* An FMU has one source file: the exported model, a table of its variables, an instance, and one version's functions.
 */
#include "report/export/parts.h"
#include "report/fmu/parts.h"
#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* they stop a build with -Og */
#include <xxhash.h>

static void add_names(text *out, const fmu_variables *variables) {
  text_add(out, "static const char *const variable_name[] = {");
  for (const fmu_variable *each = variables->list.items; each < END_OF(variables->list); each++) {
    text_add(out, "\n    \"");
    for (const unsigned char *at = (const unsigned char *)each->name; *at; at++)
      text_format(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    text_add(out, "\",");
  }
  text_add(out, "};\n\n");
}

static void add_variables(text *out, const fmu_variables *variables, const workspace *ws) {
#define AS_TEXT(name) " IS_" #name ","
  const fmu_variable *all = variables->list.items;
  int count = variables->list.count;
  double *numbers = NEW(out->pool, double, count);
  node *values = NEW(out->pool, node, count);
  text_add(out, "\n/* ---- The variables of the FMU, by value reference ---- */\n\n");
  text_format(out, "enum {" FMU_KINDS(AS_TEXT) " VARIABLES = %d };\n", count);
  export_numbers(out, "static const double duration", &variables->duration, 1);
  for (int i = 0; i < count; i++) numbers[i] = all[i].kind;
  export_numbers(out, "static const char variable_kind", numbers, count);
  for (int i = 0; i < count; i++) numbers[i] = all[i].index;
  export_numbers(out, "static const int variable_index", numbers, count);
  for (int i = 0; i < count; i++) numbers[i] = all[i].start;
  export_numbers(out, "static const double variable_start", numbers, count);
  add_names(out, variables);
  for (int i = 0; i < count; i++) values[i] = all[i].value;
  export_cold_kernel(out, "variable_values", "All but the inputs.",
                     tape_build(out->pool, ws->graph, &ws->model->layout, values, count));
}

/* It names the whole source, so neither a description nor a saved state fits another model's binary. */
static const char *token_of(const text *source) {
  XXH128_hash_t hash = XXH3_128bits(source->items, (size_t)source->count);
  const char *digits =
      string_format(source->pool, "%016llx%016llx", (unsigned long long)hash.high64, (unsigned long long)hash.low64);
  return string_format(source->pool, "{%.8s-%.4s-%.4s-%.4s-%s}", digits, digits + 8, digits + 12, digits + 16,
                       digits + 20);
}

static void write_unit(cdae_sim *sim, void *argument) {
  fmu *unit = argument;
  pool *pool = pool_child(sim_pool(sim));
  fmu_need_archiver(pool);
  const char *compiler = fmu_find_compiler(pool);
  exported code = {.name = "model", .tolerance = unit->tolerance, .is_private = true};
  const workspace *ws = export_write(sim, &code);
  fmu_variables variables = fmu_list_variables(pool, sim, ws);

  text source = {.pool = pool};
  text_add(&source, code.source);
  if (export_has_events(ws->model)) text_add(&source, "\n#define HAS_EVENTS\n");
  add_variables(&source, &variables, ws);
  const char *token = token_of(&source);
  text_format(&source, "static const char token[] = \"%s\";\n", token);
  if (unit->version == 3) /* so that several can be linked together; FMI 2's headers have no way to take it back */
    text_format(&source, "\n#ifndef FMI3_FUNCTION_PREFIX\n#define FMI3_FUNCTION_PREFIX %s_\n#endif\n", unit->name);
  text_add(&source, (const char *)embedded_find(fmu_assets, "instance.c.in")->bytes);
  text_add(&source, (const char *)embedded_find(fmu_assets, unit->version == 2 ? "fmi2.c.in" : "fmi3.c.in")->bytes);

  const char *folder = fmu_folder(pool);
  const char *unprefixed = string_format(pool, "#define FMI3_OVERRIDE_FUNCTION_PREFIX\n%s", source.items);
  const fmu_file files[] = {fmu_model_description(pool, unit, &variables, token),
                            fmu_compile(pool, unit, compiler, folder, code.header, unprefixed),
                            {string_format(pool, "sources/%s.c", unit->name), source.items, source.count},
                            {"sources/model.h", code.header, (long)strlen(code.header)},
                            fmu_build_description(pool, unit)};
  unit->archive = fmu_archive(pool, folder, files, COUNT_OF(files));
}

cdae_status fmu_export(cdae_sim *sim, fmu *out) { return sim_call(sim, write_unit, out); }
