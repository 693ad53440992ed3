"""Each rule of `simplify`, in both formats: it fires or holds back, and Paddle agrees."""

from itertools import combinations, count, repeat

import numpy as np
import pytest

import pdesc
from interop.runtimes import LITE, ONNXRUNTIME, PADDLE2, PADDLE3, PADDLE30, assert_agree
from sweep import judge

pytestmark = pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")


class Layers(pdesc.Builder):
    def __init__(self):
        super().__init__()
        self.random, self.numbers = np.random.default_rng(0), count()

    def w(self, *shape):
        values = self.random.uniform(0.5, 1.5, shape).astype("float32")
        return self.parameter(f"w{next(self.numbers)}", values)

    def conv(self, x, kind="conv2d", groups=1, padding=0, filters=None):
        filters = self.w(4, 4 // groups, 3, 3) if filters is None else filters
        return self.op(kind, x, filters, groups=groups, paddings=[padding] * 2)

    def norm(self, x):
        return self.op("batch_norm", x, *(self.w(4) for _ in range(4)))

    def turned(self, x, *order):
        return self.op("transpose2", x, axis=list(order))

    def dropout(self, x, how):
        return self.op("dropout", x, dropout_prob=0.3, is_test=True, dropout_implementation=how)

    def relu(self, x):
        return self.op("relu", x)


def shared_filters(b, x):
    filters = b.w(4, 4, 3, 3)
    return [b.conv(x, filters=filters) * b.w(4, 1, 1), b.conv(b.relu(x), filters=filters)]


def read_twice(b, x):
    y = b.conv(x)
    return [b.norm(y), b.relu(y)]


def equal_weights(b, x):
    values = np.arange(6, dtype="float32")
    a, same, other = (
        b.parameter(n, v) for n, v in zip("abc", (values, values, -values), strict=True)
    )
    return [b.op("elementwise_max", y, w) for y, w in ((x, a), (b.relu(x), same), (x, other))]


def quantised(b, x):
    filters = b.op("fake_quantize_dequantize_abs_max", b.w(4, 4, 3, 3))
    return b.conv(x, filters=filters) * b.w(4, 1, 1)


def layers_on_constants(b, x):
    window = {"paddings": [1, 0, 2, 1], "dilations": [1, 2], "groups": 2}
    y = b.op("conv2d", b.w(1, 4, 6, 7), b.w(4, 2, 3, 3), **window)
    y = b.op("instance_norm", b.op("softmax", b.norm(y) * 9, axis=1), b.w(4), b.w(4))
    return b.op("elementwise_max", x, b.op("layer_norm", y, b.w(6), b.w(6), begin_norm_axis=3))


# The network, the start of what is reported, and the ops that are left.
RULES = {
    "constants": (
        lambda b, x: b.op("elementwise_max", x, b.op("sqrt", b.w(6) * b.w(6))),
        "folded 2",
        "elementwise_max",
    ),
    "a product of constants": (
        lambda b, x: b.op(
            "elementwise_max", x, b.op("matmul_v2", b.w(4, 5, 3), b.w(6, 3), trans_y=True)
        ),
        "folded 1",
        "elementwise_max",
    ),
    "a lookup of constants": (
        lambda b, x: b.op(
            "elementwise_max",
            x,
            b.op("lookup_table_v2", b.parameter("ids", np.arange(5)), b.w(9, 6), padding_idx=2),
        ),
        "folded 1",
        "elementwise_max",
    ),
    "a mean of constants": (
        lambda b, x: b.op("elementwise_max", x, b.op("reduce_mean", b.w(3, 6), dim=[0])),
        "folded 1",
        "elementwise_max",
    ),
    "layers on constants": (layers_on_constants, "folded 7", "elementwise_max"),
    "sizes": (
        lambda b, x: x.reshape([-1, b.op("shape", x)[1] * 5, 6]),
        "gave 1 op constant",
        "reshape2",
    ),
    "norm": (lambda b, x: b.norm(b.conv(x)), "fused 1", "conv2d elementwise_add"),
    "norm across a bias": (
        lambda b, x: b.norm(b.conv(x) + b.w(4, 1, 1)) * 2,
        "fused 2",
        "conv2d elementwise_add",
    ),
    "depthwise": (
        lambda b, x: b.conv(x, "depthwise_conv2d", 4) * b.w(4, 1, 1),
        "fused 1",
        "depthwise_conv2d",
    ),
    "transposed": (
        lambda b, x: b.norm(b.conv(x, "conv2d_transpose", 2)),
        "fused 1",
        "conv2d_transpose elementwise_add",
    ),
    "product": (
        lambda b, x: (b.op("matmul_v2", x, b.w(6, 3)) + b.w(3)) / b.w(3),
        "fused 1",
        "matmul_v2 elementwise_add",
    ),
    "before": (
        lambda b, x: b.conv(x * b.w(1) + b.w(1)) + b.w(4, 1, 1),
        "fused",
        "conv2d elementwise_add",
    ),
    "before zero padding": (
        lambda b, x: b.conv(x * b.w(1) + b.w(1), padding=1),
        "fused 1",
        "elementwise_add conv2d",
    ),
    "shared filters": (shared_filters, "fused 1", "conv2d relu conv2d"),
    "another reader": (read_twice, "there was nothing", "conv2d batch_norm relu"),
    "identities": (
        lambda b, x: b.op("assign", b.op("scale", b.relu(x))),
        "dropped 2 identity",
        "relu",
    ),
    "dropout": (
        lambda b, x: b.relu(b.dropout(x, "upscale_in_train")),
        "dropped 1 identity",
        "relu",
    ),
    "dropout that scales": (
        lambda b, x: b.relu(b.dropout(x, "downgrade_in_infer")),
        "dropped 1",
        "scale relu",
    ),
    "transposes": (
        lambda b, x: b.turned(b.turned(x, 0, 2, 3, 1), 1, 0, 2, 3),
        "joined 1",
        "transpose2",
    ),
    "transposes that cancel": (
        lambda b, x: b.relu(b.turned(b.turned(x, 0, 2, 3, 1), 0, 3, 1, 2)),
        "joined 1",
        "relu",
    ),
    "reshapes": (lambda b, x: x.reshape([0, 20, 6]).reshape([-1, 12]), "joined 1", "reshape2"),
    "repeats": (lambda b, x: b.relu(x) * b.relu(x), "merged 1 repeated op", "relu elementwise_mul"),
    "equal weights": (equal_weights, "merged 1 repeated weight", "relu" + " elementwise_max" * 3),
    "before a rounding": (
        lambda b, x: b.op("floor", b.op("scale", x, scale=2.0) / b.w(1)),
        "there was nothing",
        "scale elementwise_div floor",
    ),
    "before a pole": (
        lambda b, x: b.op(
            "log", b.relu(b.op("scale", b.op("scale", x, scale=0.1, bias=1.0), bias=1e-8))
        ),
        "there was nothing",
        "scale scale relu log",
    ),
    "quantising": (
        quantised,
        "there was nothing",
        "fake_quantize_dequantize_abs_max conv2d elementwise_mul",
    ),
}


def ops_of(model):
    return sorted(op.type for op in model.lower().ops if op.type not in ("feed", "fetch"))


# Raising writes these two in other ops.
IN_PIR = [rule for rule in RULES if rule not in ("dropout that scales", "quantising")]


@pytest.mark.parametrize(
    ("rule", "is_pir"), [*zip(RULES, repeat(False)), *zip(IN_PIR, repeat(True))]
)
def test_a_rule(rule, is_pir):
    network, change, left = RULES[rule]
    b = Layers()
    model = b.finish(network(b, b.input("x", [-1, 4, 5, 6])))
    model.save("source.pdmodel")
    feed = {"x": b.random.normal(size=(2, 4, 5, 6)).astype("float32")}
    simple = (model.to_pir() if is_pir else model).simplify()
    assert any(text.startswith(change) for text in simple.report.changes), simple.report
    assert ops_of(simple) == sorted(left.split())
    path = simple.save("simple").written[0]
    for paddle in (PADDLE3, PADDLE30) if is_pir else (PADDLE2, PADDLE3):
        if paddle is PADDLE30:
            path = simple.convert("paddle-3.0", "pir").save("older").written[0]
        assert_agree(paddle.run(path, feed), PADDLE2.run("source.pdmodel", feed), 1e-5)


@pytest.mark.parametrize("kind", ["uniform_random", "gaussian_random", "gumbel_softmax"])
def test_random_ops_are_neither_folded_nor_merged(kind):
    b = pdesc.Builder()

    def draw():
        return b.op(kind, b.full([64], 1)) if "softmax" in kind else b.op(kind, shape=[64])

    first, second = (draw() * 2 for _ in range(2))
    b.finish(b.input("x", [64]) + (first - second)).simplify().save("m.pdmodel")
    [[once], [again]] = PADDLE2.run("m.pdmodel", *[{"x": np.zeros(64, "float32")}] * 2)
    assert np.all(once != 0) and np.all(once != again)


def test_an_epsilon_and_a_floor_are_kept_in_onnx():
    b = pdesc.Builder()
    x = b.input("x", [3])
    model = b.finish(
        [b.op("log", 1 - x / 164 + 1e-8), b.op("floor", x * 2 / b.parameter("d", np.float32([82])))]
    )
    model.save("m.pdmodel")
    model.save("m.onnx")
    feed = {"x": np.float32([41, 82, 164])}
    assert_agree(ONNXRUNTIME.run("m.onnx", feed), PADDLE2.run("m.pdmodel", feed), 1e-6)


@pytest.mark.parametrize(
    ("shape", "dtype", "value", "compute"),
    [
        ([-1], "int64", [2], lambda b, x, k: b.op("gather", x, k, axis=1)),
        ([-1, 4], "float32", [[1, 2, 3, 4]], lambda b, x, k: b.op("matmul_v2", x, k, trans_y=True)),
        ([-1, 4], "float32", [[1, 2, 3, 4]], lambda b, x, k: b.op("concat", [x, k], axis=1)),
    ],
)
def test_a_frozen_row_is_repeated_only_if_it_is_a_sample(shape, dtype, value, compute):
    b = pdesc.Builder()
    model = b.finish(compute(b, b.input("x", [-1, 4]), b.input("k", shape, dtype)))
    model.save("source.pdmodel")
    frozen = model.freeze({"k": value})
    frozen.save("m.pdmodel")
    x, rows = np.arange(12, dtype="float32").reshape(3, 4), 3 if "concat" in ops_of(model) else 1
    wanted = PADDLE2.run("source.pdmodel", {"x": x, "k": np.array(value * rows, dtype)})
    assert_agree(PADDLE2.run("m.pdmodel", {"x": x}), wanted, 1e-6)
    assert frozen.report.warnings == ()


def test_lite_really_fails_on_halved_weights():
    b = Layers()
    model = b.finish(b.conv(b.input("x", [1, 4, 5, 6]))).convert("paddle-lite")
    with pytest.raises(pdesc.UnsupportedError, match="Paddle-Lite does not run weights"):
        model.halve_weights("paddle-lite")
    half = model.halve_weights()
    assert any("weight of float16" in found.message for found in half.check("paddle-lite"))
    half.save("m.pdmodel")
    with pytest.raises(pdesc.RunError, match="unknown type 4"):
        LITE.run("m.pdmodel", {"x": np.ones((1, 4, 5, 6), "float32")})


@pytest.mark.parametrize("target", ["paddle-2.6", "paddle-3.0", "paddle-3.3", "openvino"])
def test_a_target_runs_halved_weights(target):
    b = Layers()
    model = b.finish(b.op("matmul_v2", b.norm(b.conv(b.input("x", [1, 4, 5, 22]))), b.w(20, 8)))
    model.save("source.pdmodel")
    half = model.convert(target).halve_weights(target)
    assert sum(x.dtype == "float16" for x in half.weights.values()) == 2
    assert [found.message for found in half.check(target)] == []
    half.save("m.pdmodel")
    feed = {"x": b.random.normal(size=(1, 4, 5, 22)).astype("float32")}
    runtime, settings = judge.TARGETS[target]
    for options in settings:
        assert_agree(
            runtime.run("m.pdmodel", feed, **options), PADDLE2.run("source.pdmodel", feed), 1e-3
        )


ADDENDS = [([4], 1), ([4], -1), ([4, 1, 1], -1), ([1], -1)]


@pytest.mark.parametrize("addends", list(combinations(ADDENDS, 2)), ids=str)
def test_lite_fuses_only_what_is_a_bias(addends):
    b = Layers()
    x = b.input("x", [1, 4, 4, 4])
    for shape, axis in addends:
        x = b.op("sin", b.op("elementwise_add", b.conv(x, padding=1), b.w(*shape), axis=axis))
    model, feed = b.finish(x), {"x": b.random.normal(size=(1, 4, 4, 4)).astype("float32")}
    model.save("source.pdmodel")
    model.convert("paddle-lite").save("m.pdmodel")
    assert_agree(LITE.run("m.pdmodel", feed), PADDLE2.run("source.pdmodel", feed), 1e-4)
    assert ops_of(pdesc.load("m.pdmodel")).count("reshape2") == sum(
        a != ADDENDS[0] for a in addends
    )


@pytest.mark.parametrize("equation", ["bij,bkj->bik", "...j,...j->...", "bij,bij->ibj"])
def test_a_batch_goes_through_an_einsum(equation):
    b, x = pdesc.Builder(), np.random.default_rng(0).normal(size=(3, 4, 6)).astype("float32")
    rows = b.op("reshape2", b.input("x", [1, 4, 6]), shape=[1, 4, 6])
    model = b.finish(b.op("einsum", [rows, rows * 2], equation=equation))
    model.reshape(batch=-1).save("m.onnx")
    assert_agree(ONNXRUNTIME.run("m.onnx", {"x": x}), [[np.einsum(equation, x, x * 2)]], 1e-6)


@pytest.mark.parametrize(
    ("equation", "is_shared"), [("bi,bi->i", False), ("bi,ci->bc", False), ("bi,bi->b", True)]
)
def test_an_einsum_across_samples_is_refused(equation, is_shared):
    b = pdesc.Builder()
    x = b.input("x", [1, 4])
    other = b.parameter("w", np.ones((1, 4), "float32")) if is_shared else x * 2
    with pytest.raises(pdesc.RefusedError, match="stay apart"):
        b.finish(b.op("einsum", [x, other], equation=equation)).reshape(batch=3)


@pytest.mark.parametrize("is_pir", [False, True])
def test_a_batch_goes_through_an_assignment(is_pir):
    def assigned(batch, axis):
        b = Layers()
        x = b.input("x", [batch, 4, 6])
        bounds = {"axes": [axis], "starts": [0], "ends": [1], "steps": [1]}
        model = b.finish(b.op("set_value", x * 2, b.relu(x)[:, 1:2], **bounds))
        return model.to_pir() if is_pir else model

    feed = {"x": np.random.default_rng(0).normal(size=(3, 4, 6)).astype("float32")}
    wanted = feed["x"] * 2
    wanted[:, :1] = feed["x"][:, 1:2].clip(0)
    path = "m.json" if is_pir else "m.pdmodel"
    assigned(1, 1).reshape(batch=-1).save(path)
    assert_agree((PADDLE3 if is_pir else PADDLE2).run(path, feed), [[wanted]], 0)
    with pytest.raises(pdesc.RefusedError, match="do not stay apart"):
        assigned(1, 0).reshape(batch=3)
