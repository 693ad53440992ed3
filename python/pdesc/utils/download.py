"""Paddle's download functions, over the code of `pdesc.get`."""

import os
import tarfile
from contextlib import suppress
from pathlib import Path

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import (
    DamagedError,
    DownloadError,
    LimitError,
    PaddleAssertionError,
    UnsupportedError,
)
from pdesc._get.contents import require_as_named
from pdesc._get.digest import Digest, short_hash
from pdesc._get.folders import locked
from pdesc._get.transfer import Transfer
from pdesc._get.urls import file_name, is_url, require_url, shown

__all__ = ["WEIGHTS_HOME", "get_path_from_url", "get_weights_path_from_url", "is_url"]

WEIGHTS_HOME = "~/.cache/paddle/hapi/weights"


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """`get_path_from_url`, in the folder that Paddle uses."""
    return get_path_from_url(url, WEIGHTS_HOME, md5sum)


def get_path_from_url(
    url: str,
    root_dir: PathLike,
    md5sum: str | None = None,
    check_exist: bool = True,
    decompress: bool = True,
    method: str = "get",
) -> str:
    """The path of the file in `root_dir`, or of what it holds if it is a tar or a zip.

    A file that is there is used, unless `check_exist` is false or `md5sum` differs.
    """
    if not is_url(url):
        raise PaddleAssertionError(f"{shown(url)!r} is not an http:// or https:// URL")
    if method not in ("get", "wget"):
        raise PaddleAssertionError(f"the method is 'get' or 'wget', not {method!r}")
    require_url(url)
    digest = Digest.parse(md5sum) if md5sum else None
    root = Path(root_dir).expanduser()
    with locked(root):
        file = _place_for(url, root, digest)
        if not (check_exist and file.is_file() and _fits(file, digest)):
            file.parent.mkdir(exist_ok=True)
            _fetch(url, file, digest)
        if decompress and _core.kind_of(file) == "other archive" and tarfile.is_tarfile(file):
            raise UnsupportedError(
                f"{file}: only tar, gzip and zip are unpacked; pass decompress=False"
            )
        return os.fspath(_unpacked(file, url) if decompress and _core.is_archive(file) else file)


def _fetch(url: str, file: Path, digest: Digest | None) -> None:
    """It gets its name only once it is known to be no error page and no broken archive."""
    hidden = file.with_name(f".whole-{file.name}")
    Transfer(retries=2).fetch(url, hidden, digest, label=file.name)
    try:
        if not digest:
            require_as_named(hidden)
            if _core.is_archive(hidden):
                with suppress(UnsupportedError, LimitError):
                    _core.load_archive(hidden)
        hidden.replace(file)
    except (DamagedError, DownloadError) as error:
        raise DownloadError(str(error).replace(str(hidden), shown(url))) from None
    finally:
        hidden.unlink(missing_ok=True)
    _mark_of(file).write_text(short_hash(url))


def _fits(file: Path, digest: Digest | None) -> bool:
    return digest is None or digest.of(file) == digest.value


def _mark_of(file: Path) -> Path:
    """It says where the file came from. One that Paddle or the user put there has none."""
    return file.with_name(f".{file.name}.source")


def _place_for(url: str, root: Path, digest: Digest | None) -> Path:
    """Where Paddle puts it, unless another URL's file of that name is there."""
    file = root / file_name(url)
    is_taken = file.is_file() and _source_of(file) not in ("", short_hash(url))
    if file.is_dir() or (is_taken and not (digest and _fits(file, digest))):
        return root / short_hash(url) / file.name
    return file


def _unpacked(file: Path, url: str) -> Path:
    archive = _core.load_archive(file)
    if archive.is_lone_file:
        return file
    names = archive.names()
    tops = {name.partition("/")[0] for name in names}
    has_one_top = len(tops) == 1 and file.name not in tops
    result = file.with_name(
        *tops if has_one_top else [file.stem if file.suffix else f"{file.name}-unpacked"]
    )
    source = short_hash(file.name)
    if result.exists() and _source_of(result) not in ("", source):
        result = file.parent / short_hash(url) / result.name
    folder = result.parent if has_one_top else result
    # Once for each download, so that what the caller has changed stays.
    mark = f"{source} {file.stat().st_mtime_ns}"
    if _mark_in(result) != mark or not all((folder / name).exists() for name in names):
        folder.mkdir(parents=True, exist_ok=True)
        archive.unpack(folder)
        _mark_of(result).write_text(mark)
    return result


def _mark_in(path: Path) -> str:
    return _mark_of(path).read_text() if _mark_of(path).is_file() else ""


def _source_of(path: Path) -> str:
    return _mark_in(path).partition(" ")[0]
