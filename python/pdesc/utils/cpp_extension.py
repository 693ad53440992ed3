"""Declaring custom ops from their C++ source, in which nothing is compiled."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pdesc._aliases import PathLike
from pdesc._custom_ops import read_declarations
from pdesc._errors import InvalidError
from pdesc._get.folders import cache_folder, locked

__all__ = ["get_build_directory", "load", "read_declarations"]


def get_build_directory(verbose: bool = False) -> str:
    return os.environ.get("PADDLE_EXTENSION_DIR") or os.fspath(cache_folder() / "extensions")


def load(
    name: str,
    sources: PathLike | Sequence[PathLike],
    *flags: Any,
    build_directory: PathLike | None = None,
    **for_the_compiler: Any,
) -> Path:
    """Writes NAME.json, a file for `custom_ops=` and `--custom-ops`, and gives its path."""
    if Path(name).name != name or not name:
        raise InvalidError(f"{name!r} is not the name of a file")
    text = json.dumps(read_declarations(sources), indent=2) + "\n"
    path = Path(build_directory or get_build_directory(), f"{name}.json")
    with locked(path.parent):
        partial = path.with_name(f".partial-{path.name}")
        partial.write_text(text, encoding="utf-8")
        return partial.replace(path)
