"""Exports FMUs with the command that CDAE names, and drives either version through one class."""
import csv
import os
import subprocess

import fmpy
import numpy as np
from fmpy import fmi2, fmi3

CDAE = os.path.abspath(os.environ.get("CDAE", "build/cdae"))
Failure = fmpy.fmi1.FMICallException


def cdae(*words, **options):
    return subprocess.run([CDAE, *map(str, words)], capture_output=True, text=True, **options)


def export(folder, model, version, *flags):
    """`model` is a text or a shipped name. Returns the FMU's path."""
    if "\n" in model:
        (folder / "model.cdae").write_text(model)
        model = folder / "model.cdae"
    path = folder / f"unit{version}.fmu"
    done = cdae("export", model, "--fmi", version, "-o", path, *flags)
    assert done.returncode == 0, done.stderr
    return str(path)


def reference(model, *flags):
    done = cdae("run", model, "--tol", "1e-12", "--solver", "rk", "--engine", "interpret", *flags)
    assert done.returncode == 0, done.stderr
    names, *rows = csv.reader(done.stdout.splitlines())
    return dict(zip(names, np.array(rows, dtype=float).T))


class Unit:
    """One instance. `log` holds what it has logged."""

    def __init__(self, path, **given):
        self.description = fmpy.read_model_description(path, validate=False)
        self.variables = {each.name: each for each in self.description.modelVariables}
        self.is_old = self.description.fmiVersion == "2.0"
        self.log, self.t = [], 0
        folder = fmpy.extract(path, path + ".files") if not os.path.exists(path + ".files") else path + ".files"
        self.raw = (fmi2.FMU2Slave if self.is_old else fmi3.FMU3Slave)(
            guid=given.get("guid", self.description.guid), unzipDirectory=folder, instanceName="unit",
            modelIdentifier=self.description.coSimulation.modelIdentifier)
        if self.is_old:
            calls = fmi2.fmi2CallbackFunctions(logger=fmi2.fmi2CallbackLoggerTYPE(self.note))
            self.raw.instantiate(callbacks=calls)
        else:
            self.raw.instantiate(logMessage=self.note)

    def note(self, *arguments):
        self.log.append(arguments[-1].decode())

    def begin(self, values=(), start=0, tolerance=None):
        self.t = start
        if self.is_old:
            self.raw.setupExperiment(tolerance=tolerance, startTime=start)
            self.raw.enterInitializationMode()
        else:
            self.raw.enterInitializationMode(tolerance=tolerance, startTime=start)
        for name, value in dict(values).items():
            self[name] = value
        self.raw.exitInitializationMode()
        return self

    def get(self, references):
        return (self.raw.getReal if self.is_old else self.raw.getFloat64)(references)

    def set(self, references, values):
        (self.raw.setReal if self.is_old else self.raw.setFloat64)(references, values)

    def __getitem__(self, name):
        return self.get([self.variables[name].valueReference])[0]

    def __setitem__(self, name, value):
        self.set([self.variables[name].valueReference], [value])

    def go(self, until, steps=1):
        times = np.linspace(self.t, until, steps + 1)
        for start, end in zip(times, times[1:]):
            self.raw.doStep(start, end - start)
            self.t = end
        return self

    def call(self, name, *arguments):
        """A function on saved states, which the two versions spell differently."""
        return getattr(self.raw, name.replace("State", "state") if self.is_old else name)(*arguments)
