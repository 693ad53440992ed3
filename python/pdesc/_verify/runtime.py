"""A real runtime, in a process of its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pdesc._aliases import Array, PathLike
from pdesc._errors import NotFoundError, RunError
from pdesc._verify import worker

Feed = Mapping[str, Array]

# Each is also the name of the extra that installs it.
RUNTIMES = ("paddle", "openvino", "onnxruntime", "paddle-lite")

_LINES_SHOWN = 3
_PLACE = re.compile(r"Exception from \S+:")
_CAUSE = re.compile(r"Error|[Cc]heck|[Ff]ail|[Uu]nsupported|not support|[Ee]xception|^\[F ")


def _gist(report: str, has_died: bool) -> str:
    """How it ended, and the lines of a long log that are likeliest to say why."""
    ending, *log = (line.strip() for line in report.splitlines() if line.strip())
    log = [line for line in log if not _PLACE.fullmatch(line)]
    causes = [line for line in log if _CAUSE.search(line)] or ([] if has_died else log)
    return "\n  ".join(line[:400] for line in (ending, *causes[-_LINES_SHOWN:]))


class Worker:
    """Calls the functions of a module under some Python. It starts at the first call."""

    def __init__(
        self, module: str, python: PathLike | None = None, settings: Mapping[str, str] = {}
    ) -> None:
        self.python = os.fspath(python or sys.executable)
        self.version = ""
        self.seconds = 3600
        """That one call may take."""
        self.is_staying = False
        """Whether the next call goes to a child that has served another."""
        self._module = module
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()

    def _advice(self) -> str:
        return ""

    def _start(self) -> subprocess.Popen[bytes]:
        # CI=true turns OpenVINO's telemetry off.
        settings = {**os.environ, "CI": "true", "GLOG_minloglevel": "2", **self._settings}
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    [self.python, worker.__file__, self._module],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=settings,
                )
            except OSError as error:
                raise NotFoundError(f"cannot start {self.python}: {error.strerror}") from None
            assert process.stdout
            try:
                outcome, text = worker.receive(process.stdout)
            except EOFError:
                log.seek(0)
                lines = log.read().decode(errors="replace").splitlines()
                outcome, text = "missing", lines[-1] if lines else "it ended without a word"
        if outcome != "done":
            process.communicate()
            raise NotFoundError(f"{self.python} cannot load the runtime: {text}{self._advice()}")
        self.version = text
        return process

    def start(self) -> str:
        """Gives the runtime's name and version."""
        self._process = self._process or self._start()
        return self.version

    def call(self, function: str, *arguments: object, stay: bool = False, **options: object) -> Any:
        """With `stay`, the next call goes to the same child, which is faster and less safe."""
        self.start()
        process = self._process
        assert process and process.stdin and process.stdout
        worker.send(process.stdin, (os.getcwd(), function, arguments, options, stay, self.seconds))
        outcome, value = worker.receive(process.stdout)
        self.is_staying = stay and outcome != "died"
        if outcome == "done":
            return value
        verb = "raised " if outcome == "raised" else ""
        raise RunError(f"{self.version or self._module} {verb}{_gist(value, outcome == 'died')}")

    def retire(self) -> None:
        """Gives the next call a new child."""
        if self.is_staying:
            self.call("__dir__")


class Runtime(Worker):
    """One of `RUNTIMES`, as some Python has it installed."""

    def __init__(
        self, name: str, python: PathLike | None = None, settings: Mapping[str, str] = {}
    ) -> None:
        if name not in RUNTIMES:
            raise NotFoundError(f"unknown runtime {name!r}; the runtimes are {', '.join(RUNTIMES)}")
        super().__init__("in_" + name.replace("-", "_"), python, settings)
        self.name = name

    def _advice(self) -> str:
        install = f'pip install ".[{self.name}]"'
        return f"; install it with `{install}` in pdesc's checkout, or name a Python that has it"

    def run(self, path: PathLike, feeds: Sequence[Feed], **options: Any) -> list[list[Array]]:
        """The outputs for each feed. The weights are in the .pdiparams beside the program."""
        outputs: list[list[Array]] = self.call(
            "run", str(Path(path)), [dict(feed) for feed in feeds], **options
        )
        return outputs
