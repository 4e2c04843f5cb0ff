/* Our text, CSV, JSON and number code beside the libraries that could replace it. bench/plumbing.sh builds and runs it.
 */
#include "base/csv_cell.h"
#include "base/number.h"
#include "base/text.h"
#define json_string our_json_string /* Jansson has a function of this name too */
#include "report/json.h"
#undef json_string
#include <csv.h>
#include <iconv.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <uchardet/uchardet.h>
#include <unicode/ucsdet.h>

enum { ROWS = 100000, COLUMNS = 10, REPEATS = 5, SAMPLE_BYTES = 4096 };

/* Returns the length of the result, or -1. */
static long recode(char *to, const char *to_name, const char *from, size_t left, const char *from_name) {
  iconv_t converter = iconv_open(to_name, from_name);
  if (converter == (iconv_t)-1) return -1;
  char *in = (char *)from, *out = to;
  size_t room = SAMPLE_BYTES - 1;
  bool failed = iconv(converter, &in, &left, &out, &room) == (size_t)-1;
  iconv_close(converter);
  *out = '\0';
  return failed ? -1 : out - to;
}

static bool reads_as(const char *wanted, const char *bytes, long count, const char *encoding) {
  char decoded[SAMPLE_BYTES];
  return recode(decoded, "UTF-8", bytes, (size_t)count, encoding) >= 0 && strcmp(decoded, wanted) == 0;
}

/* Short tables whose header has one character beyond ASCII. */
static void compare_detectors(pool *pool) {
  static const char *const encodings[] = {"UTF-8", "CP1252", "UTF-16LE"};
  static const char *const headers[] = {"t,x %s\n", "time,height (%sm)\n", "Zeit,H%she\n", "t,%s\n"};
  static const char *const characters[] = {"ö", "é", "µ", "°", "²", "·", "’", "–", "×", "\u00A0"};
  UErrorCode status = U_ZERO_ERROR;
  UCharsetDetector *icu = ucsdet_open(&status);
  uchardet_t mozilla = uchardet_new();
  for (int e = 0; e < COUNT_OF(encodings); e++) {
    int tables = COUNT_OF(headers) * COUNT_OF(characters), ours = 0, by_icu = 0, by_uchardet = 0;
    for (int i = 0; i < tables; i++) {
      text table = {.pool = pool};
      text_format(&table, headers[i % COUNT_OF(headers)], characters[i / COUNT_OF(headers)]);
      for (int row = 0; row < 20; row++) text_format(&table, "%g,%.4f\n", row / 10.0, sin(row));
      char bytes[SAMPLE_BYTES];
      long count = recode(bytes, encodings[e], table.items, (size_t)table.count, "UTF-8");
      ours += strcmp(text_decode(pool, "sample", bytes, count), table.items) != 0;
      ucsdet_setText(icu, bytes, (int)count, &status);
      const UCharsetMatch *match = ucsdet_detect(icu, &status);
      by_icu += !match || !reads_as(table.items, bytes, count, ucsdet_getName(match, &status));
      uchardet_reset(mozilla);
      uchardet_handle_data(mozilla, bytes, (size_t)count);
      uchardet_data_end(mozilla);
      by_uchardet += !reads_as(table.items, bytes, count, uchardet_get_charset(mozilla));
    }
    printf("Of %d tables in %s, we misread %d, ICU %d, uchardet %d\n", tables, encodings[e], ours, by_icu, by_uchardet);
  }
  uchardet_delete(mozilla);
  ucsdet_close(icu);
}

typedef struct {
  pool *pool;
  const double *values;
  const char *table;
  FILE *out;
} workload;

static long split_ourselves(pool *pool, const char *table, char separator) {
  long cells = 0;
  for (csv_rows rows = {.pool = pool, .next = table, .separator = separator}; csv_next_row(&rows);)
    cells += rows.cells.count;
  return cells;
}

static void count_cell(void *cell, size_t length, void *cells) { ++*(long *)cells; }

static long split_by_libcsv(const char *table, char separator) {
  long cells = 0;
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, (unsigned char)separator);
  csv_parse(&parser, table, strlen(table), count_cell, NULL, &cells);
  csv_fini(&parser, count_cell, NULL, &cells);
  csv_free(&parser);
  return cells;
}

/* Each table has three rows of two cells. */
static void compare_splitters(pool *pool) {
  static const struct {
    const char *kind, *table;
    char separator;
  } samples[] = {{"a quoted separator", "t,note\n0,\"a, b\"\n1,c\n", ','},
                 {"a quote that is never closed", "t,note\n0,\"a\n1,b\n", ','},
                 {"a cell kept as text", "t,x\n0,=\"0,5\"\n1,2\n", ','},
                 {"columns aligned by blanks", "t    x\n0\t1.5\n10   2\n", ' '}};
  for (int i = 0; i < COUNT_OF(samples); i++)
    printf("Of 6 cells with %s, we find %ld, libcsv %ld\n", samples[i].kind,
           split_ourselves(pool, samples[i].table, samples[i].separator),
           split_by_libcsv(samples[i].table, samples[i].separator));
}

static void our_csv(const workload *work) { fprintf(work->out, "%ld", split_ourselves(work->pool, work->table, ',')); }
static void their_csv(const workload *work) { fprintf(work->out, "%ld", split_by_libcsv(work->table, ',')); }

static void our_json(const workload *work) {
  json writer = {.out = work->out};
  for (int row = 0; row < ROWS; row++) json_numbers(&writer, NULL, work->values + row * COLUMNS, COLUMNS);
}

/* A row at a time, so that Jansson, too, needs no memory for the whole result. */
static void their_json(const workload *work) {
  for (int row = 0; row < ROWS; row++) {
    json_t *array = json_array();
    for (int i = 0; i < COLUMNS; i++) json_array_append_new(array, json_real(work->values[row * COLUMNS + i]));
    json_dumpf(array, work->out, 0);
    json_decref(array);
  }
}

static void our_numbers(const workload *work) {
  char line[COLUMNS * NUMBER_BYTES];
  for (int row = 0; row < ROWS; row++)
    fwrite(line, 1, (size_t)number_print_list(line, work->values + row * COLUMNS, COLUMNS), work->out);
}

static void their_numbers(const workload *work) {
  for (int i = 0; i < ROWS * COLUMNS; i++) fprintf(work->out, "%.17g,", work->values[i]);
}

/* The best CPU time of each side, taken in turns. */
static void race(const workload *work, const char *job, void (*ours)(const workload *), const char *peer,
                 void (*theirs)(const workload *)) {
  double best[2] = {INFINITY, INFINITY};
  for (int turn = 0; turn < 2 * REPEATS; turn++) {
    clock_t start = clock();
    (turn % 2 ? theirs : ours)(work);
    best[turn % 2] = fmin(best[turn % 2], (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  printf("%s takes us %.0f ns a number, and %s %.1f times as long\n", job, 1e9 * best[0] / (ROWS * COLUMNS), peer,
         best[1] / best[0]);
}

static void compare(pool *pool, void *out) {
  compare_detectors(pool);
  compare_splitters(pool);
  double *values = NEW(pool, double, ROWS *COLUMNS);
  text table = {.pool = pool};
  for (int i = 0; i < ROWS * COLUMNS; i++) {
    values[i] = sin(i);
    text_format(&table, "%.9g%c", values[i], (i + 1) % COLUMNS ? ',' : '\n');
  }
  workload work = {pool, values, table.items, out};
  race(&work, "Splitting CSV", our_csv, "libcsv", their_csv);
  race(&work, "Writing JSON", our_json, "Jansson", their_json);
  race(&work, "Writing numbers", our_numbers, "printf", their_numbers);
}

int main(void) {
  FILE *out = fopen("/dev/null", "w");
  return !out || pool_run(compare, out, NULL) != CDAE_OK;
}
