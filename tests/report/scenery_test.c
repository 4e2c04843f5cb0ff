#include "report/scenery.h"
#include "support/simulate.h"

TestSuite(scenery, .timeout = 60);

static void expect_shapes(const char *text, int balls, int lines) {
  trap trap = {0};
  pool *pool = pool_root(&trap);
  simulation made = simulation_of(text, "");
  drawing_list shapes = scenery_of(pool, made.model, graph_copy(pool, made.model->graph));
  int counts[SHAPE_TRACE + 1] = {0};
  for (int i = 0; i < shapes.count; i++) counts[shapes.items[i].shape]++;
  cr_expect_eq(counts[SHAPE_BALL], balls, "%d balls for\n%s", counts[SHAPE_BALL], text);
  cr_expect_eq(counts[SHAPE_LINE], lines, "%d lines for\n%s", counts[SHAPE_LINE], text);
  simulation_end(made);
  pool_free(pool);
}

Test(scenery, draw_statements_are_all_that_is_shown) {
  expect_shapes("coord p[2]\nkinetic dot(p', p')\ndraw line([0, 0], p)", 0, 1);
}

Test(scenery, a_difference_of_points_is_a_link) {
  expect_shapes("coord a[3]\ncoord b[3]\nlet e = a - b\nkinetic dot(a', a') + dot(b', b')\npotential dot(e, e)", 2, 1);
}

Test(scenery, scalar_coordinates_make_points_by_their_names) {
  expect_shapes("coord x1\ncoord y1\ncoord x2\ncoord y2\nkinetic x1'^2 + y1'^2 + x2'^2 + y2'^2", 2, 0);
}

Test(scenery, an_array_of_angles_is_no_point) {
  expect_shapes("coord a[2]\nkinetic dot(a', a')\npotential cos(a[1]) + cos(a[1] + a[2])", 0, 0);
}

Test(scenery, a_constraint_on_a_distance_is_a_link) {
  expect_shapes("coord x\ncoord y\nkinetic x'^2 + y'^2\nconstraint (x + 1)^2 + (2 - y)^2 = 5", 1, 1);
  expect_shapes("coord p[3]\nkinetic dot(p', p')\nconstraint norm(p - [sin(t), 0, 1]) = 1", 1, 1);
  expect_shapes("coord x\ncoord y\nkinetic x'^2 + y'^2\nconstraint y = x^2", 1, 0);
}
