"""What a `Model` has in common with what can only be looked at."""

from __future__ import annotations

import html
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._custom_ops import CustomOps, native_custom_ops
from pdesc._descriptors import Op, Program
from pdesc._errors import Error, InvalidError, NotFoundError
from pdesc._handle import Home
from pdesc._nest import to_sequence
from pdesc._results import Difference, DifferenceKind, Summary, Verdict

Role = Literal["any", "forward", "backward"]


def member(choices: Any, name: str) -> Any:
    if name not in choices.__members__:
        raise InvalidError(f"{name!r} is not one of {list(choices.__members__)}")
    return choices[name]


def _selection(
    inputs: Sequence[str], outputs: Sequence[str], scope: str, role: Role, unfold: bool = False
) -> _core.Selection:
    return _core.Selection(
        to_sequence(inputs),
        to_sequence(outputs),
        scope,
        member(_core.Role, role),
        [],
        False,
        unfold,
    )


class Comparable:
    _native: Any

    def diff(self, other: Comparable, *, prefix: str = "") -> list[Difference]:
        """Empty if the two compute the same in the same way, whatever their temporary names.

        A checkpoint is compared by its tensors alone; with a model, those under `prefix`.
        """
        rows = _core.diff(self._native, other._native, prefix)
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

    def scopes(self) -> dict[str, int]:
        """Those that a drawing can be narrowed to, each with the count of the ops inside it."""
        return dict(_core.scopes(self._native))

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
        unfold: bool = False,
        target: PathLike | None = None,
        against: Comparable | None = None,
        custom_ops: CustomOps = None,
    ) -> None:
        """Writes a page to explore as .html, a picture as .svg or .png through Graphviz, or .dot.

        A picture of many ops is folded, unless `unfold`. The last three are those of `to_html`.
        """
        selection = _selection(inputs, outputs, scope, role, unfold)
        if _core.is_page_path(path):
            _core.save_page(
                self._native, path, self._page(selection, target, against, custom_ops), overwrite
            )
        elif target is None and against is None:
            _core.draw(self._native, path, selection, overwrite)
        else:
            raise InvalidError("target and against are for a name that ends in .html")

    def to_html(
        self,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        scope: str = "",
        role: Role = "any",
        target: PathLike | None = None,
        against: Comparable | None = None,
        custom_ops: CustomOps = None,
    ) -> str:
        """The page. It also shows what `check(target)` and `diff(against)` find."""
        selection = _selection(inputs, outputs, scope, role)
        return _core.to_html(self._native, self._page(selection, target, against, custom_ops))

    def _page(
        self,
        selection: _core.Selection,
        target: PathLike | None,
        against: Comparable | None,
        custom_ops: CustomOps,
    ) -> _core.PageOptions:
        page = _core.PageOptions(selection, native_custom_ops(custom_ops))
        if target is not None:
            if not isinstance(self._native, _core.Model):
                raise InvalidError("a target is not for a Paddle-Lite model")
            verdict = get_args(Verdict)[page.check(self._native, os.fspath(target))]
            page.findings_title = f"For {os.fspath(target)}: {verdict}"
        if against is not None:
            page.compare(self._native, against._native)
            page.differences_title = f"Against {getattr(against, 'path', None) or 'another model'}"
        return page

    def _repr_html_(self) -> str | None:
        """The page, in a notebook. Its frame keeps it apart from the notebook's own scripts."""
        try:
            page = html.escape(self.to_html())
        except Error:
            return None
        style = "width: 100%; height: 640px; border: 1px solid #8884"
        rights = 'sandbox="allow-scripts" allow="clipboard-write"'
        return f'<iframe {rights} style="{style}" srcdoc="{page}"></iframe>'

    def _repr_svg_(self) -> str | None:
        """The picture, for a viewer that runs no scripts. None without Graphviz."""
        with tempfile.TemporaryDirectory() as folder:
            picture = Path(folder, "graph.svg")
            try:
                self.draw(picture)
            except NotFoundError:
                return None
            return picture.read_text(encoding="utf-8")
