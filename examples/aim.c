/* Finds the angle at which a ball, thrown through the air, lands in a cup after one bounce. This is Newton's method,
 * with the derivative of where it lands. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>

static const char throw[] = "param angle = 0.3\n"
                            "param drag = 0.02\n"
                            "coord p[2] = [0, 0]\n"
                            "start p' = 10*[cos(angle), sin(angle)]\n"
                            "kinetic dot(p', p')/2\n"
                            "potential 9.81*p[2]\n"
                            "force -drag*norm(p')*p' on p\n"
                            "discrete landings = 0\n"
                            "when p[2] < 0\n"
                            "  set p[2]' = -0.6*p[2]'\n"
                            "  set landings = landings + 1\n"
                            "end\n"
                            "stop when landings > 1.5\n";

int main(void) {
  const double cup = 11;
  cdae_error error;
  cdae_model *model = cdae_model_parse(throw, &error);
  if (!model) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  cdae_sim *sim = cdae_sim_new(model, NULL);
  int angle_slot = cdae_model_find(model, "angle");
  int x_slot = cdae_model_find(model, "p[1]");
  int failed = cdae_sim_option(sim, "solver", "rk") || cdae_sim_differentiate(sim, &angle_slot, 1);
  double angle = 0.3;
  double x = 0;
  for (int count = 1; !failed && count <= 10 && fabs(x - cup) > 1e-7; count++) {
    double slope = NAN;
    failed = cdae_sim_reset(sim) || cdae_sim_write(sim, angle_slot, &angle, 1) || cdae_sim_advance(sim, 10) ||
             cdae_sim_read(sim, x_slot, &x, 1) || cdae_sim_derivatives(sim, x_slot, &slope, 1);
    printf("throw %d, at %.8f rad, misses by %.2g m\n", count, angle, x - cup);
    angle -= (x - cup) / slope;
  }
  if (failed) fprintf(stderr, "%s\n", cdae_sim_error(sim)->message);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return failed;
}
