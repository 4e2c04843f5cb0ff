/* The model's names as C identifiers. */
#include "report/export/export.h"
#include "report/export/parts.h"

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char word_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* In Unicode's order. Sigma stands twice, since its form at the end of a word has a code of its own. */
static const char *const greek[] = {
    "alpha", "beta",    "gamma", "delta", "epsilon", "zeta",  "eta", "theta",   "iota", "kappa", "lambda", "mu",   "nu",
    "xi",    "omicron", "pi",    "rho",   "sigma",   "sigma", "tau", "upsilon", "phi",  "chi",   "psi",    "omega"};
enum { SMALL_ALPHA = 0x3B1, CAPITAL_ALPHA = 0x391 };

static void add_separator(text *out) {
  if (out->count && LAST(*out) != '_') text_add(out, "_");
}

/* P[2][1] becomes P_2_1, s' becomes s_rate, and θ becomes theta. */
static void add_identifier(text *out, const char *name) {
  for (int length = 0; *name; name += length) {
    int character = text_character(name, &length);
    if (character < 128 && strchr(word_characters, character)) {
      text_bytes(out, name, 1);
    } else if (character >= SMALL_ALPHA && character < SMALL_ALPHA + COUNT_OF(greek)) {
      text_add(out, greek[character - SMALL_ALPHA]);
    } else if (character >= CAPITAL_ALPHA && character < CAPITAL_ALPHA + COUNT_OF(greek)) {
      text_format(out, "%c%s", *greek[character - CAPITAL_ALPHA] - 'a' + 'A', greek[character - CAPITAL_ALPHA] + 1);
    } else if (character >= 128) {
      text_format(out, "u%04X", (unsigned)character);
    } else if (character != ']') {
      add_separator(out);
      text_add(out, character == '\'' ? "rate" : character == '-' && name[-1] == '[' ? "minus" : "");
    }
  }
}

static bool hides_standard_header(pool *pool, const char *name) {
  return strstr(" assert complex ctype errno features fenv float inttypes limits locale math setjmp signal stdarg "
                "stdbool stddef stdint stdio stdlib string strings time unistd wchar ",
                string_format(pool, " %s ", name)) != NULL;
}

const char *export_name(pool *pool, const char *given, const char *model_path) {
  if (given && (!strspn(given, letters) || given[strspn(given, word_characters)]))
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "--name must be a letter and then letters, digits and `_`, not `%s`",
         given);
  if (given && hides_standard_header(pool, given))
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "%s.h would hide the standard header; choose another --name", given);
  if (given) return given;
  const char *stem = strrchr(model_path, '/') ? strrchr(model_path, '/') + 1 : model_path;
  const char *ending = strrchr(stem, '.');
  text made = {.pool = pool};
  for (const char *at = stem; *at && at != ending; at++) {
    if (strchr(word_characters, *at))
      text_bytes(&made, at, 1);
    else
      add_separator(&made);
  }
  const char *name = text_string(&made);
  if (!*name) return "model";
  return strspn(name, letters) && !hides_standard_header(pool, name) ? name : string_format(pool, "model_%s", name);
}

typedef struct {
  text out;
  const char *prefix;
  names taken;
} namer;

static void add_index(namer *namer, const char *array, const char *name, int index) {
  text made = {.pool = namer->out.pool};
  text_format(&made, "%s_%s_", namer->prefix, array);
  add_identifier(&made, name);
  while (names_find(&namer->taken, made.items, made.count) >= 0) text_add(&made, "_");
  names_add(&namer->taken, made.items, made.count);
  text_format(&namer->out, "  %s = %d, /* %s */\n", text_string(&made), index, name);
}

/* The names are those of the group's slots; for what has a start, those of the starts from `first` on. */
static void add_array(namer *namer, const cdae_model *model, const char *array, const char *size, cdae_group group,
                      const char *indexed) {
  bool of_state = group == CDAE_COORDINATES || group == CDAE_STATES || group == CDAE_DISCRETES;
  int first = group == CDAE_STATES ? model->first_state : group == CDAE_DISCRETES ? model->first_discrete : 0;
  int count = model->groups[group].count;
  text_format(&namer->out, "/* Indices into %s, and how many there are. */\nenum {\n", indexed);
  for (int i = 0; i < count; i++)
    add_index(namer, array,
              of_state ? model_state_label(model, first + i)->name
                       : model->slots.items[model->groups[group].first + i].name,
              i);
  text_format(&namer->out, "  %s_%s = %d\n};\n\n", namer->prefix, size, count);
}

const char *export_names(pool *pool, const cdae_model *model, const char *prefix) {
  namer namer = {.out.pool = pool, .prefix = prefix, .taken.pool = pool};
  add_array(&namer, model, "param", "PARAMS", CDAE_PARAMETERS, "param");
  add_array(&namer, model, "input", "INPUTS", CDAE_INPUTS, "input and applied");
  add_array(&namer, model, "q", "COORDINATES", CDAE_COORDINATES, "q, v and acceleration");
  add_array(&namer, model, "state", "STATES", CDAE_STATES, "state");
  if (export_has_events(model)) add_array(&namer, model, "discrete", "DISCRETES", CDAE_DISCRETES, "discrete");
  add_array(&namer, model, "multiplier", "MULTIPLIERS", CDAE_MULTIPLIERS, "multiplier");
  add_array(&namer, model, "output", "OUTPUTS", CDAE_OUTPUTS, "output");
  return string_copy(pool, namer.out.items, namer.out.count - 1);
}

const char *export_joint_names(pool *pool, const joint_space *space, const char *prefix) {
  namer namer = {.out.pool = pool, .prefix = prefix, .taken.pool = pool};
  text_add(&namer.out, "/* Indices into q and into v, and how many there are. */\nenum {\n");
  for (int i = 0; i < space->nq; i++) add_index(&namer, "jq", space->coordinate_names[i], i);
  for (int i = 0; i < space->nv; i++) add_index(&namer, "jv", space->speed_names[i], i);
  text_format(&namer.out, "  %s_NQ = %d,\n  %s_NV = %d,\n  %s_POINTS = %d\n};\n", prefix, space->nq, prefix, space->nv,
              prefix, space->points.count);
  return text_string(&namer.out);
}
