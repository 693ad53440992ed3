"""The commands for surgery: their arguments, and the memory that they take."""

import shutil
import struct
from pathlib import Path

import pytest

from helpers import (
    CASES,
    PDESC,
    completed,
    floats,
    op,
    pdesc,
    pdesc_json,
    program,
    record,
    refused,
    unary,
    var,
)


def image_and_size():
    product = op("elementwise_mul", {"X": "x", "Y": "size"}, {"Out": "y"})
    shape = [-1, 3, 2, 2]
    return program(
        var("x", shape), var("size", [2]), var("y", shape), product, inputs=("x", "size")
    )


def written(*arguments):
    pdesc(*arguments, "-o", "out/m.pdmodel", "--force")
    return Path("out/m.pdmodel").read_bytes()


@pytest.mark.parametrize(
    "word", ["size=[0.5, 2]", "size=1/2 2", "size=(.5, 2.0,)", "size=5e-1\uff0c2"]
)
def test_frozen_values_as_people_type_them(word):
    model = image_and_size()
    assert written("freeze", model, word) == written("freeze", model, "size=0.5,2")
    assert struct.pack("<f", 0.5) in Path("out/m.pdmodel").read_bytes()


def test_a_nested_list_keeps_its_shape():
    model = program(var("x", [-1, -1]), var("y", [-1, -1]), unary("relu", "x", "y"))
    assert "float32 [2, 3]" in pdesc("freeze", model, "x=[[1,2,3], [4,5,6]]", "-o", "out/").stdout
    assert "neither a list" in refused("freeze", model, "x=[[1,2,3],[4]]", "-o", "other/")


@pytest.mark.parametrize("mean", [["1", "2", "3"], ["[1, 2, 3]"], ["1.0,", "2.0,", "3.0"]])
def test_a_mean_as_people_type_it(mean):
    start = "preprocess", image_and_size(), "--uint8", "--nhwc"
    wanted = written(*start, "--mean", "1,2,3", "--scale", "0.25")
    assert written(*start, "--mean", *mean, "--scale", "1./4.") == wanted
    [image, _] = pdesc_json("inspect", "out")["inputs"]
    assert (image["dtype"], image["shape"]) == ("uint8", [-1, 2, 2, 3])


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["freeze", "size=big"], "'big' is neither a list of numbers nor a .npy file"),
        (["freeze", "size=gone.npy"], "gone.npy"),
        (["preprocess"], "no step was asked for"),
        (["preprocess", "--scale", "1/0"], "--scale: '1/0' is not a number"),
        (["preprocess", "--from-config"], "there is no inference.yml or infer_cfg.yml"),
        (["preprocess", "--from-config", "--mean", "1"], "cannot be given too"),
        (["reshape", "--batch", "0"], "a batch cannot be of 0"),
        (["compose", CASES / "two-layers", "--connect", "y"], "OUTPUT=INPUT"),
    ],
)
def test_a_wrong_argument(words, why):
    assert why in refused(words[0], image_and_size(), *words[1:], "-o", "out/")


def test_simplify_for_a_target():
    model = CASES / "swish-without-beta"
    assert "mended" in pdesc("simplify", model, "--target", "paddle-lite", "-o", "m.pdmodel").stdout
    assert pdesc_json("check", "m.pdmodel", "--target", "paddle-lite")["verdict"] != "incompatible"


def test_weights_are_worked_on_in_parts():
    """Four layers of 64 MiB each, of which two are equal."""
    side, parts = 4096, [var("t0", [-1, 4096])]
    with open("model.pdiparams", "wb") as file:
        for i in range(4):
            parts += [var(f"w{i}", [side, side], persistable=True)]
            parts += [var(name, [-1, side]) for name in (f"p{i}", f"t{i + 1}")]
            parts += [op("matmul_v2", {"X": f"t{i}", "Y": f"w{i}"}, {"Out": f"p{i}"})]
            after = {"scale": 2.0} if i < 2 else {}
            parts += [unary("scale" if after else "relu", f"p{i}", f"t{i + 1}", **after)]
            file.write(record([side, side], struct.pack("<f", min(i, 2) + 1) * side**2))
    pdesc(
        "convert",
        program(*parts, inputs=["t0"], outputs=["t4"]),
        "--params",
        "model.pdiparams",
        "-o",
        "large/m.pdmodel",
    )
    for *words, out, said in [
        ("simplify", "m.json", "fused 2 scaling or shifting ops\nmerged 1 repeated weight"),
        ("convert", "--float16", "m.pdmodel", "stored 4 of 4 weights as float16"),
        ("simplify", "--float16", "m.onnx", "compute in float16"),
        ("compose", "large", "m.pdmodel", "fed 't4' to 't0'"),
    ]:
        command = PDESC, words[0], "large", *words[1:], "-o", f"out/{out}"
        result = completed("time", "--format=%M", "--output=peak", *command)
        shutil.rmtree("out")
        assert said in result.stdout and int(Path("peak").read_text()) < 48 << 10, words


@pytest.mark.parametrize("out", [["m.pdmodel"], ["out/", "--target", "paddle-lite"]])
def test_a_bias_gets_the_form_that_runtimes_fuse(out):
    stored = [("w", [2, 1, 1, 1]), *((name, [2]) for name in ("Bias", "Mean", "Scale", "Variance"))]
    parts = [var(name, shape, persistable=True) for name, shape in stored]
    parts += [var("x", [1, 1, 2, 2]), var("c", [1, 2, 2, 2]), var("y", [1, 2, 2, 2])]
    parts += [op("conv2d", {"Input": "x", "Filter": "w"}, {"Output": "c"})]
    parts += [
        op(
            "batch_norm",
            {"X": "c"} | {name: name for name, _ in stored[1:]},
            {"Y": "y"},
            is_test=True,
        )
    ]
    Path("weights").write_bytes(
        b"".join(record(shape, floats(1, 2)) for _, shape in sorted(stored))
    )
    pdesc("convert", program(*parts), "--params", "weights", "-o", "pir/m.json")
    pdesc("simplify", "pir", "-o", *out)
    _, conv, add, _ = pdesc_json("inspect", out[0], "--ops")["ops"]
    assert (conv["type"], add["attrs"]["axis"]) == ("conv2d", 1)
