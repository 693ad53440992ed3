"""What `pdesc.utils.unique_name` offers, and the builder uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pdesc import _core


class UniqueNameGenerator:
    """Calling it gives the prefix, the key, "_" and a count for that key."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix or ""
        self._names = _core.UniqueNames(self.prefix)

    def __call__(self, key: str) -> str:
        return self._names.generate(key)


# Paddle keeps a checker of parameter names beside the generator. Here it is only passed along.
_SHARED = (UniqueNameGenerator(), None)
_current: ContextVar[tuple[UniqueNameGenerator, Any]] = ContextVar("unique_name", default=_SHARED)


def generate(key: str) -> str:
    """It knows no program. `Builder.unique_name` also steps over the names that one has."""
    return _current.get()[0](key)


def current_prefix() -> str:
    """What a `Builder` starts its own made-up names with."""
    return _current.get()[0].prefix


def switch(
    new_generator: UniqueNameGenerator | None = None, new_para_name_checker: Any = None
) -> tuple[UniqueNameGenerator, Any]:
    """Installs a generator, or a fresh one, and returns the pair that puts the old one back."""
    old = _current.get()
    _current.set((new_generator or UniqueNameGenerator(), new_para_name_checker))
    return old


@contextmanager
def guard(new_generator: UniqueNameGenerator | str | bytes | None = None) -> Iterator[None]:
    """Counts from 0 again inside. Text is a prefix, which replaces that of an outer guard."""
    if isinstance(new_generator, bytes):
        new_generator = new_generator.decode()
    old = switch(
        UniqueNameGenerator(new_generator) if isinstance(new_generator, str) else new_generator
    )
    try:
        yield
    finally:
        switch(*old)
