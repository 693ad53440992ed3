"""A server may answer 200 with something other than the file."""

from pathlib import Path

from pdesc import _core
from pdesc._errors import DownloadError

_PAGES = (".htm", ".html", ".xml")
_ARCHIVES = (".tar", ".tgz", ".zip")
_CHECKPOINTS = (".pdparams", ".pdopt")


def require_as_named(file: Path) -> None:
    """Raises if it is an error page, or plainly not what its ending says."""
    ending = ".tgz" if file.name.lower().endswith(".tar.gz") else file.suffix.lower()
    kind = _core.kind_of(file)
    if (
        (kind == "stand-in" and ending not in _PAGES)
        or (kind in ("text", "other") and ending in _ARCHIVES)
        or (kind == "text" and ending in _CHECKPOINTS)
    ):
        raise DownloadError(f"{file}: the file is {_core.identify(file)}")
