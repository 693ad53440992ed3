"""Runs inside OpenVINO."""

from typing import Any

import numpy as np
import openvino

VERSION = f"OpenVINO {openvino.__version__.split('-')[0]}"

_core = None


def run(path: str, feeds: list[dict[str, Any]]) -> list[list[Any]]:
    global _core
    _core = _core or openvino.Core()
    # Left to itself, it computes in 16 bits where the processor can.
    model = _core.compile_model(_core.read_model(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [[np.array(output) for output in model(feed).to_tuple()] for feed in feeds]
