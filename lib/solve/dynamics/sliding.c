/* The part of flow.h that serves switches which slide. */
#include "solve/dynamics/flow.h"

/* Two frictions on one freedom make the response singular. So its diagonal is raised by this share, which splits the
 * load as it was at the restart, and by a tiny amount for a switch that has no effect at all. It is also raised by a
 * thousand roundings of its row, or those would decide the share of a friction that fades beside another. */
static const double diagonal_share = 1e-10, diagonal_floor = 1e-300, row_share = 1e-13;

static void find_followers(flow *flow) {
  int count = flow->ws->model->switches.count;
  ZERO(flow->on_surface, count);
  ZERO(flow->follows, count);
  for (int k = 0; k < flow->surfaces.count; k++) flow->on_surface[flow->surfaces.items[k].index] = true;
  flow->has_followers = flow->is_nested = false;
  for (const position *use = flow->uses.items; use < END_OF(flow->uses); use++) {
    if (!flow->on_surface[use->column] && !flow->follows[use->column]) continue;
    flow->is_nested |= flow->on_surface[use->row];
    flow->has_followers |= flow->follows[use->row] = !flow->on_surface[use->row];
  }
}

double flow_twin_mode(const flow *flow, int index) {
  const mode_switch *twin = &flow->ws->model->switches.items[index];
  if (twin->of_value && flow->on_surface[twin->master]) return flow->ws->modes[index]; /* flow_slide sets it */
  double mode = flow->on_surface[twin->master] ? 0 : flow->ws->modes[twin->master];
  return twin->of_size ? twin->of_size * mode * mode : mode;
}

void flow_adopt_surfaces(flow *flow) {
  workspace *ws = flow->ws;
  long count = flow->surfaces.count;
  find_followers(flow);
  for (int i = 0; i < ws->model->switches.count; i++)
    if (ws->model->switches.items[i].is_twin) ws->modes[i] = flow_twin_mode(flow, i);
  flow->factored = false;
  if (count == 0) return;
  flow->surfaces.count = flow->indices.count = 0; /* so that none is left without room, if memory runs out */
  if (!flow->coupling) flow->coupling = coupling_new(flow->pool, ws, flow->dynamics->result_count, &flow->uses);
  for (long k = 0; k < count; k++) PUSH(flow->pool, flow->indices, flow->surfaces.items[k].index);
  coupling_choose(flow->coupling, flow->indices);
  RESERVE(flow->pool, flow->pull, 3 * count);
  RESERVE(flow->pool, flow->response, flow->coupling->pattern.count);
  RESERVE(flow->pool, flow->changes, (flow->coupling->colour_count + 1L) * flow->dynamics->result_count);
  flow->surfaces.count = (int)count;
}

/* A follower's argument holds only earlier modes, so each pass settles at least one more. */
static void update_followers(flow *flow) {
  workspace *ws = flow->ws;
  bool changed = flow->has_followers;
  for (int pass = 0; changed && pass < ws->model->switches.count; pass++) {
    workspace_switching(ws);
    changed = false;
    for (int i = 0; i < ws->model->switches.count; i++) {
      if (!flow->follows[i] || ws->model->switches.items[i].is_twin) continue;
      double own = workspace_mode_at(ws, i, ws->arguments[i]);
      changed |= !same_mode(own, ws->modes[i]);
      ws->modes[i] = own;
    }
  }
}

void flow_set_sides(flow *flow, int colour) {
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    flow->ws->modes[each->index] = colour == ALL_AT_LEVEL ? workspace_mode_at(flow->ws, each->index, each->level)
                                   : flow->coupling->colours[k] == colour ? each->high
                                                                          : each->low;
  }
  update_followers(flow);
}

void flow_set_mode(flow *flow, int index, double mode) {
  flow->ws->modes[index] = mode;
  update_followers(flow);
}

static bool read_pulls(flow *flow, double *pulls) {
  dynamics_publish(flow->dynamics);
  kernel_run(flow->controls, flow->ws->x, flow->control_values);
  const double *controls = flow->control_values + flow->ws->model->switches.count;
  for (int k = 0; k < flow->surfaces.count; k++) pulls[k] = controls[flow->surfaces.items[k].index];
  return all_finite(pulls, flow->surfaces.count);
}

bool flow_find_pulls(flow *flow, double *pulls) {
  return dynamics_accelerate(flow->dynamics) && read_pulls(flow, pulls);
}

bool flow_sense(flow *flow) {
  const coupling *coupling = flow->coupling;
  long results = flow->dynamics->result_count;
  double *low = flow->changes.items + coupling->colour_count * results;
  double *tried = flow->pull.items + flow->surfaces.count;
  flow_set_sides(flow, ALL_LOW);
  bool finite = flow_find_pulls(flow, flow->pull.items);
  COPY(low, flow->dynamics->results, results);
  for (int colour = 0; colour < coupling->colour_count && finite; colour++) {
    flow_set_sides(flow, colour);
    finite = flow_find_pulls(flow, tried);
    for (long i = 0; i < results; i++) flow->changes.items[colour * results + i] = flow->dynamics->results[i] - low[i];
    for (int k = 0; k < flow->surfaces.count; k++)
      for (int at = coupling->start[k]; coupling->colours[k] == colour && at < coupling->start[k + 1]; at++) {
        int row = coupling->pattern.items[at].row;
        flow->response.items[at] = tried[row] - flow->pull.items[row];
      }
  }
  flow_set_sides(flow, ALL_LOW);
  return finite;
}

void flow_add_changes(const flow *flow, const double *s, double factor, double *out, int count) {
  const coupling *coupling = flow->coupling;
  for (long at = 0; at < (long)coupling->colour_count * coupling->result_count; at += coupling->result_count)
    for (int i = 0; i < count; i++)
      if (coupling->owners[at + i] >= 0) out[i] += factor * s[coupling->owners[at + i]] * flow->changes.items[at + i];
}

static bool mix_results(flow *flow) {
  const coupling *coupling = flow->coupling;
  int count = flow->surfaces.count;
  int results = flow->dynamics->result_count;
  double *shares = flow->pull.items + count;
  double *response = flow->response.items;
  if (!(flow->factored = flow_sense(flow))) return false;
  double *row_sizes = ZERO(shares + count, count);
  for (int k = 0; k < count; k++) shares[k] = -flow->pull.items[k];
  for (int at = 0; at < coupling->pattern.count; at++) {
    position entry = coupling->pattern.items[at];
    shares[entry.row] -= response[at] * flow->surfaces.items[entry.column].centre;
    if (entry.row != entry.column) row_sizes[entry.row] += fabs(response[at]);
  }
  for (int k = 0; k < count; k++) {
    double *diagonal = &response[coupling->start[k]];
    *diagonal = *diagonal * (count > 1 ? 1 + diagonal_share : 1) - row_share * row_sizes[k] - diagonal_floor;
  }
  if (!(flow->factored = lu_factor(coupling->lu, response))) return false;
  lu_solve(coupling->lu, shares);
  for (int k = 0; k < count; k++) flow->surfaces.items[k].share = shares[k] += flow->surfaces.items[k].centre;
  COPY(flow->dynamics->results, flow->changes.items + (long)coupling->colour_count * results, results);
  flow_add_changes(flow, shares, 1, flow->dynamics->results, results);
  /* The forces cancel only to their rounding, which would move a stuck block. One step of refinement removes that. */
  if (!flow->is_nested && read_pulls(flow, shares)) {
    lu_solve(coupling->lu, shares);
    flow_add_changes(flow, shares, -1, flow->dynamics->results, results);
  }
  return all_finite(flow->dynamics->results, results);
}

/* No share depends on a rate that reads a sliding value, so one more pass makes those rates right. */
bool flow_slide(flow *flow) {
  if (!mix_results(flow)) return false;
  for (const surface *each = flow->surfaces.items; each < END_OF(flow->surfaces); each++)
    if (flow->value_twins[each->index]) flow->ws->modes[flow->value_twins[each->index]] = 2 * each->share - 1;
  return !flow->ws->model->rates_use_holding || mix_results(flow);
}

void flow_push(flow *flow, const double *s) {
  flow_add_changes(flow, s, 1, flow->ws->y + flow->dynamics->nq, flow->ws->size - flow->dynamics->nq);
}

/* Acting for a time s, the switches change the rates by changes s, and what is one derivative below each control by
 * response s. For friction that is the argument itself. For a switch on positions it is the argument's rate, and the
 * same step on the coordinates then corrects the argument. */
void flow_hold(flow *flow, double h) {
  workspace *ws = flow->ws;
  int nq = flow->dynamics->nq;
  double *misses = flow->pull.items + flow->surfaces.count;
  bool on_positions = false;
  for (int pass = 0; flow->factored && pass <= on_positions; pass++) {
    workspace_switching(ws);
    if (pass == 0) kernel_run(flow->controls, ws->x, flow->control_values);
    for (int k = 0; k < flow->surfaces.count; k++) {
      const surface *each = &flow->surfaces.items[k];
      bool direct = ws->model->switches.items[each->index].control == ws->model->switches.items[each->index].slope;
      double off = ws->arguments[each->index] - each->level;
      on_positions |= !direct;
      misses[k] = pass ? (direct ? 0 : off) : direct ? off : flow->control_values[each->index];
    }
    lu_solve(flow->coupling->lu, misses);
    if (!all_finite(misses, flow->surfaces.count)) return;
    if (pass == 0) flow_add_changes(flow, misses, -1, ws->y + nq, ws->size - nq);
    flow_add_changes(flow, misses, pass ? -1 : -h, ws->y, nq);
  }
}

void flow_mix(flow *flow, kernel *kernel, double *out, double *spare, int count) {
  workspace *ws = flow->ws;
  kernel_run(kernel, ws->x, out);
  if (flow->surfaces.count) COPY(spare, out, count);
  for (const surface *each = flow->surfaces.items; each < END_OF(flow->surfaces); each++) {
    flow_set_mode(flow, each->index, each->high);
    kernel_run(kernel, ws->x, spare + count);
    flow_set_mode(flow, each->index, each->low);
    for (int i = 0; i < count; i++) out[i] += each->share * (spare[count + i] - spare[i]);
  }
}
