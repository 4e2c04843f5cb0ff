/* Redundant contacts whose shares have a closed form: a joint's limit and its friction, and those of joints that mimic
 * it. Robots rest on these most of the time.
 *
 * A *gear* is a lasting row a q1 + b q2 = c, and a *stop* is a contact on one coordinate. The closed stops of
 * coordinates that gears tie together are a *bundle*. They bear one load, T = sum of lever z. The least sum of squares
 * gives each z in proportion to its lever, up to its bound. The bundle holds while those bounds can make up T. */
#include "solve/contact/internal.h"

enum { NONE = -1 };

/* Of a coordinate. Gears tie it to a root, by way of its parent. */
typedef struct {
  int root, parent, row;
  double ratio;              /* of its rate to the root's */
  double slope, other_slope; /* the row's entries, for it and for the parent */
  int first;                 /* of a root: the first contact of its bundle */
} tie;

struct bundles {
  tie *ties;
  int_list order; /* of the coordinates that have a parent, each after that */
  int *next;      /* of each contact, in its bundle */
  double *moved;  /* of each coordinate: the force that sharing has added */
};

/* The k-th entry of G in a row. */
static entry entry_of(const contacts *self, int row, int k) {
  return self->ws->model->live.jacobian.items[self->row_entries[self->row_starts[row] + k]];
}

static double slope_of(const contacts *self, int row, int k) {
  return graph_value(self->ws->graph, entry_of(self, row, k).value);
}

/* Whether a row is of so many coordinates with constant factors, and does not move. */
static bool is_straight(const contacts *self, int row, int count) {
  const workspace *ws = self->ws;
  bool straight = self->row_starts[row + 1] - self->row_starts[row] == count &&
                  !graph_depends(ws->graph, ws->model->live.violation[row], ON_CHANGING & ~ON(VAR_COORDINATE)) &&
                  !graph_depends(ws->graph, ws->model->live.violation_rate[row], ON_CHANGING & ~ON(VAR_RATE));
  for (int k = 0; k < count && straight; k++) straight = graph_is_constant(ws->graph, entry_of(self, row, k).value);
  return straight;
}

/* Breadth first from each root. End 2 j + k is the k-th entry of the gear j, and `ends` lists those at a coordinate. */
static void find_ties(const contacts *self, bundles *made, const int_list *ends) {
  for (int root = 0; root < self->ws->n; root++) {
    if (made->ties[root].ratio != 0) continue;
    made->ties[root] = (tie){root, .ratio = 1};
    for (int at = made->order.count - 1, from = root; from != NONE;) {
      for (const int *end = ends[from].items; end < END_OF(ends[from]); end++) {
        int row = *end / 2, to = entry_of(self, row, !(*end % 2)).column;
        double slope = slope_of(self, row, !(*end % 2)), other_slope = slope_of(self, row, *end % 2);
        if (made->ties[to].ratio != 0) continue;
        made->ties[to] =
            (tie){root, from, row, -made->ties[from].ratio * other_slope / slope, slope, other_slope, NONE};
        PUSH(self->pool, made->order, to);
      }
      from = ++at < made->order.count ? made->order.items[at] : NONE;
    }
  }
}

bundles *bundles_new(const contacts *self, pool *scratch) {
  const workspace *ws = self->ws;
  bundles *made = NEW(self->pool, bundles, 1);
  *made = (bundles){NEW(self->pool, tie, ws->n), .next = NEW(self->pool, int, self->count),
                    .moved = NEW(self->pool, double, ws->n)};
  int_list *ends = NEW(scratch, int_list, ws->n);
  for (int j = 0; j < ws->m; j++)
    for (int k = 0; k < 2 && ws->model->mechanism->constraints.items[j].holds == ROW_ALWAYS && is_straight(self, j, 2);
         k++)
      PUSH(scratch, ends[entry_of(self, j, k).column], 2 * j + k);
  find_ties(self, made, ends);
  return made;
}

bool bundles_arrange(contacts *self) {
  bundles *own = self->bundles;
  int redundant = 0;
  for (int i = 0; i < self->ws->n; i++) own->ties[i].first = NONE;
  for (int i = 0; i < self->count; i++) {
    const contact *each = &self->written[i];
    if (each->kind == CONTACT_WHILE || self->closed[i] == 0 || each->rows > 1 || self->live[i].is_loaded ||
        !is_straight(self, each->row, 1))
      continue;
    int *first = &own->ties[own->ties[entry_of(self, each->row, 0).column].root].first;
    redundant += *first != NONE;
    own->next[i] = *first;
    *first = i;
  }
  return redundant == self->dynamics->plan.redundant;
}

static double lever_of(const contacts *self, int index) {
  int row = self->written[index].row;
  return slope_of(self, row, 0) * self->bundles->ties[entry_of(self, row, 0).column].ratio;
}

/* The most that a contact can add to a load of this sign. */
static double capacity(const contacts *self, int index, double sign) {
  double lever = lever_of(self, index);
  if (self->written[index].kind == CONTACT_FRICTION) return fabs(lever) * larger(contacts_limit(self, index, true), 0);
  return self->written[index].side * lever * sign > 0 ? INFINITY : 0;
}

static double load_of(const contacts *self, int first) {
  double sum = 0;
  for (int i = first; i != NONE; i = self->bundles->next[i])
    sum += lever_of(self, i) * self->dynamics->z[self->written[i].row];
  return sum;
}

static bool is_bundle(const bundles *own, int root) {
  return own->ties[root].first != NONE && own->next[own->ties[root].first] != NONE;
}

void bundles_weigh(contacts *self) {
  const bundles *own = self->bundles;
  for (int root = 0; root < self->ws->n; root++) {
    if (!is_bundle(own, root)) continue;
    double load = load_of(self, own->ties[root].first), up = -load, down = load;
    for (int i = own->ties[root].first; i != NONE; i = own->next[i]) {
      up += capacity(self, i, 1);
      down += capacity(self, i, -1);
    }
    for (int i = own->ties[root].first; i != NONE; i = own->next[i])
      self->states[i].margin = isinf(up) && isinf(down) ? 1 : smaller(up, down) / fabs(lever_of(self, i));
  }
}

/* The z for a lever of 1. Each pass finds more contacts at their bounds; INFINITY if all are. */
static double find_level(const contacts *self, int first, double load) {
  for (double level = 0;;) {
    double left = fabs(load), squares = 0;
    for (int i = first; i != NONE; i = self->bundles->next[i]) {
      double square = lever_of(self, i) * lever_of(self, i), most = capacity(self, i, load);
      if (level * square >= most)
        left -= most;
      else
        squares += square;
    }
    if (squares == 0) return INFINITY;
    if (!(left / squares > level)) return level;
    level = left / squares;
  }
}

/* A load that is too large, as just beyond a guard, stays with the last contact. The gears make up for what moves from
 * one coordinate to another. */
bool bundles_share(void *contacts) {
  struct contacts *self = contacts;
  const bundles *own = self->bundles;
  double *z = self->dynamics->z, *moved = ZERO(own->moved, self->ws->n);
  kernel_run(self->limit_kernel, self->ws->x, self->limits);
  for (int root = 0; root < self->ws->n; root++) {
    if (!is_bundle(own, root)) continue;
    double load = load_of(self, own->ties[root].first), left = load;
    double level = find_level(self, own->ties[root].first, load);
    for (int i = own->ties[root].first; i != NONE; i = own->next[i]) {
      int row = self->written[i].row;
      double lever = lever_of(self, i);
      double part = copysign(smaller(level * lever * lever, capacity(self, i, load)), load);
      if (isinf(level) && own->next[i] == NONE) part = left;
      left -= part;
      moved[entry_of(self, row, 0).column] += slope_of(self, row, 0) * (part / lever - z[row]);
      z[row] = part / lever;
    }
  }
  for (int k = own->order.count - 1; k >= 0; k--) {
    const tie *each = &own->ties[own->order.items[k]];
    double change = -moved[own->order.items[k]] / each->slope;
    z[each->row] += change;
    moved[each->parent] += each->other_slope * change;
  }
  return self->has_shares = true;
}
