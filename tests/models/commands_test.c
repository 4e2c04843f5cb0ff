/* Every command on every shipped model, with its defaults. Each gives a finite result, or a refusal that is listed here
 * with the reason why it is right. Under the sanitizer, the long ones would take minutes, and are left out. */
#include "support/sanitized.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <glob.h>
#include <regex.h>
#include <stdio.h>

TestSuite(commands, .timeout = 300);

/* `models` is a regular expression for whole names. Without `refusal`, they must succeed. A list ends with {0}. */
typedef struct {
  const char *models, *refusal, *flags;
} rule;

static bool matches(const char *text, const char *pattern) {
  regex_t compiled;
  cr_assert_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB), 0);
  bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

static rule rule_for(const char *model, const rule *rules) {
  for (char pattern[512]; rules && rules->models; rules++) {
    (void)snprintf(pattern, sizeof pattern, "^(%s)$", rules->models);
    if (matches(model, pattern)) return *rules;
  }
  return (rule){0};
}

static void expect_result(const char *model, const char *line, outcome done) {
  cr_expect_eq(done.status, 0, "%s: %s: %s", model, line, done.err);
  cr_expect(*done.out, "%s: %s writes nothing", model, line);
  cr_expect(!matches(done.out, "(^|[^a-z_])(nan|inf|null)([^a-z_]|$)"), "%s: %s is not finite", model, line);
  cr_expect(!strstr(done.err, "too quickly"), "%s: %s: %s", model, line, done.err);
}

/* In `line`, $model is the name, "$@" the rule's flags, and $parameter the model's first one that is not 0. */
static void on_every_model(const char *line, const rule *rules) {
  glob_t files;
  cr_assert_eq(glob(CDAE_SOURCE "/models/*.cdae", 0, NULL, &files), 0);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    char model[64];
    cr_assert_eq(sscanf(strrchr(files.gl_pathv[i], '/'), "/%63[^.]", model), 1);
    rule rule = rule_for(model, rules);
    outcome done =
        shell("model=%s parameter=$(awk '/^param [a-zA-Z0-9_]+ =/ && $4 != 0 {print $2; exit}' '%s'); set -- %s\n%s",
              model, files.gl_pathv[i], rule.flags ? rule.flags : "", line);
    if (rule.refusal)
      cr_expect((done.status == 1 || done.status == 2) && strstr(done.err, rule.refusal), "%s: %s exits with %d: %s",
                model, line, done.status, done.err);
    else
      expect_result(model, line, done);
  }
  globfree(&files);
}

Test(commands, check_and_run) {
  on_every_model("cdae check $model", NULL);
  on_every_model("cdae run $model", NULL);
  on_every_model("cdae run $model --solver rk", NULL);
}

Test(commands, summary) {
  on_every_model("cdae run $model --summary", NULL);
  on_every_model("cdae run $model --summary --solver rk", NULL);
}

Test(commands, equations) { on_every_model("cdae equations $model", NULL); }

/* Showing where a form fails is this command's job. So only the default form must succeed, and others say why not. */
Test(commands, drift, .disabled = SANITIZED) {
  on_every_model("cdae drift $model >forms.csv && awk -F, '$1 == \"baumgarte-projected\" && $13 != 1 {exit 1} "
                 "$13 == 1 || ($13 == 0 && $15 == \"\")' forms.csv",
                 NULL);
}

/* A steady force pushes the dumbbell and the puck, and the four-bar's motor is stronger than gravity. */
#define NEVER_AT_REST                                                                                                  \
  { "dumbbell|puck_rotor|four_bar", "there is no equilibrium near the start", NULL }

Test(commands, equilibrium, .disabled = SANITIZED) {
  on_every_model("cdae equilibrium $model", (rule[]){NEVER_AT_REST, {0}});
}

/* Two models rest at a pole of their angles, where a turn moves no mass. */
Test(commands, linearize, .disabled = SANITIZED) {
  on_every_model("cdae linearize $model",
                 (rule[]){NEVER_AT_REST, {"gyroscope|hovering_mass_angles", "no kinetic energy resists", NULL}, {0}});
}

/* A track has no default. Where it leaves freedoms open, a model must have no more inputs than tracks. */
Test(commands, inverse) {
  on_every_model("cdae inverse $model", (rule[]){{".*", "needs a motion to follow", NULL}, {0}});
  on_every_model("cdae inverse $model \"$@\"",
                 (rule[]){{"arm", NULL, "--track 'θ = 0.3*sin(t)'"},
                          {"cart_flywheel", NULL, "--track 'x = sin(t)' --track 'θ = 0.1*sin(t)'"},
                          {"delta_robot", NULL, "--track 'p = [0.1*cos(t), 0.1*sin(t), -0.5]'"},
                          {"four_bar", NULL, "--track 'drive.angle = t'"},
                          {"mass_spring", NULL, "--track 'z = sin(t)'"},
                          {"stewart_platform", NULL, "--track 'stroke = wanted' --until 1"},
                          {"delta_pick_place", NULL, "--track 'p = [0.1*cos(t), 0.1*sin(t), -0.5]'"},
                          {"double_wishbone", NULL, "--track 'travel = 0' --until 0.1"},
                          {"slack_crane", "the tracks leave", "--track 'x = sin(t)'"},
                          {"crane_path", NULL, "--track 'p = path'"},
                          {"cart_pendulum|crane_move|swing_up", NULL, "--track 'x = sin(t)'"},
                          {"crane|dumbbell|puck_rotor", "free only as many inputs", "--track 'x = sin(t)'"},
                          {"cart_rod|satellite", NULL, "--track 'θ = sin(t)'"},
                          {"delta_robot_full", NULL, "--track 'angle = wanted'"}, /* its rods can spin */
                          {"hovering_mass.*", NULL, "--track 'p1 = [sin(t), 0, 10]'"},
                          {"two_masses", NULL, "--track 'z2 = sin(t)'"},
                          {".*", "there is no input to solve for", "--track 'system.energy = 0'"},
                          {0}});
}

/* What to vary has no default. With rk, the runs go in lanes wherever the model allows. */
Test(commands, sweep, .disabled = SANITIZED) {
  on_every_model("cdae sweep $model", (rule[]){{".*", "needs something to vary", NULL}, {0}});
  on_every_model("cdae sweep $model --vary $parameter=1% --runs 2", NULL);
  on_every_model("cdae sweep $model --vary $parameter=1% --runs 2 --solver rk", NULL);
}

/* The first two are loops with more hinges than they need, and the third has a noisy sensor. */
Test(commands, export) {
  on_every_model("cdae export $model -o made >/dev/null && grep -v -e '^ */\\?\\*' -e '\\<NULL\\>' -e 'status ? NAN' "
                 "made/$model.c",
                 (rule[]){{"bricard|four_bar", "cannot export redundant constraints", NULL},
                          {"delta_pick_and_drop", "cannot export noise()", NULL},
                          {0}});
}
