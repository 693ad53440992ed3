"""The mappings through which a descriptor's slots and attributes are read and written."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn, TypeVar

import numpy as np

from pdesc import _core
from pdesc._aliases import AttrValue
from pdesc._errors import MissingKeyError, ReadOnlyError
from pdesc._small import strtobool

_T = TypeVar("_T")

# `Handle._editing`. It also keeps the descriptor's program alive.
Guard = Callable[[bool], AbstractContextManager[None]]

# The attributes through which an op reaches variables and blocks.
_WIRING_TYPES = ("VAR", "VARS", "BLOCK", "BLOCKS")
_WIRING_NAMES = ("states", "ex_states")


class Copied(list[_T]):
    """A list that was copied out of a descriptor, so that changing it would change nothing."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ReadOnlyError("this list is a copy; assign a new list in its place")

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse


class _View(MutableMapping[str, _T]):
    @abstractmethod
    def _names(self) -> list[str]: ...

    def _require(self, name: object) -> None:
        if name not in self._names():
            raise MissingKeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return repr(dict(self))


class Slots(_View[Sequence[str]]):
    """An op's inputs or outputs: the names of the variables in each slot."""

    def __init__(self, op: _core.OpDesc, guard: Guard, outputs: bool) -> None:
        self._op, self._guard, self._outputs = op, guard, outputs

    def _names(self) -> list[str]:
        return self._op.slots(self._outputs)

    def __getitem__(self, slot: str) -> Sequence[str]:
        self._require(slot)
        return Copied(self._op.slot(self._outputs, slot))

    def __setitem__(self, slot: str, names: Sequence[str]) -> None:
        listed = [names] if isinstance(names, str) else list(names)
        with self._guard(True):
            self._op.set_slot(self._outputs, slot, listed)

    def __delitem__(self, slot: str) -> None:
        with self._guard(True):
            self._require(slot)
            self._op.remove_slot(self._outputs, slot)


def plain(value: Any) -> Any:
    """With lists for tuples and arrays, and Python's numbers for NumPy's."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def _type_for(value: Any) -> str:
    """As Paddle's own Python stores it."""
    items = value if isinstance(value, list) else [value]
    kinds = {type(item) for item in items}
    if kinds <= {int}:
        name = "INT" if all(-(2**31) <= item < 2**31 for item in items) else "LONG"
    elif kinds <= {int, float}:
        name = "FLOAT"
    else:
        name = {bool: "BOOLEAN", str: "STRING"}.get(type(items[0]), "SCALAR")
    return name + "S" * isinstance(value, list)


class Attrs(_View[AttrValue]):
    """Attributes by name. A block reads as its index, and a variable as its name."""

    def __init__(self, desc: _core.OpDesc | _core.VarDesc, guard: Guard) -> None:
        self._desc, self._guard = desc, guard

    def _names(self) -> list[str]:
        return self._desc.attr_names()

    def _editing(self, name: str, new_type: str | None = None) -> AbstractContextManager[None]:
        old_type = self._desc.attr_type(name) if name in self._names() else None
        return self._guard(
            name in _WIRING_NAMES or old_type in _WIRING_TYPES or new_type in _WIRING_TYPES
        )

    def type_of(self, name: str) -> str:
        """How it is stored: "INT", "FLOATS" and so on."""
        self._require(name)
        return self._desc.attr_type(name)

    def set(self, name: str, value: AttrValue, type: str | None = None) -> None:
        """Without `type`, an attribute keeps the one that it has."""
        with self._editing(name, type):
            value = plain(value)
            type = type or (self.type_of(name) if self._desc.has_attr(name) else _type_for(value))
            if type == "BOOLEAN" and isinstance(value, str):
                value = strtobool(value)
            self._desc.set_attr(name, type, value)

    def __getitem__(self, name: str) -> AttrValue:
        self._require(name)
        value = self._desc.attr(name)
        return Copied(value) if isinstance(value, list) else value

    def __setitem__(self, name: str, value: AttrValue) -> None:
        self.set(name, value)

    def __delitem__(self, name: str) -> None:
        with self._editing(name):
            self._require(name)
            self._desc.remove_attr(name)
