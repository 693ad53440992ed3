"""Asks the installed OpenVINO about each op that Paddle has or had."""

import tempfile
from pathlib import Path

import openvino

from targets.probe import classic_attributes, one_op_program, outcome
from targets.regenerate import Facts, load


def has_op(op_type: str, core: openvino.Core, path: Path) -> bool:
    """An op that it has may still reject the probe, but for another reason."""
    path.write_bytes(one_op_program(op_type))
    return "No creator found" not in outcome(lambda: core.read_model(path))[1]


def measure(_name: str) -> Facts:
    candidates = {
        op
        for name in ("paddle-2.6", "paddle-3.0", "paddle-lite")
        for op in load(f"targets/{name}")["ops"]
    }
    with tempfile.TemporaryDirectory() as folder:
        core, path = openvino.Core(), Path(folder, "probe.pdmodel")
        if has_op("no_such_op", core, path) or not has_op("relu", core, path):
            raise SystemExit("OpenVINO no longer words a missing op as this script expects")
        core.read_model(path)  # Loads the front end once, for all the children.
        ops = {op: classic_attributes(op) for op in sorted(candidates) if has_op(op, core, path)}
    ops["assign_value"]["values"] = "SCALARS"
    return {"runtime": "OpenVINO " + openvino.__version__.split("-")[0], "ops": ops}
