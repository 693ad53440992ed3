"""A tensor of a program that is being built."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from types import EllipsisType
from typing import Any, NoReturn, Protocol, TypeAlias, TypeVar, cast

import numpy as np
import numpy.typing as npt

from pdesc import _core
from pdesc._aliases import DTypeLike, NestedSequence
from pdesc._arrays import dtype_name
from pdesc._decorators import ParamAliasDecorator
from pdesc._descriptors import Op, Program, Var
from pdesc._errors import WrongIndexError, WrongTypeError
from pdesc._handle import Home
from pdesc._indexing import END, Plan, plan_for
from pdesc._symbol import Symbol

_Method = TypeVar("_Method", bound=Callable[..., Any])


takes_dim = ParamAliasDecorator({"axis": ["dim"]})


class Maker(Protocol):
    """What variables, layers and loops need of their `Builder`."""

    _native: _core.Builder
    _home: Home
    _random: np.random.Generator

    @property
    def program(self) -> Program: ...
    def parameter(self, name: str, data: Any) -> Variable: ...
    def constant(self, value: Any, dtype: DTypeLike | None = None) -> Variable: ...
    def op(self, type: str, /, *operands: Any, name: str = "", **arguments: Any) -> Variable: ...
    def _adding(self) -> AbstractContextManager[None]: ...
    def _tensor(self, value: Any, dtype: str | None = None) -> Variable: ...
    def _descs(self, values: Sequence[Any], dtype: str | None = None) -> list[_core.VarDesc]: ...
    def _results(self, descs: Sequence[_core.VarDesc]) -> list[Variable]: ...


def atomic(method: _Method) -> _Method:
    """For a method of a builder or a variable: if it raises, it has added nothing."""

    @functools.wraps(method)
    def call(self: Maker | Variable, /, *args: Any, **kwargs: Any) -> Any:
        builder = self._builder if isinstance(self, Variable) else self
        results: list[Any] = []
        with builder._adding():
            builder._native.atomically(lambda: results.append(method(self, *args, **kwargs)))
        return results[0]

    return cast(_Method, call)


class Variable(Symbol):
    """Operators and indexing add ops, with the meaning that NumPy gives them. Even `==` does."""

    __slots__ = ("_builder",)
    __array_ufunc__ = None  # So that `array + variable` comes here.

    def __init__(self, builder: Maker, desc: _core.VarDesc) -> None:
        self._builder, self._desc = builder, desc

    @property
    def builder(self) -> Any:
        """The `Builder` that made it."""
        return self._builder

    @property
    def var(self) -> Var:
        """Its declaration."""
        return Var._at(self._desc, self._builder._home)

    @property
    def op(self) -> Op | None:
        """An op that writes it. None for an input or a parameter."""
        ops = (op for block in reversed(self._builder.program.blocks) for op in reversed(block.ops))
        return next((op for op in ops if self.name in op.output_names), None)

    @takes_dim
    def dim(self, axis: int) -> int | Variable:
        """The size of an axis: a number if it is known now, and otherwise an int32 variable."""
        if not -self.ndim <= axis < self.ndim:
            raise WrongIndexError(f"{self!r} has no axis {axis}")
        size = self.shape[axis]
        return size if size >= 0 else self._builder.op("shape", self)[axis]

    def astype(self, dtype: DTypeLike) -> Variable:
        name = dtype_name(dtype)
        return self if name == self.dtype else self._builder.op("cast", self, out_dtype=name)

    def reshape(self, shape: ShapeLike) -> Variable:
        """As in Paddle: -1 takes what is left, and 0 keeps that dimension."""
        return self._builder.op("reshape2", self, shape=shape)

    @ParamAliasDecorator({"axes": ["dims", "perm"]})
    def transpose(self, axes: Sequence[int]) -> Variable:
        return self._builder.op("transpose2", self, axis=axes)

    @atomic
    def __getitem__(self, index: TensorIndex) -> Variable:
        return _indexed(self, plan_for(self, index))

    def __iter__(self) -> Iterator[Variable]:
        if not self.shape or self.shape[0] < 0:
            raise WrongTypeError(f"{self!r} has no first dimension of known size to iterate over")
        return (self[i] for i in range(self.shape[0]))

    def _like(self, other: TensorLike) -> Variable:
        return self._builder._tensor(other, self.dtype)

    @atomic
    def _binary(self, op_type: str, other: TensorLike) -> Variable:
        return self._builder.op(op_type, self, self._like(other))

    def __add__(self, other: TensorLike) -> Variable:
        return self._binary("elementwise_add", other)

    def __sub__(self, other: TensorLike) -> Variable:
        return self._binary("elementwise_sub", other)

    def __mul__(self, other: TensorLike) -> Variable:
        return self._binary("elementwise_mul", other)

    def _real(self) -> Variable:
        return self if "float" in self.dtype else self.astype("float32")

    @atomic
    def __truediv__(self, other: TensorLike) -> Variable:
        """Integers become float32 first."""
        left = self._real()
        return left._binary("elementwise_div", left._like(other)._real())

    @atomic
    def __floordiv__(self, other: TensorLike) -> Variable:
        # Paddle's versions round a negative quotient differently, so it is made exact first.
        right = self._like(other)
        quotient = (self - self % right)._binary("elementwise_div", right)
        return self._builder.op("round", quotient) if "float" in self.dtype else quotient

    def __mod__(self, other: TensorLike) -> Variable:
        return self._binary("elementwise_mod", other)

    def __pow__(self, other: TensorLike) -> Variable:
        return self._binary("elementwise_pow", other)

    def __matmul__(self, other: TensorLike) -> Variable:
        return self._binary("matmul_v2", other)

    def __and__(self, other: TensorLike) -> Variable:
        return self._truth()._binary("logical_and", other)

    def __or__(self, other: TensorLike) -> Variable:
        return self._truth()._binary("logical_or", other)

    def __invert__(self) -> Variable:
        return self._builder.op("logical_not", self._truth())

    def _truth(self) -> Variable:
        if self.dtype != "bool":
            raise WrongTypeError(f"&, | and ~ are for bool variables, not {self!r}")
        return self

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__

    @atomic
    def __rsub__(self, other: TensorLike) -> Variable:
        return self._like(other) - self

    @atomic
    def __rtruediv__(self, other: TensorLike) -> Variable:
        right = self._real()
        return right._like(other) / right

    @atomic
    def __rfloordiv__(self, other: TensorLike) -> Variable:
        return self._like(other) // self

    @atomic
    def __rmod__(self, other: TensorLike) -> Variable:
        return self._like(other) % self

    @atomic
    def __rpow__(self, other: TensorLike) -> Variable:
        return self._like(other) ** self

    @atomic
    def __rmatmul__(self, other: TensorLike) -> Variable:
        return self._like(other) @ self

    def __neg__(self) -> Variable:
        return self._builder.op("scale", self, scale=-1)

    def __abs__(self) -> Variable:
        return self._builder.op("abs", self)

    def __lt__(self, other: TensorLike) -> Variable:
        return self._binary("less_than", other)

    def __le__(self, other: TensorLike) -> Variable:
        return self._binary("less_equal", other)

    def __gt__(self, other: TensorLike) -> Variable:
        return self._binary("greater_than", other)

    def __ge__(self, other: TensorLike) -> Variable:
        return self._binary("greater_equal", other)

    def __eq__(self, other: TensorLike) -> Variable:  # type: ignore[override]
        return self._binary("equal", other)

    def __ne__(self, other: TensorLike) -> Variable:  # type: ignore[override]
        return self._binary("not_equal", other)

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise WrongTypeError("a variable has no value yet; use Builder.cond, or compare its name")


Numeric: TypeAlias = int | float | bool | complex | np.number[Any] | Variable
NumericSequence: TypeAlias = Sequence[Numeric]
NestedNumericSequence: TypeAlias = NestedSequence[Numeric]
TensorLike: TypeAlias = Numeric | npt.NDArray[Any]
TensorOrTensors: TypeAlias = Variable | Sequence[Variable]
ShapeLike: TypeAlias = Sequence[int | Variable] | Variable
_Subscript: TypeAlias = (
    bool
    | int
    | np.integer[Any]
    | slice
    | EllipsisType
    | Variable
    | npt.NDArray[Any]
    | list[Any]
    | None
)
TensorIndex: TypeAlias = _Subscript | tuple[_Subscript, ...]


def _gather(x: Variable, axis: int, index: Any) -> Variable:
    b = x._builder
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


def _indexed(x: Variable, plan: Plan) -> Variable:
    b = x._builder
    if plan.flips:
        x = b.op("flip", x, axis=plan.flips)
    if plan.cuts:
        axes, starts, ends = zip(*plan.cuts, strict=True)
        x = b.op("slice", x, axes=axes, starts=starts, ends=ends, decrease_axis=plan.dropped)
    if count := len(plan.strides):
        axes, steps = zip(*plan.strides.items(), strict=True)
        x = b.op(
            "strided_slice", x, axes=axes, starts=[0] * count, ends=[END] * count, strides=steps
        )
    if plan.new_axes:
        x = b.op("unsqueeze2", x, axes=plan.new_axes)
    for axis, at in reversed(plan.gathers):
        x = _gather(x, axis, at)
    return x if plan.leading is None else _moved(x, *plan.leading, 0)
