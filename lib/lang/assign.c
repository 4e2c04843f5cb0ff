/* Applies NAME=EXPR from outside the model's text: from --set, or from the builder. */
#include "lang/reader.h"

enum { LARGEST_INDEX = 1000000000 }; /* fits an int */

/* Whether the left side is the constant `name` as a whole: N, or N[2] of a family. */
static bool assigns(reader *reader, const statement *assignment, int name) {
  const instruction *code = assignment->left.code;
  int named = assignment->name;
  if (code[0].action != DO_NAME || assignment->left.length % 2 == 0) return false;
  for (int i = 1; i < assignment->left.length; i += 2) {
    if (code[i].action != DO_NUMBER || code[i + 1].action != DO_INDEX || code[i].number > LARGEST_INDEX) return false;
    named = name_with_index(reader, named, (int)code[i].number);
  }
  return named == name;
}

const statement *assignment_to_constant(reader *reader, int name) {
  const statement *last = NULL;
  for (int i = 0; i < reader->assignments.count; i++) {
    statement *each = &reader->assignments.items[i];
    if (each->is_guess || !assigns(reader, each, name)) continue;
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
  const char *name = name_text(reader, assignment->name);
  if (!named) refuse_unknown_name(reader, assignment->name, assignment->place, false);
  value target = evaluate_array(reader, assignment->left);
  value given = evaluate_array(reader, assignment->value);
  if (named->kind == SAY_CONST)
    reader_refuse(reader, assignment->place, "`%s` is a `const`: it is set as a whole, with `=`", name);
  bool is_parameter = all_of_kind(reader, target, VAR_PARAMETER);
  bool is_input = all_of_kind(reader, target, VAR_INPUT);
  bool has_start = all_of_kind(reader, target, VAR_COORDINATE) || all_of_kind(reader, target, VAR_RATE) ||
                   map_get(&reader->derived_values, value_at(target, 0)) != NO_NODE;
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
