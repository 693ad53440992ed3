"""Opening models."""

from pathlib import Path

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._limits import Limits as Limits  # Stored pickles name it here.
from pdesc._limits import to_native
from pdesc._model import Model
from pdesc._signature import Signature


def load(
    path: PathLike,
    *,
    params: PathLike | None = None,
    weights: bool = True,
    mapped: bool = False,
    call_stacks: bool = True,
    limits: Limits | None = None,
) -> Model:
    """Opens a program file, a folder or an archive with one, or a prefix such as "out/model".

    Weights are found beside it, or at `params`. Only their headers are read now, and it is no
    error if they are absent or unusable. With `mapped`, an aligned weight is a view of the file,
    which must then not shrink while the array lives.
    """
    return Model._of(
        _core.load(path, params or "", weights, mapped, call_stacks, to_native(limits))
    )


def loads(program: bytes, params: bytes | None = None, *, limits: Limits | None = None) -> Model:
    """From the content of a program file, and of a combined weights file."""
    return Model._of(_core.parse(program, params, to_native(limits)))


def read_signature(program: bytes) -> Signature:
    """The inputs and the outputs, far faster than a binary program can be loaded."""
    return Signature._of(_core.read_signature(program))


def identify(path: PathLike) -> str:
    """What a file is, going by its first bytes: "a Git LFS pointer"."""
    return _core.identify(path)


def recover(path: PathLike) -> list[Path]:
    """Undoes saves that were killed half way, and gives their programs.

    It also removes the temporary files and folders that killed saves left in that folder.
    """
    return _core.recover(path)
