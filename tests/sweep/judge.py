"""Converts a case for each target, runs it there, and compares it with the source."""

import hashlib
import os
import pickle
import tempfile
import warnings
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

import pdesc
from helpers import ROOT
from interop.runtimes import LITE, ONNXRUNTIME, OPENVINO, PADDLE2, PADDLE3, PADDLE30
from pdesc._verify.compare import worst_error
from pdesc._verify.subject import lod_options
from sweep import cases
from sweep.tool import ask

# Each with the settings that it is run under.
TARGETS = {
    "paddle-2.6": (PADDLE2, [{}]),
    "paddle-3.0": (PADDLE30, [{}]),
    "paddle-3.3": (PADDLE3, [{}, {"defaults": True}]),
    "openvino": (OPENVINO, [{}]),
    "paddle-lite": (LITE, [{}]),
    "onnx": (ONNXRUNTIME, [{"checked": True}]),
}
# These take only legacy models, and get them as PIR.
RAISED = {f"{target} as PIR": TARGETS[target] for target in ("paddle-3.0", "paddle-3.3")}
TARGETS |= RAISED
FOR_WHOLE_MODELS = {"onnx", "openvino", "paddle-2.6", *RAISED}
CALLS_PER_CHILD = 200
# ONNX rounds a half to the even level, and divides where Paddle multiplies.
ONE_LEVEL = 1.01 / 127
_calls = count(1)


@dataclass
class Trial:
    case: str
    label: str
    target: str
    refusal: str = ""
    failure: str = ""  # Empty if it ran rightly.
    error: float = 0  # The largest, if it did.
    doubts: list = field(default_factory=list)  # The code and message of each finding.
    warnings: tuple = ()  # Of the conversion.
    nodes: list = field(default_factory=list)  # The type, traits and context of each op.

    @property
    def outcome(self):
        if self.refusal:
            return "refused"
        return ("warned, " if self.doubts else "clean, ") + ("fails" if self.failure else "right")

    @property
    def is_fault(self):
        """A failure with no warning, or a warning that the converted file has lost."""
        return bool(not self.refusal and not self.doubts and (self.failure or self.warnings))


def runtime_of(target):
    return target.split()[0]


def _run(environment, path, feeds, options, stay):
    environment.runtime.seconds = 20 + path.stat().st_size // 2000
    try:
        return environment.runtime.run(path, feeds, stay=stay, **options)
    except pdesc.RunError as error:
        return str(error)


def failure_of(found, wanted, tolerance):
    if isinstance(found, str):
        return found
    error = worst_error(found, wanted)
    if error <= tolerance:
        return ""
    forms = [[f"{o.dtype}{list(o.shape)}" for run in side for o in run] for side in (found, wanted)]
    return f"off by {error:.1e}" if forms[0] == forms[1] else f"gives {forms[0]}, not {forms[1]}"


def outputs(environment, path, feeds, options, is_doubtful):
    """Or why there are none. One child serves many runs, so a doubtful result is checked in a new
    one. Results are kept, by all that they depend on."""
    if path.suffix != ".onnx":
        model = pdesc.load(path)
        options = options | lod_options(model.program, model.signature, environment.runtime)
    digest = hashlib.sha256(repr((environment, options)).encode())
    digest.update("".join(environment.limits.values()).encode())
    requirements = ROOT / f"tests/interop/requirements/{environment}.txt"
    for file in (requirements, path, path.with_suffix(".pdiparams")):
        digest.update(file.read_bytes() if file.exists() else b"")
    for name, array in (item for feed in feeds for item in feed.items()):
        digest.update(repr((name, array.shape)).encode() + array.tobytes())
    kept = cases.store() / digest.hexdigest()[:32]
    if kept.exists():
        return pickle.loads(kept.read_bytes())
    was_fresh = not environment.runtime.is_staying
    found = _run(environment, path, feeds, options, next(_calls) % CALLS_PER_CHILD != 0)
    was_refused = isinstance(found, str) and " raised " in found
    if is_doubtful(found) and not was_fresh and not was_refused:
        environment.runtime.retire()
        found = _run(environment, path, feeds, options, True)
    draft = kept.with_suffix(f".{os.getpid()}")
    draft.write_bytes(pickle.dumps(found))
    draft.replace(kept)
    return found


def run_in(target, path, case):
    """Why it fails, or nothing; and the largest error."""
    environment, settings = TARGETS[target]
    tolerance = (target == "onnx" and case.onnx_tolerance) or case.tolerance
    if target == "onnx" and b"QuantizeLinear" in path.read_bytes():
        tolerance = max(tolerance, ONE_LEVEL)

    def failure(found):
        return failure_of(found, case.wanted, tolerance)

    error = 0
    for options in settings:
        found = outputs(environment, path, case.feeds, options, failure)
        if why := failure(found):
            return why + " (with its default settings)" * ("defaults" in options), 0
        error = max(error, worst_error(found, case.wanted))
    return "", error


def converted(case, target, folder):
    """The path, and the warnings."""
    is_pir = target in RAISED or (case.path.suffix == ".json" and target.startswith("paddle-3"))
    with warnings.catch_warnings(action="ignore"):
        model = pdesc.load(case.path).convert(runtime_of(target), "pir" if is_pir else "binary")
        path = folder / target / ("model.json" if is_pir else "model.pdmodel")
        model.save(path)
    return path, model.report.warnings


def exported(case, folder, opset):
    with warnings.catch_warnings(record=True, action="always") as caught:
        pdesc.load(case.path).save(folder / "model.onnx", opset=opset, overwrite=True)
    return folder / "model.onnx", tuple(str(warning.message) for warning in caught)


def trial_of(name, case, target, folder, opset=17):
    trial, is_onnx = Trial(name, case.label, target), target == "onnx"
    try:
        path, trial.warnings = (
            exported(case, folder, opset) if is_onnx else converted(case, target, folder)
        )
    except pdesc.UnsupportedError as error:
        trial.refusal = str(error)
        return trial
    judged = case.path if is_onnx else path
    found = pdesc.load(judged).check(runtime_of(target), opset=opset if is_onnx else None)
    trial.doubts = [
        (f.code, f.message) for f in found if f.code.startswith("target-") or f.severity == "error"
    ]
    if target in RAISED:  # What differs from the legacy op no longer shows in the new file.
        kept = tuple(message for _, message in trial.doubts)
        trial.doubts += [("target-form", w) for w in trial.warnings if not w.startswith(kept)]
    trial.nodes = ask("traits", path=str(judged))
    trial.failure, trial.error = run_in(target, path, case)
    return trial


def with_truth(name, folder):
    """The case, or None if Paddle itself does not run it to finite numbers."""
    case = cases.case(name, folder)
    if case and case.wanted is None:
        path = case.path
        if not name.startswith("form/"):  # Its files may be laid out in any way.
            path = folder / f"source/model{'.json' if path.suffix == '.json' else '.pdmodel'}"
            pdesc.load(case.path).save(path)
        case.wanted = outputs(case.source, path, case.feeds, {}, lambda _: False)
        if isinstance(case.wanted, str) or not all(
            np.isfinite(o).all() for run in case.wanted for o in run
        ):
            return None
    return case


def trials(name, targets=tuple(TARGETS), opset=17):
    if name.startswith(("flow/", "corpus/")):
        targets = [target for target in targets if target in FOR_WHOLE_MODELS]
    with tempfile.TemporaryDirectory() as scratch:
        case = with_truth(name, Path(scratch))
        if case and case.path.suffix == ".json":
            targets = [target for target in targets if target not in RAISED]
        return (
            [trial_of(name, case, target, Path(scratch), opset) for target in targets]
            if case
            else []
        )
