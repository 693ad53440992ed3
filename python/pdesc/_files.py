"""Opening models."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pdesc import _core
from pdesc._model import Model
from pdesc._signature import Signature
from pdesc.typing import PathLike

_USUAL = _core.Limits()


@dataclass(frozen=True)
class Limits:
    """Bounds on a program that is read. Weights have none: they are streamed."""

    max_program_bytes: int = _USUAL.max_program_bytes
    max_memory_bytes: int = _USUAL.max_memory_bytes
    max_json_bytes: int = _USUAL.max_json_bytes
    max_json_depth: int = _USUAL.max_json_depth
    max_enclosing_blocks: int = _USUAL.max_enclosing_blocks


def _native(limits: Limits | None) -> _core.Limits:
    native = _core.Limits()
    for name, bound in asdict(limits or Limits()).items():
        setattr(native, name, bound)
    return native


def load(
    path: PathLike,
    *,
    params: PathLike | None = None,
    weights: bool = True,
    mapped: bool = False,
    call_stacks: bool = True,
    limits: Limits | None = None,
) -> Model:
    """Opens a program file, a folder that holds one, or a prefix such as "out/inference".

    Weights are found beside it, or at `params`. Only their headers are read now, and it is no
    error if they are absent or unusable. With `mapped`, an aligned weight is a view of the file,
    which must then not shrink while the array lives.
    """
    return Model._of(_core.load(path, params or "", weights, mapped, call_stacks, _native(limits)))


def loads(program: bytes, params: bytes | None = None, *, limits: Limits | None = None) -> Model:
    """From the content of a program file, and of a combined weights file."""
    return Model._of(_core.parse(program, params, _native(limits)))


def read_signature(program: bytes) -> Signature:
    """The inputs and the outputs, far faster than a binary program can be loaded."""
    return Signature._of(_core.read_signature(program))


def identify(path: PathLike) -> str:
    """What a file is, going by its first bytes: "a Git LFS pointer"."""
    return _core.identify(path)


def recover(path: PathLike) -> list[Path]:
    """Undoes saves that were killed half way, and gives their programs."""
    return _core.recover(path)
