/* What a model ten times the size costs: the CPU time to read it, derive it, find its start and take 20 steps. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

typedef struct {
  const char *name;
  int size;         /* the smaller N */
  const char *text; /* follows `const N` */
} family;

static const family families[] = {
    {"chain of rods", 1000,
     "coord P[N][2]\nfor k in 1:N\nstart P[k] = [k, 0]\nlet d = P[k] - if(k > 1, P[k - 1], [0, 0])\n"
     "kinetic dot(P[k]', P[k]')/2\npotential 9.81*P[k][2]\nconstraint rod[k]: dot(d, d) = 1\nend"},
    {"row of springs", 5000,
     "coord x[N]\nstart x[1] = 1\nkinetic dot(x', x')/2\npotential sum((x[2:N] - x[1:N - 1])^4)"},
    {"masses on one hub", 2000,
     "coord hub = 1\ncoord x[N]\nkinetic (hub'^2 + dot(x', x'))/2\npotential sum((x - hub)^2)/N"},
    {"soft stops", 2000, "coord x[N] = 1\nkinetic dot(x', x')/2\npotential sum(x + min(x, 0)^2)"},
    {"terms in a sum", 10000, "coord x = 1\nkinetic x'^2/2\nfor k in 1:N\npotential cos(k*x)/k^2\nend"},
    {"inputs and states", 2000,
     "state s[N] = 1\nfor k in 1:N\nlet a = k/N\nrate s[k] = -a*s[k]\noutput y[k] = a*s[k]\nend\n"
     "input u[N] = -s within -0.5, 0.5 every 0.0005"}};

/* NaN after a failure. */
static double seconds_for(const family *family, int size) {
  clock_t started = clock();
  cdae_error error = {0};
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_add(builder, "const N = %d\n%s", size, family->text);
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  if (sim && (cdae_sim_option(sim, "engine", "interpret") || cdae_sim_option(sim, "solver", "rk") ||
              cdae_sim_option(sim, "step", "1e-4") || cdae_sim_advance(sim, 2e-3)))
    error = *cdae_sim_error(sim);
  cdae_sim_free(sim);
  cdae_model_free(model);
  cdae_builder_free(builder);
  if (error.status) (void)fprintf(stderr, "%s: %s\n", family->name, error.message);
  return error.status ? NAN : (double)(clock() - started) / CLOCKS_PER_SEC;
}

static double best_of_three(const family *family, int size) {
  return fmin(seconds_for(family, size), fmin(seconds_for(family, size), seconds_for(family, size)));
}

int main(void) {
  int failures = 0;
  printf("%-20s %8s %10s %10s %7s\n", "model", "N", "ms at N", "at 10 N", "ratio");
  for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
    double small = best_of_three(&families[i], families[i].size);
    double large = best_of_three(&families[i], 10 * families[i].size);
    printf("%-20s %8d %10.1f %10.1f %7.1f\n", families[i].name, families[i].size, 1e3 * small, 1e3 * large,
           large / small);
    failures += isnan(large / small) != 0;
  }
  return failures != 0;
}
