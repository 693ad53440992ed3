"""Runs inside Paddle-Lite."""

import platform
import shutil
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from paddlelite import lite

VERSION = f"Paddle-Lite {metadata.version('paddlelite')}"


def _config(path: Path, scratch: str) -> Any:
    if path.suffix == ".nb":
        config = lite.MobileConfig()
        config.set_model_from_file(str(path))
        return config
    config = lite.CxxConfig()
    if (weights := path.with_suffix(".pdiparams")).exists():
        config.set_model_file(str(path))
        config.set_param_file(str(weights))
    else:
        shutil.copyfile(path, Path(scratch, "__model__"))
        config.set_model_dir(scratch)
    device = lite.TargetType.X86 if platform.machine() == "x86_64" else lite.TargetType.ARM
    config.set_valid_places(
        [lite.Place(kind, lite.PrecisionType.FP32) for kind in (device, lite.TargetType.Host)]
    )
    return config


def _copy(array: Any) -> Any:
    if array.dtype == bool:  # The binding gives these strides of 0.
        strides = np.empty(array.shape, bool).strides
        array = np.lib.stride_tricks.as_strided(array, strides=strides)
    return np.array(array)


def run(path: str, feeds: list[dict[str, Any]], sequences: Sequence[str] = ()) -> list[list[Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        predictor = lite.create_paddle_predictor(_config(Path(path), scratch))
    results = []
    for feed in feeds:
        for index, name in enumerate(predictor.get_input_names()):
            predictor.get_input(index).from_numpy(np.array(feed[name], order="C"))
            if name in sequences:
                predictor.get_input(index).set_lod([[0, len(feed[name])]])
        predictor.run()
        count = len(predictor.get_output_names())
        results.append([_copy(predictor.get_output(i).numpy()) for i in range(count)])
    return results
