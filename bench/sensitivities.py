#!/usr/bin/env python3
"""Runs build/bench/sensitivities, and sets CasADi with IDAS beside it. From the top folder.

CasADi gets the robot of peers/delta_cost.cdae at index 1 with Baumgarte's feedback, as SX functions, and finds only the
gradient of the cost. Each of its two modes gets the loosest tolerance, in half decades, at which that is within the
wanted share of its largest entry, as it is at the next. Times are CPU time, the best of five.
"""
import functools
import re
import subprocess
import sys
import time
from typing import Any

NOMINAL = [0.2, 0.3, 0.6, 0.05, 0.5, 9.81, 20, 0.5, 0.4, 0.3]
TOLERANCES = [10**(-half / 2) for half in range(4, 28)]


@functools.cache
def gradient(tol: float, is_adjoint: bool) -> Any:
    t, p, q, v, z = (ca.SX.sym(name, size) for name, size in zip("tpqvz", (1, 10, 6, 6, 3)))
    d, arm, forearm, inertia, mass, g, kp, kd, middle, swing = ca.vertsplit(p)
    gaps, torques = [], []
    for k in range(3):
        turn, radius = 2 * ca.pi * k / 3, d + arm * ca.cos(q[k])
        elbow = ca.vertcat(radius * ca.cos(turn), radius * ca.sin(turn), -arm * ca.sin(q[k]))
        gaps.append((ca.sumsqr(q[3:] - elbow) - forearm**2) / 2)
        torques.append(kp * (middle + swing * ca.sin(2 * ca.pi * t + turn) - q[k]) - kd * v[k])
    gap, state = ca.vertcat(*gaps), ca.vertcat(q, v)
    jacobian = ca.jacobian(gap, q)
    forces = ca.vertcat(*torques, 0, 0, -mass * g) + jacobian.T @ z
    rates = ca.vertcat(v, forces[:3] / inertia, forces[3:] / mass)
    feedback = ca.cse(ca.jtimes(jacobian @ v, state, rates) + 20 * jacobian @ v + 100 * gap)
    height = -arm * ca.sin(0.4) - ca.sqrt(forearm**2 - (d + arm * ca.cos(0.4))**2)
    start = ca.Function("start", [p], [ca.vertcat(0.4, 0.4, 0.4, 0, 0, height, ca.DM.zeros(6))])
    options = dict(abstol=tol, reltol=tol, max_num_steps=10**7, suppress_algebraic=True, quad_err_con=True)
    problem = dict(t=t, x=state, z=z, p=p, ode=rates, alg=feedback, quad=ca.sumsqr(q[3:]))
    given = ca.MX.sym("p", 10)
    cost = ca.integrator("solver", "idas", problem, 0, 2, options)(x0=start(given), p=given)["qf"]
    return ca.Function("gradient", [given], [ca.jtimes(cost, given, 1 if is_adjoint else ca.DM.eye(10), is_adjoint)])


@functools.cache
def error_at(tol: float, is_adjoint: bool, exact: tuple[float, ...]) -> float:
    try:
        found = gradient(tol, is_adjoint)(NOMINAL).full().ravel()
    except RuntimeError:
        return float("inf")
    return float(max(abs(a - b) for a, b in zip(found, exact)) / max(abs(b) for b in exact))


def seconds(is_adjoint: bool, exact: tuple[float, ...], error: float) -> float:
    """Infinite if no tolerance reaches the error."""
    for tol, tighter in zip(TOLERANCES, TOLERANCES[1:]):
        if error_at(tol, is_adjoint, exact) <= error and error_at(tighter, is_adjoint, exact) <= error:
            times = []
            for _ in range(5):
                started = time.process_time()
                gradient(tol, is_adjoint)(NOMINAL)
                times.append(time.process_time() - started)
            return min(times)
    return float("inf")


own = subprocess.run(["build/bench/sensitivities"], check=True, capture_output=True, text=True).stdout
print(own, end="", flush=True)
try:
    import casadi as ca
except ImportError:
    print("skipped: CasADi is not installed")
    sys.exit()
reference = tuple(map(float, own.splitlines()[0].split(":")[1].split()))
for wanted, milliseconds in re.findall(r"^rk, error (\S+):.*sensitivities (\S+) ms", own, re.MULTILINE):
    forward, adjoint = (1e3 * seconds(mode, reference, float(wanted)) for mode in (False, True))
    print(f"CasADi, error {wanted}: forward {forward:.1f} ms, adjoint {adjoint:.1f} ms; "
          f"rk is {min(forward, adjoint) / float(milliseconds):.0f} times as fast", flush=True)
