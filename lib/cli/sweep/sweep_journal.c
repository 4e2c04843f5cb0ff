#include "cli/sweep/sweep_journal.h"

#include "base/text.h"
#include "cli/session.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
  size_t rows, first_ok;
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
  fail(
      earlier->table->request->trap, CDAE_ERROR_USAGE,
      "cannot resume from %s: %s\nresume with the same model and flags, on the same kind of CPU; or leave out --resume "
      "to start again",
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
  for (int i = 0; i < table->field_count && at; i++) {
    char *end = NULL;
    earlier->fields[i] = strtod(at, &end);
    if (end == at || *end != (i < table->field_count - 1 ? ',' : '\n')) return NULL;
    at = end + 1;
    if (i != table->ok_field) continue;
    reason = at;
    at = read_text(at);
  }
  return at ? reason : NULL;
}

/* Writes the line that this sweep gives: the header, without fields. */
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
  size_t count = (size_t)earlier->table->ok_field - 1;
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
    if (!earlier->first_ok && earlier->fields[earlier->table->ok_field] != 0) earlier->first_ok = earlier->rows;
  }
}

/* Runs are reproducible, so doing a few again shows whether the model, the flags or the CPU have changed. */
static void repeat_some_runs(earlier *earlier) {
  const request *request = earlier->table->request;
  rewind(earlier->in);
  for (size_t run = 0; run <= earlier->rows && next_line(earlier); run++) {
    if (run == 0 || (run != earlier->first_ok && run != earlier->rows / 2 && run != earlier->rows)) continue;
    if (cdae_sweep_run(earlier->sweep, run - 1, 1, expect, earlier))
      fail_with(request->trap, cdae_sweep_error(earlier->sweep));
    if (strcmp(earlier->line, earlier->expected) != 0)
      refuse(earlier, string_format(request->pool, "run %zu now gives another row", run));
  }
}

static void replay(earlier *earlier) {
  rewind(earlier->in);
  for (size_t run = 0; run <= earlier->rows && next_line(earlier); run++) {
    const char *reason = run ? read_row(earlier) : NULL;
    if (reason) sweep_table_add(earlier->table, earlier->fields, NULL, reason, "");
  }
}

static earlier *read_earlier(sweep_table *table, cdae_sweep *sweep, const char *path) {
  request *request = table->request;
  earlier *made = NEW(request->pool, earlier, 1);
  *made = (earlier){.table = table,
                    .sweep = sweep,
                    .path = path,
                    .fields = NEW(request->pool, double, table->field_count),
                    .varied = NEW(request->pool, double, table->ok_field)};
  pool_defer(request->pool, release, made);
  made->in = fopen(path, "re");
  if (!made->in && errno != ENOENT) unusable(request, "read", path);
  if (!made->in) return NULL;
  count_rows(made);
  repeat_some_runs(made);
  return made;
}

/* Puts the journal in place of the output's draft, which would go with a failure. */
static void take_over(request *request, const journal *journal) {
  output *output = journal->output;
  struct stat status;
  output_refuse_source(request, &(struct output){.name = journal->path});
  int file = open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
  FILE *stream = file < 0 ? NULL : fdopen(file, "a");
  if (!stream && file >= 0) close(file);
  if (!stream) unusable(request, "write", journal->path);
  if (fstat(output->draft->file, &status) == 0) (void)fchmod(file, status.st_mode & 0777);
  (void)fclose(output->stream);
  output->draft = NULL;
  output->stream = stream;
  /* Unlike flock, this lock does not pass to a compiler that outlives us. A file system may have no locks. */
  if (lockf(file, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
    fail(request->trap, CDAE_ERROR_FILE, "another sweep is writing %s", output->name);
}

static journal find_journal(const sweep_table *table) {
  for (int i = 0; i < table->outputs.count && table->has_rows; i++) {
    output *each = table->outputs.items[i];
    if (each->format == FORMAT_CSV && each->draft)
      return (journal){each, each->draft->target, string_format(table->request->pool, "%s.part", each->draft->target)};
  }
  return (journal){0};
}

journal journal_open(sweep_table *table, cdae_sweep *sweep) {
  request *request = table->request;
  bool resumes = flag_given(request, "--resume");
  journal made = find_journal(table);
  if (resumes && !made.output)
    fail(request->trap, CDAE_ERROR_USAGE, "--resume needs the rows in a file: give -o FILE.csv, without --summary");
  if (resumes && table->bands)
    fail(request->trap, CDAE_ERROR_USAGE, "--resume cannot draw bands, since rows do not hold the motion over time");
  earlier *earlier = NULL;
  if (made.output) {
    struct stat status;
    bool unfinished = stat(made.path, &status) == 0 && status.st_size > 0;
    if (resumes && !unfinished) earlier = read_earlier(table, sweep, made.target);
    take_over(request, &made);
    if (resumes && unfinished) earlier = read_earlier(table, sweep, made.path);
    if (!resumes && unfinished)
      session_warn(request,
                   string_format(request->pool, "starting again; --resume would have gone on from %s", made.path));
    off_t kept = earlier && unfinished ? earlier->size : 0;
    if (ftruncate(fileno(made.output->stream), kept) != 0) unusable(request, "write", made.path);
    table->replaying = kept > 0;
  }
  table->journal = made.output;
  sweep_table_begin(table);
  if (earlier && earlier->rows) replay(earlier);
  table->replaying = false;
  return made;
}

void journal_commit(const journal *journal, sweep_table *table) {
  const output *output = journal->output;
  bool stored = !output || (fflush(output->stream) == 0 && (fdatasync(fileno(output->stream)) == 0 || errno == EINVAL));
  if (stored) outputs_commit(table->request, &table->outputs);
  if (output && (!stored || rename(journal->path, journal->target) != 0))
    fail(table->request->trap, CDAE_ERROR_SOLVER, "cannot write %s: %s", output->name, strerror(errno));
}
