"""What is known of a tensor that is being built."""

from pdesc import _core


class Symbol:
    """The part of a `Variable` that adds no ops."""

    __slots__ = ("_desc",)

    _desc: _core.VarDesc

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

    def __repr__(self) -> str:
        return f"<Variable {self.name}: {self.dtype} {list(self.shape)}>"
