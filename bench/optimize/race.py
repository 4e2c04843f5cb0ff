#!/usr/bin/env python3
"""Times `optimize` beside a collocation in CasADi + Ipopt, at equal accuracy of the cost.

    PYTHON bench/optimize/race.py [PROBLEM...]      from the top folder; PYTHON has CasADi

Each side is timed from its model to its answer, in CPU time, with its libraries already loaded. Each gets the fastest
of its settings that reaches the accuracy: ours is --accuracy, and the peer's are its mesh, its degree and its kind of
graph. Errors of both signs may cancel by chance, so the next finer setting must reach the accuracy too."""
import math
import os
import subprocess
import sys
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import casadi_peer  # noqa: E402

QUESTIONS = {
    "swing_up": ["minimize=integral(F^2)", "final=[x, θ] = [1, pi]", "final=[x, θ]' = 0", "always=abs(x) <= 2"],
    "crane_move": ["minimize=integral(F^2)", "final=x = 3", "final=x' = 0", "final=p = [3, -L]", "final=p' = 0",
                   "always=cable <= 0"],
    "delta_pick_place": ["minimize=t", "until=0.05:1", "final=p = place", "final=p' = 0",
                         "always=abs(tension) <= rod_limit"]}
TARGETS = {"swing_up": (1e-4, 1e-6), "crane_move": (1e-4, 1e-6), "delta_pick_place": (1e-4, 1e-5)}
MESHES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 28, 40, 56, 80, 112, 160)
DEGREES = {"swing_up": (3, 5, 7, 9), "crane_move": (3, 5, 7, 9), "delta_pick_place": (2, 3)}


def repeats(name: str) -> int:
    return 1 if name == "delta_pick_place" else 9


def ours(name: str, accuracy: float, count: int) -> tuple[float, float]:
    words = ["build/bench/optimize", f"models/{name}.cdae", str(count), *QUESTIONS[name], f"accuracy={accuracy}"]
    cost, seconds, *_ = subprocess.run(words, check=True, capture_output=True, text=True).stdout.split()
    return float(cost), float(seconds)


def peer(name: str, intervals: int, degree: int, expands: bool, count: int) -> tuple[float, float]:
    cost, least = math.nan, math.inf
    for _ in range(count):
        started = time.process_time()
        cost = casadi_peer.solve(name, intervals, degree, expands)
        least = min(least, time.process_time() - started)
    return cost, least


def compare(name: str) -> None:
    reference = ours(name, 1e-7, 1)[0]
    own = [(*ours(name, accuracy, repeats(name) + 1), accuracy) for accuracy in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)]
    others: dict[float, list[tuple[float, str]]] = {target: [] for target in TARGETS[name]}
    for degree in DEGREES[name]:
        left, trials = list(TARGETS[name]), []
        for intervals in (each for each in MESHES if left and each * degree >= 8):
            cost, seconds = peer(name, intervals, degree, False, 1)
            trials.append((abs(cost / reference - 1), intervals, seconds))
            print(f"{name}: degree {degree}: error, intervals, seconds: {trials[-1]}", file=sys.stderr, flush=True)
            while left and len(trials) > 1 and all(error <= left[0] for error, _, _ in trials[-2:]):
                _, coarser, seconds = trials[-2]
                for expands in (False, True) if repeats(name) > 1 else ():
                    seconds = min(seconds, peer(name, coarser, degree, expands, repeats(name))[1])
                others[left.pop(0)].append((seconds, f"{coarser} of degree {degree}"))
    for target in TARGETS[name]:
        mine = min((seconds, accuracy) for k, (_, seconds, accuracy) in enumerate(own)
                   if all(abs(cost / reference - 1) <= target for cost, _, _ in own[k:k + 2]))
        theirs = min(others[target], default=(math.nan, "no mesh gets there"))
        print(f"| `{name}` | {target:.0e} | {1e3 * mine[0]:.1f} ms, with --accuracy {mine[1]:.0e} | "
              f"{1e3 * theirs[0]:.1f} ms, on {theirs[1]} | {theirs[0] / mine[0]:.1f} |", flush=True)
    print(f"  by default: {1e3 * own[-1][1]:.1f} ms, and an error of {abs(own[-1][0] / reference - 1):.0e}", flush=True)


def scaling() -> None:
    """A longer run of a driven oscillator needs more intervals."""
    print("intervals, and microseconds for each in an iteration:")
    for until in (30, 300, 1000):
        words = ["build/bench/optimize", "bench/optimize/driven.cdae", "2", f"until={until}",
                 "minimize=integral((x - sin(t))^2 + u^2)"]
        _, seconds, intervals, work = subprocess.run(words, check=True, capture_output=True, text=True).stdout.split()
        print(f"  {intervals} {1e6 * float(seconds) / float(work):.0f}")


if __name__ == "__main__":
    casadi_peer.solve("crane_move", 4, 3, False)
    print("| Problem | Error of the cost | libcdae | CasADi | Ratio |")
    for each in sys.argv[1:] or QUESTIONS:
        compare(each)
    scaling()
