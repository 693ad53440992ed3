"""Planning `variable[index]`, for the shape and the elements that NumPy would give."""

from __future__ import annotations

import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pdesc._errors import InvalidError, UnsupportedError, WrongIndexError, as_wrong_argument
from pdesc._symbol import Symbol

END = 2**31 - 1


def _is_new_axis(item: object) -> bool:
    return item is None or isinstance(item, bool)


def _is_array(item: object) -> bool:
    return isinstance(item, np.ndarray) or (isinstance(item, Symbol) and item.ndim > 0)


def _tidied(item: Any) -> Any:
    """None, `...`, a bool, an int, a slice, an array of some rank, or an integer variable."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, Symbol):
        if item.dtype == "bool":
            raise UnsupportedError("a mask that is a variable cannot be an index")
        if item.dtype in ("int32", "int64"):
            return item
    else:
        array = np.asarray(item, np.int64 if isinstance(item, list) and not item else None)
        if array.dtype.kind in "biu":
            return array if array.ndim else array.item()
    raise WrongIndexError(f"{item!r} cannot be an index")


def _in_range(index: Any, size: int, axis: int) -> Any:
    """A constant index, counted from the start if the size is known."""
    if isinstance(index, np.ndarray) and index.dtype.kind == "b":
        if index.ndim > 1:
            raise UnsupportedError("a mask must have one dimension")
        if size not in (-1, len(index)):
            raise WrongIndexError(f"a mask of {len(index)} does not fit axis {axis} of size {size}")
        return np.flatnonzero(index)
    if size < 0:
        return index
    if np.any((index < -size) | (index >= size)):
        raise WrongIndexError(f"index {index} is out of range for axis {axis} of size {size}")
    return index % max(size, 1)


@dataclass
class Plan:
    """The steps, in order. `flips` and `cuts` count the input's axes, and the rest their own."""

    flips: list[int] = field(default_factory=list)
    cuts: list[tuple[int, Any, Any]] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    strides: dict[int, int] = field(default_factory=dict)
    new_axes: list[int] = field(default_factory=list)
    gathers: list[tuple[int, Any]] = field(default_factory=list)
    leading: tuple[int, int] | None = None  # The first axis to move to the front, and how many.

    def add_slice(self, item: slice, axis: int, size: int) -> None:
        start: Any
        stop: Any
        start, stop = (
            bound if bound is None or isinstance(bound, Symbol) else operator.index(bound)
            for bound in (item.start, item.stop)
        )
        if isinstance(item.step, Symbol):
            raise UnsupportedError("the step of a slice must be a number")
        step = 1 if item.step is None else operator.index(item.step)
        if step == 0:
            raise InvalidError("slice step cannot be zero")
        if step < 0:
            # Paddle's own backward slices differ from NumPy's at the ends.
            self.flips.append(axis)
            start, stop = (None if bound is None else -1 - bound for bound in (start, stop))
        if abs(step) > 1:
            self.strides[axis - len(self.dropped)] = min(abs(step), END)
        if start is None and stop is None:
            return
        if size >= 0 and not isinstance(start, Symbol) and not isinstance(stop, Symbol):
            start, stop, _ = slice(start, stop).indices(size)
            stop = max(start, stop)
        self.cuts.append((axis, 0 if start is None else start, END if stop is None else stop))


def _plan(shape: tuple[int, ...], items: list[Any]) -> Plan:
    plan = Plan()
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
            plan.cuts.append((axis, start, start + 1 or END))
            plan.dropped.append(axis)
        else:
            index = item if isinstance(item, Symbol) else _in_range(item, shape[axis], axis)
            plan.gathers.append((position, index))
        axis += 1
    return plan


@as_wrong_argument()
def plan_for(x: Symbol, index: object) -> Plan:
    items = [_tidied(item) for item in (index if isinstance(index, tuple) else [index])]
    ellipses = sum(item is Ellipsis for item in items)
    if ellipses > 1:
        raise WrongIndexError("an index can have only one ellipsis")
    if sum(not _is_new_axis(item) for item in items) - ellipses > x.ndim:
        raise WrongIndexError(f"too many indices for {x!r}")
    arrays = [item for item in items if _is_array(item) or isinstance(item, bool)]
    if len(arrays) > 1:
        raise UnsupportedError("an index can hold one array or bool; use gather_nd for more")
    plan = _plan(x.shape, items)
    # Beside an array, NumPy counts integers as arrays too. If they stand apart, its axes lead.
    advanced = [i for i, item in enumerate(items) if isinstance(item, int | np.ndarray | Symbol)]
    if arrays and advanced[-1] - advanced[0] >= len(advanced):
        before = next(i for i, (_, at) in enumerate(plan.gathers) if _is_array(at))
        axis, at = plan.gathers[before]
        plan.leading = axis - before, at.ndim
    return plan
