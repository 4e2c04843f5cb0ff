/* The table of blocks, and a part of the solver that no model reaches yet: more coordinates than rates. */
#include "solve/sim/internal.h"
#include "support/both_solvers.h"
#include "support/scratch_pool.h"

TestSuite(state, .timeout = 60);

#define PENDULUM                                                                                                       \
  "coord x = 0.6\ncoord y = -0.8\nkinetic (x'^2 + y'^2)/2\npotential 10*y\nconstraint rod: x^2 + y^2 = 1\n"

POOL_TEST(state, a_copy_takes_the_blocks_that_are_named_and_no_others) {
  simulation run = simulation_of(PENDULUM "param k = 1\ninput u = t every 0.1\nstate s\nrate s = k*u*sign(x)\n"
                                          "discrete n\nwhen every 1\nset n = noise()\nend\nconstraint x <= 2",
                                 "");
  uint64_t seed = 1;
  for (block chosen = 0; chosen < BLOCK_COUNT; chosen++) {
    state *from = state_new(pool, run.model, NULL);
    state *to = state_new(pool, run.model, NULL);
    for (block each = 0; each < BLOCK_COUNT; each++)
      for (int i = 0; i < from->counts[each]; i++) state_set(from, each, i, random_between(&seed, 1, 2));
    state_copy(to, from, ON(chosen));
    for (block each = 0; each < BLOCK_COUNT; each++) {
      cr_assert_gt(from->counts[each], 0);
      for (int i = 0; i < from->counts[each]; i++)
        ASSERT_QUIETLY((state_get(to, each, i) == state_get(from, each, i)) == (each == chosen), "%d, %d", chosen,
                       each);
    }
  }
  simulation_end(run);
}

/* A rotor whose two coordinates are the cosine and the sine of its angle, and whose one rate grows evenly. */
static bool speed_up(dynamics *self) {
  self->results[0] = 1;
  return true;
}

static void turn(dynamics *self, const double *y, double *out) {
  (void)self;
  out[0] = -y[1] * y[2];
  out[1] = y[0] * y[2];
}

POOL_TEST(state, the_explicit_solvers_take_more_coordinates_than_rates) {
  simulation run = simulation_of("state y[3] = [1, 0, 0]\nrate y = [1, 1, 1]", "solver=rk");
  advance_to(run, 0);
  dynamics *rotor = run.sim->dynamics;
  rotor->nq = 2;
  rotor->nv = rotor->result_count = 1;
  rotor->acceleration_kernel = NULL;
  rotor->accelerate = speed_up;
  rotor->coordinate_rates = turn;
  run.sim->options.step = 0.005;
  stepper *steppers[] = {rk_adaptive_new(pool, run.sim->flow), rk_fixed_new(pool, run.sim->flow)};
  for (int i = 0; i < COUNT_OF(steppers); i++) {
    stepper *each = steppers[i];
    each->restart(each, 0, run.sim->state->y);
    while (each->t < 2) {
      ASSERT_QUIETLY(each->step(each, 2), "no step at %g", each->t);
      scales_track(run.sim->scales, each->y);
    }
    EXPECT_NEAR(each->y[0], cos(2), 1e-8);
    EXPECT_NEAR(each->y[1], sin(2), 1e-8);
  }
  simulation_end(run);
}

/* The mass is 1 below a speed of 1 and 2 above it, so keeping the momentum sends the speed back across the switch. */
Test(state, impulses_that_undo_each_other_fail_by_name) {
  WITH_BOTH_SOLVERS(run, "coord x\nkinetic if(x' > 1, 2, 1)*x'^2/2\nforce 1 on x", "") {
    EXPECT_FAILURE(run, 3, CDAE_ERROR_SOLVER, "switch on `x'`");
  }
}
