/* Matches the arguments of a body, a joint or a part, which go in order or by name. */
#include "base/text.h"
#include "lang/reader.h"

static int argument_count(const signature *signature) {
  int count = 0;
  while (signature->arguments[count]) count++;
  return count;
}

static const char *argument_list(reader *reader, const signature *signature) {
  int count = argument_count(signature);
  if (count == 0) return string_format(reader->scratch, "\n%s takes no arguments", signature->name);
  text list = {.pool = reader->scratch};
  for (int i = 0; i < count; i++) text_add_listed(&list, signature->arguments[i], i, count);
  return string_format(reader->scratch, "\nthe arguments of %s are %s", signature->name, text_string(&list));
}

static int argument_position(reader *reader, const signature *signature, const value *given) {
  const char *name = name_text(reader, given->keyword);
  for (int i = 0; signature->arguments[i]; i++)
    if (strcmp(signature->arguments[i], name) == 0) return i;
  reader_refuse(reader, given->place, "%s has no argument `%s`%s", signature->name, name,
                argument_list(reader, signature));
}

static bool is_optional(const signature *signature, const char *argument) {
  for (int i = 0; signature->optional[i]; i++)
    if (strcmp(signature->optional[i], argument) == 0) return true;
  return false;
}

const value **match_arguments(reader *reader, const statement *statement, const signature *signature) {
  const value *given = evaluate_arguments(reader, statement->value);
  int count = argument_count(signature);
  reader_spend(reader, (long)count * count / 8);
  const value **matched = NEW(reader->scratch, const value *, count);
  bool named = false;
  for (int i = 0; i < statement->value.code[statement->value.length - 1].count; i++) {
    bool has_name = given[i].keyword != NO_NAME;
    if (named && !has_name)
      reader_refuse(reader, given[i].place, "this argument follows a named one, so it needs its name too%s",
                    argument_list(reader, signature));
    if (!has_name && !signature->arguments[i])
      reader_refuse(reader, given[i].place, "this argument is one too many%s", argument_list(reader, signature));
    named = has_name;
    int position = named ? argument_position(reader, signature, &given[i]) : i;
    if (matched[position]) reader_refuse(reader, given[i].place, "`%s` is given twice", signature->arguments[position]);
    matched[position] = &given[i];
  }
  for (int i = 0; signature->arguments[i]; i++)
    if (!matched[i] && !is_optional(signature, signature->arguments[i]))
      reader_refuse(reader, statement->place, "`%s` needs `%s`%s", name_text(reader, statement->name),
                    signature->arguments[i], argument_list(reader, signature));
  return matched;
}
