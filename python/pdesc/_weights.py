"""A model's weights as NumPy arrays."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from pdesc import _core
from pdesc._aliases import Array, PathLike
from pdesc._arrays import from_weight, to_array, to_weight
from pdesc._errors import MissingKeyError, ModelWarning, WrongTypeError
from pdesc._other_files import Checkpoint, load_checkpoint
from pdesc._results import Report


class _Holder(Protocol):
    """What the weights need of their `Model`."""

    _settled: _core.Model
    _weight_count: int | None

    @property
    def _native(self) -> _core.Model: ...
    @property
    def has_weights(self) -> bool: ...
    def _weight(self, name: str) -> _core.Weight | None: ...
    def _declared_dtypes(self) -> Mapping[str, str | None]: ...
    def _replace_weights(self, records: dict[str, _core.Weight]) -> None: ...
    def _import_weights(self, checkpoint: _core.Checkpoint, prefix: str) -> Report: ...


class Weights(Mapping[str, Array]):
    """Each array is read when it is asked for, and is read-only: assign one to change a weight.

    For a model whose weights are absent or unusable, reading raises the reason.
    """

    def __init__(self, model: _Holder) -> None:
        self._model = model

    def _record(self, name: str) -> _core.Weight:
        record = self._model._weight(name) if isinstance(name, str) else None
        if record is None:
            raise MissingKeyError(name)
        return record

    def __getitem__(self, name: str) -> Array:
        record = self._record(name)
        if record.kind == "VOCAB":
            ids = np.array(list(record.vocabulary().values()), np.int32)
            ids.flags.writeable = False
            return ids
        return from_weight(record)

    def __setitem__(self, name: str, value: Any) -> None:
        """Copies an array, a list, or a tensor that speaks DLPack."""
        self.update({name: value})

    def update(self, values: Mapping[str, Any]) -> None:
        """Replaces all of these or none. A model without weights needs all of its own at once."""
        if not all(isinstance(name, str) for name in values):
            raise WrongTypeError("weights come in a mapping from names to arrays")
        declared = self._model._declared_dtypes()
        self._model._replace_weights(
            {
                name: values._record(name)
                if isinstance(values, Weights)
                else to_weight(to_array(values[name], declared.get(name)), declared.get(name))
                for name in values
            }
        )

    def lod(self, name: str) -> list[list[int]]:
        """The offsets of the tensor's sequences, level by level."""
        return self._record(name).lod()

    def rows(self, name: str) -> tuple[list[int], int]:
        """For selected rows: the index of each stored row, and the full height."""
        return self._record(name).rows()

    def vocabulary(self, name: str) -> dict[str, int]:
        return self._record(name).vocabulary()

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Streams them into a safetensors file."""
        for note in _core.export_weights(self._model._native, path, overwrite):
            warnings.warn(note, ModelWarning, stacklevel=2)

    def load(self, path: PathLike | Checkpoint, *, prefix: str = "") -> Report:
        """Replaces those that a checkpoint or a safetensors file has, and says what was left.

        Only keys that start with `prefix` count. The data stays in that file until it is used.
        """
        checkpoint = path if isinstance(path, Checkpoint) else load_checkpoint(path)
        report = self._model._import_weights(checkpoint._native, prefix)
        for warning in report.warnings:
            warnings.warn(warning, ModelWarning, stacklevel=2)
        return report

    def to_bytes(self) -> bytes:
        """The content of a combined weights file."""
        return _core.serialize_weights(self._model._native)

    def _records(self) -> bytes:
        """Like `to_bytes`, but also of the kinds that Paddle cannot read from a combined file."""
        records = map(self._record, self)
        return b"".join(
            part for record in records for part in (record.header(), record.data().data)
        )

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._model._weight(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._model._settled.weight_names())

    def __len__(self) -> int:
        if self._model._weight_count is None:
            self._model._weight_count = len(self._model._settled.weight_names())
        return self._model._weight_count

    def __eq__(self, other: object) -> bool:
        """Byte for byte, so a NaN equals itself."""
        if not isinstance(other, Weights):
            return NotImplemented
        return list(self) == list(other) and all(
            a.header() == b.header() and np.array_equal(a.data(), b.data())
            for a, b in ((self._record(name), other._record(name)) for name in self)
        )

    def __repr__(self) -> str:
        return f"<Weights: {len(self)} tensors>" if self._model.has_weights else "<Weights: none>"
