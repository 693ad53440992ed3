"""What a URL means for a message and for a file's name."""

import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from pdesc._errors import InvalidError


def is_url(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def require_url(url: str) -> None:
    with suppress(ValueError):
        if is_url(url) and urlsplit(url).hostname:
            return
    raise InvalidError(f"{shown(url)!r} is not an http:// or https:// URL")


def shown(url: str) -> str:
    """Without a password or a query, which may be a secret."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0])


def file_name(url: str) -> str:
    """The last part of its path, as a name that is neither hidden nor a path."""
    name = re.split(r"[/\\]", unquote(urlsplit(url).path).rstrip("/"))[-1]
    name = "".join(c if c.isprintable() else "_" for c in name)
    return name.encode()[-200:].decode(errors="ignore").lstrip(".") or "download"
