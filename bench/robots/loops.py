#!/usr/bin/env python3
"""Times the shipped closed loops in the default formulation beside the absolute one, at an equal achieved error.

The error is the distance of a body's centre, at the end, from that of a run by rk at a tolerance of 1e-14. Each side
gets the loosest tolerance in half decades that meets it, as does the next. Kernels are compiled, from a warm cache.
Times are the best of the turns: "solve" is solve_seconds of --stats, which is wall time, and "process" is the CPU time
of all of `cdae run`. A ratio is the absolute formulation's time over the default's.
"""
import argparse
import functools
import json
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from compare import TOLERANCES, WORK, Setting, process_time

WATCHED = {"bricard": "bar[2].pos", "stewart_platform": "deck.pos", "delta_robot_full": "nacelle.pos"}
FORMULATIONS: dict[str, list[str]] = {"default": [], "absolute": ["--formulation", "absolute"]}


@dataclass
class Run:
    point: list[float]
    steps: int
    solve: float
    process: float


def run(args: argparse.Namespace, model: str, solver: str, formulation: str, tol: Setting) -> Run:
    rows, report = args.work / "loop.csv", args.work / "loop.json"
    process = process_time(args.cdae, "run", model, *FORMULATIONS[formulation], "--solver", solver, "--tol", tol,
                           "--engine", "native", "--add", f"output watched = {WATCHED[model]}", "--columns", "watched",
                           "--until", args.until, "--every", args.until, "--quiet", "-o", rows, "--stats", report,
                           CDAE_CACHE=str(args.work / "cache"))
    stats = json.loads(report.read_text())
    point = list(map(float, rows.read_text().splitlines()[-1].split(",")[1:]))
    return Run(point, stats["steps"], stats["solve_seconds"], process)


def loosest(args: argparse.Namespace, model: str, solver: str, formulation: str, reference: list[float]) -> str | None:
    @functools.cache
    def good(tol: str) -> bool:
        try:
            return bool(math.dist(run(args, model, solver, formulation, tol).point, reference) <= args.error)
        except subprocess.CalledProcessError:
            return False
    following = [*TOLERANCES[1:], TOLERANCES[-1]]
    return next((tol for tol, tighter in zip(TOLERANCES, following) if good(tol) and good(tighter)), None)


def race(args: argparse.Namespace, model: str) -> None:
    reference, other = (run(args, model, "rk", formulation, "1e-14").point for formulation in FORMULATIONS)
    apart = math.dist(reference, other)
    print(f"\n{model}, {args.until:g} s; the formulations' tight runs lie {apart:.0e} apart", flush=True)
    if not apart <= args.error / 5:
        sys.exit("that is too far to judge the error by")
    print(f"  error {args.error:<8g} {'tol':>8} {'achieved':>8} {'steps':>7} {'solve ms':>9} {'process ms':>10}")
    for solver in ("rk", "ida"):
        chosen = {formulation: loosest(args, model, solver, formulation, reference) for formulation in FORMULATIONS}
        turns = [{formulation: run(args, model, solver, formulation, tol) for formulation, tol in chosen.items() if tol}
                 for _ in range(args.turns)]
        solve = {formulation: min(turn[formulation].solve for turn in turns) for formulation in turns[0]}
        process = {formulation: min(turn[formulation].process for turn in turns) for formulation in turns[0]}
        for formulation, tol in chosen.items():
            label = f"{solver}, {formulation}"
            if first := turns[0].get(formulation):
                print(f"  {label:14} {tol:>8} {math.dist(first.point, reference):8.0e} {first.steps:7}"
                      f" {solve[formulation] * 1e3:9.2f} {process[formulation] * 1e3:10.1f}", flush=True)
            else:
                print(f"  {label:14} did not get there", flush=True)
        if any(solve[formulation] > process[formulation] for formulation in solve):
            print("  the machine is busy: a solve's wall time exceeds its process's CPU time")
        if all(chosen.values()):
            print(f"  {solver + ', ratio':40} {solve['absolute'] / solve['default']:9.2f}"
                  f" {process['absolute'] / process['default']:10.2f}", flush=True)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("cdae", type=Path, nargs="?", default=Path("build/cdae"))
    cli.add_argument("--only", choices=WATCHED, action="append")
    cli.add_argument("--work", type=Path, default=WORK, help="for the results and the cache")
    cli.add_argument("--error", type=float, default=1e-9)
    cli.add_argument("--until", type=float, default=100)
    cli.add_argument("--turns", type=int, default=7)
    args = cli.parse_args()
    args.cdae, args.work = args.cdae.resolve(), args.work.resolve()
    args.work.mkdir(parents=True, exist_ok=True)
    for model in args.only or WATCHED:
        race(args, model)


if __name__ == "__main__":
    main()
