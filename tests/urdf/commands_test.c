/* The commands on a URDF file, and the meshes of its page. */
#include "support.h"

#include "base/vector3.h"
#include "report/mesh/mesh.h"
#include "support/scratch_pool.h"

TestSuite(commands, .timeout = 120);

#define ARM "'" CDAE_SOURCE "/examples/arm.urdf'"

/* A compound pendulum, hanging: omega^2 = m g l/(I + m l^2). */
Test(commands, each_takes_the_file) {
  static const char *const lines[] = {"check p.urdf",
                                      "equations p.urdf --joint-space",
                                      "equations p.urdf",
                                      "drift p.urdf --until 0.1",
                                      "equilibrium p.urdf",
                                      "export p.urdf -o p.c",
                                      "run p.urdf -o p.html --until 0.1",
                                      "inverse p.urdf --track 'j.angle = sin(t)/2' --until 0.1"};
  scratch_write("p.urdf", ROBOT(FRAME("a") BALL_AT("b", "0 0 -1")
                                    JOINT("j", "revolute", "a", "b", "<limit lower='-1' upper='1' effort='50'/>")));
  for (int i = 0; i < COUNT_OF(lines); i++) {
    outcome done = shell("cdae %s", lines[i]);
    cr_expect_eq(done.status, 0, "%s: %s", lines[i], done.err);
  }
  EXPECT_NEAR(json_value(shell("cdae linearize p.urdf --json").out, "frequency"), sqrt(19.62 / 2.5), 1e-9);
  outcome done = shell("cdae sweep p.urdf --vary b.mass=1,3 --until 0.1 --columns 'j.force[3]'");
  EXPECT_CONTAINS(done.out, "29.43");
  EXPECT_CONTAINS(shell("ln -s p.urdf p.csv; echo 'use r = urdf(\"p.urdf\")' | cdae run - -o p.csv").err,
                  "not be overwritten");
}

Test(commands, the_example_falls_onto_its_limits_and_is_steered) {
  outcome done = shell("cdae run " ARM " --until 3 --every 3 --solver rk");
  EXPECT_NEAR(csv_value(done.out, "shoulder.angle", -1), 0.3, 1e-9);
  EXPECT_NEAR(csv_value(done.out, "elbow.angle", -1), -1, 1e-9);
  done = shell("cdae run '" CDAE_SOURCE "/examples/arm_servo.cdae' --every 3");
  EXPECT_NEAR(csv_value(done.out, "r.waist.angle", -1), 1.5, 1e-3);
  EXPECT_NEAR(csv_value(done.out, "r.grip_mirror.slide", -1), 0.035, 1e-9);
}

/* Makes the page of pkg/urdf/r.urdf, and prints its meshes and shapes. */
static outcome page_with(const char *mesh, const char *environment) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 ROBOT("<link name='a'><visual><geometry><mesh filename='%s'/></geometry></visual></link>" BALL("b")
                           JOINT("j", "continuous", "a", "b", "<origin xyz='1 0 0'/>")),
                 mesh);
  scratch_write("pkg/urdf/r.urdf", text);
  outcome done = shell("%s cdae run pkg/urdf/r.urdf --until 0 -o r.html && tr -d ' \\n' <r.html | "
                       "grep -oE '\"(sides\":[^]]*|kind\":\"[a-z]*)' | tr -d '\"\\n'",
                       environment);
  if (strstr(done.err, "without Assimp")) cr_skip_test("no Assimp");
  return done;
}

/* Each holds one triangle, whose box is 1 by 2 by 4. */
static void write_meshes(void) {
  shell("mkdir -p pkg/urdf pkg/meshes far/other");
  scratch_write("pkg/meshes/a.STL", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 1 0 0\nvertex 0 2 0\n"
                                    "vertex 0 0 4\nendloop\nendfacet\nendsolid a\n");
  scratch_write("far/other/a.obj", "v 1 0 0\nv 0 2 0\nv 0 0 4\nf 1 2 3\n");
  scratch_write("pkg/meshes/a.dae",
                "<COLLADA version='1.4.1'><asset><unit meter='0.5'/><up_axis>Z_UP</up_axis></asset><library_geometries>"
                "<geometry id='g'><mesh><source id='s'><float_array id='f' count='9'>2 0 0 0 4 0 0 0 8</float_array>"
                "<technique_common><accessor source='#f' count='3' stride='3'><param name='X' type='float'/>"
                "<param name='Y' type='float'/><param name='Z' type='float'/></accessor></technique_common></source>"
                "<vertices id='v'><input semantic='POSITION' source='#s'/></vertices><triangles count='1'>"
                "<input semantic='VERTEX' source='#v' offset='0'/><p>0 1 2</p></triangles></mesh></geometry>"
                "</library_geometries><library_visual_scenes><visual_scene id='w'><node id='n'>"
                "<instance_geometry url='#g'/></node></visual_scene></library_visual_scenes>"
                "<scene><instance_visual_scene url='#w'/></scene></COLLADA>");
  scratch_write("pkg/meshes/bad.dae", "<COLLADA");
}

Test(commands, meshes_are_found_and_read) {
  static const char *const found[][2] = {{"package://pkg/meshes/a.STL", ""},
                                         {"package://renamed/meshes/a.dae", ""},
                                         {"..\\meshes\\a.STL", ""},
                                         {"package://other/a.obj", "ROS_PACKAGE_PATH=none:far"}};
  write_meshes();
  for (int i = 0; i < COUNT_OF(found); i++) {
    outcome done = page_with(found[i][0], found[i][1]);
    cr_expect_str_eq(done.out, "sides:[1,2,4kind:mesh", "%s: %s%s", found[i][0], done.out, done.err);
  }
}

Test(commands, sticks_stand_in_for_a_mesh_that_is_missing_or_broken) {
  static const char *const lost[] = {"package://other/a.obj", "../meshes/bad.dae", "../meshes", "r.urdf"};
  write_meshes();
  for (int i = 0; i < COUNT_OF(lost); i++) {
    outcome done = page_with(lost[i], "");
    cr_expect_eq(done.status, 0);
    EXPECT_CONTAINS(done.err, "warning: the mesh ");
    EXPECT_CONTAINS(done.err, lost[i]);
    cr_expect_str_eq(done.out, "kind:ballkind:linekind:line");
  }
  cr_expect_str_eq(shell("cdae run pkg/urdf/r.urdf --until 0").err, "");
}

static void on_sphere(float *at, int ring, int meridian, int count) {
  double down = M_PI * ring / count, round = 2 * M_PI * meridian / count;
  at[0] = (float)(5 + sin(down) * cos(round));
  at[1] = (float)(sin(down) * sin(round));
  at[2] = (float)cos(down);
}

POOL_TEST(commands, a_simplified_sphere_keeps_its_volume) {
  enum { COUNT = 150, MOST = 5000 };
  triangle_list triangles = {0};
  for (int k = 0; k < 2 * COUNT * COUNT; k++) {
    int ring = k / 2 / COUNT, meridian = k / 2 % COUNT, second = k % 2;
    triangle made = {.colour = -1};
    on_sphere(made.corners[0], ring, meridian, COUNT);
    on_sphere(made.corners[1], ring + 1, meridian + second, COUNT);
    on_sphere(made.corners[2], ring + !second, meridian + 1, COUNT);
    PUSH(pool, triangles, made);
  }
  mesh made = mesh_simplify(pool, &triangles, MOST);
  cr_expect(made.corners.count <= 3 * MOST && made.corners.count > MOST && made.colours.count == 0);
  double volume = 0;
  for (int k = 0; k < made.corners.count; k += 3) {
    vector3 corners[3];
    for (int i = 0; i < 3; i++) {
      const int16_t *at = made.positions.items + 3L * made.corners.items[k + i];
      corners[i] =
          v3_scale(0.5 / INT16_MAX, (vector3){at[0] * made.sides[0], at[1] * made.sides[1], at[2] * made.sides[2]});
    }
    volume += v3_dot(corners[0], v3_cross(corners[1], corners[2])) / 6;
  }
  EXPECT_NEAR(made.centre[0], 5, 1e-3);
  EXPECT_NEAR(volume, 4 * M_PI / 3, 0.05);
}
