/* Comparing the forms is fair only if each gets the same care from the solver. */
#include "support/both_solvers.h"
#include "support/sanitized.h"
#include <glob.h>
#include <stdio.h>

TestSuite(forms, .timeout = 240);

static const char *const forms[] = {
    "baumgarte-projected", "projected", "baumgarte", "index1", "ggl", "index2", "index3"};
enum { FORMS = sizeof forms / sizeof *forms, FIRST_OF_HIGHER_INDEX = 4 };

static void choose(simulation run, const char *option, const char *value) {
  cr_assert_eq(cdae_sim_option(run.sim, option, value), CDAE_OK);
}

/* The reference is the explicit method of order 8, at a far tighter tolerance. */
static void compare_forms(const char *name) {
  simulation run = simulation_of_shipped(name, "engine=interpret tol=1e-10");
  cdae_error error = {0};
  double until = 0;
  cr_assert_eq(cdae_sim_duration(run.sim, &until), CDAE_OK);
  until = fmin(until, 1.5);
  cdae_reference *reference = cdae_reference_new(run.sim, until, until / 20, NULL, 0, &error);
  cr_assert(reference, "%s: %s", name, error.message);
  double default_work = 0;
  for (int k = 0; k < FORMS; k++) {
    double largest[CDAE_MEASURE_COUNT];
    choose(run, "form", forms[k]);
    cdae_status status = cdae_sim_measure(run.sim, reference, largest, NULL, NULL);
    if (status && strstr(cdae_sim_error(run.sim)->message, "which the form index3 cannot follow"))
      continue; /* friction */
    cr_assert_eq(status, CDAE_OK, "%s, %s: %s", name, forms[k], cdae_sim_error(run.sim)->message);
    double work = cdae_sim_stat(run.sim, "residuals");
    if (k == 0) default_work = work;
    cr_expect_lt(largest[CDAE_SLOT_ERROR], 1e-3, "%s, %s: off by %g", name, forms[k], largest[CDAE_SLOT_ERROR]);
    cr_expect_lt(work, 8 * default_work, "%s, %s: %g residuals for %g", name, forms[k], work, default_work);
  }
  cdae_reference_free(reference);
  simulation_end(run);
}

Test(forms, each_follows_every_shipped_model, .disabled = SANITIZED) {
  glob_t found;
  cr_assert_eq(glob(CDAE_SOURCE "/models/*.cdae", 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    *strrchr(found.gl_pathv[i], '.') = 0;
    compare_forms(strrchr(found.gl_pathv[i], '/') + 1);
  }
  globfree(&found);
}

/* Bricard's linkage chooses its rows anew several times, and the double four-bar passes ten singular positions. */
Test(forms, each_keeps_the_energy_through_redundant_rows_and_singular_positions) {
  for (int k = 0; k < 2 * FORMS; k++) {
    simulation run = simulation_of_shipped(k % 2 ? "bricard" : "double_four_bar", "engine=interpret");
    choose(run, "form", forms[k / 2]);
    double energy = value_of(run, "system.energy");
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "system.energy"), energy, 1e-4 * fabs(energy));
    if (k % 2 == 0) EXPECT_NEAR(value_of(run, "fold"), 0, 1e-4);
    cr_expect(!warns_of(run, "may change its branch"), "%s", forms[k / 2]);
    simulation_end(run);
  }
}

/* A joint's coordinate has no mass, so its soft spring must not pass for a stiff one. */
Test(forms, those_of_higher_index_keep_a_matrix_that_is_not_stiff) {
  for (int k = FIRST_OF_HIGHER_INDEX; k < FORMS; k++) {
    simulation run = simulation_of_shipped("stewart_platform", "engine=interpret");
    choose(run, "form", forms[k]);
    advance_to(run, 8);
    cr_expect_lt(5 * cdae_sim_stat(run.sim, "jacobians"), cdae_sim_stat(run.sim, "steps"), "%s", forms[k]);
    simulation_end(run);
  }
}

Test(forms, a_drift_that_may_change_the_branch_is_warned_of) {
  simulation run = simulation_of("coord a = 0\ncoord x = 2\nstart a' = 1\nkinetic a'^2/2 + x'^2/2\n"
                                 "constraint (x - cos(a))^2 + sin(a)^2 = 1",
                                 "form=index1 tol=1e-4");
  advance_to(run, 20);
  cr_expect(warns_of(run, "the drift of the form index1 may change its branch"));
  simulation_end(run);
}

/* Stiff terms hold x + iy to exp(it), which it follows unaided as they fade. No diagonal shows the first, and the last
 * acts on no mass. The spring on z keeps the step the same, and so the matrix. With samples, every step is one that
 * follows a restart. */
static void expect_no_freezing(const char *form, const char *stiff_terms, const char *period, double end) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 "coord x = 1\ncoord y\nstart y' = 1\ncoord z = 1\ncoord w = 1\nconstraint w = z\n"
                 "kinetic (x'^2 + y'^2 + z'^2 + w'^2)/2\npotential 900*z^2\nforce -cos(t) on x\nforce -sin(t) on y\n"
                 "input u = 0 every %s\nforce u on z\nlet fade = (1 - (t - %g)/sqrt((t - %g)^2 + 1e-8))^4/16\n%s",
                 period, end, end, stiff_terms);
  simulation run = simulation_of(text, "engine=interpret");
  choose(run, "form", form);
  advance_to(run, end + 1);
  double miss = hypot(value_of(run, "x") - cos(end + 1), value_of(run, "y") - sin(end + 1));
  cr_expect_lt(miss, 3e-5, "%s, every %s, fading at %g: off by %g", form, period, end, miss);
  simulation_end(run);
}

Test(forms, a_stiffness_that_fades_freezes_nothing_in_those_of_higher_index) {
  static const char *const stiff[] = {"force 1e9*fade*(y' - cos(t)) on x\nforce -1e9*fade*(x' + sin(t)) on y",
                                      "force -1e12*fade*(x' + sin(t)) on x",
                                      "coord s = 1\nconstraint s = x\nforce -1e12*fade*(s' + sin(t)) on s"};
  for (int k = FIRST_OF_HIGHER_INDEX; k < FORMS; k++)
    for (int i = 0; i < 18; i++) expect_no_freezing(forms[k], stiff[i % 3], i % 2 ? "0.01" : "100", 1.003 + i * 0.2);
}

Test(forms, a_motion_that_the_constraints_decide_is_followed_after_a_restart) {
  static const char *const forms[] = {"form=index3", "form=index2", "form=ggl"};
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    simulation run =
        simulation_of("coord a = 0\nkinetic a'^2\nconstraint a = sin(t)\nforce step(t - 1) on a", forms[i]);
    advance_to(run, 6);
    EXPECT_NEAR(value_of(run, "a"), sin(6), 1e-6);
    simulation_end(run);
  }
}
