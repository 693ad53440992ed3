"""The folders that downloads go into."""

import filecmp
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pdesc._core import Hint
from pdesc._errors import AccessError, Error, ExistsError, FileError, RefusedError
from pdesc._hints import with_hint


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pdesc")
    return Path(os.environ.get("PDESC_CACHE") or usual).expanduser()


@contextmanager
def as_file_error(folder: Path) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        kind = AccessError if isinstance(error, PermissionError) else FileError
        raise kind(f"{error.filename or folder}: {error.strerror or error}") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and waits until no other thread or process works in it."""
    import fcntl

    with as_file_error(folder), ExitStack() as stack:
        while True:  # The holder before may have removed it.
            with suppress(FileNotFoundError):
                handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, handle)
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    if sys.stderr.isatty():
                        print("waiting for another download", file=sys.stderr)
                    fcntl.flock(handle, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(handle), folder.stat()):
                    break
            with suppress(FileExistsError):
                os.makedirs(folder)
            if folder.is_symlink():
                folder.stat()  # It must lead somewhere.
        yield


def copy_out(source: Path, folder: Path, overwrite: bool) -> None:
    """The files of `source`, or that one file. A kill leaves no old one beside a new one."""
    root = source if source.is_dir() else source.parent
    files = sorted(source.rglob("*")) if source.is_dir() else [source]
    names = [file.relative_to(root) for file in files if file.is_file()]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    with locked(folder):
        # Its weights would be replaced, or its program be one too many.
        endings = {".json": ".pdmodel", ".pdmodel": ".json"}
        twins = (name.with_suffix(endings[name.suffix]) for name in names if name.suffix in endings)
        for twin in twins:
            if twin not in names and (folder / twin).exists():
                raise RefusedError(f"{folder / twin}: it is another model's; use another folder")
        names = [name for name in names if not _is_same(root / name, folder / name)]
        for name in names:
            if (folder / name).is_dir() or (os.path.lexists(folder / name) and not overwrite):
                message = f"{folder / name}: it exists, with other content"
                raise ExistsError(with_hint(message, Hint.overwrite, ""))
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
            for index, name in enumerate(names):
                shutil.copyfile(root / name, Path(staging, str(index)))
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for name in names:
                (folder / name).unlink(missing_ok=True)
            for index, name in enumerate(names):
                Path(staging, str(index)).replace(folder / name)


def _is_same(ours: Path, theirs: Path) -> bool:
    filecmp.clear_cache()  # It goes by size and time.
    return theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)
