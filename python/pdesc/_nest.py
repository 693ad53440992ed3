"""Nested structures as Paddle sees them. Dicts go in the order of their sorted keys.

`is_leaf` marks containers that are to be taken whole.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pdesc import _walk
from pdesc._aliases import NestedStructure
from pdesc._errors import StructureError, WrongTypeError
from pdesc._walk import Predicate

_T = TypeVar("_T")


def is_sequence(seq: object) -> bool:
    """A dict, or any sequence but a string."""
    return isinstance(seq, dict | Sequence) and not isinstance(seq, str)


_PADDLE = _walk.Rules(is_sequence)


def to_sequence(nest: Any) -> Any:
    """A container as it is, and a leaf in a list."""
    return nest if is_sequence(nest) else [nest]


def flatten(nest: NestedStructure[Any], *, is_leaf: Predicate | None = None) -> list[Any]:
    """The leaves, depth first."""
    return [place.value for place in _walk.leaves(nest, _PADDLE.stopping_at(is_leaf))]


def pack_sequence_as(
    structure: Any, flat_sequence: Sequence[Any], *, is_leaf: Predicate | None = None
) -> Any:
    """The inverse of `flatten`. A dict keeps the order of its keys."""
    if not is_sequence(flat_sequence):
        raise WrongTypeError(
            f"the leaves must come in a sequence, not a {type(flat_sequence).__name__}"
        )
    items = flat_sequence.values() if isinstance(flat_sequence, dict) else flat_sequence
    return _walk.pack(structure, items, _PADDLE.stopping_at(is_leaf))


def map_structure(
    func: Callable[..., Any], *structure: Any, is_leaf: Predicate | None = None
) -> Any:
    """Like the first structure, with `func` of the leaves that each has at the same count."""
    columns = [flatten(nest, is_leaf=is_leaf) for nest in structure]
    if len({len(column) for column in columns}) != 1:
        raise StructureError(f"the structures have {[len(column) for column in columns]} leaves")
    return pack_sequence_as(structure[0], list(map(func, *columns)), is_leaf=is_leaf)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, skip_if: Predicate | None = None
) -> None:
    """Raises `TypeError` for containers of different types, and `ValueError` for the rest."""
    try:
        same_type = (lambda a, b: type(a) is type(b)) if check_types else None
        _walk.require_same(nest1, nest2, _PADDLE, same_type, skip_if)
    except TypeError as error:
        # In Paddle, different numbers of leaves come before any difference in type.
        if skip_if is None and len(flatten(nest1)) != len(flatten(nest2)):
            raise StructureError(f"{error}, and the numbers of leaves differ") from None
        raise


def copy_mutable_vars(structure: _T) -> _T:
    """New containers around the same leaves."""
    copied: _T = map_structure(lambda leaf: leaf, structure)
    return copied


def hold_mutable_vars(structure: Iterable[Any]) -> bool:
    """Whether an item is a container. The items of a dict are its keys."""
    return any(map(is_sequence, structure))


def padding_to_same_structure(nest1: Any, nest2: Any, obj: Any = None) -> tuple[Any, Any]:
    """Each, with `obj` in the place of None."""
    first, second = (
        map_structure(lambda leaf: obj if leaf is None else leaf, nest) for nest in (nest1, nest2)
    )
    return first, second
