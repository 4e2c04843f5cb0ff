/* What a caller asks of a fit. Each request is checked as it comes, and one that is refused changes nothing. */
#include "study/fit/fit.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "base/threads.h"
#include "study/control/bounds.h"
#include "study/control/point.h"
#include <sys/stat.h>

/* ---- Records ---- */

typedef struct {
  pool *pool;
  const char *written, *found;
} seeking;

static void seek(void *argument) {
  seeking *seeking = argument;
  seeking->found = find_file(seeking->pool, seeking->written, (place){0});
}

const char *fit_seek_file(pool *pool, const char *path) {
  trap *trap = pool_trap(pool);
  seeking seeking = {pool, path, NULL};
  cdae_error earlier = trap->error;
  if (trap_run(trap, seek, &seeking) == CDAE_ERROR_MEMORY) fail_with(trap, &trap->error);
  trap->error = earlier;
  return seeking.found;
}

static bool are_one_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A path starts at the working folder, as a shell completes it, or else at the model's, as a table's does. */
void fit_add_file(cdae_fit *fit, const char *path) {
  pool *pool = fit->pool;
  const char *folder = *path == '/' ? "" : fit->model->scope->folder;
  const source *given = given_file(&fit->model->recipe.files, path);
  if (!given) given = given_file(&fit->model->recipe.files, string_format(pool, "%s%s", folder, path));
  if (given) {
    PUSH(pool, fit->data, (fit_data){.name = given->name, .text = given->text});
    return;
  }
  const char *here = fit_seek_file(pool, path),
             *beside = fit_seek_file(pool, string_format(pool, "%s%s", folder, path));
  if (!here && !beside) {
    trap_run(&fit->trap, seek, &(seeking){pool, path, NULL}); /* for its suggestion */
    cdae_error cause = fit->trap.error;
    fail(&fit->trap, cause.status ? cause.status : CDAE_ERROR_FILE,
         "%.*s\na record is sought in the working folder, and then beside the model", (int)strcspn(cause.message, "\n"),
         cause.message);
  }
  fit_data made = {.name = here ? here : beside};
  if (here && beside && !are_one_file(here, beside))
    made.warning = string_format(pool, "%s is read from the working folder, and not %s", path, beside);
  made.text = text_read_file(pool, made.name, LIMIT_TABLE_BYTES);
  PUSH(pool, fit->data, made);
}

void fit_add_rows(cdae_fit *fit, const char *name, const char *const *columns, int column_count, const double *rows,
                  int row_count) {
  for (long k = 0; k < (long)row_count * column_count; k++) {
    bool is_time = k % column_count == 0;
    if (isinf(rows[k]) || (is_time && !(k ? rows[k] >= rows[k - column_count] : isfinite(rows[k]))))
      fail(&fit->trap, CDAE_ERROR_USAGE, "in row %ld of %s, %s", k / column_count, name,
           is_time ? "the time is not finite, or falls" : "a value is infinite");
  }
  fit_data made = {.name = string_format(fit->pool, "%s", name), .row_count = row_count};
  for (int i = 0; i < column_count; i++) {
    if (!columns[i]) fail(&fit->trap, CDAE_ERROR_USAGE, "the name of a column is NULL");
    PUSH(fit->pool, made.columns, string_format(fit->pool, "%s", columns[i]));
  }
  made.rows = CLONE(fit->pool, double, rows, (long)row_count *column_count);
  PUSH(fit->pool, fit->data, made);
}

/* ---- Matches, drives and first values ---- */

static const char *trimmed(pool *pool, const char *from, const char *to) {
  while (from < to && strchr(" \t\n", *from)) from++;
  while (to > from && strchr(" \t\n", to[-1])) to--;
  return string_copy(pool, from, to - from);
}

/* The first `=` outside brackets that is no part of <= or >=; else the end. */
static const char *find_equals(const char *text) {
  const char *at = text + span_outside_brackets(text, "=");
  while (*at && at > text && strchr("<>", at[-1])) at += 1 + span_outside_brackets(at + 1, "=");
  return at;
}

/* Returns where the column ends. */
static const char *read_sd(cdae_fit *fit, const char *right, fit_link *link) {
  static const char *const signs[] = {"+-", "+/-", "±", "+−"};
  const char *after_name = strrchr(right, '"') ? strrchr(right, '"') : right;
  for (int i = 0; i < COUNT_OF(signs); i++) {
    const char *sign = strstr(after_name, signs[i]);
    if (!sign) continue;
    const char *sd = trimmed(fit->pool, sign + strlen(signs[i]), sign + strlen(sign));
    link->sd = constant_of(&fit->trap, sd, "", NULL);
    if (!(isnormal(link->sd * link->sd) && link->sd > 0))
      fail(&fit->trap, CDAE_ERROR_USAGE, "the SD of `%s` must be a number above 0, not `%s`%s", link->left, sd,
           strchr(sd, ',') ? "\nthe decimal mark is a point" : "");
    return sign;
  }
  return right + strlen(right);
}

static fit_link read_link(cdae_fit *fit, fit_link_kind kind, const char *given) {
  static const char *const forms[LINK_KINDS] = {"a match is EXPR = COLUMN +- SD, such as `x = position +- 0.002`",
                                                "a drive is INPUT = COLUMN, such as `u = push`",
                                                "a first value is X = COLUMN, such as `x = position`"};
  pool *pool = fit->pool;
  const char *text = text_decode(pool, "a request", given, (long)strlen(given));
  const char *equals = find_equals(text);
  fit_link made = {trimmed(pool, text, equals), "", NAN};
  if (*equals) made.column = trimmed(pool, equals + 1, read_sd(fit, equals + 1, &made));
  size_t length = strlen(made.column);
  if (length > 1 && *made.column == '"' && made.column[length - 1] == '"')
    made.column = string_copy(pool, made.column + 1, (long)length - 2);
  if (!*made.left || !*made.column || *made.column == '=' || made.left[span_outside_brackets(made.left, ";\n#")] ||
      (kind != LINK_MATCH && !isnan(made.sd)))
    fail(&fit->trap, CDAE_ERROR_USAGE, "%s, not `%s`", forms[kind], text);
  return made;
}

/* Gives the left side its slot's own spelling. */
static void check_target(cdae_fit *fit, fit_link_kind kind, fit_link *link) {
  const cdae_model *model = fit->model;
  size_t length = strlen(link->left), stem = strlen("start(");
  if (kind == LINK_FROM && strncmp(link->left, "start(", stem) == 0 && link->left[length - 1] == ')')
    link->left = trimmed(fit->pool, link->left + stem, link->left + length - 1);
  slot_range slots = model_find(model, link->left);
  if (!slots.count) model_refuse_name(model, &fit->trap, link->left);
  if (slots.count > 1)
    fail(&fit->trap, CDAE_ERROR_USAGE, "`%s` has %d entries, and a column holds one\nname each, such as `%s`",
         link->left, slots.count, model->slots.items[slots.first].name);
  if (kind == LINK_DRIVE && input_of_slot(model, slots.first) < 0)
    fail(&fit->trap, CDAE_ERROR_USAGE,
         "`%s` is not an input, so a record cannot drive it\ndeclare one, and apply it: `input F = 0` and `force F on "
         "x`",
         link->left);
  if (kind == LINK_FROM && model_start_index(model, slots.first) < 0 && parameter_of_slot(model, slots.first) < 0)
    fail(&fit->trap, CDAE_ERROR_USAGE,
         "`%s` has no start to take from a record; coordinates, rates, states and parameters have", link->left);
  link->left = model->slots.items[slots.first].name;
  for (const fit_link *old = fit->links[kind].items; old < END_OF(fit->links[kind]); old++)
    if (old->left == link->left) fail(&fit->trap, CDAE_ERROR_USAGE, "`%s` is given two columns", link->left);
}

void fit_add_link(cdae_fit *fit, fit_link_kind kind, const char *text) {
  fit_link made = read_link(fit, kind, text);
  if (kind != LINK_MATCH) check_target(fit, kind, &made);
  PUSH(fit->pool, fit->links[kind], made);
}

/* ---- Unknowns ---- */

void fit_add_free(cdae_fit *fit, const char *names) {
  string_list each = split_outside_brackets(fit->pool, names, ",");
  int_list slots = fit->free;
  UNSHARE(fit->pool, slots);
  for (int i = 0; i < each.count; i++) sensitivity_find(fit->pool, fit->model, each.items[i], &slots);
  bool *taken = NEW(fit->pool, bool, fit->model->slots.count);
  for (int i = 0; i < slots.count; i++) {
    if (taken[slots.items[i]])
      fail(&fit->trap, CDAE_ERROR_USAGE, "`%s` is named twice",
           sensitivity_name(fit->pool, fit->model, slots.items[i]));
    taken[slots.items[i]] = true;
  }
  fit->free = slots;
}

void fit_add_bounds(cdae_fit *fit, const char *bounds) {
  bounds_list given = bounds_read(fit->pool, bounds);
  LIST(fit_bound) made = {0};
  for (const named_bounds *each = given.items; each < END_OF(given); each++) {
    if (each->low == each->high)
      fail(&fit->trap, CDAE_ERROR_USAGE, "the lower bound of `%s` must be below the upper one", each->name);
    int_list slots = {0};
    sensitivity_find(fit->pool, fit->model, each->name, &slots);
    for (int k = 0; k < slots.count; k++) PUSH(fit->pool, made, (fit_bound){slots.items[k], each->low, each->high});
  }
  RESERVE(fit->pool, fit->bounds, fit->bounds.count + made.count);
  for (int k = 0; k < made.count; k++) PUSH(fit->pool, fit->bounds, made.items[k]);
}

void fit_option(cdae_fit *fit, const char *name, const char *value) {
  double x = 0;
  if (strcmp(name, "threads") == 0) {
    if (value && (!number_parse(value, &x) || x < 1 || x > MOST_THREADS || x != floor(x)))
      fail(&fit->trap, CDAE_ERROR_USAGE, "threads must be a whole number from 1 to %d, not `%s`", MOST_THREADS, value);
    fit->threads = (int)x;
  } else if (strcmp(name, "split") == 0) {
    if (value && (!number_parse(value, &x) || x <= 0))
      fail(&fit->trap, CDAE_ERROR_USAGE, "split must be a time above 0, not `%s`", value);
    fit->split = x;
  } else if (strcmp(name, "against") == 0) {
    fit->against = value ? string_format(fit->pool, "%s", value) : NULL;
  } else {
    study_option(&fit->trap, &fit->options, name, value);
  }
}

void fit_solve(cdae_fit *fit) {
  fit->solved = NULL;
  pool_free(fit->solving);
  fit->solving = NULL;
  fit->solving = pool_child(fit->pool);
  fit_problem *problem = fit_problem_new(fit->solving, fit);
  fit_search(problem);
  fit_judge(problem);
  fit->solved = problem;
  if (problem->unfinished) fail(&fit->trap, CDAE_ERROR_SOLVER, "the fit has not converged: %s", problem->unfinished);
}
