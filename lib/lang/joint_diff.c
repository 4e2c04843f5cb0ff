/* `diff` by a joint's angle or slide, and the refusal of one that the variables named do not settle. */
#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"
#include "mech/probe.h"
#include "mech/screws.h"

/* At a fork, a probe may take a way on which the variable is locked, so a refusal needs several to agree. */
enum { PROBES = 3 };

/* The shares of a derivative that may be left unsettled. A probe closes the joints to rounding, but the stages of a
 * step leave them further open. */
static const double probed_doubt = 1e-6;
static const double running_doubt = 1e-3;

/* Too small to change a sum, and large enough for its powers not to underflow. */
static const double negligible = 1e-100;

/* A derivative by a joint, which can be judged only when all the joints and parameters are known. */
struct joint_diff {
  int coordinate;
  bool holds_others; /* of its loops */
  place place;
  int known_bodies, members;
  int *carriers;    /* of the known bodies: a joint or UNCARRIED */
  node_list doubts; /* in loops: the misfit; each screw's idle speed; then each entry's idle change and its reach */
  int_list screws;  /* their joints */
};

/* Whether f holds a body, or an angle or a slide other than `own`. If not, the mechanism does not matter. */
static bool holds_other_parts(reader *reader, value f, int own) {
  walk walk = {.pool = reader->scratch, .mask = ON_MOTION};
  walk_from(&walk, reader->graph, f.items ? f.items : &f.scalar, value_count(f));
  reader_spend(reader, walk.order.count);
  for (int k = 0; k < walk.order.count; k++) {
    node_record each = graph_at(reader->graph, walk.order.items[k]);
    if (each.op == OP_VARIABLE && each.b != own && reader->mechanism->coordinates.items[each.b].role != ROLE_PLAIN)
      return true;
  }
  return false;
}

static int joint_index(const reader *reader, const joint *joint) {
  return (int)(joint - reader->mechanism->joints.items);
}

static int carrier_of(const reader *reader, const branch *branch, int body) {
  int member = branch->carriers[body];
  return member == UNCARRIED ? UNCARRIED : joint_index(reader, branch->members.items[member].joint);
}

static branch branch_at(reader *reader, pool *pool, int coordinate) {
  reader_spend(reader, reader->mechanism->joints.count + reader->mechanism->bodies.count);
  return branch_of(pool, reader->mechanism, joint_of_coordinate(reader->mechanism, coordinate));
}

static struct joint_diff *note_diff(reader *reader, const joint_motion *motion, int coordinate, const bool *named,
                                    place place) {
  struct joint_diff made = {coordinate, .place = place, .known_bodies = reader->mechanism->bodies.count,
                            .members = motion->branch.members.count};
  made.carriers = NEW(reader->pool, int, made.known_bodies);
  for (int i = 0; i < made.known_bodies; i++) made.carriers[i] = carrier_of(reader, &motion->branch, i);
  if (branch_has_loops(&motion->branch)) PUSH(reader->pool, made.doubts, motion->misfit);
  for (int k = 0; k < motion->screws.count && made.doubts.count; k++) {
    const screw *each = &motion->screws.items[k];
    made.holds_others |= each->coordinate >= 0 && each->coordinate != coordinate && named[each->coordinate];
    PUSH(reader->pool, made.screws, joint_index(reader, motion->branch.members.items[each->member].joint));
    PUSH(reader->pool, made.doubts,
         each->turns ? each->idle_speed : expr_div(reader->graph, each->idle_speed, motion->length));
  }
  PUSH(reader->pool, reader->joint_diffs, made);
  return &LAST(reader->joint_diffs);
}

/* 1 while the square of a doubt is a small share of the square of its scale, and else NaN. It holds no switch. */
static node one_unless_doubtful(graph *graph, node doubt, node scale) {
  node room = expr_sub(graph, expr_scale(graph, running_doubt * running_doubt, scale), doubt);
  node root = expr_unary(graph, OP_SQRT, expr_add(graph, room, graph_constant(graph, negligible)));
  return expr_add(graph, NODE_ONE, expr_scale(graph, negligible, root));
}

/* Makes each derivative NaN where the named variables do not settle it, as at a dead centre. */
static void guard_column(reader *reader, pool *pool, const joint_motion *motion, tangent *in_time, value f,
                         node *column, node_list *doubts) {
  graph *graph = reader->graph;
  tangent *idling = joint_motion_tangent(pool, motion, true, in_time);
  node closes = one_unless_doubtful(graph, motion->misfit, NODE_ONE);
  for (int i = 0; i < value_count(f); i++) {
    node change = tangent_of(idling, value_at(f, i));
    node felt = expr_mul(graph, change, change);
    node reach = joint_motion_reach(pool, motion, idling, value_at(f, i));
    PUSH(reader->pool, *doubts, felt);
    PUSH(reader->pool, *doubts, reach);
    column[i] = expr_mul(graph, column[i], expr_mul(graph, closes, one_unless_doubtful(graph, felt, reach)));
  }
}

node *diff_along_joint(reader *reader, pool *pool, value f, node by, const bool *named, place place) {
  const mechanism *mechanism = reader->mechanism;
  node_record variable = graph_at(reader->graph, by);
  if (variable.op != OP_VARIABLE || !graph_depends(reader->graph, by, ON_MOTION)) return NULL;
  if (!joint_of_coordinate(mechanism, variable.b) || !holds_other_parts(reader, f, variable.b)) return NULL;
  branch branch = branch_at(reader, pool, variable.b);
  reader_spend(reader, (long)branch.members.count * branch.members.count * branch.members.count);
  joint_motion motion = joint_motion_of(pool, mechanism, branch, by, named);
  struct joint_diff *noted = note_diff(reader, &motion, variable.b, named, place);
  tangent *in_time = NULL;
  for (int i = 0; i < value_count(f); i++)
    if (graph_depends(reader->graph, value_at(f, i), ON_MOTION & ~ON(VAR_COORDINATE) & ~ON(variable.a)))
      in_time = reader->in_time;
  tangent *along = joint_motion_tangent(pool, &motion, false, in_time);
  node *column = NEW(pool, node, value_count(f));
  for (int i = 0; i < value_count(f); i++) column[i] = tangent_of(along, value_at(f, i));
  if (branch_has_loops(&branch)) guard_column(reader, pool, &motion, in_time, f, column, &noted->doubts);
  return column;
}

static void refuse_outdated(reader *reader, const struct joint_diff *diff) {
  pool *own = pool_child(reader->pool);
  const char *name = joint_of_coordinate(reader->mechanism, diff->coordinate)->label.name;
  branch branch = branch_at(reader, own, diff->coordinate);
  if (branch.members.count != diff->members)
    reader_refuse(reader, diff->place,
                  "a later joint puts `%s` in a new closed loop\ndeclare the joints before this diff", name);
  for (int i = 0; i < diff->known_bodies; i++)
    if (carrier_of(reader, &branch, i) != diff->carriers[i])
      reader_refuse(reader, diff->place,
                    "a later joint changes which bodies `%s` carries\ndeclare the joints before this diff", name);
  pool_free(own);
}

/* `doubts` holds the values of the diff's. */
static bool is_locked(const double *doubts) { return doubts[0] > probed_doubt * probed_doubt; }

static bool is_loose(const struct joint_diff *diff, const double *doubts) {
  for (int k = 1 + diff->screws.count; k < diff->doubts.count; k += 2)
    if (doubts[k] > probed_doubt * probed_doubt * doubts[k + 1]) return true;
  return false;
}

static _Noreturn void refuse_unsettled(reader *reader, const struct joint_diff *diff, const double *doubts) {
  const mechanism *mechanism = reader->mechanism;
  const char *name = mechanism->coordinates.items[diff->coordinate].label.name;
  if (is_locked(doubts) && diff->holds_others)
    reader_refuse(reader, diff->place,
                  "diff cannot move `%s` and hold the other variables named, since a closed loop ties them together\n"
                  "name only as many as the loop has freedoms",
                  name);
  if (is_locked(doubts))
    reader_refuse(reader, diff->place, "diff cannot move `%s`, since its closed loop locks it", name);
  int_list loose = {0};
  for (int k = 0; k < diff->screws.count; k++)
    if (fabs(doubts[1 + k]) > probed_doubt && (!loose.count || LAST(loose) != diff->screws.items[k]))
      PUSH(reader->pool, loose, diff->screws.items[k]);
  text joints = {.pool = reader->pool};
  for (int k = 0; k < loose.count; k++)
    text_add_listed(&joints, mechanism->joints.items[loose.items[k]].label.name, k, loose.count);
  bool constrained = false;
  for (int j = 0; j < mechanism->constraints.count; j++) constrained |= !mechanism->constraints.items[j].inner;
  reader_refuse(reader, diff->place,
                "the variables named do not fix the motion of the closed loop with `%s`: it can still move at %s, "
                "and that changes this expression\nname one angle or slide for each freedom, as in diff(f, [a, b])%s",
                name, text_string(&joints), constrained ? "; diff follows joints, but no `constraint`" : "");
}

/* Refuses a derivative that is unsettled in every state probed. Where no state is found, its NaN has to tell. */
static void probe_loops(reader *reader) {
  const struct joint_diff *diffs = reader->joint_diffs.items;
  pool *own = pool_child(reader->pool);
  node_list roots = {0};
  for (int k = 0; k < reader->joint_diffs.count; k++)
    for (int i = 0; i < diffs[k].doubts.count; i++) PUSH(own, roots, diffs[k].doubts.items[i]);
  bool *settled = NEW(own, bool, reader->joint_diffs.count);
  const struct joint_diff *suspect = NULL;
  const double *evidence = NULL;
  uint64_t seed = 1;
  for (int probe = 0; probe < PROBES && roots.count; probe++) {
    const double *doubts = probe_mechanism(own, reader->mechanism, roots.items, roots.count, &seed);
    if (!doubts) continue;
    suspect = NULL;
    for (int k = 0; k < reader->joint_diffs.count; doubts += diffs[k++].doubts.count) {
      settled[k] |= !diffs[k].doubts.count || !(is_locked(doubts) || is_loose(&diffs[k], doubts));
      if (!settled[k] && !suspect) suspect = &diffs[k], evidence = doubts;
    }
    if (!suspect) break;
  }
  if (suspect) refuse_unsettled(reader, suspect, evidence);
  pool_free(own);
}

void check_joint_diffs(reader *reader) {
  for (int k = 0; k < reader->joint_diffs.count; k++) refuse_outdated(reader, &reader->joint_diffs.items[k]);
  probe_loops(reader);
}
