/* Short ways to write a URDF text. */
#ifndef CDAE_TESTS_URDF_SUPPORT_H
#define CDAE_TESTS_URDF_SUPPORT_H

#include "support/both_solvers.h"
#include "support/shell.h"
#include <stdio.h>

#define ROBOT(parts) "<robot name='r'>\n" parts "</robot>\n"
#define FRAME(name) "<link name='" name "'/>\n"

/* 2 kg at `centre`, with 0.5 kg m^2 about every axis. */
#define BALL_AT(name, centre)                                                                                          \
  "<link name='" name "'><inertial><origin xyz='" centre "'/><mass value='2'/>"                                        \
  "<inertia ixx='0.5' iyy='0.5' izz='0.5' ixy='0' ixz='0' iyz='0'/></inertial></link>\n"
#define BALL(name) BALL_AT(name, "0 0 0")

#define JOINT(name, type, parent, child, more)                                                                         \
  "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child "'/>" more "</joint>\n"

/* Writes the file, and returns a model that uses it as `r`. It lasts until the next call. */
static inline const char *using(const char *urdf, const char *arguments, const char *statements) {
  static char model[16384];
  scratch_write("r.urdf", urdf);
  (void)snprintf(model, sizeof model, "use r = urdf(\"%s\"%s)\n%s", scratch_path("r.urdf"), arguments, statements);
  return model;
}

#endif
