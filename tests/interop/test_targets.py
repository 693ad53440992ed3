"""A model fails in a runtime, check says why, and after convert it gives the right outputs."""

from pathlib import Path

import numpy as np
import pytest

from helpers import (
    CASES,
    CORPUS,
    EXPECTED,
    needs_corpus,
    op,
    pdesc,
    pdesc_json,
    program,
    unary,
    var,
)
from interop.inside.op_cases import CASES as OP_CASES
from interop.inside.op_cases import feed_of
from interop.models import op_case
from interop.runtimes import (
    LITE,
    OPENVINO,
    PADDLE2,
    PADDLE3,
    PADDLE30,
    assert_agree,
)
from interop.subjects import RUNNABLE, subject
from pdesc import Builder, RunError
from sweep import cases, judge

X = {"x": np.array([[1, -2]], "float32")}
RUN_IN_OPENVINO = {
    *("fluid2018-fit-a-line", "fluid2018-resnet-cifar", "v1.6-gesture-rec", "v1.7-cinn-fc"),
    *("v1.7-uci-housing", "ppocr-v2.0-cls-slim-quant"),
    "conv-bn",
    "conv-bn-hard-swish",
    "lite-simple-model",
    "ppocr-v2.0-cls",
    "ppocr-v2.0-cls-reexport-2.3",
    "ppocr-v3-det",
    "v2.0-mtcnn-onet",
    "v2.0-mtcnn-pnet",
    "v2.0-mtcnn-rnet",
    "v2.1-blazeface",
    "v2.6-small-cnn",
}


def verdict(model, target):
    return pdesc_json("check", model, "--target", target, status=(0, 1))["verdict"]


def assert_mended(source, target, runtime, feed, wanted, out="out/m.pdmodel"):
    with pytest.raises(RunError):
        runtime.run(source, feed)
    assert verdict(source, target) == "incompatible"
    pdesc("convert", source, "--target", target, "-o", out)
    assert verdict(out, target) != "incompatible"
    assert_agree(runtime.run(out, feed), wanted, 1e-4)


def test_lite_gets_the_default_of_swish():
    source = CASES / "swish-without-beta/model.pdmodel"
    assert_mended(source, "paddle-lite", LITE, X, PADDLE2.run(source, X))


def test_lite_gets_a_list_for_scalars():
    wanted = [[X["x"] + np.array([0.5, 1.5], "float32")]]
    assert_mended(CASES / "scalars-attribute/model.pdmodel", "paddle-lite", LITE, X, wanted)


@pytest.mark.parametrize(
    ("case", "target", "wanted"),
    [
        ("dropout-without-fix-seed", "paddle-lite", [[0.5, -1]]),
        ("scalars-attribute", "paddle-2.4", [[1.5, -0.5]]),
    ],
)
def test_the_result_is_the_same_before_and_after(case, target, wanted):
    pdesc("convert", CASES / case, "--target", target, "-o", "m.pdmodel")
    for model in (CASES / case / "model.pdmodel", "m.pdmodel"):
        assert PADDLE3.run(model, X)[0][0].tolist() == wanted


@pytest.mark.parametrize(
    ("target", "runtime"), [("paddle-lite", LITE), ("paddle-2.4", OPENVINO)], ids=str
)
def test_floor_division_survives_an_older_stamp(target, runtime):
    """OpenVINO rounds as the Paddle of the stamp did, so it stands in for 2.4."""
    source, feed = op_case("floor_divide"), feed_of("floor_divide")
    pdesc("convert", source, "--target", target, "-o", "m.pdmodel")
    assert runtime.run("m.pdmodel", feed)[0][0].tolist() == [-4, 3, 3, -4, 2]


def test_paddle_2_6_gets_narrow_attributes():
    pool = unary(
        "pool2d", "x", "y", ksize=[2, 2], strides=("LONGS", "longs: [2, 2]"), pooling_type="max"
    )
    pdesc(
        "convert", program(var("x", [1, 1, 2, 4]), var("y", [1, 1, 1, 2]), pool), "-o", "m.pdmodel"
    )
    feed = {"x": np.arange(8, dtype="float32").reshape(1, 1, 2, 4)}
    assert_mended("m.pdmodel", "paddle-2.6", PADDLE2, feed, [[np.array([[[[5, 7]]]], "float32")]])


def test_paddle_3_0_gets_pir_version_1():
    source = CASES / "pool-with-int64-strides/inference.json"
    feed = {"x": np.arange(16, dtype="float32").reshape(1, 1, 4, 4)}
    assert_mended(source, "paddle-3.0", PADDLE30, feed, PADDLE3.run(source, feed), "out/m.json")


@pytest.mark.parametrize("name", OP_CASES)
def test_each_export_of_the_newest_paddle_runs_in_3_0(name):
    source, feed = op_case(name), feed_of(name)
    pdesc("convert", source, "--target", "paddle-3.0", "-o", "m.json")
    assert_agree(PADDLE30.run("m.json", feed), PADDLE3.run(source, feed), 1e-5)


@needs_corpus
@pytest.mark.parametrize(
    ("target", "runtime"),
    [("paddle-2.6", PADDLE2), ("paddle-lite", LITE), ("openvino", OPENVINO)],
    ids=str,
)
@pytest.mark.parametrize("name", ["pir1-lcnet-doc-ori", "pir1-ppocr-v5-mobile-det"])
def test_a_paddle_3_model(name, target, runtime):
    model = subject(name)
    assert_mended(model.path, target, runtime, model.feed, PADDLE3.run(model.path, model.feed))


@needs_corpus
@pytest.mark.parametrize("name", [name for name, facts in EXPECTED.items() if "weights" in facts])
def test_the_verdict_is_openvinos(name, record_property):
    # OpenVINO finds weights only by the name of a .pdmodel.
    pdesc("convert", CORPUS / name, "-o", "m.pdmodel")
    try:
        OPENVINO.call("convert", "m.pdmodel")
        converts = True
    except RunError:
        converts = False
    record_property("converts", converts)
    assert (verdict(CORPUS / name, "openvino") != "incompatible") == converts

    model = subject(name)
    pdesc("reshape", model.path, *model.shapes(), "-o", "fixed/m.pdmodel")
    command = ["convert", "fixed", "--target", "openvino", "-o", "m.pdmodel", "--force"]
    converted = pdesc(*command, status=(0, 2)).returncode == 0
    assert (converted and name in RUNNABLE) == (name in RUN_IN_OPENVINO)
    if name in RUN_IN_OPENVINO:
        names = [output["name"] for output in EXPECTED[name]["outputs"]]
        runs = [*OPENVINO.run("m.pdmodel", model.feed), model.tensors(names)]
        # OpenVINO computes in float32, and one model has an output that is the constant 1e279.
        found, wanted = ([output for output in run if output.dtype != "float64"] for run in runs)
        assert_agree([found], [wanted], 1e-4)


@needs_corpus
@pytest.mark.parametrize("name", RUNNABLE)
def test_no_obstacle_is_claimed_for_what_paddle_2_6_runs(name):
    assert verdict(CORPUS / name, "paddle-2.6") == "no known obstacle"


def test_a_required_attribute_is_really_required():
    pdesc(
        "convert",
        program(var("x", [1, 2]), var("y", [1, 2]), op("clip", {"X": "x"}, {"Out": "y"})),
        "-o",
        "m.pdmodel",
    )
    assert verdict("m.pdmodel", "paddle-2.6") == "incompatible"
    with pytest.raises(RunError):
        PADDLE2.run("m.pdmodel", X)


@pytest.mark.parametrize("batch", [1, -1])
@pytest.mark.parametrize("target", ["onnx", "openvino", "paddle-lite"])
def test_batch_statistics_of_one_element(target, batch):
    b, x = Builder(), np.float32([[1, 2, 3], [4, 0, 9]])
    weights = (b.parameter(name, np.float32([0.5, 1, 2])) for name in "abcd")
    y = b.op("batch_norm", b.input("x", [batch, 3]), *weights, trainable_statistics=True)
    b.finish(y).save("m.json")
    feeds = [{"x": x[:1]}, {"x": x[:batch] if batch > 0 else x}]
    case = cases.Case("", Path("m.json").resolve(), feeds, None, PADDLE3.run("m.json", *feeds))
    assert case.wanted[0][0].tolist() == [[1, 2, 3]]
    trial = judge.trial_of("", case, target, Path.cwd())
    assert trial.outcome.endswith("right"), trial.failure
