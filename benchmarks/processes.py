"""Timing whole commands."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

OUT = Path("out")  # Emptied before each run.


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    mebibytes: float


def _run(command: Command, statuses: Sequence[int]) -> float:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    os.sync()
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    elapsed = time.perf_counter() - start
    if result.returncode not in statuses:
        raise RuntimeError(f"{' '.join(map(str, command))}: {result.stderr.decode()[-600:]}")
    return elapsed * 1000


def measure(*commands: Command, rounds: int, statuses: Sequence[int] = (0,)) -> list[Cost]:
    """The median time of each, taken in turns, and its peak memory in a run that warms caches."""
    peaks = []
    for command in commands:
        # A child of this process would count this process's memory as its own.
        _run(["time", "--quiet", "--format=%M", "--output=peak", *command], statuses)
        peaks.append(int(Path("peak").read_text()) / 1024)
    times = [[_run(command, statuses) for command in commands] for _ in range(rounds)]
    return list(map(Cost, map(statistics.median, zip(*times, strict=True)), peaks))
