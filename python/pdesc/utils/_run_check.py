"""A test of the installation."""

import tempfile
from pathlib import Path

import pdesc
from pdesc.utils._versions import require_version


def run_check() -> None:
    """Builds a small model, saves it, loads it again and compares. Raises if anything differs."""
    b = pdesc.Builder()
    built = b.finish(b.fc(b.input("x", [-1, 2]), 3, act="relu"))
    with tempfile.TemporaryDirectory() as folder:
        built.save(Path(folder, "model.pdmodel"))
        loaded = pdesc.load(folder)
        require_version("2.6", model=loaded)
        if loaded != built or not loaded.check().ok:
            raise pdesc.Error(f"a saved model came back changed: {loaded.diff(built)}")
    print(f"pdesc {pdesc.__version__} works: it built, saved and reloaded a model.")
