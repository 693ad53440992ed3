"""Paddle's download functions, over the code of `pdesc.get`."""

import os
from pathlib import Path

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import PaddleAssertionError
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
            Transfer(retries=2).fetch(url, file, digest)
            _mark_of(file).write_text(short_hash(url))
        return os.fspath(_unpacked(file) if decompress and _core.is_archive(file) else file)


def _fits(file: Path, digest: Digest | None) -> bool:
    return digest is None or digest.of(file) == digest.value


def _mark_of(file: Path) -> Path:
    """It says which URL the file came from. One that Paddle or the user put there has none."""
    return file.with_name(f".{file.name}.source")


def _place_for(url: str, root: Path, digest: Digest | None) -> Path:
    """Where Paddle puts it, unless another URL's file of that name is there."""
    file = root / file_name(url)
    mark = _mark_of(file)
    is_taken = file.is_file() and mark.is_file() and mark.read_text() != short_hash(url)
    if file.is_dir() or (is_taken and not (digest and _fits(file, digest))):
        return root / short_hash(url) / file.name
    return file


def _unpacked(file: Path) -> Path:
    archive = _core.load_archive(file)
    if archive.is_lone_file:
        return file
    tops = {name.partition("/")[0] for name in archive.names()}
    if len(tops) == 1 and file.name not in tops:
        archive.unpack(file.parent)
        return file.with_name(*tops)
    folder = file.with_name(file.stem if file.suffix else f"{file.name}-unpacked")
    folder.mkdir(exist_ok=True)
    archive.unpack(folder)
    return folder
