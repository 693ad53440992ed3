"""Runs inside ONNX Runtime."""

from typing import Any

import onnxruntime

VERSION = f"ONNX Runtime {onnxruntime.__version__}"


def run(path: str, feeds: list[dict[str, Any]], checked: bool = False) -> list[list[Any]]:
    if checked:
        import onnx

        onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    # An exporter drops an input that nothing reads.
    names = [spec.name for spec in session.get_inputs()]
    return [session.run(None, {name: feed[name] for name in names}) for feed in feeds]
