"""The part of `pdesc.typing` that names no class of pdesc."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

_T = TypeVar("_T")

NestedSequence: TypeAlias = _T | Sequence["NestedSequence[_T]"]
NestedList: TypeAlias = _T | list["NestedList[_T]"]
NestedStructure: TypeAlias = (
    _T | Mapping[str, "NestedStructure[_T]"] | Sequence["NestedStructure[_T]"]
)

# From a shape and a source of random numbers to a parameter's data.
Initializer: TypeAlias = Callable[[tuple[int, ...], np.random.Generator], npt.ArrayLike]

Array: TypeAlias = npt.NDArray[Any]
AttrValue: TypeAlias = Any  # A number, a string, or a list of either.
DTypeLike: TypeAlias = str | np.dtype[Any] | type
PathLike: TypeAlias = str | os.PathLike[str]


def unreached() -> NoReturn:
    """Marks a branch that cannot be taken."""
    raise RuntimeError("this line should never be reached")
