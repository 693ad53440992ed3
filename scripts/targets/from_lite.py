"""Asks the installed Paddle-Lite for its ops, and tries each attribute type on it."""

import re
import tempfile
from pathlib import Path

from paddlelite import lite

from targets.probe import classic_attributes, field, one_op_program, outcome
from targets.regenerate import Facts, load

# Its converter folds these into the int8 kernels of their neighbours, so they are in no table.
FOLDED = [
    "dequantize_linear",
    "fake_channel_wise_dequantize_max_abs",
    "fake_channel_wise_quantize_dequantize_abs_max",
    "fake_dequantize_max_abs",
    "fake_quantize_abs_max",
    "fake_quantize_dequantize_abs_max",
    "fake_quantize_dequantize_moving_average_abs_max",
    "fake_quantize_moving_average_abs_max",
    "fake_quantize_range_abs_max",
    "quantize_linear",
]


def reads_attribute_type(number: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        attr = field(4, field(1, b"probe") + bytes([0x10, number]))
        Path(folder, "__model__").write_bytes(one_op_program("relu", attr))
        config = lite.CxxConfig()
        config.set_model_dir(folder)
        config.set_valid_places(
            [
                lite.Place(lite.TargetType.X86, lite.PrecisionType.FP32),
                lite.Place(lite.TargetType.Host, lite.PrecisionType.FP32),
            ]
        )
        return outcome(lambda: lite.create_paddle_predictor(config))[0]


def measure(_name: str) -> Facts:
    table = outcome(lambda: lite.Opt().print_all_ops())[1]
    names = re.findall(r"^\W*([a-z_]\w*)\W.*\bY\b", table, re.MULTILINE)
    types = load("targets/paddle-2.6")["attribute_types"]
    return {
        "attribute_types": [
            name
            for number, name in enumerate(types)
            if name == "BLOCK" or reads_attribute_type(number)
        ],
        "ops": {name: classic_attributes(name) for name in names + FOLDED},
    }
