"""Imports a runtime once, then serves each call in a child, so that a crash costs one call."""

import importlib
import os
import signal
import sys
import tempfile
import traceback

from interop import channel


def serve(module, request, replies, log):
    folder, function, arguments, options = request
    os.chdir(folder)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    signal.alarm(600)
    try:
        reply = True, getattr(module, function)(*arguments, **options)
    except Exception:
        reply = False, traceback.format_exc()[-3000:]
    channel.send(replies, reply)
    os._exit(0)


def main():
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    module = importlib.import_module(sys.argv[1])
    while sys.stdin.buffer.peek(1):
        request = channel.receive(sys.stdin.buffer)
        with tempfile.TemporaryFile() as log:
            if os.fork() == 0:
                serve(module, request, replies, log)
            if status := os.wait()[1]:
                log.seek(0)
                channel.send(
                    replies, (False, f"died ({status}): {log.read()[-2000:].decode('latin-1')}")
                )


if __name__ == "__main__":
    main()
