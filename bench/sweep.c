/* sweep [RUNS]: 4,096 delta robots, one by one and in lanes of each width on one core, and then on two threads. Prints
 * the ratios, and how far the lanes' results lie from the others and from a tight sweep's. The drifts are left out:
 * they are rounding, and cannot agree. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_RESULT = 5, MOST_FIELDS = 128, TIGHT_RUNS = 64 }; /* after the run, m, J, ok and t */

typedef struct {
  size_t fields, count;
  double (*rows)[MOST_FIELDS];
  double seconds, cpu_seconds;
} result;

static int keep(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  (void)trace, (void)warning;
  result *result = user;
  memcpy(result->rows[result->count++], fields, result->fields * sizeof *fields);
  return *reason;
}

static double seconds_on(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Has no rows if the CPU lacks the width. */
static result measure(const cdae_model *model, size_t runs, const char *lanes, const char *threads, const char *tol) {
  const char *const options[][2] = {
      {"solver", "rk"}, {"engine", "native"}, {"runs", "1e9"}, {"threads", threads}, {"tol", tol}};
  cdae_sweep *sweep = cdae_sweep_new(model, NULL);
  result made = {0};
  if (cdae_sweep_option(sweep, "lanes", lanes) == CDAE_OK) {
    int slots[MOST_FIELDS / 4];
    size_t count = 0;
    for (; (int)count < cdae_model_find(model, "system.drift") && count < MOST_FIELDS / 4 - 2; count++)
      slots[count] = (int)count;
    made.rows = calloc(runs, sizeof *made.rows);
    int failed = !made.rows || cdae_sweep_vary(sweep, "m", "20%") || cdae_sweep_vary(sweep, "J", "20%") ||
                 cdae_sweep_columns(sweep, slots, count);
    for (int i = 0; i < 5; i++) failed = failed || cdae_sweep_option(sweep, options[i][0], options[i][1]);
    failed =
        failed || cdae_sweep_size(sweep, NULL, &made.fields) || cdae_sweep_run(sweep, 0, 16, NULL, NULL); /* compiles */
    double started = seconds_on(CLOCK_MONOTONIC);
    double cpu_started = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    if (failed || cdae_sweep_run(sweep, 0, runs, keep, &made)) {
      fprintf(stderr, "%s\n", cdae_sweep_error(sweep)->message);
      exit(1);
    }
    made.seconds = seconds_on(CLOCK_MONOTONIC) - started;
    made.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_started;
  }
  cdae_sweep_free(sweep);
  return made;
}

/* The largest difference in any last value, extreme or RMS, as a share of that column's largest size. */
static double distance(const result *a, const result *b) {
  double worst = 0;
  for (size_t run = 0; run < a->count && run < b->count; run++) {
    for (size_t i = FIRST_RESULT; i < a->fields; i++) {
      const double *column = &b->rows[run][i - (i - FIRST_RESULT) % 4];
      worst = fmax(fabs(a->rows[run][i] - b->rows[run][i]) / fmax(fabs(column[1]), fabs(column[2])), worst);
    }
  }
  return worst;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over pairs that follow each other closely, since a shared machine's speed drifts. */
static double gain_of_a_second_thread(const cdae_model *model, size_t runs, const char *lanes, double *busy) {
  *busy = 0;
  enum { PAIRS = 11 };
  double ratios[PAIRS];
  for (int i = 0; i < PAIRS; i++) {
    result one = measure(model, runs, lanes, "1", "1e-8");
    result two = measure(model, runs, lanes, "2", "1e-8");
    ratios[i] = one.seconds / two.seconds;
    *busy += two.cpu_seconds / two.seconds / PAIRS;
    free(one.rows);
    free(two.rows);
  }
  qsort(ratios, PAIRS, sizeof *ratios, by_value);
  return ratios[PAIRS / 2];
}

int main(int count, char **words) {
  long asked = count > 1 ? strtol(words[1], NULL, 10) : 4096;
  size_t runs = asked > 0 ? (size_t)asked : 1;
  cdae_error error;
  cdae_model *model = cdae_model_load(MODELS "delta_robot.cdae", &error);
  if (!model) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  result tight = measure(model, TIGHT_RUNS, "1", "1", "1e-12");
  result alone = measure(model, runs, "1", "1", "1e-8");
  printf("%zu runs\nlanes  CPU seconds  ratio  from one by one  from tight  two threads' ratio  cores busy\n", runs);
  static const char *const widths[] = {"1", "2", "4", "8"};
  for (int i = 0; i < 4; i++) {
    result one = i ? measure(model, runs, widths[i], "1", "1e-8") : alone;
    double busy = 0;
    double gain = one.rows ? gain_of_a_second_thread(model, 1 + (runs << i) / 8, widths[i], &busy) : 0;
    if (one.rows)
      printf("%5s  %11.2f  %5.1f  %15.1e  %10.1e  %18.2f  %10.2f\n", widths[i], one.cpu_seconds,
             alone.cpu_seconds / one.cpu_seconds, distance(&one, &alone), distance(&one, &tight), gain, busy);
    if (i) free(one.rows);
  }
  free(alone.rows);
  free(tight.rows);
  cdae_model_free(model);
  return 0;
}
