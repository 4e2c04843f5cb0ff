#include "report/marks.h"

#include "base/names.h"
#include "base/text.h"
#include <math.h>

enum { MOST_IN_PAGE = 20000, MOST_IN_FIGURE = 200, MOST_IN_TITLE = 8 };

typedef struct {
  const cdae_event *event;
  int others; /* that it stands for */
} mark;
typedef LIST(mark) mark_list;

/* Beyond `most` events, each of `most` equal stretches of time keeps the one with the largest impulse. */
static mark_list marks_of(pool *pool, const event_list *list, int most) {
  mark_list marks = {0};
  bool thins = list->events.count - list->ticks > most;
  double last = -1;
  for (const cdae_event *each = list->events.items; each < END_OF(list->events); each++) {
    if (strcmp(each->kind, "tick") == 0) continue;
    double stretch = each->t > 0 ? floor(each->t / LAST(list->events).t * (most - 1)) : 0;
    if (!thins || marks.count == 0 || stretch != last) {
      PUSH(pool, marks, (mark){each, 0});
    } else {
      LAST(marks).others++;
      if (fabs(each->impulse) > fabs(LAST(marks).event->impulse)) LAST(marks).event = each;
    }
    last = stretch;
  }
  return marks;
}

static const char *label_of(pool *pool, const cdae_event *event) {
  return event->name ? string_format(pool, "%s: %s", event->name, event->kind)
                     : string_format(pool, "line %d: %s", event->line, event->kind);
}

void marks_add_to_figure(pool *pool, figure *figure, const event_list *list) {
  mark_list marks = marks_of(pool, list, MOST_IN_FIGURE);
  for (const mark *each = marks.items; each < END_OF(marks);) {
    double t = each->event->t;
    text title = {.pool = pool};
    int others = 0;
    text_format(&title, "t = %.6g", t);
    for (int count = 0; each < END_OF(marks) && each->event->t == t; each++, count++) {
      others += each->others + (count >= MOST_IN_TITLE);
      if (count >= MOST_IN_TITLE) continue;
      text_format(&title, "; %s", label_of(pool, each->event));
      if (each->event->impulse != 0) text_format(&title, ", impulse %.6g", each->event->impulse);
    }
    if (others) text_format(&title, "; and %d more", others);
    figure_mark(figure, t, text_string(&title));
  }
  long count = list->events.count - list->ticks;
  if (count) figure_note(figure, string_format(pool, "The grey marks show %ld event%s.", count, count == 1 ? "" : "s"));
}

/* A row of the block is a time, an impulse, the index of a label, and how many other events it stands for. */
void marks_write(page *page, const event_list *list) {
  pool *pool = page->pool;
  mark_list marks = marks_of(pool, list, MOST_IN_PAGE);
  if (marks.count == 0) return;
  names labels = {.pool = pool};
  double_list rows = {0};
  for (const mark *each = marks.items; each < END_OF(marks); each++) {
    const char *label = label_of(pool, each->event);
    const double row[] = {each->event->t, each->event->impulse, names_add(&labels, label, (int)strlen(label)),
                          each->others};
    for (int k = 0; k < COUNT_OF(row); k++) PUSH(pool, rows, row[k]);
  }
  int values = page_block(page, rows.items, (size_t)rows.count * sizeof(double));
  json json = page_json_open(page, "events");
  json_number(&json, "values", values);
  json_open(&json, "labels", '[');
  for (int i = 0; i < labels.list.count; i++) json_string(&json, NULL, labels.list.items[i]);
  json_close(&json, ']');
  page_json_close(page, &json);
}
