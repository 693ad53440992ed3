"""Weights for a program that has none, under which its output depends on its input.

Random weights alone give outputs that are saturated or constant. So one forward pass measures the
data at each layer, and sets the batch-norm statistics and the scale of each filter from it.
"""

import zlib
from pathlib import Path

import numpy as np
import paddle

FILTERS = ("conv2d", "depthwise_conv2d", "conv2d_transpose", "matmul")


def all_ops(block):
    for op in block.ops:
        yield op
        for inner in op.blocks():
            yield from all_ops(inner)


def kind_of(op):
    return op.name().removeprefix("pd_op.")


def parameter_name(value):
    source = value.get_defining_op()
    return (
        source.attrs()["parameter_name"]
        if source and source.name() == "builtin.parameter"
        else None
    )


def draw(name, shape, use):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if (use[0] in FILTERS and use[1] == 1) or use[0] == "rnn":
        fan_in = shape[0] if use[0] in ("matmul", "conv2d_transpose") else np.prod(shape[1:])
        return random.standard_normal(shape, "float32") / np.sqrt(fan_in)
    # A positive bias keeps activations out of their flat parts.
    centre, spread = {
        ("batch_norm_", 2): (1, 0.3),
        ("batch_norm_", 3): (0.6, 0.1),
        ("batch_norm_", 4): (1, 0.1),
        ("layer_norm", 1): (1, 0.3),
        ("prelu", 1): (0.3, 0.1),
        ("embedding", 1): (0, 1),
    }.get(use, (1, 0.3) if use[0] == "multiply" else (0, 0.15))
    return random.uniform(centre - spread, centre + spread, shape)


def add_calibration(block):
    """Makes each layer normalise itself. Gives (parameter, how to apply it, measured value)."""
    measured = []
    for op in list(block.ops):
        if kind_of(op) == "batch_norm_":
            paddle.pir.set_insertion_point(op)
            x = op.operand_source(0)
            axes = [axis for axis in range(x.ndim) if axis != 1]
            mean = x.mean(axes)
            variance = ((x - x.mean(axes, keepdim=True)) ** 2).mean(axes)
            # With one value for each channel there is no spread to measure.
            variance = variance + variance.mean() / 4 + (mean * mean).mean() / 100
            for index, value in ((1, mean), (2, variance)):
                measured.append((parameter_name(op.operand_source(index)), "set", value))
                op.operand(index).set_source(paddle.assign(value))
        elif kind_of(op) in FILTERS and (name := parameter_name(op.operand_source(1))):
            result = op.result(0)
            users = [
                (user, i)
                for user in result.all_used_ops()
                for i, v in enumerate(user.operands_source())
                if v.is_same(result)
            ]
            paddle.pir.set_insertion_point_after(op)
            size = paddle.sqrt((result * result).mean())
            scaled = result / size
            for user, index in users:
                user.operand(index).set_source(scaled)
            measured.append((name, "divide", size))
    return measured


def as_pir(path):
    if path.endswith(".pdmodel"):
        return paddle.pir.translate_to_pir(paddle.base.core.ProgramDesc(Path(path).read_bytes()))
    program = paddle.static.Program()
    paddle.base.core.deserialize_pir_program(path, program)
    return program


def make(path, feed):
    paddle.enable_static()
    program = as_pir(path)
    block = program.global_block()
    uses = {
        parameter_name(v): (kind_of(op), i)
        for op in all_ops(block)
        for i, v in enumerate(op.operands_source())
        if v.initialized()
    }
    weights = {}
    for op in list(block.ops):
        if op.name() == "builtin.parameter" and not op.result(0).persistable:
            paddle.static.global_scope().var(parameter_name(op.result(0))).get_tensor()
        elif op.name() == "builtin.parameter":
            name = parameter_name(op.result(0))
            weights[name] = np.asarray(
                draw(name, op.result(0).shape, uses.get(name, ("", 0))), "float32"
            )
            paddle.static.global_scope().var(name).get_tensor().set(
                weights[name], paddle.CPUPlace()
            )
        elif op.name() == "pd_op.fetch":
            block.remove_op(op)
    with paddle.static.program_guard(program):
        measured = add_calibration(block)
    values = paddle.static.Executor(paddle.CPUPlace()).run(program, feed, [m[2] for m in measured])
    for (name, how, _), value in zip(measured, values, strict=True):
        weights[name] = value if how == "set" else weights[name] / value
    return weights
