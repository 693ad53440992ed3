"""A tensor of a program that is being built."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from pdesc import _core
from pdesc._arrays import dtype_name
from pdesc._descriptors import Op, Var
from pdesc.typing import DTypeLike, ShapeLike, TensorIndex, TensorLike

if TYPE_CHECKING:
    from pdesc._builder import Builder

_Method = TypeVar("_Method", bound=Callable[..., Any])


def atomic(method: _Method) -> _Method:
    """For a method of a builder or a variable: if it raises, it has added nothing."""

    @functools.wraps(method)
    def call(self: Builder | Variable, /, *args: Any, **kwargs: Any) -> Any:
        builder = self._builder if isinstance(self, Variable) else self
        results: list[Any] = []
        with builder._adding():
            builder._native.atomically(lambda: results.append(method(self, *args, **kwargs)))
        return results[0]

    return cast(_Method, call)


class Variable:
    """Operators and indexing add ops, with the meaning that NumPy gives them. Even `==` does."""

    __slots__ = ("_builder", "_desc")
    __array_ufunc__ = None  # So that `array + variable` comes here.

    def __init__(self, builder: Builder, desc: _core.VarDesc) -> None:
        self._builder, self._desc = builder, desc

    @property
    def builder(self) -> Builder:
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

    @property
    def name(self) -> str:
        return self._desc.name

    @property
    def dtype(self) -> str:
        return self._desc.dtype or ""

    @property
    def shape(self) -> tuple[int, ...]:
        """With -1 for a size that is known only at run time."""
        return tuple(self._desc.shape or ())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def dim(self, axis: int) -> int | Variable:
        """The size of an axis: a number if it is known now, and otherwise an int32 variable."""
        size = self.shape[axis]
        return size if size >= 0 else self._builder.op("shape", self)[axis]

    def astype(self, dtype: DTypeLike) -> Variable:
        name = dtype_name(dtype)
        return self if name == self.dtype else self._builder.op("cast", self, out_dtype=name)

    def reshape(self, shape: ShapeLike) -> Variable:
        """As in Paddle: -1 takes what is left, and 0 keeps that dimension."""
        return self._builder.op("reshape2", self, shape=shape)

    def transpose(self, axes: Sequence[int]) -> Variable:
        return self._builder.op("transpose2", self, axis=axes)

    @atomic
    def __getitem__(self, index: TensorIndex) -> Variable:
        from pdesc._indexing import subscript  # It needs this class.

        return subscript(self, index)

    def __iter__(self) -> Iterator[Variable]:
        if not self.shape or self.shape[0] < 0:
            raise TypeError(f"{self!r} has no first dimension of known size to iterate over")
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
            raise TypeError(f"&, | and ~ are for bool variables, not {self!r}")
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
        raise TypeError("a variable has no value yet; use Builder.cond, or compare its name")

    def __repr__(self) -> str:
        return f"<Variable {self.name}: {self.dtype} {list(self.shape)}>"
