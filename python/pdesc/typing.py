"""The aliases that pdesc's signatures use. They check nothing at run time."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar, Union

import numpy as np
import numpy.typing as npt

if TYPE_CHECKING:
    from pdesc._variable import Variable
    from pdesc.initializer import ParamAttr

__all__ = [
    "AttrValue",
    "DTypeLike",
    "Initializer",
    "NestedList",
    "NestedSequence",
    "NestedStructure",
    "Numeric",
    "ParamAttrLike",
    "PathLike",
    "ShapeLike",
    "TensorIndex",
    "TensorLike",
    "TensorOrTensors",
    "unreached",
]

_T = TypeVar("_T")

# `Union` takes the quoted names that `|` cannot.
Numeric: TypeAlias = Union[int, float, bool, complex, np.number[Any], "Variable"]
TensorLike: TypeAlias = Numeric | npt.NDArray[Any]
TensorOrTensors: TypeAlias = Union["Variable", Sequence["Variable"]]
ShapeLike: TypeAlias = Union[Sequence[Union[int, "Variable"]], "Variable"]

NestedSequence: TypeAlias = _T | Sequence["NestedSequence[_T]"]
NestedList: TypeAlias = _T | list["NestedList[_T]"]
NestedStructure: TypeAlias = (
    _T | Mapping[str, "NestedStructure[_T]"] | Sequence["NestedStructure[_T]"]
)

_Subscript: TypeAlias = Union[
    bool, int, np.integer[Any], slice, EllipsisType, "Variable", npt.NDArray[Any], list[Any], None
]
TensorIndex: TypeAlias = _Subscript | tuple[_Subscript, ...]

# From a shape and a source of random numbers to a parameter's data.
Initializer: TypeAlias = Callable[[tuple[int, ...], np.random.Generator], npt.ArrayLike]
ParamAttrLike: TypeAlias = Union["ParamAttr", Initializer, str, bool, None]

AttrValue: TypeAlias = Any  # A number, a string, or a list of either.
DTypeLike: TypeAlias = str | np.dtype[Any] | type
PathLike: TypeAlias = str | os.PathLike[str]


def unreached() -> NoReturn:
    """Marks a branch that cannot be taken."""
    raise RuntimeError("this line should never be reached")
