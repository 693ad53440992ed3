"""A file server on loopback, which can be told to misbehave."""

import hashlib
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers.get("Range")))
        content = server.files.get(self.path)
        fault = server.faults.pop(0) if server.faults and content is not None else None
        if fault == "silence":
            return server.closing.wait()
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        if isinstance(content, str):
            return self.answer(302, b"", {"Location": content})
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        headers = {"ETag": tag} if server.has_tags else {}
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if not (asked and server.has_ranges and self.headers.get("If-Range", tag) == tag):
            return self.answer(200, content, headers, fault)
        if int(asked[1]) >= len(content):
            return self.send_error(416)
        headers["Content-Range"] = f"bytes {asked[1]}-{len(content) - 1}/{len(content)}"
        self.answer(206, content[int(asked[1]) :], headers, fault)

    def answer(self, status, body, headers, fault=None):
        self.send_response(status)
        length = {"Content-Length": len(body)} if self.server.has_lengths else {}
        for name, value in (headers | length | self.server.more_headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if fault == "half" else body)


@contextmanager
def serving():
    """`files` has a path's content, or where it redirects. A request takes one of `faults`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.requests = {}, [], []
        server.has_tags = server.has_ranges = server.has_lengths = True
        server.more_headers = {}
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
