"""What an export folds and fuses, in ONNX Runtime against Paddle."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

import pdesc
from interop.runtimes import ONNXRUNTIME, PADDLE2, assert_agree
from sweep import cases, judge

EVERY = int(os.environ.get("PDESC_EVERY", "17"))
pytestmark = pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")


@pytest.fixture(autouse=True)
def runtimes():
    ONNXRUNTIME.require()


def is_clean(model):
    """It is lowered on the way, so that counts too."""
    lowered = model.check("paddle-2.6")
    return model.check("onnx").verdict == "no known obstacle" and all(
        finding.mendable for finding in lowered if finding.code.startswith("target-")
    )


def with_weights_for_inputs(case):
    feed = case.feeds[0]
    model = pdesc.load(case.path).reshape({name: x.shape for name, x in feed.items()}).lower()
    program = model.program.copy()
    block = program.block()
    for op in [op for op in block if op.type == "feed"]:
        block.remove_op(op)
    for name in feed:
        block.vars[name].persistable = True
    return pdesc.Model(program, {**model.weights, **feed})


@pytest.mark.parametrize("shard", range(4))
def test_forms_whose_operands_are_constants(shard):
    failures, folded = [], 0
    for index, name in enumerate(cases.drawn_names()[::EVERY][shard::4]):
        folder = Path(str(index)).resolve()
        folder.mkdir()
        case = judge.with_truth(name, folder)
        if not case or not is_clean(pdesc.load(case.path)):
            continue
        notes = with_weights_for_inputs(case).save(folder / "m.onnx").notes
        folded += notes[0].startswith("folded")
        case.feeds, case.wanted = [{"unread": np.zeros(1)}], case.wanted[:1]
        if why := judge.run_in("onnx", folder / "m.onnx", case)[0]:
            failures.append((name, case.label, why))
    assert failures == [] and folded > 20


class Network:
    """Scales and shifts of each kind, around convolutions or products of each kind."""

    def __init__(self, seed):
        self.choose, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.b, self.count = pdesc.Builder(), 0
        self.layout = self.choose.choice(["NCHW", "NHWC", "NC"])
        self.shape = {"NCHW": [2, 4, 5, 4], "NHWC": [2, 5, 4, 4], "NC": [4, 4]}[self.layout]

    def weight(self, *shape):
        self.count += 1
        values = self.numbers.uniform(0.5, 1.5, shape) * self.choose.choice([1, 1, -1])
        return self.b.parameter(f"w{self.count}", values.astype("float32"))

    def affine(self, x):
        kind = self.choose.choice(["add", "mul", "sub", "div", "scale", "norm", "first"])
        if kind == "scale":
            return self.b.op("scale", x, scale=0.7, bias=0.3, bias_after_scale=self.count % 2 == 0)
        if kind == "norm":
            mean, variance, scale, bias = (self.weight(4) for _ in range(4))
            layout = "NHWC" if self.layout == "NHWC" else "NCHW"
            return self.b.op(
                "batch_norm", x, mean, self.b.op("abs", variance), scale, bias, data_layout=layout
            )
        # On a last axis that is not the channels', it cannot go into a convolution.
        other = self.weight(
            *self.choose.choice([[1], [4], [4, 1, 1] if self.layout == "NCHW" else [1, 4]])
        )
        return other - x if kind == "first" else self.b.op(f"elementwise_{kind}", x, other)

    def product(self, x):
        if self.layout == "NC":
            kind = self.choose.choice(["matmul_v2", "matmul", "mul"])
            turns = {"trans_x": self.choose.random() < 0.3, "trans_y": self.choose.random() < 0.5}
            options = {"matmul_v2": turns, "matmul": {"alpha": 0.5}, "mul": {}}[kind]
            return self.b.op(kind, x, self.weight(4, 4), **options)
        groups, (side, padding) = (
            self.choose.choice([1, 2, 4]),
            self.choose.choice([(1, 0), (3, 1)]),
        )
        kind = self.choose.choice(["conv2d", "conv2d_transpose"])
        filters = self.weight(4, 4 // groups, side, side)
        return self.b.op(
            kind, x, filters, groups=groups, paddings=[padding] * 2, data_format=self.layout
        )

    def bent(self, x):
        return self.b.op("tanh", x)

    def model(self):
        x, outputs = self.b.input("x", self.shape), []
        for step in self.choose.choices([self.affine, self.product, self.bent], [6, 2, 1], k=12):
            x = step(x)
            outputs += [x] * (self.choose.random() < 0.1)
        return self.b.finish([*outputs, -x])


def test_scales_and_shifts_around_products():
    before = after = 0
    for seed in range(40):
        network = Network(seed)
        model = network.model()
        model.save("m.pdmodel", overwrite=True)
        model.save("m.onnx", overwrite=True)
        feed = {"x": network.numbers.normal(size=network.shape).astype("float32")}
        found = ONNXRUNTIME.run("m.onnx", feed, checked=True)
        assert_agree(found, PADDLE2.run("m.pdmodel", feed), 1e-4, f"seed {seed}")
        nodes = ONNXRUNTIME.call("describe", "m.onnx")["nodes"]
        before += sum(op.type.startswith(("element", "scale", "batch")) for op in model.ops)
        after += sum(nodes[kind] for kind in ("Add", "Sub", "Mul", "Div", "BatchNormalization"))
    assert after < 0.7 * before


@pytest.mark.parametrize(
    ("x", "compute"),
    [
        (1, lambda b, x, w: (1 - x) * -1e9 + w),
        (1.7e9 - 896, lambda b, x, w: (x - 1.7e9) / 1000 * 2),
        (1e6 + 0.25, lambda b, x, w: b.op("matmul_v2", x - 1e6, w) * 2),
        (0.3, lambda b, x, w: x + 12582912 - 12582912 + w),
    ],
)
def test_a_large_shift_is_not_fused(x, compute):
    b = pdesc.Builder()
    w = b.parameter("w", np.array([[0.1, 0.7], [0.3, 0.9]], "float32"))
    model = b.finish(compute(b, b.input("x", [2, 2]), w))
    model.save("m.pdmodel")
    model.save("m.onnx")
    feed = {"x": np.full((2, 2), x, "float32")}
    assert_agree(ONNXRUNTIME.run("m.onnx", feed), PADDLE2.run("m.pdmodel", feed), 1e-6)
