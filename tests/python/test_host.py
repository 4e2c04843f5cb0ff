"""Errors, warnings, signals, threads and lifetimes."""

import gc
import itertools
import os
import pickle
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cdae

LONG = 2e7  # minutes of work, but not so much that the solver gives it up


def test_an_error_has_its_place():
    Path("bad.cdae").write_text("coord x\nkinetic  y'^2\n")
    with pytest.raises(cdae.Error, match="`y` is not declared") as caught:
        cdae.load("bad.cdae")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (Path(error.file).name, error.line, error.column, error.status) == ("bad.cdae", 2, 10, "model")
    with pytest.raises(cdae.Error, match="did you mean `pendulum`") as caught:
        cdae.load("pendulm")
    assert (caught.value.line, caught.value.status) == (None, "file")


@pytest.mark.parametrize("flags, cause", [
    ({"untill": 1}, "did you mean `until`"), ({"k": 9}, "go in set="),
    ({"stats": True, "verify": True}, "not True"), ({"until": -1}, "at least 0"), ({"until": np.nan}, "finite"),
    ({"set": {"kk": 1}}, "`kk`"), ({"set": {"k": None}}, "not None"), ({"columns": []}, "empty"),
    ({"columns": "x\0"}, "character 0"), ({"set": "k=1\0"}, "character 0"), ({"until": True}, "needs a value")])
def test_a_wrong_keyword_is_named(spring, flags, cause):
    with pytest.raises(cdae.Error, match=cause):
        spring.run(**flags)


def test_a_failure_keeps_the_rows():
    with pytest.raises(cdae.Error) as caught:
        cdae.parse("state x = 1\nrate x = x^2").run(until=2, every=0.1, quiet=True)
    rows = caught.value.result
    np.testing.assert_allclose(rows["x"][:10], 1 / (1 - np.arange(10) / 10), rtol=1e-5)
    assert not rows.ok and "did not finish" in rows.html()


def test_warnings_point_at_the_caller(spring):
    model = spring.replace(set={"F": 'table("log", "F", t)'}, files={"log": "t,F\n0,0\n0.5,1\n"})
    for work in model.run, lambda: model.sim().advance(5):
        with pytest.warns(cdae.ModelWarning, match="log") as caught:
            work()
        assert caught[0].filename == __file__
    assert model.run(quiet=True).warnings


@pytest.mark.parametrize("work", [
    lambda model: model.run(until=LONG),
    lambda model: model.sim().advance(LONG),
    lambda model: model.sweep(vary={"m": [1, 2]}, until=LONG),
    lambda model: model.drift(until=LONG),
    lambda model: model.fit(data={"t": [0, LONG / 2, LONG], "z": [1, 0, 1]}, match="x = z", free="m"),
])
def test_ctrl_c_stops_the_work_and_other_threads_run_meanwhile(spring, work):
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))  # it needs the GIL
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        try:
            work(spring)
        finally:
            timer.cancel()
    assert spring.run(until=1)["x"][-1] == pytest.approx(np.cos(2), abs=1e-6)


def test_ctrl_c_keeps_the_rows(spring):
    def law(t, state):
        if t > 1:
            signal.raise_signal(signal.SIGINT)
        return 0

    with pytest.raises(KeyboardInterrupt) as caught:
        spring.run(set={"F": law}, every=0.1)
    assert caught.value.result.t[-1] == 1
    assert caught.value.result._repr_html_() is None


def test_threads_share_a_model_but_not_a_sim(spring):
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda k: spring.run(set={"F": lambda t, state: -k * state["x"]}, until=1), range(8))
        np.testing.assert_allclose([run["x"][-1] for run in runs], np.cos(np.sqrt(4 + np.arange(8))), atol=1e-6)
        inside, done, sim = threading.Event(), threading.Event(), spring.sim()
        sim["F"] = lambda t, state: inside.set() or 0 * done.wait()
        work = pool.submit(sim.advance, 1)
        inside.wait()
        with pytest.raises(RuntimeError, match="one thread at a time"):
            sim["x"]
        done.set()
        work.result()


def test_any_order_of_deletion():
    uses = {"model": lambda model: model.check().dof, "sim": lambda sim: sim.step(0.1) or sim["x"],
            "result": lambda result: result["x"][0], "rows": lambda rows: rows.sum()}
    for order in itertools.permutations(uses):
        kept = {"model": cdae.load("pendulum")}
        kept.update(sim=kept["model"].sim(), result=kept["model"].run(until=0.1))
        kept["rows"] = kept["result"].values
        for name in order:
            del kept[name]
            assert all(np.isfinite(uses[other](each)) for other, each in kept.items())


def test_a_law_that_holds_its_sim_is_collected(spring):
    sim = spring.sim()
    sim["F"] = lambda t, state, sim=sim: 0
    alive = weakref.ref(sim)
    del sim
    gc.collect()
    assert alive() is None


def test_a_model_keeps_its_files_through_edits_and_pickles(tmp_path, monkeypatch):
    files = {"m/top.cdae": 'include "sub\\a.cdae"\ninclude "./sub/A.cdae"\ninclude "top.cdae"\n'
                           'param c = 1\nforce c*push on x\n',
             "m/sub/a.cdae": "coord x = 0\nkinetic x'^2/2\nlet push = table(\"log.csv\", \"F\", t)\n",
             "m/sub/log.csv": "t;F\n0;2,0\n10;2,0\n"}
    Path("m/sub").mkdir(parents=True)
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-16")
    model = cdae.load("m/top.cdae", set={"x": 1})
    for change in lambda path: path.write_text("spoilt"), Path.unlink:
        for name in files:
            change(tmp_path / name)
        monkeypatch.chdir("/")
        for each in model, pickle.loads(pickle.dumps(model)):
            assert each.run(until=2, set={"c": 3})["x"][-1] == pytest.approx(13)


def test_a_stored_pickle_opens():
    model = cdae.Model.__new__(cdae.Model)
    model.__setstate__({"name": "a.cdae", "source": b"/gone/a.cdae", "text": b'include "b"',
                        "adds": ("output y = 2*x",), "sets": ("x=3",),
                        "files": {b"/gone/b": b"coord x\nkinetic x'^2"}, "laws": {}})
    assert model.run(until=0)["y"][0] == 6


def test_a_result_pickles(spring):
    result = pickle.loads(pickle.dumps(spring.run(until=1)))
    assert result["x"][-1] == pytest.approx(np.cos(2), abs=1e-6) and result.html()


def test_an_output_never_replaces_the_model(spring):
    Path("a.txt").write_text(spring.text)
    with pytest.raises(cdae.Error, match="is the model"):
        cdae.load("a.txt").equations(out="a.txt")
    assert Path("a.txt").read_text() == spring.text
