#include "base/limits.h"
#include "base/text.h"
#include "lang/parts.h"
#include "lang/typography.h"

void reader_refuse(const reader *reader, place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(pool_trap(reader->pool), CDAE_ERROR_MODEL, place, format, arguments);
}

void reader_spend(reader *reader, long work) {
  reader->work += work;
  if (reader->work > LIMIT_READING_WORK)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, reader->place,
            "reading the model passes the limit of %d operations", LIMIT_READING_WORK);
}

const char *name_text(const reader *reader, int name) { return reader->scope->names.list.items[name]; }

int name_of(reader *reader, const char *text) { return names_add(&reader->scope->names, text, (int)strlen(text)); }

int name_with_index(reader *reader, int name, int index) {
  return name_of(reader, string_format(reader->scratch, "%s[%d]", name_text(reader, name), index));
}

symbol *symbol_find(const reader *reader, int name) {
  return name < reader->scope->symbols.count ? reader->scope->symbols.items[name] : NULL;
}

void refuse_reserved(const reader *reader, int name, place place) {
  const char *text = name_text(reader, name);
  if (strcmp(text, "t") == 0 || strcmp(text, "system") == 0 || strcmp(text, "sweep") == 0)
    reader_refuse(reader, place, "`%s` is reserved; choose another name", text);
}

symbol *symbol_declare(reader *reader, int name, statement_kind kind, place place, value value) {
  const char *text = name_text(reader, name);
  refuse_reserved(reader, name, place);
  const symbol *old = symbol_find(reader, name);
  int order = old ? old->order : ++reader->declarations;
  if (old && old->is_argument) {
    check_restated_argument(reader, old, place);
    old = NULL;
  }
  if (old && old->place.source == place.source && old->place.offset == place.offset)
    reader_refuse(reader, place, "`%s` is declared again in each pass of the loop\n%s", text,
                  kind >= SAY_PARAM && kind <= SAY_MOTION ? "declare an array before the loop, and index it"
                                                          : "give each member its own index, as in name[k]");
  if (old)
    reader_refuse(reader, place, "`%s` is already declared, on line %d of %s", text, place_line(old->place),
                  old->place.source->name);

  bool is_family = value.kind == VALUE_GROUP && value.name == name;
  bool local = (kind == SAY_FOR || (reader->loop_depth && (kind == SAY_LET || kind == SAY_CONST))) && !is_family &&
               text[strlen(text) - 1] != ']';
  if (local) PUSH(reader->pool, reader->local_names, name);
  pool *pool = local ? reader->pool : reader->mechanism->pool; /* the others last as long as the scope */
  while (reader->scope->symbols.count <= name) PUSH(reader->mechanism->pool, reader->scope->symbols, NULL);
  if (value.items) value.items = CLONE(pool, node, value.items, value_count(value));
  value.keyword = NO_NAME;
  value.member = NULL;
  symbol *made = NEW(pool, symbol, 1);
  *made = (symbol){
      .kind = kind, .place = place, .value = value, .argument_count = -1, .lowest = 1, .name = name, .order = order};
  return reader->scope->symbols.items[name] = made;
}

/* Whether two kinds of statement may declare members of one family. A `let` may join a family of bodies or joints, as
 * in `let link[0] = ground`. */
static bool share_families(statement_kind a, statement_kind b) {
  return a == b || (a == SAY_LET && b >= SAY_BODY) || (b == SAY_LET && a >= SAY_BODY);
}

int symbol_member_name(reader *reader, const statement *statement) {
  int name = statement->name;
  for (int i = 0; i < statement->subscript_count; i++) {
    int index = as_whole(reader, evaluate(reader, statement->subscripts[i]), "an index");
    symbol *family = symbol_find(reader, name);
    if (!family || family->value.kind != VALUE_GROUP || !share_families(family->kind, statement->kind) ||
        family->lowest > family->highest) {
      family = symbol_declare(reader, name, statement->kind, statement->place, value_group(reader, name));
      family->lowest = family->highest = index;
    }
    if (index < family->lowest) family->lowest = index;
    if (index > family->highest) family->highest = index;
    name = name_with_index(reader, name, index);
  }
  return name;
}

/* Functions of other languages. The nearest spelling among ours would often be another function: `sin` for `sgn`. */
static const char *foreign_function(const char *name) {
  static const char *const known[][2] = {{" ln ", "log(x)"},
                                         {" lg ", "log10(x)"},
                                         {" log1p ", "log(1 + x)"},
                                         {" expm1 ", "exp(x) - 1"},
                                         {" exp2 ", "2^x"},
                                         {" sgn signum ", "sign(x)"},
                                         {" fabs ", "abs(x)"},
                                         {" fmin minimum ", "min(a, b)"},
                                         {" fmax maximum ", "max(a, b)"},
                                         {" power ", "a^b"},
                                         {" sqr ", "x^2, or sqrt(x) for the root"},
                                         {" tg ", "tan(x)"},
                                         {" arcsin ", "asin(x)"},
                                         {" arccos ", "acos(x)"},
                                         {" arctan ", "atan(x)"},
                                         {" arctan2 ", "atan2(y, x)"},
                                         {" arcsinh arsinh ", "asinh(x)"},
                                         {" arccosh arcosh ", "acosh(x)"},
                                         {" arctanh artanh ", "atanh(x)"},
                                         {" sec ", "1/cos(x)"},
                                         {" csc ", "1/sin(x)"},
                                         {" cot ", "1/tan(x)"},
                                         {" sech ", "1/cosh(x)"},
                                         {" csch ", "1/sinh(x)"},
                                         {" coth ", "1/tanh(x)"},
                                         {" acot ", "atan(1/x)"},
                                         {" sinc ", "sin(x)/x, or sin(pi*x)/(pi*x)"},
                                         {" sind ", "sin(x*deg)"},
                                         {" cosd ", "cos(x*deg)"},
                                         {" tand ", "tan(x*deg)"},
                                         {" asind ", "asin(x)/deg"},
                                         {" acosd ", "acos(x)/deg"},
                                         {" atand ", "atan(x)/deg"},
                                         {" atan2d ", "atan2(y, x)/deg"},
                                         {" deg2rad radians ", "x*deg"},
                                         {" rad2deg degrees ", "x/deg"},
                                         {" trunc fix ", "sign(x)*floor(abs(x))"},
                                         {" rem fmod ", "sign(a)*mod(abs(a), abs(b))"},
                                         {" heaviside ", "step(x)"},
                                         {" clip sat saturate ", "clamp(x, lo, hi)"},
                                         {" inv ", "solve(A, b)"}};
  for (int i = 0; i < COUNT_OF(known); i++)
    for (const char *at = known[i][0]; (at = strstr(at, name)); at++)
      if (at[-1] == ' ' && at[strlen(name)] == ' ') return known[i][1];
  return NULL;
}

void refuse_unknown_name(reader *reader, int name, place place, bool as_function) {
  const char *text = name_text(reader, name);
  if (as_function && symbol_seen(reader, name, place))
    reader_refuse(reader, place, "`%s` is not a function\nto multiply, write %s*(...); to index, %s[...]", text, text,
                  text);
  if (!as_function && (builtin_find(text) || symbol_seen(reader, name, place)))
    reader_refuse(reader, place, "`%s` is a function, and needs its arguments: %s(...)", text, text);
  refuse_out_of_sight(reader, name, place);
  if (as_function && foreign_function(text))
    reader_refuse(reader, place, "`%s` is not declared\nwrite %s", text, foreign_function(text));
  if (accent_advice(text)) reader_refuse(reader, place, "`%s` is not declared\n%s", text, accent_advice(text));
  suggestion near = {.wanted = text};
  for (int other = 0; other < reader->scope->symbols.count; other++) {
    const symbol *each = reader->scope->symbols.items[other];
    if (each && each->kind != SAY_PART && (each->argument_count >= 0) == as_function)
      suggest(&near, name_within(reader, other));
  }
  if (as_function)
    builtin_suggest(&near);
  else
    suggest(&near, "pi"), suggest(&near, "deg"), suggest(&near, "ground");
  reader_refuse(reader, place, "`%s` is not declared%s", text,
                near.best ? suggestion_text(reader->scratch, &near) : "\na name is declared before it is used");
}
