"""OpenVINO really has these quirks, and each mend computes the same in both dialects."""

import json
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, findings, op, pdesc, program, var
from interop.inside.op_cases import feed_of
from interop.models import op_case
from interop.runtimes import (
    OPENVINO,
    PADDLE2,
    PADDLE3,
    PADDLE30,
    assert_agree,
)
from pdesc import Builder, RunError
from pdesc._verify.compare import worst_error
from sweep import cases

QUIRKS = json.loads((ROOT / "data/quirks.json").read_text())
IMAGE = np.random.default_rng(0).normal(size=(2, 2, 4, 4)).astype("float32")


def reversed_slice(end):
    bounds = {"starts": [2**31 - 1], "ends": [end], "strides": [-1], "decrease_axis": []}
    return op("strided_slice", {"Input": "x"}, {"Out": "y"}, axes=[2], infer_flags=[1], **bounds)


# For each quirk, an op case that has it.
EXPORTED = {
    "adaptive-pool-strip": "pool2d/strip",
    "arg-min-axis": "argmin",
    "assignment-forms": "set_value_with_tensor",
    "channels-last": "pool2d/last",
    "clip-tensor-bounds": "clip/tensor",
    "exact-fill": "full/large",
    "fill-like-rank-0": "full_like/scalar",
    "identity-dropout": "dropout/identity",
    "last-index": "slice/last",
    "lstm-only": "rnn/gru",
    "mish": "mish",
    "nearest-pixels": "nearest_interp/corners",
    "nearest-sizes": "nearest_interp/tensor",
    "prelu": "prelu/channel",
    "run-time-padding": "pad3d/tensor",
    "softplus-options": "softplus",
    "square": "square",
    "thresholded-relu": "thresholded_relu",
    "transposed-extent": "conv2d_transpose",
    "triangle-rank": "tril/batch",
    "unsqueeze-order": "unsqueeze/order",
}
# Forms that Paddle 3 does not export.
WINDOW = {"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1}
WRITTEN = {
    "any-layout": op(
        "conv2d",
        {"Input": "x", "Filter": "x"},
        {"Output": "y"},
        **WINDOW,
        padding_algorithm="EXPLICIT",
        data_format="AnyLayout",
    ),
    "dynamic-priors": op(
        "prior_box",
        {"Input": "x", "Image": "x"},
        {"Boxes": "y", "Variances": "z"},
        min_sizes=[2.0],
        aspect_ratios=[1.0],
        variances=[0.1, 0.1, 0.2, 0.2],
    ),
    "reverse-slice-of-paddle-2": reversed_slice(-1),
    "squeeze-unknown-axes": op("squeeze2", {"X": "x"}, {"Out": "y", "XShape": "z"}, axes=[2]),
    "training-mode": op(
        "dropout",
        {"X": "x"},
        {"Out": "y", "Mask": "z"},
        is_test=False,
        dropout_prob=0.5,
        dropout_implementation="downgrade_in_infer",
    ),
}


def target(name):
    return json.loads((ROOT / f"data/targets/{name}.json").read_text())


def says(found, quirk):
    return any(form["problem"] in f["message"] for f in found for form in QUIRKS[quirk])


@pytest.mark.parametrize("quirk", [*EXPORTED, *WRITTEN])
def test_openvino_really_has_it(quirk):
    if quirk in EXPORTED:
        source, feed = op_case(EXPORTED[quirk]), feed_of(EXPORTED[quirk])
    else:
        tensors = [var(name, [-1] * 4) for name in "xyz"]
        source, feed = program(*tensors, WRITTEN[quirk]), {"x": IMAGE}
    pdesc("convert", source, "-o", "m.pdmodel")
    assert says(findings("m.pdmodel", "--target", "openvino"), quirk)
    wanted = PADDLE2.run("m.pdmodel", feed)
    try:
        error = worst_error(OPENVINO.run("m.pdmodel", feed), wanted)
    except RunError:
        error = np.inf
    assert error > 1e-4


@pytest.mark.parametrize(
    ("quirk", "case"),
    [
        # Only a legacy program can be given a loop.
        *(
            (quirk, case)
            for quirk, case in EXPORTED.items()
            if "mend" in QUIRKS[quirk][0] and quirk != "lstm-only"
        ),
        ("arg-keepdims", "argmax"),
        ("channels-last", "conv2d/last"),
        ("floor-division", "floor_divide"),
    ],
)
def test_a_mend_in_pir(quirk, case):
    Path("quirky.json").write_text(json.dumps({**target("paddle-3.0"), "quirks": [quirk]}))
    source, feed = op_case(case), feed_of(case)
    assert says(findings(source, "--target", "quirky.json"), quirk)
    pdesc("convert", source, "--target", "quirky.json", "-o", "out/m.json")
    assert not says(findings("out", "--target", "quirky.json"), quirk)
    assert_agree(PADDLE3.run("out/m.json", feed), PADDLE3.run(source, feed), 1e-5)


@pytest.mark.parametrize(
    ("version", "end", "name", "runtime"),
    [
        (2006002, -1, "openvino", OPENVINO),
        (2006002, -1, "paddle-3.0", PADDLE30),
        (3000000, -99, "paddle-2.6", PADDLE2),
    ],
)
def test_a_reversed_slice_keeps_the_meaning_of_its_export(version, end, name, runtime):
    tensors = var("x", IMAGE.shape), var("y", IMAGE.shape)
    source = program(*tensors, reversed_slice(end), blocks=f"version {{ version: {version} }}")
    assert findings(source) == []
    pdesc("convert", source, "-o", "plain/m.pdmodel")
    assert runtime.run("plain/m.pdmodel", {"x": IMAGE})[0][0].shape != IMAGE.shape
    pdesc("convert", source, "--target", name, "-o", "out/m.pdmodel")
    assert_agree(runtime.run("out/m.pdmodel", {"x": IMAGE}), [[IMAGE[:, :, ::-1]]], 0)


@pytest.mark.parametrize(("name", "runtime"), [("openvino", OPENVINO), ("paddle-3.0", PADDLE30)])
def test_paddle_2_stops_short_of_the_first_element(name, runtime):
    def sliced(shape):
        return program(var("x", shape), var("y", [-1] * 4), reversed_slice(-99))

    pdesc("convert", sliced(IMAGE.shape), "-o", "plain/m.pdmodel")
    pdesc("convert", "plain", "--target", name, "-o", "out/m.pdmodel")
    for judge, path in [(PADDLE2, "plain/m.pdmodel"), (runtime, "out/m.pdmodel")]:
        assert_agree(judge.run(path, {"x": IMAGE}), [[IMAGE[:, :, :0:-1]]], 0)

    pdesc("convert", sliced([-1] * 4), "--target", name, "-o", "open/m.pdmodel")
    assert says(findings("open", "--target", name, severity="warning"), "reverse-slice-of-paddle-2")


def outcome(runtime, path, feed, wanted):
    try:
        found = runtime.run(path, feed, **({} if runtime is OPENVINO else {"defaults": True}))
    except RunError:
        return "fails"
    return "right" if worst_error(found, wanted) < 1e-6 else "wrong"


def one_sample(b, x):
    return b.op("linear_interp_v2", x, scale=[0.25], align_corners=False, align_mode=0)


def scaled_sum(b, x):
    return b.op("scale", x + x, scale=3.0)


def with_an_unread_constant(b, x):
    b.op("fill_constant", shape=[1], dtype="float32", value=2.0)
    return b.op("relu", x)


@pytest.mark.parametrize(
    ("quirk", "build", "dtype", "name", "fault"),
    [
        ("one-sample-of-3.3", one_sample, "float32", "m.pdmodel", "wrong"),
        ("onednn-other-types", scaled_sum, "int64", "m.json", "wrong"),
        ("onednn-other-types", scaled_sum, "int32", "m.json", "wrong"),
        ("onednn-other-types", lambda b, x: b.op("abs", x + x), "float64", "m.pdmodel", "fails"),
        ("unread-constant", with_an_unread_constant, "float32", "m.pdmodel", "fails"),
    ],
)
def test_paddle_3_3_really_has_it(quirk, build, dtype, name, fault):
    b = Builder()
    model = b.finish(build(b, b.input("x", [1, 1, -1], dtype)))
    model.save("legacy/m.pdmodel")
    model.save(name)
    feed = {"x": np.array([[[3, -1, 4, -2, 5]]], dtype)}
    wanted = PADDLE2.run("legacy/m.pdmodel", feed)
    assert says(findings(name, "--target", "paddle-3.3"), quirk)
    assert outcome(PADDLE3, name, feed, wanted) == fault
    pdesc("convert", name, "--target", "paddle-3.3", "-o", f"out/{name}")
    assert not says(findings("out", "--target", "paddle-3.3"), quirk)
    assert outcome(PADDLE3, f"out/{name}", feed, wanted) == "right"


def test_openvino_runs_a_layer_in_a_branch():
    b = Builder()
    x, w = b.input("x", [-1, 4]), b.parameter("w", IMAGE[0, 0])
    y = x + 1
    b.finish(
        b.cond(
            b.op("reduce_sum", x, reduce_all=True) > 0, lambda: b.op("matmul_v2", y, w), lambda: y
        )
    ).save("m.pdmodel")
    feeds = [{"x": np.full((2, 4), sign, "float32")} for sign in (1, -2)]
    with pytest.raises(RunError, match="condtionalblock_if"):
        OPENVINO.run("m.pdmodel", *feeds)
    pdesc("convert", "m.pdmodel", "--target", "openvino", "-o", "out/")
    assert findings("out", "--target", "openvino", severity="error") == []
    assert_agree(OPENVINO.run("out/m.pdmodel", *feeds), PADDLE2.run("m.pdmodel", *feeds), 1e-6)


@pytest.mark.parametrize("name", ["last_of_a_list", "slicing_a_list", "striding_a_list"])
def test_a_slice_of_a_tensor_array(name):
    case = cases.case(f"flow/{name}/2", None)
    feed = case.feeds[1]
    assert outcome(OPENVINO, case.path, feed, PADDLE2.run(case.path, feed)) == "wrong"
    assert says(findings(case.path, "--target", "openvino", severity="error"), "array-slice")


def test_a_mask_that_selects_nothing():
    b = Builder()
    x = b.input("x", [-1, 3])
    b.finish(b.op("gather_nd", x, b.op("where_index", x[:, 0] > 0))).to_pir().save("m.json")
    pdesc("convert", "m.json", "--target", "paddle-2.6", "-o", "m.pdmodel")
    assert PADDLE2.run("m.pdmodel", {"x": -np.ones((2, 3), "float32")})[0][0].shape == (0, 3)
    assert any(
        "selects nothing" in f["message"] for f in findings("m.json", "--target", "paddle-lite")
    )


def pooled(kind, **options):
    return lambda b, x: b.op("pool2d", x, pooling_type=kind, ksize=[5, 5], **options)


def strided_across(b, x):
    filters = b.parameter("w", IMAGE[:, :1, :3, :3])
    return b.op("conv2d", x[:, :1, :, :2], filters, strides=[1, 2], paddings=[1, 1])


def stepped(b, x):
    return b.op("elementwise_heaviside", x[0, 0, 0] * 0, x)


LOPSIDED = pooled("avg", exclusive=False, paddings=[1, 2, 1, 2])
WHOLE = np.abs(IMAGE).round()


@pytest.mark.parametrize(
    ("name", "quirk", "build"),
    [
        ("openvino", "oversized-window", pooled("max", padding_algorithm="SAME")),
        ("openvino", "same-inclusive", LOPSIDED),
        ("openvino", "one-column", strided_across),
        ("openvino", "tied-extremes", lambda b, x: b.op("arg_max", x.reshape([2, 32]), axis=1)),
        ("openvino", "tied-extremes", lambda b, x: b.op("arg_min", -x.reshape([2, 32]), axis=1)),
        ("paddle-3.3", "onednn-layers", LOPSIDED),
        ("paddle-3.3", "step-of-3.3", stepped),
        (
            "paddle-3.3",
            "onednn-slices",
            lambda b, x: b.op("slice", x, axes=[2], starts=[-9], ends=[2]),
        ),
    ],
)
def test_small_maps_and_equal_elements(name, quirk, build):
    b, runtime = Builder(), OPENVINO if name == "openvino" else PADDLE3
    b.finish(build(b, b.input("x", IMAGE.shape))).save("m.pdmodel")
    feed = {"x": WHOLE if quirk == "tied-extremes" else IMAGE}
    wanted = PADDLE2.run("m.pdmodel", feed)
    fault = "fails" if quirk == "onednn-slices" else "wrong"
    assert outcome(runtime, "m.pdmodel", feed, wanted) == fault
    assert says(findings("m.pdmodel", "--target", name), quirk)
    pdesc("convert", "m.pdmodel", "--target", name, "-o", "out/m.pdmodel")
    assert outcome(runtime, "out/m.pdmodel", feed, wanted) == "right"


def test_the_peak_of_an_upsampled_heat_map():
    b = Builder()
    filters = b.parameter("w", np.random.default_rng(0).normal(size=(17, 2, 1, 1)).astype("f4"))
    maps = b.op("conv2d", b.input("x", IMAGE.shape), filters)
    large = b.op("nearest_interp_v2", maps, out_h=10, out_w=10, align_corners=False)
    model = b.finish(b.op("arg_max", large.reshape([2, 17, -1]), axis=2))
    model.save("m.pdmodel")
    model.convert("openvino").save("out/m.pdmodel")
    feed = {"x": IMAGE}
    assert_agree(OPENVINO.run("out/m.pdmodel", feed), PADDLE2.run("m.pdmodel", feed), 0)


def test_the_scores_of_a_layer_keep_their_argmax():
    b = Builder()
    scores = b.op("softmax", b.conv2d(b.input("x", [-1, 3, 8, 8]), 4, 1), axis=1)
    converted = b.finish(b.op("arg_max", scores, axis=1)).convert("openvino")
    assert "arg_max" in [op.type for op in converted.ops]


def test_float64_is_warned_of_for_paddle_lite():
    b = Builder()
    model = b.finish(b.op("arg_max", b.input("x", [4], "float64"), axis=0))
    assert any("may read it as float32" in f.message for f in model.check("paddle-lite"))


@pytest.mark.parametrize("kind", ["greater_than", "greater_equal"])
def test_nan_is_not_greater_in_openvino(kind):
    b, feed = Builder(), {"x": np.float32([[np.nan, 1, 2]] * 2), "y": np.float32([[1], [np.nan]])}
    model = b.finish(b.op(kind, b.input("x", [2, 3]), b.input("y", [2, 1])))
    model.save("m.pdmodel")
    model.convert("openvino").save("out/m.pdmodel")
    wanted = PADDLE2.run("m.pdmodel", feed)
    assert wanted[0][0].tolist() == [[False, kind == "greater_equal", True], [False] * 3]
    assert_agree(OPENVINO.run("out/m.pdmodel", feed), wanted, 0)
    assert outcome(OPENVINO, "m.pdmodel", feed, wanted) != "right"
