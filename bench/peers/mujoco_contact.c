/* Three contacts with closed forms, by libcdae and by MuJoCo. Prints the cheapest run of each side that meets an error,
 * and its best error at any cost. A time is that of a reset and a run, with the model loaded. bench/contact.sh builds
 * it.
 *
 * MuJoCo's contact is a spring and a damper, so it gets a range of steps and of stiffnesses, and its best counts. */
#include <cdae/cdae.h>
#include <math.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double g = 9.81;

typedef struct {
  const char *name, *text, *column; /* libcdae's model, and what is compared */
  const char *bodies;               /* MuJoCo's */
  double friction, damping, until, exact;
  int coordinate; /* of MuJoCo's; -1 for the energy */
} problem;

typedef struct {
  double error, seconds;
} result;

typedef struct {
  result cheapest, best;
} record;

static double seconds_since(clock_t started) { return (double)(clock() - started) / CLOCKS_PER_SEC; }

static void note(record *record, result found, double wanted) {
  if (found.error <= wanted && found.seconds < record->cheapest.seconds) record->cheapest = found;
  if (found.error < record->best.error) record->best = found;
}

static result by_cdae(const problem *problem, const char *solver, const char *tol) {
  cdae_model *model = cdae_model_parse(problem->text, NULL);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  cdae_sim_option(sim, "solver", solver);
  cdae_sim_option(sim, "tol", tol);
  result found = {INFINITY, INFINITY};
  for (int turn = 0; turn < 10; turn++) {
    double value = NAN;
    clock_t started = clock();
    for (int count = 0; count < 10; count++) {
      cdae_sim_reset(sim);
      if (cdae_sim_advance(sim, problem->until) || cdae_sim_get(sim, problem->column, &value, 1)) exit(1);
    }
    found = (result){fabs(value - problem->exact), fmin(seconds_since(started) / 10, found.seconds)};
  }
  cdae_sim_free(sim);
  cdae_model_free(model);
  return found;
}

/* `steps_in_contact` sets the spring: half of its period is so many steps. */
static result by_mujoco(const problem *problem, long steps, double steps_in_contact, const char *cone) {
  char xml[2048], message[512];
  double h = problem->until / (double)steps, omega = M_PI / (steps_in_contact * h);
  (void)snprintf(
      xml, sizeof xml,
      "<mujoco><compiler angle='radian'/><option timestep='%.17g' cone='%s'/><default><geom friction='%g' condim='%d' "
      "solref='%.17g %.17g' solimp='0.9999 0.9999 0.001'/></default><worldbody><geom type='plane' size='9 9 "
      "1'/>%s</worldbody></mujoco>",
      h, cone, problem->friction, problem->friction > 0 ? 3 : 1, -omega * omega, -2 * problem->damping * omega,
      problem->bodies);
  mjSpec *spec = mj_parseXMLString(xml, NULL, message, sizeof message);
  mjModel *model = spec ? mj_compile(spec, NULL) : NULL;
  if (!model) fprintf(stderr, "%s\n", spec ? mjs_getError(spec) : message), exit(1);
  mjData *data = mj_makeData(model);
  result found = {INFINITY, INFINITY};
  for (int turn = 0; turn < (steps < 20000 ? 3 : 1); turn++) {
    clock_t started = clock();
    mj_resetData(model, data);
    data->qvel[0] = problem->coordinate == 0 && problem->friction > 0; /* the block that slides */
    for (long step = 0; step < steps; step++) mj_step(model, data);
    found.seconds = fmin(seconds_since(started), found.seconds);
  }
  mj_forward(model, data);
  mj_energyPos(model, data);
  mj_energyVel(model, data);
  found.error = fabs((problem->coordinate < 0 ? data->energy[0] + data->energy[1] : data->qpos[problem->coordinate]) -
                     problem->exact);
  mj_deleteData(data);
  mj_deleteModel(model);
  mj_deleteSpec(spec);
  return found;
}

static void print(const char *side, record record, double wanted, double rival_seconds) {
  printf("  %-7s best error %.1e in %.3g ms; ", side, record.best.error, 1e3 * record.best.seconds);
  if (isinf(record.cheapest.seconds))
    printf("does not reach %.0e\n", wanted);
  else
    printf("%.0e in %.3g ms, %.3g of MuJoCo's time\n", wanted, 1e3 * record.cheapest.seconds,
           record.cheapest.seconds / rival_seconds);
}

static void race(const problem *problem) {
  static const char *const tolerances[] = {"1e-6", "1e-7", "1e-8", "1e-9", "1e-10", "1e-12"}, *const solvers[] = {"ida",
                                                                                                                  "rk"};
  static const double contacts[] = {4, 8, 30, 100};
  const record none = {{INFINITY, INFINITY}, {INFINITY, INFINITY}};
  record theirs = none;
  /* An error counts only if the next two shorter steps do as well; else it has passed through 0 by chance. */
  for (int way = 0; way < (problem->friction > 0 ? 8 : 4); way++) {
    result last[3] = {none.best, none.best, none.best};
    for (long steps = 50; steps <= 204800; steps *= 2) {
      last[0] = last[1], last[1] = last[2];
      last[2] = by_mujoco(problem, steps, contacts[way % 4], way < 4 ? "pyramidal" : "elliptic");
      note(&theirs, (result){fmax(last[0].error, fmax(last[1].error, last[2].error)), last[0].seconds}, 1e-3);
    }
  }
  printf("%s\n", problem->name);
  print("MuJoCo", theirs, 1e-3, theirs.cheapest.seconds);
  for (int k = 0; k < 2; k++) {
    record ours = none;
    double worst = 0; /* of this tolerance and the tighter ones */
    for (int i = 5; i >= 0; i--) {
      result found = by_cdae(problem, solvers[k], tolerances[i]);
      note(&ours, (result){worst = fmax(found.error, worst), found.seconds}, 1e-8);
    }
    print(solvers[k], ours, 1e-8, theirs.cheapest.seconds);
  }
}

/* The damping ratio at which a spring that cannot pull gives back the share e: e = exp(-2 z acos(z)/sqrt(1 - z^2)). */
static double damping_for(double e) {
  double low = 0, high = 1;
  for (int count = 0; count < 60; count++) {
    double z = (low + high) / 2;
    *(exp(-2 * z * acos(z) / sqrt(1 - z * z)) > e ? &low : &high) = z;
  }
  return low;
}

int main(void) {
  double fall = sqrt(2 / g), flown = 1 - 2 * fall; /* since the second bounce */
  double kept = 1 - 1.5 * 0.0625 / 1.0625;         /* by each of the block's three landings */
  char tilted[512];
  (void)snprintf(
      tilted, sizeof tilted,
      "<body pos='%.17g 0 %.17g' euler='0 -0.1 0'><joint type='slide' axis='1 0 0'/><joint type='slide' axis='0 0 1'/>"
      "<joint axis='0 1 0'/><geom type='box' size='0.25 0.25 1' mass='1'/></body>",
      0.25 * cos(0.1) - sin(0.1) - 0.25, 0.25 * sin(0.1) + cos(0.1));
  const problem problems[] = {
      {"a ball, after two bounces", "coord y = 0\nkinetic y'^2/2\npotential 9.81*y\nconstraint y >= -1 bounce 0.5", "y",
       "<body pos='0 0 1.1'><joint type='slide' axis='0 0 1'/><geom size='0.1' mass='1'/></body>", 0, damping_for(0.5),
       1, g * fall / 4 * flown - g / 2 * flown * flown - 1, 0},
      {"a block that slides to rest",
       "coord x = 0\ncoord y = 0\nstart x' = 1\nkinetic (x'^2 + y'^2)/2\npotential 9.81*y\nconstraint floor: y >= "
       "0\nfriction 0.1*floor on x'",
       "x",
       "<body pos='0 0 0.1'><joint type='slide' axis='1 0 0'/><joint type='slide' axis='0 0 1'/><geom size='0.1' "
       "mass='1'/></body>",
       0.1, 1, 2, 1 / (0.2 * g), 0},
      {"a rocking block's energy, after three landings",
       "coord a = 0.1\ncoord c[2] = [-0.25, 0] + rot(a)*[0.25, 1]\nkinetic (dot(c', c') + 1.0625/3*a'^2)/2\npotential "
       "9.81*c[2]\nfor k in 1:2\n"
       "let corner = c + rot(a)*[k/2 - 0.75, -1]\nconstraint foot[k]: corner[2] >= 0\nfriction foot[k] on "
       "corner[1]'\nend",
       "system.energy", tilted, 1, 1, 1.78, g + g * (0.25 * sin(0.1) + cos(0.1) - 1) * pow(kept, 6), -1}};
  for (int i = 0; i < 3; i++) race(&problems[i]);
  return 0;
}
