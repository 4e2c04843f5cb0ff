#!/usr/bin/env python3
"""Times a thrown humanoid of 40 joints from a URDF file, beside the same robot written with `body` and `joint`.

"First row" is the CPU time of all of `cdae run --until 0`. The motion is chaotic, so the solvers' cost is per
evaluation of the equations: the CPU time that a run of 10 s takes more than one of 1 s, over the evaluations that it
takes more. Kernels are compiled, from a warm cache, and each time is the best of the turns. "Miss" is the largest
distance of the limbs' ends from those of the first model, at 1 s. The limits are too wide to be met.
"""
import argparse
import json
import math
from pathlib import Path

from compare import WORK, process_time
from robots import as_cdae, as_urdf, robot


def write_models(folder: Path, name: str) -> dict[str, Path]:
    made = robot(name)
    written = as_cdae(made)
    (folder / f"{name}.urdf").write_text("\n".join(as_urdf(made)))
    rest = [line.replace("start ", "start r.").replace("point(", "point(r.")
            for line in written if not line.startswith(("body", "joint"))]
    base = f"floating = 1, at = {list(made.links[0].origin)}" if made.base_rates else "floating = 0"
    joints = [f"{link.name}_j" for link in made.links if link.axis]
    motors = [f"input {each}_u = 0 within -1e6, 1e6\nforce {each}_u on {each}.angle\n"
              f"param {each}_d = 0\ndissipation {each}_d/2*{each}.angle'^2" for each in joints]
    texts = {"`body` and `joint`": written,
             "The same, with bounded efforts and damping": written + motors,
             "URDF, `limits = 0`": [f'use r = urdf("{name}.urdf", {base}, limits = 0)', *rest],
             "URDF": [f'use r = urdf("{name}.urdf", {base})', *rest]}
    paths = {title: folder / f"{name}_{k}.cdae" for k, title in enumerate(texts)}
    for title, lines in texts.items():
        paths[title].write_text("\n".join(lines) + "\n")
    return paths


def run(args: argparse.Namespace, model: Path, solver: str, until: int) -> tuple[float, int, list[float]]:
    """The CPU time, the evaluations and the last row."""
    rows, report = args.work / "urdf.csv", args.work / "urdf.json"
    engine = ["--tol", "1e-9", "--engine", "native", "--every", until, "--columns", "watched"] if until else []
    seconds = process_time(args.cdae, "run", model, "--solver", solver, "--until", until, *engine, "--quiet",
                           "-o", rows, "--stats", report, CDAE_CACHE=str(args.work / "cache"))
    last = list(map(float, rows.read_text().splitlines()[-1].split(",")[1:]))
    return seconds, json.loads(report.read_text())["residuals"], last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cdae", type=Path, default=Path("build/cdae"))
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--robot", default="humanoid40")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    models = write_models(args.work, args.robot)
    kinds = [("ida", 0), ("rk", 1), ("rk", 10), ("ida", 1), ("ida", 10)]
    turns = [{(title, *kind): run(args, model, *kind) for kind in kinds for title, model in models.items()}
             for _ in range(args.turns)]
    best = {key: min(turn[key] for turn in turns) for key in turns[0]}
    print("| Model | First row, ms | `rk`, µs | `ida`, µs | Miss |\n|---|---|---|---|---|")
    for title in models:
        figures, miss = [1e3 * best[title, "ida", 0][0]], 0.0
        for solver in ("rk", "ida"):
            short, long = best[title, solver, 1], best[title, solver, 10]
            figures.append(1e6 * (long[0] - short[0]) / (long[1] - short[1]))
            last, wanted = short[2], best[next(iter(models)), solver, 1][2]
            miss = max(miss, *(math.dist(last[i:i + 3], wanted[i:i + 3]) for i in range(0, len(last), 3)))
        print(f"| {title} | " + " | ".join(f"{each:.3g}" for each in figures) + f" | {miss:.1g} |")


if __name__ == "__main__":
    main()
