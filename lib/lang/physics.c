/* The statements that say how the mechanism starts and moves. */
#include "base/limits.h"
#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"
#include "mech/bodies.h"

static start_value start_of(const reader *reader, node_record variable) {
  const mechanism *mechanism = reader->mechanism;
  if (variable.a == VAR_COORDINATE || variable.a == VAR_RATE) {
    const coordinate *own = &mechanism->coordinates.items[variable.b];
    bool of_rate = variable.a == VAR_RATE;
    start_value known = of_rate ? own->rate : own->position;
    if (own->role == ROLE_ATTITUDE && !known.given) known = body_attitude_start(mechanism, variable.b, of_rate);
    known.held |= own->role != ROLE_PLAIN && !of_rate && !reader->posed;
    return known;
  }
  return (start_value){(variable.a == VAR_STATE ? mechanism->states.items : mechanism->motions.items)[variable.b].start,
                       true, true};
}

/* Turns a start value into an expression of parameters alone. A coordinate, a rate or a state in it is replaced by its
 * own start, as given so far, and `t` by 0. */
static value at_start(reader *reader, value start, bool is_guess) {
  graph *graph = reader->graph;
  forbid(reader, start, ON_CHANGING & ~(ON_MOVING | ON(VAR_DISCRETE)), "in a start");
  value made = value_like(reader, start);
  for (int i = 0; i < value_count(start); i++) {
    node n = value_at(start, i);
    if (graph_depends(graph, n, ON_MOVING)) {
      rewriter *starts = reader->starts;
      walk_from(&starts->walk, graph, &n, 1);
      node_list seen = {CLONE(reader->scratch, node, starts->walk.order.items, starts->walk.order.count),
                        starts->walk.order.count, 0};
      for (int k = 0; k < seen.count; k++) {
        node_record each = graph_at(graph, seen.items[k]);
        if (each.op != OP_VARIABLE) continue;
        start_value known = each.a == VAR_TIME ? (start_value){NODE_ZERO, true, true} : start_of(reader, each);
        if (!known.held && !is_guess)
          reader_refuse(reader, start.place,
                        "a held start cannot follow a guess, which may move\nmake this a guess too, with `~`");
        map_set(&starts->done, seen.items[k], known.value);
      }
      n = rewrite(starts, n);
      for (int k = 0; k < seen.count; k++) map_set(&starts->done, seen.items[k], NO_NODE);
    }
    value_set(&made, i, n);
  }
  return made;
}

void set_start(reader *reader, value target, value start, bool is_guess) {
  mechanism *mechanism = reader->mechanism;
  start = at_start(reader, as_shape(reader, start, target, "what is started"), is_guess);
  for (int i = 0; i < value_count(target); i++) {
    node_record variable = graph_at(reader->graph, value_at(target, i));
    start_value given = {value_at(start, i), !is_guess, true};
    int derived_value = map_get(&reader->derived_values, value_at(target, i));
    if (derived_value != NO_NODE) {
      mechanism->derived_values.items[derived_value].start = given;
      reader->posed |= !graph_depends(reader->graph, value_at(target, i), ON(VAR_RATE));
      continue;
    }
    switch (variable.op == OP_VARIABLE ? variable.a : VAR_KINDS) {
    case VAR_COORDINATE:
      mechanism->coordinates.items[variable.b].position = given;
      reader->posed |= mechanism->coordinates.items[variable.b].role != ROLE_PLAIN;
      break;
    case VAR_RATE: mechanism->coordinates.items[variable.b].rate = given; break;
    case VAR_STATE: mechanism->states.items[variable.b].start = given.value; break;
    case VAR_MOTION: mechanism->motions.items[variable.b].start = given.value; break;
    case VAR_DISCRETE: mechanism->discretes.items[variable.b].start = given.value; break;
    case VAR_STATE_RATE:
      reader_refuse(reader, target.place, "the rate of the state `%s` has no start: its `rate` statement gives it",
                    mechanism->states.items[variable.b].label.name);
    default:
      reader_refuse(
          reader, target.place, "only a coordinate, a rate, a state, a motion or a discrete value has a start%s",
          mechanism->bodies.count
              ? "\na body takes .pos, .rpy, .pos' and .omega; a joint takes its angles and slides, and their rates"
              : "");
    }
  }
}

static void set_rate(reader *reader, value target, value rate) {
  rate = as_shape(reader, rate, target, "the state");
  for (int i = 0; i < value_count(target); i++) {
    node_record variable = graph_at(reader->graph, value_at(target, i));
    bool of_motion = graph_is_variable(reader->graph, value_at(target, i), VAR_MOTION) && variable.b % 2;
    if (!of_motion && !graph_is_variable(reader->graph, value_at(target, i), VAR_STATE))
      reader_refuse(reader, target.place,
                    "`rate` gives the equation of a state (rate i = ...) or of a motion's rate (rate s' = ...)");
    state_variable *entry =
        of_motion ? &reader->mechanism->motions.items[variable.b] : &reader->mechanism->states.items[variable.b];
    if (entry->rate != NO_NODE) reader_refuse(reader, target.place, "`%s` already has its rate", entry->label.name);
    entry->rate = value_at(rate, i);
    if (of_motion && i == 0) forbid(reader, rate, ON_RESULTS, "in the rate of a motion");
  }
}

/* Looks at the factors of the rates in n, which are dn/dq'. Refuses any that holds a `forbidden` kind of variable, and
 * returns whether n is linear in the rates. */
static bool check_rate_factors(reader *reader, node n, place place, unsigned forbidden, const char *where) {
  adjoint **sweep = &reader->by_kind[VAR_RATE];
  if (!*sweep) *sweep = adjoint_new(reader->pool, reader->graph, ON(VAR_RATE), NULL);
  entry_list factors = {0};
  adjoint_row(*sweep, &n, NULL, 1, 0, reader->scratch, &factors);
  bool linear = factors.count > 0;
  for (int k = 0; k < factors.count; k++) {
    value factor = value_scalar(reader, factors.items[k].value);
    factor.place = place;
    forbid(reader, factor, forbidden, where);
    linear &= !graph_depends(reader->graph, factor.scalar, ON(VAR_RATE));
  }
  return linear;
}

static void add_energy(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  bool kinetic = statement->kind == SAY_KINETIC;
  bool potential = statement->kind == SAY_POTENTIAL;
  const char *where = kinetic ? "in `kinetic`" : potential ? "in `potential`" : "in `dissipation`";
  value given = evaluate_array(reader, statement->value);
  node term = as_scalar(reader, given, where + strlen("in "));
  forbid(reader, given, ON_RESULTS | (kinetic ? ON_SIGNALS : 0), where);
  if (potential && graph_depends(reader->graph, term, ON(VAR_RATE)))
    check_rate_factors(reader, term, given.place, ON_SIGNALS, "times a rate in `potential`");
  node_list *terms = kinetic ? &mechanism->kinetic : potential ? &mechanism->potential : &mechanism->dissipation;
  PUSH(mechanism->pool, *terms, term);
}

static void add_force(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value force = evaluate_array(reader, statement->left);
  value target = evaluate_array(reader, statement->value);
  force = as_shape(reader, force, target, "what the force acts on");
  forbid(reader, force, ON_RESULTS, "in a force");
  forbid(reader, target, ON_RESULTS | ON_SIGNALS, "as what a force acts on");
  bool moves = false;
  for (int i = 0; i < value_count(target); i++) {
    loads *loads = graph_depends(reader->graph, value_at(target, i), ON(VAR_RATE)) ? &mechanism->on_velocities
                                                                                   : &mechanism->on_positions;
    PUSH(mechanism->pool, loads->forces, value_at(force, i));
    PUSH(mechanism->pool, loads->targets, value_at(target, i));
    moves |= graph_depends(reader->graph, value_at(target, i), ON(VAR_COORDINATE) | ON(VAR_RATE));
  }
  /* A loop or a part may do this harmlessly, as when it applies a spring to both ends of each link and one end is
   * fixed. */
  if (!moves && !reader->loop_depth && !target.place.source->use)
    reader_refuse(reader, target.place, "this holds no coordinate, so a force on it does nothing");
}

/* Whether n is a multiple of a square, of a sum of squares or of a length. Its gradient vanishes wherever it is 0. */
static bool is_never_negative(graph *graph, node n) {
  node_record record = graph_at(graph, n);
  if (record.op == OP_NEG || (record.op == OP_MUL && graph_is_constant(graph, record.a))) n = record.b;
  return graph_depends(graph, n, ON(VAR_COORDINATE)) &&
         (graph_op(graph, n) == OP_NORM || graph_op(graph, expr_unary(graph, OP_SQRT, n)) == OP_NORM);
}

int add_rows(reader *reader, const statement *statement, value rows, const char *stem, int *unnamed) {
  mechanism *mechanism = reader->mechanism;
  graph *graph = reader->graph;
  bool is_friction = statement->kind == SAY_FRICTION;
  forbid(reader, rows, ON_RESULTS | ON_SIGNALS, is_friction ? "in the rate that friction acts on" : "in a constraint");
  if ((long)mechanism->constraints.count + value_count(rows) > LIMIT_UNKNOWNS)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, statement->place, "the constraints pass the limit of %d rows",
            LIMIT_UNKNOWNS);
  int name = statement->name == NO_NAME
                 ? name_of(reader, string_format(reader->scratch, "system.%s%d", stem, ++*unnamed))
                 : symbol_member_name(reader, statement);
  value multipliers = value_like(reader, rows);
  for (int i = 0; i < value_count(rows); i++) {
    constraint row = {entry_label(reader, name, rows, i, statement->place), value_at(rows, i),
                      is_friction || graph_depends(graph, value_at(rows, i), ON(VAR_RATE)) ? ROW_NONHOLONOMIC
                                                                                           : ROW_HOLONOMIC,
                      .inner = false};
    if (graph_depends(graph, row.value, ON(VAR_RATE)) && !check_rate_factors(reader, row.value, rows.place, 0, ""))
      reader_refuse(reader, rows.place, "the %s `%s` is not linear in the rates, so its force has no defined direction",
                    is_friction ? "slip of" : "constraint", row.label.name);
    if (is_never_negative(graph, row.value))
      reader_refuse(reader, rows.place,
                    "the constraint `%s` sets a square or a length to 0, where it has no gradient to push along\n"
                    "set the terms themselves to 0: y = 0 for y^2 = 0, and a = b for norm(a - b) = 0",
                    row.label.name);
    value_set(&multipliers, i, graph_variable(graph, VAR_MULTIPLIER, mechanism->constraints.count));
    PUSH(mechanism->pool, mechanism->constraints, row);
  }
  symbol_declare(reader, name, statement->kind, statement->place, multipliers);
  return name;
}

static void set_duration(reader *reader, value given) {
  reader->mechanism->duration = as_scalar(reader, given, "`duration`");
  forbid(reader, given, ON_CHANGING & ~ON(VAR_DISCRETE), "in `duration`");
}

static void add_stop(reader *reader, value given) {
  node condition = as_scalar(reader, given, "the condition");
  if (!given.is_condition) reader_refuse(reader, given.place, "`stop when` needs a condition, such as y < 0");
  reader->mechanism->stop = expr_or(reader->graph, reader->mechanism->stop, condition);
}

/* The error quotes the condition as it is written, on one line. */
static void add_requirement(reader *reader, const statement *statement) {
  value given = evaluate_array(reader, statement->value);
  if (!given.is_condition) reader_refuse(reader, given.place, "`require` needs a condition, such as m > 0");
  forbid_changing(reader, given, "in `require`, which is checked before the run");
  const source *source = statement->place.source;
  text message = {.pool = reader->scratch};
  text_add(&message, source->use ? string_format(reader->scratch, "`%s` requires", source->use) : "the model requires");
  for (const token *at = statement->first + 1; at->kind != TOKEN_LINE; at++)
    text_format(&message, "%s%.*s", at == statement->first + 1 || at->offset > at[-1].offset + at[-1].length ? " " : "",
                at->length, source->text + at->offset);
  node all_hold = NODE_ONE;
  for (int i = 0; i < value_count(given); i++) all_hold = expr_mul(reader->graph, all_hold, value_at(given, i));
  reader_spend(reader, message.count);
  mechanism_require(reader->mechanism, all_hold, statement->place, text_string(&message));
}

void state_physics(reader *reader, const statement *statement) {
  value target;
  switch (statement->kind) {
  case SAY_START:
    target = evaluate_array(reader, statement->left);
    set_start(reader, target, evaluate_array(reader, statement->value), statement->is_guess);
    break;
  case SAY_RATE:
    target = evaluate_array(reader, statement->left);
    set_rate(reader, target, evaluate_array(reader, statement->value));
    break;
  case SAY_BODY: declare_body(reader, statement); break;
  case SAY_JOINT: declare_joint(reader, statement); break;
  case SAY_GRAVITY: set_gravity(reader, evaluate_array(reader, statement->value)); break;
  case SAY_DRAW: add_drawing(reader, statement); break;
  case SAY_FORCE: add_force(reader, statement); break;
  case SAY_CONSTRAINT: add_constraint(reader, statement); break;
  case SAY_FRICTION: add_friction(reader, statement); break;
  case SAY_WHEN: open_when(reader, statement); break;
  case SAY_SET: add_reset(reader, statement); break;
  case SAY_DURATION: set_duration(reader, evaluate_array(reader, statement->value)); break;
  case SAY_STOP: add_stop(reader, evaluate_array(reader, statement->value)); break;
  case SAY_REQUIRE: add_requirement(reader, statement); break;
  default: add_energy(reader, statement);
  }
}
