"""Runs inside Paddle 2.6 and Paddle 3."""

import contextlib
import importlib

import paddle


def run_in_executor(prefix, feed):
    """Paddle's other loader, the one for Python."""
    paddle.enable_static()
    # Paddle 3 looks for JSON unless told otherwise.
    with getattr(paddle.pir_utils, "OldIrGuard", contextlib.nullcontext)():
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, inputs, outputs = paddle.static.load_inference_model(prefix, executor)
        return inputs, executor.run(program, feed=feed, fetch_list=outputs)


def run_pir(loader, prefix, feed):
    """In one of Paddle 3's loaders for Python. Each stays in its own mode, so it is set here."""
    if loader == "jit":
        paddle.disable_static()
        layer = paddle.jit.load(prefix)
        layer.eval()
        outputs = layer(*map(paddle.to_tensor, feed.values()))
        return [output.numpy() for output in paddle.utils.flatten(outputs)]
    paddle.enable_static()
    with paddle.static.scope_guard(paddle.static.Scope()):
        executor = paddle.static.Executor(paddle.CPUPlace())
        program, inputs, outputs = paddle.static.load_inference_model(prefix, executor)
        assert inputs == list(feed)
        return executor.run(program, feed=feed, fetch_list=outputs)


def delegate(module, function, *arguments):
    return getattr(importlib.import_module(f"interop.inside.{module}"), function)(*arguments)
