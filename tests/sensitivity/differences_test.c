#include "sensitivity/differences.h"
#include "support/random_linkage.h"
#include "support/sanitized.h"
#include <glob.h>

TestSuite(differences, .timeout = 240);

/* Each model runs for a fifth of its duration, but at most for 1.5 s, and by up to eight of its parameters. */
Test(differences, every_shipped_model_agrees, .disabled = SANITIZED) {
  glob_t files;
  cr_assert(glob(CDAE_SOURCE "/models/*.cdae", 0, NULL, &files) == 0 && files.gl_pathc > 25);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    simulation run = {cdae_model_load(files.gl_pathv[i], NULL), NULL};
    run.sim = cdae_sim_new(run.model, NULL);
    double duration = 0;
    cr_assert(!cdae_sim_option(run.sim, "tol", "1e-10") && !cdae_sim_duration(run.sim, &duration));
    int count = cdae_model_count(run.model, CDAE_PARAMETERS);
    choices chosen = {.count = count < 8 ? count : 8};
    for (int k = 0; k < chosen.count; k++)
      chosen.slots[k] = cdae_model_first(run.model, CDAE_PARAMETERS) + k * count / chosen.count;
    cr_assert_gt(count, 0, "%s", files.gl_pathv[i]);
    expect_differences(strrchr(files.gl_pathv[i], '/') + 1, run, chosen, fmin(duration / 5, 1.5), 1e-5, 1e-5);
    simulation_end(run);
  }
  globfree(&files);
}

Test(differences, random_linkages_agree_in_both_formulations) {
  for (uint64_t seed = 1; seed <= (SANITIZED ? 2 : 8); seed++) {
    linkage *made = random_linkage(seed, false);
    expect_text_differences(made->text, seed % 2 ? "" : "formulation=absolute",
                            made->is_tree ? "heavy stiff stretch" : "heavy stiff", 0.1);
    free(made);
  }
}

Test(differences, a_guess_moves_along_a_curved_constraint) {
  expect_text_differences("param a = 2\nparam b = a/2\nparam gx = 1.5\nparam gv = 1\ncoord x ~ gx\ncoord y ~ 1.2\n"
                          "start x' ~ gv\nkinetic (x'^2 + y'^2)/2\npotential 9.81*y\nconstraint x^2/a^2 + y^2/b^2 = 1",
                          "", "a b gx gv", 1);
}

Test(differences, redundant_multipliers_stay_the_least_and_a_state_may_read_them) {
  expect_text_differences("param L = 1\nparam s = 2\ncoord x = 0.6\ncoord y ~ -1\nkinetic (x'^2 + y'^2)/2\n"
                          "potential 9.81*y\nconstraint a: x^2 + y^2 = L^2\n"
                          "constraint b: s*(2 + x)*(sqrt(x^2 + y^2) - L) = 0\nstate w = 0\nrate w = a",
                          "", "L s start(x)", 1);
}

Test(differences, every_form_gives_those_of_the_exact_motion) {
  const char *sleigh = "param d = 0.3\nparam J = 0.1\ncoord x = 0\ncoord y = 0\ncoord h = 0.2\nstart h' = 2\n"
                       "start x' ~ 1\nkinetic (x'^2 + y'^2 + J*h'^2)/2\nconstraint -sin(h)*x' + cos(h)*y' = d*h'";
  const char *forms[] = {"form=index1", "form=baumgarte", "form=projected"};
  for (int i = 0; i < 3; i++) expect_text_differences(sleigh, forms[i], "d J start(h) start(h')", 1);
}

Test(differences, a_floating_body_starts_from_its_angles) {
  expect_text_differences("param l = 0.5\nparam J = 2\nbody a(mass = 1, inertia = [1, J, 2.5], at = [0, 0, 0])\n"
                          "body b(mass = 2, inertia = [0.3, 0.2, 0.4], at = [2*l, 0, 0])\n"
                          "joint j = spherical(a, b, at = [l, 0, 0])\nstart a.rpy = [0.3, 0.2, 0.1]\n"
                          "start a.omega = [1, 2, 3]\nstart a.pos = [1, 0, 0]",
                          "", "l J start(a.rpy) start(a.omega[2]) start(a.pos[1])", 0.5);
}

Test(differences, switches_stick_and_slip_and_show_their_holding_force) {
  expect_text_differences("param mu = 0.4\nparam k = 10\nparam belt = 1\ncoord x = 0\ncoord y = 0.1\n"
                          "kinetic x'^2/2 + y'^2\npotential k/2*x^2 + (x - y)^2\n"
                          "force -mu*9.81*sign(x' - belt)*(1 + 1/(1 + (x' - belt)^2)) on x\nforce -mu*sign(y') on y\n"
                          "output F = mu*sign(x' - belt)\nstate w = 0\nrate w = abs(F)",
                          "", "mu k belt", 5);
}

Test(differences, samples_and_timed_switches_move) {
  expect_text_differences("param t0 = 0.73\nparam T = 0.1\nparam kp = 3\nparam m = 1\ncoord x = 1\n"
                          "kinetic if(t > t0, m, 1)*x'^2/2\ninput u = -kp*x - x' + kp*noise()/9 every T\n"
                          "force u + step(t - t0) on x",
                          "", "t0 T kp m", 2);
}

Test(differences, a_corner_in_a_constraint_gives_an_impulse) {
  expect_text_differences("param s = 0.5\nparam c = 0.2\ncoord x = -1\ncoord y ~ 0\nkinetic (x'^2 + y'^2)/2\n"
                          "potential 9.81*y\nconstraint y = s*abs(x - c) + 0.1*x^2",
                          "", "s c", 2);
}

Test(differences, a_power_of_a_penetration_has_a_derivative_by_its_exponent) {
  expect_text_differences("param k = 1e3\nparam n = 1.5\ncoord y = 1\nkinetic y'^2/2\npotential 9.81*y\n"
                          "force k*max(-y, 0)^n on y",
                          "", "k n", 1);
}

Test(differences, sets_and_whiles_follow_the_constraints) {
  expect_text_differences("param t1 = 1\nparam s = 2\nparam F = 4\ndiscrete m = 4\ndiscrete whole = 1\ncoord x = 0\n"
                          "coord y ~ 0\ncoord a = 0\nkinetic (m*x'^2 + y'^2 + a'^2)/2\npotential y\n"
                          "constraint wire: y = s*x + x^2 while whole\nconstraint dog: a' = x' while t > 1.3*t1\n"
                          "when t >= t1\nset x' = wire + 1\nset m = m/s\nend\nwhen x > F/9\nset whole = 0\nend",
                          "", "t1 s F start(m)", 3);
}

Test(differences, a_set_on_a_joint_moves_its_bodies) {
  expect_text_differences(
      "param l = 0.5\nparam k = 0.7\ndiscrete m = 1\ngravity [0, 0, -9.81]\n"
      "body a(mass = 1, inertia = [0.1, 0.1, 0.1], at = [l, 0, 0])\n"
      "body b(mass = m, inertia = [0.1, 0.2, 0.25], at = [3*l, 0.1, 0])\n"
      "joint hip = revolute(ground, a, at = [0, 0, 0], axis = [0, 1, 0])\n"
      "joint knee = spherical(a, b, at = [2*l, 0, 0])\n"
      "when hip.angle > k\nset hip.angle = k*hip.angle\nset hip.angle' = -k*hip.angle'\nset m = 2*k\nend",
      "", "l k", 0.7);
}

Test(differences, friction_on_a_circle_breaks_away_and_turns) {
  expect_text_differences(
      "param mk = 0.3\nparam ms = 0.5\nparam b = 0.5\ncoord p[3] = [0, 0, 0]\n"
      "kinetic dot(p', p')/2\npotential 9.81*p[3]\nconstraint table: p[3] >= 0\n"
      "friction mk*table on p[1:2]' static ms*table\nforce 2*t*[cos(1 + b*t), sin(1 + b*t)] on p[1:2]",
      "", "mk ms b", 4.5);
}

Test(differences, a_bearing_rubs_under_its_own_load) {
  const char *text = "param mu = 0.05\nparam l = 0.5\ngravity [0, 0, -9.81]\n"
                     "body rod(mass = 1, inertia = [0.001, 1/12, 1/12], at = [l, 0, 0])\n"
                     "joint pin = revolute(ground, rod, at = [0, 0, 0], axis = [0, -1, 0])\n"
                     "friction mu*norm(pin.force) on pin.angle'";
  expect_text_differences(text, "", "mu l", 2);
  expect_text_differences(text, "formulation=absolute", "mu l", 2);
}

Test(differences, a_ball_bounces_to_rest_while_it_slips_in_two_directions) {
  expect_text_differences("param mu = 0.1\nparam e = 0.4\nparam r = 0.1\ngravity [0, 0, -9.81]\n"
                          "body ball(mass = 7, inertia = [0.02, 0.03, 0.04], at = [0, 0, 0.3])\n"
                          "start ball.pos' = [3, 4, 0]\nconstraint lane: ball.pos[3] >= r bounce e\n"
                          "let slip = ball.pos' + cross(ball.omega, [0, 0, -r])\nfriction mu*lane on slip[1:2]",
                          "", "mu e r start(ball.pos[1]')", 0.9);
}

#define TABLE                                                                                                          \
  "param off = 0.2\nparam mu = 0.2\nparam push = 4\ngravity [0, 0, -9.81]\n"                                           \
  "body top(mass = 4, inertia = [1, 1, 2], at = [0, 0, 1])\nfor i in 0:1\nfor j in 0:1\n"                              \
  "let foot = point(top, [2*i - 1, 2*j - 1, 0])\nconstraint leg[1 + 2*i + j]: foot[3] >= 0\n"                          \
  "friction mu*leg[1 + 2*i + j] on foot[1:2]'\nend\nend\n"                                                             \
  "force [push*t, push*t/2, -10] on point(top, [off, 0.7*off, 1])\n"

/* It slides, or it sticks with some feet at their limits. The solver's shares are good to 1e-9, so the differences need
 * a longer step. */
Test(differences, four_legs_share_their_load_and_their_friction, .disabled = SANITIZED) {
  for (int slides = 0; slides < 2; slides++) {
    simulation run =
        simulation_of(slides ? TABLE "start top.pos' = [2, 1, 0]\nstart top.omega = [0, 0, 0.5]" : TABLE, "tol=1e-9");
    expect_differences("four legs", run, choices_named(run.model, "off mu push"), slides ? 0.3 : 2, 2e-4, 1e-4);
    simulation_end(run);
  }
}

Test(differences, a_guess_inside_a_wall_starts_on_it) {
  expect_text_differences("param r = 1\ncoord p[2] ~ [0.9, -0.8]\nkinetic dot(p', p')/2\npotential 9.81*p[2]\n"
                          "constraint rope: norm(p) <= r",
                          "", "r", 1);
}
