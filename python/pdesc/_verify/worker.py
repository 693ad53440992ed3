"""The program that a runtime's own Python runs. It needs NumPy and that runtime, and not pdesc.

It imports the module that it is given once, and serves calls to it in a child, so that a crash
costs one call.
"""

from __future__ import annotations

import importlib
import io
import os
import pickle
import signal
import sys
import tempfile
from types import ModuleType
from typing import IO, Any

import numpy as np

_LOG_BYTES = 1 << 16
# How a child ends of its own accord. A runtime that calls exit() uses neither.
_RETIRED, _NO_MORE_CALLS = 100, 101


class _Pickler(pickle.Pickler):
    """The two ends may have different NumPys, which cannot read each other's pickles."""

    def persistent_id(self, value: object) -> bytes | None:
        if not isinstance(value, np.ndarray | np.generic):
            return None
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return buffer.getvalue()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, saved: bytes) -> Any:
        return np.load(io.BytesIO(saved))


def send(stream: IO[bytes], message: object) -> None:
    buffer = io.BytesIO()
    _Pickler(buffer, protocol=4).dump(message)
    stream.write(buffer.tell().to_bytes(8, "little"))
    stream.write(buffer.getbuffer())
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises EOFError once the other end has gone."""
    return _Unpickler(io.BytesIO(stream.read(int.from_bytes(stream.read(8), "little")))).load()


def _serve(module: ModuleType, replies: IO[bytes], log: IO[bytes]) -> int:
    for stream in (1, 2):
        os.dup2(log.fileno(), stream)
    # Paddle's own handler can hang for ever on a damaged heap.
    for crash in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
        signal.signal(crash, signal.SIG_DFL)
    stays = True
    while stays:
        try:
            folder, function, arguments, options, stays, seconds = receive(sys.stdin.buffer)
        except EOFError:
            return _NO_MORE_CALLS
        os.chdir(folder)
        log.seek(0)
        log.truncate()
        signal.alarm(seconds)
        try:
            reply = "done", getattr(module, function)(*arguments, **options)
        except Exception as error:
            reply = "raised", f"{type(error).__name__}: {error}"
        send(replies, reply)
        signal.alarm(0)
    return _RETIRED


def _last_words(status: int, log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES))
    code = os.waitstatus_to_exitcode(status)
    cause = signal.Signals(-code).name if code < 0 else f"exit status {code}"
    ending = "ran out of time" if code == -signal.SIGALRM else f"died with {cause}"
    return f"{ending}\n{log.read().decode(errors='replace')}"


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        module = importlib.import_module(sys.argv[1])
    except ImportError as error:
        return send(replies, ("missing", str(error)))
    send(replies, ("done", getattr(module, "VERSION", "")))
    while True:
        with tempfile.TemporaryFile(buffering=0) as log:
            if os.fork() == 0:
                os._exit(_serve(module, replies, log))
            status = os.wait()[1]
            if os.waitstatus_to_exitcode(status) == _NO_MORE_CALLS:
                return None
            if os.waitstatus_to_exitcode(status) != _RETIRED:
                send(replies, ("died", _last_words(status, log)))


if __name__ == "__main__":
    main()
