"""Getting a model into the cache, where a folder gets its name only when it is whole."""

import os
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import (
    DamagedError,
    DownloadError,
    Error,
    InvalidError,
    MissingDownloadError,
    ModelWarning,
)
from pdesc._files import load
from pdesc._get.contents import require_as_named
from pdesc._get.digest import Digest, short_hash
from pdesc._get.folders import cache_folder, copy_out, locked
from pdesc._get.sources import Source, did_you_mean, in_paddlex_cache, official_name, sources_of
from pdesc._get.transfer import Transfer
from pdesc._get.urls import file_name, is_url, require_url, shown

_PROGRAMS = ("inference.json", "inference.pdmodel")
_SIDE_FILES = ("inference.yml", "inference.pdiparams.info")
_WEIGHTS = "inference.pdiparams"


def get(
    name_or_url: PathLike,
    folder: PathLike | None = None,
    *,
    mirror: str | None = None,
    digest: str | None = None,
    proxy: str | None = None,
    timeout: float = 30,
    retries: int = 3,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Path:
    """Fetches a published model unless it is cached, and gives a path for `pdesc.load`.

    That is in the cache, or else in `folder`, which gets a copy of its files. `mirror` is
    "huggingface", "aistudio", "modelscope", "bos" or a URL; by default they are tried in turn.
    `digest` is that of the archive or the file. `progress` is shown on a terminal by default.
    """
    asked = os.fspath(name_or_url).strip()
    transfer = Transfer(timeout, retries, proxy, progress)
    wanted = None if digest is None else Digest.parse(digest)
    if is_url(asked) and mirror:
        raise InvalidError("a mirror is for a name, and not for a URL")
    path = (
        _by_url(asked, wanted, transfer)
        if is_url(asked)
        else _by_name(official_name(asked), mirror, wanted, transfer)
    )
    if folder is None:
        return path
    folder = Path(folder).expanduser()
    copy_out(path, folder, overwrite)
    return folder if path.is_dir() else folder / path.name


def _cached(entry: Path, fill: Callable[[Path], Path]) -> Path:
    """`fill` gets a folder to work in, which keeps a broken transfer, and gives what it made."""
    work = entry.with_name(f".{entry.name}.work")
    if not entry.exists():
        with locked(work):
            try:
                if not entry.exists():
                    fill(work).rename(entry)
            finally:
                for left in work.iterdir():
                    if entry.exists() or not left.name.startswith(".partial-"):
                        shutil.rmtree(left) if left.is_dir() else left.unlink()
                with suppress(OSError):
                    work.rmdir()
    return entry


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _as_of_url(error: Error, path: Path, url: str) -> Error:
    return type(error)(str(error).replace(str(path), shown(url).rstrip("/")))


def _fetch_unpacked(url: str, digest: Digest | None, transfer: Transfer, work: Path) -> Path:
    """A folder of the archive's files, without the folders around them, or of the one file."""
    file = work / f"whole-{file_name(url)}"
    transfer.fetch(url, file, digest, label=file_name(url))
    made = _emptied(work / "made")
    try:
        if not _core.is_archive(file) or file.suffix == ".npz":
            require_as_named(file)
            file.rename(made / file_name(url))
            return made
        _core.load_archive(file).unpack(made)
    except Error as error:
        raise _as_of_url(error, file, url) from None
    while len(inside := list(made.iterdir())) == 1 and inside[0].is_dir():
        made = inside[0]
    if not inside:
        raise DownloadError(f"{shown(url)}: the archive holds no file")
    return made


def _by_url(url: str, digest: Digest | None, transfer: Transfer) -> Path:
    require_url(url)
    entry = cache_folder() / "downloads" / short_hash(url, digest)
    inside = list(
        _cached(entry, lambda work: _fetch_unpacked(url, digest, transfer, work)).iterdir()
    )
    return inside[0] if len(inside) == 1 else entry


def _fetch_loose(url: str, transfer: Transfer, work: Path) -> Path:
    """Only the weights are long enough to resume, and they come last. So all are of one version."""
    made = _emptied(work / "made")

    def fetch(name: str) -> None:
        transfer.fetch(url + name, work / name)
        (work / name).rename(made / name)

    try:
        fetch(_PROGRAMS[0])
    except MissingDownloadError:
        fetch(_PROGRAMS[1])
    for name in _SIDE_FILES:
        with suppress(MissingDownloadError):
            fetch(name)
    fetch(_WEIGHTS)
    return made


def _fault_in(folder: Path) -> Error | None:
    """An inference model must open with its weights. A few official ones are of other kinds."""
    files = [file for file in sorted(folder.rglob("*")) if not file.name.startswith(".")]
    models = {
        file.parent for file in files if file.name in _PROGRAMS or file.suffix == ".pdiparams"
    }
    if not models and not any(
        file.suffix in (".pdparams", ".safetensors", ".onnx") for file in files
    ):
        return DownloadError(f"{folder}: it holds no model")
    try:
        for model in sorted(models):
            programs = [model / name for name in _PROGRAMS if (model / name).exists()]
            len(load(programs[0] if programs else model, call_stacks=False).weights)
    except Error as error:
        return error if str(folder) in str(error) else DownloadError(f"{folder}: {error}")
    return None


def _by_name(name: str, mirror: str | None, digest: Digest | None, transfer: Transfer) -> Path:
    sources = sources_of(name, mirror)
    if digest:  # It says nothing of loose files, or of a folder in a cache.
        sources = [source for source in sources if source.is_archive]
        if not sources:
            raise InvalidError(f"a digest is that of an archive, and {mirror} has loose files")
    # The official sources hold the same, and another may not.
    own = mirror if mirror and is_url(mirror) else None
    entry = (
        cache_folder() / "models" / (f"{name}-{short_hash(own, digest)}" if own or digest else name)
    )
    if entry.exists() and (fault := _fault_in(entry)):
        raise DamagedError(f"{fault}; remove {entry} to fetch it again")
    if not (own or digest or entry.exists()) and (theirs := in_paddlex_cache(name)).is_dir():
        if not (fault := _fault_in(theirs)):
            return theirs
        warnings.warn(f"PaddleX's copy is not used: {fault}", ModelWarning, stacklevel=3)
    return _cached(entry, lambda work: _from_any(name, sources, digest, transfer, work))


def _from_any(
    name: str, sources: list[Source], digest: Digest | None, transfer: Transfer, work: Path
) -> Path:
    failures: list[Error] = []
    has_choice = len({source.label for source in sources}) > 1
    for source in sources:
        try:
            if has_choice:
                transfer.require_answer(source.url)
            made = (
                _fetch_unpacked(source.url, digest, transfer, work)
                if source.is_archive
                else _fetch_loose(source.url, transfer, work)
            )
        except (DownloadError, InvalidError) as error:
            failures.append(error)
            continue
        if not (fault := _fault_in(made)):
            return made
        failures.append(_as_of_url(fault, made, source.url))
    is_unknown = all(isinstance(failure, MissingDownloadError) for failure in failures)
    kind = MissingDownloadError if is_unknown else DownloadError
    causes = "".join(f"\n  {failure}" for failure in failures)
    raise kind(f"{name!r} could not be fetched{did_you_mean(name)}{causes}")
