"""Runs inside ONNX Runtime."""

from typing import Any

import onnxruntime

VERSION = f"ONNX Runtime {onnxruntime.__version__}"


def _session(path: str) -> Any:
    return onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])


def input_shapes(path: str) -> dict[str, tuple[int, ...]]:
    return {
        spec.name: tuple(size if isinstance(size, int) else -1 for size in spec.shape)
        for spec in _session(path).get_inputs()
    }


def run(path: str, feeds: list[dict[str, Any]], checked: bool = False) -> list[list[Any]]:
    if checked:
        import onnx

        onnx.checker.check_model(path, full_check=True)
    session = _session(path)
    # An exporter drops an input that nothing reads.
    names = [spec.name for spec in session.get_inputs()]
    return [session.run(None, {name: feed[name] for name in names}) for feed in feeds]
