#include <cdae/cdae.h>
#include <stdio.h>

int main(void) {
  cdae_error error;
  cdae_model *model = cdae_model_parse("coord x = 0.6\n"
                                       "coord y ~ -1\n"
                                       "kinetic (x'^2 + y'^2)/2\n"
                                       "potential 9.81*y\n"
                                       "constraint rod: x^2 + y^2 = 1\n",
                                       &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  double x = 0;
  int failed = !sim || cdae_sim_advance(sim, 1.0) || cdae_sim_get(sim, "x", &x, 1);
  if (failed)
    fprintf(stderr, "%s\n", sim ? cdae_sim_error(sim)->message : error.message);
  else
    printf("x(1) = %.5f\n", x);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return failed;
}
