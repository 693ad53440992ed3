"""A test of the installation."""

import tempfile
from pathlib import Path

from pdesc import _core
from pdesc._builder import Builder
from pdesc._errors import Error
from pdesc._files import load
from pdesc.utils._versions import require_version


def run_check() -> None:
    """Builds a small model, saves it, loads it again and compares. Raises if anything differs."""
    b = Builder()
    built = b.finish(b.fc(b.input("x", [-1, 2]), 3, act="relu"))
    with tempfile.TemporaryDirectory() as folder:
        built.save(Path(folder, "model.pdmodel"))
        loaded = load(folder)
        require_version("2.6", model=loaded)
        if loaded != built or not loaded.check().ok:
            raise Error(f"a saved model came back changed: {loaded.diff(built)}")
    print(f"pdesc {_core.version()} works: it built, saved and reloaded a model.")
