#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "report/stats.h"
#include <math.h>

enum { MOST_LINES = 60, CONTACT = CDAE_CONDITIONAL | CDAE_ONE_SIDED | CDAE_FRICTION };
enum { OPEN = 1 << 30 }; /* a trait of this command's own: a contact that is not closed */

typedef struct {
  pool *pool;
  const cdae_model *model;
  const cdae_sim *sim;
  int *traits;
  double *given, *row;
} findings;

static int stat_of(const findings *found, const char *name) { return (int)cdae_sim_stat(found->sim, name); }

static bool has_contacts(const findings *found) {
  for (int slot = 0; slot < cdae_model_count(found->model, CDAE_COLUMNS); slot++)
    if (found->traits[slot] & CONTACT) return true;
  return false;
}

static bool is_discrete(const findings *found, int slot) {
  int index = slot - cdae_model_first(found->model, CDAE_DISCRETES);
  return index >= 0 && index < cdae_model_count(found->model, CDAE_DISCRETES);
}

/* Where the member starts in the name of a joint's reaction; else NULL. */
static const char *reaction_member(const char *name) {
  const char *force = strstr(name, ".force[");
  return force ? force : strstr(name, ".torque[");
}

/* The constraints and joints whose traits under `mask` are `wanted`, as a list for people; "" if there are none. */
static const char *constraints_with(const findings *found, int mask, int wanted) {
  int first = cdae_model_first(found->model, CDAE_MULTIPLIERS);
  int end = first + cdae_model_count(found->model, CDAE_MULTIPLIERS);
  LIST(const char *) names = {0};
  for (int slot = first; slot < end; slot++) {
    const char *name = cdae_model_name(found->model, slot);
    const char *member = reaction_member(name);
    if ((found->traits[slot] & mask) == wanted && (!member || strcmp(member, ".force[1]") == 0))
      PUSH(found->pool, names, member ? string_copy(found->pool, name, member - name) : name);
  }
  text list = {.pool = found->pool};
  for (int i = 0; i < names.count; i++) text_add_listed(&list, names.items[i], i, names.count);
  return text_string(&list);
}

static const char *index_reason(int index) {
  if (index == 0) return "there are no constraints, so the equations are an ODE";
  if (index == 2)
    return "every constraint holds rates, so one derivative brings in the multipliers, and a second gives their rates";
  return "C holds no multiplier; two derivatives bring them in through the accelerations, and a third gives their "
         "rates";
}

static void print_start(FILE *out, const findings *found) {
  fprintf(out, "\nThe start\n  %-20s %16s %16s\n", "", "given", "found");
  int end = cdae_model_first(found->model, CDAE_INPUTS);
  for (int slot = 1; slot < end && slot <= MOST_LINES; slot++) {
    const char *name = cdae_model_name(found->model, slot);
    double moved = found->row[slot] - found->given[slot];
    int padding = 20 - string_width(name);
    fprintf(out, "  %s%*s ", name, padding > 0 ? padding : 0, "");
    if (isnan(found->given[slot]))
      fprintf(out, "%16s %16.9g  %s\n", "", found->row[slot] + 0.0, reaction_member(name) ? "reaction" : "multiplier");
    else
      fprintf(out, "%16.9g %16.9g  %s%s\n", found->given[slot], found->row[slot] + 0.0,
              is_discrete(found, slot)          ? "discrete"
              : found->traits[slot] & CDAE_HELD ? "held"
                                                : "guess",
              moved == 0 ? "" : string_format(found->pool, ", moved by %.3g", moved));
  }
  if (end - 1 > MOST_LINES) fprintf(out, "  and %d more; --json has them all\n", end - 1 - MOST_LINES);
}

static const struct {
  int trait;
  const char *key, *title, *states[2]; /* open, and closed */
} contact_kinds[] = {{CDAE_CONDITIONAL, "while", "`while` constraints", {"open", "closed"}},
                     {CDAE_ONE_SIDED, "one-sided", "one-sided constraints", {"open", "closed"}},
                     {CDAE_FRICTION, "friction", "frictions", {"slipping or unloaded", "stuck"}}};

static void print_contacts(FILE *out, const findings *found) {
  fputs("\nContacts at the start\n", out);
  for (int kind = 0; kind < COUNT_OF(contact_kinds); kind++)
    for (int closed = 1; closed >= 0; closed--) {
      const char *names =
          constraints_with(found, CONTACT | CDAE_CLOSED, contact_kinds[kind].trait | closed * CDAE_CLOSED);
      if (*names) fprintf(out, "  %s, %s: %s\n", contact_kinds[kind].title, contact_kinds[kind].states[closed], names);
    }
}

static void write_contacts(json *json, const findings *found) {
  json_open(json, "contacts", '{');
  for (int slot = 0; slot < cdae_model_count(found->model, CDAE_COLUMNS); slot++)
    for (int kind = 0; kind < COUNT_OF(contact_kinds); kind++) {
      if (!(found->traits[slot] & contact_kinds[kind].trait)) continue;
      json_open(json, cdae_model_name(found->model, slot), '{');
      json_string(json, "kind", contact_kinds[kind].key);
      json_bool(json, "closed", found->traits[slot] & CDAE_CLOSED);
      json_close(json, '}');
    }
  json_close(json, '}');
}

static void print_text(FILE *out, const findings *found) {
  const cdae_model *model = found->model;
  fprintf(out, "coordinates         %d\n", stat_of(found, "coordinates"));
  fprintf(out, "constraints         %d, of rank %d%s\n", stat_of(found, "constraints"), stat_of(found, "rank"),
          stat_of(found, "open") ? string_format(found->pool, "; %d open at the start", stat_of(found, "open")) : "");
  fprintf(out, "degrees of freedom  %d%s\n", stat_of(found, "dof"), has_contacts(found) ? " at the start" : "");
  fprintf(out, "states %d, inputs %d, outputs %d, parameters %d\n", cdae_model_count(model, CDAE_STATES),
          cdae_model_count(model, CDAE_INPUTS), cdae_model_count(model, CDAE_OUTPUTS),
          cdae_model_count(model, CDAE_PARAMETERS));
  if (cdae_model_count(model, CDAE_DISCRETES) || stat_of(found, "whens"))
    fprintf(out, "discrete values %d, `when` blocks %d\n", cdae_model_count(model, CDAE_DISCRETES),
            stat_of(found, "whens"));
  fprintf(out, "\nIndex %d%s: %s.\n", stat_of(found, "index"), has_contacts(found) ? ", were all contacts closed" : "",
          index_reason(stat_of(found, "index")));
  if (has_contacts(found)) print_contacts(out, found);
  const char *holonomic = constraints_with(found, CDAE_NONHOLONOMIC | OPEN, 0);
  const char *nonholonomic = constraints_with(found, CDAE_NONHOLONOMIC | OPEN, CDAE_NONHOLONOMIC);
  if (*holonomic || *nonholonomic) fputs("\nConsistency conditions\n", out);
  if (*holonomic)
    fprintf(out, "  %s: C = 0 on the coordinates, C' = 0 on the rates; C'' = 0 gives the multipliers\n", holonomic);
  if (*nonholonomic) fprintf(out, "  %s: C = 0 on the rates; C' = 0 gives the multipliers\n", nonholonomic);
  if (*holonomic || *nonholonomic)
    fprintf(out, "  the start meets them to %.2g on the coordinates, and %.2g on the rates\n",
            cdae_sim_stat(found->sim, "drift"), cdae_sim_stat(found->sim, "rate_drift"));
  const char *arbitrary = constraints_with(found, CDAE_ARBITRARY, CDAE_ARBITRARY);
  if (stat_of(found, "redundant"))
    fprintf(out, "\nRedundant: %d among %s.\n", stat_of(found, "redundant"),
            *arbitrary ? arbitrary : "the contacts that are closed");
  print_start(out, found);
}

static void print_json(FILE *out, const findings *found) {
  static const char *const keys[] = {"coordinates", "constraints", "rank", "open", "redundant", "dof", "index"};
  json json = {.out = out};
  int end = cdae_model_first(found->model, CDAE_INPUTS);
  json_open(&json, NULL, '{');
  for (int i = 0; i < COUNT_OF(keys); i++) json_number(&json, keys[i], stat_of(found, keys[i]));
  json_open(&json, "arbitrary", '[');
  for (int slot = 1; slot < end; slot++)
    if (found->traits[slot] & CDAE_ARBITRARY) json_string(&json, NULL, cdae_model_name(found->model, slot));
  json_close(&json, ']');
  if (has_contacts(found)) write_contacts(&json, found);
  json_open(&json, "start", '{');
  for (int slot = 1; slot < end; slot++) {
    json_open(&json, cdae_model_name(found->model, slot), '{');
    json_number(&json, "value", found->row[slot]);
    json_number(&json, "given", found->given[slot]);
    json_bool(&json, "held", found->traits[slot] & CDAE_HELD);
    json_close(&json, '}');
  }
  json_close(&json, '}');
  stats_write_warnings(&json, found->sim);
  json_close(&json, '}');
}

static void check_model(request *request) {
  const cdae_model *model = session_model(request);
  cdae_sim *sim = session_sim(request, model);
  int count = cdae_model_count(model, CDAE_COLUMNS);
  findings found = {request->pool,
                    model,
                    sim,
                    NEW(request->pool, int, count),
                    NEW(request->pool, double, count),
                    NEW(request->pool, double, count)};
  output_list outputs = outputs_open(request, FORMAT_TEXT | FORMAT_JSON, FORMAT_TEXT);
  session_check(request, sim, cdae_sim_option(sim, "engine", "interpret"));
  session_check(request, sim, cdae_sim_check(sim, found.traits, found.given));
  for (int slot = 0; slot < count; slot++)
    if ((found.traits[slot] & CONTACT) && !(found.traits[slot] & CDAE_CLOSED)) found.traits[slot] |= OPEN;
  session_check(request, sim, cdae_sim_read(sim, 0, found.row, (size_t)count));
  session_print_warnings(request, sim, &(int){0});
  for (int i = 0; i < outputs.count; i++)
    (outputs.items[i]->format == FORMAT_JSON ? print_json : print_text)(outputs.items[i]->stream, &found);
  outputs_commit(request, &outputs);
}

const command check_command = {"check",
                               "give a model's sizes, index, redundant constraints and consistent start",
                               20,
                               true,
                               {model_flags, output_flags},
                               check_model};
