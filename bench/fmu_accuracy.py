"""The error of each model's FMU, beside that of a default run. Needs FMPy.

    python bench/fmu_accuracy.py build/cdae models/*.cdae

Each figure is the largest error in a coordinate over 100 rows, as a share of that coordinate's range (at least a
thousandth of the largest range), against a run at a tolerance of 1e-12. `one step` has only the last row.
"""
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fmpy
import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[np.float64]]
ROWS = 100


def run(command: list[str]) -> Table:
    names, *rows = csv.reader(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    return dict(zip(names, np.array(rows, dtype=float).T))


def simulate(unit: str, step: float) -> Table:
    result = fmpy.simulate_fmu(unit, output_interval=step, validate=False)
    outputs = [each for each in fmpy.read_model_description(unit).modelVariables if each.causality == "output"]
    return {each.description or each.name: result[each.name] for each in outputs}


def error(found: Table, exact: Table, rows: slice) -> float:
    names = [name for name in exact if name + "'" in exact and name in found]
    least = 1e-3 * max(np.ptp(exact[name]) for name in names) or 1
    return max(float(np.abs(found[name][rows] - exact[name][rows]).max()) / max(np.ptp(exact[name]), least)
               for name in names)


def measure(cdae: str, model: str, unit: str) -> str:
    started = time.perf_counter()
    exported = subprocess.run([cdae, "export", model, "--fmi", "2", "-o", unit], capture_output=True, text=True)
    if exported.returncode:
        return exported.stderr.split("error: ")[-1].splitlines()[0]
    seconds = time.perf_counter() - started
    until = float(fmpy.read_model_description(unit).defaultExperiment.stopTime)
    command = [cdae, "run", model, "--every", repr(until / ROWS)]
    exact = run(command + ["--tol", "1e-12", "--solver", "rk"])
    shared = slice(len(exact["t"]) - 1)
    errors = [error(run(command), exact, shared), error(simulate(unit, until / ROWS), exact, shared),
              error(simulate(unit, until), exact, slice(-1, None))]
    return "".join(f"{each:10.1e}" for each in errors) + f"{seconds:10.1f}"


def main(cdae: str, *models: str) -> None:
    print(f"{'':24}{'run':>10}{'FMU':>10}{'one step':>10}{'export, s':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            try:
                line = measure(cdae, model, f"{folder}/model.fmu")
            except (fmpy.fmi1.FMICallException, subprocess.CalledProcessError) as failure:
                line = str(failure)
            print(f"{Path(model).stem:24}{line}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
