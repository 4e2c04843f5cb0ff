/* Only the studies need LAPACK, and loading OpenBLAS is two thirds of the command's start. So the command links these
 * in place of LAPACKE's own functions, and they load it when one is first called. */
#include <dlfcn.h>
#include <lapacke.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*any_function)(void);

static void *library;

static any_function function_named(const char *name) {
  void *address = dlsym(library, name);
  any_function found = NULL;
  memcpy(&found, &address, sizeof found);
  return found;
}

/* OpenBLAS's last bits depend on how many threads it has. The setting holds for the whole process, so only the command
 * may make it, and not the library. */
static void load(void) {
  library = dlopen("liblapacke.so.3", RTLD_LAZY);
  any_function set_threads = library ? function_named("openblas_set_num_threads") : NULL;
  if (set_threads) ((void (*)(int))set_threads)(1);
}

static any_function routine(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  any_function found = library ? function_named(name) : NULL;
  if (found) return found;
  (void)fprintf(stderr, "cdae: error: cannot load LAPACK: %s\n", dlerror());
  exit(1);
}

#define REAL(name) ((__typeof__(&name))routine(#name))

lapack_int LAPACKE_dgeequb_work(int matrix_layout, lapack_int m, lapack_int n, const double *a, lapack_int lda,
                                double *r, double *c, double *rowcnd, double *colcnd, double *amax) {
  return REAL(LAPACKE_dgeequb_work)(matrix_layout, m, n, a, lda, r, c, rowcnd, colcnd, amax);
}

lapack_int LAPACKE_dgebal_work(int matrix_layout, char job, lapack_int n, double *a, lapack_int lda, lapack_int *ilo,
                               lapack_int *ihi, double *scale) {
  return REAL(LAPACKE_dgebal_work)(matrix_layout, job, n, a, lda, ilo, ihi, scale);
}

lapack_int LAPACKE_dgeev_work(int matrix_layout, char jobvl, char jobvr, lapack_int n, double *a, lapack_int lda,
                              double *wr, double *wi, double *vl, lapack_int ldvl, double *vr, lapack_int ldvr,
                              double *work, lapack_int lwork) {
  return REAL(LAPACKE_dgeev_work)(matrix_layout, jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork);
}

lapack_int LAPACKE_dgesvd_work(int matrix_layout, char jobu, char jobvt, lapack_int m, lapack_int n, double *a,
                               lapack_int lda, double *s, double *u, lapack_int ldu, double *vt, lapack_int ldvt,
                               double *work, lapack_int lwork) {
  return REAL(LAPACKE_dgesvd_work)(matrix_layout, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork);
}
