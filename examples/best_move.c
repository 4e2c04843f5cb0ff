/* The fastest move of a crane that leaves no swing, and the times at which its force switches. */
#include <cdae/cdae.h>
#include <stdio.h>

static const char crane[] = "coord x = 0\n"
                            "coord p[2] = [0, -2]\n"
                            "input F within -60, 60\n"
                            "kinetic 10/2*x'^2 + 5/2*dot(p', p')\n"
                            "potential 5*9.81*p[2]\n"
                            "force F on x\n"
                            "constraint cable: norm(p - [x, 0]) = 2\n";

typedef struct {
  int slot;
  double last;
} watch;

static int print_switch(void *user, const double *row) {
  watch *force = user;
  if (row[force->slot] * force->last <= 0) printf("from t = %.4f: F = %.0f\n", row[0], row[force->slot]);
  force->last = row[force->slot];
  return 0;
}

int main(void) {
  cdae_error error;
  cdae_model *model = cdae_model_parse(crane, &error);
  cdae_problem *problem = model ? cdae_problem_new(model, &error) : NULL;
  int failed = !problem || cdae_problem_set(problem, "minimize", "t") || cdae_problem_set(problem, "until", "1:10") ||
               cdae_problem_set(problem, "final", "x = 3 and p[1] = 3") ||
               cdae_problem_set(problem, "final", "x' = 0 and p' = 0") || cdae_problem_solve(problem);
  if (!failed) {
    watch force = {cdae_model_find(cdae_problem_model(problem), "F"), 0};
    failed = cdae_problem_run(problem, 0, print_switch, &force) != CDAE_OK;
  }
  if (failed)
    fprintf(stderr, "%s\n", problem ? cdae_problem_error(problem)->message : error.message);
  else
    printf("at rest after %.4f s\n", cdae_problem_stat(problem, "until"));
  cdae_problem_free(problem);
  cdae_model_free(model);
  return failed;
}
