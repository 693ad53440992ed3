"""`pdesc verify` and `Model.verify`, with the real runtimes."""

import json
from pathlib import Path

import numpy as np
import pytest

import pdesc as api
from helpers import CASES, CORPUS, completed, needs_corpus, op, pdesc, program, refused, unary, var
from interop.inside.op_cases import feed_of
from interop.models import network, op_case
from interop.runtimes import LITE, ONNXRUNTIME, OPENVINO, PADDLE2, PADDLE3, published_ocr

SWISH = CASES / "swish-without-beta"


pytestmark = pytest.mark.usefixtures("with_the_package")


def places(*environments):
    pythons = [word for one in environments for word in ("--python", one.python)]
    return ["--runtimes", ",".join(one.runtime.name for one in environments), *pythons]


def verified(*arguments, status=0):
    return json.loads(pdesc("verify", *arguments, "--json", status=status).stdout)


def chain(path, middle="tanh", shape=(-1, 4)):
    steps = unary("exp", "x", "a"), unary(middle, "a", "b"), unary("sqrt", "b", "y")
    return program(*(var(name, shape) for name in "xaby"), *steps, path=path)


@pytest.mark.parametrize(
    ("target", "runtime"), [("paddle-2.6", PADDLE2), ("openvino", OPENVINO), ("paddle-lite", LITE)]
)
def test_a_conversion_agrees(target, runtime):
    pdesc("convert", network("unet"), "--target", target, "-o", "m.pdmodel")
    result = verified(network("unet"), "m.pdmodel", "x=2,3,16,24", *places(PADDLE3, runtime))
    assert result["agree"] and result["notes"] == [] and "first_difference" not in result
    assert result["shapes"] == {"x": [2, 3, 16, 24]}
    assert result["runtimes"][0] == "Paddle 3.3.1" != result["runtimes"][1]
    assert [0 <= output["error"] < 1e-4 for output in result["outputs"]] == [True, True]


def test_the_first_tensor_that_differs_is_named():
    command = [chain("a.pbtxt"), chain("b.pbtxt", "sigmoid"), *places(PADDLE2)]
    result = verified(*command, status=1)
    assert not result["agree"] and result["outputs"][0]["error"] > 0.01
    found = result["first_difference"]
    assert (found["tensor"], found["op_type"], found["other_op_type"]) == ("b", "tanh", "sigmoid")
    assert "first differ at 'b', written by tanh" in pdesc("verify", *command, status=1).stdout
    assert verified(*command, "--tolerance", "1")["agree"]


def test_it_is_named_across_formats_and_runtimes():
    model = api.load(network("unet")).convert("openvino")
    with model.edit() as edited:
        next(one for one in edited.ops if one.type == "pool2d").attrs["pooling_type"] = "avg"
    result = api.load(network("unet")).verify(
        model, runtimes=["paddle", "openvino"], pythons=[PADDLE3.python, OPENVINO.python]
    )
    assert not result
    found = result.first_difference
    assert (found.op_type, found.other_op_type) == ("pd_op.pool2d", "pool2d")


def test_an_abort_becomes_a_report():
    result = verified(SWISH, SWISH, *places(PADDLE2, LITE), status=1)
    assert not result["agree"]
    assert "does not run: Paddle-Lite" in result["failure"] and "beta" in result["failure"]
    assert "does not run on x [1, 2]" in refused("verify", SWISH, SWISH, *places(LITE, PADDLE2))


def test_outputs_that_ignore_the_input_are_noted():
    flat = unary("scale", "x", "y", scale=1e-7, bias=1.0)
    model = program(var("x", [2, 4]), var("y", [2, 4]), flat)
    np.savez("x.npz", x=np.arange(8.0).reshape(2, 4))
    for inputs in ([], ["--inputs", "x.npz"]):
        [note] = verified(model, model, *inputs, *places(PADDLE2))["notes"]
        assert "hardly depend on the input" in note


def test_a_model_that_magnifies_rounding_is_noted():
    def waves(factor, path):
        b = api.Builder()
        b.finish(b.op("sin", b.input("x", [64]) * factor)).save(path)
        return path

    for factor, other, is_noted in ((1e6, 1e6 + 0.125, True), (1e4, 2e4, False), (1, 1.01, False)):
        pair = waves(factor, f"{other}/a.pdmodel"), waves(other, f"{other}/b.pdmodel")
        notes = verified(*pair, *places(PADDLE2), status=1)["notes"]
        assert any("rounding alone" in note for note in notes) == is_noted


def test_given_inputs_are_the_ones_that_run():
    tensors = var("x", [-1]), var("y", [-1])
    one = program(*tensors, unary("relu", "x", "y"), path="a.pbtxt")
    other = program(*tensors, unary("abs", "x", "y"), path="b.pbtxt")
    np.savez("up.npz", x=[1, 2, 3])
    np.savez("down.npz", x=[4.0, -2.0])
    assert verified(one, other, "--inputs", "up.npz", *places(PADDLE2))["agree"]
    result = verified(one, other, "--inputs", "down.npz", *places(PADDLE2), status=1)
    assert result["outputs"][0]["error"] == 0.5


def test_a_seed_repeats():
    command = [chain("a.pbtxt"), chain("b.pbtxt", "sigmoid"), *places(PADDLE2), "--seed"]
    errors = [verified(*command, seed, status=1)["outputs"][0]["error"] for seed in (1, 1, 2)]
    assert errors[0] == errors[1] != errors[2]


def test_detections_compare_as_sets():
    tensors = var("x", [3, 6]), var("y", [3, 6])
    one = program(*tensors, unary("assign", "x", "y"), path="a.pbtxt")
    other = program(*tensors, op("flip", {"X": "x"}, {"Out": "y"}, axis=[0]), path="b.pbtxt")
    rows = np.array([[0, 0.9, 1, 2, 30, 40], [2, 0.8, 5, 5, 9, 9], [1, 0.7, 0, 0, 50, 60]])
    results = [
        api.load(one).verify(other, pythons=PADDLE2.python, inputs={"x": x})
        for x in (rows, rows + 0.5)
    ]
    assert [result.agree for result in results] == [True, False]
    assert any("taken for detections" in note for note in results[0].notes)


def test_a_detector_in_openvino():
    source = op_case("multiclass_nms3")
    result = api.load(source).verify(
        api.load(source).convert("openvino"),
        runtimes=["paddle", "openvino"],
        pythons=[PADDLE3.python, OPENVINO.python],
        inputs=feed_of("multiclass_nms3"),
    )
    assert result.agree and len(result.outputs) == 3


@pytest.mark.parametrize(("middle", "status"), [("Tanh", 0), ("Sigmoid", 1)])
def test_the_runtime_follows_from_the_file(middle, status):
    text = f"""<ir_version: 8, opset_import: ["": 17]>
        chain (float[N, 4] x) => (float[N, 4] y) {{ a = Exp(x) b = {middle}(a) y = Sqrt(b) }}"""
    write = "import onnx, sys; onnx.save(onnx.parser.parse_model(sys.argv[1]), 'm.onnx')"
    completed(ONNXRUNTIME.python, "-c", write, text)
    pythons = ["--python", PADDLE2.python, "--python", ONNXRUNTIME.python]
    result = verified(chain("a.pbtxt"), "m.onnx", *pythons, status=status)
    assert [name.rsplit(" ", 1)[0] for name in result["runtimes"]] == ["Paddle", "ONNX Runtime"]


def test_a_model_that_lite_optimised():
    pdesc("convert", network("LeNet"), "--target", "paddle-lite", "-o", "m.pdmodel")
    files = ["--model_file=m.pdmodel", "--param_file=m.pdiparams", "--optimize_out=m"]
    completed(LITE.python, LITE.python.with_name("paddle_lite_opt"), *files, "--valid_targets=x86")
    assert Path("m.nb").exists()
    pythons = ["--python", PADDLE3.python, "--python", LITE.python]
    assert verified(network("LeNet"), "m.nb", *pythons)["agree"]


def test_the_current_folder_stands_in_for_no_package():
    for name in ("pdesc", "numpy", "paddle"):
        Path(f"{name}.py").write_text("raise SystemExit(9)")
    assert verified(chain("a.pbtxt"), "a.pbtxt", *places(PADDLE2))["agree"]


@needs_corpus
def test_paddle_with_its_defaults():
    source = CORPUS.parent / "reported/upsample"
    options = [*places(PADDLE3), "--paddle-defaults"]
    assert verified(source, source, *places(PADDLE3))["agree"]
    assert "onednn" in verified(source, source, *options, status=1)["failure"]
    pdesc("convert", source, "--target", "paddle-3.3", "-o", "m.json")
    assert verified(source, "m.json", *options)["agree"]


def test_a_layout_that_openvino_cannot_read_is_noted():
    [note] = verified(chain("a.pbtxt"), "a.pbtxt", *places(PADDLE2, OPENVINO))["notes"]
    assert "a copy of a.pbtxt ran" in note


def test_pir_under_paddle_2():
    model = CASES / "pool-with-int64-strides"
    assert "cannot read PIR" in refused("verify", model, model, *places(PADDLE2))


@pytest.mark.parametrize("sizes", ["-1,3,-1,-1", "1,3,128,160"])
def test_a_text_detector_agrees_with_its_export(sizes):
    source = published_ocr() / "models/ch_PP-OCRv4_det_infer"
    pdesc("reshape", source, f"x={sizes}", "-o", "m.onnx")
    result = verified(source, "m.onnx", *places(PADDLE2, ONNXRUNTIME))
    assert result["agree"] and ["strokes" in note for note in result["notes"]] == [True]
    assert result["shapes"]["x"][2:] == ([96, 96] if "-1" in sizes else [128, 160])
