"""The standard's interface, in both versions, against closed forms."""
import math
import os
import subprocess
import zipfile
from xml.etree import ElementTree

import fmpy
import pytest
from fmpy.util import compile_platform_binary
from fmpy.validation import validate_fmu
from fmu_support import Failure, Unit, cdae, export
from pytest import approx

# x is a pushed mass, w an oscillator, and P[2][1] falls until the run stops.
MODEL = """
param a = 1
param m = 2*a
param lowest = -1000
coord x = 0
coord w = a
coord P[2][1] = 0
coord c = 0
input F = 2*t within -100, 100
input G = 0
input held = t every 0.25
kinetic m/2*x'^2 + (w'^2 + P[1][1]'^2 + P[2][1]'^2 + c'^2)/2
potential w^2/2 + 2*P[2][1]
force F + G on x
force held on c
output power = (F + G)*x'
stop when P[2][1] < lowest
duration 3
"""


@pytest.fixture(scope="module", params=[2, 3])
def path(request, tmp_path_factory):
    return export(tmp_path_factory.mktemp("unit"), MODEL, request.param)


def test_fmpy_validates_and_simulates(path):
    assert validate_fmu(path) == []
    result = fmpy.simulate_fmu(path, output_interval=0.5)
    assert result["time"][-1] == 3
    assert result["x"] == approx(result["time"]**3 / 6, abs=1e-12)
    assert result["der(P[2,1])"] == approx(-2 * result["time"], abs=1e-12)


def test_setting_every_declared_start_changes_nothing(path):
    unit = Unit(path)
    starts = {name: float(each.start) for name, each in unit.variables.items() if each.start is not None}
    unit.begin({**starts, "a": 2})
    for t in (1, 2):
        unit["F"] = starts["F"]
        unit.go(t)
    assert (unit["m"], unit["x"], unit["w"]) == approx((4, 8 / 12, 2 * math.cos(2)), abs=1e-8)


def test_an_input_is_held_even_at_the_first_value_of_its_law(path):
    unit = Unit(path).begin({"F": 0, "der(x)": 1, "w": 1, "a": 2}).go(1)
    assert (unit["x"], unit["w"]) == approx((1, math.cos(1)), abs=1e-8)
    unit["F"] = 500
    assert (unit["F"], unit["applied.F"], unit["power"], unit["der(x,2)"]) == approx((500, 100, 100, 25))
    unit["F"] = float(unit.variables["F"].start)
    assert unit["applied.F"] == 2
    unit["a"] = 1
    assert unit.go(2)["der(x)"] == approx(2.5)


def test_a_sampled_input_takes_what_is_set_at_its_ticks(path):
    unit = Unit(path).begin({"held": 1}).go(0.1)
    unit["held"] = 2
    assert unit["applied.held"] == 1
    unit.go(0.5)["held"] = 4
    assert unit.go(0.6)["der(c)"] == approx(0.25 + 0.5 + 0.4)


def test_only_what_an_input_reaches_at_once_depends_on_it(path):
    description = fmpy.read_model_description(path)
    entries = ElementTree.fromstring(zipfile.ZipFile(path).read("modelDescription.xml")).findall("ModelStructure//*")
    entries = [each for each in entries if each.tag in ("Unknown", "Output")]
    listed = {output.variable.name: output.dependencies for output, entry in zip(description.outputs, entries)
              if "dependencies" in entry.attrib}
    assert "power" not in listed and "applied.F" not in listed
    assert not any(each.causality == "input" for each in listed["x"] + listed["der(x)"])


@pytest.mark.parametrize("start", [5, -2])
def test_the_model_starts_at_the_start_time(path, start):
    unit = Unit(path).begin(start=start).go(start + 1, 3)
    assert (unit["time"], unit["der(x)"], unit["w"]) == approx((start + 1, start + 0.5, math.cos(1)), abs=1e-8)


def test_tiny_steps_gather_no_error(path):
    assert Unit(path).begin().go(1e-3, 1000)["der(w)"] == approx(-math.sin(1e-3), rel=1e-12, abs=0)


def test_a_stop_ends_the_simulation_at_its_instant(path):
    unit = Unit(path).begin({"lowest": -2})
    if unit.is_old:
        with pytest.raises(Failure, match="discard"):
            unit.go(3)
        ends = unit.raw.getBooleanStatus(fmpy.fmi2.fmi2Terminated)
        reached = unit.raw.getRealStatus(fmpy.fmi2.fmi2LastSuccessfulTime)
    else:
        _, ends, _, reached = unit.raw.doStep(0, 3)
    assert ends and (reached, unit["P[2,1]"]) == approx((math.sqrt(2), -2), abs=1e-12)


def test_states_pass_between_instances_and_a_reset_forgets_all(path):
    one, other = Unit(path).begin({"a": 3, "G": 1}).go(1.1), Unit(path).begin().go(0.3)
    saved = one.call("getFMUState")
    text = one.call("serializeFMUState", saved)
    everything = range(len(one.variables))
    wanted = one.go(2).get(everything)
    assert other["x"] == approx(0.3**3 / 6)
    one["G"] = 7
    read = other.raw.deSerializeFMUstate if other.is_old else other.raw.deserializeFMUState
    for unit, state in (one, saved), (other, read(text)):
        unit.call("setFMUState", state)
        unit.call("freeFMUState", state)
        unit.t = 1.1
        assert unit.go(2).get(everything) == wanted
    for spoilt in text[:-1], text[:99] + bytes([text[99] ^ 1]) + text[100:]:
        with pytest.raises(Failure):
            read(spoilt)
    one.raw.reset()
    assert one.begin().go(3)["x"] == approx(4.5)


def test_wrong_calls_are_logged_and_change_nothing(path):
    unit = Unit(path)

    def refused(cause, call, *arguments):
        with pytest.raises(Failure):
            call(*arguments)
        assert cause in unit.log.pop()

    refused("before initialization", unit.raw.doStep, 0, 1)
    refused("before initialization", unit.raw.exitInitializationMode)
    unit.begin().go(1)
    refused("after initialization", unit.raw.enterInitializationMode)
    refused("value reference 4000000000", unit.get, [4000000000])
    refused("value reference", unit.set, [unit.variables["G"].valueReference, len(unit.variables)], [1, 1])
    refused("cannot set m, which the model computes", unit.__setitem__, "m", 1)
    refused("cannot set x after", unit.__setitem__, "x", 1)
    refused("not finite", unit.__setitem__, "G", math.nan)
    refused("that type", unit.raw.getBoolean, [1])
    refused("the FMU is at t = 1", unit.raw.doStep, 0.5, 1)
    refused("step of -1", unit.raw.doStep, 1, -1)
    unit["a"] = 0
    refused("at t = 1, the accelerations", unit.raw.doStep, 1, 1)
    unit["a"] = 1
    assert unit.go(3)["x"] == approx(4.5)
    unit.raw.terminate()
    refused("after termination", unit.raw.doStep, 3, 1)
    with pytest.raises(Exception, match="instantiate"):
        Unit(path, guid="another")


def test_the_binary_needs_only_libc_and_shows_only_the_standard(path, tmp_path):
    binary, = (tmp_path / name for name in zipfile.ZipFile(path).namelist() if name.endswith(".so"))
    zipfile.ZipFile(path).extractall(tmp_path)
    needed = {line.split()[1] for line in subprocess.getoutput(f"objdump -p {binary}").splitlines() if "NEEDED" in line}
    assert "libm.so.6" in needed and all(name.startswith(("libm.", "libc.", "ld-linux")) for name in needed)
    symbols = subprocess.getoutput(f"nm -D --defined-only -j {binary}").split()
    assert len(symbols) > 30 and all(name.startswith("fmi") for name in symbols)


def test_the_sources_are_strict_c99_and_fmpy_builds_them(path, tmp_path):
    bare = tmp_path / "bare.fmu"
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(bare, "w") as out:
        for name in whole.namelist():
            if not name.startswith("binaries"):
                out.writestr(name, whole.read(name))
    strict = "-fPIC -std=c99 -pedantic -Wall -Wextra -Wshadow -Wno-unused-parameter -Werror"
    compile_platform_binary(str(bare), compiler_options=strict)
    assert fmpy.simulate_fmu(str(bare), output_interval=1)["x"][-1] == approx(4.5)


def test_the_source_of_fmi_3_prefixes_its_functions(path, tmp_path):
    zipfile.ZipFile(path).extractall(tmp_path)
    headers = os.path.join(os.path.dirname(fmpy.__file__), "c-code")
    text = subprocess.check_output(["cc", "-E", "-I", headers, tmp_path / "sources/model.c"], text=True)
    assert ("model_fmi3DoStep(" if path.endswith("3.fmu") else " fmi2DoStep(") in text


def test_any_names_are_valid_and_the_bytes_repeat(tmp_path):
    model = "coord θ = 1\nparam time = 2\ninput applied = 1\nkinetic θ'^2\nfor k in -1:0\noutput z[k] = time*θ\nend\n"
    first = open(export(tmp_path, model, 3), "rb").read()
    path = export(tmp_path, model, 3)
    assert open(path, "rb").read() == first and validate_fmu(path) == []
    unit = Unit(path).begin().go(1)
    assert [unit[name] for name in ("time", "time_", "applied_.applied", "der(θ)", "z[-1]")] == [2, 1, 1, 0, 2]


@pytest.mark.parametrize("words, variables, cause", [
    ("pendulum --fmi 1 -o x.fmu", {}, "must be 2 or 3"),
    ("pendulum --fmi 2", {}, "-o NAME.fmu"),
    ("pendulum -o x.fmu", {}, "--fmi 2 or --fmi 3"),
    ("pendulum --fmi 2 -o x.fmu --tol 0", {}, "above 0"),
    ("pendulum --fmi 2 -o x.fmu --point p", {}, "--point"),
    ("x.fmu --fmi 2 -o x.fmu", {}, "model"),
    ("delta_pick_and_drop --fmi 3 -o x.fmu", {}, "cannot export noise()"),
    ("pendulum --fmi 3 -o x.fmu", {"CC": "no-compiler"}, "`no-compiler`, is not a program"),
    ("pendulum --fmi 3 -o x.fmu", {"CC": "false"}, "could not compile")])
def test_a_refusal_names_its_cause_and_leaves_no_trace(tmp_path, words, variables, cause):
    (tmp_path / "x.fmu").write_text(MODEL)
    done = cdae("export", *words.split(), cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path), **variables})
    assert done.returncode and cause in done.stderr
    assert os.listdir(tmp_path) == ["x.fmu"] and (tmp_path / "x.fmu").read_text() == MODEL
