"""Sharing tensors with other libraries. On pdesc's side, a tensor is a NumPy array."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt

from pdesc._dlpack import from_dlpack, is_foreign
from pdesc._errors import WrongTypeError
from pdesc.utils._versions import deprecated

__all__ = ["from_dlpack", "is_foreign", "to_dlpack"]


@deprecated(reason="a capsule cannot say that it is read-only; hand over the array itself")
def to_dlpack(x: npt.NDArray[Any]) -> Any:
    """A capsule named "dltensor" that shares the array's memory, for one use."""
    if not isinstance(x, np.ndarray):
        raise WrongTypeError(f"expected an array, not a {type(x).__name__}")
    # NumPy puts only a writable array into such a capsule.
    interface = {**x.__array_interface__, "data": (x.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=x)).__dlpack__()
