#!/usr/bin/env python3
"""What the Python package costs: beside the command, beside a loop in C, and beside SymPy + SciPy.

usage: bench/from_python.py     from the top folder, with cdae, SciPy and SymPy installed

Each figure is the best wall time of several turns.
"""
import json
import math
import re
import subprocess
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from scipy.integrate import solve_ivp

import cdae

DELTA = "bench/peers/delta.cdae"
TICKS = 20000
ERROR = 1e-9  # of the end position, which each side must reach


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command_stats(until: float, solver: str) -> dict[str, float]:
    words = ["build/cdae", "run", "delta_robot", f"--until={until}", "--tol=1e-10", f"--solver={solver}", "--json"]
    stats: dict[str, float] = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["stats"]
    return stats


def beside_the_command(until: float, solver: Any) -> None:
    model = cdae.load("delta_robot")
    ours = solve = whole = math.inf
    for _ in range(40):
        ours = min(ours, seconds(lambda: model.run(until=until, tol=1e-10, solver=solver)["p"]))
        stats = command_stats(until, solver)
        solve = min(solve, stats["solve_seconds"])
        whole = min(whole, stats["setup_seconds"] + stats["solve_seconds"])
    print(f"run of {until} s, {solver}: {1e3 * ours:.1f} ms, which is {ours / solve:.2f} times the command's steps, "
          f"and {ours / whole:.2f} times its set-up and steps")


def loop_seconds() -> float:
    """The loop of bench/pd_loop.h, with its torques replayed so that NumPy's arithmetic is not counted."""
    sim = cdae.load("delta_robot").sim(solver="rk", step=0.001, engine="native")
    torques = []
    for tick in range(TICKS):
        wanted = 0.4 + 0.3 * np.sin(2 * np.pi * (tick * 0.001 + np.arange(3) / 3))
        torques.append((20 * (wanted - sim["alpha"]) - 0.5 * sim["alpha'"]).tolist())
        sim["tau"] = torques[-1]
        sim.step(0.001)
    burst = 500  # with no feedback the replay is exact, so any part of it serves

    def replay() -> None:
        for tick in range(1, burst):
            sim["tau"] = torques[tick]
            sim.advance((tick + 1) * 0.001)
            sim["alpha"]

    best = math.inf
    for _ in range(400):
        sim.reset()
        sim["tau"] = torques[0]
        sim.advance(0.001)
        best = min(best, seconds(replay) / (burst - 1))
    return best


def beside_c() -> None:
    printed = subprocess.run(["build/bench/control_loop"], check=True, capture_output=True, text=True).stdout
    in_c, ours = float(re.findall(r"([\d.]+) us a tick", printed)[0]), 1e6 * loop_seconds()
    print(f"a tick of set, advance and get: {ours:.1f} us, of which Python adds {ours - in_c:.1f}")


def by_sympy(tol: float, until: float) -> Any:
    """The model of bench/peers/delta.cdae: Lagrange's equations with Baumgarte's feedback, by DOP853."""
    sympy.core.cache.clear_cache()
    d, arm, forearm, inertia, m, g, gain = 0.2, 0.3, 0.6, 0.05, 0.5, 9.81, 5
    t, q, v = sympy.Symbol("t"), sympy.Matrix(sympy.symbols("q:6")), sympy.Matrix(sympy.symbols("v:6"))
    lagrangian = sympy.Matrix([inertia / 2 * v[:3, 0].dot(v[:3, 0]) + m / 2 * v[3:, 0].dot(v[3:, 0]) - m * g * q[5]])
    rows, forces = [], sympy.zeros(6, 1)
    for k in range(3):
        turn, reach = 2 * math.pi * k / 3, d + arm * sympy.cos(q[k])
        e = q[3:, 0] - sympy.Matrix([reach * math.cos(turn), reach * math.sin(turn), -arm * sympy.sin(q[k])])
        rows.append((e.dot(e) - forearm**2) / 2)
        forces[k] = 20 * (0.4 + 0.3 * sympy.sin(2 * math.pi * t + turn) - q[k]) - 0.5 * v[k]
    momentum, C = lagrangian.jacobian(v).T, sympy.Matrix(rows)
    G = C.jacobian(q)
    matrix = sympy.BlockMatrix([[momentum.jacobian(v), -G.T], [G, sympy.zeros(3, 3)]]).as_explicit()
    right = (forces + lagrangian.jacobian(q).T - momentum.jacobian(q) * v).col_join(
        -(G * v).jacobian(q) * v - 2 * gain * G * v - gain**2 * C)
    system = sympy.lambdify([t, [*q, *v]], [matrix.tolist(), list(right)], "math", cse=True)
    height = -arm * math.sin(0.4) - math.sqrt(forearm**2 - (d + arm * math.cos(0.4))**2)

    def slope(time: float, y: Any) -> Any:
        return np.concatenate([y[6:], np.linalg.solve(*system(time, y.tolist()))[:6]])

    return solve_ivp(slope, (0, until), [0.4, 0.4, 0.4, 0, 0, height] + [0] * 6, "DOP853", np.linspace(0, until, 501),
                     rtol=tol, atol=tol).y[3:6].T


def beside_sympy(until: float) -> None:
    def by_cdae(solver: Any) -> Callable[[float, float], Any]:
        return lambda tol, until: cdae.load(DELTA).run(until=until, tol=tol, solver=solver)["p"]

    exact = by_cdae("rk")(1e-13, until)[-1]
    times = {}
    for name, way in ("SymPy + SciPy", by_sympy), ("ida", by_cdae("ida")), ("rk", by_cdae("rk")):
        tol = next(tol for tol in 10**np.arange(-5, -13.1, -0.5) if abs(way(tol, until)[-1] - exact).max() < ERROR)
        times[name] = min(seconds(lambda: way(tol, until)) for _ in range(5))
        print(f"from the text to the array, {until} s, {name} at {tol:.0e}: {1e3 * times[name]:.1f} ms, "
              f"{times['SymPy + SciPy'] / times[name]:.0f} times as fast")


if __name__ == "__main__":
    for span in 10, 100, 1000:
        for method in "ida", "rk":
            beside_the_command(span, method)
    beside_c()
    beside_sympy(10)
    beside_sympy(100)
