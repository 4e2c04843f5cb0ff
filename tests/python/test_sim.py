"""Stepping, and laws in Python."""

import traceback

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cdae


def test_held_inputs_give_the_closed_form(spring, solver):
    sim = spring.sim(solver=solver, tol=1e-10, set={"k": 0})
    pushes = np.random.default_rng(2).standard_normal(50)
    for push in pushes:
        sim["F"] = push
        sim.step(0.1)
    assert sim.t == 5.0
    assert sim["x'"] == pytest.approx(0.1 * pushes.sum(), abs=1e-7)
    assert isinstance(sim["x"], float) and sim.stat("solver") == solver


def test_save_restore_and_reset(spring):
    sim = spring.sim()
    sim.advance(1)
    saved = sim.save()
    sim["k"] = 100
    sim.advance(2)
    sim.restore(saved)
    sim.advance(2)
    assert sim["x"] == pytest.approx(np.cos(4), abs=1e-6)
    sim.reset()
    assert (sim.t, sim["x"], sim.stopped) == (0, 1, False)


def test_wrong_uses_are_named():
    sim = cdae.load("delta_robot").sim()
    for value, cause in ([1, 2], "3 values, not 2"), (0, "3 values, not 1"), ([0, np.nan, 0], "finite"):
        with pytest.raises(cdae.Error, match=cause):
            sim["tau"] = value
    with pytest.raises(KeyError, match="did you mean `tau`"):
        sim["taus"]
    with pytest.raises(cdae.Error, match="not an input"):
        sim["m"] = lambda t, state: 1
    with pytest.raises(cdae.Error, match="solvr"):
        sim.configure(solvr="rk")
    sim.advance(0.001)
    with pytest.warns(cdae.ModelWarning, match="`step` a length of time"):
        sim.advance(0.001)
    with pytest.raises(cdae.Error, match="before the present"):
        sim.advance(0)


def test_a_law_closes_the_loop(spring, solver):
    result = spring.run(set={"F": lambda t, state: -5 * state["x"]}, until=2, solver=solver)
    assert_allclose(result["x"], np.cos(3 * result.t), atol=1e-6)
    assert_allclose(result["F"], -5 * result["x"], atol=1e-12)


def test_a_law_reads_bodies_states_and_motions_by_name():
    model = cdae.parse("""body arm(mass = 1, inertia = [1, 1, 1], at = [1, 0, 0])
        joint hinge = revolute(ground, arm, at = [0, 0, 0], axis = [0, 1, 0])
        gravity [0, 0, -9.81]
        motion s = 3
        rate s' = 1
        state w = 5
        rate w = 2
        input u[5] = 0""")
    names = ["arm.pos[3]", "hinge.angle'", "w", "s", "s'"]
    result = model.run(until=1, set={"u": lambda t, state: [state[name] for name in names]})
    assert_allclose(result["u"], np.array([result[name] for name in names]).T, atol=1e-12)
    assert np.ptp(result["u"], axis=0).min() > 0.1


def test_a_law_is_not_stepped_over_nor_called_past_the_end(spring, solver):
    def pulse(t, state):
        assert t <= 10
        return 1.0 * (7 < t < 7.1)

    result = spring.run(set={"k": 0, "F": pulse}, until=10, solver=solver)
    assert result["x'"][-1] == pytest.approx(0.1, abs=1e-5)
    summary = spring.run(set={"k": 0, "F": pulse}, summary=True, solver=solver)
    assert summary["x'"]["max"] == pytest.approx(0.1, abs=1e-5)
    sim = spring.sim(set={"k": 0, "F": pulse}, solver=solver)
    sim.advance(10)
    assert sim["x'"] == pytest.approx(0.1, abs=1e-5)


def test_a_law_may_jump_or_rise_from_nothing(spring, solver):
    random = np.random.default_rng(3)
    for height, start in zip(10**random.uniform(-3, 4, 15), [0, 2, 5, *random.uniform(0.1, 9, 12)]):
        result = spring.run(set={"x": 0, "F": lambda t, state: height * (t > start)}, solver=solver)
        wanted = height / 4 * (1 - np.cos(2 * np.maximum(result.t - start, 0)))
        assert_allclose(result["x"], wanted, atol=1e-5 * height)
    bump = spring.run(set={"x": 0, "k": 0, "F": lambda t, state: np.exp(-(t - 5)**2 / 0.01)}, solver=solver)
    assert bump["x'"][-1] == pytest.approx(0.1 * np.pi**0.5, rel=1e-6)


def test_a_law_may_have_no_value_at_a_trial_state(solver):
    tank = cdae.parse("input q = 0\nstate h = 1\nrate h = 0.001 - q")
    tank = tank.replace(set={"q": lambda t, state: state["h"]**0.5 if state["h"] >= 0 else np.nan})
    assert tank.run(solver=solver, quiet=True)["h"][-1] == pytest.approx(1e-6, abs=1e-8)  # the tolerance, of h's peak


def test_a_law_that_chatters_ends(spring, solver):
    with pytest.raises(cdae.Error):
        spring.run(set={"F": lambda t, state: -0.5 if state.v[0] > 0 else 0.5}, solver=solver, quiet=True)


def test_a_start_at_rest_takes_a_law_of_time_alone(spring):
    assert spring.run(set={"F": lambda t, state: 8 + t}, at="equilibrium")["x"][0] == pytest.approx(2)
    with pytest.raises(cdae.Error, match="reads the state"):
        spring.run(set={"F": lambda t, state: 9 - 5 * state["x"], "x": 3}, at="equilibrium")


def test_a_law_keeps_its_whole_array():
    model = cdae.load("delta_robot", set={"tau": lambda t, state: [1, 2, 3]})
    for change in lambda: model.replace(set={"tau[2]": 0}), lambda: model.sim().__setitem__("tau[2]", 0):
        with pytest.raises(cdae.Error, match="cannot be set alone"):
            change()


def test_a_family_is_read_as_one_array():
    model = cdae.parse("for i in 1:2\nbody b[i](mass = 1, inertia = [1, 1, 1], at = [i, 0, 0])\nend")
    assert model.sim()["b.pos"].tolist() == model.run(until=0)["b.pos"][0].tolist() == [[1, 0, 0], [2, 0, 0]]


class Tripped(Exception):
    pass


@pytest.mark.parametrize("declared", ["", " within -1, 1", " every 0.25", " within -1, 1 every 0.25"])
@pytest.mark.parametrize("push", [0.5, 3])
def test_a_laws_exception_comes_through_and_leaves_a_true_state(declared, push, solver):
    def law(t, state):
        if t > 1 and not mended:
            raise Tripped
        return push

    mended = False
    model = cdae.parse(f"coord x = 0\ninput F = 0{declared}\nkinetic x'^2/2\nforce F on x", set={"F": law})
    with pytest.raises(Tripped) as caught:
        model.run(solver=solver)
    assert traceback.extract_tb(caught.tb)[-1].name == "law"
    sim = model.sim(solver=solver)
    with pytest.raises(Tripped):
        sim.advance(3)
    assert sim.t <= 1.25
    mended = True
    sim.advance(3)
    assert sim["x"] == pytest.approx((min(push, 1) if "within" in declared else push) * 4.5, rel=1e-6)


@pytest.mark.parametrize("answer, cause", [(None, "has given None"), ([1, 2], "has 1 value,"), (np.inf, "`F`")])
def test_a_wrong_answer_is_named(spring, answer, cause):
    with pytest.raises(cdae.Error, match=cause):
        spring.run(set={"F": lambda t, state: answer})


def test_a_law_cannot_use_its_sim(spring):
    sim = spring.sim()
    sim["F"] = lambda t, state: sim["x"]
    with pytest.raises(RuntimeError, match="a law must not use it"):
        sim.advance(1)


def test_a_later_set_replaces_a_law_and_studies_refuse_one(spring):
    model = spring.replace(set={"F": lambda t, state: 1})
    assert model.run(set="F = 2", until=0)["F"][0] == 2
    for study in model.linearize, model.equilibrium, model.equations, model.sweep, model.optimize, model.fit:
        with pytest.raises(cdae.Error, match="as a formula"):
            study()


def test_a_page_never_shows_another_motion(spring):
    gain = [1]
    results = [spring.run(set={"F": lambda t, state: gain[0]}) for _ in range(2)]
    assert results[0].html()
    gain[0] = 2
    with pytest.raises(cdae.Error, match="another result"):
        results[1].html()
