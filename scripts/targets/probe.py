"""Tiny programs, and trying them on a runtime that may crash."""

import os
import tempfile
from collections.abc import Callable

from targets.regenerate import Facts, load


def field(number: int, content: bytes) -> bytes:
    size = len(content)
    length = bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7])
    return bytes([number << 3 | 2]) + length + content


def one_op_program(op_type: str, attrs: bytes = b"") -> bytes:
    """y = op_type(x), for a float32 x of shape [1]."""
    tensor = b"\x08\x07" + field(3, field(1, b"\x08\x05\x10\x01"))
    column = field(4, field(1, b"col") + b"\x10\x00\x18\x00")
    block = b"\x08\x00\x10" + b"\xff" * 9 + b"\x01"
    for name, kind in (
        (b"feed", b"\x08\x09"),
        (b"fetch", b"\x08\x0a"),
        (b"x", tensor),
        (b"y", tensor),
    ):
        block += field(
            3, field(1, name) + field(2, kind) + (b"" if kind == tensor else b"\x18\x01")
        )
    for kind, x, out, rest in (
        (b"feed", b"feed", b"x", column),
        (op_type.encode(), b"x", b"y", attrs),
        (b"fetch", b"y", b"fetch", column),
    ):
        slots = field(1, field(1, b"X") + field(2, x)) + field(2, field(1, b"Out") + field(2, out))
        block += field(4, slots + field(3, kind) + rest)
    return field(1, block)


def outcome(action: Callable[[], object]) -> tuple[bool, str]:
    """Whether `action` succeeds in a child process, and all that it prints or raises."""
    with tempfile.TemporaryFile() as log:
        if os.fork() == 0:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            try:
                action()
            except Exception as error:
                os.write(2, str(error).encode())
                os._exit(1)
            os._exit(0)
        succeeded = os.wait()[1] == 0
        log.seek(0)
        return succeeded, log.read().decode("latin-1")


def classic_attributes(op_type: str) -> Facts:
    """The types that exports of Paddle 2 have, which other runtimes were written to read."""
    types: Facts = dict(load("targets/paddle-2.6")["ops"].get(op_type, {}))
    if op_type.startswith("reduce_"):
        types["dim"] = "INTS"
    if op_type == "set_value":
        types = {**types, **load("targets/paddle-2.6")["ops"]["assign_value"], "shape": "LONGS"}
    return {name: kind for name, kind in types.items() if not kind.startswith("SCALAR")}
