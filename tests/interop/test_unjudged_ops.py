"""Ops whose results no Paddle on a CPU can give, against what they are defined to give."""

import json
from pathlib import Path

import numpy as np
import pytest

import pdesc
from interop.inside.op_cases import feed_of
from interop.models import op_case
from interop.runtimes import LITE, PADDLE2, PADDLE3, assert_agree
from sweep import judge

# Each with its attributes, and the shape of its scale. A build for a CPU cannot export them.
ONLY_ON_GPUS = {
    "rms_norm": (
        {
            "normalized_shape": {"#": "0.a_array", "D": [{"#": "0.a_i64", "D": n} for n in (4, 5)]},
            "epsilon": {"#": "0.a_f64", "D": 0.5},
        },
        (4, 5),
    ),
    "fused_rms_norm_ext": ({"epsilon": {"#": "0.a_f32", "D": 0.5}}, (5,)),
}


def run(model, target, feed):
    path = "m.onnx" if target == "onnx" else "m.json" if target in judge.RAISED else "m.pdmodel"
    if target != "onnx":
        model = model.lower().convert(
            judge.runtime_of(target), "pir" if "PIR" in target else "binary"
        )
    model.save(path)
    return judge.TARGETS[target][0].run(path, feed)


@pytest.mark.parametrize("target", ["paddle-2.6", "onnx", "paddle-3.3 as PIR"])
@pytest.mark.parametrize(("name", "mean", "spread"), [("gaussian", 3, 2), ("uniform", 3.5, 0.866)])
def test_random_numbers(name, mean, spread, target):
    [[found]] = run(pdesc.load(op_case(name)), target, feed_of(name))
    assert (found.shape, found.dtype) == ((100, 200), "float32")
    assert [found.mean(), found.std()] == pytest.approx([mean, spread], abs=0.1)  # Seven sigmas.


@pytest.mark.parametrize("target", ["paddle-2.6", "onnx", "openvino", "paddle-lite"])
@pytest.mark.parametrize("name", ONLY_ON_GPUS)
def test_a_root_mean_square_norm(name, target):
    attributes, shape = ONLY_ON_GPUS[name]
    b = pdesc.Builder()
    b.finish(b.input("x", [3, 4, 5]) * b.input("scale", shape)).save("gpu.json")
    file = json.loads(Path("gpu.json").read_text())
    [op] = [op for op in file["program"]["regions"][0]["blocks"][0]["ops"] if "mul" in op["#"]]
    op |= {"#": f"1.{name}", "A": [{"N": key, "AT": value} for key, value in attributes.items()]}
    op["O"].append(op["O"][0] | {"%": 99})
    op.pop("OA", None)
    Path("gpu.json").write_text(json.dumps(file))

    random = np.random.default_rng(0)
    x, scale = (random.normal(size=size).astype("float32") for size in ((3, 4, 5), shape))
    squares = np.mean(x * x, tuple(range(-len(shape), 0)), keepdims=True)
    found = run(pdesc.load("gpu.json"), target, {"x": x, "scale": scale})
    assert_agree(found, [[x / np.sqrt(squares + 0.5) * scale]], 1e-5)


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_pad2d_is_as_paddle_lite_has_it(mode):
    PADDLE3.require()
    b = pdesc.Builder()
    model = b.finish(b.op("assign", b.input("x", [1, 2, 4, 5])))
    with model.edit() as program:
        [op] = [op for op in program.block() if op.type == "assign"]
        op.type = "pad2d"
        op.attrs.update(paddings=[1, 0, 2, 3], mode=mode, pad_value=1.5, data_format="NCHW")
        program.block().vars[op.output_names[0]].shape = [1, 2, 5, 10]
    model.save("old/m.pdmodel")
    model.convert("paddle-2.6").save("new/m.pdmodel")
    feed = {"x": np.arange(40, dtype="float32").reshape(1, 2, 4, 5)}
    assert_agree(PADDLE2.run("new/m.pdmodel", feed), LITE.run("old/m.pdmodel", feed), 0)
