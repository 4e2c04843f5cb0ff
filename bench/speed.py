#!/usr/bin/env python3
"""Times cdae beside its peers at an achieved error of 1e-9, and measures how it scales. See docs/performance.md."""
import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"
ERROR = 1e-9
# End positions on which tight runs of all the peers agree. The delta robot's motion has settled to a period of 1 by 10.
ENDS = {0: (0.027538364058664, -0.119650214007324, -0.484549031213738),
        100: (-0.119337840424455, -0.076318712627330, -0.988622557419906),
        1000: (-0.121245218642191, -0.077148958148239, -0.988332542999325)}
Runner = Callable[[str, int], list[float]]  # from a tolerance and an end time to x, y, z and CPU seconds


@dataclass
class Done:
    out: str
    cpu: float
    wall: float
    megabytes: float


def call(words: Sequence[object], keep: bool = True, cache: str | None = None) -> Done:
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **({"CDAE_CACHE": cache} if cache else {})}
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE if keep else subprocess.DEVNULL, env=env)
    out = child.stdout.read().decode() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return Done(out, usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def workload(size: int) -> list[object]:
    if size:
        return [PEERS / "chain.cdae", "--set", f"N={size}", "--columns", "tip", "--quiet"]
    return [PEERS / "delta.cdae", "--columns", "p", "--quiet"]


def ours(cdae: Path, size: int, flags: str) -> Runner:
    def run(tol: str, until: int) -> list[float]:
        done = call([cdae, "run", *workload(size), "--tol", tol, "--until", until, "--every", until, *flags.split()])
        return [*map(float, done.out.splitlines()[-1].split(",")[1:]), done.cpu]
    return run


def theirs(program: Sequence[object]) -> Runner:
    return lambda tol, until: list(map(float, call([*program, tol, until]).out.split()[:4]))


@dataclass
class Entrant:
    run: Runner
    until: int
    tol: str
    best: float

    def take_turn(self) -> None:
        for _ in range(1 + int(0.3 / self.best)):
            self.best = min(self.best, self.run(self.tol, self.until)[3])


def entrant(run: Runner, size: int, until: int) -> Entrant:
    """At the loosest tolerance, in half decades, that comes within ERROR."""
    def good(result: list[float]) -> bool:
        return all(abs(x - y) <= ERROR for x, y in zip(result, ENDS[size]))
    for tol in (f"{10 ** (-k / 2):.3g}" for k in range(6, 27)):
        if (size or good(run(tol, 10))) and good(first := run(tol, until)):
            return Entrant(run, until, tol, first[3])
    sys.exit(f"no tolerance came within {ERROR}")


def race(cdae: Path, name: str, peer: Sequence[object], size: int, until: int) -> None:
    """The sides take turns, so that each meets the machine's fast and slow minutes."""
    slow = entrant(theirs(peer), size, until)
    engine = "" if size else " --engine native"
    choices = [f"--solver ida{engine}", "--solver rk --engine interpret"]
    if size < 1000:  # a longer chain is not worth compiling
        choices.append("--solver rk --engine native")
    own = {flags: entrant(ours(cdae, size, flags), size, until if size else 1000) for flags in choices}
    for _ in range(2 if slow.best > 5 else 8 if slow.best > 1 else 30):
        for each in (slow, *own.values()):
            each.take_turn()
    print(f"{f'chain of {size}' if size else 'delta robot'}, {until} s: {name} {slow.best * 1e3:.0f} ms at {slow.tol}")
    for flags, fast in own.items():
        print(f"  {flags}: {fast.best * 1e3:.1f} ms for {fast.until} s at {fast.tol}, "
              f"{slow.best / until / (fast.best / fast.until):.1f} times as fast", flush=True)


def built(name: str, words: Sequence[object]) -> bool:
    found = shutil.which(str(words[0])) and subprocess.run(list(map(str, words)), capture_output=True).returncode == 0
    if not found:
        print(f"skipped: {name} is not installed")
    return bool(found)


def peers(args: argparse.Namespace, scratch: Path) -> None:
    program = scratch / "peer"
    if built("SUNDIALS 7", ["cc", "-O2", PEERS / "ida_by_hand.c", "-o", program, f"-I{args.sundials}/include",
                            f"-L{args.sundials}/lib", f"-Wl,-rpath,{args.sundials}/lib", "-lsundials_ida",
                            "-lsundials_nvecserial", "-lsundials_core", "-lm"]):
        race(args.cdae, "by hand on IDA", [program], 0, 1000)
    if built("Simbody", ["g++", "-O2", "-w", "-I/usr/include/simbody", PEERS / "simbody_delta.cpp", "-o", program,
                         "-lSimTKsimbody", "-lSimTKmath", "-lSimTKcommon"]):
        race(args.cdae, "Simbody", [program], 0, 100)
    if built("CasADi", [args.python, "-c", "import casadi"]):
        for size in (100, 1000):
            race(args.cdae, "CasADi + IDAS", [args.python, PEERS / "casadi_idas.py", "chain", size], size, 2)
        slow = min(float(call([args.python, PEERS / "casadi_idas.py", "derive", 40]).out) for _ in range(3))
        fast = min(call([args.cdae, "run", PEERS / "pendulum_angles.cdae", "--until", 1e-9, "--every", 1,
                         "--engine", "interpret"]).cpu for _ in range(3))
        print(f"deriving 40 links: CasADi {slow * 1e3:.0f} ms, cdae {fast * 1e3:.0f} ms, {slow / fast:.1f} times")


def engines(args: argparse.Namespace, scratch: Path) -> None:
    for until, turns in ((1, 15), (100, 15), (1000, 9), (10000, 5), (100000, 1)):
        times = dict.fromkeys(("interpret", "native", "auto"), float("inf"))
        for engine in turns * list(times):
            words = [args.cdae, "run", *workload(0), "--solver", "rk", "--until", until, "--engine", engine]
            times[engine] = min(times[engine], call(words, keep=False, cache=tempfile.mkdtemp(dir=scratch)).wall)
            time.sleep(0.4 if engine == "auto" else 0)  # its compiler may outlast it
        print(f"empty cache, {until} s:", ", ".join(f"{name} {wall * 1e3:.0f} ms" for name, wall in times.items()),
              f"; auto takes {times['auto'] / min(times['interpret'], times['native']):.2f} times the better")


def chain_stats(cdae: Path, solver: str, size: int, until: float) -> tuple[dict[str, float], float]:
    done = call([cdae, "run", *workload(size), "--solver", solver, "--until", until, "--every", 10, "--engine",
                 "interpret", "--json"])
    return json.loads(done.out)["stats"], done.megabytes


def print_growth(what: str, values: Sequence[float]) -> None:
    growth = " and ".join(f"{now / before:.1f}" for before, now in zip(values, values[1:]))
    print(f"{what}: {', '.join(f'{value:.1f}' for value in values)}; it grew {growth} times", flush=True)


def scaling(args: argparse.Namespace, scratch: Path) -> None:
    """The sizes take turns, too. `span` over the size is the time simulated, for about as many steps at any size."""
    sizes = (100, 1000, 10000)
    print("chains of", ", ".join(map(str, sizes)), "links")
    for solver, spans in (("ida", (1000, 250)), ("rk", (250,))):
        # Twice in a row, since a virtual machine gives idle memory back, and then takes ten times as long to touch it.
        setups = [[min(chain_stats(args.cdae, solver, size, 1e-9)[0]["setup_seconds"] for _ in range(2))
                   for size in sizes] for _ in range(7)]
        print_growth(f"{solver}, set-up in ms", [1e3 * statistics.median(each) for each in zip(*setups)])
        for span in spans:
            by_size = list(zip(*([chain_stats(args.cdae, solver, size, span / size) for size in sizes]
                                 for _ in range(5))))
            print_growth(f"{solver}, {span}/N s, a step in us",
                         [1e6 * statistics.median(stats["solve_seconds"] / stats["steps"] for stats, _ in runs)
                          for runs in by_size])
        print_growth(f"{solver}, memory in MB", [max(megabytes for _, megabytes in runs) for runs in by_size])


def rows(args: argparse.Namespace, scratch: Path) -> None:
    def run(count: int, *flags: str) -> Done:
        return call([args.cdae, "run", "delta_robot", "--engine", "native", "--every", 10 / count, *flags], keep=False)
    columns = call([args.cdae, "run", "delta_robot", "--until", 0]).out.splitlines()[0].count(",") + 1
    turns = [(run(10**3), run(10**6), run(10**6, "--columns", "t")) for _ in range(7)]
    few, many, narrow = (min((turn[k] for turn in turns), key=lambda done: done.cpu) for k in range(3))
    print(f"a million rows of {columns}: {many.cpu * 1e3 / columns:.0f} ns a number in all, of which writing "
          f"{(many.cpu - narrow.cpu) * 1e3 / (columns - 1):.0f}; {many.megabytes:.0f} MB, and {few.megabytes:.0f} MB "
          "for a thousand")


def friction(args: argparse.Namespace, scratch: Path) -> None:
    """Each block has its own event, and each event costs as the blocks do, so ten times as many may cost 100 times."""
    for solver in ("ida", "rk"):
        words = [args.cdae, "run", PEERS.parent / "blocks.cdae", "--solver", solver, "--every", 2, "--json"]
        print_growth(f"{solver}, 40 and 400 blocks, the solve in ms",
                     [min(1e3 * json.loads(call([*words, "--set", f"N={size}"]).out)["stats"]["solve_seconds"]
                          for _ in range(7)) for size in (40, 400)])


def loop(args: argparse.Namespace, scratch: Path) -> None:
    print(call([args.cdae.parent / "bench" / "control_loop"]).out, end="")


def main() -> None:
    parts = {part.__name__: part for part in (peers, engines, scaling, friction, rows, loop)}
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("cdae", type=Path, nargs="?", default=Path("build/cdae"))
    cli.add_argument("--only", choices=parts, action="append")
    cli.add_argument("--python", default=sys.executable, help="an interpreter that has CasADi")
    cli.add_argument("--sundials", default="/usr/local", help="the prefix of an optimised SUNDIALS 7")
    args = cli.parse_args()
    args.cdae = args.cdae.resolve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in args.only or parts:
            parts[name](args, Path(scratch))


if __name__ == "__main__":
    main()
