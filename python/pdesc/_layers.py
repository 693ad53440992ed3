"""What the builder's layers share: making their parameters, and their run of ops."""

from __future__ import annotations

from typing import Any

import numpy as np

from pdesc import initializer
from pdesc._aliases import Initializer, unreached
from pdesc._arrays import numpy_dtype
from pdesc._errors import InvalidError
from pdesc._variable import Maker, Variable
from pdesc.initializer import ParamAttr, ParamAttrLike


def _made(
    b: Maker,
    options: ParamAttrLike,
    name: str,
    shape: tuple[int, ...],
    like: Variable,
    default: Initializer,
) -> Variable | None:
    attr = ParamAttr.of(options)
    if attr is None:
        return None
    data = np.asarray((attr.initializer or default)(shape, b._random))
    if data.shape != shape:
        raise InvalidError(f"the initializer of {name} gave {data.shape}, not {shape}")
    return b.parameter(attr.name or name, data.astype(numpy_dtype(like.dtype)))


def weight_for(
    b: Maker, options: ParamAttrLike, layer: str, shape: tuple[int, ...], x: Variable
) -> Variable:
    if "float" not in x.dtype:
        raise InvalidError(f"{layer} takes real numbers, not {x!r}")
    if min(shape) < 0 or options is False:
        raise InvalidError(f"{layer} needs a weight, and so a known size, for {x!r}")
    weight = _made(b, options, f"{layer}.w_0", shape, x, initializer.xavier())
    return unreached() if weight is None else weight


def add_layer(
    b: Maker,
    layer: str,
    op_type: str,
    x: Variable,
    w: Variable,
    axis: int,
    bias: ParamAttrLike,
    act: str | None,
    **attrs: Any,
) -> Variable:
    """The op, then the bias along `axis`, then `act`. The last result has the layer's name."""
    size = w.shape[0 if axis == 1 else -1]
    offset = _made(b, bias, f"{layer}.b_0", (size,), x, initializer.constant())
    steps: list[tuple[str, list[Variable], dict[str, Any]]] = [(op_type, [w], attrs)]
    steps += [] if offset is None else [("elementwise_add", [offset], {"axis": axis})]
    steps += [(act, [], {})] if act else []
    for count, (step, others, arguments) in enumerate(steps, 1):
        name = layer if count == len(steps) else f"{layer}.tmp_{count - 1}"
        x = b.op(step, x, *others, name=name, **arguments)
    return x
