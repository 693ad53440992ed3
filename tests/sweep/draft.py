"""One small program as it is being drawn, with inputs of two sizes for it."""

import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helpers import record
from sweep.tool import Unfit, ask, entries

TYPE_CODES = {
    "bool": 0,
    "int32": 2,
    "int64": 3,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
    "int8": 21,
}
# These go round as a recipe is drawn again and again. Their lengths have no common factor.
PIR_VERSIONS = (4, None, 4, None, 1)
RANKS = (4, 3, 2, 1, 0, 5, 4, 3, 2, 6, 1)


class Open(NamedTuple):
    """A size that the program leaves open, as it is in each of the two runs."""

    first: int
    second: int


def at(size, run):
    return size[run] if isinstance(size, Open) else size


def least(size):
    return min(at(size, 0), at(size, 1))


@dataclass
class Tensor:
    name: str
    dtype: str
    shape: list


class Draft(random.Random):
    def __init__(self, seed, turn, dtypes, has_pir=True):
        super().__init__(seed)
        self.pir_version = PIR_VERSIONS[turn % len(PIR_VERSIONS)] if has_pir else None
        self.rank = RANKS[turn % len(RANKS)] if self.chance(0.9) else self.choice((*RANKS, 7))
        usual = [t for t in ("float32", "int64", "int32") if t in dtypes] or dtypes
        others = [t for t in TYPE_CODES if t in dtypes]
        self.dtype = usual[0] if turn % 3 else self.choice(usual + others)
        self.is_dynamic = self.chance(0.4)
        self.is_terse = not self.pir_version and self.chance(0.25)
        self.values = self.choice(["any", "any", "positive", "edges"])
        self.feeds = ({}, {})
        self.weights = {}
        self.lines = []
        self._numbers = np.random.default_rng(self.getrandbits(64))
        ask("begin", pir_version=self.pir_version)

    def chance(self, share):
        return self.random() < share

    def size(self, low=1, high=5, step=1):
        first, second = (self.randrange(low, high + 1, step) for _ in range(2))
        return Open(first, second) if self.is_dynamic and self.chance(0.6) else first

    def shape(self, rank=None):
        rank = self.rank if rank is None else rank
        high = 6 if rank < 4 else 4 if rank < 6 else 3
        return [self.size(1 if self.chance(0.3) else 2, high) for _ in range(rank)]

    def axis(self, rank):
        return self.randrange(-rank, rank) if rank else self.choice([0, -1])

    def axes(self, rank, count=None):
        picked = self.sample(
            range(rank), self.randint(min(rank, 1), rank) if count is None else count
        )
        if self.chance(0.7):
            picked.sort()
        return [axis - rank if self.chance(0.25) else axis for axis in picked]

    def _array(self, shape, dtype, values):
        numbers = self._numbers
        if isinstance(values, tuple):
            return (numbers.integers if "int" in dtype else numbers.uniform)(*values, shape)
        if dtype == "bool":
            return numbers.random(shape) < 0.5
        if values == "distinct":
            count = int(np.prod(shape))
            return (numbers.permutation(count) - (dtype != "uint8") * count // 2).reshape(shape)
        if "int" in dtype:
            small = numbers.integers(1, 10, shape)
            if values == "edges" and dtype in ("int32", "int64"):  # No float32 holds these.
                small = small + numbers.integers(0, 2, shape) * 2**24
            signs = (
                1 if values == "positive" or dtype == "uint8" else numbers.choice([-1, 1], shape)
            )
            return small * signs
        if values == "edges":
            return numbers.choice([0, 1e-9, 0.1, 0.5, 1, 1.5, 2.5, 3, -0.5, -1, -2.5, 7], shape)
        return (
            numbers.uniform(0.3, 3, shape) if values == "positive" else numbers.normal(0, 2, shape)
        )

    def tensor(self, shape, dtype=None, values=None, weight=False):
        """`values` is a kind, a range, or a function of the run."""
        dtype, name = dtype or self.dtype, f"in{len(self.feeds[0]) + len(self.weights)}"
        weight = weight and not any(isinstance(size, Open) for size in shape)
        for run, feed in enumerate([self.weights] if weight else self.feeds):
            sizes = [at(size, run) for size in shape]
            made = (
                values(run)
                if callable(values)
                else self._array(sizes, dtype, values or self.values)
            )
            feed[name] = np.array(made).astype(dtype).reshape(sizes)
        shown = ",".join(f"{s[0]}|{s[1]}" if isinstance(s, Open) else str(s) for s in shape)
        given = f" = {feed[name].tolist()}" if callable(values) and feed[name].size < 9 else ""
        self.lines.append(f"{name}: {'weight ' * weight}{dtype}[{shown}]{given}")
        declared = [-1 if isinstance(size, Open) else size for size in shape]
        return Tensor(**ask("input", name=name, dtype=dtype, shape=declared, is_weight=weight))

    def weight(self, *shape, values="any"):
        return self.tensor(shape, values=values, weight=self.chance(0.9))

    def holding(self, value, dtype):
        """An input that has this value in both runs."""
        return self.tensor(np.shape(value), dtype, lambda _: value)

    def _at_run_time(self, param, value):
        if "FLOAT" in param["type"]:
            return self.holding(value if self.chance(0.3) else [value], self.dtype)
        dtype = self.choice(["int32", "int64"])
        if not isinstance(value, list):
            return self.holding(value if self.chance(0.3) else [value], dtype)
        value = [max(min(item, 2**31 - 1), 1 - 2**31) for item in value]
        if self.chance(0.4):
            return self.holding(value, dtype)
        is_scalar = self.chance(0.5)
        return [self.holding(item if is_scalar else [item], dtype) for item in value]

    def add(self, op, spelling=None, run_time=0, **args):
        """Gives its results by name, the first under "". Each attribute that the dialect can take
        as a tensor is one, with the chance `run_time`."""
        for param in entries()[op]["params"]:
            value = args.get(param["name"])
            can_wait = param["operand_of"] if self.pir_version else param["has_slot"]
            is_numbers = isinstance(value, int | float) or (
                isinstance(value, list) and value and not isinstance(value[0], Tensor)
            )
            if can_wait and is_numbers and self.chance(run_time):
                args[param["name"]] = self._at_run_time(param, value)
        sent = {name: _sent(value) for name, value in args.items() if value is not None}
        shown = (
            f"{k}={v.get('tensor', v.get('tensors')) if isinstance(v, dict) else v}"
            for k, v in sent.items()
        )
        self.lines.append(f"{spelling or op}({', '.join(shown)})".replace("'", ""))
        results = ask("add", op=op, args=sent, spelling=spelling, terse=self.is_terse)
        return {name: [Tensor(**one) for one in tensors] for name, tensors in results.items()}

    def op(self, op, x=None, /, **args):
        """Its first result."""
        return self.add(op, **({"X": x} if x else {}), **args)[""][0]

    def label(self):
        dialect = f"PIR {self.pir_version}" if self.pir_version else "legacy"
        return f"{dialect}{', terse' * self.is_terse}: {'; '.join(self.lines)}"

    def save(self, outputs, folder):
        if not outputs:
            raise Unfit("it has no results")
        path = folder / ("model.json" if self.pir_version else "model.pdmodel")
        ask("save", outputs=[tensor.name for tensor in outputs], path=str(path))
        records = (
            record(array.shape, array.tobytes(), TYPE_CODES[array.dtype.name])
            for _, array in sorted(self.weights.items())
        )
        path.with_suffix(".pdiparams").unlink(missing_ok=True)
        if self.weights:
            path.with_suffix(".pdiparams").write_bytes(b"".join(records))
        return path


def _sent(value):
    if isinstance(value, Tensor):
        return {"tensor": value.name}
    if isinstance(value, list) and value and isinstance(value[0], Tensor):
        return {"tensors": [tensor.name for tensor in value]}
    return value
