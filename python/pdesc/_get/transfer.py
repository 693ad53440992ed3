"""One file over HTTP. It gets its name only when it is whole."""

from __future__ import annotations

import gzip
import json
import os
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pdesc._errors import DownloadError, InvalidError, LimitError, MissingDownloadError
from pdesc._get.digest import Digest, short_hash
from pdesc._get.urls import require_url, shown
from pdesc._limits import Limits
from pdesc._small import try_import

if TYPE_CHECKING:
    import requests

_CHUNK_BYTES = 1 << 18
_PROBE_SECONDS = 3
_LONGEST_PAUSE = 30
# Fetched again on resuming, if the server has no other way to say that the file is the same.
_OVERLAP_BYTES = 4096


class _TryAgainError(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


class _Partial:
    """The hidden start of a file, with what the server said of the whole."""

    def __init__(self, url: str, folder: Path) -> None:
        self.path = folder / f".partial-{short_hash(url)}"
        self._facts = self.path.with_suffix(".json")
        self.version: str | None = None
        self.total: int | None = None
        try:
            self.version, self.total = json.loads(self._facts.read_text())
        except (FileNotFoundError, ValueError):
            self.discard()

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def resume_from(self) -> int:
        if self.total is None or self.size == 0:
            return 0
        return self.size - (0 if self.version else min(_OVERLAP_BYTES, self.size // 2 + 1))

    def begin(self, response: requests.Response) -> None:
        self.discard()
        # A range would count the encoded bytes.
        is_plain = response.headers.get("Content-Encoding", "identity") == "identity"
        length = response.headers.get("Content-Length", "")
        self.version = _version_in(response)
        self.total = int(length) if is_plain and length.isdecimal() else None
        self._facts.write_text(json.dumps([self.version, self.total]))

    def continues_with(self, response: requests.Response, start: int) -> bool:
        found = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if not found or (int(found[1]), int(found[2])) != (start, self.total) or start == 0:
            return False
        with self.path.open("rb") as file:
            file.seek(start)
            overlap = file.read()
        is_same_version = _version_in(response) in (self.version, None)
        return is_same_version and (not overlap or response.raw.read(len(overlap), True) == overlap)

    def discard(self) -> None:
        self.version = self.total = None
        self._facts.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def _version_in(response: requests.Response) -> str | None:
    tag = response.headers.get("ETag", "W/")
    return None if tag.startswith("W/") else tag


def _cause_of(error: BaseException) -> str:
    """The innermost, since the outer ones quote the URL and a pool of connections."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, TimeoutError):
        return "the server did not answer in time"
    if type(error).__name__ == "IncompleteRead":
        return "the connection was closed early"
    return re.sub(
        r"\w+://\S+", lambda url: shown(url[0]), getattr(error, "strerror", "") or str(error)
    )


@dataclass(frozen=True)
class Transfer:
    """`retries` are further tries in a row that bring nothing new."""

    timeout: float = 30
    retries: int = 3
    proxy: str | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if (
            not isinstance(self.timeout, int | float)
            or not 0 < self.timeout < 1e6
            or self.retries < 0
        ):
            raise InvalidError(
                "the timeout must be a number of seconds above 0, and retries from 0 up"
            )

    def _request(self, method: str, url: str, timeout: float, **headers: str) -> requests.Response:
        response: requests.Response = try_import("requests").request(
            method,
            url,
            headers={"Accept-Encoding": "identity", **headers},
            proxies=self.proxy and {"http": self.proxy, "https": self.proxy},
            timeout=timeout,
            stream=True,
            allow_redirects=method == "GET",
        )
        return response

    def require_answer(self, url: str) -> None:
        """Any at all, and soon."""
        try:
            self._request("HEAD", url, min(self.timeout, _PROBE_SECONDS)).close()
        except (OSError, ValueError) as error:
            raise DownloadError(f"{shown(url)}: {_cause_of(error)}") from None

    def fetch(self, url: str, target: Path, digest: Digest | None = None, label: str = "") -> None:
        """The caller holds the lock of the target's folder."""
        require_url(url)
        requests, urllib3 = try_import("requests"), try_import("urllib3")
        partial = _Partial(url, target.parent)
        failures, furthest = 0, partial.size
        while True:
            try:
                self._attempt(url, partial, label or target.name)
                break
            except (requests.exceptions.SSLError, requests.TooManyRedirects, ValueError) as error:
                raise DownloadError(f"{shown(url)}: {_cause_of(error)}") from None
            except (
                _TryAgainError,
                requests.RequestException,
                urllib3.exceptions.HTTPError,
            ) as error:
                has_gained = partial.total is not None and partial.size > furthest
                failures, furthest = 0 if has_gained else failures + 1, max(furthest, partial.size)
                if failures > self.retries or self.retries == 0:
                    raise DownloadError(f"{shown(url)}: {_cause_of(error)}") from None
                pause = max(0.125 * 2 ** min(failures, 8), getattr(error, "pause", 0))
            time.sleep(min(pause, _LONGEST_PAUSE))
        if digest and (found := digest.of(partial.path)) != digest.value:
            partial.discard()
            raise DownloadError(
                f"{shown(url)}: its {digest.algorithm} is {found}, not {digest.value}"
            )
        partial.path.replace(target)
        partial.discard()

    def _attempt(self, url: str, partial: _Partial, label: str) -> None:
        start = partial.resume_from()
        headers = {"Range": f"bytes={start}-"} if start else {}
        headers |= {"If-Range": partial.version} if start and partial.version else {}
        with self._request("GET", url, self.timeout, **headers) as response:
            status = response.status_code
            if status == 200:
                partial.begin(response)
            elif not start or status not in (206, 416):
                raise _refusal(url, response)
            elif status == 416 or not partial.continues_with(response, start):
                partial.discard()
                return self._attempt(url, partial, label)
            self._receive(url, response, partial, label)
            is_framed = "Content-Encoding" in response.headers or response.raw.chunked
        if partial.total is None and not is_framed:
            self._confirm_size(url, partial)
        if partial.total not in (None, partial.size):
            raise _TryAgainError("the server sent only a part")

    def _confirm_size(self, url: str, partial: _Partial) -> None:
        """With no length, the end of the file looks the same as a broken connection."""
        with self._request("GET", url, self.timeout, Range=f"bytes={partial.size}-") as response:
            chunks = response.iter_content(_CHUNK_BYTES)
            if response.status_code == 206 or (
                response.status_code == 200 and not _has_size(chunks, partial.size)
            ):
                partial.discard()
                raise _TryAgainError("the server gave no length, and then another size")

    def _receive(
        self, url: str, response: requests.Response, partial: _Partial, label: str
    ) -> None:
        bar = try_import("tqdm").tqdm(
            desc=label,
            total=partial.total,
            initial=partial.size,
            unit="B",
            unit_scale=True,
            unit_divisor=1024,
            leave=False,
            disable=None if self.progress is None else not self.progress,
        )
        most = Limits.max_unpacked_bytes
        with bar, partial.path.open("ab") as file:
            for chunk in _decoded(response):
                if max(file.tell(), partial.total or 0) > most:
                    partial.discard()
                    raise LimitError(f"{shown(url)}: it is past the limit of {most >> 30} GiB")
                bar.update(file.write(chunk))
            file.flush()
            os.fsync(file.fileno())


def _has_size(chunks: Iterable[bytes], size: int) -> bool:
    for chunk in chunks:
        if (size := size - len(chunk)) < 0:
            return False
    return size == 0


def _decoded(response: requests.Response) -> Iterator[bytes]:
    """urllib3 would take a gzip stream that is cut short for a whole one."""
    is_gzip = response.headers.get("Content-Encoding") in ("gzip", "x-gzip")
    if not is_gzip:
        yield from iter(lambda: response.raw.read1(_CHUNK_BYTES, decode_content=True), b"")
        return
    try:
        with gzip.GzipFile(fileobj=response.raw) as stream:
            yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise _TryAgainError(str(error)) from None


def _refusal(url: str, response: requests.Response) -> Exception:
    status = response.status_code
    answer = f"the server answers {status} {response.reason}".strip()
    if status in (408, 429) or status >= 500:
        asked = response.headers.get("Retry-After", "")
        return _TryAgainError(answer, float(asked) if asked.isdecimal() else 0)
    # Hugging Face says 401 for a repository that it does not have.
    kind = MissingDownloadError if status in (401, 404, 410) else DownloadError
    return kind(f"{shown(url)}: {answer}")
