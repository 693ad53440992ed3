"""After each edit, the runtimes give the values that the original has at the same tensors."""

from pathlib import Path

import numpy as np
import pytest

from helpers import CORPUS, findings, needs_corpus, pdesc, pdesc_json, write_safetensors
from interop.runtimes import OPENVINO, PADDLE2, assert_agree
from interop.subjects import Subject, subject

pytestmark = needs_corpus

NAMES = [
    "ppocr-v3-det",
    "ppocr-v2.0-cls",
    "v2.1-blazeface",
    "while",
    "pir1-slanet-while-if",
    "pir1-ppocr-v5-mobile-rec",
]


@pytest.fixture(params=NAMES)
def model(request):
    if request.param == "while":
        source = subject("pir1-slanet-while-if")
        pdesc("convert", source.path, "-o", "source/model.pdmodel")
        return Subject(Path("source/model.pdmodel").resolve(), source.feed)
    source = subject(request.param)
    if request.param != "v2.1-blazeface":
        return source
    pdesc("extract", source.path, "--before", "multiclass_nms3", "-o", "source/model.pdmodel")
    cut = Subject(Path("source/model.pdmodel").resolve(), source.feed)
    names = [output["name"] for output in pdesc_json("inspect", cut.path)["outputs"]]
    assert len(names) == 2
    assert_agree(PADDLE2.run(cut.path, cut.feed), [source.tensors(names)], 0)
    return cut


def edit(model, command, *arguments):
    out = Path("out", "model" + model.path.suffix)
    pdesc(command, model.path, *arguments, "-o", out)
    assert findings(out, severity="error") == []
    return out


def assert_runs(model, out, feed, wanted):
    feed = {tensor["name"]: feed[tensor["name"]] for tensor in pdesc_json("inspect", out)["inputs"]}
    assert_agree(model.paddle.run(out, feed), [wanted], 0, "paddle")
    if "prior_box" in pdesc_json("inspect", out)["op_types"]:
        pdesc("reshape", out, *Subject(out, feed).shapes(), "-o", out, "--force")
    pdesc("convert", out, "--target", "openvino", "-o", "openvino/m.pdmodel")
    assert_agree(OPENVINO.run("openvino/m.pdmodel", feed), [wanted], 1e-4, "openvino")


def outputs_of(model):
    return model.paddle.run(model.path, model.feed)[0]


def test_strip(model):
    assert_runs(model, edit(model, "strip"), model.feed, outputs_of(model))


def test_reshape(model):
    assert_runs(model, edit(model, "reshape", *model.shapes()), model.feed, outputs_of(model))


def test_rename_swaps_weights_and_moves_them(model):
    weights = [w["name"] for w in pdesc_json("weights", "list", model.path)["weights"]]
    facts = pdesc_json("inspect", model.path)
    first, output = facts["inputs"][0]["name"], facts["outputs"][0]["name"]
    renames = [
        f"{weights[0]}={weights[1]}",
        f"{weights[1]}={weights[0]}",
        f"{weights[-1]}=A",
        f"{first}=图",
        f"{output}=result",
    ]
    out = edit(model, "rename", *renames)
    assert pdesc_json("inspect", out)["outputs"][0]["name"] == "result"
    assert_runs(model, out, {**model.feed, "图": model.feed[first]}, outputs_of(model))


def test_extract_inner_tensors(model):
    names = model.inner_names()
    shapes = zip(names, model.tensors(names, only_shapes=True), strict=True)
    images = [name for name, shape in shapes if len(shape) == 4 and np.prod(shape) > 2000]
    outputs = [images[len(images) // 2], images[8]]
    out = edit(model, "extract", "--outputs", ",".join(outputs))
    assert (
        pdesc_json("inspect", out)["weights"]["tensors"]
        < pdesc_json("inspect", model.path)["weights"]["tensors"]
    )
    assert_runs(model, out, model.feed, model.tensors(outputs))


def test_extract_from_an_inner_tensor(model):
    ops = pdesc_json("inspect", model.path, "--ops")["ops"]
    convolution = next(op for op in ops if op["type"].endswith("conv2d"))
    [[name]] = convolution["outputs"].values()
    others = [i["name"] for i in pdesc_json("inspect", model.path)["inputs"]]
    out = edit(model, "extract", "--inputs", ",".join([name, *others]))
    assert pdesc_json("inspect", out)["inputs"][0]["name"] == name
    assert_runs(model, out, {**model.feed, name: model.tensors([name])[0]}, outputs_of(model))


def test_set_attr_changes_what_runs():
    model = subject("ppocr-v2.0-cls")
    ops = pdesc_json("inspect", model.path, "--ops")["ops"]
    [logits] = model.tensors(next(op for op in ops if op["type"] == "softmax")["inputs"]["X"])
    pdesc("set-attr", model.path, "--op", "softmax", "axis=0", "-o", "m.pdmodel")
    wanted = [[np.exp(logits) / np.exp(logits).sum(0)]]
    for runtime in (PADDLE2, OPENVINO):
        assert_agree(runtime.run("m.pdmodel", model.feed), wanted, 1e-4)


def test_a_training_program_becomes_one_that_runs():
    pdesc(
        "extract",
        CORPUS / "train2019-rec-join-main",
        "--outputs",
        "ctr.tmp_0",
        "-o",
        "bare/m.pdmodel",
    )
    facts = pdesc_json("inspect", "bare", "--vars")
    assert not any(op.endswith("_grad") for op in facts["op_types"])
    random = np.random.default_rng(0)
    weights = {
        v["name"]: (
            "F32",
            v["shape"],
            random.uniform(0.001, 0.002, v["shape"]).astype("float32").tobytes(),
        )
        for v in facts["variables"]
        if v["persistable"] and "shape" in v
    }
    pdesc("weights", "import", "bare", write_safetensors("w", weights), "-o", "m.pdmodel")
    [tensor] = facts["inputs"]
    [[ctr]] = PADDLE2.run(
        "m.pdmodel", {tensor["name"]: np.ones((3, tensor["shape"][1]), "float32")}
    )
    assert ctr.shape == (3, 1)
    assert ((ctr > 0.5) & (ctr <= 1)).all()
