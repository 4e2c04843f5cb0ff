/* What a name means inside a use. Scope is lexical: a part sees its own names, and then those that were declared before
 * its definition. All symbols lie in one table, under their whole names. */
#include "base/limits.h"
#include "base/text.h"
#include "lang/parts.h"
#include <limits.h>

static const char part_mark[] = "part "; /* no name that can be typed has a space */

static bool is_use(const passage *passage) { return passage && passage->name != NO_NAME; }

/* Returns the length of USE.NAME, and writes it unless it passes the limit. */
static int join(const reader *reader, const passage *use, int name, char whole[LIMIT_NAME_BYTES]) {
  const char *prefix = name_text(reader, use->name), *word = name_text(reader, name);
  size_t first = strlen(prefix), second = strlen(word);
  if (first + 1 + second <= LIMIT_NAME_BYTES) {
    COPY(whole, prefix, first);
    whole[first] = '.';
    COPY(whole + first + 1, word, second);
  }
  return (int)(first + 1 + second);
}

int name_in_use(reader *reader, int name, place place) {
  if (!is_use(reader->passage)) return name;
  char whole[LIMIT_NAME_BYTES];
  int length = join(reader, reader->passage, name, whole);
  if (length > LIMIT_NAME_BYTES)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, place,
            "with the names of its uses, this name is longer than the limit of %d bytes", LIMIT_NAME_BYTES);
  reader_spend(reader, length / 8);
  return names_add(&reader->scope->names, whole, length);
}

const char *name_within(const reader *reader, int name) {
  const char *whole = name_text(reader, name);
  for (const passage *use = reader->passage; is_use(use); use = use->home) {
    size_t length = strlen(name_text(reader, use->name));
    if (strncmp(whole, name_text(reader, use->name), length) == 0 && whole[length] == '.') return whole + length + 1;
  }
  return whole;
}

int name_of_part(reader *reader, int name) {
  return name_of(reader, string_format(reader->scratch, "%s%s", part_mark, name_text(reader, name)));
}

static const symbol *own_symbol(const reader *reader, const passage *use, int name) {
  char whole[LIMIT_NAME_BYTES];
  int length = join(reader, use, name, whole);
  int found = length > LIMIT_NAME_BYTES ? -1 : names_find(&reader->scope->names, whole, length);
  return found < 0 ? NULL : symbol_find(reader, found);
}

/* Sets `late` if it passes over a symbol that was declared too late to be seen. */
static const symbol *look_up(const reader *reader, int name, place place, const symbol **late) {
  int horizon = INT_MAX;
  /* The value that --set gives to a part's `const` is read within the use, but is written outside it. */
  const passage *innermost = place.source && place.source->use ? reader->passage : NULL;
  for (const passage *use = innermost; is_use(use); horizon = use->horizon, use = use->home) {
    const symbol *found = own_symbol(reader, use, name);
    if (found && found->order < horizon) return found;
    if (found) *late = found;
  }
  const symbol *found = symbol_find(reader, name);
  /* A model's own `pi` or `norm` must not change the standard library. */
  if (!found || (place.source && place.source->is_standard && !found->place.source->is_standard)) return NULL;
  if (found->order < horizon) return found;
  *late = found;
  return NULL;
}

const symbol *symbol_seen(const reader *reader, int name, place place) {
  const symbol *late = NULL;
  return look_up(reader, name, place, &late);
}

void refuse_out_of_sight(reader *reader, int name, place place) {
  const symbol *late = NULL;
  const char *text = name_text(reader, name);
  if (!look_up(reader, name, place, &late) && late)
    reader_refuse(reader, place, "`%s` is not declared before this part, but on line %d of %s\n%s", text,
                  place_line(late->place), late->place.source->name,
                  late->kind == SAY_PART ? "a part sees only earlier parts, so that none uses itself by way of another"
                                         : "declare it before the part, or pass it as an argument");
  if (symbol_seen(reader, name_of_part(reader, name), place))
    reader_refuse(reader, place, "`%s` is a part, not a value\nas in: use x = %s(...)", text, text);
  for (int other = 0; other < reader->scope->symbols.count && !is_use(reader->passage); other++) {
    const symbol *each = symbol_find(reader, other);
    const char *whole = name_text(reader, other), *last = strrchr(whole, '.');
    if (each && each->place.source && each->place.source->use && each->kind <= SAY_OUTPUT && !each->is_argument &&
        last && strcmp(last + 1, text) == 0)
      reader_refuse(reader, place, "`%s` is not declared\noutside a part, its names follow that of the use, as in %s",
                    text, whole);
  }
}

/* `param k = k` makes a parameter of an argument. Any other second declaration would drop what the use has passed. */
void check_restated_argument(const reader *reader, const symbol *argument, place place) {
  const statement *running = reader->running;
  for (int i = 0; i < running->value.length && running->name == argument->name && !reader->loop_depth; i++) {
    const instruction *in = &running->value.code[i];
    if (in->action == DO_NAME && running->kind <= SAY_OUTPUT && symbol_seen(reader, in->name, in->place) == argument)
      return;
  }
  const char *word = name_within(reader, argument->name);
  reader_refuse(
      reader, place,
      "`%s` is already declared, as an argument of this part\nto make a parameter of it, write: param %s = %s", word,
      word, word);
}
