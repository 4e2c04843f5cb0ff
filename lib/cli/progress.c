#include "cli/progress.h"

#include "base/clock.h"
#include "cli/host.h"
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double SECONDS_BEFORE_BAR = 1, SECONDS_BETWEEN_BARS = 0.1;
enum { SECONDS_TO_END = 5 };
static const int stop_signals[] = {SIGINT, SIGTERM};

struct progress {
  const request *request;
  bool enabled;
  int shown; /* characters */
  double started, due, until;
  struct sigaction before[COUNT_OF(stop_signals)];
};

static atomic_llong interrupted_at; /* in milliseconds, or 0 */

/* The first signal asks the run to stop, and a second one kills the program. Signals within one second count as one,
 * since programs such as timeout send theirs twice. */
static void interrupt(int number) {
  if (number == SIGTERM) alarm(SECONDS_TO_END); /* ends a run that cannot stop, as on a full pipe */
  long long now = (long long)(1000 * clock_seconds()) + 1, first = 0;
  if (atomic_compare_exchange_strong(&interrupted_at, &first, now) || now - first < 1000) return;
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

bool progress_interrupted(const request *request) {
  return request->host ? request->host->stops(request->host->user) : atomic_load(&interrupted_at) != 0;
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool is_dumb(void) { return variable("TERM") && strcmp(variable("TERM"), "dumb") == 0; }

terminal terminal_of(FILE *stream) {
  struct winsize size = {0};
  const char *locale = variable("LC_ALL")     ? variable("LC_ALL")
                       : variable("LC_CTYPE") ? variable("LC_CTYPE")
                                              : variable("LANG");
  return (terminal){.width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80,
                    .colour = !variable("NO_COLOR") && !is_dumb(),
                    .unicode = !locale || strcasestr(locale, "utf")};
}

static void finish(void *argument) {
  progress *progress = argument;
  progress_clear(progress);
  alarm(0);
  for (int i = 0; i < COUNT_OF(stop_signals); i++) sigaction(stop_signals[i], &progress->before[i], NULL);
}

static progress *progress_new(request *request) {
  progress *made = NEW(request->pool, progress, 1);
  made->request = request;
  made->enabled = isatty(STDERR_FILENO) && !flag_given(request, "--quiet");
  return made;
}

progress *progress_announce(request *request, const char *line) {
  progress *made = progress_new(request);
  progress_say(made, line);
  return made;
}

progress *progress_start(request *request) {
  progress *made = progress_new(request);
  if (request->host) return made;
  made->started = clock_seconds();
  made->due = made->started + SECONDS_BEFORE_BAR;
  struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
  for (int i = 0; i < COUNT_OF(stop_signals); i++)
    if (sigaction(stop_signals[i], NULL, &made->before[i]) == 0 && made->before[i].sa_handler != SIG_IGN)
      sigaction(stop_signals[i], &action, NULL);
  pool_defer(request->pool, finish, made);
  return made;
}

enum { MOST_CELLS = 30, WORDS_WIDTH = 24 };

static int cell_count(terminal terminal) { return (int)fmax(fmin(terminal.width - 1 - WORDS_WIDTH, MOST_CELLS), 0); }

static void draw(double share, double seconds) {
  terminal terminal = terminal_of(stderr);
  char line[3 * MOST_CELLS + 1] = "", left[32] = "", *end = line;
  for (int i = 0, cells = cell_count(terminal); i < cells; i++) {
    bool done = i < (int)(share * cells);
    end = stpcpy(end, terminal.unicode ? (done ? "█" : "░") : (done ? "#" : "-"));
  }
  double rest = seconds * (1 - share) / share;
  int unit = rest < 120 ? 1 : rest < 7200 ? 60 : 3600;
  if (rest < 1e7)
    format_into(left, sizeof left, "%.0f %s left", ceil(rest / unit), unit == 1 ? "s" : unit == 60 ? "min" : "h");
  /* The cursor returns, so that whatever is printed next covers the bar. */
  fprintf(stderr, "\r%s %3d%%  %-*s\r", line, (int)(100 * share), WORDS_WIDTH - 7, left);
}

bool progress_show(progress *progress, double share) {
  double now = progress->enabled ? clock_seconds() : 0;
  if (progress->enabled && now >= progress->due) {
    draw(fmin(fmax(share, 0), 1), now - progress->started);
    progress->due = now + SECONDS_BETWEEN_BARS;
    progress->shown = cell_count(terminal_of(stderr)) + WORDS_WIDTH;
  }
  return progress_interrupted(progress->request);
}

bool progress_say(progress *progress, const char *line) {
  double now = progress->enabled ? clock_seconds() : 0;
  if (progress->enabled && now >= progress->due) {
    progress->shown = (int)fmin(fmax((double)strlen(line), progress->shown), terminal_of(stderr).width - 1);
    fprintf(stderr, "\r%-*.*s\r", progress->shown, progress->shown, line);
    progress->due = now + SECONDS_BETWEEN_BARS;
  }
  return progress_interrupted(progress->request);
}

void progress_clear(progress *progress) {
  if (progress->shown) fprintf(stderr, "\r%*s\r", progress->shown, "");
  progress->shown = 0;
}

static int watch(void *user, double t) {
  progress *progress = user;
  return progress_show(progress, t / progress->until);
}

void progress_watch(progress *progress, cdae_sim *sim, double until) {
  progress->until = until;
  cdae_sim_monitor(sim, watch, progress);
}
