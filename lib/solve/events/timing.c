#include "solve/events/timing.h"

#include "expr/interval.h"
#include "solve/events/modes.h"

enum { BUDGET = 20000 };                  /* stretches in one search, before it gives up proof for samples */
static const double good_progress = 1e-3; /* share of the search that a budget must prove, or the proof is given up */
static const double roundings = 16; /* of its terms that a difference may hold, and of that noise that is allowed */

typedef struct {
  int index;
  node_list order; /* under its argument and its slope */
  bool follows_restarts;
  double clear; /* nothing changes before this */
  bool changes; /* at `clear` */
} timed;

struct timing {
  workspace *ws;
  run_log *log;
  LIST(timed) switches;
  interval *ranges; /* by node */
};

timing *timing_new(pool *pool, workspace *ws, run_log *log) {
  const cdae_model *model = ws->model;
  timing *made = NEW(pool, timing, 1);
  *made = (timing){.ws = ws, .log = log};
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    if (!each->timed || !graph_depends(ws->graph, each->argument, ON(VAR_TIME))) continue;
    walk walk = {.pool = pool, .mask = ON_ANYTHING};
    walk_from(&walk, ws->graph, (node[]){each->argument, each->slope}, each->slope == NO_NODE ? 1 : 2);
    PUSH(pool, made->switches,
         (timed){i, walk.order, graph_depends(ws->graph, each->argument, ON(VAR_MODE) | ON_HELD), 0, false});
  }
  if (made->switches.count) made->ranges = NEW(pool, interval, model->graph->nodes.count);
  return made;
}

void timing_restart(timing *timing, double t, bool forget) {
  for (int i = 0; i < timing->switches.count; i++) {
    timed *each = &timing->switches.items[i];
    if (!forget && !each->follows_restarts && each->clear > just_after(t)) continue;
    each->clear = just_after(t);
    each->changes = false;
  }
}

static interval bound(const timing *timing, const timed *each, double from, double to) {
  const workspace *ws = timing->ws;
  interval *ranges = timing->ranges;
  for (int i = 0; i < each->order.count; i++) {
    node n = each->order.items[i];
    node_record record = graph_at(ws->graph, n);
    if (op_operands((op)record.op)) {
      ranges[n] = interval_apply((op)record.op, ranges[record.a], ranges[record.b], record.a == record.b,
                                 ws->graph->data.items);
    } else if (record.op == OP_VARIABLE && record.a == VAR_TIME) {
      ranges[n] = (interval){from, to};
    } else {
      double value =
          record.op == OP_CONSTANT ? graph_value(ws->graph, n) : ws->x[ws->model->layout.start[record.a] + record.b];
      ranges[n] = (interval){value, value};
    }
  }
  return ranges[ws->model->switches.items[each->index].argument];
}

static bool within(interval range, interval allowed) {
  return isnan(allowed.low) ? isnan(range.low) : range.low >= allowed.low && range.high <= allowed.high;
}

/* After bound(). */
static bool is_monotonic(const timing *timing, const timed *each, interval range) {
  node slope = timing->ws->model->switches.items[each->index].slope;
  return slope != NO_NODE && isfinite(range.high - range.low) &&
         (timing->ranges[slope].low >= 0 || timing->ranges[slope].high <= 0);
}

/* The first time in (good, bad] at which the mode is another. */
static double bisect(const timing *timing, const timed *each, interval allowed, double good, double bad) {
  for (;;) {
    double middle = good + (bad - good) / 2;
    if (middle <= good || middle >= bad) return bad;
    *(within(bound(timing, each, middle, middle), allowed) ? &good : &bad) = middle;
  }
}

/* The rounding in the argument at the last point that was bounded, if it is a difference; else 0. */
static double rounding_of(const timing *timing, const timed *each) {
  node_record argument = graph_at(timing->ws->graph, timing->ws->model->switches.items[each->index].argument);
  if (argument.op != OP_SUB && argument.op != OP_ADD) return 0;
  return roundings * DBL_EPSILON * (fabs(timing->ranges[argument.a].low) + fabs(timing->ranges[argument.b].low));
}

/* Two ways to write one function differ by rounding, whose sign means nothing. Returns its size, or 0. */
static double find_noise(const timing *timing, const timed *each, double until) {
  static const double shares[] = {0.2281, 0.6180, 1}; /* uneven, so that no period fits them */
  double noise = 0;
  double most = 0;
  for (int i = 0; i < COUNT_OF(shares); i++) {
    double t = each->clear + shares[i] * (until - each->clear);
    most = larger(fabs(bound(timing, each, t, t).low), most);
    noise = larger(rounding_of(timing, each), noise);
  }
  return most <= noise && timing->ws->model->switches.items[each->index].op == OP_SIGN ? noise : 0;
}

static void search(timing *timing, timed *each, double until) {
  workspace *ws = timing->ws;
  interval allowed = {0};
  modes_range(ws, each->index, ws->modes[each->index], &allowed.low, &allowed.high);
  double width = until - each->clear;
  double noise = find_noise(timing, each, until);
  double finest = noise > 0 ? width / BUDGET : 0;
  allowed.low -= roundings * noise;
  allowed.high += roundings * noise;
  double enough = each->clear + good_progress * width;
  for (int count = 1; each->clear < until; count++) {
    double from = each->clear;
    double to = smaller(larger(from + width, nextafter(from, INFINITY)), until);
    interval range = bound(timing, each, from, to);
    bool clear = within(range, allowed);
    if (!clear && !is_monotonic(timing, each, range) &&
        width > larger(finest, 2 * DBL_EPSILON * from + FIRST_INSTANT)) {
      width = (to - from) / 2;
    } else if (clear || within(bound(timing, each, to, to), allowed)) {
      each->clear = to;
      width *= 2;
    } else {
      each->clear = bisect(timing, each, allowed, from, to);
      each->changes = true;
      return;
    }
    if (count < BUDGET || finest > 0) continue;
    if (each->clear > enough) return; /* it is getting on; the solver will ask for more */
    finest = (until - each->clear) / BUDGET;
    log_warn(timing->log, WARN_SWITCH,
             "from t = %.6g, a switch on time stays too close to changing to be followed exactly; a pulse shorter "
             "than %.2g may be missed",
             from, finest);
  }
}

double timing_limit(timing *timing, double wanted, bool *is_change) {
  double limit = INFINITY;
  *is_change = false;
  for (int i = 0; i < timing->switches.count; i++) {
    timed *each = &timing->switches.items[i];
    if (!each->changes && each->clear < wanted) search(timing, each, 2 * wanted);
    if (each->clear < limit || (each->clear == limit && each->changes)) {
      limit = each->clear;
      *is_change = each->changes;
    }
  }
  return limit;
}
