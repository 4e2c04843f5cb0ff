#include "kernel/cache.h"
#include "kernel/checksum.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(cache, .timeout = 180);

#define RUN "cdae run pendulum --until 1"

static void expect_success(outcome done) { cr_expect_eq(done.status, 0, "%s%s", done.out, done.err); }

/* ./counting is a compiler that leaves a line in `calls` each time. */
static void prepare(void) {
  scratch_write("counting", "#!/bin/sh\necho >>\"${0%/*}/calls\"\nexec cc \"$@\"\n");
  expect_success(shell("chmod +x counting && " RUN " --engine interpret >wanted"));
}
#define COUNTED "export CC=$PWD/counting CDAE_CACHE=\"$PWD/a cache; \\$x\"; "

Test(cache, an_entry_serves_later_runs_and_other_parameters, .init = prepare) {
  expect_success(shell(COUNTED RUN " --engine native | cmp - wanted && rm calls"));
  expect_success(shell(COUNTED RUN " --engine native --set g=3 >other && ! cmp -s other wanted && test ! -e calls"));
  EXPECT_CONTAINS(shell(COUNTED RUN " --stats stats.json >rows && cat stats.json").out, "\"native\"");
}

Test(cache, a_damaged_entry_is_made_again, .init = prepare) {
  static const char *const damages[] = {"truncate -s 5000 \"$f\"", ": >\"$f\"",
                                        "printf damage | dd of=\"$f\" bs=1 seek=4200 conv=notrunc"};
  expect_success(shell(COUNTED RUN " --engine native >rows"));
  for (int i = 0; i < 3; i++)
    expect_success(shell(COUNTED "rm calls; for f in \"$CDAE_CACHE\"/*.so; do %s; done; " RUN
                                 " --engine native | cmp - wanted && test -e calls",
                         damages[i]));
}

Test(cache, processes_may_fill_it_at_once, .init = prepare) {
  expect_success(shell(COUNTED "for i in 1 2 3; do " RUN " --engine native >rows$i & done; wait; "
                               "for i in 1 2 3; do cmp rows$i wanted || exit 1; done"));
  cr_expect_str_eq(shell(COUNTED "ls \"$CDAE_CACHE\" | grep -v '\\.so$'").out, "");
}

Test(cache, a_short_run_starts_no_compiler, .init = prepare) {
  expect_success(shell(COUNTED RUN " | cmp - wanted && test ! -e calls"));
}

POOL_TEST(cache, an_entry_is_busy_just_while_it_is_being_compiled) {
  scratch_write("waiting", "#!/bin/sh\ncd \"${0%/*}\"; touch begun\n"
                           "for i in $(seq 600); do test -e go || sleep 0.1; done; exec cc \"$@\"\n");
  expect_success(shell("chmod +x waiting"));
  setenv("CC", scratch_path("waiting"), 1);
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  toolchain found = toolchain_find(pool, 2);
  cache_entry *entry = cache_entry_new(pool, &found, NULL, 0);
  cr_expect_not(cache_is_busy(entry));
  cache_compile(entry, "int answer = 42;");
  while (access(scratch_path("begun"), F_OK) != 0) usleep(10000);
  cr_expect(cache_is_busy(entry));
  scratch_write("go", "");
  cache_finished(entry, true);
  cr_expect_not(cache_is_busy(entry));
  cr_expect_not_null(cache_load(entry, "answer"));
}

/* The run is long enough for `auto` to want native code. */
static void expect_fallback(const char *setting, const char *cause) {
  outcome done = shell("export CDAE_CACHE=$PWD/cache; %s " RUN " --engine native", setting);
  cr_expect_eq(done.status, 1);
  EXPECT_CONTAINS(done.err, cause);
  done = shell(
      "export CDAE_CACHE=$PWD/cache; %s cdae run delta_robot --until 20 --stats stats.json >rows && cat stats.json",
      setting);
  EXPECT_CONTAINS(done.out, "\"interpret\"");
  cr_expect_str_eq(done.err, "");
}

Test(cache, without_a_compiler_auto_interprets) { expect_fallback("CC= PATH=${PATH%%:*}", "no C compiler"); }
Test(cache, with_a_broken_compiler_auto_interprets) { expect_fallback("CC=false", "made no library"); }

Test(cache, without_a_writable_cache_auto_interprets) {
  scratch_write("file", "");
  expect_fallback("CDAE_CACHE=$PWD/file/cache", "CDAE_CACHE");
}

Test(cache, a_cache_that_others_can_write_to_is_not_used) {
  expect_success(shell("mkdir -m 777 cache"));
  expect_fallback("", "CDAE_CACHE");
}

Test(cache, no_text_of_the_model_reaches_the_compiler) {
  scratch_write("keeping",
                "#!/bin/sh\nfor word; do case $word in *.c) cat \"$word\" >>\"${0%/*}/sources\";; esac; done\n"
                "exec cc \"$@\"\n");
  scratch_write("m.cdae", "param zebra = 2\ncoord zebu = 1\nkinetic zebu'^2\npotential zebra*zebu^4 # zebrine\n");
  expect_success(
      shell("chmod +x keeping && CC=$PWD/keeping CDAE_CACHE=$PWD/cache cdae run m.cdae --engine native >rows "
            "&& grep -q cdae_kernel sources && ! grep zeb sources"));
}

Test(cache, the_checksum_is_that_of_cksum) {
  static const int sizes[] = {0, 1, 7, 8, 9, 255, 256, 8191, 8193, 70001};
  expect_success(shell("seq 20000 | tr 0-4 '\\200-\\204' >bytes"));
  int file = open(scratch_path("bytes"), O_RDONLY);
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    uint32_t sum = 0;
    cr_expect(checksum_of(file, sizes[i], &sum));
    cr_expect_eq(sum, strtoul(shell("head -c %d bytes | cksum", sizes[i]).out, NULL, 10), "at %d bytes", sizes[i]);
  }
  close(file);
}
