/* What `equations`, `check` and `drift` say of a model with events and contacts. */
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(eventful, .timeout = 60);

#define MODEL "'" CDAE_SOURCE "/tests/equations/eventful.cdae'"

static const char *output_of(const char *command) {
  outcome done = shell("%s", command);
  cr_assert_eq(done.status, 0, "%s", done.err);
  return done.out;
}

Test(eventful, the_text_has_the_laws_and_the_blocks) {
  const char *out = output_of("cdae equations " MODEL " --steps --form index1 -o - -o e.html -o e.json");
  static const char *const lines[] = {
      "\ndiscrete m = 10*mu\n",
      "\nM[1][1] = m\n",
      "\nb[3] = table - 10*m\n",
      "\nmomentum[1] = m*p[1]'\n",
      "\nw = noise1\n",
      "\nC[1] >= 0, table >= 0, table*C[1] = 0, bounce = 0.5 while p[1] < 2, else table = 0\n",
      "\nC[2] <= 0, end_stop <= 0, end_stop*C[2] = 0, bounce = 0\n",
      "\nnorm([grip[1], grip[2]]) <= 2*mu*table while [C[4], C[5]] = 0, else [grip[1], grip[2]] = ",
      " = -mu*table*[C[4], C[5]]/norm([C[4], C[5]])\n",
      "\nabs(brake) <= mu + 5 while C[6] = 0, else brake = -(mu + 5)*sign(C[6])\n",
      ", else dog = 0\n",
      "\nwhen (p[1] > 1) and (table > 0)\n  set grips = 1\n  set a' = -a'\nend\nwhen every mu\n",
      "a contact's row counts only while it is closed"};
  for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) EXPECT_CONTAINS(out, lines[i]);
  cr_expect_str_eq(output_of("grep -c '\"target\": \"grips\"' e.json"), "2\n");
  EXPECT_CONTAINS(output_of("cdae run " MODEL " --until 0.1 -o run.html && grep -o 'text{when every }' run.html"),
                  "when");
}

Test(eventful, python_gives_the_laws_as_numbers) {
  output_of("cdae equations " MODEL " -o e.py");
  outcome done = shell("%s -B -c \"import e; o = e.equations(0, [3, 0, 0, 0], [0, 0, 0, 2], [10, 0, 0, 0, 0, 0], "
                       "parameters={'mu': 0.5, 'grips': 1, 'noise2': 0.25}); [print(*o[k]) for k in 'condition side "
                       "bounce friction limit static_limit when period sets set_block'.split()]\"",
                       python_with_numpy());
  cr_expect_str_eq(
      done.out,
      "0.0 1.0 1.0 1.0 1.0 1.0\n1.0 -1.0 0.0 0.0 0.0 0.0\n0.5 0.0 0.0 0.0 0.0 0.0\n0.0 0.0 0.0 1.0 1.0 2.0\n"
      "0.0 0.0 0.0 5.0 5.0 5.5\n0.0 0.0 0.0 10.0 10.0 5.5\n1.0 0.0\n0.0 0.5\n1.0 -2.0 5.25 0.0\n"
      "1.0 1.0 2.0 2.0\n",
      "%s%s", done.out, done.err);
}

Test(eventful, c_reads_the_sections) {
  cdae_model *model = cdae_model_load(CDAE_SOURCE "/tests/equations/eventful.cdae", NULL);
  cdae_formulas *formulas = cdae_formulas_new(model, NULL, 0, NULL);
  cr_assert(formulas);
  cr_expect_str_eq(cdae_formulas_get(formulas, "static_limit", 3, 0), "2*mu*table");
  cr_expect_str_eq(cdae_formulas_name(formulas, "sets", 1), "a'");
  cr_expect_str_eq(cdae_formulas_get(formulas, "discrete", 0, 0), "10*mu");
  cdae_formulas_free(formulas);
  cdae_model_free(model);
}

Test(eventful, the_linear_equations_take_discrete_values_and_refuse_contacts) {
  scratch_write("m.cdae", "discrete k = 4\ncoord x\nkinetic x'^2/2\npotential k*(x - 4/k + 1)^2/2\n"
                          "when t > 1\nset k = 2\nend\n");
  outcome done = shell("cdae equations m.cdae --linear");
  EXPECT_CONTAINS(done.out, "\nstiffness[1][1] = k\n");
  EXPECT_CONTAINS(done.err, "hold between events");
  cr_expect_null(strstr(done.err, "no equilibrium"));
  EXPECT_CONTAINS(shell("cdae equations " MODEL " --linear").err, "cannot take the one-sided constraint `table`");
}

Test(eventful, joint_space_takes_discrete_values) {
  scratch_write("m.cdae", "discrete m = 3\nbody b(mass = m, inertia = 0.25, at = [2, 0, 0])\n"
                          "joint j = revolute(ground, b, at = [0, 0, 0], axis = [0, 0, 1])\n"
                          "constraint j.angle >= -1\nwhen t > 1\nset m = 5\nset b.omega[3] = 1\nend\n");
  const char *out = output_of("cdae equations m.cdae --joint-space");
  EXPECT_CONTAINS(out, "\nM[1][1] = 4*m + 0.25\n");
  EXPECT_CONTAINS(out, "holds between events");
  EXPECT_CONTAINS(output_of("cdae equations m.cdae"), "\n  set b.omega[3] = 1\n");

  cdae_model *model = cdae_model_load(scratch_path("m.cdae"), NULL);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  cdae_sim_option(sim, "engine", "interpret");
  cdae_robot *robot = cdae_robot_new(sim, NULL, NULL);
  double q = 0, M = 0;
  cr_assert(robot && !cdae_robot_mass(robot, &q, &M));
  EXPECT_NEAR(M, 12.25, 1e-13);
  cr_assert(!cdae_sim_advance(sim, 2) && !cdae_robot_sync(robot, sim, NULL, NULL) && !cdae_robot_mass(robot, &q, &M));
  EXPECT_NEAR(M, 20.25, 1e-13);
  cdae_robot_free(robot);
  cdae_sim_free(sim);
  cdae_model_free(model);
}

/* The block slides on the table, and the brake holds: 4 coordinates less 2 rows. */
Test(eventful, check_counts_the_closed_contacts) {
  const char *out = output_of("cdae check " MODEL);
  EXPECT_CONTAINS(out, "constraints         6, of rank 2; 4 open");
  EXPECT_CONTAINS(out, "degrees of freedom  2 at the start");
  EXPECT_CONTAINS(out, "discrete values 2, `when` blocks 2");
  EXPECT_CONTAINS(out, "one-sided constraints, closed: table\n  one-sided constraints, open: end_stop\n");
  EXPECT_CONTAINS(out, "frictions, stuck: brake\n");
  cr_expect_null(strstr(out, "Redundant"));
  out = output_of("cdae check " MODEL " --add 'constraint p[3] >= 0' --json");
  cr_expect(json_value(out, "open") == 4 && json_value(out, "redundant") == 1 && json_value(out, "dof") == 2, "%s",
            out);
}

/* The bob leaves its circle, flies, and lands on it again. An open contact's gap is no drift. */
Test(eventful, drift_follows_a_contact_in_every_form) {
  scratch_write("m.cdae", "coord p[2] = [0, -1]\nstart p' = [6, 0]\nkinetic dot(p', p')/2\npotential 10*p[2]\n"
                          "constraint rope: norm(p) <= 1\n");
  const char *out = output_of("cdae drift m.cdae --until 2");
  for (int row = 0; row < 7; row++)
    cr_expect(csv_value(out, "ok", row) == 1 && csv_value(out, "drift", row) < 1e-6 &&
                  csv_value(out, "error", row) < 1e-4,
              "%s", out);
}
