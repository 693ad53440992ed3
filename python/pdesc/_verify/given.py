"""The caller's inputs, in each of their forms, as a list of feeds."""

import json
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pdesc._aliases import Array, PathLike
from pdesc._arrays import is_literal, read_npz, to_array
from pdesc._data import samples_of
from pdesc._errors import InvalidError, WrongTypeError
from pdesc._signature import TensorSpec
from pdesc._tensor_debug import parse_tensors
from pdesc._verify.inputs import as_declared

# Arrays by name, a file of them, or anything that indexes or iterates over batches.
Inputs: TypeAlias = Mapping[str, ArrayLike] | PathLike | Iterable[Any] | Any

# All are in memory at once, with both models' outputs.
_MOST_FEEDS, _MOST_BYTES = 256, 512 << 20


def _read(path: PathLike) -> dict[str, Array] | list[Array]:
    """An .npz file, or a print-out of tensors."""
    is_text = os.path.isfile(path) and os.access(path, os.R_OK) and not zipfile.is_zipfile(path)
    if not is_text or "[TensorDebug]" not in (text := _text_of(path)):
        return read_npz(path)
    try:
        return parse_tensors(text)
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}") from None


def _text_of(path: PathLike) -> str:
    """PowerShell saves a program's output as UTF-16."""
    with Path(path).open("rb") as file:
        content = file.read(_MOST_BYTES)
    return content.decode(json.detect_encoding(content), "replace")


def _by_name(batch: Any, specs: Sequence[TensorSpec]) -> Mapping[str, ArrayLike]:
    """A tuple or a list holds the inputs in order. All else, such as labels, is left."""
    if isinstance(batch, Mapping):
        return {spec.name: batch[spec.name] for spec in specs if spec.name in batch} or batch
    is_several = isinstance(batch, tuple | list) and not is_literal(batch)
    if (len(batch) if is_several else 1) < len(specs):
        names = [spec.name for spec in specs]
        raise InvalidError(f"a batch without names must hold all of {names}, as in [(a, b)]")
    return {
        spec.name: to_array(item)
        for spec, item in zip(specs, batch if is_several else [batch], strict=False)
    }


def feeds_in(
    given: Inputs, specs: Sequence[TensorSpec], notes: list[str]
) -> list[dict[str, Array]]:
    """A feed need not have every input. It is empty if nothing is given."""
    if isinstance(given, np.ndarray) or (is_literal(given) and given):
        raise WrongTypeError("inputs go by the input's name, as in {'x': array}, or are batches")
    if isinstance(given, str | os.PathLike) and given:
        read = _read(given)
        given = read if isinstance(read, Mapping) else [read]
    if given is None or isinstance(given, Mapping | str):
        return [as_declared(given, specs)] if isinstance(given, Mapping) and given else []
    feeds: list[dict[str, Array]] = []
    size = 0
    for batch in samples_of(given):
        if len(feeds) == _MOST_FEEDS or size > _MOST_BYTES:
            notes.append(f"only the first {len(feeds)} inputs were run")
            break
        feeds.append(as_declared(_by_name(batch, specs), specs))
        size += sum(array.nbytes for array in feeds[-1].values())
    if not feeds:
        raise InvalidError("the dataset holds no batch")
    return feeds
