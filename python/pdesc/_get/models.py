"""Getting a model into the cache, where a folder gets its name only when it is whole."""

import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pdesc import _core
from pdesc._aliases import PathLike
from pdesc._errors import DownloadError, Error, InvalidError, MissingDownloadError, ModelWarning
from pdesc._files import load
from pdesc._get.digest import Digest, short_hash
from pdesc._get.folders import cache_folder, copy_out, locked
from pdesc._get.sources import Source, did_you_mean, in_paddlex_cache, official_name, sources_of
from pdesc._get.transfer import Transfer
from pdesc._get.urls import file_name, is_url, require_url, shown

_PROGRAMS = ("inference.json", "inference.pdmodel")
_SIDE_FILES = ("inference.yml", "inference.pdiparams.info")
_WEIGHTS = "inference.pdiparams"


def get(
    name_or_url: str,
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
    asked = name_or_url.strip()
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
    copy_out(path, Path(folder), overwrite)
    return Path(folder) if path.is_dir() else Path(folder, path.name)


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
        if not _core.is_archive(file):
            if _core.is_stand_in(file):
                raise DownloadError(f"{file}: the file is {_core.identify(file)}")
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
    try:
        _require_whole(made)
    except Error as error:
        raise _as_of_url(error, made, url) from None
    return made


def _require_whole(folder: Path) -> None:
    len(load(folder, call_stacks=False).weights)


def _by_name(name: str, mirror: str | None, digest: Digest | None, transfer: Transfer) -> Path:
    sources = sources_of(name, mirror)
    entry = cache_folder() / "models" / name
    if digest:  # It says nothing of loose files, or of a folder in a cache.
        sources = [source for source in sources if source.is_archive]
        entry = entry.with_name(f"{name}-{short_hash(digest)}")
        if not sources:
            raise InvalidError(f"a digest is that of an archive, and {mirror} has loose files")
    elif not entry.exists() and (theirs := in_paddlex_cache(name)).is_dir():
        try:
            _require_whole(theirs)
            return theirs
        except Error as error:
            warnings.warn(f"PaddleX's copy is not used: {error}", ModelWarning, stacklevel=3)
    return _cached(entry, lambda work: _from_any(name, sources, digest, transfer, work))


def _from_any(
    name: str, sources: list[Source], digest: Digest | None, transfer: Transfer, work: Path
) -> Path:
    failures: list[Error] = []
    has_choice = len({source.label for source in sources}) > 1
    for source in sources:
        try:
            if has_choice and not transfer.reaches(source.url):
                raise DownloadError(f"{shown(source.url)}: the server cannot be reached")
            if source.is_archive:
                return _fetch_unpacked(source.url, digest, transfer, work)
            return _fetch_loose(source.url, transfer, work)
        except (DownloadError, InvalidError) as error:
            failures.append(error)
    is_unknown = all(isinstance(failure, MissingDownloadError) for failure in failures)
    kind = MissingDownloadError if is_unknown else DownloadError
    causes = "".join(f"\n  {failure}" for failure in failures)
    raise kind(f"{name!r} could not be fetched{did_you_mean(name)}{causes}")
