"""Runs inside Paddle 2.6 and Paddle 3."""

import contextlib
import importlib
import shutil
import tempfile
from pathlib import Path

import numpy as np
import paddle
from paddle import inference


def predictor_for(path, optimise=False):
    weights = Path(path).with_suffix(".pdiparams")
    if not weights.exists() and path.endswith(".pdmodel"):
        # The legacy loader takes a model without weights only as a folder.
        path = shutil.copyfile(path, Path(tempfile.mkdtemp(dir="."), "__model__"))
    if Path(path).name == "__model__":
        config = inference.Config(str(Path(path).parent))
    else:
        config = inference.Config(path, str(weights))
    config.disable_gpu()
    config.disable_glog_info()
    config.switch_ir_optim(optimise)
    if hasattr(config, "disable_mkldnn"):
        config.disable_mkldnn()
    return inference.create_predictor(config)


def run_bare_json(path, feeds):
    paddle.enable_static()
    program = paddle.static.Program()
    paddle.base.core.deserialize_pir_program(path, program)
    fetches = [op for op in program.global_block().ops if op.name() == "pd_op.fetch"]
    outputs = [op.operand_source(0) for op in fetches]
    for op in fetches:
        program.global_block().remove_op(op)
    return [paddle.static.Executor(paddle.CPUPlace()).run(program, feed, outputs) for feed in feeds]


def run(path, feeds, optimise=False):
    # The predictor of Paddle 3.0 cannot load a model that has no weights.
    is_bare = path.endswith(".json") and not Path(path).with_suffix(".pdiparams").exists()
    if is_bare and paddle.__version__.startswith("3.0"):
        return run_bare_json(path, feeds)
    predictor = predictor_for(path, optimise)
    results = []
    for feed in feeds:
        for name in predictor.get_input_names():
            predictor.get_input_handle(name).copy_from_cpu(np.array(feed[name], order="C"))
        predictor.run()
        results.append(
            [predictor.get_output_handle(n).copy_to_cpu() for n in predictor.get_output_names()]
        )
    return results


def interface(path):
    predictor = predictor_for(path)
    return predictor.get_input_names(), predictor.get_output_names()


def run_in_executor(prefix, feed):
    """Paddle's other loader, the one for Python."""
    paddle.enable_static()
    # Paddle 3 looks for JSON unless told otherwise.
    with getattr(paddle.pir_utils, "OldIrGuard", contextlib.nullcontext)():
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, inputs, outputs = paddle.static.load_inference_model(prefix, executor)
        return inputs, executor.run(program, feed=feed, fetch_list=outputs)


def delegate(module, function, *arguments):
    return getattr(importlib.import_module(f"interop.inside.{module}"), function)(*arguments)
