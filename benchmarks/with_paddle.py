"""The peers that run inside Paddle's environment.

with_paddle.py time PROGRAM                  milliseconds for each parser, as JSON
with_paddle.py inspect PROGRAM
with_paddle.py reshape PROGRAM NAME DIMS OUT
with_paddle.py extract PROGRAM OP SLOT OUT   up to that result of that op of block 0
"""

import collections
import json
import shutil
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import paddle
from paddle.base import core


def milliseconds(job: Callable[[], object]) -> float:
    count = max(1, int(0.1 / timeit.timeit(job, number=1)))
    return statistics.median(timeit.repeat(job, number=count, repeat=5)) / count * 1000


def load_pir(path: Path) -> Any:
    program = paddle.static.Program()
    core.deserialize_pir_program(str(path), program)
    return program


def time_parsers(path: Path, is_pir: bool) -> dict[str, float]:
    if is_pir:
        return {"paddle": milliseconds(lambda: load_pir(path))}
    from google.protobuf.internal import api_implementation
    from paddle.base.proto import framework_pb2

    if api_implementation.Type() != "upb":
        raise SystemExit("this protobuf is not upb")
    content = path.read_bytes()
    return {
        "paddle": milliseconds(lambda: core.ProgramDesc(content)),
        "upb": milliseconds(lambda: framework_pb2.ProgramDesc.FromString(content)),
    }


def edit_pir(job: str, path: Path, words: list[str]) -> None:
    program = load_pir(path)
    ops = program.global_block().ops
    if job == "inspect":
        ports = [op for op in ops if op.name() in ("pd_op.data", "pd_op.fetch")]
        print([(op.attrs()["name"], op.result(0).shape) for op in ports])
        print(collections.Counter(op.name() for op in ops))
        return
    if job == "reshape":
        # Paddle has no call that works the other shapes out again, so this does less than pdesc.
        data = next(op for op in ops if op.attrs().get("name") == words[0])
        dims = [int(dim) for dim in words[1].split(",")]
        data.result(0).set_type(
            paddle.base.libpaddle.pir.create_shaped_type(data.result(0).type(), dims)
        )
    else:
        program = program._prune([ops[int(words[0])].result(int(words[1]))])
    core.serialize_pir_program(program, words[2])


def edit_legacy(job: str, path: Path, words: list[str]) -> None:
    program = paddle.static.Program.parse_from_string(path.read_bytes())
    block = program.global_block()
    if job == "inspect":
        names = program.desc.get_feed_target_names() + program.desc.get_fetch_target_names()
        print([(name, block.var(name).shape) for name in names])
        print(collections.Counter(op.type for each in program.blocks for op in each.ops))
        return
    if job == "reshape":
        block.var(words[0]).desc.set_shape([int(dim) for dim in words[1].split(",")])
        for op in block.ops:
            if op._has_kernel(op.type):
                op.desc.infer_shape(block.desc)
    else:
        result = block.ops[int(words[0])].output(words[1])[0]
        program = program._prune([block.var(result)])
    Path(words[2]).write_bytes(program.desc.serialize_to_string())


def main(job: str, source: str, *words: str) -> None:
    paddle.enable_static()
    path = Path(source)
    is_pir = path.suffix == ".json"
    if job == "time":
        print(json.dumps(time_parsers(path, is_pir)))
        return
    (edit_pir if is_pir else edit_legacy)(job, path, list(words))
    # Copying the weights whole, and syncing nothing, is also less than pdesc does.
    if words and path.with_suffix(".pdiparams").exists():
        shutil.copyfile(path.with_suffix(".pdiparams"), Path(words[2]).with_suffix(".pdiparams"))


if __name__ == "__main__":
    main(*sys.argv[1:])
