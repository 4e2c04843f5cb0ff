/* What a person at a terminal sees, and the files that are for looking at. */
#include "support/shell.h"
#include "support/simulate.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(viewing, .timeout = 60);

static char screen[1 << 16];

/* Runs `cdae WORDS` on a terminal of its own, and presses Ctrl-C once `cue` shows. Returns the exit status. */
static int on_terminal(const char *variables, const char *words, const char *cue) {
  char line[1024];
  (void)snprintf(line, sizeof line, "cd '%s' && exec env -u NO_COLOR TERM=xterm LC_ALL=C.UTF-8 %s '%s' %s",
                 scratch_path(""), variables, CDAE_PROGRAM, words);
  int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
  cr_assert(keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0);
  pid_t child = fork();
  if (child == 0) {
    setsid();
    int terminal = open(ptsname(keyboard), O_RDWR);
    for (int stream = 0; stream < 3; stream++) dup2(terminal, stream);
    close(keyboard);
    (void)signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    _exit(127);
  }
  size_t length = 0;
  for (ssize_t got = 0; (got = read(keyboard, screen + length, sizeof screen - 1 - length)) > 0;) {
    screen[length += (size_t)got] = '\0';
    if (cue && strstr(screen, cue) && write(keyboard, "\003", 1) == 1) cue = NULL;
  }
  int status = 0;
  cr_assert_eq(waitpid(child, &status, 0), child);
  close(keyboard);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static const char ramp[] =
    "coord x\nstart x' = 2\nkinetic x'^2/2\noutput spike = exp(-((t - 1.3)/0.002)^2)\nduration 4\n";

Test(viewing, a_terminal_gets_a_sparkline_and_a_range_for_each_column) {
  scratch_write("ramp.cdae", ramp);
  cr_assert_eq(on_terminal("NO_COLOR=1", "run ramp.cdae", NULL), 0, "%s", screen);
  cr_expect(strstr(screen, "▁▂▂") && strstr(screen, "▇████          0          8          8"), "%s", screen);
  cr_expect(strstr(screen, "▁█▁"), "the spike is lost:\n%s", screen);
  cr_expect(strlen(screen) < 2000 && !strchr(screen, '\033'), "%s", screen);
  cr_assert_eq(on_terminal("LC_ALL=C", "run ramp.cdae", NULL), 0);
  cr_expect(strstr(screen, "\033[") && strstr(screen, "_#_") && !strstr(screen, "█"), "%s", screen);
}

Test(viewing, linearize_says_what_it_waits_for_and_then_clears_that) {
  cr_assert_eq(on_terminal("", "linearize pendulum", NULL), 0, "%s", screen);
  cr_expect(strstr(screen, "finding the modes ...\r\r                     \r"), "%s", screen);
  cr_assert_eq(on_terminal("", "linearize pendulum --quiet", NULL), 0);
  cr_expect_null(strstr(screen, "finding"));
}

Test(viewing, a_pipe_gets_rows_and_so_does_a_terminal_that_asks) {
  scratch_write("ramp.cdae", ramp);
  cr_assert_eq(on_terminal("", "run ramp.cdae --every 1 -o -", NULL), 0);
  EXPECT_NEAR(csv_value(screen, "x", 3), 6, 1e-7);
  outcome done = shell("cdae run ramp.cdae");
  EXPECT_NEAR(csv_value(done.out, "x", 500), 8, 1e-7);
  cr_expect_str_empty(done.err);
}

Test(viewing, long_work_shows_the_time_left_and_ctrl_c_keeps_the_rows) {
  scratch_write("spring.cdae", "coord x = 1\nkinetic x'^2/2\npotential x^2/2\n");
  cr_assert_eq(on_terminal("", "run spring.cdae --until 3e7 --every 100 -o x.csv -o x.html", " left"), 1, "%s", screen);
  cr_expect(strstr(screen, "cancelled at t = "), "%s", screen);
  EXPECT_NEAR(csv_value(shell("head -n 3 x.csv").out, "x", 1), cos(100), 1e-4);
  cr_expect_eq(shell("tail -n 1 x.csv | grep -c '^[0-9.e+]*\\(,[^,]\\+\\)\\{5\\}$'").status, 0);
  cr_expect_eq(shell("grep -q 'did not finish' x.html && tail -n 1 x.html | grep -qx '</html>'").status, 0);
  cr_expect_str_eq(shell("ls").out, "spring.cdae\nx.csv\nx.html\n");
}

Test(viewing, a_page_beside_the_rows_does_not_change_them) {
  cr_expect_eq(shell("cdae run delta_robot --until 1 > a.csv && cdae run delta_robot --until 1 -o b.csv -o b.html -o "
                     "b.svg && cmp a.csv b.csv")
                   .status,
               0);
}

Test(viewing, a_figure_holds_the_chosen_columns) {
  outcome done = shell("cdae run pendulum --columns tension -o plot.svg && cat plot.svg");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect(strstr(done.out, ">tension<") && !strstr(done.out, ">angle<") && strstr(done.out, "</svg>"));
}

Test(viewing, a_summary_has_no_page) {
  outcome done = shell("cdae run pendulum --summary -o run.html");
  cr_expect(done.status == 2 && strstr(done.err, "--summary gives no rows"), "%s", done.err);
  cr_expect_str_empty(shell("ls").out);
}

/* The hum is 0 at each of the 4,000 rows. */
Test(viewing, a_terminal_shades_a_motion_that_is_faster_than_the_rows) {
  cr_assert_eq(on_terminal("", "run pendulum --until 1 --add 'output hum = 3*sin(4000*pi*t)' --columns hum", NULL), 0);
  cr_expect(strstr(screen, "▒▒▒▒▒▒▒▒") && strstr(screen, " -3          3 "), "%s", screen);
}
