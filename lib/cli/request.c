#include "cli/request.h"

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/path.h"

const flag model_flags[] = {
    {"--set", "NAME=EXPR",
     "replace a constant, a parameter or an input's law, or hold a start (~ guesses); may repeat"},
    {"--add", "STATEMENT", "append a statement to the model; may repeat"},
    {0}};

const flag output_flags[] = {{"-o", "FILE", "write to a file, in the format that its ending names; may repeat"},
                             {"--json", NULL, "write JSON to standard output"},
                             {"--quiet", NULL, "print no warnings and no progress"},
                             {0}};

static const flag *find_flag(const request *request, const char *name) {
  suggestion near = {.wanted = name};
  for (int list = 0; list < MOST_FLAG_LISTS && request->command->flags[list]; list++) {
    for (const flag *each = request->command->flags[list]; each->name; each++) {
      if (strcmp(each->name, name) == 0) return each;
      suggest(&near, each->name);
    }
  }
  fail(request->trap, CDAE_ERROR_USAGE, "`cdae %s` has no flag `%s`%s\n`cdae %s --help` lists its flags",
       request->command->name, name, suggestion_text(request->pool, &near), request->command->name);
}

/* Cuts an absolute path to its last part. Pages show the command and are shared, and the path would give away the
 * user's name and folders. `path` is the end of `*word`. */
static void hide_folder(pool *pool, char **word, const char *path) {
  if (*path == '/') *word = string_format(pool, "%.*s%s", (int)(path - *word), *word, path_name(path));
}

/* Returns how many words it took. */
static int read_flag(request *request, char **words, int left) {
  size_t length = strcspn(words[0], "=");
  const flag *found = find_flag(request, string_copy(request->pool, words[0], (long)length));
  const char *attached = words[0][length] ? words[0] + length + 1 : NULL;
  if (!found->value && attached) fail(request->trap, CDAE_ERROR_USAGE, "%s takes no value", found->name);
  if (found->value && !attached && left < 2)
    fail(request->trap, CDAE_ERROR_USAGE, "%s needs a value: %s %s", found->name, found->name, found->value);
  bool takes_next = found->value && !attached;
  PUSH(request->pool, request->flags, (given_flag){found, takes_next ? words[1] : attached ? attached : ""});
  if (found->value && strcmp(found->value, "FILE") == 0)
    hide_folder(request->pool, &words[takes_next], LAST(request->flags).value);
  return 1 + takes_next;
}

request request_parse(pool *pool, const command *command, int count, char *const *given) {
  char **words = CLONE(pool, char *, given, count);
  request made = {.pool = pool, .trap = pool_trap(pool), .command = command, .word_count = count, .words = words};
  bool flags_ended = false;
  for (int i = 2; i < count;) {
    if (!flags_ended && strcmp(words[i], "--") == 0) {
      flags_ended = true;
      i++;
    } else if (!flags_ended && words[i][0] == '-' && words[i][1]) {
      i += read_flag(&made, words + i, count - i);
    } else if (command->takes_model && !made.model) {
      made.model = words[i];
      hide_folder(pool, &words[i], made.model);
      made.title = words[i++];
    } else {
      fail(made.trap, CDAE_ERROR_USAGE, "`%s` is one word too many\n%s", words[i],
           made.model ? "give one model, and put a value with spaces in quotes" : "this command takes no model");
    }
  }
  if (command->takes_model && !made.model)
    fail(made.trap, CDAE_ERROR_USAGE,
         "`cdae %s` needs a model: a path, - for standard input, or a name from `cdae models`", command->name);
  return made;
}

void request_help(const command *command) {
  printf("usage: cdae %s%s [flags]\n\n%s\n\n", command->name, command->takes_model ? " MODEL" : "", command->summary);
  for (int list = 0; list < MOST_FLAG_LISTS && command->flags[list]; list++) {
    for (const flag *each = command->flags[list]; each->name; each++) {
      int width = printf("  %s %s", each->name, each->value ? each->value : "");
      printf("%*s%s\n", width < 26 ? 26 - width : 2, "", each->help);
    }
  }
  printf("  %-24s%s\n", "--help", "show this");
}

const char *flag_at(const request *request, const char *name, int index) {
  for (int i = 0; i < request->flags.count; i++)
    if (strcmp(request->flags.items[i].flag->name, name) == 0 && index-- == 0) return request->flags.items[i].value;
  return NULL;
}

const char *flag_value(const request *request, const char *name) {
  for (int i = request->flags.count - 1; i >= 0; i--)
    if (strcmp(request->flags.items[i].flag->name, name) == 0) return request->flags.items[i].value;
  return NULL;
}

bool flag_given(const request *request, const char *name) { return flag_value(request, name) != NULL; }

const char *flag_joined(const request *request, const char *name, const char *separator) {
  text all = {.pool = request->pool};
  for (int i = 0; flag_at(request, name, i); i++) {
    const char *value = flag_at(request, name, i);
    if (!value[strspn(value, " ")]) fail(request->trap, CDAE_ERROR_USAGE, "%s is empty", name);
    text_format(&all, "%s%s", i ? separator : "", value);
  }
  return flag_given(request, name) ? text_string(&all) : NULL;
}

double flag_number(const request *request, const char *name, double fallback, double least, bool may_equal) {
  const char *given = flag_value(request, name);
  double value = fallback;
  if (given && (!number_parse(given, &value) || value < least || (value == least && !may_equal)))
    fail(request->trap, CDAE_ERROR_USAGE, "%s must be a number %s %g, not `%s`%s", name,
         may_equal ? "of at least" : "above", least, given, strchr(given, ',') ? "\nthe decimal mark is a point" : "");
  return value;
}

word_list split_list(pool *pool, const char *list) {
  word_list parts = {0};
  for (const char *at = list;; at++) {
    at += strspn(at, " ");
    size_t length = strcspn(at, ",");
    size_t trimmed = length;
    while (trimmed && at[trimmed - 1] == ' ') trimmed--;
    PUSH(pool, parts, string_copy(pool, at, (long)trimmed));
    at += length;
    if (!*at) return parts;
  }
}
