/* Drives stock IDA (SUNDIALS 6 or 7) with libcdae's residual, Jacobian and consistent start, in each of the seven
 * forms. Any other integrator of F(t, y, y') = 0 is fed in the same way. */
#include <cdae/cdae.h>
#include <ida/ida.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

/* Released from the horizontal, this pendulum is back after 4 K(1/2) sqrt(L/g), where K is the elliptic integral. */
static const char pendulum[] = "coord x = 1\n"
                               "coord y = 0\n"
                               "kinetic (x'^2 + y'^2)/2\n"
                               "potential 9.81*y\n"
                               "constraint rod: (x^2 + y^2 - 1)/2 = 0\n";
static const double elliptic_k = 1.8540746773013719, gravity = 9.81, tolerance = 1e-8;
enum { LEGS = 17 }; /* quarter periods; after the last, the bob is at the bottom */

/* A positive result makes IDA try a shorter step. */
static int residual(double t, N_Vector y, N_Vector yp, N_Vector out, void *sim) {
  return cdae_dae_residual(sim, t, N_VGetArrayPointer(y), N_VGetArrayPointer(yp), N_VGetArrayPointer(out)) != CDAE_OK;
}

/* libcdae's matrices lie row by row, and SUNDIALS' column by column. */
static int jacobian(double t, double cj, N_Vector y, N_Vector yp, N_Vector unused, SUNMatrix out, void *sim,
                    N_Vector spare1, N_Vector spare2, N_Vector spare3) {
  (void)unused, (void)spare1, (void)spare2, (void)spare3;
  double *entries = SUNDenseMatrix_Data(out);
  sunindextype size = SUNDenseMatrix_Rows(out);
  if (cdae_dae_jacobian(sim, t, cj, N_VGetArrayPointer(y), N_VGetArrayPointer(yp), entries)) return 1;
  for (sunindextype i = 0; i < size; i++) {
    for (sunindextype j = 0; j < i; j++) {
      double swapped = entries[i * size + j];
      entries[i * size + j] = entries[j * size + i];
      entries[j * size + i] = swapped;
    }
  }
  return 0;
}

typedef struct {
  void *ida;
  N_Vector y, yp, tested;
  SUNMatrix matrix;
  SUNLinearSolver linear;
} solver;

static int start(solver *s, cdae_sim *sim, sunindextype size, SUNContext context) {
  s->ida = IDACreate(context);
  s->y = N_VNew_Serial(size, context);
  s->yp = N_VNew_Serial(size, context);
  s->tested = N_VNew_Serial(size, context);
  s->matrix = SUNDenseMatrix(size, size, context);
  s->linear = s->y && s->matrix ? SUNLinSol_Dense(s->y, s->matrix, context) : NULL;
  if (!s->ida || !s->yp || !s->tested || !s->linear) return 1;
  /* IDACalcIC is of no use here: it never repairs positions, and gives wrong multipliers at index 3. */
  return cdae_dae_start(sim, N_VGetArrayPointer(s->y), N_VGetArrayPointer(s->yp), N_VGetArrayPointer(s->tested)) ||
         IDAInit(s->ida, residual, 0, s->y, s->yp) || IDASetUserData(s->ida, sim) ||
         IDASStolerances(s->ida, tolerance, tolerance) || IDASetLinearSolver(s->ida, s->linear, s->matrix) ||
         IDASetJacFn(s->ida, jacobian) || IDASetId(s->ida, s->tested) || IDASetSuppressAlg(s->ida, SUNTRUE) ||
         IDASetInitStep(s->ida, 0.1 * sqrt(tolerance)) || IDASetMaxNumSteps(s->ida, 100000);
}

/* IDA has no hook for a projection, and a restart after every step would stall it. So the projected forms are projected
 * here after each leg only; libcdae's own solver does it inside every step. */
static int swing(solver *s, cdae_sim *sim, const char *form) {
  double *y = N_VGetArrayPointer(s->y);
  long steps = 0;
  for (int leg = 1; leg <= LEGS; leg++) {
    double t = 0;
    long taken = 0;
    if (IDASolve(s->ida, leg * elliptic_k / sqrt(gravity), &t, s->y, s->yp, IDA_NORMAL) < 0) return 1;
    IDAGetNumSteps(s->ida, &taken);
    int projects = strstr(form, "projected") != NULL;
    steps = projects ? steps + taken : taken;
    if (projects && (cdae_dae_project(sim, t, y) || IDAReInit(s->ida, t, s->y, s->yp))) return 1;
  }
  printf("%-20s%9ld%8ld%10.1e%10.1e\n", form, (long)N_VGetLength(s->y), steps, fabs(y[0] * y[0] + y[1] * y[1] - 1) / 2,
         hypot(y[0], y[1] + 1));
  return 0;
}

static int try_form(cdae_sim *sim, const char *form, SUNContext context) {
  solver s = {0};
  size_t size = 0;
  int failed = cdae_sim_option(sim, "form", form) || cdae_dae_size(sim, &size) ||
               start(&s, sim, (sunindextype)size, context) || swing(&s, sim, form);
  if (failed) fprintf(stderr, "%s failed. %s\n", form, cdae_sim_error(sim)->message);
  IDAFree(&s.ida);
  SUNLinSolFree(s.linear);
  SUNMatDestroy(s.matrix);
  N_VDestroy(s.y);
  N_VDestroy(s.yp);
  N_VDestroy(s.tested);
  return failed;
}

int main(void) {
  static const char *const forms[] = {"index3", "index2", "index1", "baumgarte", "projected", "baumgarte-projected",
                                      "ggl"};
  SUNContext context = NULL;
  if (SUNContext_Create(SUN_COMM_NULL, &context)) return EXIT_FAILURE;
  cdae_error error;
  cdae_model *model = cdae_model_parse(pendulum, &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  int failed = !sim;
  if (sim)
    printf("%-20s%9s%8s%10s%10s\n", "form", "unknowns", "steps", "|C|", "error");
  else
    fprintf(stderr, "error: %s\n", error.message);
  for (size_t i = 0; sim && i < sizeof forms / sizeof *forms; i++) failed |= try_form(sim, forms[i], context);
  cdae_sim_free(sim);
  cdae_model_free(model);
  SUNContext_Free(&context);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
