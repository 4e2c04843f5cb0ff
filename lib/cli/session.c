#include "cli/session.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/host.h"
#include "cli/inputs.h"
#include <sys/stat.h>

const flag time_flags[] = {
    {"--until", "T", "the end time (default: the model's duration, else 10); 0 gives the start alone"},
    {"--every", "DT", "the time between rows (default: T/500)"},
    {0}};

const flag accuracy_flags[] = {
    {"--tol", "X", "the tolerance of each step, relative to each unknown's own scale (default: 1e-8)"},
    {"--form", "F", "index3, index2, index1, baumgarte, projected, baumgarte-projected (default) or ggl"},
    {"--baumgarte", "ALPHA,BETA", "the gains in C'' + 2 ALPHA C' + BETA^2 C = 0 (default: from the model)"},
    {0}};

const flag solver_flags[] = {
    {"--rtol", "X", "the relative tolerance alone"},
    {"--atol", "X", "an absolute tolerance, in the model's units"},
    {"--at", "POINT", "where a run begins: start (default), or equilibrium: at rest, nearest to the start"},
    {"--keep-start", NULL, "leave the start as given, even off the constraints"},
    {"--solver", "S", "ida (default), or rk: explicit, and faster where the model is not stiff"},
    {"--step", "H", "a fixed step, for rk"},
    {"--max-step", "H", "the longest step"},
    {"--formulation", "F", "of bodies: auto (default), in joint coordinates where that is faster, or absolute"},
    {"--seed", "S", "of noise(), and of a sweep's random draws (default: 0)"},
    {"--engine", "E", "auto (default), native or interpret; all give the same bits"},
    {0}};

const flag column_flags[] = {
    {"--columns", "A,B", "only these columns; the name of an array or a use selects all that it holds"}, {0}};

static void free_builder(void *builder) { cdae_builder_free(builder); }
static void free_model(void *model) { cdae_model_free(model); }
static void free_sim(void *sim) { cdae_sim_free(sim); }

static _Noreturn void refuse_model_name(pool *pool, const char *name) {
  suggestion near = {.wanted = name};
  for (const embedded_file *each = shipped_models; each->name; each++)
    suggest(&near, string_copy(pool, each->name, (long)strcspn(each->name, ".")));
  struct stat status;
  const char *with_ending = string_format(pool, "%s.cdae", name);
  if (stat(with_ending, &status) == 0) near.best = with_ending;
  fail(pool_trap(pool), CDAE_ERROR_FILE,
       "there is no file or shipped model `%s`%s\n`cdae models` lists the shipped ones", name,
       suggestion_text(pool, &near));
}

/* If a file and a shipped model have the same name, the file is read. A folder or a program of that name is ignored. */
const embedded_file *session_shipped(pool *pool, const char *name) {
  struct stat status;
  bool exists = stat(name, &status) == 0;
  const embedded_file *shipped = embedded_find(shipped_models, string_format(pool, "%s.cdae", name));
  if (shipped && (!exists || (status.st_mode & S_IXUSR))) return shipped;
  if (!exists && !strchr(name, '/')) refuse_model_name(pool, name);
  return NULL;
}

static void add_model_text(request *request, cdae_builder *builder) {
  if (strcmp(request->model, "-") == 0) {
    const char *text = text_read_stream(request->pool, "standard input", stdin, LIMIT_MODEL_BYTES);
    cdae_builder_text(builder, "<stdin>", text, strlen(text));
    return;
  }
  const embedded_file *shipped = session_shipped(request->pool, request->model);
  if (shipped)
    cdae_builder_text(builder, shipped->name, (const char *)shipped->bytes, shipped->size);
  else
    cdae_builder_file(builder, request->model);
}

static const cdae_model *build_model(request *request) {
  cdae_builder *builder = cdae_builder_new();
  pool_defer(request->pool, free_builder, builder);
  add_model_text(request, builder);
  const char *each = NULL;
  for (int i = 0; (each = flag_at(request, "--add", i)); i++) cdae_builder_text(builder, "--add", each, strlen(each));
  for (int i = 0; (each = flag_at(request, "--set", i)); i++) cdae_builder_set(builder, "%s", each);
  cdae_error error;
  cdae_model *model = cdae_builder_build(builder, &error);
  if (!model) fail_with(request->trap, &error);
  pool_defer(request->pool, free_model, model);
  return model;
}

const cdae_model *session_model(request *request) {
  const cdae_model *model = request->host ? request->host->model : build_model(request);
  inputs_find(request, model);
  return model;
}

cdae_sim *session_sim(request *request, const cdae_model *model) {
  cdae_error error;
  cdae_sim *sim = cdae_sim_new(model, &error);
  if (!sim) fail_with(request->trap, &error);
  pool_defer(request->pool, free_sim, sim);
  if (request->host) session_check(request, sim, request->host->equip(request->host->user, sim));
  return sim;
}

void session_check(request *request, const cdae_sim *sim, cdae_status status) {
  if (status) fail_with(request->trap, cdae_sim_error(sim));
}

void session_options(request *request, cdae_sim *sim, const flag *flags) {
  for (; flags->name; flags++) {
    const char *value = flag_value(request, flags->name);
    if (value) session_check(request, sim, cdae_sim_option(sim, flags->name + 2, flags->value ? value : "1"));
  }
}

double session_until(request *request, cdae_sim *sim) {
  double until = flag_number(request, "--until", -1, 0, true);
  if (until < 0) session_check(request, sim, cdae_sim_duration(sim, &until));
  return until;
}

double session_every(const request *request) { return flag_number(request, "--every", 0, 0, false); }

static _Noreturn void refuse_column(request *request, const cdae_model *model, const char *name) {
  suggestion near = {.wanted = name};
  for (int slot = 0; slot < cdae_model_count(model, CDAE_SLOTS); slot++) {
    const char *whole = cdae_model_name(model, slot);
    suggest(&near, whole);
    if (strstr(whole, "[1]")) suggest(&near, string_copy(request->pool, whole, (long)strcspn(whole, "[")));
  }
  fail(request->trap, CDAE_ERROR_USAGE, "the model has no column `%s`%s", name, suggestion_text(request->pool, &near));
}

/* The slots of a name. That of a use, a body or a joint, or of a family of them, stands for all the columns under it.
 */
static int_list slots_named(request *request, const cdae_model *model, const char *name) {
  int_list slots = {0};
  int first = cdae_model_find(model, name);
  for (int i = 0; first >= 0 && i < cdae_model_size(model, name); i++) PUSH(request->pool, slots, first + i);
  size_t length = strlen(name);
  for (int slot = 0; first < 0 && slot < cdae_model_count(model, CDAE_COLUMNS); slot++) {
    const char *whole = cdae_model_name(model, slot);
    if (strncmp(whole, name, length) == 0 && (whole[length] == '.' || whole[length] == '['))
      PUSH(request->pool, slots, slot);
  }
  if (slots.count == 0) refuse_column(request, model, name);
  return slots;
}

int_list session_columns(request *request, const cdae_model *model) {
  const char *wanted = flag_value(request, "--columns");
  int_list slots = {0};
  for (int slot = 0; slot < (wanted ? 1 : cdae_model_count(model, CDAE_COLUMNS)); slot++)
    PUSH(request->pool, slots, slot);
  word_list names = wanted ? split_list(request->pool, wanted) : (word_list){0};
  bool *taken = NEW(request->pool, bool, cdae_model_count(model, CDAE_SLOTS));
  for (int i = 0; i < names.count; i++) {
    int_list named = slots_named(request, model, names.items[i]);
    for (const int *slot = named.items; slot < END_OF(named); slot++) {
      if (*slot && !taken[*slot]) PUSH(request->pool, slots, *slot);
      taken[*slot] = true;
    }
  }
  return slots;
}

void session_warn(const request *request, const char *warning) {
  if (request->host)
    fwrite(warning, 1, strlen(warning) + 1, request->host->warnings);
  else if (!flag_given(request, "--quiet"))
    fprintf(stderr, "warning: %s\n", warning);
}

void session_print_warnings(const request *request, const cdae_sim *sim, int *printed) {
  for (; cdae_sim_warning(sim, *printed); ++*printed) session_warn(request, cdae_sim_warning(sim, *printed));
}
