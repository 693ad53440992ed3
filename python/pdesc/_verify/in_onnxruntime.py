"""Runs inside ONNX Runtime."""

from typing import Any

import onnxruntime

VERSION = f"ONNX Runtime {onnxruntime.__version__}"


def run(path: str, feeds: list[dict[str, Any]]) -> list[list[Any]]:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    # An exporter drops an input that nothing reads.
    names = [spec.name for spec in session.get_inputs()]
    return [session.run(None, {name: feed[name] for name in names}) for feed in feeds]
