"""How far one run's outputs are from another's."""

import math
from collections.abc import Sequence

import numpy as np

from pdesc._aliases import Array

_DETECTION_COLUMNS = 6  # A class, a score and a box.


def relative_error(found: Array, wanted: Array) -> float:
    """The largest difference over the largest finite value that is wanted.

    It is infinite if the shapes or the types differ, or any integer, infinity or NaN does.
    """
    if (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
        return math.inf
    if wanted.dtype.kind not in "fc":
        return 0.0 if np.array_equal(found, wanted) else math.inf
    finite = np.isfinite(wanted)
    if not np.array_equal(found[~finite], wanted[~finite], equal_nan=True):
        return math.inf
    wide = np.promote_types(wanted.dtype, np.float64)
    with np.errstate(all="ignore"):
        difference = np.abs(found[finite].astype(wide) - wanted[finite]).max(initial=0)
        error = float(difference and difference / np.abs(wanted[finite]).max())
    return math.inf if math.isnan(error) else error


def _are_detections(rows: Array) -> bool:
    is_table = rows.ndim == 2 and rows.shape[1] == _DETECTION_COLUMNS and rows.dtype.kind == "f"
    return is_table and rows.size > 0 and bool(np.all(rows[:, 0] == rows[:, 0].round()))


def _images_of(rows: Array, outputs: Sequence[Array]) -> Array:
    """Which image each row is of, if another output counts them."""
    for counts in outputs:
        is_count = counts.ndim == 1 and counts.dtype.kind == "i" and np.all(counts >= 0)
        if is_count and counts.sum() == len(rows):
            return np.repeat(np.arange(len(counts)), counts)
    return np.zeros(len(rows), int)


def _matching_order(found: Array, wanted: Array, images: Array) -> Array:
    """For each wanted row, the nearest found row of its image that is not yet taken."""
    scale = np.maximum(np.abs(wanted).max(axis=0), 1)
    order = np.arange(len(wanted))
    for image in np.unique(images):
        free = list(np.flatnonzero(images == image))
        for row in list(free):
            order[row] = free.pop(int((np.abs(found[free] - wanted[row]) / scale).max(1).argmin()))
    return order


def output_errors(found: Sequence[Array], wanted: Sequence[Array]) -> list[float]:
    """For each output. Detections compare as sets, and their indices go along with them."""
    errors = [relative_error(*pair) for pair in zip(found, wanted, strict=True)]
    for index, rows in enumerate(wanted):
        if math.isinf(errors[index]) or not _are_detections(rows):
            continue
        order = _matching_order(found[index], rows, _images_of(rows, wanted))
        matched = found[index][order]
        # Apart, since a score is far smaller than a corner.
        parts = (slice(0, 1), slice(1, 2), slice(2, None))
        errors[index] = max(relative_error(matched[:, part], rows[:, part]) for part in parts)
        for other, indices in enumerate(found):
            if errors[other] and indices.shape == (len(rows), 1):
                errors[other] = relative_error(indices[order], wanted[other])
    return errors


def worst_error(found: Sequence[Sequence[Array]], wanted: Sequence[Sequence[Array]]) -> float:
    """Over each output of each run."""
    runs = list(zip(found, wanted, strict=True))
    if any(len(ours) != len(theirs) for ours, theirs in runs):
        return math.inf
    return max((error for run in runs for error in output_errors(*run)), default=0.0)
