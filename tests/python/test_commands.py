"""Each command as a method, against closed forms and against the command's own files."""

import html
import io
import re
import subprocess
import typing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cdae
from cdae import _keywords


def command(*words):
    return subprocess.run(["cdae", *words], check=True, capture_output=True, text=True).stdout


def test_a_run_is_the_closed_form(spring, solver):
    result = spring.run(until=3, every=0.1, tol=1e-10, solver=solver, set={"k": 9, "x'": 3})
    assert result.t.shape == (31,)
    assert_allclose(result["x"], np.cos(3 * result.t) + np.sin(3 * result.t), atol=1e-7)
    assert result.stats["solver"] == solver


def test_the_frame_is_the_csv_to_the_bit():
    frame = cdae.load("delta_robot").run(until=1, every=0.01, tol=1e-10, set={"m": 0.8}).to_pandas()
    text = command("run", "delta_robot", "--until=1", "--every=0.01", "--tol=1e-10", "--set=m=0.8")
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(text), float_precision="round_trip", dtype=float),
                                  check_exact=True)


def test_arrays_have_their_shapes():
    model = cdae.parse("param K[2][3] = 1\ncoord P[2][3] = K\nkinetic dot(P[1]', P[1]') + dot(P[2]', P[2]')")
    result = model.run(until=1, every=1, set={"K": np.arange(6.0).reshape(2, 3)}, sensitivity="K")
    assert result["P"].shape == result["P'"].shape == (2, 2, 3)
    assert result["P"][-1].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert result["P[2]"][-1].tolist() == [3, 4, 5]
    assert_allclose(result["d(P)/d(K)"][-1].reshape(6, 6), np.eye(6), atol=1e-12)
    assert_allclose(result["d(P)/d(K[1][2])"][-1], [[0, 1, 0], [0, 0, 0]], atol=1e-12)
    shuffled = model.run(until=0, set={"K": pd.DataFrame([[1, 2, 3], [4, 5, 6]])}, columns=["P[2][2]", "P[1]", "P"])
    shuffled.columns.sort()
    assert shuffled["P"][0].tolist() == [[1, 2, 3], [4, 5, 6]] and shuffled.rows.shape == (1, 7)
    with pytest.raises(KeyError, match="did you mean `P'`"):
        result["PP'"]


def test_numbers_pass_exactly(spring):
    for value in np.random.default_rng(1).standard_normal(20) * 10.0 ** np.arange(-100, 100, 10):
        assert spring.run(until=0, set={"x": value})["x"][0] == value


def test_summary_and_events(spring):
    summary = spring.run(until=np.pi, summary=True, tol=1e-10)
    assert_allclose([summary["x"][key] for key in ("min", "max", "mean", "rms")], [-1, 1, 0, 0.5**0.5], atol=1e-7)
    assert summary.stats["steps"] > 0
    ball = cdae.parse("coord y = 2\nkinetic y'^2/2\npotential y\nconstraint floor: y >= 0")
    assert ball.run(until=3).events[0]["t"] == pytest.approx(2)


def test_check_equilibrium_and_inverse(spring):
    assert cdae.load("pendulum").check().dof == 1
    assert spring.equilibrium(set={"F": 2})["x"] == pytest.approx(0.5)
    assert_allclose(cdae.load("delta_robot").equilibrium(track={"p": [0, 0, -0.5]})["p"], [0, 0, -0.5], atol=1e-9)
    assert spring.equilibrium(track={"x": 3})["F"] == pytest.approx(12)
    assert_allclose(spring.equilibrium(along={"F": [0, 4, 8]})["x"], [0, 1, 2], atol=1e-9)
    motion = spring.inverse(track="x = sin(t)", until=2)
    assert_allclose(motion["F"], 3 * np.sin(motion.t), atol=1e-7)


def test_a_linear_model_goes_to_scipy_and_control(spring):
    linear = spring.linearize(set={"m": 2})
    assert_allclose(linear.A, [[0, 1], [-2, 0]], atol=1e-12)
    assert_allclose(sorted(linear.eigenvalues.imag), [-2**0.5, 2**0.5])
    assert_allclose(linear.to_scipy().B, [[0], [0.5]])
    system = linear.to_control()
    assert system.dcgain() == pytest.approx(1 / 4) and system.input_labels == ["F"]
    sampled = spring.linearize(sample=0.1)
    assert sampled.to_scipy().dt == sampled.to_control().dt == 0.1
    assert sampled.A[0, 0] == pytest.approx(np.cos(0.2))
    assert cdae.load("pendulum").linearize().B.shape == (2, 0)
    with pytest.raises(cdae.Error, match="`modes` gives no matrices"):
        spring.linearize(modes=1).A


def test_drift(spring):
    drift = cdae.load("pendulum").drift(until=1, forms=["index1", "baumgarte"], tol=[1e-6, 1e-8],
                                        baumgarte=[(1, 1), (5, 5)])
    assert [run["alpha"] for run in drift.runs] == [0, 0, 1, 5, 1, 5]
    assert len(drift.to_pandas()) == 6


def test_a_sweep_keeps_the_runs_that_did_not_fail(spring):
    sweep = spring.sweep(vary={"k": [1, 4, 9]}, until=1, columns="x")
    assert_allclose(sweep["x"], np.cos([1, 2, 3]), atol=1e-6)
    assert list(sweep.to_pandas().columns[:4]) == ["sweep.run", "k", "sweep.ok", "sweep.reason"]
    assert spring.sweep(vary="k=1:3:3", summary=True)["k"]["mean"] == 2
    with pytest.raises(cdae.Error, match="1 of 2 runs failed") as caught:
        spring.sweep(vary={"m": [1, 0]}, until=1, quiet=True)
    assert caught.value.result["sweep.ok"].tolist() == [1, 0]
    assert caught.value.result["sweep.reason"][1]


def test_optimize():
    mass = cdae.parse("coord x = 0\ninput u = 0\nkinetic x'^2/2\nforce u on x", set={"x'": 0})
    best = mass.optimize(minimize="integral(u^2)", final={"x": 1, "x'": 0}, until=1)
    assert best.cost == pytest.approx(12, rel=1e-5)
    assert_allclose(best["u"], 6 - 12 * best.t, atol=1e-2)
    fastest = mass.optimize(minimize="t", final=["x = 1", "x' = 0"], until=(0.5, 5), bounds={"u": (-1, 1)})
    assert fastest.until == pytest.approx(2, rel=1e-4)


TIMES = np.arange(0.0, 6, 0.25)
SWING = 0.7 * np.cos(5**0.5 * TIMES)


@pytest.mark.parametrize("data", [
    {"t": TIMES, "z": SWING},
    {"z": list(SWING), "time": list(TIMES)},
    pd.DataFrame({"t": TIMES, "z": np.where(TIMES == 1, np.nan, SWING), "note": "a, \"b\""}),
    pd.DataFrame({"t": TIMES, "z": SWING}).query("t != 2"),
    pd.DataFrame({"z": SWING}, index=TIMES),
    pd.Series(SWING, index=pd.to_timedelta(TIMES, unit="s"), name="z"),
    pd.DataFrame({"z": SWING}, index=pd.Timestamp("2026-03-01") + pd.to_timedelta(TIMES, unit="s")),
    np.rec.fromarrays([TIMES, SWING], names="t,z"),
    {"t": TIMES[:, None], "z": SWING[:, None]},
    {"t": np.arange(6), "z": SWING[::4]},
])
def test_fit_takes_data_as_people_hold_it(spring, data):
    fit = spring.fit(data=data, match="x = z +- 0.001", free=["k", "start(x)"], bounds={"k": (0, None)},
                     set={"k": 4.7})
    assert fit.values == pytest.approx({"k": 5, "start(x)": 0.7}, rel=1e-6)
    assert spring.run(set=fit.values, until=1)["x"][-1] == pytest.approx(SWING[4], rel=1e-5)


def test_fit_mixes_files_and_arrays_and_refuses_what_has_no_names(spring):
    pd.DataFrame({"t": TIMES, "z": SWING}).to_csv("a.csv", index=False)
    fit = spring.fit(data=[Path("a.csv"), {"t": TIMES, "z": -SWING}], match="x = z +- 0.001", from_={"x": "z"},
                     free="k", set={"k": 4.7})
    assert fit.values["k"] == pytest.approx(5) and len(fit.to_pandas()) == 2 * len(TIMES)
    with pytest.raises(cdae.Error, match="names of its columns"):
        spring.fit(data=np.c_[TIMES, SWING], match="x = z", free="k")
    with pytest.raises(cdae.Error, match="`z` needs a value for each row"):
        spring.fit(data={"t": TIMES, "z": SWING[1:]}, match="x = z", free="k")


def test_a_table_comes_from_arrays(spring):
    log = {"t": [0, 2.5], "F": [0, 15]}
    result = spring.run(set={"F": 'table("log", "F", t)', "k": 0}, files={"log": log}, until=2)
    assert_allclose(result["x"], 1 + result.t**3, atol=1e-6)


def test_data_that_would_be_misread_or_ignored_is_refused(spring):
    frame, law = pd.DataFrame({"s": [0, 20, 40], "F": [0, 2, 4]}, index=[0, 5, 10]), {"F": 'table("log", "F", t)'}
    assert spring.run(set=law, files={"log": frame.rename_axis("when")}, every=5)["F"].tolist() == [0, 2, 4]
    with pytest.raises(cdae.Error, match="could be the time or the rows' numbers"):
        spring.run(set=law, files={"log": frame})
    frame.to_csv("log")
    with pytest.raises(cdae.Error, match="nothing reads the file `./log`"):
        spring.run(set=law, files={"./log": frame.rename_axis("t")})
    with pytest.raises(cdae.Error, match="not of lists"):
        spring.sweep(vary={"k": [[1, 2], [3, 4]]})


def test_a_page_never_shows_other_data(spring):
    track = 'x = spline("path", "x", t)'
    assert spring.inverse(track=track, files={"path": "t,x\n0,0\n9,1\n20,1\n"}).svg()
    Path("path").write_text("t,x\n0,0\n9,1\n20,1\n")
    result = spring.inverse(track=track)
    Path("path").write_text("t,x\n0,0\n9,5\n20,1\n")
    with pytest.raises(cdae.Error, match="another result"):
        result.svg()


def test_out_writes_files_and_nothing_is_printed(spring, capfd):
    spring.run(out=["a.csv", Path("a.html")], verify=True)
    spring.optimize(minimize="integral(F^2)", final="x = 0", until=1)
    spring.export("code", name="spring")
    assert len(pd.read_csv("a.csv")) == 501 and Path("a.html").stat().st_size and Path("code/spring.c").exists()
    assert capfd.readouterr() == ("", "")


def test_each_result_shows_its_page_in_a_notebook(spring):
    results = [spring.run(), spring.linearize(), spring.drift(until=1), spring.sweep(vary={"k": [1, 2]}),
               spring.equilibrium(along="F=0:1:3"), spring.inverse(track="x = t"),
               spring.fit(data={"t": TIMES, "z": np.cos(2 * TIMES)}, match="x = z +- 0.1", free="k"),
               spring.optimize(minimize="integral(F^2)", final="x = 0", until=1)]
    for result in results:
        page = html.unescape(re.fullmatch(r'<iframe srcdoc="([^"<]*)"[^<]*</iframe>', result._repr_html_())[1])
        assert page == result.html() and page.startswith("<!DOCTYPE html>")
        result.save("figure.svg")
        assert "<svg" in Path("figure.svg").read_text()
    assert spring.check()._repr_html_() is None and spring.run(summary=True)._repr_html_() is None


def test_the_keywords_are_the_flags():
    names = re.findall(r"^  (\w+) ", command("--help"), re.MULTILINE)
    assert len(names) > 10
    for name in set(names) - {"models"}:
        flags = set(re.findall(r"^  --([\w-]+)", command(name, "--help"), re.MULTILINE)) - {"help", "json"}
        typed = typing.get_type_hints(getattr(_keywords, name.title()))
        assert {key.strip("_").replace("_", "-") for key in typed} - {"out", "files"} == flags, name
        assert getattr(cdae.Model, name).__doc__
    assert command("--version") == f"cdae {cdae.__version__}\n"
    assert "pendulum" in cdae.models()
