/* Errors, warnings and names. */
#include "support.h"

TestSuite(reading, .timeout = 60);

#define PAIR FRAME("a") BALL("b")
#define HINGE(more) JOINT("j", "revolute", "a", "b", more)
#define INERTIAL(parts) "<link name='a'><inertial>" parts "</inertial></link>\n"

Test(reading, each_fault_is_named_with_its_line) {
  static const struct {
    const char *text, *words;
    int line;
  } faults[] = {
      {"<robot>\n<link name='a'>\n</robot>", "the <link> of line 2 is still open", 3},
      {"\n\n<?xml version='1.0'?>\n<robot>\n<link name=a/>", "bad XML", 5},
      {"<robot>\n<link name='a'/>", "ends too soon", 2},
      {"<sdf/>", "not URDF", 1},
      {ROBOT(""), "needs a <link>", 1},
      {"<!DOCTYPE r [\n<!ENTITY m '2'>]>" ROBOT(FRAME("&m;")), "entities are not expanded", 2},
      {"<!DOCTYPE r SYSTEM 'r.dtd'>" ROBOT(INERTIAL("<mass value='1&m;'/>")), "entities are not expanded", 1},
      {ROBOT(FRAME("&m;")), "undefined entity", 2},
      {ROBOT(PAIR "<xacro:leg side='1'/>"), "xacro", 4},
      {ROBOT(INERTIAL("<mass\nvalue='${m}'/>")), "xacro", 3},
      {ROBOT(FRAME("$(arg side)_leg")), "xacro", 2},
      {ROBOT(INERTIAL("<mass value='1,5'/>")), "decimal point", 2},
      {ROBOT(INERTIAL("<mass value='nan'/>")), "`nan` in `value` is not a finite number", 2},
      {ROBOT(INERTIAL("<mass value='1e999'/>")), "not a finite number", 2},
      {ROBOT(INERTIAL("<mass value='2kg'/>")), "`2kg`", 2},
      {ROBOT(INERTIAL("<mass value='-1'/>")), "negative", 2},
      {ROBOT(INERTIAL("<mass value='1'/>")), "needs a <inertia>", 2},
      {ROBOT(INERTIAL("<mass value='1'/><inertia ixx='1' iyy='1'/>")), "`izz`", 2},
      {ROBOT(PAIR HINGE("<origin rpy=\"0 0 0\"\nxyz='0 0'/>")), "takes 3 numbers, not 2", 5},
      {ROBOT(PAIR HINGE("<axis xyz='0 0 0'/>")), "no direction", 4},
      {ROBOT(PAIR HINGE("<dynamics damping='-1'/>")), "negative", 4},
      {ROBOT(PAIR JOINT("j", "ball", "a", "b", "")), "not `ball`", 4},
      {ROBOT(FRAME("base") BALL("b") JOINT("j", "fixed", "bass", "b", "")), "did you mean `base`", 4},
      {ROBOT(PAIR HINGE("") JOINT("k", "fixed", "a", "b", "")), "`b` has two parents", 5},
      {ROBOT(PAIR), "one root", 3},
      {ROBOT(PAIR FRAME("a")), "already, on line 2", 4},
      {ROBOT(PAIR FRAME("c") HINGE("") JOINT("j", "fixed", "a", "c", "")), "already, on line 5", 6},
      {ROBOT(PAIR HINGE("") JOINT("k", "fixed", "b", "a", "")), "circle", 5},
      {ROBOT(PAIR JOINT("j", "fixed", "b", "b", "")), "circle", 4},
      {ROBOT(PAIR HINGE("<mimic joint='k'/>")), "no joint `k`", 4},
      {ROBOT(PAIR HINGE("<mimic joint='j'/>")), "circle", 4},
  };
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    for (int is_used = 0; is_used < 2; is_used++) {
      cdae_error error;
      const char *model = using(faults[i].text, "", "");
      cr_assert_null(is_used ? cdae_model_parse(model, &error) : cdae_model_load(scratch_path("r.urdf"), &error));
      cr_expect_eq(error.status, CDAE_ERROR_MODEL);
      cr_expect_eq(error.line, faults[i].line, "line %d: %s", error.line, error.message);
      EXPECT_CONTAINS(error.message, faults[i].words);
      EXPECT_CONTAINS(error.file, "r.urdf");
      cr_expect_eq(strstr(error.message, "from the `use`") != NULL, is_used);
    }
}

Test(reading, wrong_arguments_are_refused) {
  static const char *const faults[][2] = {{", floating = 2", "0 or 1"},        {", at = [0, 0]", "vector of 3"},
                                          {", at = [0, 0, t]", "`at`"},        {", axes = 2*eye(3)", "unit vectors"},
                                          {", axes = -eye(3)", "left-handed"}, {", limit = 0", "no argument `limit`"}};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    cdae_error error;
    cr_assert_null(cdae_model_parse(using(ROBOT(PAIR HINGE("")), faults[i][0], ""), &error));
    EXPECT_CONTAINS(error.message, faults[i][1]);
  }
}

Test(reading, names_are_respelt_and_told_apart) {
  simulation run = simulation_of(
      ROBOT(FRAME("a-b") FRAME("a_b") FRAME("a/b") BALL("2nd θ") FRAME("t") JOINT("f", "fixed", "a-b", "a_b", "")
                JOINT("g", "fixed", "a-b", "a/b", "<origin xyz='3 0 0'/>") JOINT("h", "fixed", "a-b", "t", "")
                    JOINT("2nd θ", "prismatic", "a_b", "2nd θ", "<axis xyz='0 0 1'/>")),
      "");
  EXPECT_NEAR(value_of(run, "a_b_3.origin[1]"), 3, 0);
  EXPECT_NEAR(value_of(run, "_2nd_θ.slide''"), -9.81, 1e-14);
  EXPECT_NEAR(value_of(run, "_2nd_θ.mass"), 2, 0);
  cr_expect(warns_of(run, "`a-b` is `a_b_2`, `a/b` is `a_b_3` and `t` is `t_2`"), "%s", cdae_sim_warning(run.sim, 0));
  cr_expect_null(cdae_sim_warning(run.sim, 1));
  simulation_end(run);
}

Test(reading, a_joint_may_have_the_name_of_the_root_and_uses_nest) {
  scratch_write("r.urdf", ROBOT(PAIR JOINT("a", "continuous", "a", "b", "")));
  scratch_write("m.cdae", "gravity [0, 0, -10]\npart station(x)\nuse r = urdf(\"r.urdf\", at = [x, 0, 0])\nend\n"
                          "for k in 1:2\nuse s[k] = station(k)\nend\n");
  outcome done = shell("cdae run m.cdae --until 0 --set 's[2].r.a.effort=3' --set 's[2].r.b.mass=5' "
                       "--columns \"s[2].r.b.origin,s[2].r.a.angle'',s[2].r.a_2.force\"");
  EXPECT_NEAR(csv_value(done.out, "s[2].r.b.origin[1]", 0), 2, 0);
  EXPECT_NEAR(csv_value(done.out, "s[2].r.a.angle''", 0), 6, 1e-14);
  EXPECT_NEAR(csv_value(done.out, "s[2].r.a_2.force[3]", 0), 50, 1e-13);
}

Test(reading, an_impossible_inertia_is_used_with_a_warning) {
  simulation run =
      simulation_of(ROBOT(FRAME("a") "<link name='b'><inertial><mass value='1'/><inertia ixx='5' iyy='1' izz='-9'/>"
                                     "</inertial></link>" HINGE("<limit lower='0' upper='0' effort='0'/>")),
                    "");
  set_value(run, "j.effort", 10);
  advance_to(run, 1);
  EXPECT_NEAR(value_of(run, "j.angle"), 1, 1e-7);
  cr_expect(warns_of(run, ":3: these links have inertias that no solid has"));
  cr_expect(warns_of(run, "taken as no bound: `j`"));
  simulation_end(run);
}

Test(reading, a_file_reads_the_same_however_it_is_saved) {
  outcome done =
      shell("cp '" CDAE_SOURCE "/examples/arm.urdf' a.urdf && sed 's/$/\\r/' a.urdf >b.URDF && "
            "iconv -t UTF-16 a.urdf >c.xml && (echo; sed 's/\\([0-9]\\) \\([-0-9]\\)/\\1\\t\\n \\2/g' a.urdf) >d && "
            "for f in a.urdf b.URDF c.xml d; do cdae run $f --until 0.1 | cksum; done | uniq | wc -l; "
            "cdae run - --until 0 --columns shoulder.angle <a.urdf");
  cr_expect_str_eq(done.err, "");
  cr_expect_str_eq(done.out, "1\nt,shoulder.angle\n0,0.3\n");
}

Test(reading, what_is_ignored_by_a_slip_gets_a_warning) {
  static const char *const slips[][2] = {
      {ROBOT(PAIR HINGE("<orgin xyz='1 0 0'/>")), ":4: <orgin> is ignored; did you mean <origin>?"},
      {ROBOT(PAIR HINGE("<origin\nryp='1 0 0'/>")), ":5: `ryp` of <origin> is ignored; did you mean `rpy`?"},
      {ROBOT(PAIR HINGE("<dynamics Damping='1'/>")), "did you mean `damping`?"},
      {ROBOT(PAIR HINGE("<axis xyz='0 0 1'/><axis xyz='0 1 0'/>")), "only the first of a <joint> counts"},
      {ROBOT("<link name='a'><inertia/></link>" BALL("b") HINGE("")), "did you mean <inertial>?"}};
  for (size_t i = 0; i < sizeof slips / sizeof *slips; i++) {
    simulation run = simulation_of(slips[i][0], "");
    advance_to(run, 0.01);
    cr_expect(warns_of(run, slips[i][1]), "%s", slips[i][1]);
    simulation_end(run);
  }
}

Test(reading, extensions_are_not_read_and_a_bound_may_have_spaces) {
  simulation run = simulation_of(
      ROBOT(PAIR HINGE("<limit lower=' -inf ' upper='-1 ' velocity='1'/>") "<gazebo><material name='m'><color "
                                                                           "rgba='red'/></material>"
                                                                           "<joint><axis xzy='1'/></joint></gazebo>"),
      "");
  EXPECT_NEAR(value_of(run, "j.angle"), -1, 1e-12);
  cr_expect_null(cdae_sim_warning(run.sim, 0));
  simulation_end(run);
}

Test(reading, a_damaged_file_is_refused_as_xml) {
  scratch_write("empty.urdf", "");
  scratch_write("words.URDF", "version 1\n");
  scratch_write("m.cdae", "include \"words.URDF\"\n");
  EXPECT_CONTAINS(shell("cdae run empty.urdf").err, "bad XML");
  EXPECT_CONTAINS(shell("cdae run words.URDF").err, "bad XML");
  EXPECT_CONTAINS(shell("cdae run m.cdae").err, "bad XML");
}
