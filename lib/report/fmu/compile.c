/* The FMU's binary, by the system's C compiler. */
#include "kernel/child.h"
#include "kernel/toolchain.h"
#include "report/fmu/parts.h"
#include <elf.h>
#include <errno.h>
#include <unistd.h>

/* Bytes of source. The time to optimize grows faster than the length, and beyond this it is a minute and more. */
enum { MOST_OPTIMIZED = 1000000 };

/* The names are relative, so that no path gets into the binary. The standard's headers lie in the folder if the command
 * was built with them, and else in FMPy. If the command has been killed, the script tidies up. */
static const char script[] =
    "cd \"$1\" || exit\n"
    "headers=.\n"
    "test -f fmi3Functions.h || headers=$(python3 -c \"$4\")/c-code\n"
    "test -f \"$headers/fmi3Functions.h\" &&\n"
    "  \"$2\" -std=c99 $3 -fPIC -shared -s -fno-math-errno -w -I. -I\"$headers\" -o part unit.c -lm >log 2>&1 &&\n"
    "  command -p mv part unit.so\n"
    "kill -0 \"$PPID\" || command -p rm -r \"$1\"\n";

static const char find_fmpy[] = "import importlib.util as u; print(*u.find_spec('fmpy').submodule_search_locations)";

const char *fmu_find_compiler(pool *pool) {
  toolchain tools = toolchain_find(pool, 1);
  if (!tools.compiler)
    fail(
        pool_trap(pool), CDAE_ERROR_USAGE,
        "cannot compile the FMU's binary: %s\ninstall one (on Debian: apt-get install gcc libc6-dev), or name it in CC",
        tools.problem);
  return tools.compiler;
}

static void write_file(pool *pool, const char *folder, const char *name, const char *content) {
  const char *path = fmu_path(pool, folder, name);
  FILE *file = fopen(path, "we");
  bool is_written = file && fputs(content, file) >= 0;
  if ((file && fclose(file) != 0) || !is_written)
    fail(pool_trap(pool), CDAE_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
}

/* By what the compiler has made, since CC may name one for another machine. NULL if the standard has no name for it. */
static const char *platform_of(text binary, int version) {
  Elf64_Ehdr head = {0};
  if ((size_t)binary.count >= sizeof head) memcpy(&head, binary.items, sizeof head);
  if (memcmp(head.e_ident, ELFMAG, SELFMAG) != 0) return NULL;
  if (head.e_machine == EM_X86_64) return version == 2 ? "linux64" : "x86_64-linux";
  if (head.e_machine == EM_AARCH64) return version == 2 ? "linux64" : "aarch64-linux";
  return NULL;
}

fmu_file fmu_compile(pool *pool, const fmu *unit, const char *compiler, const char *folder, const char *header,
                     const char *source) {
  for (const embedded_file *each = fmu_assets; each->name; each++)
    if (strcmp(strrchr(each->name, '.'), ".h") == 0) write_file(pool, folder, each->name, (const char *)each->bytes);
  write_file(pool, folder, "model.h", header);
  write_file(pool, folder, "unit.c", source);
  const char *log = fmu_path(pool, folder, "log"), *made = fmu_path(pool, folder, "unit.so");
  fmu_path(pool, folder, "part");
  child shell = {0};
  int error = child_start(&shell, (const char *[]){"sh", "-c", script, "cdae", folder, compiler,
                                                   strlen(source) > MOST_OPTIMIZED ? "-O0" : "-O1", find_fmpy, NULL});
  if (error) fail(pool_trap(pool), CDAE_ERROR_FILE, "cannot start /bin/sh: %s", strerror(error));
  child_finished(&shell, true);
  if (access(log, F_OK) != 0)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "cannot write an FMU without the headers of the FMI standard\n"
         "FMPy has them: install it for the python3 on the PATH, as by `pip install fmpy`");
  text binary = fmu_read(pool, made), said = fmu_read(pool, log);
  if (!binary.count)
    fail(pool_trap(pool), CDAE_ERROR_FILE, "%s could not compile the FMU's binary\n%s", compiler, text_string(&said));
  const char *platform = platform_of(binary, unit->version);
  if (!platform)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "%s does not compile for Linux on x86-64 or aarch64\nexport with one that does; the FMU holds the sources for "
         "other platforms",
         compiler);
  return (fmu_file){string_format(pool, "binaries/%s/%s.so", platform, unit->name), binary.items, binary.count};
}
