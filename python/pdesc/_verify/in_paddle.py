"""Runs inside Paddle 2.6 or 3."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import inference

VERSION = f"Paddle {paddle.__version__}"


def _predictor(path: Path, defaults: bool, scratch: str) -> Any:
    weights = path.with_suffix(".pdiparams")
    if not weights.exists() and path.suffix == ".pdmodel":
        # The legacy loader takes a model without weights only as a folder.
        path = shutil.copyfile(path, Path(scratch, "__model__"))
    if path.name == "__model__":
        config = inference.Config(str(path.parent))
    else:
        config = inference.Config(str(path), str(weights))
    config.disable_gpu()
    config.disable_glog_info()
    if not defaults:
        config.switch_ir_optim(False)
        if hasattr(config, "disable_mkldnn"):
            config.disable_mkldnn()
    return inference.create_predictor(config)


def _run_in_executor(path: str, feeds: list[dict[str, Any]]) -> list[list[Any]]:
    paddle.enable_static()
    program = paddle.static.Program()
    paddle.base.core.deserialize_pir_program(path, program)
    fetches = [op for op in program.global_block().ops if op.name() == "pd_op.fetch"]
    outputs = [op.operand_source(0) for op in fetches]
    for op in fetches:
        program.global_block().remove_op(op)
    runs = (
        # By itself, it refuses to make an array of a tensor with LoD.
        paddle.static.Executor(paddle.CPUPlace()).run(program, feed, outputs, return_numpy=False)
        for feed in feeds
    )
    return [[np.array(tensor) for tensor in run] for run in runs]


def run(
    path: str, feeds: list[dict[str, Any]], defaults: bool = False, sequences: Sequence[str] = ()
) -> list[list[Any]]:
    """Without `defaults`, the program runs as it is written: with no passes, and no oneDNN.

    Each input that `sequences` names is one sequence.
    """
    # The predictor of Paddle 3.0 cannot load a model that has no weights.
    is_bare = path.endswith(".json") and not Path(path).with_suffix(".pdiparams").exists()
    if is_bare and paddle.__version__.startswith("3.0"):
        return _run_in_executor(path, feeds)
    with tempfile.TemporaryDirectory() as scratch:
        predictor = _predictor(Path(path), defaults, scratch)
    results = []
    for feed in feeds:
        for name in predictor.get_input_names():
            predictor.get_input_handle(name).copy_from_cpu(np.array(feed[name], order="C"))
            if name in sequences:
                predictor.get_input_handle(name).set_lod([[0, len(feed[name])]])
        predictor.run()
        names = predictor.get_output_names()
        results.append([predictor.get_output_handle(name).copy_to_cpu() for name in names])
    return results
