/* The FMU's files of XML. */
#include "base/number.h"
#include "report/figure/figure.h"
#include "report/fmu/parts.h"
#include <stdlib.h>

static const char prologue[] = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

static void attribute(FILE *out, const char *name, const char *value) {
  fprintf(out, " %s=\"", name);
  figure_escape(out, value);
  fputs("\"", out);
}

static void number_attribute(FILE *out, const char *name, double value) {
  char digits[NUMBER_BYTES];
  number_print(digits, value);
  attribute(out, name, digits);
}

static void write_head(FILE *out, const fmu *unit, const fmu_variables *variables, const char *token) {
  bool is_old = unit->version == 2;
  fprintf(out, "%s<fmiModelDescription fmiVersion=\"%d.0\"", prologue, unit->version);
  attribute(out, "modelName", unit->name);
  attribute(out, is_old ? "guid" : "instantiationToken", token);
  fprintf(out, " generationTool=\"cdae %s\" variableNamingConvention=\"%s\">\n", cdae_version(),
          variables->is_structured ? "structured" : "flat");
  fprintf(out, "  <CoSimulation modelIdentifier=\"%s\" canHandleVariableCommunicationStepSize=\"true\"", unit->name);
  if (is_old)
    fprintf(
        out,
        " canNotUseMemoryManagementFunctions=\"true\" canGetAndSetFMUstate=\"true\" canSerializeFMUstate=\"true\">\n"
        "    <SourceFiles>\n      <File name=\"%s.c\"/>\n    </SourceFiles>\n  </CoSimulation>\n",
        unit->name);
  else
    fputs(" canGetAndSetFMUState=\"true\" canSerializeFMUState=\"true\"/>\n", out);
  fputs("  <LogCategories>\n    <Category name=\"logStatusWarning\"/>\n    <Category name=\"logStatusError\"/>\n  "
        "</LogCategories>\n"
        "  <DefaultExperiment startTime=\"0\"",
        out);
  number_attribute(out, "stopTime", variables->duration);
  number_attribute(out, "tolerance", unit->tolerance);
  fputs("/>\n", out);
}

static bool is_output(const fmu_variable *variable) {
  return variable->kind >= FMU_START && variable->kind <= FMU_OUTPUT;
}

static void write_variable(FILE *out, int version, const fmu_variable *variable, int reference) {
  static const char *const sorts[][2] = {
      [FMU_PARAMETER] = {"parameter", "tunable"}, [FMU_INPUT] = {"input", "continuous"},
      [FMU_START] = {"output", "continuous"},     [FMU_DISCRETE] = {"output", "discrete"},
      [FMU_OUTPUT] = {"output", "continuous"},    [FMU_DEPENDENT] = {"calculatedParameter", "tunable"},
      [FMU_LOCAL] = {"local", "continuous"},      [FMU_TIME] = {"independent", "continuous"}};
  fputs(version == 2 ? "    <ScalarVariable" : "    <Float64", out);
  attribute(out, "name", variable->name);
  fprintf(out, " valueReference=\"%d\" causality=\"%s\" variability=\"%s\"", reference, sorts[variable->kind][0],
          sorts[variable->kind][1]);
  if (variable->kind == FMU_START || variable->kind == FMU_DISCRETE)
    attribute(out, "initial", variable->is_formula ? "approx" : "exact");
  if (variable->kind == FMU_INPUT && variable->is_formula)
    attribute(out, "description", "Follows the model's own law while it has its start value");
  else if (strcmp(variable->name, variable->own_name) != 0)
    attribute(out, "description", variable->own_name);
  if (version == 2) fputs("><Real", out);
  if (variable->kind < FMU_OUTPUT) number_attribute(out, "start", variable->start);
  fputs(version == 2 ? "/></ScalarVariable>\n" : "/>\n", out);
}

static bool is_initial_unknown(const fmu_variable *variable) {
  return variable->kind == FMU_OUTPUT || variable->kind == FMU_DEPENDENT ||
         (is_output(variable) && variable->is_formula);
}

/* An output with no list of dependencies may depend on all. One that no input reaches at once says so, or a controller
 * that reads it would close an algebraic loop. FMI 3 counts the time and the parameters among the dependencies. */
static void write_unknowns(FILE *out, int version, const fmu_variables *variables, const char *tag,
                           bool (*belongs)(const fmu_variable *)) {
  const fmu_variable *all = variables->list.items;
  int count = 0;
  for (int i = 0; i < variables->list.count; i++) {
    if (!belongs(all + i)) continue;
    if (version == 2 && !count++) fprintf(out, "    <%ss>\n", tag);
    if (version == 2)
      fprintf(out, "      <Unknown index=\"%d\"", i + 1);
    else
      fprintf(out, "    <%s valueReference=\"%d\"", tag, i);
    if (belongs == is_output && !all[i].feeds_through) {
      fputs(version == 2 ? " dependencies=\"" : " dependencies=\"0", out);
      for (int k = 0; k < variables->list.count && version == 3 && all[k].kind != FMU_INPUT; k++)
        if (all[k].kind == FMU_PARAMETER) fprintf(out, " %d", k);
      fputs("\"", out);
    }
    fputs("/>\n", out);
  }
  if (count) fprintf(out, "    </%ss>\n", tag);
}

fmu_file fmu_model_description(pool *pool, const fmu *unit, const fmu_variables *variables, const char *token) {
  char *bytes = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&bytes, &size);
  if (!out) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  write_head(out, unit, variables, token);
  fputs("  <ModelVariables>\n", out);
  for (int i = 0; i < variables->list.count; i++) write_variable(out, unit->version, variables->list.items + i, i);
  fputs("  </ModelVariables>\n  <ModelStructure>\n", out);
  write_unknowns(out, unit->version, variables, "Output", is_output);
  write_unknowns(out, unit->version, variables, "InitialUnknown", is_initial_unknown);
  fputs("  </ModelStructure>\n</fmiModelDescription>\n", out);
  bool is_whole = !ferror(out);
  is_whole &= fclose(out) == 0 && bytes;
  pool_defer(pool, free, bytes);
  if (!is_whole) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  return (fmu_file){"modelDescription.xml", bytes, (long)size};
}

fmu_file fmu_build_description(pool *pool, const fmu *unit) {
  const char *made =
      string_format(pool,
                    "%s<fmiBuildDescription fmiVersion=\"%d.0\">\n"
                    "  <BuildConfiguration modelIdentifier=\"%s\">\n"
                    "    <SourceFileSet language=\"C99\">\n      <SourceFile name=\"%s.c\"/>\n    </SourceFileSet>\n"
                    "  </BuildConfiguration>\n</fmiBuildDescription>\n",
                    prologue, unit->version, unit->name, unit->name);
  return (fmu_file){"sources/buildDescription.xml", made, (long)strlen(made)};
}
