#include "support/random_linkage.h"

#include "support/simulate.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { REVOLUTE, PRISMATIC, CYLINDRICAL, UNIVERSAL, SPHERICAL, FIXED, KINDS };

__attribute__((format(printf, 2, 3))) static void say(linkage *self, const char *format, ...) {
  size_t used = strlen(self->text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(self->text + used, sizeof self->text - used, format, arguments); // NOLINT(clang-analyzer-valist.*)
  va_end(arguments);
}

static double draw(linkage *self, double low, double high) { return random_between(&self->seed, low, high); }
static int below(linkage *self, int count) { return random_below(&self->seed, count); }
static bool one_in(linkage *self, int count) { return below(self, count) == 0; }
static int any_body(linkage *self) { return 1 + below(self, self->bodies); }
static const char *any_freedom(linkage *self) { return self->freedom_names[below(self, self->freedoms)]; }

static void say_vector(linkage *self, const char *before, const char *after) {
  say(self, "%s[", before);
  for (int i = 0; i < 3; i++) say(self, "%.3f%s", draw(self, -1, 1), i < 2 ? ", " : "]");
  say(self, "%s", after);
}

/* Axes along the world's take the paths on which zeros fold away. */
static void say_axis(linkage *self, const char *before, int along) {
  if (one_in(self, 2))
    say(self, "%s%seye(3)[%d]", before, one_in(self, 2) ? "-" : "", 1 + along % 3);
  else
    say_vector(self, before, "");
}

static void say_point(linkage *self, const char *after) {
  say(self, "point(b%d, ", any_body(self));
  say_vector(self, "", ")");
  say(self, "%s", after);
}

static int add_body(linkage *self, bool has_mass) {
  say(self, "body b%d(", ++self->bodies);
  if (has_mass) {
    say(self, "%s%.2f, ", one_in(self, 2) ? "heavy*" : "", draw(self, 0.5, 2));
    say_vector(self, "0.3 + 0.09*", "");
  } else {
    say(self, "0, 0");
  }
  say_vector(self, one_in(self, 3) ? ", stretch*" : ", ", "");
  if (one_in(self, 2)) say(self, ", rotx(%.2f)*rotz(1)", draw(self, -3, 3));
  say(self, ")\n");
  return self->bodies;
}

static void add_freedom(linkage *self, const char *member) {
  (void)snprintf(self->freedom_names[self->freedoms++], sizeof *self->freedom_names, "j%d.%s", self->joints, member);
}

static void add_joint(linkage *self, int kind, int a, int b) {
  static const char *const names[] = {"revolute", "prismatic", "cylindrical", "universal", "spherical", "fixed"};
  bool reversed = one_in(self, 2);
  int along = below(self, 3);
  say(self, "joint j%d = %s(b%d, b%d", ++self->joints, names[kind], reversed ? b : a, reversed ? a : b);
  say_vector(self, one_in(self, 3) ? ", stretch*" : ", ", "");
  if (kind < SPHERICAL) say_axis(self, ", ", along);
  if (kind == UNIVERSAL) say_axis(self, ", ", along + 1);
  say(self, ")\n");
  if (kind == REVOLUTE || kind == CYLINDRICAL || kind == UNIVERSAL) add_freedom(self, "angle");
  if (kind == PRISMATIC || kind == CYLINDRICAL) add_freedom(self, "slide");
  if (kind == UNIVERSAL) add_freedom(self, "angle2");
}

/* A massless link turns on a hinge, and carries a body by a joint that cannot undo that turn. */
static void add_link(linkage *self, int parent) {
  if (one_in(self, 10)) {
    add_body(self, true); /* it floats */
  } else if (one_in(self, 6)) {
    int link = add_body(self, false);
    int carried = add_body(self, true);
    add_joint(self, REVOLUTE, parent, link);
    add_joint(self, (int[]){REVOLUTE, PRISMATIC, SPHERICAL, FIXED}[below(self, 4)], link, carried);
  } else {
    add_joint(self, below(self, KINDS), parent, add_body(self, true));
  }
}

/* A strut takes few freedoms away, and a joint of any kind may leave the loop over-constrained. */
static void add_loop(linkage *self) {
  int b = any_body(self);
  int a = below(self, b);
  if (one_in(self, 2)) {
    int strut = add_body(self, true);
    add_joint(self, SPHERICAL, a, strut);
    add_joint(self, (int[]){UNIVERSAL, SPHERICAL, CYLINDRICAL}[below(self, 3)], strut, b);
  } else {
    add_joint(self, below(self, KINDS), a, b);
  }
  self->is_tree = false;
}

/* Four parallel hinges, of which three rows are redundant, on the ground or on a body. */
static void add_four_bar(linkage *self) {
  static const char *const corners[] = {"0, 0", "0.1, 0.5", "1.2, 0.9", "1, 0"};
  int base = below(self, self->bodies + 1);
  say(self, "let plane = rotx(%.2f)*roty(%.2f)\n", below(self, 2) * draw(self, -3, 3), below(self, 2) * 0.7);
  for (int k = 0, last = base; k < 4; k++) {
    int next = k < 3 ? add_body(self, true) : base;
    say(self, "joint j%d = revolute(b%d, b%d, plane*[%s, %.2f], plane*[0, 0, 1])\n", ++self->joints, last, next,
        corners[k], draw(self, -0.2, 0.2));
    add_freedom(self, "angle");
    last = next;
  }
  self->is_tree = false;
}

/* Two frictions in a loop might share a load in any way. */
static void add_joint_load(linkage *self) {
  const char *q = any_freedom(self);
  double size = draw(self, 0.2, 2);
  switch (below(self, 6)) {
  case 0: say(self, "force %.2f*cos(3*t) on %s\n", size, q); break;
  case 1: say(self, "potential stiff*%.2f*(%s - 0.2)^2\n", size, q); break;
  case 2: say(self, "dissipation %.2f*%s'^2\n", size, q); break;
  case 3:
    if (self->is_tree || !strstr(self->text, "sign(")) say(self, "force -%.2f*sign(%s') on %s\n", size, q, q);
    break;
  case 4: say(self, "kinetic heavy*%.2f*%s'^2\n", size, q); break;
  default: say(self, "force %.2f*if(t > 0.07, 1, -1) on %s\n", size, q);
  }
}

static void add_body_load(linkage *self, int k, bool may_add_mass) {
  switch (below(self, may_add_mass ? 7 : 5)) {
  case 0:
    say_vector(self, "force 3*", " on ");
    say_point(self, "\n");
    break;
  case 1:
    say_vector(self, "force cos(t)*", "");
    say(self, " on b%d.omega\n", any_body(self));
    break;
  case 2:
    say(self, "potential stiff*norm(");
    say_point(self, " - ");
    say_point(self, " + [4, 0, 0])^2/8\n");
    break;
  case 3:
    say(self, "dissipation norm(");
    say_point(self, "')^2/2\n");
    break;
  case 4:
    say(self, "coord x%d = 0.3\nkinetic x%d'^2\npotential stiff*(x%d - ", k, k, k);
    say_point(self, "[1])^2\n");
    break;
  case 5:
    say(self, "kinetic heavy*norm(");
    say_point(self, "')^2/3\n");
    break;
  default: say(self, "kinetic (b%d.omega[2] + t)^2/5\n", any_body(self));
  }
}

/* Each has a plain coordinate of its own, so it can always be met. */
static void add_constraint(linkage *self, int k) {
  say(self, "coord y%d ~ 0\nkinetic y%d'^2\npotential y%d\nconstraint c%d: ", k, k, k, k);
  int kind = below(self, self->freedoms ? 4 : 2);
  if (kind < 2) {
    say(self, kind ? "y%d' = " : "y%d + sin(t) = ", k);
    say_point(self, kind ? "'[2]*cos(t)\n" : "[3]\n");
  } else {
    say(self, "y%d = %s", k, any_freedom(self));
    say(self, kind == 2 ? " - 2*%s\n" : "*%s + t^2\n", any_freedom(self));
  }
  self->is_tree = false;
}

static void add_starts(linkage *self) {
  const char *is = self->is_tree && one_in(self, 2) ? "=" : "~";
  double reach = self->is_tree && one_in(self, 4) ? 4 : 0.3;
  for (int k = 0; k < self->freedoms; k++) {
    if (one_in(self, 2)) say(self, "start %s %s %.2f\n", self->freedom_names[k], is, draw(self, -reach, reach));
    if (one_in(self, 2)) say(self, "start %s' %s %.2f\n", self->freedom_names[k], is, draw(self, -1, 1));
  }
  static const char *const members[] = {"omega ~ ", "pos' ~ ", "rpy ~ 0.3*"};
  for (int k = 0; k < 3; k++) {
    if (!one_in(self, 3)) continue;
    say(self, "start b%d.", any_body(self));
    say_vector(self, members[k], "\n");
  }
}

linkage *random_linkage(uint64_t seed, bool is_large) {
  linkage *self = calloc(1, sizeof *self);
  cr_assert_not_null(self);
  self->seed = seed * 0x9E3779B97F4A7C15U;
  self->is_tree = true;
  say(self, "param heavy = 1\nparam stiff = 2\nparam stretch = 1\nlet b0 = ground\n");
  say_vector(self, is_large || one_in(self, 2) ? "gravity 6*" : "gravity 6*cos(t)*", "\n");
  int links = is_large ? 36 + below(self, 10) : 1 + below(self, 5);
  bool is_bushy = one_in(self, 3);
  for (int k = 0; k < (is_large && is_bushy ? 2 * links : links); k++)
    add_link(self, is_bushy ? below(self, self->bodies + 1) : self->bodies);
  for (int k = 0; k < 2 && !is_large; k++) {
    if (one_in(self, 4)) add_loop(self);
    if (one_in(self, 6)) add_constraint(self, k);
  }
  if (!is_large && seed % 4 == 0) add_four_bar(self);
  for (int k = below(self, 4); k > 0 && self->freedoms; k--) add_joint_load(self);
  for (int k = is_large && one_in(self, 2) ? 0 : below(self, 4); k > 0; k--) add_body_load(self, k, !is_large);
  say(self, "input u = sin(5*t)%s\n", one_in(self, 3) ? " every 0.03" : "");
  if (self->freedoms)
    say(self, "force u on %s\n", any_freedom(self));
  else
    say(self, "force u on b1.pos[1]\n");
  if (one_in(self, 4)) say(self, "state s = 0\nrate s = b%d.pos'[1] - s\n", any_body(self));
  say(self, "output bend = ");
  say_point(self, "''\n");
  add_starts(self);
  return self;
}
