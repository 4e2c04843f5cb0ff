#include "cli/sweep/sweep_journal.h"

#include "base/text.h"
#include "cli/session.h"
#include "cli/sweep/sweep_origin.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* An earlier file of rows. */
typedef struct {
  sweep_table *table;
  cdae_sweep *sweep;
  const char *path;
  FILE *in;
  char *line, *expected;
  size_t line_room, expected_size;
  double *fields, *varied;
  size_t rows, first_ok, differing;
  off_t size; /* of its whole lines */
} earlier;

static void release(void *argument) {
  earlier *earlier = argument;
  if (earlier->in) (void)fclose(earlier->in);
  free(earlier->line);
  free(earlier->expected);
}

static _Noreturn void unusable(const request *request, const char *verb, const char *path) {
  fail(request->trap, CDAE_ERROR_FILE, "cannot %s %s: %s", verb, path, strerror(errno ? errno : EIO));
}

static _Noreturn void refuse(const earlier *earlier, const char *cause) {
  fail(earlier->table->request->trap, CDAE_ERROR_USAGE,
       "cannot resume from %s: %s\nresume with the same model and flags, on the same kind of CPU; or, to start "
       "again, remove that file or write to another",
       earlier->path, cause);
}

/* A line that a kill has cut short does not count. */
static bool next_line(earlier *earlier) {
  ssize_t length = getline(&earlier->line, &earlier->line_room, earlier->in);
  if (length < 0 && !feof(earlier->in)) unusable(earlier->table->request, "read", earlier->path);
  return length > 0 && earlier->line[length - 1] == '\n';
}

/* Undoes csv_write_text in place, and returns where the next field starts, or NULL. */
static char *read_text(char *at) {
  char *out = at;
  bool quoted = *at == '"';
  at += quoted;
  if (*at == '\'' && at[1] && strchr("=+-@\t", at[1])) at++;
  for (; *at && (quoted || *at != ','); at++) {
    if (quoted && *at == '"' && *++at != '"') break;
    *out++ = *at;
  }
  char *next = *at == ',' ? at + 1 : NULL;
  *out = '\0';
  return next;
}

/* Fills the fields from the line, and returns the reason; NULL if the line is no row. */
static const char *read_row(earlier *earlier) {
  const sweep_table *table = earlier->table;
  const char *reason = NULL;
  char *at = earlier->line;
  for (int i = 0; i < table->report.field_count && at; i++) {
    char *end = NULL;
    earlier->fields[i] = strtod(at, &end);
    if (end == at || *end != (i < table->report.field_count - 1 ? ',' : '\n')) return NULL;
    at = end + 1;
    if (i != table->report.ok_field) continue;
    reason = at;
    at = read_text(at);
  }
  return at ? reason : NULL;
}

/* Sets `expected` to the CSV line for these fields, or to the header if `fields` is NULL. */
static int expect(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  (void)trace, (void)warning;
  earlier *earlier = user;
  free(earlier->expected);
  earlier->expected = NULL;
  FILE *out = open_memstream(&earlier->expected, &earlier->expected_size);
  if (!out) return 1;
  if (fields)
    sweep_table_write_row(earlier->table, out, fields, reason);
  else
    sweep_table_write_header(earlier->table, out);
  return fclose(out);
}

static bool has_its_values(const earlier *earlier) {
  size_t count = (size_t)earlier->table->report.ok_field - 1;
  bool same = cdae_sweep_values(earlier->sweep, earlier->rows - 1, earlier->varied, count) == CDAE_OK;
  for (size_t i = 0; i < count && same; i++) same = earlier->varied[i] == earlier->fields[1 + i];
  return same;
}

static void count_rows(earlier *earlier) {
  const request *request = earlier->table->request;
  size_t runs = 0;
  cdae_sweep_size(earlier->sweep, &runs, NULL);
  if (expect(earlier, NULL, NULL, NULL, NULL)) fail(request->trap, CDAE_ERROR_MEMORY, "out of memory");
  bool whole = next_line(earlier);
  if (!whole && ftello(earlier->in) == 0) return;
  if (strncmp(earlier->line, earlier->expected, strlen(earlier->line)) != 0) refuse(earlier, "it has other columns");
  while (whole) {
    earlier->size = ftello(earlier->in);
    if (!next_line(earlier)) break;
    if (!read_row(earlier) || earlier->fields[0] != (double)++earlier->rows)
      refuse(earlier, "one of its rows is damaged or out of order");
    if (earlier->rows > runs) refuse(earlier, "it has more rows than this sweep has runs");
    if (!has_its_values(earlier))
      refuse(earlier, string_format(request->pool, "run %zu now has other values", earlier->rows));
    if (!earlier->first_ok && earlier->fields[earlier->table->report.ok_field] != 0) earlier->first_ok = earlier->rows;
  }
}

/* A cdae_sweep_callback that cancels unless the file's next line is this row. */
static int compare(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  earlier *earlier = user;
  if (expect(earlier, fields, trace, reason, warning)) return 1;
  if (getline(&earlier->line, &earlier->line_room, earlier->in) < 0 || strcmp(earlier->line, earlier->expected) != 0)
    earlier->differing = (size_t)fields[0];
  return earlier->differing != 0;
}

/* Runs are reproducible, so doing `count` of them again, from the line that comes next, must give those lines. */
static void repeat_runs(earlier *earlier, size_t skip, size_t count) {
  const request *request = earlier->table->request;
  cdae_status status = cdae_sweep_run(earlier->sweep, skip, count, compare, earlier);
  if (earlier->differing)
    refuse(earlier, string_format(request->pool, "run %zu now gives another row", earlier->differing));
  if (status) fail_with(request->trap, cdae_sweep_error(earlier->sweep));
}

/* Checks that this sweep would give the earlier rows. If the recorded origin matches, only another CPU or version could
 * change them, so a few runs are repeated. If there is no record, all are. */
static void check_origin(earlier *earlier, const char *stored, const char *now) {
  const request *request = earlier->table->request;
  if (stored && origin_difference(stored, now)) refuse(earlier, origin_difference(stored, now));
  if (!stored)
    session_warn(request, string_format(request->pool,
                                        "%s has no record of its model, so its %zu runs are done again as a check",
                                        earlier->path, earlier->rows));
  rewind(earlier->in);
  next_line(earlier);
  if (!stored) repeat_runs(earlier, 0, earlier->rows);
  for (size_t run = 1; stored && run <= earlier->rows; run++) {
    if (run == earlier->first_ok || run == earlier->rows / 2 || run == earlier->rows)
      repeat_runs(earlier, run - 1, 1);
    else
      next_line(earlier);
  }
}

static void replay(earlier *earlier) {
  rewind(earlier->in);
  for (size_t run = 0; run <= earlier->rows && next_line(earlier); run++) {
    const char *reason = run ? read_row(earlier) : NULL;
    if (reason) sweep_table_add(earlier->table, earlier->fields, NULL, reason, "");
  }
}

static earlier *read_earlier(sweep_table *table, cdae_sweep *sweep, const char *path, const char *stored_origin,
                             const char *origin) {
  request *request = table->request;
  earlier *made = NEW(request->pool, earlier, 1);
  *made = (earlier){.table = table,
                    .sweep = sweep,
                    .path = path,
                    .fields = NEW(request->pool, double, table->report.field_count),
                    .varied = NEW(request->pool, double, table->report.ok_field)};
  pool_defer(request->pool, release, made);
  made->in = fopen(path, "re");
  if (!made->in && errno != ENOENT) unusable(request, "read", path);
  if (!made->in) return NULL;
  count_rows(made);
  if (made->rows) check_origin(made, stored_origin, origin);
  return made;
}

/* Makes the output write to the journal, which survives a failure, in place of its draft, which does not. Returns the
 * journal's size. */
static off_t take_over(request *request, const journal *journal) {
  struct stat status;
  int file = open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (file < 0 || !output_take_over(journal->output, file, journal->path)) unusable(request, "write", journal->path);
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) /* a file system may have no locks */
    fail(request->trap, CDAE_ERROR_FILE, "another sweep is writing %s", journal->output->name);
  if (fstat(file, &status) != 0) unusable(request, "read", journal->path);
  return status.st_size;
}

static journal find_journal(const sweep_table *table) {
  pool *pool = table->request->pool;
  for (int i = 0; i < table->outputs.count && table->has_rows; i++) {
    output *each = table->outputs.items[i];
    if (each->format != FORMAT_CSV || !each->draft) continue;
    const char *target = each->draft->target;
    return (journal){each, target, string_format(pool, "%s.part", target),
                     string_format(pool, "%s.part.origin", target)};
  }
  return (journal){0};
}

/* Whether the journal starts with all of the finished file, as it does where a sweep was stopped while extending it. */
static bool extends_target(const journal *journal) {
  FILE *finished = fopen(journal->target, "re");
  FILE *grown = fopen(journal->path, "re");
  bool extends = finished && grown;
  for (int byte = 0; extends && (byte = getc(finished)) != EOF;) extends = getc(grown) == byte;
  extends = extends && !ferror(finished);
  if (finished) (void)fclose(finished);
  if (grown) (void)fclose(grown);
  return extends;
}

/* Leaves in the journal the rows that are kept from it. Returns the earlier rows, from there or the finished file. */
static earlier *prepare(sweep_table *table, cdae_sweep *sweep, const journal *journal, const char *origin) {
  request *request = table->request;
  bool resumes = flag_given(request, "--resume");
  output_claim(request, journal->path);
  output_claim(request, journal->origin_path);
  earlier *finished = NULL;
  struct stat status;
  if (resumes && (stat(journal->path, &status) != 0 || status.st_size == 0)) /* first, so a refusal leaves no journal */
    finished =
        read_earlier(table, sweep, journal->target, origin_read_attribute(request->pool, journal->target), origin);
  earlier *unfinished = NULL;
  if (take_over(request, journal) > 0) {
    if (!resumes)
      fail(request->trap, CDAE_ERROR_USAGE,
           "%s holds an unfinished sweep, and will not be overwritten\ngive --resume to finish it, or remove it to "
           "start again",
           journal->path);
    unfinished =
        read_earlier(table, sweep, journal->path, origin_read_file(request->pool, journal->origin_path), origin);
  }
  int file = journal->output->draft->file;
  if (ftruncate(file, unfinished ? unfinished->size : 0) != 0) unusable(request, "write", journal->path);
  if (!origin_write_file(request->pool, journal->origin_path, origin)) unusable(request, "write", journal->origin_path);
  origin_write_attribute(file, origin);
  table->has_header = unfinished && unfinished->size > 0;
  table->journal_rows = unfinished ? unfinished->rows : 0;
  journal->output->supersedes = unfinished ? extends_target(journal) : finished != NULL;
  return unfinished ? unfinished : finished;
}

typedef struct {
  const sweep_table *table;
  const draft *draft;
  const char *origin_path;
  size_t earlier_rows;
} leftovers;

/* Removes the origin file once the journal has been renamed. Removes both if there is no row to resume from. */
static void tidy(void *argument) {
  const leftovers *left = argument;
  bool is_unused = left->table->report.runs == 0 && left->earlier_rows == 0;
  if (left->draft->is_named && is_unused) unlink(left->draft->temporary);
  if (!left->draft->is_named || is_unused) unlink(left->origin_path);
}

journal journal_open(sweep_table *table, cdae_sweep *sweep, const cdae_model *model) {
  request *request = table->request;
  bool resumes = flag_given(request, "--resume");
  journal made = find_journal(table);
  if (resumes && !made.output)
    fail(request->trap, CDAE_ERROR_USAGE, "--resume needs the rows in a file: give -o FILE.csv, without --summary");
  earlier *earlier = made.output ? prepare(table, sweep, &made, origin_of(request, model)) : NULL;
  if (made.output) {
    leftovers left = {table, made.output->draft, made.origin_path, earlier ? earlier->rows : 0};
    pool_defer(request->pool, tidy, CLONE(request->pool, leftovers, &left, 1));
  }
  table->journal = made.output;
  sweep_table_begin(table);
  if (!earlier || !earlier->rows) return made;
  if (table->report.bands)
    session_warn(
        request,
        string_format(request->pool,
                      "the %zu earlier runs are done again for the bands, since rows do not hold the motion over time",
                      earlier->rows));
  else
    replay(earlier);
  return made;
}
