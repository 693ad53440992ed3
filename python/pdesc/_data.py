"""Datasets, and batches of their samples."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pdesc._arrays import is_literal, to_array
from pdesc._errors import (
    InvalidError,
    UnsupportedError,
    WrongIndexError,
    WrongTypeError,
    as_wrong_argument,
)
from pdesc._nest import assert_same_structure, map_structure


class Dataset:
    """A base for one that has `__getitem__` and `__len__`. Nothing here requires it."""

    def __getitem__(self, index: int) -> Any:
        raise UnsupportedError(f"{type(self).__name__} has no __getitem__")

    def __len__(self) -> int:
        raise UnsupportedError(f"{type(self).__name__} has no __len__")


class IterableDataset:
    """A base for one that has only `__iter__`."""

    def __iter__(self) -> Iterator[Any]:
        raise UnsupportedError(f"{type(self).__name__} has no __iter__")


class TensorDataset(Dataset):
    """Each sample is a tuple of the arrays' rows."""

    def __init__(self, tensors: Iterable[ArrayLike]) -> None:
        self._arrays = [to_array(tensor) for tensor in tensors]
        if len(sizes := {array.shape[:1] for array in self._arrays}) != 1 or () in sizes:
            raise InvalidError("the arrays must have the same number of rows")

    def __getitem__(self, index: int) -> Any:
        return tuple(array[index] for array in self._arrays)

    def __len__(self) -> int:
        return len(self._arrays[0])


class Subset(Dataset):
    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.indices[index]]

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        self._starts = [0, *itertools.accumulate(map(len, self.datasets))]

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= index < len(self):
            raise WrongIndexError(f"there is no sample {index} among {len(self)}")
        index %= len(self)
        part = bisect.bisect_right(self._starts, index) - 1
        return self.datasets[part][index - self._starts[part]]

    def __len__(self) -> int:
        return self._starts[-1]


class ChainDataset(IterableDataset):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(map(samples_of, self.datasets))


def _length_to_index(dataset: Any) -> int | None:
    """None if it only iterates. Paddle's iterable datasets have both methods, which raise."""
    try:
        return len(dataset) if hasattr(dataset, "__getitem__") else None
    except (TypeError, RuntimeError):
        return None


def samples_of(dataset: Any) -> Iterator[Any]:
    """Of anything that indexes or iterates."""
    if isinstance(dataset, Mapping | str | bytes):
        raise WrongTypeError(f"a {type(dataset).__name__} is not a dataset")
    length = None if hasattr(dataset, "__iter__") else _length_to_index(dataset)
    with as_wrong_argument():
        return iter(dataset) if length is None else (dataset[index] for index in range(length))


def default_collate(batch: Sequence[Any]) -> Any:
    """The samples' structure, with each leaf stacked along a new first axis. Text is listed."""

    def stacked(*leaves: Any) -> Any:
        if isinstance(leaves[0], str | bytes):
            return list(leaves)
        arrays = [to_array(leaf) for leaf in leaves]
        if len(shapes := {array.shape for array in arrays}) > 1:
            raise InvalidError(f"samples of the shapes {sorted(shapes)} cannot be in one batch")
        return np.stack(arrays)

    def is_leaf(value: object) -> bool:
        return isinstance(value, bytes) or is_literal(value)

    outlines = [map_structure(lambda _: None, sample, is_leaf=is_leaf) for sample in batch]
    for outline in outlines[1:]:
        assert_same_structure(outlines[0], outline)
    return map_structure(stacked, *batch, is_leaf=is_leaf)


class DataLoader:
    """Batches of arrays, made in this process. With `batch_size` None, the samples as they are.

    `num_workers` is taken for Paddle's sake, and changes nothing.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        *,
        seed: int = 0,
        num_workers: int = 0,
    ) -> None:
        if batch_size is not None and batch_size < 1:
            raise InvalidError(f"a batch cannot have {batch_size} samples")
        if shuffle and _length_to_index(dataset) is None:
            raise InvalidError("only a dataset that indexes can be shuffled")
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self._collate = collate_fn or default_collate
        self._random = np.random.default_rng(seed) if shuffle else None

    def __iter__(self) -> Iterator[Any]:
        dataset = self.dataset
        if self._random is not None:
            dataset = Subset(dataset, self._random.permutation(len(dataset)).tolist())
        samples = samples_of(dataset)
        if self.batch_size is None:
            yield from samples
            return
        while batch := list(itertools.islice(samples, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield self._collate(batch)

    def __len__(self) -> int:
        whole, rest = divmod(len(self.dataset), self.batch_size or 1)
        return whole + (rest > 0 and not self.drop_last)
