/* Run by the build: copies a template, with the commands and their flags in place of the lines that name a section. */
#include "cli/command_table.h"
#include "cli/session.h"
#include <stdio.h>

static void write_roff(FILE *out, const char *before, const char *words, const char *after) {
  static const char signs[] = "-\\'`~^";
  static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
  fputs(before, out);
  for (; *words; words++) {
    const char *sign = strchr(signs, *words);
    fputs(sign ? escapes[sign - signs] : (char[]){*words, 0}, out);
  }
  fputs(after, out);
}

static void write_commands(FILE *out) {
  for (int i = 0; command_at(i); i++) {
    fprintf(out, ".SS cdae %s%s\n", command_at(i)->name, command_at(i)->takes_model ? " \\fIMODEL\\fR" : "");
    write_roff(out, "\\&", command_at(i)->summary, "\n");
    for (int list = 0; list < MOST_FLAG_LISTS && command_at(i)->flags[list]; list++) {
      for (const flag *each = command_at(i)->flags[list]; each->name; each++) {
        write_roff(out, ".TP\n\\fB", each->name, "\\fR");
        if (each->value) write_roff(out, " \\fI", each->value, "\\fR");
        write_roff(out, "\n\\&", each->help, "\n");
      }
    }
  }
}

static void write_flags(FILE *out) {
  for (int i = 0; command_at(i); i++) {
    fprintf(out, "    %s) echo \"", command_at(i)->name);
    for (int list = 0; list < MOST_FLAG_LISTS && command_at(i)->flags[list]; list++)
      for (const flag *each = command_at(i)->flags[list]; each->name; each++)
        fprintf(out, " %s%s%.*s", each->name, each->value ? "=" : "",
                each->value ? (int)strspn(each->value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0,
                each->value ? each->value : "");
    fputs("\" ;;\n", out);
  }
}

static void write_names(FILE *out) {
  fputs("  echo", out);
  for (int i = 0; command_at(i); i++) fprintf(out, " %s", command_at(i)->name);
  fputs("\n", out);
}

static void write_models(FILE *out) {
  fputs("  echo", out);
  for (const embedded_file *each = shipped_models; each->name; each++)
    fprintf(out, " %.*s", (int)strcspn(each->name, "."), each->name);
  fputs("\n", out);
}

static void write_line(FILE *out, const char *line) {
  if (strcmp(line, "@title@\n") == 0)
    fprintf(out, ".TH CDAE 1 \"\" \"cdae %s\" \"User Commands\"\n", cdae_version());
  else if (strcmp(line, "@commands@\n") == 0)
    write_commands(out);
  else if (strcmp(line, "@flags@\n") == 0)
    write_flags(out);
  else if (strcmp(line, "@names@\n") == 0)
    write_names(out);
  else if (strcmp(line, "@models@\n") == 0)
    write_models(out);
  else
    fputs(line, out);
}

int main(int count, char **words) {
  FILE *in = count == 3 ? fopen(words[1], "r") : NULL;
  FILE *out = in ? fopen(words[2], "w") : NULL;
  for (char line[1024]; out && fgets(line, sizeof line, in);) write_line(out, line);
  bool failed = !out || ferror(in) || ferror(out);
  if (in) (void)fclose(in);
  if (out) failed |= fclose(out) != 0;
  if (failed) perror("cdae_manual TEMPLATE OUTPUT");
  return failed;
}
