"""Asking for a version, and retiring a function."""

from __future__ import annotations

import functools
import inspect
import re
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pdesc import _core
from pdesc._errors import (
    InvalidError,
    PaddleAssertionError,
    PaddleRuntimeError,
    VersionError,
    WrongTypeError,
)
from pdesc._model import Model

_P = ParamSpec("_P")
_R = TypeVar("_R")


class VisibleDeprecationWarning(UserWarning):
    """Shown by default, which a DeprecationWarning is not."""


def _numbers(version: str) -> list[int]:
    parts = [int(part) for part in version.split(".") if part.isdigit()]
    return parts + [0] * (4 - len(parts))


def require_version(
    min_version: str, max_version: str | None = None, *, model: Model | None = None
) -> None:
    """Raises `VersionError` unless pdesc, or the Paddle that wrote `model`, is within the bounds.

    Both are included, and padded with zeros. A file that does not show its release only warns.
    """
    bounds = [min_version] if max_version is None else [min_version, max_version]
    if not all(isinstance(bound, str) for bound in bounds):
        raise WrongTypeError(f"a version is a string, and these are {bounds}")
    if not all(re.fullmatch(r"\d+(\.\d+){0,3}", bound) for bound in bounds):
        raise InvalidError(f"a version is one to four numbers with dots, and these are {bounds}")
    version = _core.version() if model is None else model.program.version or "0"
    found = _numbers(version)
    wanted = f"{min_version} or later" if max_version is None else f"{min_version} to {max_version}"
    if not any(found):
        warnings.warn(f"the model does not show whether Paddle {wanted} wrote it", stacklevel=2)
    elif found < _numbers(min_version) or (max_version and found > _numbers(max_version)):
        subject = "pdesc is" if model is None else "the model is from Paddle"
        raise VersionError(f"{subject} {version}, and must be {wanted}")


def deprecated(
    update_to: str = "", since: str = "", reason: str = "", level: int = 0
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Puts a notice before the docstring. At level 1 a call also warns, and at level 2 it raises.

    The warning starts once pdesc has reached the version `since`.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        if not all(isinstance(text, str) for text in (update_to, since, reason)):
            raise PaddleAssertionError("update_to, since and reason must be strings")
        if not isinstance(level, int) or level not in (0, 1, 2):
            raise PaddleAssertionError(f"level must be 0, 1 or 2, not {level!r}")
        notice = f'API "{function.__module__}.{function.__name__}" is deprecated'
        notice += f" since {since.strip()}" if since.strip() else ""
        notice += ", and will be removed in future versions."
        notice += f' Please use "{update_to.strip()}" instead.' if update_to.strip() else ""
        notice += f"\n    Reason: {reason.strip()}" if reason.strip() else ""
        if function.__doc__:
            function.__doc__ = f"\n\nWarning:\n    {notice}\n\n{inspect.cleandoc(function.__doc__)}"

        @functools.wraps(function)
        def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            if level == 2:
                raise PaddleRuntimeError(notice)
            if _numbers(_core.version()) >= _numbers(since):
                warnings.warn(notice, VisibleDeprecationWarning, stacklevel=2)
            return function(*args, **kwargs)

        return guarded if level else function

    return decorate
