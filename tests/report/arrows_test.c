/* Where the forces of contacts are drawn, and how events are marked. */
#include "report/arrows.h"
#include "report/marks.h"
#include "report/scenery.h"
#include "solve/sim.h"
#include "support/simulate.h"
#include <stdlib.h>

TestSuite(arrows, .timeout = 60);

static void load(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_load(sim, true);
}

/* Each expected arrow is a point and a force, at the start. */
static void expect_arrows(const char *text, int count, const double expected[][ARROW_NUMBERS]) {
  trap trap = {0};
  pool *pool = pool_root(&trap);
  simulation run = simulation_of(text, "");
  cr_assert_eq(sim_call(run.sim, load, NULL), CDAE_OK, "%s", sim_error(run.sim)->message);
  workspace *ws = workspace_new(pool, sim_model(run.sim));
  arrows *arrows = arrows_new(pool, ws, scenery_of(pool, ws->model, ws->graph));
  cr_assert_eq(arrows->contacts.count, count, "%d arrows for\n%s", arrows->contacts.count, text);
  double *found = NEW(pool, double, count *ARROW_NUMBERS);
  sim_share(run.sim, ws);
  arrows_read(arrows, found);
  for (int k = 0; k < count * ARROW_NUMBERS; k++)
    cr_expect_leq(fabs(found[k] - expected[k / ARROW_NUMBERS][k % ARROW_NUMBERS]), 1e-3, "number %d is %g for\n%s", k,
                  found[k], text);
  simulation_end(run);
  pool_free(pool);
}

Test(arrows, on_point_masses) {
  expect_arrows("coord p[2] = [0.6, -0.8]\nkinetic dot(p', p')/2\npotential 10*p[2]\nconstraint dot(p, p) <= 1", 1,
                (const double[][ARROW_NUMBERS]){{0.6, -0.8, 0, -4.8, 6.4, 0}});
  expect_arrows("coord a = 3\ncoord h = 0\nstart a' = 1\nkinetic (a'^2 + h'^2)/2\npotential 10*h\n"
                "constraint n: h >= 0\nfriction 0.5*n on a'\ndraw ball([a, h], 0.1)",
                2, (const double[][ARROW_NUMBERS]){{3, 0, 0, 0, 10, 0}, {3, 0, 0, -5, 0, 0}});
}

Test(arrows, at_named_corners) {
  expect_arrows("coord a = 0\ncoord c[2] = [0, 2]\nkinetic (dot(c', c') + a'^2)/2\npotential 10*c[2]\n"
                "let left = c + rot(a)*[-1, -2]\nlet right = c + rot(a)*[3, -2]\n"
                "constraint left[2] >= 0\nconstraint right[2] >= 0\ndraw box(c, 1)",
                2, (const double[][ARROW_NUMBERS]){{-1, 0, 0, 0, 7.5, 0}, {3, 0, 0, 0, 2.5, 0}});
}

Test(arrows, under_a_ball_that_skids) {
  expect_arrows("gravity [0, 0, -10]\nbody b(mass = 1, inertia = 0.1, at = [1, 2, 0.5])\nstart b.pos' = [3, 4, 0]\n"
                "constraint n: b.pos[3] >= 0.5\nlet slip = b.pos' + cross(b.omega, [0, 0, -0.5])\n"
                "friction 0.5*n on slip[1:2]",
                2, (const double[][ARROW_NUMBERS]){{1, 2, 0, 0, 0, 10}, {1, 2, 0, -3, -4, 0}});
}

Test(arrows, at_the_tip_of_a_hinged_rod_and_not_for_its_joint) {
  expect_arrows("gravity [0, 0, -10]\nbody rod(mass = 1, inertia = 0.1, at = [1, 0, 1])\n"
                "joint pin = revolute(ground, rod, at = [0, 0, 1], axis = [0, 1, 0])\nconstraint pin.angle >= -1\n"
                "let tip = point(rod, [2, 0, 0])\nconstraint tip[3] >= 0",
                1, (const double[][ARROW_NUMBERS]){{2, 0, 0, 0, 0, 5}});
}

Test(arrows, a_figure_keeps_the_largest_of_many_impulses_and_no_tick) {
  enum { EVENTS = 5000 };
  trap trap = {0};
  event_list list = {.pool = pool_root(&trap), .ticks = 1};
  PUSH(list.pool, list.events, (cdae_event){.kind = "tick"});
  for (int i = 1; i <= EVENTS; i++)
    PUSH(list.pool, list.events, (cdae_event){i, "impact", "a<b", .impulse = i == 1234 ? -7 : 1});
  figure *figure = figure_new(list.pool, NULL);
  series *line = panel_series(figure_panel(figure, (panel_style){0}), SERIES_LINE, NULL);
  for (int i = 0; i < 2; i++) series_add(line, i * EVENTS, i);
  marks_add_to_figure(list.pool, figure, &list);
  char *svg = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&svg, &size);
  figure_write_svg(figure, out);
  cr_assert_eq(fclose(out), 0);
  int marks = 0;
  for (const char *at = svg; (at = strstr(at, "class=\"mark\"")); at++) marks++;
  cr_expect(marks > 100 && marks <= 200, "%d marks", marks);
  cr_expect_not_null(strstr(svg, "t = 1234; a&#60;b: impact, impulse -7; and"));
  cr_expect_not_null(strstr(svg, "5000 events"));
  cr_expect_null(strstr(svg, "tick"));
  free(svg);
  pool_free(list.pool);
}
