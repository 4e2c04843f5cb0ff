/* From the names in a URDF file to names of the language. */
#include "base/text.h"
#include "lang/robot/robot.h"
#include "lang/typography.h"

typedef struct {
  robot_import *robot;
  names taken;
  LIST(const char *) owners; /* of each taken name: the file's name that it stands for */
  int_list suffixes;         /* likewise: the last number that was tried after it */
  LIST(const char *) changes;
} namer;

static bool is_digit(int code) { return code >= '0' && code <= '9'; }

static const char *spelling(pool *pool, const char *written) {
  text made = {.pool = pool};
  if (is_digit(*written)) text_add(&made, "_");
  for (int size = 0; *written; written += size) {
    int code = plain_character(written, &size);
    bool is_ligature = code >= 0xFB00 && code <= 0xFB04; /* which a model's text would spell as several letters */
    text_add_character(&made, (is_name_letter(code) && !is_ligature) || is_digit(code) ? code : '_');
  }
  return text_string(&made);
}

static int find(const namer *self, const char *name) { return names_find(&self->taken, name, (int)strlen(name)); }

static int take(namer *self, const char *name, const char *owner) {
  reader *reader = self->robot->reader;
  if (names_add(&self->taken, name, (int)strlen(name)) == self->owners.count) {
    PUSH(reader->scratch, self->owners, owner);
    PUSH(reader->scratch, self->suffixes, 1);
  }
  return name_of(reader, string_format(reader->scratch, "%s%s", self->robot->prefix, name));
}

/* `stem` is taken. */
static const char *with_suffix(namer *self, const char *stem) {
  int *suffix = &self->suffixes.items[find(self, stem)];
  const char *made = stem;
  while (find(self, made) >= 0) made = string_format(self->robot->reader->scratch, "%s_%d", stem, ++*suffix);
  return made;
}

/* Names that need no change choose first, then those that need no number. A link and a joint may have one name, as
 * they may in the file, since they have no member in common. */
enum { UNCHANGED, RESPELT, NUMBERED };

static int choose(namer *self, const char *written, int round) {
  pool *scratch = self->robot->reader->scratch;
  const char *name = spelling(scratch, written);
  if (round == UNCHANGED && strcmp(name, written) != 0) return NO_NAME;
  int old = find(self, name);
  if (old < 0 || strcmp(self->owners.items[old], written) == 0) return take(self, name, written);
  if (round != NUMBERED) return NO_NAME;
  name = with_suffix(self, name);
  PUSH(scratch, self->changes, string_format(scratch, "`%s` is `%s%s`", written, self->robot->prefix, name));
  return take(self, name, written);
}

static void warn_of_changes(const namer *self) {
  mechanism *mechanism = self->robot->reader->mechanism;
  text list = {.pool = self->robot->reader->scratch};
  for (int i = 0; i < self->changes.count; i++) text_add_listed(&list, self->changes.items[i], i, self->changes.count);
  if (list.count)
    PUSH(mechanism->pool, mechanism->warnings,
         string_format(mechanism->pool, "%s: names collide, so %s", self->robot->source->name, text_string(&list)));
}

void robot_choose_names(robot_import *robot) {
  static const char *const reserved[] = {"t", "system", "sweep"};
  pool *scratch = robot->reader->scratch;
  namer self = {robot, .taken.pool = scratch};
  for (int i = 0; i < COUNT_OF(reserved) && !*robot->prefix; i++) take(&self, reserved[i], "");
  int count = robot->links.count;
  RESERVE(scratch, self.owners, 2L * count);
  const urdf_link *links = robot->links.items;
  int *of_links = robot->link_names = NEW(scratch, int, count);
  int *of_joints = robot->joint_names = NEW(scratch, int, count);
  for (int k = 0; k < count; k++) of_links[k] = of_joints[k] = NO_NAME;
  for (int round = UNCHANGED; round <= NUMBERED; round++) {
    for (int k = 1; k < count; k++)
      if (of_joints[k] == NO_NAME) of_joints[k] = choose(&self, links[k].joint.name, round);
    for (int k = 0; k < count; k++)
      if (of_links[k] == NO_NAME) of_links[k] = choose(&self, links[k].name, round);
  }
  of_joints[0] = of_links[0];
  for (int k = 1; k < count; k++)
    if (of_joints[k] == of_links[0])
      of_joints[0] = take(&self, with_suffix(&self, spelling(scratch, links[0].name)), "");
  warn_of_changes(&self);
}
