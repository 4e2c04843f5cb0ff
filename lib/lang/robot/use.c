/* The two ways to a robot: `use NAME = urdf(...)`, and a URDF text as the model. */
#include "base/text.h"
#include "expr/build.h"
#include "lang/parts.h"
#include "lang/robot/robot.h"

static const double ordinary_gravity = 9.81;
enum { BYTES_A_WORK = 4 }; /* of a file, for LIMIT_READING_WORK */

static const signature of_urdf = {"`urdf`", WORDS("file", "floating", "at", "axes", "limits"),
                                  WORDS("floating", "at", "axes", "limits")};

static bool read_choice(reader *reader, const value *given, const char *what, bool otherwise) {
  int choice = given ? as_whole(reader, *given, what) : otherwise;
  if (given && choice != 0 && choice != 1) reader_refuse(reader, given->place, "%s is 0 or 1, not %d", what, choice);
  return choice;
}

static matrix3 read_turn(reader *reader, value given, const label *owner) {
  graph *graph = reader->graph;
  matrix3 axes = read_axes(reader, given, owner);
  node volume = triple_dot(graph, axes.rows[0], triple_cross(graph, axes.rows[1], axes.rows[2]));
  mechanism_require(reader->mechanism, expr_less(graph, NODE_ZERO, volume), given.place,
                    string_format(reader->scratch, "the axes of `%s` are left-handed", owner->name));
  return axes;
}

void use_robot(reader *reader, statement_list *running, int at) {
  const statement *use = &running->items[at];
  const value **given = match_arguments(reader, use, &of_urdf);
  if (given[0]->kind != VALUE_STRING)
    reader_refuse(reader, given[0]->place, "this must be a path in quotes, as in: urdf(\"arm.urdf\")");
  robot_import robot = {reader, .axes = matrix3_identity()};
  robot.floats = read_choice(reader, given[1], "`floating`", false);
  if (given[2]) robot.at = as_fixed_triple(reader, *given[2], "`at`");
  if (given[3]) robot.axes = read_turn(reader, *given[3], &(label){name_text(reader, use->name), use->place});
  robot.has_limits = read_choice(reader, given[4], "`limits`", true);
  place place = given[0]->place;
  source file = read_source(reader, locate_file(reader, string_path(reader, *given[0]), place), place);
  reader_spend(reader, (long)strlen(file.text) / BYTES_A_WORK);
  PUSH(reader->mechanism->pool, reader->mechanism->data_files, file.name);
  robot.source = use_file(reader, running, at, file);
  robot.prefix = string_format(reader->scratch, "%s.", robot.source->use);
  robot_declare(&robot);
}

void declare_whole_robot(reader *reader, const source *source) {
  if (!reader->gravity_place.source)
    reader->gravity = robot_constants(reader->graph, (vector3){0, 0, -ordinary_gravity});
  robot_declare(&(robot_import){reader, source, "", .has_limits = true, .axes = matrix3_identity()});
}
