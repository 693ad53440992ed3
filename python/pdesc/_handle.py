"""What the descriptor classes share: whose memory they point into, and whether it may change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar, overload

from pdesc import _core
from pdesc._errors import ReadOnlyError, WrongTypeError
from pdesc._views import Copied

_Desc = TypeVar("_Desc", _core.VarDesc, _core.OpDesc, _core.BlockDesc, _core.ProgramDesc)
_Self = TypeVar("_Self", bound="Handle[Any]")
_T = TypeVar("_T")


class Home:
    """One program's memory. Every handle into it holds this, so none can dangle."""

    def __init__(
        self,
        program: _core.ProgramDesc,
        owner: _core.Model | _core.LiteModel | _core.Builder | None = None,
    ) -> None:
        self.program = program
        self.owner = owner
        self.editable = owner is None
        self._wiring = object()
        self._uses: tuple[object, _core.Uses] | None = None

    def rewired(self) -> None:
        """Called after, not before, each change to who reads or writes what."""
        self._wiring = object()

    def uses(self) -> _core.Uses:
        # The token is read first, so an index that an edit overtakes is never taken for current.
        wiring, cached = self._wiring, self._uses
        if cached is None or cached[0] is not wiring:
            self._uses = cached = wiring, _core.Uses(self.program)
        return cached[1]


class Handle(Generic[_Desc]):
    __slots__ = ("_desc", "_home")

    _desc: _Desc
    _home: Home | None  # None for a descriptor that stands alone and owns its memory.

    @classmethod
    def _at(cls: type[_Self], desc: Any, home: Home | None) -> _Self:
        handle = object.__new__(cls)
        handle._desc, handle._home = desc, home
        return handle

    def _will_edit(self) -> None:
        if self._home is not None and not self._home.editable:
            raise ReadOnlyError(
                "this program is read-only; change it inside `with model.edit() as program:`, "
                "or change `program.copy()`"
            )

    @contextmanager
    def _editing(self, rewires: bool) -> Iterator[None]:
        """Around an edit. One that `rewires` may change who reads or writes what."""
        self._will_edit()
        try:
            yield
        finally:
            if rewires and self._home is not None:
                self._home.rewired()

    def _hash_of(self, key: object) -> int:
        if self._home is None or self._home.editable:
            raise WrongTypeError(f"a {type(self).__name__} that can be edited has no hash")
        return hash(key)

    def __eq__(self, other: object) -> bool:
        """By meaning, as in C++."""
        return self._desc.same_as(other._desc) if isinstance(other, type(self)) else NotImplemented

    def __str__(self) -> str:
        return self._desc.text()


class Field(Generic[_T]):
    """A property that the descriptor has under the same name."""

    def __init__(self, doc: str = "", *, rewires: bool = False) -> None:
        self.__doc__, self._rewires = doc, rewires

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, handle: None, owner: type) -> Field[_T]: ...
    @overload
    def __get__(self, handle: Handle[Any], owner: type) -> _T: ...
    def __get__(self, handle: Handle[Any] | None, owner: type) -> Any:
        if handle is None:
            return self
        value = getattr(handle._desc, self._name)
        return Copied(value) if isinstance(value, list) else value

    def __set__(self, handle: Handle[Any], value: _T) -> None:
        with handle._editing(self._rewires):
            setattr(handle._desc, self._name, value)
