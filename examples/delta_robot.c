/* A delta robot, built in C and controlled from C at 1 kHz through a pick-and-place move.
 *
 * The controller is what a real one would be: it reads the motors' angles and rates, knows the geometry and the empty
 * nacelle's mass, and sets three torques that are held for a millisecond. It is not told of the payload. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;
static const double base = 0.2, arm = 0.3, rod = 0.6; /* m: from the centre to a motor, and the two lengths */
static const double arm_inertia = 0.05, nacelle = 0.5, payload = 0.2, gravity = 9.81;
static const double stiffness = 800, damping = 12, most_torque = 20;
static const double period = 1e-3;

/* The nacelle comes to rest at each point, and then carries `load`. */
static const struct {
  double t, at[3], load;
} plan[] = {
    {0.0, {0.0, 0.0, -0.45}, 0},          /* at home */
    {0.1, {0.0, 0.0, -0.45}, 0},          /* set off */
    {0.5, {0.15, 0.05, -0.45}, 0},        /* above the part */
    {0.7, {0.15, 0.05, -0.52}, payload},  /* pick */
    {0.9, {0.15, 0.05, -0.45}, payload},  /* lifted */
    {1.4, {-0.12, -0.1, -0.45}, payload}, /* above its place */
    {1.6, {-0.12, -0.1, -0.52}, 0},       /* place */
    {1.8, {-0.12, -0.1, -0.45}, 0},       /* clear */
    {2.1, {0.0, 0.0, -0.45}, 0},          /* at home */
};
enum { PICK = 3, POINTS = sizeof plan / sizeof *plan };

static int leg_at(double t) {
  int leg = 0;
  while (leg < POINTS - 2 && t > plan[leg + 1].t - period / 2) leg++;
  return leg;
}

/* A quintic from point to point, with no jump in the acceleration. */
static void wanted_position(double t, double p[3]) {
  int leg = leg_at(t);
  double s = fmin(fmax((t - plan[leg].t) / (plan[leg + 1].t - plan[leg].t), 0), 1);
  double share = s * s * s * (10 - 15 * s + 6 * s * s);
  for (int i = 0; i < 3; i++) p[i] = plan[leg].at[i] + share * (plan[leg + 1].at[i] - plan[leg].at[i]);
}

/* In motor k's own frame, its rod's length gives a cos(alpha) + b sin(alpha) = c. The elbow points outwards.
 * `gradient` is d alpha / dp. */
static double arm_angle(int k, const double p[3], double gradient[3]) {
  double turn = 2 * pi * k / 3;
  double out = p[0] * cos(turn) + p[1] * sin(turn) - base;
  double side = p[1] * cos(turn) - p[0] * sin(turn);
  double c = (out * out + side * side + p[2] * p[2] + arm * arm - rod * rod) / (2 * arm);
  double alpha = atan2(-p[2], out) - acos(c / hypot(out, p[2]));
  double along = out - arm * cos(alpha);
  double e[3] = {along * cos(turn) - side * sin(turn), along * sin(turn) + side * cos(turn), p[2] + arm * sin(alpha)};
  for (int i = 0; i < 3; i++) gradient[i] = -e[i] / (arm * (out * sin(alpha) + p[2] * cos(alpha)));
  return alpha;
}

static double triple(const double a[3], const double b[3], const double c[3]) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* PD on each motor, plus the torque that the planned motion needs. By virtual work, the torques that apply a force to
 * the nacelle solve sum(torque[k] * gradient[k]) = force. */
static void control(double t, const double alpha[3], const double rate[3], double torque[3]) {
  double p[3][3], angles[3][3], gradients[3][3][3], force[3];
  for (int when = 0; when < 3; when++) {
    wanted_position(t + (when - 1) * period, p[when]);
    for (int k = 0; k < 3; k++) angles[k][when] = arm_angle(k, p[when], gradients[when][k]);
  }
  for (int i = 0; i < 3; i++)
    force[i] = nacelle * ((p[0][i] - 2 * p[1][i] + p[2][i]) / (period * period) + (i == 2 ? gravity : 0));
  for (int k = 0; k < 3; k++) {
    const double *wanted = angles[k], *next = gradients[1][(k + 1) % 3], *last = gradients[1][(k + 2) % 3];
    torque[k] = triple(force, next, last) / triple(gradients[1][k], next, last) +
                arm_inertia * (wanted[0] - 2 * wanted[1] + wanted[2]) / (period * period) +
                stiffness * (wanted[1] - alpha[k]) + damping * ((wanted[2] - wanted[0]) / (2 * period) - rate[k]);
  }
}

static cdae_model *build_robot(cdae_error *error) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_param(builder, "d", &base, 1);
  cdae_builder_param(builder, "l", &arm, 1);
  cdae_builder_param(builder, "L", &rod, 1);
  cdae_builder_param(builder, "J", &arm_inertia, 1);
  cdae_builder_param(builder, "m", &nacelle, 1);
  cdae_builder_param(builder, "g", &gravity, 1);
  cdae_builder_param(builder, "home", plan[0].at, 3);
  cdae_builder_add(builder, "coord alpha[3] ~ 0");
  cdae_builder_add(builder, "coord p[3] = home");
  cdae_builder_add(builder, "input tau[3] = 0 within %g, %g", -most_torque, most_torque);
  cdae_builder_add(builder, "kinetic J/2*dot(alpha', alpha') + m/2*dot(p', p')");
  cdae_builder_add(builder, "potential m*g*p[3]");
  cdae_builder_add(builder, "force tau on alpha");
  for (int k = 1; k <= 3; k++) {
    cdae_builder_add(builder, "let e[%d] = p - rotz(%d*deg)*[d + l*cos(alpha[%d]), 0, -l*sin(alpha[%d])]", k,
                     120 * (k - 1), k, k);
    cdae_builder_add(builder, "constraint rod[%d]: (dot(e[%d], e[%d]) - L^2)/2 = 0", k, k, k);
    cdae_builder_add(builder, "output tension[%d] = -rod[%d]*L", k, k);
  }
  cdae_model *model = cdae_builder_build(builder, error); /* reports the first mistake above, if any */
  cdae_builder_free(builder);
  return model;
}

typedef struct {
  double error_empty, error_loaded; /* the largest, in m */
  double peak_torque[3], least_tension[3], most_tension[3], first_tension;
} record;

static cdae_status observe(cdae_sim *sim, record *record) {
  double t = cdae_sim_time(sim), p[3], wanted[3], torque[3], tension[3];
  if (cdae_sim_get(sim, "p", p, 3) || cdae_sim_get(sim, "tau", torque, 3) || cdae_sim_get(sim, "tension", tension, 3))
    return cdae_sim_error(sim)->status;
  wanted_position(t, wanted);
  double error = hypot(hypot(p[0] - wanted[0], p[1] - wanted[1]), p[2] - wanted[2]);
  double *largest = t < plan[PICK].t ? &record->error_empty : &record->error_loaded;
  *largest = fmax(*largest, error);
  if (t == 0) record->first_tension = tension[0];
  for (int k = 0; k < 3; k++) {
    record->peak_torque[k] = fmax(record->peak_torque[k], fabs(torque[k]));
    record->least_tension[k] = t == 0 ? tension[k] : fmin(record->least_tension[k], tension[k]);
    record->most_tension[k] = t == 0 ? tension[k] : fmax(record->most_tension[k], tension[k]);
  }
  return CDAE_OK;
}

static cdae_status pick_and_place(cdae_sim *sim, record *record) {
  /* The torques are held for a millisecond, and one fixed step is the cheapest way through each. */
  if (cdae_sim_option(sim, "solver", "rk") || cdae_sim_option(sim, "step", "0.001")) return cdae_sim_error(sim)->status;
  double load = 0;
  for (long tick = 0; tick < lround(plan[POINTS - 1].t / period); tick++) {
    double t = (double)tick * period, alpha[3], rate[3], torque[3];
    if (plan[leg_at(t)].load != load) {
      load = plan[leg_at(t)].load;
      if (cdae_sim_set(sim, "m", &(double){nacelle + load}, 1)) return cdae_sim_error(sim)->status;
    }
    if (cdae_sim_get(sim, "alpha", alpha, 3) || cdae_sim_get(sim, "alpha'", rate, 3))
      return cdae_sim_error(sim)->status;
    control(t, alpha, rate, torque);
    if (cdae_sim_set(sim, "tau", torque, 3) || observe(sim, record) || cdae_sim_advance(sim, t + period))
      return cdae_sim_error(sim)->status;
  }
  return CDAE_OK;
}

static void print_record(const record *record, const cdae_sim *sim) {
  printf("A payload of %g kg is moved in %g s, under control at %g Hz.\n", payload, cdae_sim_time(sim), 1 / period);
  printf("tracking error before the pick: %.4f mm\n", 1e3 * record->error_empty);
  printf("tracking error after the pick:  %.4f mm\n", 1e3 * record->error_loaded);
  printf("rod force at the start:         %.6f N\n", record->first_tension);
  for (int k = 0; k < 3; k++)
    printf("arm %d: peak torque %.3f N m, rod force from %.3f to %.3f N\n", k + 1, record->peak_torque[k],
           record->least_tension[k], record->most_tension[k]);
  printf("constraint drift:               %.1e m^2\n", cdae_sim_stat(sim, "drift"));
  for (int i = 0; cdae_sim_warning(sim, i); i++) fprintf(stderr, "warning: %s\n", cdae_sim_warning(sim, i));
}

int main(void) {
  cdae_error error;
  record record = {0};
  cdae_model *model = build_robot(&error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  int failed = !sim || pick_and_place(sim, &record) != CDAE_OK;
  if (failed)
    fprintf(stderr, "error: %s\n", sim ? cdae_sim_error(sim)->message : error.message);
  else
    print_record(&record, sim);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
