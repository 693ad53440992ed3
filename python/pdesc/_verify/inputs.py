"""Inputs for a model: seeded, or from the caller."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pdesc._aliases import Array
from pdesc._errors import InvalidError, LimitError, NotFoundError
from pdesc._signature import TensorSpec

_MOST_ELEMENTS = 1 << 30
# For a size that the model leaves open. Detectors need a multiple of 32.
_IMAGE_SIDE, _LENGTH = 96, 16


def picture(
    seed: int | Sequence[int], batch: int, height: int, width: int, channels: int = 3
) -> Array:
    """Noise with structure at several scales, since a deep network averages plain noise away."""
    random = np.random.default_rng(seed)
    image = np.zeros((batch, channels, height, width))
    for size in (1, 4, 16, 64):
        blocks = random.normal(0, 0.5, (batch, channels, height // size + 1, width // size + 1))
        image += blocks[:, :, np.arange(height) // size][..., np.arange(width) // size]
    return image.astype("float32")


def writing(
    seed: int | Sequence[int], batch: int, height: int, width: int, channels: int = 3
) -> Array:
    """Lines of dark strokes. In noise, a text detector finds nothing but its rounding errors."""
    strokes = np.random.default_rng(seed).random((batch, 1, height // 3 + 1, width // 2 + 1)) < 0.4
    in_a_line = np.arange(height)[:, None] % 32 >= 16
    ink = strokes.repeat(3, 2).repeat(2, 3)[:, :, :height, :width] & in_a_line
    return np.where(ink, -2, 2).repeat(channels, 1).astype("float32")


def _fits(shape: Sequence[int], spec: TensorSpec) -> bool:
    declared = spec.shape or ()
    return len(shape) == len(declared) and all(
        size == wanted or min(size, wanted) < 0
        for size, wanted in zip(shape, declared, strict=True)
    )


def require_inputs(names: Sequence[str], specs: Sequence[TensorSpec]) -> None:
    known = [spec.name for spec in specs]
    for name in names:
        if name not in known:
            raise NotFoundError(f"there is no input {name!r}; the inputs are {known}")


def _first_known(sizes: Iterable[int], otherwise: int = -1) -> int:
    return next((size for size in sizes if size >= 0), otherwise)


def shape_for(spec: TensorSpec, hints: Sequence[Sequence[int]], batch: int) -> list[int]:
    """The first hint that gives a size decides it. They are all known to fit."""
    declared = spec.shape or ()
    shape = []
    for axis, sizes in enumerate(zip(*hints, declared, strict=True)):
        usual = batch if axis == 0 else _IMAGE_SIDE if len(declared) == 4 else _LENGTH
        is_channels = axis == 1 and len(declared) == 4
        shape.append(_first_known(sizes, 3 if is_channels else usual))
    if math.prod(shape) > _MOST_ELEMENTS:
        raise LimitError(f"{spec.name!r} would have more than {_MOST_ELEMENTS:,} elements")
    return shape


def _hints(
    specs: Sequence[TensorSpec], twins: Sequence[TensorSpec], asked: Mapping[str, Sequence[int]]
) -> dict[str, list[Sequence[int]]]:
    require_inputs(list(asked), specs)
    hints: dict[str, list[Sequence[int]]] = {spec.name: [] for spec in specs}
    for spec, twin in zip(specs, twins, strict=True):
        if spec.name in asked and not _fits(asked[spec.name], spec):
            raise InvalidError(f"the shape {list(asked[spec.name])} does not fit the input {spec}")
        hints[spec.name] += [asked[spec.name]] if spec.name in asked else []
        hints[spec.name] += [twin.shape or ()] if _fits(twin.shape or (), spec) else []
    return hints


def choose_shapes(
    specs: Sequence[TensorSpec], twins: Sequence[TensorSpec], asked: Mapping[str, Sequence[int]]
) -> dict[str, list[int]]:
    """As asked; or else as this model or the other fixes them; or else small."""
    hints = _hints(specs, twins, asked)
    batches = (hint[0] for spec in specs for hint in hints[spec.name] if len(hint) > 1)
    batch = _first_known(batches, 1)
    return {spec.name: shape_for(spec, hints[spec.name], batch) for spec in specs}


def about_the_image(
    spec: TensorSpec, sides: Sequence[int], scale: Sequence[float]
) -> Sequence[float]:
    """A row of a detector's `im_shape` or `scale_factor`."""
    return scale if "scale" in spec.name else sides


def seeded(
    specs: Sequence[TensorSpec],
    shapes: Mapping[str, Sequence[int]],
    seed: Sequence[int],
    *,
    of_text: bool = False,
) -> dict[str, Array]:
    """Valid whatever an input means: an integer may be an id, a mask or a length."""
    image = next((shape[2:] for shape in shapes.values() if len(shape) == 4), None)
    feed = {}
    for position, spec in enumerate(specs):
        if spec.dtype is None:
            raise InvalidError(f"the input {spec.name!r} is not a tensor")
        shape, random = shapes[spec.name], np.random.default_rng([*seed, position])
        values: ArrayLike
        if image and len(shape) == 2 and shape[1] == 2:
            values = np.broadcast_to(about_the_image(spec, image, (1, 1)), shape)
        elif "float" not in spec.dtype:
            values = random.integers(0 if len(shape) > 1 else 1, 2, shape)
        elif len(shape) == 4:
            draw = writing if of_text else picture
            values = draw([*seed, position], shape[0], shape[2], shape[3], shape[1])
        else:
            values = random.normal(size=shape)
        feed[spec.name] = np.array(values, spec.dtype)
    return feed


def completed(
    known: Mapping[str, Array],
    specs: Sequence[TensorSpec],
    twins: Sequence[TensorSpec],
    asked: Mapping[str, Sequence[int]],
    seed: Sequence[int],
    *,
    of_text: bool,
) -> dict[str, Array]:
    """With the inputs that it lacks seeded."""
    for name in known.keys() & asked.keys():
        raise InvalidError(f"the input {name!r} is given both a shape and values")
    shapes = choose_shapes(specs, twins, {**asked, **{name: x.shape for name, x in known.items()}})
    is_whole = len(known) == len(specs)
    return {**({} if is_whole else seeded(specs, shapes, seed, of_text=of_text)), **known}


def narrowed(
    specs: Sequence[TensorSpec], twins: Sequence[TensorSpec], asked: Mapping[str, Sequence[int]]
) -> list[TensorSpec]:
    """With the sizes that are asked for, or that the other model fixes."""
    hints = _hints(specs, twins, asked)
    return [
        replace(
            spec,
            shape=tuple(map(_first_known, zip(*hints[spec.name], spec.shape or (), strict=True))),
        )
        for spec in specs
    ]


def as_declared(given: Mapping[str, ArrayLike], specs: Sequence[TensorSpec]) -> dict[str, Array]:
    """NumPy makes float64 and int64 unasked, so a width is no mistake."""
    require_inputs(list(given), specs)
    feed = {}
    for spec in (spec for spec in specs if spec.name in given):
        array = np.asarray(given[spec.name])
        is_alike = spec.dtype is not None and np.can_cast(array.dtype, spec.dtype, "same_kind")
        if not is_alike or not _fits(array.shape, spec):
            raise InvalidError(f"{array.dtype} {list(array.shape)} does not fit the input {spec}")
        feed[spec.name] = array.astype(spec.dtype)
    return feed


def nudged(feed: Mapping[str, Array]) -> dict[str, Array]:
    """With the last bit of each float changed. A whole one may be a size or a place, and stays."""
    return {
        name: np.where(x == x.round(), x, np.nextafter(x, np.zeros_like(x)))
        if x.dtype.kind == "f"
        else x
        for name, x in feed.items()
    }


def stirred(feed: Mapping[str, Array], seed: int) -> dict[str, Array]:
    """Another input of the same kind: the same values, elsewhere."""
    random = np.random.default_rng(seed)
    return {
        name: random.permuted(array) if array.size > 4 else array for name, array in feed.items()
    }
