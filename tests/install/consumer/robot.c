/* Runs the delta robot, and checks by its geometry that the first rod has kept its length while the arm moved. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>

#if __has_include("base/limits.h")
#error "libcdae's inner headers are on a consumer's include path"
#endif

/* libcdae has functions of these names inside, which must not clash even when it is linked statically. */
int fail, graph_new, pool_free;

int main(int count, char **words) {
  cdae_error error = {.message = "give the path of delta_robot.cdae"};
  cdae_model *model = count == 2 ? cdae_model_load(words[1], &error) : NULL;
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  double p[3] = {0}, alpha = 0;
  if (!sim || cdae_sim_advance(sim, 1.25) || cdae_sim_get(sim, "p", p, 3) || cdae_sim_get(sim, "alpha[1]", &alpha, 1))
    fprintf(stderr, "%s\n", sim ? cdae_sim_error(sim)->message : error.message);
  double rod = hypot(hypot(p[0] - 0.2 - 0.3 * cos(alpha), p[1]), p[2] + 0.3 * sin(alpha));
  printf("C: alpha[1] = %.6f, rod = %.12f\n", alpha, rod);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return !(fabs(rod - 0.6) < 1e-12 && alpha > 0.5);
}
