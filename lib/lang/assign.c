/* Applies NAME=EXPR from outside the model's text: from --set, or from the builder. */
#include "base/text.h"
#include "lang/reader.h"

enum { LARGEST_INDEX = 1000000000 }; /* fits an int */

/* The whole name that the left side spells: N, N[2] or w[2].N. NO_NAME if it is anything else. */
static int spelt_name(reader *reader, expression left) {
  if (left.code[0].action != DO_NAME) return NO_NAME;
  int name = left.code[0].name;
  for (const instruction *in = left.code + 1, *end = left.code + left.length; in < end; in++) {
    if (in->action == DO_MEMBER) {
      name = name_of(reader,
                     string_format(reader->scratch, "%s.%s", name_text(reader, name), name_text(reader, in->name)));
      continue;
    }
    const instruction *number = in++;
    bool is_negative = in < end && in->action == DO_NEGATE;
    in += is_negative;
    if (number->action != DO_NUMBER || in == end || in->action != DO_INDEX || number->number > LARGEST_INDEX)
      return NO_NAME;
    name = name_with_index(reader, name, (int)(is_negative ? -number->number : number->number));
  }
  return name;
}

const statement *assignment_to_constant(reader *reader, int name) {
  const statement *last = NULL;
  for (int i = 0; i < reader->assignments.count; i++) {
    statement *each = &reader->assignments.items[i];
    if (each->is_guess || spelt_name(reader, each->left) != name) continue;
    each->kind = SAY_CONST; /* tells apply_assignment that it has been applied */
    last = each;
  }
  return last;
}

static void set_parameter(reader *reader, value target, value given) {
  given = as_shape(reader, given, target, "the parameter");
  forbid(reader, given, ON_CHANGING, "in a parameter, which is constant in a run");
  for (int i = 0; i < value_count(target); i++) {
    parameter *entry = &reader->mechanism->parameters.items[graph_at(reader->graph, value_at(target, i)).b];
    entry->value = value_at(given, i);
    entry->label.place = given.place;
  }
}

static bool all_of_kind(const reader *reader, value target, variable_kind kind) {
  for (int i = 0; i < value_count(target); i++)
    if (!graph_is_variable(reader->graph, value_at(target, i), kind)) return false;
  return true;
}

void apply_assignment(reader *reader, const statement *assignment) {
  if (assignment->kind == SAY_CONST) return;
  const symbol *named = symbol_find(reader, assignment->name);
  if (!named) refuse_unknown_name(reader, assignment->name, assignment->place, false);
  value target = evaluate_array(reader, assignment->left);
  reader->takes_noise = all_of_kind(reader, target, VAR_INPUT);
  value given = evaluate_array(reader, assignment->value);
  if (target.member) named = target.member;
  const char *name = name_text(reader, named->name);
  if (named->kind == SAY_CONST)
    reader_refuse(reader, assignment->place, "`%s` is a `const`: it is set as a whole, with `=`", name);
  bool is_parameter = all_of_kind(reader, target, VAR_PARAMETER);
  bool is_input = all_of_kind(reader, target, VAR_INPUT);
  bool has_start = all_of_kind(reader, target, VAR_COORDINATE) || all_of_kind(reader, target, VAR_RATE) ||
                   map_get(&reader->derived_values, value_at(target, 0)) != NO_NODE;
  if (named->is_argument && !has_start)
    reader_refuse(
        reader, assignment->place,
        "`%s` is an argument, which cannot be set\nset what its `use` passes, or add to the part: param %s = %s", name,
        strrchr(name, '.') + 1, strrchr(name, '.') + 1);
  if (named->kind == SAY_LET && !has_start)
    reader_refuse(reader, assignment->place, "`%s` is a `let`, which cannot be set\ndeclare it as a `param`", name);
  if ((is_parameter || is_input) && assignment->is_guess)
    reader_refuse(reader, assignment->place, "only a start can be a guess; set `%s` with `=`", name);
  if (is_parameter)
    set_parameter(reader, target, given);
  else if (is_input)
    set_law(reader, target, given);
  else
    set_start(reader, target, given, assignment->is_guess);
}
