"""Bounds on what is read."""

import numbers
from dataclasses import dataclass, fields

from pdesc import _core
from pdesc._errors import InvalidError

_USUAL = _core.Limits()
_LARGEST = 2**64 - 1


@dataclass(frozen=True)
class Limits:
    """Bounds on what is read. Weights have none: they are streamed.

    However high they are set, JSON may nest 8,192 levels deep, and blocks 1,024.
    """

    max_program_bytes: int = _USUAL.max_program_bytes
    max_memory_bytes: int = _USUAL.max_memory_bytes
    max_json_bytes: int = _USUAL.max_json_bytes
    max_json_depth: int = _USUAL.max_json_depth
    max_enclosing_blocks: int = _USUAL.max_enclosing_blocks
    max_unpacked_bytes: int = _USUAL.max_unpacked_bytes
    max_unpacked_ratio: int = _USUAL.max_unpacked_ratio
    max_archive_entries: int = _USUAL.max_archive_entries


NO_LIMITS = Limits(*(_LARGEST for _ in fields(Limits)))


def to_native(limits: Limits | None) -> _core.Limits:
    native = _core.Limits()
    for field in fields(Limits):
        bound = getattr(limits or Limits(), field.name)
        if not isinstance(bound, numbers.Integral) or int(bound) < 0:
            raise InvalidError(f"Limits.{field.name} must be an integer from 0 up, not {bound!r}")
        setattr(native, field.name, min(int(bound), _LARGEST))
    return native
