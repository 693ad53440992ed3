"""Nested structures as TensorFlow sees them: with any mapping, attrs classes and composites."""

from collections.abc import Callable, Iterable, Mapping, MappingView, MutableMapping, Sequence
from typing import Any, TypeVar

from pdesc import _walk
from pdesc._errors import PaddleRuntimeError, WrongTypeError
from pdesc._walk import Predicate, is_attrs, is_namedtuple

_T = TypeVar("_T")


def is_mapping(value: object) -> bool:
    return isinstance(value, Mapping)


def is_mutable_mapping(value: object) -> bool:
    return isinstance(value, MutableMapping)


def is_mapping_view(value: object) -> bool:
    return isinstance(value, MappingView)


def same_namedtuples(a: Any, b: Any) -> bool:
    """The same fields, and classes of the same name."""
    if not (hasattr(a, "_fields") and hasattr(b, "_fields")):
        raise PaddleRuntimeError("both must be named tuples")
    return bool(a._fields == b._fields) and type(a).__name__ == type(b).__name__


def register_composite(
    cls: type[_T],
    split: Callable[[_T], tuple[Sequence[Any], Any]],
    join: Callable[[Any, Sequence[Any]], _T],
) -> None:
    """Lets the builder, signatures and `expand_composites` see inside a class and its subclasses.

    `split(value)` gives its parts, and whatever else `join(that, parts)` needs to make it again.
    `join` must take parts of any type, since they may be specs, variables or arrays.
    """
    if not isinstance(cls, type) or cls in _walk.composites:
        raise WrongTypeError(f"{cls!r} is not a class, or is registered already")
    _walk.composites[cls] = _walk.Composite(split, join)


def is_composite(value: object) -> bool:
    return _walk.composite_of(value) is not None


def is_nested(value: object) -> bool:
    """A mapping or a view of one, an attrs instance, or a sequence that is not text or bytes."""
    if is_composite(value) or isinstance(value, str | bytes):
        return False
    return (
        is_mapping(value)
        or is_mapping_view(value)
        or is_attrs(value)
        or isinstance(value, Sequence)
    )


def is_data_leaf(value: object) -> bool:
    """The leaf predicate of the "for data" forms: there a list is one value."""
    return isinstance(value, list)


NESTED = _walk.Rules(is_nested)
COMPOSITE = _walk.Rules(is_nested, opens_composites=True)
FOR_DATA = NESTED.stopping_at(is_data_leaf)


def is_nested_or_composite(value: object) -> bool:
    return COMPOSITE.is_container(value)


def is_nested_for_data(value: object) -> bool:
    return FOR_DATA.is_container(value)


def _rules(expand_composites: bool, is_leaf: Predicate | None) -> _walk.Rules:
    return (COMPOSITE if expand_composites else NESTED).stopping_at(is_leaf)


def flatten_nested(
    nest: Any, expand_composites: bool = False, *, is_leaf: Predicate | None = None
) -> list[Any]:
    return [place.value for place in _walk.leaves(nest, _rules(expand_composites, is_leaf))]


def pack_nested_as(
    nest: Any,
    leaves: Iterable[Any],
    expand_composites: bool = False,
    *,
    is_leaf: Predicate | None = None,
) -> Any:
    return _walk.pack(nest, leaves, _rules(expand_composites, is_leaf))


def _alike(a: object, b: object) -> bool:
    if is_namedtuple(a, strict=True) and is_namedtuple(b, strict=True):
        return same_namedtuples(a, b)
    return type(a) is type(b) or any(
        isinstance(a, kind) and isinstance(b, kind) for kind in (list, Mapping)
    )


def assert_same_nested(
    a: Any,
    b: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    *,
    is_leaf: Predicate | None = None,
    name: str = "structure",
) -> None:
    """Any two lists are of one type, as are any two mappings and named tuples that are the same."""
    rules = _rules(expand_composites, is_leaf)
    _walk.require_same(a, b, rules, _alike if check_types else None, name=name)


def flatten_for_data(nest: Any) -> list[Any]:
    return flatten_nested(nest, is_leaf=is_data_leaf)


def assert_same_structure_for_data(a: Any, b: Any, check_types: bool = True) -> None:
    assert_same_nested(a, b, check_types, is_leaf=is_data_leaf)
