"""Taking other libraries' tensors as NumPy arrays."""

from typing import Any

import numpy as np
import numpy.typing as npt

from pdesc._errors import WrongDeviceError, WrongTypeError

_CPU = (1, 0)


def _is_capsule(value: object) -> bool:
    return type(value).__name__ == "PyCapsule"


def is_foreign(value: object) -> bool:
    """Whether it is another library's tensor, or a capsule."""
    return _is_capsule(value) or (
        hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)
    )


def from_dlpack(
    dlpack: Any, *, device: str | None = None, copy: bool | None = None
) -> npt.NDArray[Any]:
    """From a capsule, or from an object with `__dlpack__`. It shares memory unless `copy`."""
    if device not in (None, "cpu"):
        raise WrongDeviceError(f"arrays live on the CPU, not on {device}")
    source = dlpack
    if _is_capsule(dlpack):
        source = _Capsule(dlpack)
    elif not hasattr(dlpack, "__dlpack__"):
        raise WrongTypeError(f"a {type(dlpack).__name__} does not speak DLPack")
    array = np.from_dlpack(source)
    return array.copy() if copy else array


class _Capsule:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU
