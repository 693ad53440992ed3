"""Calls functions inside the virtual environment of a real runtime."""

import atexit
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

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

    def start(self):
        if "PDESC_RUNTIMES" not in os.environ:
            pytest.skip("PDESC_RUNTIMES is not set; use scripts/test --interop")
        python = Path(os.environ["PDESC_RUNTIMES"], self.environment, "bin/python")
        # CI=true also turns OpenVINO's telemetry off.
        settings = {"CI": "true", "OMP_NUM_THREADS": "1", "GLOG_minloglevel": "2"}
        self.worker = subprocess.Popen(
            [python, "-m", "interop.worker", f"interop.inside.{self.module}"],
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
OPENVINO = Runtime("openvino", "openvino_side")


def relative_error(found, wanted):
    """The largest difference over the largest value. Shapes and types must be the same."""
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    if np.array_equal(found, wanted):
        return 0.0
    if wanted.dtype.kind != "f":
        return np.inf
    error = np.abs(found - wanted).max() / np.abs(wanted).max()
    return np.inf if np.isnan(error) else float(error)
