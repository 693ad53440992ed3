"""The digest that a download must have."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from pdesc._errors import InvalidError

_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


@dataclass(frozen=True)
class Digest:
    algorithm: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Digest:
        """Hexadecimal, in any case, alone or as in "sha256:HEX" or a line of sha256sum."""
        found = re.fullmatch(r"(?:([\w-]+)[:=])?([0-9a-f]+)(?:\s.*)?", text.strip().lower())
        algorithm = _BY_LENGTH.get(len(found[2])) if found else None
        if not found or not algorithm or (found[1] or algorithm).replace("-", "") != algorithm:
            raise InvalidError(f"{text!r} is not an MD5, SHA-1, SHA-256 or SHA-512 in hexadecimal")
        return cls(algorithm, found[2])

    def of(self, path: Path) -> str:
        state = hashlib.new(self.algorithm, usedforsecurity=False)
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                state.update(chunk)
        return state.hexdigest()


def short_hash(*parts: object) -> str:
    """A file name that stands for these."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
