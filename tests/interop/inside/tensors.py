"""The inner tensors of a model, from Paddle's own executor."""

from pathlib import Path

import numpy as np
import paddle


def taken(tensors, only_shapes):
    return [tuple(tensor.shape()) if only_shapes else np.array(tensor) for tensor in tensors]


def of_legacy(path, weights, feed, names, only_shapes):
    """`weights` is the name of a combined file, or None. With LoD, each row is a sequence."""
    paddle.enable_static()
    place = paddle.CPUPlace()
    executor = paddle.static.Executor(place)
    program = paddle.static.deserialize_program(Path(path).read_bytes())
    paddle.static.load_vars(
        executor,
        str(Path(path).parent),
        program,
        predicate=paddle.static.io.is_persistable,
        filename=weights,
    )
    block = program.global_block()
    for index in reversed(range(len(block.ops))):
        if block.ops[index].type in ("feed", "fetch"):
            block._remove_op(index)
    for name, array in feed.items():
        if block.var(name).lod_level:
            feed[name] = paddle.base.create_lod_tensor(array, [[1] * len(array)], place)
    return taken(executor.run(program, feed, names, return_numpy=False), only_shapes)


def of_pir(path, feed, places, only_shapes):
    """Each place is the position of an op in block 0, and of one of its results."""
    paddle.enable_static()
    executor = paddle.static.Executor(paddle.CPUPlace())
    program = paddle.static.Program()
    paddle.base.core.deserialize_pir_program(path, program)
    if Path(path).with_suffix(".pdiparams").exists():
        paddle.static.pir_io.load_vars_pir(
            executor, str(Path(path).parent), program, filename=Path(path).stem + ".pdiparams"
        )
    block = program.global_block()
    ops = list(block.ops)
    values = [ops[op].result(result) for op, result in places]
    for op in ops:
        if op.name() == "pd_op.fetch":
            block.remove_op(op)
    return taken(executor.run(program, feed, values, return_numpy=False), only_shapes)
