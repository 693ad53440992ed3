"""The builder's conditionals and loops, over nested values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pdesc import _core, _nest
from pdesc._arrays import to_dims
from pdesc._errors import WrongTypeError
from pdesc._nest_tf import (
    assert_same_nested,
    assert_same_structure_for_data,
    flatten_for_data,
    flatten_nested,
    is_nested_for_data,
    pack_nested_as,
)
from pdesc._variable import Maker, Variable


def _condition(b: Maker, value: object) -> _core.VarDesc:
    """Not a plain bool, which would be the result of a mistake such as `a is b`."""
    if not isinstance(value, Variable):
        raise WrongTypeError(f"a condition is a variable, not a {type(value).__name__}")
    return b._tensor(value)._desc


def build_cond(
    b: Maker, condition: Variable, if_true: Callable[[], Any], if_false: Callable[[], Any]
) -> Any:
    returned: list[Any] = []

    def build(branch: Callable[[], Any]) -> list[_core.VarDesc]:
        b._home.rewired()
        returned.append(branch())
        assert_same_nested(returned[0], returned[-1], expand_composites=True, name="result")
        first, leaves = (flatten_nested(returned[i], expand_composites=True) for i in (0, -1))
        _nest.assert_same_structure(*_nest.padding_to_same_structure(first, leaves, ()))
        return b._descs([leaf for leaf in leaves if leaf is not None])

    descs = b._native.cond(
        _condition(b, condition), lambda: build(if_true), lambda: build(if_false)
    )
    results = iter(b._results(descs))
    leaves = flatten_nested(returned[0], expand_composites=True)
    filled = [None if leaf is None else next(results) for leaf in leaves]
    return pack_nested_as(returned[0], filled, expand_composites=True)


def build_while(
    b: Maker,
    condition: Callable[..., Variable],
    body: Callable[..., Any],
    state: Sequence[Any],
    shapes: tuple[Any, ...] | None,
) -> list[Any]:
    template = list(state)
    start = [b._tensor(leaf) for leaf in flatten_nested(template, expand_composites=True)]
    # The body may change the containers that it is given, and the caller may change its own.
    if _nest.hold_mutable_vars(template):
        template = _nest.copy_mutable_vars(template)

    def packed(descs: Sequence[_core.VarDesc]) -> list[Any]:
        return list(pack_nested_as(template, b._results(descs), expand_composites=True))

    def test(descs: Sequence[_core.VarDesc]) -> _core.VarDesc:
        return _condition(b, condition(*packed(descs)))

    def step(descs: Sequence[_core.VarDesc]) -> list[_core.VarDesc]:
        result = body(*packed(descs))
        result = list(result) if isinstance(result, list | tuple) else [result]
        assert_same_nested(template, result, expand_composites=True, name="state")
        leaves = flatten_nested(result, expand_composites=True)
        return [b._tensor(leaf, old.dtype)._desc for leaf, old in zip(leaves, start, strict=True)]

    listed = []
    if shapes is not None:
        if not is_nested_for_data(shapes):
            raise WrongTypeError("shapes is a tuple, since each list in it is one shape")
        assert_same_structure_for_data(tuple(template), shapes)
        listed = flatten_for_data(shapes)
    dims = [to_dims(shape) for shape in listed]
    return packed(b._native.while_loop(b._descs(start), test, step, dims))
