#include "support/shell.h"
#include "support/simulate.h"

TestSuite(layout, .timeout = 60);

#define BELOW_STUDY "base|expr|mech|urdf|lang|kernel|linear|model|solve"

/* Lists the includes, in these rooms, that match `wanted` and not `allowed`. */
static const char *includes(const char *rooms, const char *wanted, const char *allowed) {
  outcome done =
      shell("cd '" CDAE_SOURCE "/lib' && grep -rE --include='*.[ch]' --exclude-dir=assets '^ *# *include *%s' %s "
            "| grep -vE 'include *[\"<](%s)'",
            wanted, rooms, allowed);
  cr_expect_str_eq(done.err, "");
  return done.out;
}

Test(layout, includes_run_one_way) {
  static const char *const allowed[][2] = {{"base", "base"},
                                           {"expr", "base|expr"},
                                           {"mech", "base|expr|mech"},
                                           {"urdf", "base|urdf"},
                                           {"lang", "base|expr|mech|urdf|lang"},
                                           {"kernel", "base|expr|kernel"},
                                           {"linear", "base|linear"},
                                           {"model", "base|expr|mech|lang|kernel|model"},
                                           {"solve", BELOW_STUDY},
                                           {"study", BELOW_STUDY "|study"},
                                           {"api", BELOW_STUDY "|study|api"},
                                           {"report", BELOW_STUDY "|study|report"},
                                           {"cli", "base|report|cli|command_list.h"},
                                           {"python", "base|report|cli|python"}};
  for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++) {
    cr_expect_str_eq(includes(allowed[i][0], "\"", allowed[i][1]), "");
    cr_expect_str_neq(includes(allowed[i][0], "\"", "nothing"), "");
  }
}

Test(layout, the_solver_has_two_doors) {
  cr_expect_str_eq(includes(". --exclude-dir=solve", "\"solve/", "solve/(sim|lanes)\\.h"), "");
  cr_expect_str_neq(includes(". --exclude-dir=solve", "\"solve/", "solve/sim\\.h"), "");
  const char *behind = "solve/sim.h solve/lanes.h solve/log.h solve/options.h solve/state.h";
  cr_expect_str_eq(includes(behind, "\"solve/", "solve/(sim|log|options|state)\\.h"), "");
  cr_expect_str_neq(includes(behind, "\"solve/", "solve/sim\\.h"), "");
}

/* Lists the functions of cdae.h that the object files of these rooms call. */
static const char *public_calls(const char *rooms) {
  outcome done =
      shell("cd '" CDAE_BUILD "/lib/CMakeFiles/cdae_objects.dir' && for source in $(cd '" CDAE_SOURCE
            "/lib' && find %s -name '*.c'); do test ! -f $source.o || nm -Au $source.o; done | grep ' cdae_'",
            rooms);
  cr_expect_str_eq(done.err, "");
  return done.out;
}

Test(layout, no_room_calls_up_into_the_api) {
  if (shell("command -v nm").status) cr_skip_test("there is no nm");
  cr_expect_str_eq(public_calls("base expr mech urdf lang kernel linear model solve study"), "");
  cr_expect_str_neq(public_calls("api"), "");
}

Test(layout, each_dependency_stays_in_its_room) {
  cr_expect_str_eq(includes(". --exclude-dir=urdf", "<expat", "nothing"), "");
  cr_expect_str_eq(includes(". --exclude-dir=mesh", "<assimp", "nothing"), "");
  cr_expect_str_eq(includes(". --exclude-dir=solve", "<(sun|ida|nvector)", "nothing"), "");
  cr_expect_str_eq(
      includes(". --exclude-dir=linear --exclude=late_lapack.c", "<(lapack|klu|amd|suitesparse)", "nothing"), "");
}

Test(layout, the_library_never_prints_exits_or_keeps_mutable_globals) {
  if (shell("command -v nm").status) cr_skip_test("there is no nm");
  outcome done =
      shell("nm '" CDAE_BUILD "/lib/libcdae_rooms.a' >symbols && grep -q ' T cdae_sim_new' symbols && ! grep -E "
            "' U (_*printf(_chk)?|puts|putchar|perror|stdout|stderr|exit|abort|setlocale|rand|strtok)$| [bBC] [a-z]' "
            "symbols | grep -v ' ipopt_lock$'"); /* MUMPS has global data, so all threads must share one lock */
  cr_expect_eq(done.status, 0, "%s%s", done.out, done.err);
}

/* Lists the files of code that name a kind of processor or its instructions. The brackets hide this file's own words.
 */
Test(layout, one_place_knows_the_processor) {
  outcome done =
      shell("cd '" CDAE_SOURCE "' && grep -rlIE '__([x]86|[i]386|[a]md64|[a]arch64|[a]rm_|[A]RM_|[A]VX|[S]SE)"
            "|[i]ntrin\\.h|[a]rm_neon|\\b_[m]m[0-9]*_|__[m](128|256|512)|__builtin_([i]a32|[c]pu_|[a]arch64)"
            "|[t]arget(_clones)?\\(\"|-m([a]vx|[s]se|[f]ma)|_[Z]GV|__[a]sm__( volatile)?\\(\\\\?\"[a-z]' "
            "CMakeLists.txt include lib examples bench tests | sort");
  cr_expect_str_eq(done.out, "lib/base/cpu.h\nlib/base/part.cmake\n");
}
