/* Balances the rod on its cart: linearize about upright, place the poles, and give the nonlinear model that law. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 4 }; /* z, θ, z', θ' */
static const double poles[N] = {-1, -1.5, -4, -5};
static const double first_lean = 0.1;

/* Gaussian elimination on [a | b]; b becomes the solution. */
static void solve(double a[N][N], double b[N]) {
  for (int k = 0; k < N; k++) {
    int best = k;
    for (int i = k; i < N; i++) best = fabs(a[i][k]) > fabs(a[best][k]) ? i : best;
    for (int j = 0; j <= N; j++) {
      double *upper = j < N ? &a[k][j] : &b[k], *lower = j < N ? &a[best][j] : &b[best], kept = *upper;
      *upper = *lower;
      *lower = kept;
    }
    for (int i = 0; i < N; i++) {
      double factor = i == k ? 0 : a[i][k] / a[k][k];
      for (int j = 0; j < N; j++) a[i][j] -= factor * a[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (int k = 0; k < N; k++) b[k] /= a[k][k];
}

/* Ackermann's formula: the last row of the inverse of [B, A B, ...], times the product of all (A - pole I). */
static void place_poles(const double *A, const double *B, double gains[N]) {
  double reach[N][N] = {{0}}; /* row k is A^k B */
  memcpy(reach[0], B, sizeof reach[0]);
  for (int k = 1; k < N; k++)
    for (int i = 0; i < N * N; i++) reach[k][i / N] += A[i] * reach[k - 1][i % N];
  for (int i = 0; i < N; i++) gains[i] = i == N - 1;
  solve(reach, gains);
  for (int k = 0; k < N; k++) {
    double next[N];
    for (int j = 0; j < N; j++) next[j] = -poles[k] * gains[j];
    for (int i = 0; i < N * N; i++) next[i % N] += gains[i / N] * A[i];
    memcpy(gains, next, sizeof next);
  }
}

static int design(cdae_sim *sim, double gains[N], cdae_error *error) {
  cdae_point *upright = cdae_point_equilibrium(sim, NULL, NULL, error);
  cdae_linear *linear = upright ? cdae_linearize(upright, "z, θ", 0, error) : NULL;
  cdae_point_free(upright);
  if (!linear) return 0;
  const double *eigenvalues = cdae_linear_matrix(linear, "eigenvalues", NULL, NULL);
  printf("poles with no control:");
  for (size_t k = 0; k < N; k++) printf(" %.4f", eigenvalues[2 * k]);
  place_poles(cdae_linear_matrix(linear, "A", NULL, NULL), cdae_linear_matrix(linear, "B", NULL, NULL), gains);
  printf("\ngains:");
  for (int i = 0; i < N; i++)
    printf(" %.6f on %s%s", gains[i], cdae_linear_text(linear, "states", i), i < N - 1 ? "," : "\n");
  cdae_linear_free(linear);
  return 1;
}

/* The model's limit of 5 N still acts on what this gives. */
static void feed_back(void *user, double t, const double *q, const double *v, const double *states, double *force) {
  const double *gains = user;
  (void)t, (void)states;
  *force = -(gains[0] * q[0] + gains[1] * q[1] + gains[2] * v[0] + gains[3] * v[1]);
}

static int balance(cdae_sim *sim, double gains[N]) {
  if (cdae_sim_set(sim, "θ", &first_lean, 1) || cdae_sim_law(sim, "F", feed_back, gains)) return 0;
  printf("%5s %12s %12s %12s\n", "t", "cart", "lean", "force");
  for (int t = 0; t <= 10; t++) {
    double z = 0, lean = 0, force = 0;
    if (cdae_sim_advance(sim, t) || cdae_sim_get(sim, "z", &z, 1) || cdae_sim_get(sim, "θ", &lean, 1) ||
        cdae_sim_get(sim, "F", &force, 1))
      return 0;
    printf("%5d %12.7f %12.7f %12.7f\n", t, z, lean, force);
  }
  return 1;
}

int main(void) {
  cdae_error error;
  double gains[N];
  cdae_model *model = cdae_model_load(MODELS "cart_rod.cdae", &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  int designed = sim && design(sim, gains, &error);
  int balanced = designed && balance(sim, gains);
  if (!balanced) fprintf(stderr, "error: %s\n", designed ? cdae_sim_error(sim)->message : error.message);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return balanced ? EXIT_SUCCESS : EXIT_FAILURE;
}
