#!/usr/bin/env python3
"""Times a thrown humanoid of 40 joints from a URDF file, beside the same robot written with `body` and `joint`.

"First row" is the CPU time of all of `cdae run --until 0`. "Solve" is solve_seconds of --stats for 1 s, with compiled
kernels from a warm cache. Each is the best of the turns. All take the same tolerance, and "miss" is the largest
distance of the hands, feet and head from those of the first model, at the end. The limits are too wide to be met.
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


def solve(args: argparse.Namespace, model: Path, solver: str) -> tuple[float, list[float]]:
    rows, report = args.work / "urdf.csv", args.work / "urdf.json"
    process_time(args.cdae, "run", model, "--solver", solver, "--tol", "1e-9", "--engine", "native", "--every", "1",
                 "--columns", "watched", "--quiet", "-o", rows, "--stats", report, CDAE_CACHE=str(args.work / "cache"))
    last = list(map(float, rows.read_text().splitlines()[-1].split(",")[1:]))
    return json.loads(report.read_text())["solve_seconds"], last


def measure(args: argparse.Namespace, model: Path) -> tuple[list[float], list[float]]:
    first_row = process_time(args.cdae, "run", model, "--until", "0", "--quiet", "-o", args.work / "urdf.csv")
    rk, ida = (solve(args, model, solver) for solver in ("rk", "ida"))
    return [first_row, rk[0], ida[0]], rk[1] + ida[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cdae", type=Path, default=Path("build/cdae"))
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--robot", default="humanoid40")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print("| Model | First row, ms | `rk`, ms | `ida`, ms | Miss |\n|---|---|---|---|---|")
    models = write_models(args.work, args.robot)
    turns = [{title: measure(args, model) for title, model in models.items()} for _ in range(args.turns)]
    wanted = next(iter(turns[0].values()))[1]
    for title, (_, last) in turns[0].items():
        times = [min(turn[title][0][k] for turn in turns) for k in range(3)]
        miss = max(math.dist(last[i:i + 3], wanted[i:i + 3]) for i in range(0, len(last), 3))
        print(f"| {title} | " + " | ".join(f"{1000 * each:.3g}" for each in times) + f" | {miss:.1g} |")


if __name__ == "__main__":
    main()
