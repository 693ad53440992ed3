from pathlib import Path

import pytest

from helpers import CASES, block, findings, op, pdesc, program, record, refused, unary, var

X_Y = var("x") + var("y")
RELU = unary("relu", "x", "y")
WHILE = op("while", {}, {}, sub_block=("BLOCK", "block_idx: 1"))

FAULTS = {
    "error undeclared-variable": [X_Y, unary("relu", "ghost", "y")],
    "error never-written": [X_Y, var("t"), unary("relu", "t", "y")],
    "error read-before-write": [X_Y, var("t"), unary("relu", "t", "y"), unary("relu", "x", "t")],
    "warning duplicate-variable": [X_Y, var("y"), RELU],
    "error duplicate-input": [X_Y, unary("feed", "feed", "x", col=1), RELU],
    "error feed-column": [X_Y, var("t"), unary("feed", "feed", "t", col=2), RELU],
    "error fetch-column": [X_Y, RELU, unary("fetch", "x", "fetch", col=0)],
    "error attribute-value": [X_Y, unary("scale", "x", "y", scale=("FLOAT", "i: 2"))],
    "warning newer-type": [X_Y, unary("relu", "x", "y", k=("ATTR_TYPE_20", ""))],
    "error missing-field": [X_Y, 'vars { name: "t" }', RELU],
    "error impossible-shape": [var("x", [-5]), var("y"), RELU],
    "warning impossible-shape": [var("x"), var("y", [1 << 40, 1 << 40]), RELU],
    "error bad-type": [var("x", dtype="READER"), var("y"), RELU],
    "warning unused-weight": [X_Y, var("w", persistable=True), RELU],
    "warning call-stack-paths": [X_Y, unary("relu", "x", "y", op_callstack=['File "/a/b.py"'])],
}


def codes(model):
    return [f"{f['severity']} {f['code']}" for f in findings(model)]


def test_a_sound_model_has_no_findings():
    assert codes(program(X_Y, RELU)) == []
    assert codes(CASES / "two-layers") == []


@pytest.mark.parametrize("expected", FAULTS)
def test_each_fault_is_found_alone(expected):
    assert codes(program(*FAULTS[expected])) == [expected]


def test_block_links():
    assert codes(program(X_Y, RELU, WHILE, blocks=block(1, 0))) == []
    assert codes(program(X_Y, RELU, blocks=block(1, 0))) == ["warning unused-block"]
    assert codes(program(X_Y, RELU, WHILE, blocks=block(1, 1))) == ["error block-cycle"]
    assert codes(program(X_Y, RELU, WHILE, blocks=block(1, 0, WHILE))) == ["error block-cycle"]


def test_findings_have_places_and_repeats_are_counted():
    model = program(
        X_Y,
        unary("relu", "ghost", "y") * 1000,
        *(var(f"w{i}", persistable=True) for i in range(1000)),
    )
    first = findings(model)[0]
    assert (first["block"], first["op"], first["variable"], first["count"]) == (0, 1, "ghost", 1000)
    shown = pdesc("check", model, status=1).stdout
    assert "1,000 times" in shown
    assert "995 more" in shown
    assert len(shown.splitlines()) < 12


def test_a_wrong_weight_shape_is_an_error_and_is_never_written():
    model = CASES / "wrong-weight-shape"
    [finding] = findings(model)
    assert finding["severity"] == "error"
    assert "'w_2' is declared [2, 2] but stored [1, 4]" in finding["message"]
    assert "w_2" in refused("convert", model, "-o", "m.pdmodel")
    assert "w_2" in refused("weights", "export", model, "-o", "w.safetensors")


def test_half_precision_on_save_is_a_warning():
    model = program(
        X_Y, var("w", persistable=True), op("elementwise_add", {"X": "x", "Y": "w"}, {"Out": "y"})
    )
    Path("model.pdiparams").write_bytes(record([1], b"\x00\x3c", dtype=4))
    assert codes(model) == ["warning weight-type"]
