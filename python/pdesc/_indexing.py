"""`variable[index]`, with the shape and the elements that NumPy would give."""

from __future__ import annotations

import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pdesc._errors import UnsupportedError
from pdesc._variable import Variable
from pdesc.typing import TensorIndex

_END = 2**31 - 1


def _is_new_axis(item: object) -> bool:
    return item is None or isinstance(item, bool)


def _is_array(item: object) -> bool:
    return isinstance(item, np.ndarray) or (isinstance(item, Variable) and item.ndim > 0)


def _tidied(item: Any) -> Any:
    """None, `...`, a bool, an int, a slice, an array of some rank, or an integer variable."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, Variable):
        if item.dtype == "bool":
            raise UnsupportedError("a mask that is a variable cannot be an index")
        if item.dtype in ("int32", "int64"):
            return item
    else:
        array = np.asarray(item, np.int64 if isinstance(item, list) and not item else None)
        if array.dtype.kind in "biu":
            return array if array.ndim else array.item()
    raise IndexError(f"{item!r} cannot be an index")


def _in_range(index: Any, size: int, axis: int) -> Any:
    """A constant index, counted from the start if the size is known."""
    if isinstance(index, np.ndarray) and index.dtype.kind == "b":
        if index.ndim > 1:
            raise UnsupportedError("a mask must have one dimension")
        if size not in (-1, len(index)):
            raise IndexError(f"a mask of {len(index)} does not fit axis {axis} of size {size}")
        return np.flatnonzero(index)
    if size < 0:
        return index
    if np.any((index < -size) | (index >= size)):
        raise IndexError(f"index {index} is out of range for axis {axis} of size {size}")
    return index % max(size, 1)


@dataclass
class _Plan:
    """The steps, in order. `flips` and `cuts` count the input's axes, and the rest their own."""

    flips: list[int] = field(default_factory=list)
    cuts: list[tuple[int, Any, Any]] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    strides: dict[int, int] = field(default_factory=dict)
    new_axes: list[int] = field(default_factory=list)
    gathers: list[tuple[int, Any]] = field(default_factory=list)

    def add_slice(self, item: slice, axis: int, size: int) -> None:
        start, stop = (
            bound if bound is None or isinstance(bound, Variable) else operator.index(bound)
            for bound in (item.start, item.stop)
        )
        if isinstance(item.step, Variable):
            raise UnsupportedError("the step of a slice must be a number")
        step = 1 if item.step is None else operator.index(item.step)
        if step == 0:
            raise ValueError("slice step cannot be zero")
        if step < 0:
            # Paddle's own backward slices differ from NumPy's at the ends.
            self.flips.append(axis)
            start, stop = (None if bound is None else -1 - bound for bound in (start, stop))
        if abs(step) > 1:
            self.strides[axis - len(self.dropped)] = min(abs(step), _END)
        if start is None and stop is None:
            return
        if size >= 0 and not isinstance(start, Variable) and not isinstance(stop, Variable):
            start, stop, _ = slice(start, stop).indices(size)
            stop = max(start, stop)
        self.cuts.append((axis, 0 if start is None else start, _END if stop is None else stop))


def _plan(shape: tuple[int, ...], items: list[Any]) -> _Plan:
    plan = _Plan()
    axis = 0
    for item in items:
        position = axis - len(plan.dropped) + len(plan.new_axes)
        if _is_new_axis(item):
            plan.new_axes.append(position)
            if item is not None:
                plan.gathers.append((position, np.zeros(int(item), np.int64)))
            continue
        if item is Ellipsis:
            axis += len(shape) - sum(not _is_new_axis(other) for other in items) + 1
            continue
        if isinstance(item, slice):
            plan.add_slice(item, axis, shape[axis])
        elif isinstance(item, int):
            start = _in_range(item, shape[axis], axis)
            plan.cuts.append((axis, start, start + 1 or _END))
            plan.dropped.append(axis)
        else:
            index = item if isinstance(item, Variable) else _in_range(item, shape[axis], axis)
            plan.gathers.append((position, index))
        axis += 1
    return plan


def _gather(x: Variable, axis: int, index: Any) -> Variable:
    b = x.builder
    may_be_negative = isinstance(index, Variable) or (index < 0).any()
    at = index if isinstance(index, Variable) else b.constant(index.astype(np.int64))
    if may_be_negative:
        size = x.dim(axis)
        at = at + (at < 0).astype(at.dtype) * (
            size if isinstance(size, int) else size.astype(at.dtype)
        )
    if at.ndim == 1:
        return b.op("gather", x, at, axis=axis)
    # gather_nd indexes the first axis alone, and takes indices of any rank.
    order = [axis, *(other for other in range(x.ndim) if other != axis)]
    picked = b.op("gather_nd", x.transpose(order) if axis else x, at[..., None])
    return _moved(picked, 0, at.ndim, axis)


def _moved(x: Variable, start: int, count: int, to: int) -> Variable:
    order = [axis for axis in range(x.ndim) if not start <= axis < start + count]
    order[to:to] = range(start, start + count)
    return x if order == sorted(order) else x.transpose(order)


def subscript(x: Variable, index: TensorIndex) -> Variable:
    items = [_tidied(item) for item in (index if isinstance(index, tuple) else [index])]
    ellipses = sum(item is Ellipsis for item in items)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if sum(not _is_new_axis(item) for item in items) - ellipses > x.ndim:
        raise IndexError(f"too many indices for {x!r}")
    arrays = [item for item in items if _is_array(item) or isinstance(item, bool)]
    if len(arrays) > 1:
        raise UnsupportedError("an index can hold one array or bool; use gather_nd for more")
    plan = _plan(x.shape, items)

    b = x.builder
    if plan.flips:
        x = b.op("flip", x, axis=plan.flips)
    if plan.cuts:
        axes, starts, ends = zip(*plan.cuts, strict=True)
        x = b.op("slice", x, axes=axes, starts=starts, ends=ends, decrease_axis=plan.dropped)
    if count := len(plan.strides):
        axes, steps = zip(*plan.strides.items(), strict=True)
        x = b.op(
            "strided_slice", x, axes=axes, starts=[0] * count, ends=[_END] * count, strides=steps
        )
    if plan.new_axes:
        x = b.op("unsqueeze2", x, axes=plan.new_axes)
    for axis, at in reversed(plan.gathers):
        x = _gather(x, axis, at)

    # Beside an array, NumPy counts integers as arrays too. If they stand apart, its axes lead.
    advanced = [i for i, item in enumerate(items) if isinstance(item, int | np.ndarray | Variable)]
    if not arrays or advanced[-1] - advanced[0] < len(advanced):
        return x
    before = next(i for i, (_, at) in enumerate(plan.gathers) if _is_array(at))
    axis, at = plan.gathers[before]
    return _moved(x, axis - before, at.ndim, 0)
