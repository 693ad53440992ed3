"""What check and set-attr know from the entries of ops, in both dialects."""

import pytest

from helpers import ROOT, findings, op, pdesc, program, refused, unary, var
from pir import attribute, data, fetch, pir_op, tensor, write_pir

POOL = {"pooling_type": "max", "ksize": [2, 2], "strides": [2, 2], "padding_algorithm": "EXPLICIT"}


def pooling(**changes):
    pool = unary("pool2d", "x", "y", **{**POOL, **changes})
    return program(var("x", [1, 1, 3, 3]), var("y", [1, 1, 1, 1]), pool)


def product(**operands):
    parts = var("x", [2, 3]), var("w", [3, 5]), var("y", [2, 5])
    return program(*parts, op("matmul_v2", operands, {"Out": "y"}), inputs=("x", "w"))


def softmax(axis):
    return program(var("x", [2, 3]), var("y", [2, 3]), unary("softmax", "x", "y", axis=axis))


def in_pir(kind, operands=(1,), other=(2, 3), **attrs):
    ops = [data(1, "x", [2, 3]), data(2, "w", other)]
    ops.append(pir_op(kind, operands, {3: tensor([2, 3])}, **attrs))
    return write_pir([*ops, fetch(3, 4, "y")])


def axis(value, kind="0.a_i32"):
    return {"axis": attribute(kind, value)}


@pytest.mark.parametrize(
    ("write", "sound", "faulty", "code"),
    [
        (product, {"X": "x", "Y": "w"}, {"X": "w", "Y": "x"}, "shape-mismatch"),
        (product, {"X": "x", "Y": "w"}, {"X": "x"}, "missing-operand"),
        (softmax, {"axis": -2}, {"axis": 2}, "shape-mismatch"),
        (pooling, {}, {"strides": [0, 0]}, "shape-mismatch"),
        (pooling, {}, {"strides": "2"}, "attribute-type"),
        (pooling, {}, {"pooling_type": "AVG"}, "attribute-word"),
        (lambda **k: in_pir("1.add", [1, 2], **k), {}, {"other": [2, 4]}, "shape-mismatch"),
        (lambda **k: in_pir("1.add", **k), {"operands": [1, 2]}, {}, "missing-operand"),
        (lambda **k: in_pir("1.softmax", **k), axis(1), axis(-3), "shape-mismatch"),
        (lambda **k: in_pir("1.softmax", **k), axis(1), axis("1", "0.a_str"), "attribute-type"),
        (in_pir, {"kind": "1.erf"}, {"kind": "1.no_such_op"}, "unknown-op"),
    ],
)
def test_check_finds(write, sound, faulty, code):
    assert code not in [found["code"] for found in findings(write(**sound))]
    assert findings(write(**sound), severity="error") == []
    assert code in [found["code"] for found in findings(write(**faulty))]


@pytest.mark.parametrize(
    ("assignment", "listed"),
    [("padding_algorithm=same", "SAME"), ("pooling_type=AVG", "avg"), ("pooling_type=mean", "max")],
)
def test_set_attr_refuses_a_word_that_the_op_does_not_take(assignment, listed):
    assert listed in refused("set-attr", pooling(), "--op", "pool2d", assignment, "-o", "m.pdmodel")


def test_check_takes_the_format_that_convert_would_write():
    model = in_pir("1.dirichlet")
    assert findings(model, "--target", "paddle-3.0", severity="error") == []
    [error] = findings(model, "--target", "paddle-3.0", "--format", "binary", severity="error")
    assert error["message"] in refused(
        "convert", model, "--target", "paddle-3.0", "-o", "m.pdmodel"
    )


def test_slice_prefers_a_tensor_to_a_list():
    five = op("fill_constant", {}, {"Out": "five"}, shape=("LONGS", "longs: 1"), dtype=2, value=5.0)
    two = op("fill_constant", {}, {"Out": "two"}, shape=("LONGS", "longs: 1"), dtype=2, value=2.0)
    operands = {"Input": "x", "EndsTensor": "five", "EndsTensorList": "two"}
    cut = op("slice", operands, {"Out": "y"}, axes=[0], starts=[0], ends=[-1])
    bounds = var("five", dtype="INT32"), var("two", dtype="INT32")
    model = program(var("x", [8]), var("y", [-1]), *bounds, five, two, cut)
    assert "[-1] -> [5]" in pdesc("reshape", model, "x=9", "-o", "m.pdmodel").stdout


def test_an_input_that_is_not_declared():
    model = program(var("y"), unary("relu", "x", "y"))
    assert "'x'" in refused("reshape", model, "x=1,4", "-o", "m.pdmodel")


def test_openvino_is_given_one_file_of_weights():
    command = ["convert", softmax(0), "--target", "openvino", "-o", "m.pdmodel"]
    assert "one file" in refused(*command, "--split-params")


def test_the_manual_lists_every_op():
    """To bring it up to date: scripts/ops-page."""
    assert f"```\n{pdesc('ops').stdout}```" in (ROOT / "docs/ops.md").read_text()


def test_a_scale_that_gives_another_size_in_float32():
    """Paddle 3.3 makes 229 of 100 at 2.3, and a legacy op 230."""
    scale = attribute("0.a_array", [attribute("0.a_f64", 2.3)] * 2)
    words = {"data_format": "NCHW", "interp_method": "nearest"}
    attrs = {key: attribute("0.a_str", word) for key, word in words.items()}
    attrs |= {key: attribute("0.a_i32", -1) for key in ("out_d", "out_h", "out_w", "align_mode")}
    attrs |= {"scale": scale, "align_corners": attribute("0.a_bool", False)}
    resize = pir_op("1.nearest_interp", [1, 0, 0, 0], {2: tensor([-1] * 4)}, **attrs)
    model = write_pir([data(1, "x", [1, 1, 10, 100]), resize, fetch(2, 3, "y")], version=4)
    assert "[1, 1, 23, 229]" in pdesc("reshape", model, "x=1,1,10,100", "-o", "m.json").stdout
    pdesc("convert", model, "-o", "m.pdmodel")
    assert "[1, 1, 23, 229]" in pdesc("reshape", "m.pdmodel", "x=1,1,10,100", "-o", "n").stdout
    assert "OutSize=" in pdesc("inspect", "m.pdmodel", "--ops").stdout
