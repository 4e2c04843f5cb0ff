"""An FMU's motion under long and short steps: closed forms, and the library at a tight tolerance. Mechanisms that do
not touch each other share a model, since compiling is most of the cost."""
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


def test_what_cannot_go_on_is_logged_with_its_time(tmp_path):
    path = export(tmp_path, """
        param blow = 0
        param g = 0
        coord y = 1
        state b = 1
        kinetic y'^2/2
        potential g*y
        rate b = blow*b^2
        when y < 0
          set y' = -0.5*y'
        end
        """, 2)
    for values, time, cause in ({"blow": 0.5}, 2, "too short"), ({"g": 2}, 3, "pile up"):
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


def test_a_linkage_keeps_its_branch_also_when_an_input_changes_at_a_singular_position(tmp_path):
    """A slider-crank with equal links is singular twice a turn. Its slider has no mass, so the crank turns freely.
    z follows u closely, and pushes w."""
    path = export(tmp_path, "coord a = 0\ncoord x ~ 2\ninput u = 0\nstart a' = 1\nkinetic a'^2/2\nforce u on a\n"
                            "constraint (x - cos(a))^2 + sin(a)^2 = 1\nstate z = 0\nrate z = 1000*(u - z)\n"
                            "coord w = 0\nkinetic w'^2/2\nforce z on w\n", 2)
    for steps in 1, 4000:
        unit = Unit(path).begin().go(10, steps)
        assert (unit["a"], unit["x"]) == approx((10, 2 * math.cos(10)), abs=1e-7)
    unit = Unit(path).begin().go(math.pi / 2)
    assert (unit["x"], unit["der(x)"]) == approx((0, -2), abs=1e-7)
    unit["u"] = 2
    assert unit.go(math.pi / 2 + 0.002)["z"] == approx(2 - 2 * math.exp(-2), abs=1e-7)
    angle = math.pi / 2 + 2
    assert (unit.go(math.pi / 2 + 1)["a"], unit["x"]) == approx((angle, 2 * math.cos(angle)), abs=1e-7)
    assert unit["der(w)"] == approx(1.998, abs=1e-7)


def test_redundant_rows_take_turns_and_one_that_is_not_met_is_logged(tmp_path):
    """Three rows hold a bead on a unit circle. Each pair of them is singular somewhere."""
    path = export(tmp_path, """
        param skew = 0
        coord p[3] = [1, 0, 0]
        start p[2]' = 1
        kinetic dot(p', p')/2
        constraint dot(p, p) = 1
        constraint p[1]*p[3] = 0
        constraint p[2]*(p[3] - skew*p[2]^2) = 0
        """, 3)
    unit = Unit(path).begin().go(10)
    assert [unit[f"p[{k}]"] for k in (1, 2, 3)] == approx([math.cos(10), math.sin(10), 0], abs=1e-7)
    unit = Unit(path).begin({"skew": 1})
    with pytest.raises(Failure):
        unit.go(1)
    assert "meets the constraints" in unit.log[0]


def test_a_stiff_post_a_tiny_start_and_a_tank_that_runs_dry(tmp_path):
    """A puck bounces off a post by Hertz's law. A bead leaves a hilltop and keeps its energy. h = (2 - t/2)^2."""
    path = export(tmp_path, "coord p[2] = [-1, 0]\nstart p' = [1, 0]\nkinetic dot(p', p')/2\nstate h = 4\n"
                            "potential 1e9*max(0, 0.1 - norm(p))^2.5\nrate h = -sqrt(h)\nstop when h <= 0\n", 3)
    unit = Unit(path).begin().go(8)
    assert (unit["der(p[1])"], unit["time"]) == approx((-1, 4), rel=1e-6)
    path = export(tmp_path, "coord x = 1e-6\ncoord y\nkinetic (x'^2 + y'^2)/2\npotential 9.81*y\n"
                            "constraint y = -x^2/2\n", 2)
    unit = Unit(path).begin().go(6)
    assert unit["x"] > 4 and unit["system.energy"] == approx(0, abs=1e-6)


def test_parameters_and_starts_of_bodies(tmp_path):
    model = """
        param L = 1
        param spin = 1
        gravity [0, 0, -9.81]
        body rod(mass = 2, inertia = [0.01, 0.2, 0.2], at = [L/2, 0, 0])
        joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, 1, 0])
        start hinge.angle' = spin
        """
    unit = Unit(export(tmp_path, model, 3)).begin({"L": 2, "spin": 3, "hinge.angle": 4}).go(1)
    expect_as_library(unit, tmp_path / "model.cdae", 1e-6, "--set", "L=2", "--set", "spin=3", "--set", "hinge.angle=4")
    unit = Unit(export(tmp_path, model + "start rod.rpy[2] = 0.5\n", 2))
    with pytest.raises(Failure):
        unit.begin({"hinge.angle": 1})
    assert "--set" in unit.log[0]


def test_a_driven_linkage_is_carried_to_the_start_time_on_its_branch(tmp_path):
    path = export(tmp_path, "coord a = 0\ncoord x ~ 2.5\nkinetic x'^2\nconstraint a = 3*t\n"
                            "constraint (x - cos(a))^2 + sin(a)^2 = 1.44\n", 3)
    draw = random.Random(2)
    for _ in range(40):
        unit = Unit(path).begin(start=draw.uniform(-30, 100))
        sine, cosine = math.sin(3 * unit.t), math.cos(3 * unit.t)
        rod = math.sqrt(1.44 - sine**2)
        assert (unit["x"], unit["der(x)"]) == approx((cosine + rod, -3 * sine * (1 + cosine / rod)), abs=1e-9)
