#!/usr/bin/env python3
"""Times chains of hinged bodies and a closed loop beside Simbody, at an equal achieved error. See docs/bodies.md."""
import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed import PEERS, built, call

ERROR = 1e-8
UNTIL = {"bricard": 100.0, "10": 2.0, "100": 1.0, "1000": 0.05}
Runner = Callable[[str, float], tuple[list[float], float]]  # from a tolerance and an end time to a point and CPU time


def ours(cdae: Path, case: str, solver: str) -> Runner:
    model = (["bricard", "--add", "output watched = bar[2].pos"] if case == "bricard"
             else [str(PEERS / "hinged_chain.cdae"), "--set", f"N={case}"])
    engine = "native" if case in ("bricard", "10") else "interpret"

    def run(tol: str, until: float) -> tuple[list[float], float]:
        done = call([cdae, "run", *model, "--columns", "watched", "--quiet", "--solver", solver, "--engine", engine,
                     "--tol", tol, "--until", until, "--every", 1000])
        return list(map(float, done.out.splitlines()[-1].split(",")[1:])), done.cpu
    return run


def theirs(program: Path, case: str, method: str) -> Runner:
    def run(tol: str, until: float) -> tuple[list[float], float]:
        done = call([program, case, method, tol, until])
        return list(map(float, done.out.split()[:3])), done.cpu
    return run


def measure(run: Runner, until: float, reference: list[float]) -> tuple[float, float, str] | None:
    """CPU seconds in all and to set up, at the loosest tolerance, in half decades, that comes within ERROR."""
    for tol in (f"{10 ** (-k / 2):.3g}" for k in range(6, 27)):
        try:
            point, seconds = run(tol, until)
        except subprocess.CalledProcessError:
            continue
        if math.dist(point, reference) <= ERROR:
            repeats = 4 if seconds < 0.5 else 0
            return (min([seconds, *(run(tol, until)[1] for _ in range(repeats))]),
                    min(run(tol, 1e-9)[1] for _ in range(1 + repeats)), tol)
    return None


def race(cdae: Path, program: Path, case: str) -> None:
    until = UNTIL[case]
    tight = "1e-13" if case == "bricard" else "1e-10"
    reference = theirs(program, case, "feldberg")(tight, until)[0]
    apart = math.dist(reference, ours(cdae, case, "rk")(tight, until)[0])
    print(f"{case if case == 'bricard' else f'chain of {case}'}, {until:g} s: tight runs lie {apart:.1g} apart")
    if not apart <= ERROR / 5:
        sys.exit("that is too far to judge the error by")
    runners = {f"Simbody, {method}": theirs(program, case, method) for method in ("merson", "feldberg")}
    runners |= {f"cdae, {solver}": ours(cdae, case, solver) for solver in ("rk", "ida")}
    whole = solving = math.inf  # Simbody's best
    for name, run in runners.items():
        found = measure(run, until, reference)
        if not found:
            print(f"  {name}: no tolerance came within {ERROR}")
            continue
        seconds, setup, tol = found
        print(f"  {name}: {seconds * 1e3:.0f} ms at {tol}, of which {setup * 1e3:.0f} to set up", end="")
        if name.startswith("Simbody"):
            whole, solving = min(whole, seconds), min(solving, seconds - setup)
        else:
            print(f"; {whole / seconds:.2g} times as fast in all, {solving / (seconds - setup):.2g} in solving", end="")
        print(flush=True)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("cdae", type=Path, nargs="?", default=Path("build/cdae"))
    cli.add_argument("--only", choices=UNTIL, action="append")
    args = cli.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "peer"
        if built("Simbody", ["g++", "-O2", "-w", "-I/usr/include/simbody", PEERS / "simbody_bodies.cpp", "-o", program,
                             "-lSimTKsimbody", "-lSimTKmath", "-lSimTKcommon"]):
            for case in args.only or UNTIL:
                race(args.cdae.resolve(), program, case)


if __name__ == "__main__":
    main()
