/* Derives the model of inverse dynamics. */
#include "study/control/inverse.h"

#include "base/text.h"
#include "expr/build.h"
#include "study/control/asking.h"

typedef struct {
  const recipe *recipe;
  string_list tracks;
  int_list inputs;
  inversion *made;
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

/* Tracks beyond the inputs or the freedoms repeat some constraint, as may one that a motion meets. The least
 * multipliers would then put a part of its force on them. On rows that are a million times smaller, that part is 1e-12.
 */
static void adopt_tracks(mechanism *mechanism, const editing *editing) {
  inversion *made = editing->made;
  constraint *rows = mechanism->constraints.items;
  int count = mechanism->constraints.count;
  while (made->track_rows < count &&
         extension_index(editing->recipe, editing->tracks.count, &rows[count - 1 - made->track_rows].label) >= 0)
    made->track_rows++;
  bool shrinks =
      made->track_rows > made->inputs.count || count > mechanism->coordinates.count || mechanism->motions.count > 0;
  for (constraint *row = rows + count - made->track_rows; row < rows + count; row++) {
    const char *track = editing->tracks.items[extension_index(editing->recipe, editing->tracks.count, &row->label)];
    const char *entry = row->label.name + strcspn(row->label.name, "[");
    row->label.name = *entry || shrinks
                          ? string_format(mechanism->pool, "(%s)%s%s", track, entry, shrinks ? "/1e6" : "")
                          : string_format(mechanism->pool, "%s", track);
    if (shrinks) row->value = expr_scale(mechanism->graph, 1e-6, row->value);
    row->hidden = true;
  }
}

static void edit(mechanism *mechanism, void *argument) {
  editing *editing = argument;
  inversion *made = editing->made = NEW(mechanism->pool, inversion, 1);
  for (int k = 0; k < editing->inputs.count; k++) PUSH(mechanism->pool, made->inputs, editing->inputs.items[k]);
  free_inputs(mechanism, made);
  adopt_tracks(mechanism, editing);
  for (int i = 0; i < mechanism->coordinates.count; i++)
    mechanism->coordinates.items[i].position.held = mechanism->coordinates.items[i].rate.held = false;
  for (int k = 0; k < mechanism->derived_values.count; k++) mechanism->derived_values.items[k].start.held = false;
}

cdae_model *inverse_build(pool *scratch, const cdae_model *model, const char *tracks, const char *free_names) {
  trap *trap = pool_trap(scratch);
  editing editing = {.tracks = tracks_of(scratch, tracks)};
  if (editing.tracks.count == 0)
    fail(trap, CDAE_ERROR_USAGE, "inverse dynamics needs a motion to follow: a track, such as `x = sin(t)`");
  editing.inputs = inputs_named(scratch, model, free_names);
  string_list statements = {0};
  for (int i = 0; i < editing.tracks.count; i++)
    PUSH(scratch, statements, string_format(scratch, "constraint %s", editing.tracks.items[i]));
  recipe extended = recipe_extended(scratch, model, "<track>", statements);
  editing.recipe = &extended;
  cdae_error error;
  cdae_model *made = model_build_edited(&extended, edit, &editing, &error);
  if (!made) fail_with(trap, &error);
  made->study = editing.made;
  made->attach = inverse_attach;
  return made;
}
