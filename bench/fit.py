#!/usr/bin/env python3
"""CPU seconds of `cdae fit`: for a double pendulum, and against the rows, the records and the parameters.

usage: bench/fit.py [--cdae PROGRAM] [--measured FILE...]

The measured files have the columns t, phi1, phi2, dphi1 and dphi2, with angles from upright. Without them, three
records of the same length are made up. The error is the largest distance of a parameter from the result at a
tolerance of 1e-12, in its own standard errors.
"""
import argparse
import json
import math
import random
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

PENDULUM = """param m1 = 0.093844
param m2 = 0.137596
param a2 = 0.116779
param I1 = 0.001
param I2 = 0.001
param L = 0.2
param a1 = 0.1
param k1 = 1e-4
param k2 = 1e-4
coord a
coord b
let c1 = a1*[sin(a), cos(a)]
let c2 = L*[sin(a), cos(a)] + a2*[sin(b), cos(b)]
kinetic (m1*dot(c1', c1') + m2*dot(c2', c2') + I1*a'^2 + I2*b'^2)/2
potential 9.81*(m1*c1[2] + m2*c2[2])
dissipation (k1*a'^2 + k2*(a' - b')^2)/2
"""
TRUTH = ["I1=0.00043", "I2=0.00128", "L=0.173", "a1=0.109", "k1=1.2e-4", "k2=3e-5"]
STARTS = [(2.6, 3.5, 7.8, -1.4), (3.5, 4.0, 4.1, -7.6), (2.5, 2.9, 3.1, -1.8)]
STATE = {"a": "phi1", "b": "phi2", "a'": "dphi1", "b'": "dphi2"}

# The force is a sum of N harmonics, whose sizes are found with the spring.
FORCED = """const N = 1
param k = 20
param F[N] = 2
coord x = 0
kinetic x'^2/2
potential k/2*x^2
dissipation x'^2/2
for i in 1:N
  force F[i]*sin(i*t/10) on x
end
"""


def cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def fit(cdae: str, words: list[str], tries: int = 3) -> tuple[float, Any]:
    """The least time, which is one with the kernels in the cache, and the result."""
    best, out = math.inf, ""
    for _ in range(tries):
        before = cpu()
        out = subprocess.run([cdae, "fit", *words, "--json", "--quiet"], capture_output=True, text=True,
                             check=True).stdout
        best = min(best, cpu() - before)
    return best, json.loads(out)


def make_record(cdae: str, path: Path, words: list[str], header: str) -> str:
    out = subprocess.run([cdae, "run", *words, "--solver", "rk", "--tol", "1e-11"], capture_output=True, text=True,
                         check=True).stdout
    rows = [line.split(",") for line in out.splitlines()[1:]]
    noisy = [",".join([t, *(f"{float(x) + random.gauss(0, 0.002):.6f}" for x in rest)]) for t, *rest in rows]
    path.write_text("\n".join([header, *noisy, ""]))
    return str(path)


def flags(name: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (name, value)]


def pendulum(cdae: str, folder: Path, records: list[str]) -> None:
    model = folder / "pendulum.cdae"
    model.write_text(PENDULUM)
    print("A double pendulum, with", "measured" if records else "made-up", "records")
    for index, start in enumerate([] if records else STARTS):
        sets = flags("--set", TRUTH + [f"{name}={value}" for name, value in zip(STATE, start)])
        run = [str(model), *sets, "--until", "2.66", "--every", "0.01", "--columns", ",".join(STATE)]
        records.append(make_record(cdae, folder / f"swing{index}.csv", run, "t," + ",".join(STATE.values())))
    words = [str(model), *flags("--data", records),
             *flags("--from", [f"{x} = {column}" for x, column in STATE.items()]),
             *flags("--match", ["a = phi1 +- 0.002", "b = phi2 +- 0.002"]),
             "--free", "I1,I2,L,a1,k1,k2," + ",".join(f"start({x})" for x in STATE)]
    exact = fit(cdae, [*words, "--solver", "rk", "--tol", "1e-12"], 1)[1]["parameters"]
    for solver in ("ida", "rk"):
        for engine in ("auto", "interpret"):
            seconds, result = fit(cdae, [*words, "--solver", solver, "--engine", engine])
            error = max(abs(found["value"] - exact[name]["value"]) / found["error"]
                        for name, found in result["parameters"].items())
            print(f"  {solver:4}{engine:10}{seconds:6.2f} s {result['stats']['runs']:5} runs  error {error:.1g}")


def growth(cdae: str, folder: Path) -> None:
    model = folder / "forced.cdae"
    model.write_text(FORCED)
    print("A forced spring, by rk\n  records    rows  parameters  seconds   runs")
    for records, rows, harmonics in [(1, 20000, 4), (1, 200000, 4), (10, 2000, 4), (100, 2000, 4), (1, 20000, 49)]:
        size = ["--set", f"N={harmonics}"]
        run = [str(model), *size, "--set", "k=10", "--set", "F=1", "--until", "60", "--every", str(60 / rows),
               "--columns", "x"]
        data = flags("--data", [make_record(cdae, folder / "forced.csv", run, "t,x")] * records)
        seconds, result = fit(cdae, [str(model), *size, *data, "--match", "x = x", "--free", "k,F,start(x)",
                                     "--solver", "rk"], 2)
        print(f"  {records:7}{rows:8}{harmonics + 1:12}{seconds:9.2f}{result['stats']['runs']:7}")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("--cdae", default="build/cdae")
    cli.add_argument("--measured", nargs="+", default=[])
    args = cli.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        pendulum(args.cdae, Path(folder), args.measured)
        growth(args.cdae, Path(folder))


if __name__ == "__main__":
    main()
