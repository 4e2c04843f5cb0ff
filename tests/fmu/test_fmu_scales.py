"""Models that are stiff, and motions that are far smaller than the exported one, against closed forms."""
import math
import random

import pytest
from fmu_support import Failure, Unit, export
from pytest import approx


def test_a_stiff_mount_has_the_tension_of_a_rigid_one(tmp_path):
    """The mount yields by 1e-11. A pendulum that is released level is back after four times K(1/2). Beside it, z
    bounces for the second time at t = 8."""
    path = export(tmp_path, """
        coord s = 0
        coord p[2] = [1, 0]
        kinetic 1e-3*s'^2/2 + dot(p', p')/2
        potential 1e12*s^2/2 + p[2]
        dissipation 1e7*s'^2/2
        constraint rod: (p[1] - s)^2 + p[2]^2 = 1
        coord z = 16
        kinetic z'^2/2
        potential 2*z
        constraint z >= 0 bounce 0.5
        """, 3)
    for steps in 1, 40:
        unit = Unit(path).begin()
        for quarter in range(1, 11):
            unit.go(quarter * 1.8540746773013719 / 2, steps)
            assert -2 * unit["rod"] == approx(-3 * unit["p[2]"], abs=1e-5)
        assert (unit["p[1]"], unit["p[2]"]) == approx((0, -1), abs=1e-7)
        assert unit["z"] == approx((unit.t - 8) * (10 - unit.t), abs=1e-8)
    saved, then = unit.call("getFMUState"), unit.t
    found = unit.go(11).get(range(len(unit.variables)))
    unit.call("setFMUState", saved)
    unit.t = then
    assert unit.go(11).get(range(len(unit.variables))) == found


def test_a_stiff_state_crosses_each_level_once_and_a_steep_friction_lets_go(tmp_path):
    """s follows cos(t), 1/k late. x and y break away at sin(t) = 1/2, and slip until t = 3.8."""
    path = export(tmp_path, """
        param k = 1
        param width = 1
        coord x = 0
        coord y = 0
        state s = 1
        discrete count = 0
        discrete last = 0
        input push = 2*sin(t)*step(4 - t)
        kinetic (x'^2 + y'^2)/2
        force push - tanh(x'/width) on x
        force push - clamp(y'/width, -1, 1) on y
        rate s = k*(cos(t) - s)
        when s > 0.9999
          set count = count + 1
          set last = t
        end
        """, 2)
    draw, slipped = random.Random(3), 2.2 - math.pi / 6
    way = math.sqrt(3) * slipped - 2 * math.sin(2.2) + 1 - slipped**2 / 2
    for _ in range(8):
        k, steps = 10**draw.uniform(6, 13), draw.choice([1, 30])
        unit = Unit(path).begin({"k": k, "width": 10**draw.uniform(-9, -8)}).go(2.2, steps)
        assert [unit["x"], unit["y"]] == approx([way, way], abs=2e-7), k
        assert (unit.go(20, steps)["count"], unit["s"]) == approx((3, math.cos(20 - 1 / k)), abs=1e-8), k
        assert unit["last"] == approx(6 * math.pi - math.acos(0.9999) + 1 / k, abs=1e-6), k


def test_a_stiff_model_that_is_too_large_says_so(tmp_path):
    unit = Unit(export(tmp_path, "state s[161] = 1\nrate s = 1e10*(2 - s)\n", 2)).begin()
    with pytest.raises(Failure):
        unit.go(1)
    assert "stiff, and has too many" in unit.log[0]


def test_a_motion_from_rest_is_as_accurate_at_any_size(tmp_path):
    """x swings about F, and q lags it. y is thrown up by F for a second, and lands at t = 2 + sqrt(2)."""
    path = export(tmp_path, """
        input F = 0
        coord x = 0
        coord y = 0
        state q = 0
        kinetic (x'^2 + y'^2)/2
        potential x^2/2
        force F on x
        force F*if(t < 1, 1, -1) on y
        constraint y >= 0 bounce 0.5
        rate q = x - q
        """, 3)
    flight = 4 - (2 + math.sqrt(2))
    for size in 1e-20, 1e-12, 1e-8, 1, 1e9:
        unit = Unit(path).begin({"F": size}).go(4)
        assert unit["y"] / size == approx(flight * (math.sqrt(2) - flight) / 2, abs=1e-8), size
        wanted = 1 - math.cos(20), 1 - (math.cos(20) + math.sin(20) + math.exp(-20)) / 2
        assert (unit.go(20)["x"] / size, unit["q"] / size) == approx(wanted, abs=1e-7), size
