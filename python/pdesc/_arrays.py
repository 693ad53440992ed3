"""Between NumPy's arrays and data types, and the library's."""

import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from pdesc import _core, _dlpack
from pdesc._aliases import Array, DTypeLike, PathLike
from pdesc._errors import InvalidError, MissingFileError, WrongTypeError, as_wrong_argument
from pdesc._nest import flatten
from pdesc._small import try_import


def dtype_name(dtype: DTypeLike) -> str:
    if isinstance(dtype, str):
        return dtype
    with as_wrong_argument():
        found = np.dtype(dtype)
    if found.names is not None:
        raise WrongTypeError("expected a type of numbers, not of records")
    return found.name


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name.startswith(("bfloat", "float8")):
        try_import("ml_dtypes")  # It teaches NumPy these names.
    with as_wrong_argument():
        return np.dtype("uint64" if name == "size_t" else name)


@as_wrong_argument()
def plain_sizes(shape: Any) -> Any:
    """Arrays, whole or as items, become Python's integers."""
    if isinstance(shape, np.ndarray):
        return shape.astype(int).tolist()
    return [size.item() if isinstance(size, np.ndarray | np.generic) else size for size in shape]


def to_dims(shape: Sequence[int | None] | Array) -> tuple[int, ...]:
    """With -1 for None."""
    dims = tuple(-1 if dim is None else dim for dim in plain_sizes(shape))
    if not all(isinstance(dim, int) for dim in dims):
        raise WrongTypeError(f"a size is an integer, or None for any; {list(dims)} has another")
    if any(abs(dim) >= 2**63 for dim in dims):
        raise InvalidError(f"a size has at most 64 bits; {list(dims)} has a larger one")
    return dims


def is_untyped(value: object) -> bool:
    """Python's own numbers, and lists of them, take the data type of whatever they are for."""
    return isinstance(value, int | float | complex | list | tuple) and not isinstance(
        value, np.generic
    )


def is_literal(value: object) -> bool:
    """`[[1, 2], [3, 4]]` is one tensor, and `[array, array]` is two."""
    return isinstance(value, list) and all(map(is_untyped, flatten(value)))


def to_array(value: Any, dtype: str | None = None) -> Array:
    """An array keeps its data type. An untyped value gets `dtype`, if that loses nothing."""
    if _dlpack.is_foreign(value):
        return _dlpack.from_dlpack(value)
    with as_wrong_argument():
        array = np.asarray(value)
    if array.dtype.kind in "OSU":
        raise WrongTypeError(f"expected numbers, not {type(value).__name__}")
    if not is_untyped(value) or dtype is None:
        return array
    wanted = numpy_dtype(dtype)
    with np.errstate(invalid="ignore"):
        cast = (array if wanted.kind == "c" else array.real).astype(wanted)
    if (wanted.kind in "biu" or array.dtype.kind == "c" != wanted.kind) and (cast != array).any():
        raise InvalidError(f"{value!r:.60} cannot be held as {dtype}")
    return cast


def read_npz(path: PathLike) -> dict[str, Array]:
    try:
        with np.lib.npyio.NpzFile(path) as arrays:  # type: ignore[arg-type]
            return dict(arrays)
    except FileNotFoundError:
        raise MissingFileError(f"{path}: no such file") from None
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InvalidError(f"{path}: not arrays as numpy.savez writes them: {error}") from None


def from_weight(record: _core.Weight) -> Array:
    """Read-only."""
    return np.asarray(record.data()).view(numpy_dtype(record.dtype)).reshape(record.shape)


def to_weight(array: Array, dtype: str | None = None) -> _core.Weight:
    """Copies the data. `dtype` settles the one name that NumPy does not have."""
    name = dtype if (dtype, array.dtype.name) == ("size_t", "uint64") else array.dtype.name
    stored = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return _core.Weight.dense(name or "", array.shape, stored.reshape(-1).view(np.uint8))
