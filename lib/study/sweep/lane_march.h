/* Fills lanes with runs, and steps them all until each has ended or has left. */
#include "study/sweep/lane_steps.h"

enum { PATIENCE = 24 }; /* steps that an idle lane waits for others, since lanes that start together waste least */

static crowd *crowd_new(sweep_worker *worker) {
  const cdae_model *model = worker->sim->model;
  const lane_program *program = worker->sweep->lanes;
  pool *pool = worker->sim->pool;
  long n = model->n;
  long m = model->m;
  long size = 2 * n + model->state_count;
  long watched = program->watched.count;
  crowd *made = (crowd *)lanes_new(pool, sizeof(crowd) / sizeof(lane));
  *made = (crowd){.worker = worker,
                  .program = program,
                  .options = &worker->sim->options,
                  .code = lane_code_new(pool, program, worker->sim->options.engine),
                  .n = n,
                  .m = m,
                  .size = size,
                  .columns = worker->sweep->columns.count,
                  .drift_slot = model->drift_slot};
  const struct {
    lane **array;
    long count;
  } arrays[] = {{&made->x, model->layout.start[VAR_KINDS]},
                {&made->results, size - n + 2 * m},
                {&made->projected, 2 * (n + m)},
                {&made->row, program->tapes[LANE_ROW]->result_count},
                {&made->y, size},
                {&made->trial, size},
                {&made->last, size},
                {&made->between, size},
                {&made->k, DOP853_DENSE_STAGES * size},
                {&made->terms, 7 * size},
                {&made->natural, size},
                {&made->typical, size},
                {&made->noise, size},
                {&made->rounding, size},
                {&made->peak, size},
                {&made->inverse_tolerance, size},
                {&made->violation_noise, 2 * m},
                {&made->inverse_best, m},
                {&made->low, watched},
                {&made->high, watched},
                {&made->watched, SAMPLES * watched},
                {&made->probes, (long)SAMPLES * made->columns}};
  for (int i = 0; i < COUNT_OF(arrays); i++) *arrays[i].array = lanes_new(pool, arrays[i].count);
  made->tallies = (tally *)lanes_new(pool, made->columns * (long)(sizeof(tally) / sizeof(lane)));
  made->just_after = made->x + model->layout.start[VAR_HELD] + model->held.just_after;
  made->pivots = made->results + size - n + m;
  made->arguments = made->row + program->slots.count + 2 * m;
  long registers = 0;
  for (int i = 0; i < LANE_KERNELS; i++) {
    if (!program->tapes[i]) continue;
    made->registers[i] = lanes_new(pool, program->tapes[i]->register_count);
    if (program->tapes[i]->register_count > registers) registers = program->tapes[i]->register_count;
  }
  made->prepared = NEW(pool, double, registers);
  return made;
}

static void put(mask where, lane *to, const double *from, long count) {
  for (long i = 0; i < count; i++) to[i] = pick(where, spread(from[i]), to[i]);
}

static void put_one(mask where, lane *to, double value) { put(where, to, &value, 1); }

/* Copies the start at which the worker's sim stands. */
static void board(crowd *crowd, mask where, lane_start start) {
  const cdae_sim *sim = crowd->worker->sim;
  const workspace *ws = sim->ws;
  const scales *scales = sim->scales;
  const lane_program *program = crowd->program;
  put(where, crowd->x, ws->x, ws->model->layout.start[VAR_KINDS]);
  for (int i = 0; i < LANE_KERNELS; i++) {
    if (!program->tapes[i]) continue;
    tape_prepare(program->tapes[i], ws->x, crowd->prepared);
    put(where, crowd->registers[i], crowd->prepared, program->tapes[i]->first_changing);
  }
  put(where, crowd->y, sim->state->y, crowd->size);
  put(where, crowd->natural, scales->natural, crowd->size);
  put(where, crowd->typical, scales->typical, crowd->size);
  put(where, crowd->noise, scales->noise, crowd->size);
  for (long i = 0; i < crowd->size; i++) put_one(where, crowd->rounding + i, scales->blur[i] * scales->typical[i]);
  put(where, crowd->peak, scales->peak, crowd->size);
  for (long j = 0; j < 2 * crowd->m; j++) put_one(where, crowd->violation_noise + j, 2 * sim->dynamics->rounding[j]);
  put(where, crowd->inverse_best, sim->singular->inverse_best, crowd->m);
  for (int i = 0; i < program->watched.count; i++) {
    put_one(where, crowd->low + i, sim->events->modes->low[program->watched.items[i]]);
    put_one(where, crowd->high + i, sim->events->modes->high[program->watched.items[i]]);
  }
  put_one(where, &crowd->t, 0);
  put_one(where, &crowd->until, start.until);
  put_one(where, &crowd->next_h, start.first_step);
  put_one(where, &crowd->last_error, 1);
  put_one(where, &crowd->most_growth, 6);
  put_one(where, &crowd->strain, 0);
  put_one(where, &crowd->activity, scales->activity);
  put_one(where, &crowd->sigma, 1);
  put_one(where, &crowd->falling, 0);
  for (int i = 0; i < crowd->columns; i++) {
    put_one(where, &crowd->tallies[i].min, INFINITY);
    put_one(where, &crowd->tallies[i].max, -INFINITY);
    put_one(where, &crowd->tallies[i].squares, 0);
    put_one(where, &crowd->tallies[i].noise, 0);
    put_one(where, &crowd->tallies[i].probed, 0);
  }
}

/* Returns how many rows it has taken. The first run pads all idle lanes, so that they hold harmless numbers. */
static int refill(crowd *crowd, sweep_row *const *rows, int count) {
  mask fresh = {0};
  int taken = 0;
  for (int i = 0; i < LANES; i++) {
    while (!crowd->active[i] && taken < count) {
      lane_start start = {0};
      crowd->rows[i] = rows[taken++];
      if (!lane_admit(crowd->worker, crowd->rows[i], &start)) continue;
      mask own = {0};
      own[i] = -1;
      board(crowd, any(fresh) ? own : ~crowd->active, start);
      crowd->traced[i] = 0;
      crowd->active |= own;
      fresh |= own;
    }
  }
  if (!any(fresh)) return taken;
  slope_of(crowd, crowd->t, crowd->y, crowd->between);
  copy_where(fresh | ~crowd->active, crowd->k, crowd->between, crowd->size);
  finish_row(crowd);
  for (int i = 0; i < crowd->columns; i++) crowd->troubled |= fresh & ~is_finite(crowd->row[i]);
  note_sample(crowd, fresh, 0);
  track_scales(crowd, fresh);
  return taken;
}

static void store_row(const crowd *crowd, int i) {
  sweep_row *row = crowd->rows[i];
  double *out = row->fields + crowd->worker->sweep->ok_field;
  *out++ = 1;
  *out++ = crowd->until[i];
  for (int column = 0; column < crowd->columns; column++, out += FIELDS_OF_A_COLUMN) {
    const tally *each = &crowd->tallies[column];
    out[FIELD_LAST] = each->samples[0][i];
    out[FIELD_MIN] = each->min[i];
    out[FIELD_MAX] = each->max[i];
    out[FIELD_RMS] = sqrt(each->squares[i] / crowd->until[i]);
  }
  row->in_lane = true;
}

static void step(crowd *crowd) {
  mask accepted = crowd->options->step > 0 ? attempt_fixed(crowd) : attempt_adaptive(crowd);
  lane to = pick(crowd->end + INSTANT * crowd->end < crowd->until, crowd->end, crowd->until);
  sum_up_step(crowd, accepted & ~crowd->troubled, to);
  accepted &= ~crowd->troubled;
  if (crowd->worker->sweep->times.count) trace_step(crowd, accepted, to);
  mask ended = accepted & (to == crowd->until);
  for (int i = 0; i < LANES && any(ended); i++)
    if (ended[i]) store_row(crowd, i);
  copy_where(accepted, crowd->y, crowd->trial, crowd->size);
  copy_where(accepted, crowd->k, crowd->k + DOP853_STAGES * crowd->size, crowd->size);
  crowd->t = pick(accepted, crowd->end, crowd->t);
  track_scales(crowd, accepted);
  crowd->active &= ~ended & ~crowd->troubled;
  crowd->troubled = (mask){0};
}

static void crowd_fill(crowd *crowd, sweep_row *const *rows, int count) {
  crowd->active = crowd->troubled = (mask){0};
  for (int taken = 0, waited = 0, steps = 0; taken < count || any(crowd->active); steps = (steps + 1) % 64) {
    if (steps == 0 && sweep_worker_cancelled(crowd->worker)) return;
    if (steps == 0) lane_code_look(&crowd->code);
    waited = any(~crowd->active) ? waited + 1 : 0;
    if (taken < count && (!any(crowd->active) || waited > PATIENCE))
      taken += refill(crowd, rows + taken, count - taken);
    if (any(crowd->active)) step(crowd);
  }
}
