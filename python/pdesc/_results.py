"""What the analyses and the edits give back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, overload

from pdesc._errors import WrongIndexError

Verdict = Literal["incompatible", "no known obstacle", "unknown"]
DifferenceKind = Literal["interface", "op", "attribute", "shape", "weight"]


def printable(text: str) -> str:
    """With what a terminal would obey, but for line breaks, spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@dataclass(frozen=True)
class Finding:
    """One fault, or one thing worth knowing. `op` is a position in `block`."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    advice: str
    block: int | None
    op: int | None
    variable: str | None
    count: int  # How often the same thing was found.
    mendable: bool | None  # For an obstacle to a target: whether `convert` removes it.

    def __str__(self) -> str:
        return f"{self.severity}: {self.message} [{self.code}]"


@dataclass(frozen=True)
class Findings(Sequence[Finding]):
    """Every finding, errors first. There is a `verdict` only for a target."""

    all: tuple[Finding, ...]
    verdict: Verdict | None = None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        """Whether none is an error."""
        return not self.errors

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | Sequence[Finding]:
        if isinstance(index, int) and not -len(self) <= index < len(self):
            raise WrongIndexError(f"there is no finding {index}")
        return self.all[index]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.all)

    def __len__(self) -> int:
        return len(self.all)

    def __str__(self) -> str:
        return "\n".join(map(str, self)) or "no findings"


@dataclass(frozen=True)
class Summary:
    """Counts over all blocks. Weights are as the program declares them."""

    op_types: dict[str, int]
    ops: int
    variables: int
    weights: int
    parameters: int
    weight_bytes: int
    call_stack_bytes: int
    op_bytes: int
    variable_bytes: int


@dataclass(frozen=True)
class Cost:
    parameters: int
    weight_bytes: int
    multiply_accumulates: int


@dataclass(frozen=True)
class Costs:
    """The last two count, by type, the ops that are left out."""

    by_op_type: dict[str, Cost]
    multiply_accumulates: int
    assumes_batch_of_one: bool
    of_unknown_size: dict[str, int]
    without_rule: dict[str, int]


@dataclass(frozen=True)
class Difference:
    kind: DifferenceKind
    message: str
    count: int
    largest: float | None  # For the values of a weight.

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Report:
    """What an edit did, in sentences."""

    changes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class SaveReport:
    written: list[Path]  # The program first.
    unchanged: list[Path]  # These already held the right bytes.
    removed: list[Path]  # Old weights that would have been taken for the new model's.
    notes: list[str]


@dataclass(frozen=True)
class OutputResult:
    """`error` is the largest difference over the largest value of the first model's output."""

    name: str
    error: float  # Infinite if an integer, an infinity, a NaN, the shape or the type differs.
    mismatch: str | None  # The two types and shapes, if they differ.


@dataclass(frozen=True)
class FirstDifference:
    """A tensor of the first model and the op that wrote it, and likewise for the second."""

    tensor: str
    op_type: str | None
    other_tensor: str | None = None
    other_op_type: str | None = None

    def __str__(self) -> str:
        here = f"{self.tensor!r}" + (f", written by {self.op_type}" if self.op_type else "")
        there = f"; in the second model at {self.other_tensor!r}, by {self.other_op_type}"
        return f"they first differ at {here}{there if self.other_tensor else ''}"


@dataclass(frozen=True)
class Verification:
    """True if the models agree."""

    agree: bool
    outputs: tuple[OutputResult, ...]
    first_difference: FirstDifference | None
    failure: str | None  # Why the second model did not run.
    notes: tuple[str, ...]
    runtimes: tuple[str, str]  # With their versions.
    shapes: dict[str, tuple[int, ...]]  # Of the inputs.
    tolerance: float

    def __bool__(self) -> bool:
        return self.agree

    def __str__(self) -> str:
        fed = ", ".join(f"{name} {list(shape)}" for name, shape in self.shapes.items())
        lines = [f"{' against '.join(self.runtimes)}, on {fed or 'no inputs'}"]
        width = max((len(output.name) for output in self.outputs), default=0)
        for output in self.outputs:
            size = f"error {output.error:.1e}" if output.error < math.inf else "other values"
            mark = "  DIFFERS" if output.error > self.tolerance else ""
            lines.append(f"  {output.name:{width}}  {output.mismatch or size}{mark}")
        lines += [f"note: {note}" for note in self.notes]
        verdict = self.failure or self.first_difference
        lines.append(str(verdict or f"they agree, to a relative {self.tolerance:g}"))
        return printable("\n".join(lines))
