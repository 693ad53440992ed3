"""Drawing the ops that a stretch of code adds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pdesc import _core, _recording
from pdesc._aliases import PathLike
from pdesc._descriptors import Op, Program
from pdesc._errors import InvalidError, NotAFolderError, NotFoundError, UnsupportedError
from pdesc._handle import Home


class Capture:
    """The ops that one builder, or one program that is being edited, gains inside a guard."""

    def __init__(self) -> None:
        self._home: Home | None = None
        self._before: set[_core.OpDesc] = set()
        self._chosen: set[_core.OpDesc] = set()

    def _all(self) -> dict[_core.OpDesc, tuple[int, int]]:
        """Each op, by identity, with its place."""
        blocks = () if self._home is None else Program._at(self._home.program, self._home)
        return {op._desc: (block.index, i) for block in blocks for i, op in enumerate(block)}

    def _watch(self, home: Home) -> None:
        if self._home is None:
            self._home = home
            self._before = set(self._all())
        elif self._home is not home:
            raise InvalidError("a guard captures the ops of one program, and this is a second")

    def add(self, ops: Iterable[Op]) -> None:
        """Counts ops that are already there, such as some of a loaded training program."""
        for op in ops:
            if op.block is not None:
                self._watch(op.block._home)
                self._chosen.add(op._desc)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        token = _recording.listeners.set((*_recording.listeners.get(), self._watch))
        try:
            yield
        finally:
            _recording.listeners.reset(token)
            self._chosen |= set(self._all()) - self._before

    def draw(self, path: PathLike, *, gradients: bool = False) -> None:
        """The captured ops, or their gradient ops, as the program now is. It replaces the file."""
        places = [place for op, place in self._all().items() if op in self._chosen]
        if self._home is None or not places:
            raise NotFoundError("no op was captured")
        selection = _core.Selection([], [], "", _core.Role.any, places, gradients, False)
        _core.draw(_core.Model.of(self._home.program), path, selection, True)


@contextmanager
def capture_forward_subgraph_guard(file_path: PathLike) -> Iterator[Capture]:
    """On leaving, even by an exception, draws the ops that were added inside, if any were.

    The path ends in .dot, .svg or .png; otherwise .png is added to it.
    """
    path = Path(file_path)
    if path.suffix.lower() not in (".dot", ".svg", ".png"):
        path = path.with_name(path.name + ".png")
    capture = Capture()
    try:
        with capture._listening():
            yield capture
    finally:
        if capture._chosen:
            capture.draw(path)


@contextmanager
def capture_backward_subgraph_guard(
    dump_dir_path: PathLike, need_dump_grad_tensors: bool = False
) -> Iterator[Capture]:
    """On leaving, writes forward.dot into the folder, and backward.dot if there are gradient ops.

    For gradient ops that are added later, call `draw(path, gradients=True)` on what it yields.
    """
    if need_dump_grad_tensors:
        raise UnsupportedError("pdesc runs nothing, so it has no gradient tensors to dump")
    folder = Path(dump_dir_path)
    if folder.is_file():
        raise NotAFolderError(f"{folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    with capture_forward_subgraph_guard(folder / "forward.dot") as capture:
        yield capture
    try:
        capture.draw(folder / "backward.dot", gradients=True)
    except NotFoundError:
        (folder / "backward.dot").unlink(missing_ok=True)  # It would be of an earlier capture.
