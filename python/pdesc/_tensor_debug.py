"""Reading the tensors that Paddle prints from a GPU, each under four lines of [TensorDebug]."""

import math
import re

import numpy as np

from pdesc._aliases import Array
from pdesc._errors import InvalidError

_MARK = "[TensorDebug]"
_HEADER = re.compile(
    r"\s*(\w+).*\n.*?\[TensorDebug\] *shape *: *\[([\d, ]*)\].*\n"
    r".*?\[TensorDebug\] *numel *: *(\d+).*\n.*?\[TensorDebug\] *data *:"
)
_FLOATS = ("float16", "float32", "float64")
_INTEGERS = ("int8", "int16", "int32", "int64", "uint8")


def _data_in(text: str, is_scalar: bool) -> list[str]:
    """Up to the bracket that closes it, since other lines of a log may follow."""
    if is_scalar:
        return text.split(maxsplit=1)[:1]
    depth = 0
    for bracket in re.finditer(r"[][]", text):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return re.findall(r"[^][,\s]+", text[: bracket.start()])
    raise InvalidError("its data is cut short")


def _tensor_in(text: str) -> Array:
    header = _HEADER.match(text)
    if not header:
        raise InvalidError("it lacks the line of its shape, numel or data")
    # bfloat16 is printed as the float32 that holds it exactly.
    dtype = header[1].lower().replace("bfloat16", "float32")
    shape = [int(size) for size in re.findall(r"\d+", header[2])]
    words = _data_in(text[header.end() :], not shape)
    if not len(words) == int(header[3]) == math.prod(shape):
        raise InvalidError(
            f"it has {len(words)} values, a numel of {header[3]} and the shape {shape}"
        )
    if dtype == "bool" and set(words) <= {"True", "False"}:
        return np.array([word == "True" for word in words], bool).reshape(shape)
    if dtype not in _FLOATS + _INTEGERS:
        raise InvalidError(f"its values cannot be read as {header[1]}")
    exact = [float(word) if dtype in _FLOATS else int(word) for word in words]
    if dtype in _INTEGERS and not all(
        np.iinfo(dtype).min <= x <= np.iinfo(dtype).max for x in exact
    ):
        raise InvalidError(f"{header[1]} cannot hold its values")
    return np.array(exact, dtype).reshape(shape)


def parse_tensors(text: str) -> list[Array]:
    """Each tensor of a log, in order. Paddle prints floats with six digits."""
    # A launcher starts each line with such as "[rank0]: ".
    lines = (re.sub(r"^(\[[A-Za-z]+\d+\]:? ?)", "", line) for line in text.splitlines())
    parts = re.split(re.escape(_MARK) + " *dtype *:", "\n".join(lines))
    tensors = []
    for number, part in enumerate(parts[1:], 1):
        try:
            tensors.append(_tensor_in(part))
        except ValueError as error:
            raise InvalidError(f"tensor {number} of the print-out: {error}") from None
    if not tensors:
        raise InvalidError(f"there is no line of '{_MARK} dtype :'")
    return tensors


def parse_tensor(text: str) -> Array:
    """The only tensor of a print-out."""
    first, *others = parse_tensors(text)
    if others:
        raise InvalidError(f"the print-out has {len(others) + 1} tensors; use parse_tensors")
    return first
