"""Where two models first differ.

Tensors are paired by their values, since names and ops change from one format to another. From an
output that differs, the search goes back until it meets tensors that the other model has too. So a
tensor that the other model merely lacks, as after fusing, is not blamed.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pdesc._aliases import Array
from pdesc._descriptors import Op
from pdesc._errors import RunError
from pdesc._verify.compare import relative_error
from pdesc._verify.runtime import Feed
from pdesc._verify.subject import Subject

_TENSORS_PER_RUN = 128
_GLIMPSE = 64


@dataclass
class _Write:
    name: str
    op_type: str
    sources: list["_Write"]
    order: int
    is_fetchable: bool
    values: Array | None = None


def _kind(op: Op) -> str:
    return op.type.removeprefix("pd_op.")


def _fetch(subject: Subject, feed: Feed, writes: Sequence[_Write], folder: Path) -> None:
    """To the disk, since together they are many times the size of the model."""
    try:
        [arrays] = subject.run([feed], [write.name for write in writes])
    except RunError:
        # Paddle 3 merges equal tensors, and then cannot give both.
        half = len(writes) // 2
        for part in (writes[:half], writes[half:]) if half else ():
            _fetch(subject, feed, part, folder)
        return
    for write, array in zip(writes, arrays, strict=True):
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            np.save(file, array)
        write.values = np.load(file.name, mmap_mode="r" if array.size else None)


class Trace:
    """The tensors of block 0 that depend on the values of the inputs."""

    def __init__(self, subject: Subject, feed: Feed, folder: Path) -> None:
        assert subject.program is not None
        block = subject.program.block(0)
        self.latest = {name: _Write(name, "feed", [], -1, False, feed[name]) for name in feed}
        self.outputs: dict[int, _Write] = {}
        read: set[str] = set()
        for order, op in enumerate(block):
            reads = [var.name for var in op.accesses.reads] if op.sub_blocks else op.input_names
            sources = [self.latest[name] for name in reads if name in self.latest]
            read.update(reads)
            if _kind(op) == "fetch" and sources:
                self.outputs[int(op.attrs.get("col", 0))] = sources[0]
            elif sources and _kind(op) not in ("shape", "shape64"):
                for name in op.output_names:
                    var = block.vars.get(name)
                    is_tensor = var is not None and var.kind == "LOD_TENSOR" and not var.persistable
                    self.latest[name] = _Write(name, op.type, sources, order, is_tensor)
        wanted = [w for name, w in self.latest.items() if w.is_fetchable and name in read]
        for start in range(0, len(wanted), _TENSORS_PER_RUN):
            _fetch(subject, feed, wanted[start : start + _TENSORS_PER_RUN], folder)
        self._by_size: dict[int, list[Array]] = defaultdict(list)
        for write in self.latest.values():
            if write.values is not None:
                self._by_size[write.values.size].append(write.values.reshape(-1))

    def has(self, values: Array, tolerance: float) -> bool:
        flat = values.reshape(-1).astype(float)
        step = max(1, flat.size // _GLIMPSE)
        slack = tolerance * np.abs(flat[np.isfinite(flat)]).max(initial=0)
        return any(
            np.allclose(own[::step], flat[::step], 0, slack, equal_nan=True)
            and relative_error(own.astype(float), flat) <= tolerance
            for own in self._by_size[flat.size]
        )

    def _unmatched(self, start: _Write, other: "Trace", tolerance: float) -> Iterator[_Write]:
        stack, seen = list(start.sources), set()
        while stack:
            write = stack.pop()
            if id(write) in seen or write.order < 0:
                continue
            seen.add(id(write))
            if write.values is not None:
                if other.has(write.values, tolerance):
                    continue
                yield write
            stack += write.sources

    def first_difference(
        self, other: "Trace", columns: Sequence[int], tolerance: float
    ) -> tuple[str, str] | None:
        """The tensor and its op's type, behind the outputs at these positions."""
        ends = [self.outputs[column] for column in columns if column in self.outputs]
        writes = [*ends, *(w for end in ends for w in self._unmatched(end, other, tolerance))]
        first = min(writes, key=lambda write: write.order, default=None)
        return None if first is None else (first.name, first.op_type)
