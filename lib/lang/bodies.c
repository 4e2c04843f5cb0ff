/* `body`, `joint`, `gravity`, `ground` and `point`. */
#include "mech/bodies.h"

#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"
#include <float.h>

enum { WORK_OF_A_PART = 200 }; /* what a body or a joint counts for against LIMIT_READING_WORK */

/* A thin plate and a thin rod lie on the bounds of what is possible, so data with a few digits may pass those a little.
 * This share of the trace is allowed: 0.1% of a rod's or a plate's largest principal value. */
static const double inertia_allowance = 5e-4;

/* Rounding never makes a principal value negative if it is given as such. Only working it out as a difference can. */
static const double principal_allowance = 1e-9;

static const double axes_tolerance = 3e-4;  /* of |A^T A - I|: enough for unit vectors typed with four decimals */
static const double least_axes_sine = 1e-4; /* a universal joint's rows divide by it, and would be mostly rounding */

static const signature of_body = {"a body", WORDS("mass", "inertia", "at", "axes"), WORDS("at", "axes")};
static const signature of_joint[] = {
    [JOINT_REVOLUTE] = {"revolute", WORDS("A", "B", "at", "axis"), WORDS(NULL)},
    [JOINT_PRISMATIC] = {"prismatic", WORDS("A", "B", "at", "axis"), WORDS("at")},
    [JOINT_CYLINDRICAL] = {"cylindrical", WORDS("A", "B", "at", "axis"), WORDS(NULL)},
    [JOINT_SPHERICAL] = {"spherical", WORDS("A", "B", "at"), WORDS(NULL)},
    [JOINT_UNIVERSAL] = {"universal", WORDS("A", "B", "at", "axis", "axis2"), WORDS(NULL)},
    [JOINT_PLANAR] = {"planar", WORDS("A", "B", "at", "axis", "axis2"), WORDS(NULL)},
    [JOINT_FIXED] = {"fixed", WORDS("A", "B", "at"), WORDS("at")}};

static value as_fixed(reader *reader, value v, const char *what) {
  v = as_array(reader, v);
  forbid_changing(reader, v, string_format(reader->scratch, "in %s, which is given in the pose as built", what));
  for (int i = 0; i < value_count(v); i++) {
    node n = value_at(v, i);
    if (graph_is_constant(reader->graph, n) && !isfinite(graph_value(reader->graph, n)))
      reader_refuse(reader, v.place, "%s is not a finite number", what);
  }
  return v;
}

static triple as_triple(reader *reader, value v, const char *what) {
  v = as_array(reader, v);
  if (v.rank != 1 || v.rows != 3)
    reader_refuse(reader, v.place, "%s is a vector of 3, not %s", what, value_shape(reader, v));
  return (triple){{v.items[0], v.items[1], v.items[2]}};
}

triple as_fixed_triple(reader *reader, value v, const char *what) {
  triple made = as_triple(reader, as_fixed(reader, v, what), what);
  for (int i = 0; i < 3; i++)
    reader->mechanism->has_discrete_geometry |= graph_depends(reader->graph, made.at[i], ON(VAR_DISCRETE));
  return made;
}

static matrix3 as_matrix(reader *reader, value v, const char *wanted) {
  if (v.rank != 2 || v.rows != 3 || v.columns != 3)
    reader_refuse(reader, v.place, "%s, not %s", wanted, value_shape(reader, v));
  matrix3 made;
  for (int i = 0; i < 9; i++) made.rows[i / 3].at[i % 3] = v.items[i];
  return made;
}

static void require(reader *reader, node condition, place place, const char *what, const label *owner,
                    const char *fault) {
  mechanism_require(reader->mechanism, condition, place,
                    string_format(reader->scratch, "the %s of `%s` %s", what, owner->name, fault));
}

/* The condition |a - b| <= margin, in the Frobenius norm. */
static node nearly_equal(graph *graph, matrix3 a, matrix3 b, node margin) {
  node squares = NODE_ZERO;
  for (int i = 0; i < 3; i++) {
    triple difference = triple_sub(graph, a.rows[i], b.rows[i]);
    squares = expr_add(graph, squares, triple_dot(graph, difference, difference));
  }
  return expr_not(graph, expr_less(graph, expr_mul(graph, margin, margin), squares));
}

/* The condition that no principal value is larger than the sum of the other two. */
node inertia_is_of_a_solid(graph *graph, matrix3 inertia) {
  matrix3 negated;
  for (int i = 0; i < 3; i++) negated.rows[i] = triple_neg(graph, inertia.rows[i]);
  node bound = expr_scale(graph, (1 + inertia_allowance) / 2, matrix3_trace(graph, inertia));
  return matrix3_is_semidefinite(graph, negated, bound);
}

/* The condition that no principal value is negative, of a matrix whose entries have a few digits. */
node inertia_is_not_negative(graph *graph, matrix3 inertia) {
  node holds =
      matrix3_is_semidefinite(graph, inertia, expr_scale(graph, inertia_allowance, matrix3_trace(graph, inertia)));
  for (int i = 0; i < 3; i++)
    holds = expr_mul(graph, holds, expr_not(graph, expr_less(graph, inertia.rows[i].at[i], NODE_ZERO)));
  return holds;
}

/* Reads one value, three, or a matrix, and requires that a real body could have this inertia. */
static matrix3 read_inertia(reader *reader, value given, const label *owner) {
  graph *graph = reader->graph;
  given = as_fixed(reader, given, "`inertia`");
  matrix3 inertia = {0};
  if (given.rank == 0 || (given.rank == 1 && given.rows == 3))
    for (int i = 0; i < 3; i++) inertia.rows[i].at[i] = value_at(given, i);
  else
    inertia = as_matrix(reader, given, "`inertia` is 3 principal values or a 3 by 3 matrix");
  node trace = matrix3_trace(graph, inertia);
  node margin = expr_scale(graph, given.rank == 2 ? inertia_allowance : principal_allowance, trace);
  require(reader, nearly_equal(graph, inertia, matrix3_transpose(inertia), margin), given.place, "inertia", owner,
          "is not symmetric");
  require(reader, matrix3_is_semidefinite(graph, inertia, margin), given.place, "inertia", owner,
          "is impossible: a principal value is negative");
  require(reader, inertia_is_of_a_solid(graph, inertia), given.place, "inertia", owner,
          "is impossible: one principal value is larger than the sum of the other two; "
          "if it is rounded, give 4 significant digits or more");
  return inertia;
}

matrix3 read_axes(reader *reader, value given, const label *owner) {
  graph *graph = reader->graph;
  matrix3 axes = as_matrix(reader, as_fixed(reader, given, "`axes`"), "`axes` is a 3 by 3 matrix");
  matrix3 products = matrix3_product(graph, matrix3_transpose(axes), axes);
  require(reader, nearly_equal(graph, products, matrix3_identity(), graph_constant(graph, axes_tolerance)), given.place,
          "axes", owner,
          "are not unit vectors at right angles\nbuild them from rotx, roty and rotz, or with cross and norm");
  return axes;
}

int declare_member(reader *reader, int owner, const char *member, statement_kind kind, place place, value v) {
  int name = name_of(reader, string_format(reader->scratch, "%s.%s", name_text(reader, owner), member));
  symbol_declare(reader, name, kind, place, v);
  return name;
}

value value_of_matrix3(reader *reader, matrix3 a) {
  value made = value_new(reader, 2, 3, 3);
  for (int i = 0; i < 9; i++) made.items[i] = a.rows[i / 3].at[i % 3];
  return made;
}

static void declare_body_members(reader *reader, int name, int index, place place) {
  body body = body_at(reader->mechanism, index);
  symbol_declare(reader, name, SAY_BODY, place, value_group(reader, name))->body_index = index;
  const node attitude[] = {body.attitude.w, body.attitude.v.at[0], body.attitude.v.at[1], body.attitude.v.at[2]};
  declare_member(reader, name, "pos", SAY_BODY, place, value_vector(reader, body.position.at, 3));
  declare_member(reader, name, "omega", SAY_BODY, place, value_vector(reader, body.omega.at, 3));
  declare_member(reader, name, "R", SAY_BODY, place, value_of_matrix3(reader, body.rotation));
  declare_member(reader, name, "quat", SAY_BODY, place, value_vector(reader, attitude, 4));
  declare_member(reader, name, "rpy", SAY_BODY, place, value_vector(reader, body.rpy.at, 3));
}

/* Declares the ground's members when they are first needed. They go under `system.ground`, which no model can declare,
 * because a model may use the name `ground` for something else. */
value ground_value(reader *reader) {
  int name = name_of(reader, "system.ground");
  if (!symbol_find(reader, name)) declare_body_members(reader, name, GROUND, reader->place);
  return value_group(reader, name);
}

static int as_body(reader *reader, value v) {
  const symbol *found = v.kind == VALUE_GROUP ? symbol_find(reader, v.name) : NULL;
  if (found && found->lowest <= found->highest)
    reader_refuse(reader, v.place, "`%s` is a family; name one body, as in %s[%d]", name_text(reader, v.name),
                  name_text(reader, v.name), found->lowest);
  if (!found || found->kind != SAY_BODY) reader_refuse(reader, v.place, "this must be a body, or `ground`");
  return found->body_index;
}

label part_label(reader *reader, int name, place place) {
  reader_spend(reader, WORK_OF_A_PART + 4L * (long)strlen(name_text(reader, name)));
  return entry_label(reader, name, value_scalar(reader, NODE_ZERO), 0, place);
}

int declare_planned_body(reader *reader, int name, const body_plan *plan) {
  mechanism *mechanism = reader->mechanism;
  int index = body_add(mechanism, plan);
  declare_body_members(reader, name, index, plan->label.place);
  for (int k = mechanism->derived_values.count - BODY_DERIVED_VALUES; k < mechanism->derived_values.count; k++)
    map_set(&reader->derived_values, mechanism->derived_values.items[k].value, k);
  return index;
}

void declare_body(reader *reader, const statement *statement) {
  graph *graph = reader->graph;
  const value **given = match_arguments(reader, statement, &of_body);
  int name = symbol_member_name(reader, statement);
  body_plan plan = {.label = part_label(reader, name, statement->place), .axes = matrix3_identity()};
  plan.mass = as_scalar(reader, as_fixed(reader, *given[0], "`mass`"), "`mass`");
  require(reader, expr_less(graph, plan.mass, graph_constant(graph, DBL_MAX)), given[0]->place, "mass", &plan.label,
          "is not a finite number");
  require(reader, expr_not(graph, expr_less(graph, plan.mass, NODE_ZERO)), given[0]->place, "mass", &plan.label,
          "is negative");
  plan.inertia = read_inertia(reader, *given[1], &plan.label);
  if (given[2]) plan.centre = as_fixed_triple(reader, *given[2], "`at`");
  if (given[3]) plan.axes = read_axes(reader, *given[3], &plan.label);
  declare_planned_body(reader, name, &plan);
}

static joint_kind read_kind(reader *reader, const statement *statement) {
  const instruction *call = &statement->value.code[statement->value.length - 1];
  const char *word = call->action == DO_CALL ? name_text(reader, call->name) : "";
  for (int kind = 0; kind < COUNT_OF(of_joint); kind++)
    if (strcmp(of_joint[kind].name, word) == 0) return (joint_kind)kind;
  reader_refuse(reader, call->place,
                "a joint is revolute, prismatic, cylindrical, spherical, universal, planar or fixed\n"
                "as in: joint hinge = revolute(ground, arm, at = [0, 0, 0], axis = [0, 1, 0])");
}

static triple read_axis(reader *reader, value given, const char *what, const label *owner) {
  graph *graph = reader->graph;
  triple axis = as_fixed_triple(reader, given, string_format(reader->scratch, "`%s`", what));
  require(reader, expr_less(graph, NODE_ZERO, triple_dot(graph, axis, axis)), given.place, what, owner,
          "is zero, and so has no direction");
  return axis;
}

static joint_plan read_joint(reader *reader, const statement *statement, int *name) {
  graph *graph = reader->graph;
  joint_plan plan = {.kind = read_kind(reader, statement)};
  const value **given = match_arguments(reader, statement, &of_joint[plan.kind]);
  *name = symbol_member_name(reader, statement);
  plan.label = part_label(reader, *name, statement->place);
  plan.a = as_body(reader, *given[0]);
  plan.b = as_body(reader, *given[1]);
  body second = body_at(reader->mechanism, plan.b);
  if (plan.a == plan.b)
    reader_refuse(reader, given[1]->place, "the joint `%s` joins `%s` to itself\na joint needs two different bodies",
                  plan.label.name, second.label.name);
  plan.at = given[2] ? as_fixed_triple(reader, *given[2], "`at`") : second.centre;
  if (plan.kind == JOINT_SPHERICAL || plan.kind == JOINT_FIXED) return plan;
  plan.axis = read_axis(reader, *given[3], "axis", &plan.label);
  if (plan.kind != JOINT_UNIVERSAL && plan.kind != JOINT_PLANAR) return plan;
  plan.axis2 = read_axis(reader, *given[4], "axis2", &plan.label);
  triple first = triple_unit(graph, plan.axis);
  node sine = triple_length(graph, triple_cross(graph, first, triple_unit(graph, plan.axis2)));
  require(reader, expr_less(graph, graph_constant(graph, least_axes_sine), sine), given[4]->place, "two axes",
          &plan.label, "are parallel");
  return plan;
}

int declare_planned_joint(reader *reader, int name, const joint_plan *plan) {
  mechanism *mechanism = reader->mechanism;
  place place = plan->label.place;
  int index = joint_add(mechanism, plan);
  const joint *made = &mechanism->joints.items[index];
  for (int i = made->first; i < made->first + made->freedoms; i++)
    symbol_declare(reader, name_of(reader, mechanism->coordinates.items[i].label.name), SAY_JOINT, place,
                   value_scalar(reader, graph_variable(reader->graph, VAR_COORDINATE, i)));
  declare_member(reader, name, "force", SAY_JOINT, place, value_vector(reader, made->force.at, 3));
  declare_member(reader, name, "torque", SAY_JOINT, place, value_vector(reader, made->torque.at, 3));
  return index;
}

void declare_joint(reader *reader, const statement *statement) {
  int name = NO_NAME;
  joint_plan plan = read_joint(reader, statement, &name);
  symbol_declare(reader, name, SAY_JOINT, statement->place, value_group(reader, name));
  declare_planned_joint(reader, name, &plan);
}

void set_gravity(reader *reader, value given) {
  reader->gravity_place = given.place;
  reader->gravity = as_triple(reader, given, "`gravity`");
  forbid(reader, given, ON_RESULTS | ON(VAR_COORDINATE) | ON(VAR_RATE), "in `gravity`, which is the same everywhere");
}

static value point(reader *reader, const builtin *self, const value *arguments, int count) {
  for (int i = 0; i < count; i++)
    if (arguments[i].keyword != NO_NAME)
      reader_refuse(reader, arguments[i].place, "%s takes its arguments in order, without names", self->name);
  body body = body_at(reader->mechanism, as_body(reader, arguments[0]));
  triple now = body_point(reader->graph, &body, as_triple(reader, arguments[1], "a body's point"));
  return value_vector(reader, now.at, 3);
}

const builtin body_builtins[] = {{"point", 2, 2, point, 0, true}, {0}};
