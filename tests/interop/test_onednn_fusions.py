"""Models that were saved after oneDNN's passes, against Paddle's own fused_conv2d."""

from pathlib import Path

import numpy as np
import pytest

import pdesc
from interop.corpus_models import as_onednn_means_it
from interop.runtimes import ONNXRUNTIME, PADDLE2, PADDLE3, assert_agree
from pdesc._verify.compare import worst_error
from sweep import cases, judge

pytestmark = pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")

RANDOM = np.random.default_rng(0)
FEED = {"x": RANDOM.normal(0, 3, (2, 4, 5, 6)).astype("float32")}
# Each with its alpha and its beta.
ACTIVATIONS = {
    **dict.fromkeys(["", "relu", "gelu", "gelu_erf", "gelu_tanh", "mish"], (0, 0)),
    **dict.fromkeys(["sigmoid", "tanh", "abs"], (0, 0)),
    **{"leaky_relu": (0.1, 0), "relu6": (0, 6), "clip": (-1, 2), "swish": (1.5, 0)},
    **{"hard_sigmoid": (0.2, 0.5), "hard_swish": (0.2, 0.4)},
}


def fused(inputs=("Bias",), kind="conv2d", flag="use_mkldnn", **attributes):
    """A factor follows the op, which nothing may move ahead of its activation."""
    b, random = pdesc.Builder(), np.random.default_rng(1)
    x = b.op("tanh", b.input("x", [-1, 4, 5, 6])) * 4
    bias = b.parameter("bias", random.normal(size=4).astype("float32"))
    filters = b.parameter("filters", random.normal(0, 0.3, (4, 4, 3, 3)).astype("float32"))
    y = b.op("conv2d", x, filters, paddings=[1, 1]) if kind == "conv2d" else b.op(kind, x, x)
    model = b.finish([y * -2, bias * 2])
    with model.edit() as program:
        [op] = (one for one in program.block() if y.name in one.output_names)
        for slot in inputs:
            op.inputs[slot] = ["bias"] if slot == "Bias" else op.inputs["Input"]
        for name, value in (attributes | {flag: True}).items():
            op.attrs[name] = value
    return model.save("fused/model.pdmodel", overwrite=True).written[0]


def activated(name, alpha, beta, inputs=("Bias",)):
    return fused(inputs, fuse_activation=name, fuse_alpha=float(alpha), fuse_beta=float(beta))


def truth(path):
    return PADDLE2.run(as_onednn_means_it(path, Path()), FEED)


def assert_right_in(targets, path, wanted):
    case = cases.Case("fused", path, [FEED], None, wanted, 1e-5)
    for target in targets:
        trial = judge.trial_of("fused", case, target, Path.cwd())
        assert trial.outcome.endswith("right"), (target, trial.refusal or trial.failure)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation(name):
    path = activated(name, *ACTIVATIONS[name])
    assert_right_in(["onnx", "paddle-2.6"], path, truth(path))


def test_a_residual_in_every_target():
    path = fused(["Bias", "ResidualData"], fuse_activation="relu", fuse_residual_connection=True)
    assert_right_in(judge.TARGETS, path, truth(path))


def test_an_activation_without_a_bias_is_not_lost():
    path = activated("relu", 0, 0, [])
    wanted = truth(path)
    assert_right_in(["onnx", "openvino"], path, wanted)
    pdesc.load(path).simplify().save("simple.pdmodel")
    assert_agree(PADDLE2.run("simple.pdmodel", FEED), wanted, 1e-5)


@pytest.mark.parametrize(
    ("name", "older", "newer"), [("relu6", (6, 0), (0, 6)), ("hard_swish", (0, 0), (1 / 6, 0.5))]
)
def test_the_numbers_of_an_older_pass(name, older, newer):
    wanted = truth(activated(name, *newer))
    assert_right_in(["onnx"], activated(name, *older), wanted)


def test_the_newer_name_of_the_flag():
    path = fused([], flag="use_onednn", fuse_activation="relu")
    wanted = PADDLE3.run(path, FEED)
    assert wanted[0][0].max() == 0
    assert_right_in(["onnx"], path, wanted)


def test_a_batch_goes_through_a_residual():
    path = fused(["Bias", "ResidualData"], fuse_residual_connection=True)
    wanted = truth(path)
    pdesc.load(path).reshape({"x": [1, 4, 5, 6]}).reshape(batch=2).save("two.pdmodel")
    assert_right_in(["onnx"], Path("two.pdmodel").resolve(), wanted)


@pytest.mark.parametrize(
    ("inputs", "strides", "why"),
    [([], [1, 1], "no ResidualData"), (["ResidualData"], [6, 6], "another shape")],
)
def test_a_residual_must_fit(inputs, strides, why):
    model = pdesc.load(fused(inputs, fuse_residual_connection=True, strides=strides))
    assert any(why in f.message for f in model.check() if f.severity == "error")
    with pytest.raises(pdesc.Error, match=why):
        model.save("m.onnx")


def test_no_shape_is_worked_out_past_a_fusion():
    b = pdesc.Builder()
    x = b.input("x", [1, 4, 5, 6])
    model = b.finish(b.op("shape", b.op("matmul_v2", x, x, trans_y=True)))
    assert "shape" not in [op.type for op in model.simplify().ops]
    with model.edit() as program:
        [op] = (one for one in program.block() if one.type == "matmul_v2")
        op.attrs["use_mkldnn"], op.attrs["fused_transpose_Out"] = True, [0, 2, 1, 3]
    assert "shape" in [op.type for op in model.simplify().ops]
    assert [f.code for f in model.check()] == ["hidden-fusion"]


def test_paddle_really_leaves_out_the_bias_under_the_older_name():
    path = fused()
    assert worst_error(PADDLE2.run(path, FEED), truth(path)) > 1e-2
    for model, is_found in ((path, True), (as_onednn_means_it(path, Path()), False)):
        found = pdesc.load(model).check("paddle-2.6")
        assert any("older oneDNN pass" in f.message for f in found) == is_found
        assert ("hidden-fusion" in [f.code for f in pdesc.load(model).check()]) == is_found


def test_verify_says_that_it_is_paddle_which_is_wrong():
    model = pdesc.load(fused())
    model.save("m.onnx")
    result = model.verify("m.onnx", pythons=[PADDLE2.python, ONNXRUNTIME.python])
    assert not result and any("older oneDNN pass" in note for note in result.notes)


@pytest.mark.parametrize(
    ("kind", "attributes", "why"),
    [
        ("conv2d", {"fuse_relu": True}, "by 'fuse_relu'"),
        ("conv2d", {"fuse_activation": "relu", "mkldnn_data_type": "int8"}, "computes it in int8"),
        ("conv2d", {"fuse_activation": "selu"}, "selu"),
        ("elementwise_add", {"fuse_activation": "relu"}, "by 'fuse_activation'"),
        ("elementwise_mul", {"activation_type": "relu"}, "by 'activation_type'"),
        ("elementwise_mul", {"fused_output_scale": 2.0}, "by 'fused_output_scale'"),
        ("elementwise_sub", {"fused_transpose_Out": [0, 2, 1, 3]}, "by 'fused_transpose_Out'"),
    ],
)
def test_any_other_fusion_is_refused_by_name(kind, attributes, why):
    model = pdesc.load(fused([], kind, **attributes))
    for path in ("m.onnx", "m.json"):
        with pytest.raises(pdesc.Error, match=why):
            model.save(path)
    [kept] = (op for op in model.simplify().ops if op.attrs.get("use_mkldnn"))
    assert attributes.items() <= dict(kept.attrs).items()
    assert model.check("openvino").verdict != "no known obstacle"


@pytest.mark.parametrize("kind", ["conv2d", "elementwise_add"])
def test_attributes_that_fuse_nothing_are_no_obstacle(kind):
    idle = {"fuse_activation": "", "fuse_relu": False, "fuse_brelu_threshold": 6.0}
    path = fused([], kind, **idle, fused_output_scale=1.0)
    assert_right_in(["onnx", "paddle-3.3 as PIR"], path, PADDLE2.run(path, FEED))
