"""Checkpoints and Paddle-Lite models: what can be looked at, but is no `Model`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from pdesc import _core
from pdesc._aliases import Array, PathLike
from pdesc._arrays import from_weight
from pdesc._errors import MissingKeyError, ModelWarning
from pdesc._handle import Home
from pdesc._limits import Limits, to_native
from pdesc._looking import Comparable, WithProgram
from pdesc._results import printable
from pdesc._signature import Signature, TensorSpec


class Tensors(Mapping[str, Array]):
    """Each array is read when it is asked for, and is read-only."""

    def __init__(self, native: _core.Checkpoint | _core.LiteModel) -> None:
        self._source = native
        self._records = native.tensors()

    def __getitem__(self, key: str) -> Array:
        if key not in self._records:
            raise MissingKeyError(key)
        return from_weight(self._records[key])

    def __contains__(self, key: object) -> bool:
        return key in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Streams them into a safetensors file."""
        for note in _core.export_weights(self._source, path, overwrite):
            warnings.warn(note, ModelWarning, stacklevel=2)

    def __repr__(self) -> str:
        return f"<Tensors: {len(self)}>"


class Checkpoint(Comparable):
    """What `paddle.save` wrote. Nested keys are joined with "/", as in "model/fc.weight"."""

    _native: _core.Checkpoint
    path: Path
    weights: Tensors
    own_names: dict[str, str]
    """The name that a key's tensor had in the process that saved it, such as "linear_0.w_0"."""
    values: dict[str, str]
    """All that is not a tensor, such as an epoch, as text."""

    def __init__(self, _native: _core.Checkpoint) -> None:
        """Use `load_checkpoint`."""
        self._native, self.path, self.weights = _native, _native.path, Tensors(_native)
        self.own_names, self.values = _native.own_names, _native.values

    def __repr__(self) -> str:
        return printable(f"<Checkpoint {str(self.path)!r}: {len(self.weights):,} tensors>")


class LiteModel(WithProgram):
    """What `paddle_lite_opt` wrote for a device. Its ops are Paddle-Lite's, so it is not saved."""

    _native: _core.LiteModel
    path: Path
    meta_version: int | None
    opt_version: str | None
    """A release such as "v2.13-rc", or a commit. The runtime should be of the same."""
    devices: tuple[str, ...]
    precisions: tuple[str, ...]
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]

    def __init__(self, _native: _core.LiteModel) -> None:
        """Use `load_lite`."""
        self._native, self.path = _native, _native.path
        self._home = Home(_native.program(), _native)
        self.meta_version, self.opt_version = _native.meta_version, _native.opt_version or None
        self.devices, self.precisions = tuple(_native.devices), tuple(_native.precisions)
        signature = Signature._of(_core.signature(_native))
        self.inputs, self.outputs = signature.inputs, signature.outputs

    @property
    def weights(self) -> Tensors:
        """As stored, so quantised ones are integers. Raises the reason if there are none."""
        return Tensors(self._native)

    def __repr__(self) -> str:
        devices = " and ".join(self.devices) or "an unknown device"
        return (
            f"<LiteModel for {devices}, from opt {self.opt_version!r}: {self.summary().ops:,} ops>"
        )


def load_checkpoint(path: PathLike, *, limits: Limits | None = None) -> Checkpoint:
    """Opens a .pdparams, a .pdopt or safetensors. Nothing in the file is executed."""
    return Checkpoint(_core.load_checkpoint(path, to_native(limits)))


def load_lite(path: PathLike, *, limits: Limits | None = None) -> LiteModel:
    """Opens a Paddle-Lite .nb file."""
    return LiteModel(_core.load_lite(path, to_native(limits)))
