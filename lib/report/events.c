#include "report/events.h"

/* Ticks have a limit of their own, so that a fast clock does not crowd out what cannot be foreseen. */
enum { MOST_EVENTS = 1000000, MOST_TICKS = 100000 };

static int keep(void *user, const cdae_event *event) {
  event_list *list = user;
  bool is_tick = strcmp(event->kind, "tick") == 0;
  if (is_tick ? list->ticks == MOST_TICKS : list->events.count - list->ticks == MOST_EVENTS) {
    list->left_out++;
    return 0;
  }
  list->ticks += is_tick;
  PUSH(list->pool, list->events, *event);
  return 0;
}

void events_collect(event_list *list, pool *pool, cdae_sim *sim) {
  list->pool = pool;
  cdae_sim_events(sim, keep, list);
}

/* Results are shared, and a folder would give away the user's name. */
static const char *path_last(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

void events_write(json *json, const event_list *list) {
  json_open(json, "events", '[');
  for (const cdae_event *each = list->events.items; each < END_OF(list->events); each++) {
    json_open(json, NULL, '{');
    json_number(json, "t", each->t);
    json_string(json, "kind", each->kind);
    if (each->name) json_string(json, "name", each->name);
    json_string(json, "file", path_last(each->file));
    json_number(json, "line", each->line);
    json_number(json, "impulse", each->impulse);
    json_close(json, '}');
  }
  json_close(json, ']');
}
