#include "base/text.h"
#include "support/scratch_pool.h"
#include "support/simulate.h"

TestSuite(require, .timeout = 60);

#define MOVING "coord q = 1\nkinetic q'^2/2\n"

/* The error of reading the model or of its start; empty if there is none. */
static cdae_error error_of(const char *text) {
  cdae_error error = {0};
  cdae_model *model = cdae_model_parse(text, &error);
  if (!model) return error;
  cdae_sim *sim = cdae_sim_new(model, NULL);
  error = cdae_sim_advance(sim, 0) ? *cdae_sim_error(sim) : (cdae_error){0};
  cdae_sim_free(sim);
  cdae_model_free(model);
  return error;
}

Test(require, takes_a_fixed_condition_and_quotes_it) {
  cr_expect_str_eq(error_of(MOVING "param a = [1, 2]\nrequire a > 0").message, "");
  EXPECT_CONTAINS(error_of(MOVING "param a = [1, 2]\nrequire a  >   [0, # why\n 2]").message,
                  "the model requires a > [0, 2]\n");
  EXPECT_CONTAINS(error_of(MOVING "const N = 0\nrequire N>=1").message, "the model requires N>=1\n");
  EXPECT_CONTAINS(error_of(MOVING "require q > 0").message, "in `require`");
  EXPECT_CONTAINS(error_of(MOVING "require 1").message, "needs a condition");
}

Test(require, undoes_a_set_in_mid_run) {
  simulation s = simulation_of(MOVING "param k = 4\nrequire k > 0\npotential k*q^2/2", "tol=1e-10");
  advance_to(s, 1);
  set_value(s, "k", -1);
  cr_expect_eq(cdae_sim_advance(s.sim, 2), CDAE_ERROR_MODEL);
  advance_to(s, 2);
  EXPECT_NEAR(value_of(s, "q"), cos(4), 1e-7);
  simulation_end(s);
}

#define BODIES                                                                                                         \
  "body A(1, 1, [0, 0, 1])\nbody B(1, 1, [1, 0, 1])\njoint a = revolute(ground, A, [0, 0, 1], [0, 0, 1])\n"            \
  "joint b = revolute(ground, B, [1, 0, 1], [0, 0, 1])\nbody C(1, 1, [0, 0, 1])\ncoord p = 5\nkinetic p'^2\n"

POOL_TEST(require, the_standard_parts_refuse_impossible_values) {
  static const struct {
    const char *file, *use, *slips[7];
  } parts[] = {{"spring", "spring([0, 0], [q, 1], 1)", {"stiffness=-1", "rest=-1", "damping=-1"}},
               {"spring", "joint_spring(q, 1, -1)", {"stiffness=-1", "damping=-1"}},
               {"bushing",
                "bushing(A, C, [0, 0, 1], 1, 1)",
                {"stiffness[2]=-1", "turn_stiffness[3]=-1", "damping[1]=-1", "turn_damping[1]=-1"}},
               {"motor", "dc_motor(q, 1, -1, 1, 1)", {"resistance=-1", "inductance=0", "inertia=-0.1", "damping=-1"}},
               {"motor", "resistive_motor(q, 1, 1, 1)", {"resistance=0", "inertia=-0.1", "damping=-1"}},
               {"gear", "gear(p, q, 5)", {"ratio=0"}},
               {"gear",
                "spur_gears(A, B, a.angle, b.angle, [0, 0, 1], [1, 0, 1], [0, 0, 1], -2)",
                {"ratio=0", "ratio=1", "pressure_angle=20", "pressure_angle=-0.1", "backlash=-1"}},
               {"cam", "eccentric_cam(q, p, 2, 1)", {"radius=-2", "roller=-0.1", "eccentricity=-3"}},
               {"wheel", "rolling_wheel(C, 1)", {"radius=0"}},
               {"contact", "ball_on_plane(C, 0.5, 0)", {"radius=-1", "mu=-1", "sticking=0.5"}},
               {"contact", "box_on_plane(C, 1, 0)", {"size[2]=-1", "mu=-1", "sticking=0.5"}},
               {"pid", "pid(q, 1, -1, 0, 1, 1)", {"low=2", "unwind=-1"}},
               {"pid", "digital_pid(q, 1, -1, 0, -1, 1, 0.1)", {"high=-2", "unwind=-1", "unwind=20"}},
               {"move", "smooth_move(0, 1, 1, -1)", {"time=-1", "time=0"}},
               {"solids", "solid_box(1, 1)", {"size=[-1, -1, 1]", "density=-1"}},
               {"solids", "solid_sphere(1, 1)", {"radius=-1", "density=-1"}},
               {"solids", "solid_cylinder(1, 1, 1)", {"radius=-1", "inner=-0.5", "inner=2", "length=-1", "density=-1"}},
               {"solids", "solid_cone(1, 1, 1)", {"radius=-1", "height=-1", "density=-1"}}};
  for (int i = 0; i < COUNT_OF(parts); i++) {
    const char *sound =
        string_format(pool, MOVING BODIES "include \"cdae/%s.cdae\"\nuse u = %s\n", parts[i].file, parts[i].use);
    cr_expect_str_eq(error_of(sound).message, "");
    for (const char *const *slip = parts[i].slips; *slip; slip++) {
      cdae_error error = error_of(string_format(pool, "%soverride u.%s", sound, *slip));
      const char *name = string_copy(pool, *slip, (long)strcspn(*slip, "[="));
      cr_expect(strstr(error.message, "`u` requires") && strstr(error.message, name), "%s with %s: %s", parts[i].use,
                *slip, error.message);
    }
  }
}
