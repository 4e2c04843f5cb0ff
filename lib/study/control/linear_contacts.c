/* Contacts and events in a linear model. A contact keeps the mode that it has at the point: one that is held is a
 * constraint, one that is open is nothing, and a friction that slips is a force. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/gauge.h"
#include "study/control/linear.h"

/* What friction or a ratchet holds does not creep either, so it has no state. */
void linearizer_hold_contacts(linearizer *linearizer, node *violations, node *rates, node *accelerations) {
  workspace *ws = linearizer->ws;
  const bool *idle = point_idle_rows(linearizer->point, linearizer->pool);
  node *slips = NEW(linearizer->pool, node, ws->m);
  for (int j = 0; j < ws->m; j++) {
    linearizer->held_rows += !idle[j];
    if (idle[j]) violations[j] = rates[j] = accelerations[j] = NODE_ZERO;
    if (ws->model->mechanism->constraints.items[j].holds == ROW_BY_FORCE && !model_is_holonomic(ws->model, j))
      slips[j] = rates[j];
  }
  if (ws->model->mechanism->contacts.count == 0) return;
  const node *distances = slip_distances(linearizer->pool, ws, linearizer->out->units, slips, ws->m);
  for (int j = 0; j < ws->m; j++)
    if (slips[j] != NODE_ZERO) violations[j] = distances[j];
}

/* A scalar keeps its sign. So does a slip that is only beginning, whose direction has no slope. */
node_list linearizer_slip_laws(linearizer *linearizer) {
  workspace *ws = linearizer->ws;
  graph *graph = ws->graph;
  node_list laws = {0};
  for (int i = 0; i < ws->model->mechanism->contacts.count; i++) {
    const contact *own = &ws->model->mechanism->contacts.items[i];
    contact_mode mode = linearizer->point->contacts[i];
    for (int j = own->row; j < own->row + own->rows && mode.slips; j++) {
      node law = own->rows > 1 && !mode.is_on_edge
                     ? written_slip_law(ws, own, j - own->row)
                     : expr_add(graph, graph_variable(graph, VAR_MULTIPLIER, j),
                                expr_scale(graph, ws->held[ws->model->held.heading + j], own->limit));
      PUSH(linearizer->pool, laws, law);
      PUSH(linearizer->pool, linearizer->slipping, j);
    }
  }
  return laws;
}

static const char *listed(pool *pool, string_list names) {
  text list = {.pool = pool};
  for (int k = 0; k < names.count; k++)
    text_add_listed(&list, string_format(pool, "`%s`", names.items[k]), k, names.count);
  return text_string(&list);
}

void linear_note_contacts(cdae_linear *out, const cdae_point *point, pool *pool) {
  const mechanism *mechanism = point->model->mechanism;
  string_list edges = {0};
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const char *name = mechanism->contacts.items[i].label.name;
    if (point->contacts[i].is_held) PUSH(out->pool, out->contacts, name);
    if (point->contacts[i].is_on_edge) PUSH(pool, edges, name);
  }
  if (out->contacts.count)
    linear_warn(out, string_format(pool, "the linear model holds %s closed, so it is for motions that leave %s so",
                                   listed(pool, out->contacts), out->contacts.count > 1 ? "them" : "it"));
  out->is_one_sided |= edges.count > 0;
  if (edges.count)
    linear_warn(out, string_format(pool,
                                   "the least push would make %s close, stick or slip, which is a kink; the linear "
                                   "model holds on one side at most",
                                   listed(pool, edges)));
}

/* A clock acts however small a disturbance is, so without it nothing is known of stability. */
void linear_note_whens(cdae_linear *out, const cdae_point *point, pool *pool) {
  const char *whens = point_whens(point, pool, false);
  const char *clocks = point_whens(point, pool, true);
  if (whens)
    linear_warn(out,
                string_format(pool, "the linear model leaves out %s, so discrete values are held as they are%s", whens,
                              clocks ? "; to judge a sampled loop, write its law as an `input` with `every`" : ""));
  if (clocks && !out->doubt) out->doubt = string_format(out->pool, "the linear model leaves out %s", clocks);
}
