"""The aliases that pdesc's signatures use. They check nothing at run time."""

from pdesc._aliases import (
    AttrValue,
    DTypeLike,
    Initializer,
    NestedList,
    NestedSequence,
    NestedStructure,
    PathLike,
    unreached,
)
from pdesc._variable import (
    NestedNumericSequence,
    Numeric,
    NumericSequence,
    ShapeLike,
    TensorIndex,
    TensorLike,
    TensorOrTensors,
)
from pdesc.initializer import ParamAttrLike

__all__ = [
    "AttrValue",
    "DTypeLike",
    "Initializer",
    "NestedList",
    "NestedNumericSequence",
    "NestedSequence",
    "NestedStructure",
    "Numeric",
    "NumericSequence",
    "ParamAttrLike",
    "PathLike",
    "ShapeLike",
    "TensorIndex",
    "TensorLike",
    "TensorOrTensors",
    "unreached",
]
