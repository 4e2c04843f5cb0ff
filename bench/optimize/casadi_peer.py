"""The three shipped problems as a careful user of CasADi would write them: direct collocation at Radau points, with SX
graphs, exact Hessians, Ipopt, and a smooth first guess."""
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import casadi as ca
import numpy as np

G = 9.81
# With the same tuning of MUMPS as libcdae has.
OPTIONS = {"print_level": 0, "sb": "yes", "mumps_permuting_scaling": 0, "mumps_scaling": 0, "mumps_pivot_order": 0,
           "mumps_mem_percent": 100, "min_refinement_steps": 0, "fast_step_computation": "yes"}


@dataclass
class Problem:
    """x' = f(x, u), with x = (q, v). `model` gives the accelerations, the running cost and the bounded quantities."""
    model: Callable[[Any, Any, Any], tuple[Any, Any, Any]]
    start: list[float]
    target: list[float]
    ends: list[int]  # the entries of x that are fixed at the end; the others follow from the constraints
    inputs: int
    limit: float
    until: tuple[float, float]
    path: tuple[float, float] = (-math.inf, math.inf)
    boxes: dict[int, float] = field(default_factory=dict)


def swing_up() -> Problem:
    def model(q: Any, v: Any, u: Any) -> tuple[Any, Any, Any]:
        cart, bob, length = 1.0, 0.3, 0.5
        s, c = ca.sin(q[1]), ca.cos(q[1])
        x = (u[0] + bob * s * (length * v[1] ** 2 + G * c)) / (cart + bob * s * s)
        return ca.vertcat(x, -(c * x + G * s) / length), u[0] ** 2, ca.SX(0, 1)
    return Problem(model, [0, 0, 0, 0], [1, math.pi, 0, 0], [0, 1, 2, 3], 1, 20, (2, 2), boxes={0: 2})


def crane() -> Problem:
    """Reduced by hand to the trolley and the cable's angle."""
    def model(q: Any, v: Any, u: Any) -> tuple[Any, Any, Any]:
        trolley, load, length = 10.0, 5.0, 2.0
        s, c = ca.sin(q[1]), ca.cos(q[1])
        x = (u[0] + load * s * (length * v[1] ** 2 + G * c)) / (trolley + load * s * s)
        return ca.vertcat(x, -(c * x + G * s) / length), u[0] ** 2, load * (length * v[1] ** 2 + G * c - s * x)
    return Problem(model, [0, 0, 0, 0], [3, 0, 0, 0], [0, 1, 2, 3], 1, 60, (4, 4), (0, math.inf))


def delta() -> Problem:
    """Reduced to index 1, with the multipliers solved for in the graph."""
    base, arm, rod, inertia, mass = 0.2, 0.3, 0.6, 0.05, 0.5
    turns = [0, 2 * math.pi / 3, 4 * math.pi / 3]

    def model(q: Any, v: Any, u: Any) -> tuple[Any, Any, Any]:
        rows = []
        for k, turn in enumerate(turns):
            reach = base + arm * ca.cos(q[k])
            e = q[3:] - ca.vertcat(reach * math.cos(turn), reach * math.sin(turn), -arm * ca.sin(q[k]))
            rows.append((ca.sumsqr(e) - rod ** 2) / 2)
        jacobian = ca.jacobian(ca.vertcat(*rows), q)
        inverse = ca.diag(ca.DM([1 / inertia] * 3 + [1 / mass] * 3))
        free = inverse @ ca.vertcat(u, 0, 0, -mass * G)
        z = ca.solve(jacobian @ inverse @ jacobian.T, -ca.jtimes(jacobian @ v, q, v) - jacobian @ free)
        return free + inverse @ jacobian.T @ z, 0, -rod * z

    def pose(p: list[float]) -> list[float]:
        angles = []
        for turn in turns:
            out = p[0] * math.cos(turn) + p[1] * math.sin(turn) - base
            side = p[1] * math.cos(turn) - p[0] * math.sin(turn)
            cosine = (out ** 2 + side ** 2 + p[2] ** 2 + arm ** 2 - rod ** 2) / (2 * arm * math.hypot(out, p[2]))
            angles.append(math.atan2(-p[2], out) - math.acos(cosine))
        return angles + p + [0.0] * 6
    return Problem(model, pose([-0.15, 0, -0.55]), pose([0.15, 0.05, -0.55]), [3, 4, 5, 9, 10, 11], 3, 12,
                   (0.05, 1), (-20, 20))


PROBLEMS = {"swing_up": swing_up, "crane_move": crane, "delta_pick_place": delta}


def solve(name: str, intervals: int, degree: int, expands: bool) -> float:
    """The least cost, with the inputs free at each of the `degree` points of an interval; NaN if Ipopt fails.
    Unless it `expands` into one SX graph, the program maps one point's function over the mesh."""
    problem = PROBLEMS[name]()
    size, count = len(problem.start), intervals * degree
    n = size // 2
    q, v, u = ca.SX.sym("q", n), ca.SX.sym("v", n), ca.SX.sym("u", problem.inputs)
    accelerations, running, bounded = problem.model(q, v, u)
    point = ca.Function("point", [ca.vertcat(q, v), u], [ca.vertcat(v, accelerations), running, bounded], {"cse": True})
    places = ca.collocation_points(degree, "radau")
    slopes, _, weights = ca.collocation_coeff(places)

    kind = ca.SX if expands else ca.MX
    states, inputs, until = kind.sym("x", size, count), kind.sym("u", problem.inputs, count), kind.sym("T")
    is_free = problem.until[0] < problem.until[1]
    step = (until if is_free else problem.until[0]) / intervals
    rates, costs, bounds = point.map(count)(states, inputs)
    stencil = np.zeros((count + 1, count))
    for k in range(0, count, degree):
        stencil[k:k + degree + 1, k:k + degree] = slopes
    defects = ca.horzcat(ca.DM(problem.start), states) @ ca.sparsify(ca.DM(stencil)) - step * rates
    cost = until if is_free else step * costs @ ca.repmat(weights, intervals, 1)

    first_until = math.sqrt(problem.until[0] * problem.until[1])
    s = ((np.arange(intervals)[:, None] + places) / intervals).reshape(-1, 1)
    move = (np.array(problem.target) - problem.start)[:n]
    guess = np.hstack([problem.start[:n] + move * s * s * (3 - 2 * s), move * 6 * s * (1 - s) / first_until])
    high = np.full((count, size), math.inf)
    for entry, box in problem.boxes.items():
        high[:, entry] = box
    low = -high
    low[-1, problem.ends] = high[-1, problem.ends] = np.array(problem.target)[problem.ends]
    limits = np.full(inputs.numel(), problem.limit)
    program = {"x": ca.veccat(states, inputs, until), "f": cost, "g": ca.veccat(defects, bounds)}
    # With thousands of active bounds, the barrier that Ipopt's usual tolerance leaves adds 1e-5 to the cost.
    options = {**OPTIONS, "tol": 1e-10, "mu_strategy": "adaptive"} if is_free else OPTIONS
    solver = ca.nlpsol("solver", "ipopt", program,
                       {"print_time": False, "calc_lam_p": False, "no_nlp_grad": True, "ipopt": options})
    found = solver(x0=np.r_[guess.ravel(), 0 * limits, first_until],
                   lbx=np.r_[low.ravel(), -limits, problem.until[0]], ubx=np.r_[high.ravel(), limits, problem.until[1]],
                   lbg=np.r_[np.zeros(defects.numel()), np.full(bounds.numel(), problem.path[0])],
                   ubg=np.r_[np.zeros(defects.numel()), np.full(bounds.numel(), problem.path[1])])
    return float(found["f"]) if solver.stats()["success"] else math.nan
