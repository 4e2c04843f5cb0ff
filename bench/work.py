#!/usr/bin/env python3
"""Compares IDA's work at equal achieved error between builds of cdae. It counts, so a busy machine does no harm.

usage: bench/work.py COMMAND OTHER...     from the top folder; each is a cdae, with any words before it

Work is steps + residuals + 5 matrices, which is about what each costs. A run's error is the median, over its columns,
of the largest miss from a tight run, as a share of the column's peak. For each model, a line through the first
command's (log error, log work) brings the others to the same error. It prints their work over the first's.
"""
import json
import math
import statistics
import subprocess
import sys
from pathlib import Path

TOLERANCES = ("1e-5", "1e-6", "1e-7", "1e-8", "1e-9")
GIVE_UP_SECONDS = 3  # of CPU time
HARD = ("drag_from_rest", "dry_friction", "equal_slider_crank", "knife_edge", "moving_guide", "parallel_links",
        "reversing_force", "short_pulse", "soft_stop")
GROUPS = {
    "shipped": [f"{path} --until 3" for path in sorted(Path("models").glob("*.cdae")) if "andrews" not in path.name],
    "hard": [f"tests/cases/hard/{name}.cdae --until 3" for name in HARD] + ["models/andrews_squeezer.cdae"],
    "stiff": ["tests/cases/hard/stiff_mount.cdae"] + [
        f"bench/rope.cdae --set N={n} --set stiffness={k} --columns tip"
        for n in (2, 3, 5, 8) for k in ("1e5", "1e7", "1e9")],
    "chains": [f"bench/peers/chain.cdae --set N={n} --columns tip --until {t}" for n, t in ((30, 2), (200, 0.5))],
}
Columns = list[tuple[float, ...]]
Point = tuple[float, float]  # log error, log work


def run(command: str, model: str, flags: str) -> tuple[Columns, float] | None:
    words = f"prlimit --cpu={GIVE_UP_SECONDS} {command} run {model} {flags} --engine interpret --quiet --json".split()
    done = subprocess.run(words + ([] if "andrews" in model else ["--every", "0.1"]), capture_output=True)
    if done.returncode:
        return None
    result = json.loads(done.stdout)
    stats = result["stats"]
    columns = [column for name, column in zip(result["columns"], zip(*result["rows"]))
               if name != "t" and not name.startswith("system.") and None not in column]
    return columns, stats["steps"] + stats["residuals"] + 5 * stats["jacobians"]


def points(command: str, model: str, exact: Columns) -> list[Point] | None:
    found = []
    for tol in TOLERANCES:
        result = run(command, model, f"--tol {tol}")
        if not result:
            return None
        misses = [max(abs(x - y) for x, y in zip(ours, true)) / peak
                  for ours, true in zip(result[0], exact) if (peak := max(abs(y) for y in true)) > 1e-9]
        found.append((math.log(max(statistics.median(misses or [0]), 1e-13)), math.log(result[1])))
    return found


def log_ratio(first: list[Point], other: list[Point]) -> float:
    errors, works = zip(*first)
    slope = statistics.linear_regression(errors, works).slope if len(set(errors)) > 1 else 0
    slope = min(max(slope, -1 / 3), 0)  # where rounding or stability decides the work, the line is mere noise
    return statistics.mean(b[1] - a[1] - slope * (b[0] - a[0]) for a, b in zip(first, other))


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    first, *others = sys.argv[1:]
    baselines = {}
    for group, models in GROUPS.items():
        for model in models:
            tight = run(first, model, "--tol 1e-11" if group == "stiff" else "--tol 1e-13 --solver rk")
            if tight and (found := points(first, model, tight[0])):
                baselines[model] = tight[0], found
            else:
                print(f"left out: {model}")
    for other in others:
        print(other)
        for group, models in GROUPS.items():
            ratios = {}
            for model in filter(baselines.__contains__, models):
                if found := points(other, model, baselines[model][0]):
                    ratios[model] = log_ratio(baselines[model][1], found)
                else:
                    print(f"  fails or gives up: {model}")
            if ratios:
                worst = max(ratios, key=ratios.__getitem__)
                print(f"  {group}: {math.exp(statistics.mean(ratios.values())):.3f}, from "
                      f"{math.exp(min(ratios.values())):.2f} to {math.exp(ratios[worst]):.2f} ({worst})", flush=True)


if __name__ == "__main__":
    main()
