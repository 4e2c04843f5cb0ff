/* Derives the model of inverse dynamics. */
#include "study/control/inverse.h"

#include "base/text.h"
#include "expr/build.h"
#include "mech/balance.h"
#include "study/control/asking.h"

static const double track_scale = 1e-6; /* the "/1e6" in the rows' names */

typedef struct {
  string_list tracks;
  int_list inputs;
} editing;

static void free_inputs(mechanism *mechanism, inversion *made) {
  for (int side = 0; side < 2; side++) {
    for (int k = 0; k < made->inputs.count; k++) {
      input *each = &mechanism->inputs.items[made->inputs.items[k]];
      node *limit = side ? &each->high : &each->low;
      PUSH(mechanism->pool, made->limits,
           *limit != NO_NODE ? *limit : graph_constant(mechanism->graph, side ? INFINITY : -INFINITY));
      *limit = each->period = NO_NODE;
    }
  }
}

/* Roll and yaw jump by a turn at +-pi. So a track that sets one equal to something holds but for whole turns. */
static node within_a_turn(const mechanism *mechanism, node row) {
  graph *graph = mechanism->graph;
  node_record record = graph_at(graph, graph_without_sign(graph, row));
  if (record.op != OP_ADD && record.op != OP_SUB) return row;
  node sides[] = {graph_without_sign(graph, record.a), graph_without_sign(graph, record.b)};
  for (const body *each = mechanism->bodies.items; each < END_OF(mechanism->bodies); each++)
    for (int i = 0; i < 3; i += 2)
      if (sides[0] == each->rpy.at[i] || sides[1] == each->rpy.at[i]) {
        node sine = expr_unary(graph, OP_SIN, row);
        return expr_binary(graph, OP_ATAN2, sine, expr_unary(graph, OP_COS, row));
      }
  return row;
}

/* Adds the tracks as constraints. A track may repeat another constraint: where there are more tracks than inputs or
 * freedoms, or where a `motion` meets it already. The least multipliers would then put a part of that constraint's
 * force on the track. So such tracks are scaled by `track_scale`, which makes that part its square. */
static void add_tracks(cdae_model *model, string_list tracks, inversion *made) {
  mechanism *mechanism = model->scope->mechanism;
  source_list *texts = &model->recipe.texts;
  for (int i = 0; i < tracks.count; i++)
    PUSH(model->pool, *texts,
         (source){.name = "<track>",
                  .text = string_format(model->pool, "constraint %s", tracks.items[i]),
                  .folder = model->scope->folder});
  int first = mechanism->constraints.count;
  read_recipe(model->scope, &(recipe){.texts = {texts->items + texts->count - tracks.count, tracks.count, 0}});
  made->track_rows = mechanism->constraints.count - first;
  for (int j = first; j < mechanism->constraints.count; j++)
    if (mechanism->constraints.items[j].holds != ROW_ALWAYS)
      fail_at(pool_trap(model->pool), CDAE_ERROR_USAGE, mechanism->constraints.items[j].label.place,
              "a track is an equation that always holds");
  first -= balances_give_way(mechanism, first);
  int count = mechanism->constraints.count;
  for (int j = 0; j < count; j++) made->firm_rows += mechanism->constraints.items[j].holds != ROW_BY_FORCE;
  bool shrinks = made->track_rows > made->inputs.count || made->firm_rows > mechanism->coordinates.count ||
                 mechanism->motions.count > 0;
  made->track_scale = shrinks ? track_scale : 1;
  for (constraint *row = mechanism->constraints.items + first; row < mechanism->constraints.items + count; row++) {
    const char *track = row->label.place.source->text + strlen("constraint ");
    const char *entry = row->label.name + strcspn(row->label.name, "[");
    row->label.name =
        *entry || shrinks ? string_format(mechanism->pool, "(%s)%s%s", track, entry, shrinks ? "/1e6" : "") : track;
    if (row->kind == ROW_HOLONOMIC) row->value = within_a_turn(mechanism, row->value);
    if (shrinks) row->value = expr_scale(mechanism->graph, track_scale, row->value);
    row->hidden = true;
  }
}

static void edit(cdae_model *model, void *argument) {
  const editing *editing = argument;
  const mechanism was = *model->scope->mechanism;
  mechanism *mechanism = model->scope->mechanism;
  inversion *made = NEW(model->pool, inversion, 1);
  model->study = made;
  model->attach = inverse_attach;
  made->inputs = editing->inputs;
  UNSHARE(model->pool, made->inputs);
  UNSHARE(model->pool, mechanism->inputs);
  UNSHARE(model->pool, mechanism->coordinates);
  UNSHARE(model->pool, mechanism->derived_values);
  free_inputs(mechanism, made);
  add_tracks(model, editing->tracks, made);
  for (int i = 0; i < mechanism->coordinates.count; i++)
    mechanism->coordinates.items[i].position.held = mechanism->coordinates.items[i].rate.held = false;
  for (int k = 0; k < mechanism->derived_values.count; k++) mechanism->derived_values.items[k].start.held = false;
  inverse_reduce_index(&was, mechanism, made);
}

cdae_model *inverse_build(pool *scratch, const cdae_model *model, const char *tracks, const char *free_names) {
  trap *trap = pool_trap(scratch);
  editing editing = {.tracks = tracks_of(scratch, tracks)};
  if (editing.tracks.count == 0)
    fail(trap, CDAE_ERROR_USAGE, "inverse dynamics needs a motion to follow: a track, such as `x = sin(t)`");
  editing.inputs = inputs_named(scratch, model, free_names);
  cdae_error error;
  cdae_model *made = model_build(&model->recipe, &(model_edit){model, edit, .user = &editing}, &error);
  if (!made) fail_with(trap, &error);
  return made;
}
