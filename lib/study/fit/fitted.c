/* The model's text with a fit's result. A plain `param` gets its value in place, and all else an `override` at the end.
 * So the comments and the layout stay. */
#include "study/fit/fit.h"

#include "base/number.h"
#include "base/text.h"
#include "lang/token.h"
#include "urdf/urdf.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
  const fit_problem *problem;
  pool *pool;
  const char *folder; /* where the text goes */
  text out;
  bool *is_written; /* of each unknown */
} writing;

static void add_number(writing *writing, double value) {
  char digits[NUMBER_BYTES];
  number_print(digits, value);
  text_add(&writing->out, digits);
}

static void add_error(writing *writing, const fit_unknown *unknown) {
  if (unknown->finding == FOUND_WELL)
    text_format(&writing->out, "  # fitted, +- %.3g", unknown->error);
  else
    text_add(&writing->out,
             unknown->finding == FOUND_ON_BOUND ? "  # fitted, on a bound" : "  # fitted, but undetermined");
}

/* The way from one folder to another: "", or ending in a slash. NULL if either is not there. */
static const char *way_between(pool *pool, const char *from, const char *to) {
  char *here = NEW(pool, char, PATH_MAX), *there = NEW(pool, char, PATH_MAX);
  if (!realpath(from, here) || !realpath(*to ? to : ".", there)) return NULL;
  here = string_format(pool, "%s%s", here, here[1] ? "/" : "");
  there = string_format(pool, "%s%s", there, there[1] ? "/" : "");
  size_t common = 0;
  for (size_t i = 0; here[i] && here[i] == there[i]; i++)
    if (here[i] == '/') common = i + 1;
  text way = {.pool = pool};
  for (const char *at = here + common; (at = strchr(at, '/')); at++) text_add(&way, "../");
  text_add(&way, there + common);
  return text_string(&way);
}

/* A string that names a file beside its text is taken for a path. Any other names a column, or a standard part. */
static bool is_path(writing *writing, const source *source, const char *string) {
  const char *path = *string && *string != '/' ? string_format(writing->pool, "%s%s", source->folder, string) : NULL;
  struct stat status;
  path = path ? fit_seek_file(writing->pool, path) : NULL;
  return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void add_path(writing *writing, const char *way, const char *name) {
  trap *trap = pool_trap(writing->pool);
  if (!way) fail(trap, CDAE_ERROR_FILE, "there is no folder %s", writing->folder);
  if (strpbrk(way, "\"\n") || strpbrk(name, "\"\n"))
    fail(trap, CDAE_ERROR_FILE, "a model cannot name the path %s%s, which holds a quote or a line end", way, name);
  text_format(&writing->out, "\"%s%s\"", way, name);
}

static void include_robot(writing *writing, const source *robot) {
  if (strncmp(robot->name, robot->folder, strlen(robot->folder)) != 0 || !fit_seek_file(writing->pool, robot->name))
    fail(pool_trap(writing->pool), CDAE_ERROR_USAGE, "the robot is no file, so the fitted model cannot include it");
  text_add(&writing->out, "include ");
  add_path(writing, way_between(writing->pool, writing->folder, robot->folder), robot->name + strlen(robot->folder));
  text_add(&writing->out, "\n");
}

/* The unknown that `param NAME =` declares at this token, unless something else has set it; else -1. */
static int declared_unknown(const writing *writing, const source *source, const token *at, const names *words) {
  const fit_problem *problem = writing->problem;
  const cdae_model *model = problem->fit->model;
  if (at->kind != TOKEN_NAME || strcmp(words->list.items[at->name], "param") != 0 || at[1].kind != TOKEN_NAME ||
      at[2].kind != '=')
    return -1;
  const char *name = words->list.items[at[1].name];
  int index = names_find(&problem->unknown_names, name, (int)strlen(name));
  if (index < 0 || index >= problem->system->shared) return -1;
  node variable = model->slots.items[model_find(model, name).first].value;
  place place = model->mechanism->parameters.items[graph_at(model->graph, variable).b].label.place;
  return place.source == source && place.offset == at[1].offset ? index : -1;
}

static void add_source(writing *writing, const source *source) {
  names words = {.pool = writing->pool};
  const char *way = way_between(writing->pool, writing->folder, source->folder), *text = source->text;
  int done = 0;
  for (const token *at = tokenize(writing->pool, &words, source); at->kind != TOKEN_END; at++) {
    if (at->kind == TOKEN_STRING && (!way || *way) && is_path(writing, source, words.list.items[at->name])) {
      text_bytes(&writing->out, text + done, at->offset - done);
      add_path(writing, way, words.list.items[at->name]);
      done = at->offset + at->length;
    }
    int index = declared_unknown(writing, source, at, &words);
    if (index < 0) continue;
    text_bytes(&writing->out, text + done, at[3].offset - done);
    add_number(writing, writing->problem->unknowns.items[index].value);
    while (at[1].kind != TOKEN_LINE) at++;
    done = at->offset + at->length;
    const char *rest = text + done + strspn(text + done, " \t");
    if (*rest == '\n' || !*rest) add_error(writing, &writing->problem->unknowns.items[index]);
    writing->is_written[index] = true;
  }
  text_add(&writing->out, text + done);
  if (writing->out.count && LAST(writing->out) != '\n') text_add(&writing->out, "\n");
}

static void start_override(writing *writing, int slot, double value) {
  text_format(&writing->out, "override %s = ", writing->problem->model->slots.items[slot].name);
  add_number(writing, value);
}

static bool is_chosen(const fit_problem *problem, int slot) {
  for (int k = 0; k < problem->choices.count; k++)
    if (problem->choices.items[k] == slot) return true;
  return false;
}

const char *fit_model_text(const fit_problem *problem, const char *folder) {
  const recipe *recipe = &problem->fit->model->recipe;
  pool *scratch = pool_child(problem->pool);
  writing writing = {problem, scratch, folder, {.pool = problem->pool}, NEW(scratch, bool, problem->unknowns.count)};
  for (const source *each = recipe->texts.items; each < END_OF(recipe->texts); each++)
    (urdf_is_text(each->text) ? include_robot : add_source)(&writing, each);
  for (const source *each = recipe->assignments.items; each < END_OF(recipe->assignments); each++) {
    text_add(&writing.out, "override ");
    add_source(&writing, each);
  }
  if (problem->unfinished) text_add(&writing.out, "# The fit has NOT converged.\n");
  for (int i = 0; i < problem->system->shared + problem->system->own; i++) {
    if (writing.is_written[i]) continue;
    start_override(&writing, problem->unknowns.items[i].slot, problem->unknowns.items[i].value);
    add_error(&writing, &problem->unknowns.items[i]);
    text_add(&writing.out, "\n");
  }
  for (int i = 0; i < problem->from_slots.count; i++) {
    if (is_chosen(problem, problem->from_slots.items[i])) continue;
    start_override(&writing, problem->from_slots.items[i], problem->records.items[0].from[i]);
    text_add(&writing.out, "  # from the first record\n");
  }
  pool_free(scratch);
  return text_string(&writing.out);
}
