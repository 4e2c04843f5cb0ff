/* Problems whose optimum has a closed form, or has been published. */
#include "optimize/support.h"
#include "support/sanitized.h"

TestSuite(answers, .timeout = 120);

/* The least effort from rest to rest is 12 m^2 d^2/T^3. */
Test(answers, the_units_do_not_matter) {
  uint64_t seed = 1;
  for (int trial = 0; trial < 8; trial++) {
    double m = pow(10, random_between(&seed, -6, 6)), d = pow(10, random_between(&seed, -6, 4)),
           T = pow(10, random_between(&seed, -3, 3));
    char text[200];
    (void)snprintf(text, sizeof text, "coord x = 0\ninput u = 0\nkinetic %.17g*x'^2/2\nforce u on x\n", m);
    double cost = cost_of(attempt_of(text, "minimize integral(u^2); final x = %.17g and x' = 0; until %.17g", d, T));
    EXPECT_NEAR(cost / (12 * m * m * d * d / (T * T * T)), 1, 1e-6);
  }
}

/* Full push a until t1, and full brake b: a t1 = b (T - t1), and a t1 T/2 = 1. */
Test(answers, bang_bang_is_sharp_wherever_it_switches) {
  uint64_t seed = 2;
  for (int trial = 0; trial < 6; trial++) {
    double a = random_between(&seed, 0.5, 5), b = random_between(&seed, 0.5, 5), T = sqrt(2 / a + 2 / b),
           t1 = T * b / (a + b);
    attempt done = attempt_of(MASS, "minimize t; until 0.1:10; bounds u=%.17g:%.17g" TO_REST, -b, a);
    EXPECT_NEAR(stat_of(done, "until"), T, 1e-6);
    EXPECT_NEAR(value_at(done, "u", t1 - 1e-5), a, 1e-5);
    EXPECT_NEAR(value_at(done, "u", t1 + 1e-5), -b, 1e-5);
    attempt_end(done);
  }
}

Test(answers, a_speed_limit_holds_between_the_points) {
  attempt done = attempt_of(MASS, "minimize t; until 0.1:10; always -4 <= u <= 4; always x' <= 1" TO_REST);
  EXPECT_NEAR(stat_of(done, "cost"), 1.25, 2e-6);
  EXPECT_NEAR(extreme_of(done, "x'", CDAE_MAX), 1, 2e-7);
  attempt_end(done);
}

/* It pushes, coasts and brakes: 4 s (T - s) = 1. */
Test(answers, the_least_fuel_has_a_kink_in_its_cost) {
  attempt done = attempt_of(MASS, "minimize integral(abs(u)); until 1.25; always abs(u) <= 4" TO_REST);
  EXPECT_NEAR(stat_of(done, "cost"), 2, 2e-6);
  EXPECT_NEAR(value_at(done, "u", 0.26), 0, 1e-5);
  attempt_end(done);
}

/* Bryson and Denham: 4/(9 l) where the bound holds over a stretch, and 2 + 96 (1/4 - l)^2 where it is only touched. */
Test(answers, a_bound_on_the_state) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 4; trial++) {
    double l = random_between(&seed, 0.05, 0.1) + 0.04 * trial,
           wanted = l < 1.0 / 6 ? 4 / (9 * l) : 2 + 96 * pow(0.25 - l, 2);
    attempt done = attempt_of(MASS "start x' = 1\n",
                              "minimize integral(u^2/2); final [x, x'] = [0, -1]; always x <= %.17g; until 1", l);
    EXPECT_NEAR(stat_of(done, "cost") / wanted, 1, 3e-6);
    cr_expect_leq(extreme_of(done, "x", CDAE_MAX), l + 1e-7 * l);
    attempt_end(done);
  }
}

Test(answers, costs_of_other_shapes) {
  EXPECT_NEAR(cost_of(attempt_of(MASS, "minimize t + integral(u^2); until 0.1:10" TO_REST)), 4 * sqrt(6) / 3, 1e-6);
  EXPECT_NEAR(cost_of(attempt_of(MASS, "minimize t; until 0.1:10; final integral(u^2) <= 12" TO_REST)), 1, 1e-6);
  EXPECT_NEAR(cost_of(attempt_of(MASS, "minimize t*integral(u^2); until 2" TO_REST)), 3, 1e-6);
  EXPECT_NEAR(cost_of(attempt_of(MASS, "minimize abs(x - 1) + integral(u^2); until 1")), 11.0 / 12, 1e-6);
  EXPECT_NEAR(cost_of(attempt_of(MASS "start x = 1\n", "minimize integral(x^2 + x'^2 + u^2); until 20")), sqrt(3),
              1e-6);
}

/* The start is on the wave, so u = -100 sin(10 t) costs nothing. The size of the cost must not grow with the duration.
 */
Test(answers, a_fast_wave_in_the_cost) {
  double cost = cost_of(
      attempt_of(MASS "start x' = 10\n", "minimize integral((x - sin(10*t))^2 + 1e-4*(u + 100*x)^2); until 20"));
  EXPECT_NEAR(cost, 0, 1e-6);
}

Test(answers, vectors_and_lengths) {
  EXPECT_NEAR(cost_of(attempt_of(PLANE, "minimize t; until 1:10; final p = [2, 4]; final p' = 0; always norm(u) <= 5")),
              2, 2e-6);
  /* It passes 0.4 aside at half time, which adds 192 * 0.4^2 to the 48 of the move. */
  EXPECT_NEAR(
      cost_of(attempt_of(
          PLANE,
          "minimize integral(dot(u, u)); until 1; final p = [1, 0]; final p' = 0; always norm(p - [0, 0.1]) >= 0.5")),
      78.72, 1e-4);
}

Test(answers, an_equality_of_all_times) {
  attempt done = attempt_of(
      PLANE, "minimize integral(dot(u, u)); until 1; final p = [0, 2]; final p' = 0; always p[2] = 2*(p[1] + 1)");
  EXPECT_NEAR(stat_of(done, "cost"), 60, 1e-5);
  attempt_end(done);
  /* Only the first input is left to pay for: 12 + 4 * 12. */
  EXPECT_NEAR(
      cost_of(attempt_of(
          PLANE, "minimize integral(dot(u, u)); until 1; final p[1] = 0; final p[1]' = 0; always u[2] = 2*u[1]")),
      60, 1e-5);
}

/* The cycloid to (pi, 2) takes pi/sqrt(g); Goddard's rocket has a singular arc, and reaches 1.01283 (Dolan and More's
 * COPS). */
Test(answers, models_of_states_alone) {
  const char *bead =
      "state p[2] = 0\nstate v = 0\ninput a = 0.5 within 0, pi\nrate p = v*[sin(a), cos(a)]\nrate v = 9.81*cos(a)\n";
  EXPECT_NEAR(cost_of(attempt_of(bead, "minimize t; until 0.2:5; final p = [pi, 2]")), M_PI / sqrt(9.81), 1e-6);
  const char *rocket = "state h = 1\nstate v = 0\nstate m = 1\ninput T = 1 within 0, 3.5\nrate h = v\n"
                       "rate v = (T - 310*v^2*exp(-500*(h - 1)))/m - 1/h^2\nrate m = -2*T\n";
  EXPECT_NEAR(cost_of(attempt_of(rocket, "minimize -h; until 0.05:0.5; final m >= 0.6")), -1.01283, 1e-5);
}

Test(answers, parameters_and_starts) {
  attempt thrown = attempt_of(
      "param a = 0.3\ncoord p[2] = 0\nstart p' = 10*[cos(a), sin(a)]\nkinetic dot(p', p')/2\npotential 10*p[2]\n",
      "minimize -p[1]; final p[2] = 0; free a; until 0.2:5");
  EXPECT_NEAR(stat_of(thrown, "cost"), -10, 1e-6);
  EXPECT_NEAR(value_at(thrown, "a", 0), M_PI / 4, 1e-6);
  attempt_end(thrown);
  attempt flying = attempt_of(MASS, "minimize integral(u^2); free u, x'; until 1" TO_REST);
  EXPECT_NEAR(value_at(flying, "x'", 0), 1.5, 1e-6);
  attempt_end(flying);
  /* With x'(0) = v the effort is 12 - 12 v + 4 v^2. */
  EXPECT_NEAR(cost_of(attempt_of(MASS, "minimize integral(u^2); free u, x'; bounds x'=:1; until 1" TO_REST)), 4, 1e-6);
  EXPECT_NEAR(
      cost_of(attempt_of("param most = 9\ncoord x = 0\ninput u within -most, most\nkinetic x'^2/2\nforce u on x\n",
                         "minimize most; free u, most; until 1" TO_REST)),
      4, 1e-5);
}

/* The length of a seconds pendulum, with the first term of its period's series. The start follows the constraint. */
Test(answers, a_length_in_a_constraint) {
  attempt done = attempt_of("param L = 0.8\ncoord x = 0.01*L\ncoord y ~ -1\nkinetic (x'^2 + y'^2)/2\npotential "
                            "9.81*y\nconstraint rod: x^2 + y^2 = L^2\n",
                            "minimize (x/L)^2; free L; bounds L=0.5:2; until 0.5");
  EXPECT_NEAR(value_at(done, "L", 0), 9.81 / pow(M_PI * (1 + 1e-4 / 16), 2), 1e-6);
  attempt_end(done);
}

/* The input must cancel the step, so that the rest is a straight line; the integral follows from its two moments. */
Test(answers, a_jump_at_a_fixed_time) {
  attempt done =
      attempt_of(MASS "force -5*step(t - 0.33) on x\n", "minimize integral((u - 5*step(t - 0.33))^2); until 1" TO_REST);
  EXPECT_NEAR(stat_of(done, "cost"), 12, 1e-5);
  attempt_end(done);
}

/* The same least acceleration, whatever the force must overcome. */
Test(answers, kinks_and_stiffness_in_the_forces) {
  EXPECT_NEAR(cost_of(attempt_of(MASS "force -x'*abs(x') on x\n",
                                 "minimize integral(x''^2); until 1; final x = 0; final x' = 1")),
              4, 4e-6);
  const char *lagged = "coord x = 0\ninput u = 0\nkinetic x'^2/2\nforce u on x\nstate i = 6\nrate i = 1e5*(u - i)\n";
  EXPECT_NEAR(cost_of(attempt_of(lagged, "minimize integral(u^2); until 1" TO_REST)), 12, 1e-5);
}

/* The crane of the acceptance cases, whose cost comes from its form in angles. */
Test(answers, end_conditions_may_repeat_the_constraints) {
  attempt done = attempt_of(CDAE_SOURCE "/models/crane_move.cdae",
                            "minimize integral(F^2); final x = 3; final x' = 0; final p = [3, -L]; final p' = 0; final "
                            "p[1] = x; final norm(p - [x, 0]) = L; always cable <= 0");
  EXPECT_NEAR(stat_of(done, "cost"), 429.8625, 5e-4);
  EXPECT_NEAR(value_at(done, "swing", 4), 0, 1e-4);
  cr_expect_leq(extreme_of(done, "system.drift", CDAE_MAX), 1e-13);
  attempt_end(done);
  const char *pair =
      "coord x = 0\ncoord y = 1\ninput u = 0\nkinetic (x'^2 + y'^2)/2\nforce u on x - y\n"; /* and its momentum */
  EXPECT_NEAR(cost_of(attempt_of(pair, "minimize integral(u^2); final [x, y] = 0.5; final [x, y]' = 0; until 1")), 3,
              1e-6);
}

Test(answers, a_bound_on_a_multiplier) {
  /* A bead on a circle with no gravity: the rod's force bounds its speed by 1, as in the test of a speed limit. */
  const char *bead = "coord p[2] = [1, 0]\ninput u within -4, 4\nkinetic dot(p', p')/2\nforce u*[-p[2], p[1]] on "
                     "p\nconstraint rod: norm(p) = 1\n";
  attempt done =
      attempt_of(bead, "minimize t; until 0.5:5; final p = [cos(1), sin(1)]; final p' = 0; always rod >= -1");
  EXPECT_NEAR(stat_of(done, "cost"), 1.25, 3e-6);
  cr_expect_geq(extreme_of(done, "rod", CDAE_MIN), -1 - 1e-6);
  attempt_end(done);
}

#define WHEEL                                                                                                          \
  "body wheel(mass = 2, at = [0.5, 0, 0], inertia = [0.1, 0.5, 0.5])\n"                                                \
  "joint hinge = revolute(ground, wheel, at = [0, 0, 0], axis = [0, 0, 1])\ninput u = 0\nforce u on hinge.angle\n"

/* The inertia about the hinge is 1, so the angle moves as a unit mass does. */
Test(answers, bodies_in_both_formulations) {
  for (int absolute = 0; absolute < 2; absolute++)
    EXPECT_NEAR(
        cost_of(attempt_of(
            WHEEL, "minimize integral(u^2); until 1; final hinge.angle = 1; final wheel.omega = 0; formulation %s",
            absolute ? "absolute" : "auto")),
        12, 1e-5);
  attempt done = attempt_of(
      WHEEL, "minimize t; until 0.1:3; final hinge.angle = 1; final hinge.angle' = 0; always norm(hinge.force) <= 2");
  double peak = 0;
  for (int k = 0; k <= 50; k++)
    peak = fmax(peak, hypot(value_at(done, "hinge.force[1]", k * stat_of(done, "until") / 50),
                            value_at(done, "hinge.force[2]", k * stat_of(done, "until") / 50)));
  EXPECT_NEAR(peak, 2, 1e-5);
  attempt_end(done);
}

Test(answers, a_one_sided_constraint_is_a_bound) {
  attempt done = attempt_of(MASS "start x' = 1\nconstraint wall: x <= 1/9 bounce 1\n",
                            "minimize integral(u^2/2); final [x, x'] = [0, -1]; until 1");
  EXPECT_NEAR(stat_of(done, "cost"), 4, 1e-5);
  cr_expect_eq(extreme_of(done, "wall", CDAE_MIN), 0);
  attempt_end(done);
}

/* A straight guess gives a cart on wheels no way to move sideways. */
Test(answers, a_symmetric_guess_is_left, .disabled = SANITIZED) {
  const char *cart =
      "coord q[3] = 0\ninput u[2] = 0\nkinetic dot(q', q')/2\nforce [u[1]*cos(q[3]), u[1]*sin(q[3]), u[2]] on q\n"
      "constraint cos(q[3])*q[2]' = sin(q[3])*q[1]'\n";
  attempt done = attempt_of(cart, "minimize integral(dot(u, u)); final q = [0, 1, 0]; final q' = 0; until 8");
  EXPECT_NEAR(value_at(done, "q[2]", 8), 1, 1e-6);
  attempt_end(done);
}

/* The cost is that of an independent collocation in CasADi, as bench/optimize has it, on ever finer meshes. */
Test(answers, the_delta_robot, .disabled = SANITIZED) {
  attempt done =
      attempt_of(CDAE_SOURCE "/models/delta_pick_place.cdae",
                 "minimize t; until 0.05:1; final p = place; final p' = 0; always abs(tension) <= rod_limit");
  EXPECT_NEAR(stat_of(done, "cost"), 0.158211, 2e-6);
  for (char name[] = "tension[1]"; name[8] <= '3'; name[8]++)
    cr_expect_leq(fmax(extreme_of(done, name, CDAE_MAX), -extreme_of(done, name, CDAE_MIN)), 20 + 1e-5);
  attempt_end(done);
}
