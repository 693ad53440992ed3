"""What the analyses and the edits give back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, overload

from pdesc._errors import WrongIndexError

Verdict = Literal["incompatible", "no known obstacle", "unknown"]
DifferenceKind = Literal["interface", "op", "attribute", "shape", "weight"]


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
