"""An FMU's motion under long and short steps: closed forms, and the library at a tight tolerance. Mechanisms that do not
touch each other share a model, since compiling is most of the cost."""
import math
import random

import pytest
from fmu_support import Failure, Unit, export, reference
from pytest import approx


def expect_as_library(unit, model, margin, *flags):
    wanted = reference(model, "--until", unit.t, "--every", unit.t, *flags)
    outputs = [each for each in unit.variables.values() if each.causality == "output"]
    found = {(each.description or each.name).removeprefix("applied."): unit[each.name] for each in outputs}
    for name, column in wanted.items():
        if name != "t" and not name.startswith("system.drift"):
            assert found[name] == approx(column[-1], rel=margin, abs=margin), name


def test_the_delta_robot_matches_at_any_step_and_with_other_parameters(tmp_path):
    path = export(tmp_path, "delta_robot", 3)
    for steps in 1, 1000:
        expect_as_library(Unit(path).begin().go(10, steps), "delta_robot", 1e-6)
    unit = Unit(path).begin({"L": 0.7, "m": 2, "alpha[2]": 1.2}).go(1)
    expect_as_library(unit, "delta_robot", 1e-6, "--set", "L=0.7", "--set", "m=2", "--set", "alpha[2]=1.2")


def test_no_pulse_is_too_short_for_a_long_step(tmp_path):
    path = export(tmp_path, """
        param at = 1
        param width = 1
        coord x = 0
        start x' = 1
        state box = 0
        state bell = 0
        state crest = 0
        state near = 0
        state ridge = 0
        input top = max(0, sin(t) - cos(width))
        kinetic x'^2/2
        rate box = step(t - at)*step(at + width - t)/width
        rate bell = exp(-((t - at)/width)^2)/width
        rate crest = top/width^3
        rate near = max(0, 1 - ((x - at)/width)^2)/width
        rate ridge = 1/cosh((x - at)/width)^2/width
        """, 2)
    draw = random.Random(1)
    for _ in range(20):
        width = 10**draw.uniform(-4, -1)
        unit = Unit(path).begin({"at": draw.uniform(3, 7), "width": width}).go(10, draw.choice([1, 7]))
        crests = 4 * (math.sin(width) - width * math.cos(width)) / width**3
        found = [unit[name] for name in ("box", "bell", "crest", "near", "ridge")]
        assert found == approx([1, math.sqrt(math.pi), crests, 4 / 3, 2], rel=1e-6), width


def test_bounces_friction_clocks_and_a_brief_slip_under_any_step(tmp_path):
    """y bounces to rest by t = 3; x slides 4 m; z grazes a ceiling; s slips for 3 ms at each crest of its load."""
    path = export(tmp_path, """
        coord y = 1
        coord x = 0
        coord z = 0
        coord s = 0
        start x' = 4
        start z' = 2.0000001
        discrete ticks = 0
        discrete slips = 0
        kinetic (x'^2 + y'^2 + z'^2 + s'^2)/2
        potential 2*y + 2*z
        force 1000.001*sin(t) on s
        constraint table_top: y >= 0 bounce 0.5
        constraint z <= 1
        friction 2 on x'
        friction 1000 on s'
        when every 0.3
          set ticks = ticks + 1
        end
        when abs(s') > 1e-7
          set slips = slips + 1
        end
        """, 3)
    touch = (2.0000001 - math.sqrt(2.0000001**2 - 4)) / 2
    for steps in 1, 500:
        unit = Unit(path).begin({"ticks": 100}).go(2.2, steps)
        assert unit["y"] == approx(0.5 * 0.2 - 0.2**2, abs=1e-9)
        unit.go(10, steps)
        assert [unit[name] for name in ("y", "table_top", "x", "ticks", "slips")] == approx([0, 2, 4, 134, 3], abs=1e-9)
        assert unit["z"] == approx(1 - (10 - touch)**2, rel=1e-9)


def test_what_cannot_go_on_is_logged_with_its_time_and_a_stiff_model_is_right(tmp_path):
    path = export(tmp_path, """
        param k = 1
        param blow = 0
        param g = 0
        coord y = 1
        state s = 1
        state b = 1
        kinetic y'^2/2
        potential g*y
        rate s = k*(cos(t) - s) - sin(t)
        rate b = blow*b^2
        when y < 0
          set y' = -0.5*y'
        end
        """, 2)
    assert Unit(path).begin({"k": 1e4}).go(10)["s"] == approx(math.cos(10), abs=1e-7)
    for values, time, cause in ({"k": 1e10}, 0, "too stiff"), ({"blow": 0.5}, 2, "too short"), ({"g": 2}, 3, "pile up"):
        for steps in 1, 999:
            unit = Unit(path).begin(values)
            with pytest.raises(Failure):
                unit.go(10, steps)
            said, = unit.log
            assert cause in said and float(said.split()[3][:-1]) == approx(time, abs=1e-4)


def test_the_error_follows_the_tolerance_and_not_the_size(tmp_path):
    """A pendulum that is released level is back after four times K(1/2) sqrt(L/g)."""
    path = export(tmp_path, "param L = 1\ncoord x = L\ncoord y ~ 0\nkinetic (x'^2 + y'^2)/2\npotential y\n"
                            "constraint rod: x^2 + y^2 = L^2\nstart y = 0\n", 3)
    for size in 1e-5, 1, 1e5:
        unit = Unit(path).begin({"L": size}).go(1.8540746773013719 * 5 * math.sqrt(size))
        assert (unit["x"] / size, unit["y"] / size) == approx((0, -1), abs=2e-7)
    errors = [abs(Unit(path).begin(tolerance=each).go(1.8540746773013719 * 5)["x"]) for each in (1e-4, 1e-12)]
    assert 2e-3 > errors[0] > 2e-7 and errors[1] < 2e-11
