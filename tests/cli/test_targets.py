import json
from pathlib import Path

import pytest

from helpers import CASES, ROOT, op, pdesc, pdesc_json, program, refused, unary, var
from pir import data, fetch, pir_op, tensor, write_pir

X_Y = var("x") + var("y")


def check(model, target):
    return pdesc_json("check", model, "--target", target, status=(0, 1))


def attrs_of(model, op_type):
    return next(
        o["attrs"] for o in pdesc_json("inspect", model, "--ops")["ops"] if o["type"] == op_type
    )


def binary(*parts):
    pdesc("convert", program(*parts), "-o", "in/m.pdmodel")
    return "in/m.pdmodel"


@pytest.mark.parametrize(
    ("case", "target", "op_type", "named", "added"),
    [
        ("swish-without-beta", "paddle-lite", "swish", "'beta'", {"beta": 1}),
        (
            "dropout-without-fix-seed",
            "paddle-lite",
            "dropout",
            "'fix_seed'",
            {"fix_seed": False, "seed": 0},
        ),
        ("scalars-attribute", "paddle-2.4", "assign_value", "SCALARS", {"fp32_values": [0.5, 1.5]}),
        ("pool-with-int64-strides", "paddle-3.0", "pd_op.pool2d", "'strides'", {"strides": [2, 2]}),
    ],
)
def test_an_obstacle_is_named_and_mended(case, target, op_type, named, added):
    before = check(CASES / case, target)
    assert before["verdict"] == "incompatible"
    assert any(named in f["message"] and f["mendable"] for f in before["findings"])
    out = "m.json" if op_type.startswith("pd_op") else "m.pdmodel"
    pdesc("convert", CASES / case, "--target", target, "-o", out)
    assert added.items() <= attrs_of(out, op_type).items()
    assert "values" not in attrs_of(out, op_type)
    assert check(out, target)["verdict"] == "no known obstacle"


def test_pir_goes_down_to_version_1_with_32_bit_elements():
    pdesc("convert", CASES / "pool-with-int64-strides", "--target", "paddle-3.0", "-o", "m.json")
    text = Path("m.json").read_text()
    assert '"version":1}' in text
    assert '{"#":"0.a_i32","D":2}]},"N":"strides"' in text


def test_every_obstacle_is_listed_and_stops_the_conversion():
    model = binary(
        X_Y,
        var("t"),
        var("u"),
        var("low", dtype="FP8_E5M2"),
        unary("no_such_op", "x", "t"),
        unary("pool2d", "t", "u", ksize=[1, 1], strides=("LONGS", "longs: [4294967296, 1]")),
        unary("leaky_relu", "u", "y", alpha=("FLOAT64", "float64: 0.5")),
    )
    found = {
        (f["code"], f["mendable"])
        for f in check(model, "paddle-2.6")["findings"]
        if "mendable" in f
    }
    assert found == {
        ("target-op", False),
        ("target-type", False),
        ("target-attribute-type", False),
        ("target-attribute-type", True),
    }
    message = refused("convert", model, "--target", "paddle-2.6", "-o", "out/m.pdmodel")
    assert all(name in message for name in ("no_such_op", "strides", "FP8_E5M2"))


def test_what_the_file_cannot_show_is_unknown():
    assert check(binary(X_Y, unary("erf", "x", "y")), "paddle-2.4")["verdict"] == "unknown"
    ops = [data(1, "x"), pir_op("1.relu", [1], {2: tensor()}), fetch(2, 3, "y")]
    assert check(write_pir(ops, version=0), "paddle-3.0")["verdict"] == "unknown"
    assert check(write_pir(ops, version=9), "paddle-3.0")["verdict"] == "incompatible"


def test_an_exact_integer_survives_narrowing():
    fill = op(
        "fill_constant",
        {},
        {"Out": "y"},
        dtype=3,
        shape=("LONGS", "longs: 1"),
        value=("SCALAR", "scalar { type: LONG i: 16777217 }"),
    )
    pdesc(
        "convert",
        binary(var("x"), var("y", dtype="INT64"), fill),
        "--target",
        "paddle-2.4",
        "-o",
        "m",
    )
    assert attrs_of("m", "fill_constant")["str_value"] == "16777217"


def test_a_newer_stamp_is_replaced():
    model = program(X_Y, unary("relu", "x", "y"), blocks="version { version: 3000000 }")
    pdesc("convert", model, "--target", "paddle-2.4", "-o", "out/m.pbtxt")
    assert pdesc_json("inspect", "out")["version"] == 2004002
    assert (
        'op_name: "set_value"\n    op_version {\n      version: 3'
        in Path("out/m.pbtxt").read_text()
    )


def test_a_target_is_only_a_file():
    facts = {
        "runtime": "Tiny",
        "ops": {"feed": {}, "fetch": {}, "elementwise_mul": {}},
        "rewrites": ["square"],
    }
    Path("tiny.json").write_text(json.dumps(facts))
    pdesc("convert", binary(X_Y, unary("square", "x", "y")), "--target", "tiny.json", "-o", "out/m")
    assert check("out/m", "tiny.json")["verdict"] == "no known obstacle"
    Path("tiny.json").write_text(json.dumps({**facts, "rewrite": []}))
    assert "tiny.json: rewrite: unknown key; did you mean 'rewrites'" in refused(
        "check", "out/m", "--target", "tiny.json"
    )
    assert "did you mean 'openvino'" in refused("check", "out/m", "--target", "openvin")


def test_a_superseded_op_names_its_replacement():
    assert (
        "'reshape' is superseded by 'reshape2'"
        in pdesc("check", program(X_Y, unary("reshape", "x", "y"))).stdout
    )


def test_each_quirk_belongs_to_a_target():
    files = [*ROOT.glob("data/targets/*.json"), ROOT / "tests/released/stored/target.json"]
    targets = [json.loads(file.read_text()) for file in files]
    keys = ("quirks", "pir_quirks", "rewrites")
    named = {name for target in targets for key in keys for name in target.get(key, [])}
    named |= set(json.loads((ROOT / "data/raising.json").read_text()))
    assert named == set(json.loads((ROOT / "data/quirks.json").read_text()))


@pytest.mark.parametrize("target", ["paddle-2.6", "paddle-3.3", "openvino", "paddle-lite"])
def test_a_form_that_was_not_seen_to_work_is_named_before_and_after(target):
    def relu(*shape):
        return program(var("x", shape), var("y", shape), unary("relu", "x", "y"))

    pdesc("convert", relu(2, 3), "--target", target, "-o", "seen.pdmodel")
    assert check("seen.pdmodel", target)["verdict"] == "no known obstacle"
    warning = pdesc("convert", relu(2, 0), "--target", target, "-o", "m.pdmodel").stderr
    result = check("m.pdmodel", target)
    assert result["verdict"] == "unknown"
    [found] = [f for f in result["findings"] if "'relu'" in f["message"]]
    assert found["code"] == "target-untried" and "X: empty" in found["message"]
    assert found["message"] in warning


def test_a_target_may_borrow_evidence():
    facts = {
        "runtime": "Tiny",
        "ops": {"feed": {}, "fetch": {}, "selu": {}},
        "evidence": "no-such-runtime",
    }
    Path("tiny.json").write_text(json.dumps(facts))
    model = binary(X_Y, unary("selu", "x", "y"))
    assert "no-such-runtime" in refused("check", model, "--target", "tiny.json")
    Path("tiny.json").write_text(json.dumps({**facts, "evidence": "openvino"}))
    assert "target-untried" in [found["code"] for found in check(model, "tiny.json")["findings"]]
