"""A model that Paddle can run, with inputs for it and a way to see its inner tensors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from helpers import EXPECTED, corpus_program, pdesc_json
from interop.models import FEEDS, network
from interop.runtimes import PADDLE2, PADDLE3
from pdesc._verify.inputs import picture, writing

# One needs a library for its custom op, and one was optimised by Paddle-Lite for itself.
CANNOT_RUN = {"custom-op-gap", "lite-unittest-v2.4"}
RUNNABLE = [
    name for name, facts in EXPECTED.items() if "weights" in facts and name not in CANNOT_RUN
]


@dataclass
class Subject:
    path: Path
    feed: dict
    weights: str | None = "model.pdiparams"

    @property
    def is_pir(self):
        return self.path.suffix == ".json"

    @property
    def paddle(self):
        return PADDLE3 if self.is_pir else PADDLE2

    def shapes(self):
        return [f"{name}={','.join(map(str, array.shape))}" for name, array in self.feed.items()]

    def inner_names(self):
        """Of the tensors of block 0 that one op writes and another reads."""
        facts = pdesc_json("inspect", self.path, "--ops", "--vars")
        tensors = {
            v["name"]
            for v in facts["variables"]
            if v["kind"] == "LOD_TENSOR" and not v["persistable"]
        }
        ops = [op for op in facts["ops"] if op["block"] == 0 and op["type"] != "builtin.parameter"]
        read = {name for op in ops for names in op["inputs"].values() for name in names}
        written = [name for op in ops for names in op["outputs"].values() for name in names]
        return [
            name
            for name in dict.fromkeys(written)
            if name in read & tensors and name not in self.feed
        ]

    def tensors(self, names, only_shapes=False):
        if not self.is_pir:
            return PADDLE2.call(
                "delegate",
                "tensors",
                "of_legacy",
                str(self.path),
                self.weights,
                self.feed,
                names,
                only_shapes,
            )
        ops = pdesc_json("inspect", self.path, "--ops")["ops"]
        places = {
            found[0]: (op["index"], int(slot))
            for op in ops
            for slot, found in op["outputs"].items()
        }
        return PADDLE3.call(
            "delegate",
            "tensors",
            "of_pir",
            str(self.path),
            self.feed,
            [places[n] for n in names],
            only_shapes,
        )


def input_for(tensor):
    shape = [dim if dim > 0 else 2 if axis == 0 else 96 for axis, dim in enumerate(tensor["shape"])]
    if tensor["dtype"] != "float32":
        return np.full(shape, 2, tensor["dtype"])
    if len(shape) == 4:
        return picture(0, shape[0], *shape[2:], shape[1])
    return np.random.default_rng(0).uniform(0.5, 1.5, shape).astype("float32")


def subject(name):
    if name in FEEDS:
        return Subject(network(name), FEEDS[name](0)[1])
    feed = {tensor["name"]: input_for(tensor) for tensor in EXPECTED[name]["inputs"]}
    if name == "ppocr-v3-det":
        feed = {"x": writing(0, 2, 96, 96)}
    return Subject(corpus_program(name), feed, EXPECTED[name]["weights"]["file"])
