"""Calls functions inside the virtual environment of a real runtime."""

import atexit
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from helpers import BUILD
from interop import channel

TESTS = Path(__file__).resolve().parent.parent


class RuntimeFailure(Exception):
    pass


class Runtime:
    """`call` runs a function of a module under interop/inside."""

    def __init__(self, environment, module):
        self.environment = environment
        self.module = module
        self.worker = None

    def __repr__(self):
        return self.environment

    def require(self):
        if "PDESC_RUNTIMES" not in os.environ:
            pytest.skip("PDESC_RUNTIMES is not set; use scripts/test --all")

    @property
    def python(self):
        self.require()
        return Path(os.environ["PDESC_RUNTIMES"], self.environment, "bin/python")

    def start(self):
        # CI=true also turns OpenVINO's telemetry off.
        settings = {"CI": "true", "OMP_NUM_THREADS": "1", "GLOG_minloglevel": "2"}
        settings["PYTHONPATH"] = str(BUILD / "python")
        self.worker = subprocess.Popen(
            [self.python, "-m", "interop.worker", f"interop.inside.{self.module}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=TESTS,
            env={**os.environ, **settings},
        )
        atexit.register(self.worker.communicate)

    def call(self, function, *arguments, **options):
        if self.worker is None:
            self.start()
        channel.send(self.worker.stdin, (os.getcwd(), function, arguments, options))
        succeeded, value = channel.receive(self.worker.stdout)
        if not succeeded:
            raise RuntimeFailure(f"{self.environment}: {value}")
        return value

    def run(self, path, *feeds, **options):
        """The outputs for each dict of inputs."""
        return self.call("run", str(path), feeds, **options)


PADDLE2 = Runtime("paddle2", "paddle_side")
PADDLE3 = Runtime("paddle3", "paddle_side")
PADDLE30 = Runtime("paddle30", "paddle_side")
LITE = Runtime("lite", "lite_side")
OPENVINO = Runtime("openvino", "openvino_side")


def relative_error(found, wanted):
    """The largest difference over the largest value."""
    if (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
        return np.inf
    if np.array_equal(found, wanted):
        return 0.0
    if wanted.dtype.kind != "f":
        return np.inf
    error = np.abs(found - wanted).max() / np.abs(wanted).max()
    return np.inf if np.isnan(error) else float(error)


def as_set(outputs):
    """Detections, which are rows of six, are sorted within each image; so are their indices."""
    if not (outputs[0].ndim == 2 and outputs[0].shape[1] == 6 and outputs[-1].dtype == "int32"):
        return outputs
    rows, *indices, counts = outputs
    order = np.lexsort(
        (
            rows[:, 2].round(1),
            rows[:, 1].round(3),
            rows[:, 0],
            np.repeat(range(len(counts)), counts),
        )
    )
    return [*rows[order].T, *(index[order] for index in indices), counts]


def worst_error(found, wanted):
    """Over each output of each run."""
    runs = zip(map(as_set, found), map(as_set, wanted), strict=True)
    return max(relative_error(*pair) for run in runs for pair in zip(*run, strict=True))


def assert_agree(found, wanted, tolerance, label=""):
    types = [[[(o.shape, str(o.dtype)) for o in run] for run in side] for side in (found, wanted)]
    assert types[0] == types[1], f"{label} gave {types[0]}, not {types[1]}"
    error = worst_error(found, wanted)
    assert error <= tolerance, f"{label} is off by {error}"
