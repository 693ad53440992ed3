"""The export to ONNX, for `Model` and for the stand-in for paddle2onnx."""

import operator
import os
import warnings
from collections.abc import Sequence

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import ModelWarning, as_wrong_argument
from pdesc._results import SaveReport

USUAL_OPSET = _core.usual_opset()


def _options(
    opset: int, is_floor: bool, characters: PathLike | None, float16: bool
) -> tuple[int, bool, str, bool]:
    with as_wrong_argument():
        return operator.index(opset), bool(is_floor), os.fspath(characters or ""), bool(float16)


def _warn_of(doubts: Sequence[str]) -> None:
    """At the line that called the public function."""
    for doubt in doubts:
        warnings.warn(doubt, ModelWarning, stacklevel=4)


def save(
    model: _core.Model,
    path: PathLike,
    opset: int,
    *,
    is_floor: bool = False,
    characters: PathLike | None = None,
    float16: bool = False,
    overwrite: bool,
) -> SaveReport:
    options = _options(opset, is_floor, characters, float16)
    written, notes, doubts = _core.save_onnx(model, path, *options, overwrite)
    _warn_of(doubts)
    return SaveReport(written, [], [], notes)


def serialize(
    model: _core.Model,
    opset: int,
    *,
    is_floor: bool = False,
    characters: PathLike | None = None,
    float16: bool = False,
) -> bytes:
    content, doubts = _core.serialize_onnx(model, *_options(opset, is_floor, characters, float16))
    _warn_of(doubts)
    return content
