#include "study/summary/noise.h"

/* Rounding, as a share of the terms in an expression. The first is what one operation hands on to the next. The second
 * allows for what a factorisation adds, and is the least that any result is given. */
static const double plain_rounding = 16 * DBL_EPSILON, solved_rounding = 1e-12;

noise *noise_new(pool *pool, const cdae_model *model) {
  noise *made = NEW(pool, noise, 1);
  made->ws = workspace_new(pool, model);
  made->sizing = sizing_new(pool, made->ws);
  made->typical = made->sizing->sizes + 1;
  made->of_variables = NEW(pool, double, model->layout.start[VAR_INPUT]);
  made->of_nodes = NEW(pool, double, model->graph->nodes.count);
  made->slopes = NEW(pool, double, model->m);
  return made;
}

/* The multipliers and the accelerations come from one linear system, so each has the rounding of the largest forces in
 * it, even if it should be 0. Work compares those forces: each times the size of its coordinate. A coordinate that is
 * held still may have next to no size, so the plain numbers set a limit, with a margin for their units. */
static void measure_results(noise *self) {
  const double units_margin = 1e3;
  const workspace *ws = self->ws;
  const sizing *sizing = self->sizing;
  const equations *live = &ws->model->live;
  const double *typical = self->typical;
  double *of_accelerations = self->of_variables + (ws->slopes - ws->x);
  double *reach = ZERO(self->of_variables + (ws->z - ws->x), ws->m); /* of each row, until its noise takes the place */
  double *slope = ZERO(self->slopes, ws->m);
  double work = sizing->magnitudes[live->kinetic];
  double force = 0;
  for (int i = 0; i < ws->n; i++) {
    of_accelerations[i] = typical[ws->n + i] * typical[ws->n + i] / typical[i];
    work += sizing->magnitudes[live->force[i]] * typical[i];
    force = larger(sizing->magnitudes[live->force[i]], force);
  }
  for (const entry *m = live->mass.items; m < END_OF(live->mass); m++)
    force = larger(fabs(sizing->values[m->value]) * of_accelerations[m->column], force);
  for (const entry *g = live->jacobian.items; g < END_OF(live->jacobian); g++) {
    double size = fabs(sizing->values[g->value]);
    work += size * fabs(ws->z[g->row]) * typical[g->column];
    force = larger(size * fabs(ws->z[g->row]), force);
    reach[g->row] += size * typical[g->column];
    slope[g->row] += size;
  }
  for (int j = 0; j < ws->m; j++)
    reach[j] = solved_rounding * smaller(work / reach[j], units_margin * force / slope[j]);
  for (int i = 0; i < ws->n; i++) of_accelerations[i] *= solved_rounding;
}

/* Loops find a large tree's values, so the graph shows none of their terms. Each is rounded as the largest of its kind
 * is, an acceleration as gravity is, and a moment as a force at the farthest body. */
static void measure_found(noise *self) {
  static const int firsts[] = {FOUND_POSITION, FOUND_ATTITUDE, FOUND_VELOCITY, FOUND_OMEGA,    FOUND_ACCELERATION,
                               FOUND_ALPHA,    FOUND_FORCE,    FOUND_MOMENT,   FOUND_OF_A_BODY};
  const cdae_model *model = self->ws->model;
  long count = (long)FOUND_OF_A_BODY * model->source->mechanism->bodies.count;
  const double *values = self->ws->x + model->layout.start[VAR_FOUND];
  double *out = self->of_variables + model->layout.start[VAR_FOUND];
  double largest[FOUND_OF_A_BODY] = {0};
  for (int k = 0; k < COUNT_OF(firsts) - 1; k++)
    for (long body = 0; body < count; body += FOUND_OF_A_BODY)
      largest[firsts[k]] =
          larger(largest_size(values + body + firsts[k], firsts[k + 1] - firsts[k]), largest[firsts[k]]);
  for (int i = 0; i < 3; i++)
    largest[FOUND_ACCELERATION] += fabs(self->sizing->values[model->reduction->tree->gravity.at[i]]);
  largest[FOUND_MOMENT] += largest[FOUND_FORCE] * largest[FOUND_POSITION];
  for (int k = 0; k < COUNT_OF(firsts) - 1; k++)
    for (long body = 0; body < count; body += FOUND_OF_A_BODY)
      for (int i = firsts[k]; i < firsts[k + 1]; i++) out[body + i] = solved_rounding * largest[firsts[k]];
}

/* A sign that is 0 by chance stands for one that is 1 or -1, as in the abs of rounding. */
static double factor(const noise *self, node n) {
  return graph_op(self->ws->model->graph, n) == OP_SIGN ? 1 : fabs(self->sizing->values[n]);
}

/* What the operands hand on. The largest term stands for a sum, which would grow through a chain of rotations. */
static double inherited(const noise *self, node_record record, double value) {
  double a = self->sizing->values[record.a];
  double b = self->sizing->values[record.b];
  double of_a = self->of_nodes[record.a];
  double of_b = self->of_nodes[record.b];
  switch (record.op) {
  case OP_ADD:
  case OP_SUB: return larger(of_a, of_b);
  case OP_MUL: return larger(of_a * (factor(self, record.b) + of_b), factor(self, record.a) * of_b);
  case OP_DIV: return larger(of_a, fabs(value) * of_b) / fabs(b);
  case OP_ATAN2: return (fabs(b) * of_a + fabs(a) * of_b) / (a * a + b * b);
  case OP_GATE: return a == 0 ? 0 : of_b;
  case OP_INVERSE: return a == 0 ? 0 : fabs(value) * smaller(of_a / fabs(a), 1);
  default: break;
  }
  if (op_is_stepwise((op)record.op)) return 0;
  double moved = op_apply((op)record.op, a + of_a, b, NULL);
  return fabs((isnan(moved) ? op_apply((op)record.op, a - of_a, b, NULL) : moved) - value);
}

void noise_measure(noise *self) {
  const cdae_model *model = self->ws->model;
  sizing_measure(self->sizing);
  measure_results(self);
  if (model_is_looped(model)) measure_found(self);
  for (node n = 0; n < model->graph->nodes.count; n++) {
    node_record record = graph_at(model->graph, n);
    double found = 0;
    if (record.op == OP_VARIABLE && record.a < VAR_INPUT)
      found = self->of_variables[model->layout.start[record.a] + record.b];
    else if (op_operands((op)record.op))
      found = inherited(self, record, self->sizing->values[n]);
    found = larger(found <= DBL_MAX ? found : 0, plain_rounding * self->sizing->magnitudes[n]);
    self->of_nodes[n] = record.depends & ON_CHANGING ? found : 0;
  }
}

/* Rounding is divided by sigma four times: in the positions, the rates, the accelerations and the multipliers. */
double noise_near_singular(double sigma) {
  double square = larger(sigma * sigma, DBL_EPSILON);
  return larger(plain_rounding / solved_rounding / (square * square), 1);
}

double noise_of(const noise *self, node n, double share) {
  if (n >= self->ws->model->graph->nodes.count) return 0;
  return larger(self->of_nodes[n], larger(solved_rounding, share) * self->sizing->magnitudes[n]);
}
