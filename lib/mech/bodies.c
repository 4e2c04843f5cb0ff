#include "mech/bodies.h"

#include "base/limits.h"
#include "base/text.h"
#include "expr/build.h"

/* A box is drawn with sides whose squares are at least about this share of its size's, so a thin rod is visible. */
static const double thinnest_box = 1e-3;

int mechanism_add_coordinate(mechanism *mechanism, const label *owner, const char *member, role role, node as_built) {
  if (mechanism->coordinates.count >= LIMIT_UNKNOWNS)
    fail_at(pool_trap(mechanism->pool), CDAE_ERROR_LIMIT, owner->place,
            "the bodies and joints pass the limit of %d coordinates", LIMIT_UNKNOWNS);
  coordinate made = {.label = {string_format(mechanism->pool, "%s.%s", owner->name, member), owner->place},
                     .position.value = as_built,
                     .role = role,
                     .as_built = as_built,
                     .size = role == ROLE_ATTITUDE || role == ROLE_ANGLE ? NODE_ONE : NODE_ZERO,
                     .body = mechanism->bodies.count,
                     .body_name = role == ROLE_CENTRE || role == ROLE_ATTITUDE ? owner->name : NULL};
  PUSH(mechanism->pool, mechanism->coordinates, made);
  return mechanism->coordinates.count - 1;
}

void mechanism_add_inner_row(mechanism *mechanism, const label *owner) {
  if (mechanism->constraints.count >= LIMIT_UNKNOWNS)
    fail_at(pool_trap(mechanism->pool), CDAE_ERROR_LIMIT, owner->place, "the constraints pass the limit of %d rows",
            LIMIT_UNKNOWNS);
  PUSH(mechanism->pool, mechanism->constraints, (constraint){.label = *owner, .inner = true, .hidden = true});
}

triple mechanism_add_found(mechanism *mechanism, found_value first) {
  for (; first.entry < 3; first.entry++) PUSH(mechanism->pool, mechanism->found, first);
  return triple_of_variables(mechanism->graph, VAR_FOUND, mechanism->found.count - 3);
}

void mechanism_require(mechanism *mechanism, node condition, place place, const char *message) {
  if (condition == NODE_ONE) return;
  if (graph_is_constant(mechanism->graph, condition))
    fail_at(pool_trap(mechanism->pool), CDAE_ERROR_MODEL, place, "%s", message);
  PUSH(mechanism->pool, mechanism->requirements,
       (requirement){condition, place, string_format(mechanism->pool, "%s", message)});
}

body body_at(const mechanism *mechanism, int index) {
  if (index != GROUND) return mechanism->bodies.items[index];
  return (body){.label.name = "ground", .attitude.w = NODE_ONE, .rotation = matrix3_identity()};
}

triple body_point(graph *graph, const body *body, triple as_built) {
  return triple_add(graph, body->position,
                    matrix3_apply(graph, body->rotation, triple_sub(graph, as_built, body->centre)));
}

/* Adds the default drawing of a body: the solid box that has its mass and its moments of inertia. Side i of that box is
 * sqrt(6 (trace(I) - 2 I_ii)/m). */
static void sketch_body(mechanism *mechanism, const body *body, const body_plan *plan) {
  graph *graph = mechanism->graph;
  drawing box = drawing_new(SHAPE_BOX);
  matrix3 frame = matrix3_product(graph, body->rotation, plan->axes);
  node trace = matrix3_trace(graph, plan->inertia);
  node per_mass = expr_scale(graph, 6, expr_unary(graph, OP_INVERSE, plan->mass));
  for (int i = 0; i < 3; i++) {
    node spread = expr_sub(graph, trace, expr_scale(graph, 2, plan->inertia.rows[i].at[i]));
    spread = expr_max(graph, spread, expr_scale(graph, thinnest_box, trace));
    box.numbers[i] = body->position.at[i];
    box.numbers[DRAWING_SECOND + i] = expr_unary(graph, OP_SQRT, expr_mul(graph, per_mass, spread));
    COPY(box.numbers + DRAWING_ROTATION + 3L * i, frame.rows[i].at, 3);
  }
  PUSH(mechanism->pool, mechanism->sketch, box);
}

static void add_derived_values(mechanism *mechanism, const body *body, const char *member, triple values) {
  for (int i = 0; i < 3; i++) {
    const char *name = string_format(mechanism->pool, "%s.%s[%d]", body->label.name, member, i + 1);
    PUSH(mechanism->pool, mechanism->derived_values,
         (derived_value){.label = {name, body->label.place}, .value = values.at[i]});
  }
}

int body_add(mechanism *mechanism, const body_plan *plan) {
  static const char *const members[] = {"pos[1]", "pos[2]", "pos[3]", "quat[1]", "quat[2]", "quat[3]", "quat[4]"};
  graph *graph = mechanism->graph;
  body made = {.label = plan->label,
               .first = mechanism->coordinates.count,
               .row = mechanism->constraints.count,
               .mass = plan->mass,
               .inertia = plan->inertia,
               .axes = plan->axes,
               .centre = plan->centre,
               .is_base = plan->is_base};
  for (int i = 0; i < 3; i++)
    mechanism_add_coordinate(mechanism, &made.label, members[i], ROLE_CENTRE, plan->centre.at[i]);
  for (int i = 3; i < BODY_COORDINATES; i++)
    mechanism_add_coordinate(mechanism, &made.label, members[i], ROLE_ATTITUDE, i == 3 ? NODE_ONE : NODE_ZERO);
  node per_mass = expr_unary(graph, OP_INVERSE, plan->mass);
  node trace = expr_max(graph, matrix3_trace(graph, plan->inertia), NODE_ZERO); /* a robot's file may hold any */
  made.extent = expr_unary(graph, OP_SQRT, expr_mul(graph, per_mass, trace));
  made.position = triple_of_variables(graph, VAR_COORDINATE, made.first);
  made.attitude = quaternion_of_variables(graph, VAR_COORDINATE, made.first + 3);
  made.rotation = quaternion_matrix(graph, made.attitude);
  made.rpy = quaternion_rpy(graph, made.attitude);
  quaternion half = quaternion_beyond(graph, quaternion_of_variables(graph, VAR_RATE, made.first + 3), made.attitude);
  made.omega = triple_scale(graph, graph_constant(graph, 2), half.v);
  made.alpha = mechanism_add_found(mechanism, (found_value){FOUND_IS_ALPHA, .owner = mechanism->bodies.count});
  mechanism_add_inner_row(mechanism, &made.label);
  LAST(mechanism->constraints).is_norm = true;
  add_derived_values(mechanism, &made, "rpy", made.rpy);
  add_derived_values(mechanism, &made, "omega", made.omega);
  sketch_body(mechanism, &made, plan);
  PUSH(mechanism->pool, mechanism->bodies, made);
  return mechanism->bodies.count - 1;
}

start_value body_attitude_start(const mechanism *mechanism, int index, bool of_rate) {
  graph *graph = mechanism->graph;
  int owner = mechanism->coordinates.items[index].body;
  const coordinate *parts = mechanism->coordinates.items + mechanism->bodies.items[owner].first + 3;
  const derived_value *derived_values = mechanism->derived_values.items + (long)BODY_DERIVED_VALUES * owner;
  start_value made = {.held = true};
  triple rpy;
  quaternion half_omega = {.w = NODE_ZERO};
  for (int i = 0; i < 3; i++) {
    rpy.at[i] = derived_values[i].start.value;
    half_omega.v.at[i] = expr_scale(graph, 0.5, derived_values[3 + i].start.value);
    made.held &= derived_values[3 * of_rate + i].start.held;
    made.given |= derived_values[3 * of_rate + i].start.given;
  }
  quaternion q = quaternion_from_rpy(graph, rpy);
  for (int i = 0; i < 4; i++)
    if (parts[i].position.given) *(i ? &q.v.at[i - 1] : &q.w) = parts[i].position.value;
  if (of_rate) q = quaternion_product(graph, half_omega, q);
  long part = mechanism->coordinates.items + index - parts;
  made.value = part ? q.v.at[part - 1] : q.w;
  return made;
}

static void raise_sizes(mechanism *mechanism, int first, int count, node size) {
  for (coordinate *each = mechanism->coordinates.items + first; count > 0; count--, each++)
    if (each->role == ROLE_CENTRE || each->role == ROLE_SLIDE)
      each->size = each->size == NODE_ZERO ? size : expr_max(mechanism->graph, each->size, size);
}

/* Gives centres and slides a typical length, to which the solver's tolerances refer. It is the extent of the body
 * itself, or that of a body joined to it if that is larger, since a small body is carried as far as its neighbour
 * moves. */
static void find_sizes(mechanism *mechanism) {
  const body *bodies = mechanism->bodies.items;
  for (int i = 0; i < mechanism->bodies.count; i++) raise_sizes(mechanism, bodies[i].first, 3, bodies[i].extent);
  for (int i = 0; i < mechanism->joints.count; i++) {
    const joint *each = &mechanism->joints.items[i];
    node size = expr_max(mechanism->graph, body_at(mechanism, each->a).extent, body_at(mechanism, each->b).extent);
    raise_sizes(mechanism, each->first, each->freedoms, size);
    if (each->a != GROUND) raise_sizes(mechanism, bodies[each->a].first, 3, size);
    if (each->b != GROUND) raise_sizes(mechanism, bodies[each->b].first, 3, size);
  }
}

void bodies_finish(mechanism *mechanism, triple gravity) {
  find_sizes(mechanism);
  mechanism->gravity = gravity;
}
