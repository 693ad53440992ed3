"""What a `Model` has in common with what can only be looked at."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._descriptors import Op, Program
from pdesc._errors import InvalidError, NotFoundError
from pdesc._handle import Home
from pdesc._nest import to_sequence
from pdesc._results import Difference, DifferenceKind, Summary

Role = Literal["any", "forward", "backward"]

# Graphviz takes many seconds to lay out more.
_MOST_OPS_SHOWN = 600


def member(choices: Any, name: str) -> Any:
    if name not in choices.__members__:
        raise InvalidError(f"{name!r} is not one of {list(choices.__members__)}")
    return choices[name]


def _selection(
    inputs: Sequence[str], outputs: Sequence[str], scope: str, role: Role
) -> _core.Selection:
    return _core.Selection(
        to_sequence(inputs), to_sequence(outputs), scope, member(_core.Role, role), [], False
    )


class Comparable:
    _native: Any

    def diff(self, other: Comparable) -> list[Difference]:
        """Empty if the two compute the same in the same way, whatever their temporary names.

        A checkpoint is compared by its tensors alone.
        """
        rows = _core.diff(self._native, other._native)
        return [Difference(get_args(DifferenceKind)[row[0]], *row[1:]) for row in rows]


class WithProgram(Comparable):
    _home: Home

    @property
    def program(self) -> Program:
        """Read-only; see `Model.edit`."""
        home = self._home
        return Program._at(home.program, home)

    @property
    def ops(self) -> list[Op]:
        """Of every block."""
        return self.program.ops

    def summary(self) -> Summary:
        return Summary(*_core.summarize(self._native))

    def to_dot(
        self,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        scope: str = "",
        role: Role = "any",
    ) -> str:
        """Graphviz source for the ops that meet every condition given."""
        return _core.to_dot(self._native, _selection(inputs, outputs, scope, role))

    def draw(
        self,
        path: PathLike,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        scope: str = "",
        role: Role = "any",
        overwrite: bool = False,
    ) -> None:
        """Writes .dot, or .svg or .png through Graphviz."""
        _core.draw(self._native, path, _selection(inputs, outputs, scope, role), overwrite)

    def _repr_svg_(self) -> str | None:
        """The graph, in a notebook. None shows the repr: if it is large, or without Graphviz."""
        if self.summary().ops > _MOST_OPS_SHOWN:
            return None
        with tempfile.TemporaryDirectory() as folder:
            picture = Path(folder, "graph.svg")
            try:
                self.draw(picture)
            except NotFoundError:
                return None
            return picture.read_text(encoding="utf-8")
