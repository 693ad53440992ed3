"""The forms in which custom ops are declared."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import InvalidError, NotFoundError

# A JSON file of declarations or its content, or the ops' C++ source files.
CustomOps = PathLike | Sequence[PathLike] | Mapping[str, Any] | None


def _from_files(paths: PathLike | Sequence[PathLike]) -> dict[str, _core.CustomOp]:
    if isinstance(paths, str | os.PathLike):
        return _core.load_custom_ops(paths)
    ops: dict[str, _core.CustomOp] = {}
    for path in paths:
        try:
            found = _core.load_custom_ops(path)
        except NotFoundError as error:
            if isinstance(error, FileNotFoundError):
                raise
            continue  # It has only kernels.
        for name, op in found.items():
            if ops.setdefault(name, op).row() != op.row():
                raise InvalidError(f"{path}: an earlier file declares {name!r} differently")
    if not ops:
        raise NotFoundError(f"there is no PD_BUILD_OP in {[os.fspath(path) for path in paths]}")
    return ops


def native_custom_ops(custom_ops: CustomOps) -> dict[str, _core.CustomOp]:
    if custom_ops is None:
        return {}
    if isinstance(custom_ops, Mapping):
        return _core.parse_custom_ops(json.dumps(custom_ops))
    return _from_files(custom_ops)


def _declaration(op: _core.CustomOp) -> dict[str, Any]:
    inputs, outputs, attributes = op.row()
    described = {
        slot: {key: value for key, value in (("follows", follows), ("shape", shape)) if value}
        for slot, (follows, shape) in outputs.items()
    }
    return {"inputs": inputs, "outputs": described, "attributes": attributes}


def read_declarations(sources: PathLike | Sequence[PathLike]) -> dict[str, Any]:
    """What their PD_BUILD_OP declarations say, as the content of a custom-op file."""
    return {name: _declaration(op) for name, op in _from_files(sources).items()}
