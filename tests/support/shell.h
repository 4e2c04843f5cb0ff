/* Runs the command as a user would, in a folder of the test's own. */
#ifndef CDAE_TESTS_SHELL_H
#define CDAE_TESTS_SHELL_H

typedef struct {
  int status;
  const char *out, *err; /* until the next call */
} outcome;

/* A line for sh, in which `cdae` is the built command. */
outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path of a file in the test's folder, which goes when the test ends. It lasts until the next call. */
const char *scratch_path(const char *name);
void scratch_write(const char *name, const char *text);

/* From CSV with a header; rows count from 0, and -1 is the last. */
double csv_value(const char *csv, const char *column, int row);

/* The number after the first "key": in a JSON text. */
double json_value(const char *json, const char *key);

/* A Python that has NumPy. Skips the test if there is none. */
const char *python_with_numpy(void);

#endif
