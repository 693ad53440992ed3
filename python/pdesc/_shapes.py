"""Shape arguments, which may mix numbers and variables."""

from __future__ import annotations

from collections.abc import MutableMapping, Sequence
from typing import Any, TypeGuard

from pdesc._aliases import DTypeLike
from pdesc._arrays import plain_sizes
from pdesc._descriptors import Block
from pdesc._errors import InvalidError, PaddleAssertionError, WrongTypeError
from pdesc._nest_tf import is_mutable_mapping
from pdesc._variable import Maker, Numeric, ShapeLike, Variable


class NotSupportedTensorArgumentError(WrongTypeError):
    """A variable was given where a number must be known now."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


def _is_variable(value: object) -> TypeGuard[Variable]:
    return isinstance(value, Variable)


def _require_integers(variable: Variable, what: str) -> None:
    if variable.dtype not in ("int32", "int64"):
        raise WrongTypeError(f"{what} must be int32 or int64, not {variable!r}")


def check_shape(shape: ShapeLike) -> None:
    """Each size must be an integer variable, or an int that is not negative; so not -1."""
    if _is_variable(shape):
        _require_integers(shape, "a shape")
    size: Any
    for size in shape if isinstance(shape, list | tuple) else ():
        if _is_variable(size):
            _require_integers(size, "a size")
        elif size < 0:
            raise InvalidError(f"a size cannot be negative, as {size} is")
        elif not isinstance(size, int):
            raise WrongTypeError(f"a size must be an int, not a {type(size).__name__}")


def convert_to_list(value: Any, n: int, name: str, dtype: type = int) -> list[Any]:
    """One `dtype` repeated `n` times, or `n` items that could be one. They are not converted."""
    if isinstance(value, dtype):
        return [value] * n
    wrong = InvalidError(f"{name} must be one {dtype.__name__} or {n} of them, not {value!r}")
    unknown = NotSupportedTensorArgumentError(f"{name} cannot be a variable", name)
    if _is_variable(value):
        raise unknown
    try:
        items = list(value)
    except TypeError:
        raise wrong from None
    if len(items) != n:
        raise wrong
    for item in items:
        if _is_variable(item):
            raise unknown
        try:
            dtype(item)
        except (TypeError, ValueError):
            raise wrong from None
    return items


def convert_shape_to_list(shape: Any) -> Any:
    """Arrays, whole or as items, become Python's integers. A variable has no value, and stays."""
    return shape if _is_variable(shape) else plain_sizes(shape)


def is_same_shape(shape1: ShapeLike, shape2: ShapeLike) -> bool:
    """Whether they could be the same: -1 and a variable match anything."""
    if isinstance(shape1, Variable) or isinstance(shape2, Variable):
        return True
    return len(shape1) == len(shape2) and all(
        _is_variable(a) or _is_variable(b) or a == b or -1 in (a, b)
        for a, b in zip(shape1, shape2, strict=True)
    )


def get_int_tensor_list(
    ele_list: Sequence[Numeric],
    default_dtype: DTypeLike = "int64",
    *,
    builder: Maker | None = None,
) -> list[Variable]:
    """Each item as a variable of rank 0. `builder` is needed if no item is a variable."""
    builder = next((item._builder for item in ele_list if _is_variable(item)), builder)
    if builder is None:
        if ele_list:
            raise WrongTypeError("there is no default program: give `builder`")
        return []
    tensors = [
        item.astype(default_dtype) if _is_variable(item) else builder.constant(item, default_dtype)
        for item in ele_list
    ]
    return [tensor.reshape([]) if tensor.ndim else tensor for tensor in tensors]


def get_shape_tensor_inputs(
    inputs: MutableMapping[str, Any],
    attrs: MutableMapping[str, Any],
    shape: ShapeLike,
    op_type: str,
) -> None:
    """Puts `shape` into the inputs and the attributes of an op such as fill_constant."""
    if not is_mutable_mapping(inputs) or not is_mutable_mapping(attrs):
        raise WrongTypeError("inputs and attrs are filled in, so they must be mutable mappings")
    if _is_variable(shape):
        _require_integers(shape, f"the shape of {op_type}")
        inputs["ShapeTensor"] = shape.astype("int32")
        return
    if not isinstance(shape, list | tuple):
        raise WrongTypeError(
            f"a shape is a list, a tuple or a variable, not a {type(shape).__name__}"
        )
    attrs["shape"] = [-1 if _is_variable(size) else size for size in shape]
    variables = [size for size in shape if _is_variable(size)]
    for size in variables:
        _require_integers(size, f"a size of {op_type}")
    if variables:
        inputs["ShapeTensorList"] = get_int_tensor_list(shape, "int32")


def try_get_constant_shape_from_tensor(shape_tensor: object) -> tuple[int, ...] | None:
    """If a `shape` op made it, the declared shape of that op's input in the same block."""
    op = shape_tensor.op if _is_variable(shape_tensor) else None
    if op is None or op.type != "shape" or op.block is None:
        return None
    source = op.block.vars.get(op.input_names[0])
    return None if source is None else source.shape


def get_inputs_outputs_in_block(block: Block) -> tuple[set[str], set[str]]:
    """The names that a sub-block's own ops read, and write, and that it does not declare.

    `Block.captures` also looks into the blocks inside it.
    """
    if not isinstance(block, Block) or block.parent is None:
        raise PaddleAssertionError(f"expected a sub-block, not {block!r}")
    return block._outer_names()
