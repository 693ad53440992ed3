import json
from pathlib import Path

import pytest

from helpers import CASES, findings, pdesc, pdesc_json, refused
from pir import NULL, attribute, data, fetch, full, parameter, pir_op, region, tensor, write_pir

POOL = CASES / "pool-with-int64-strides/inference.json"


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it_gives_the_same(encoding):
    pdesc("convert", POOL, "-o", "clean.json")
    text = json.dumps(reversed_keys(json.loads(POOL.read_text())), indent=4)
    Path("saved").write_bytes((text + "\n").replace("\n", "\r\n").encode(encoding))
    pdesc("convert", "saved", "-o", "back.json")
    assert Path("back.json").read_bytes() == Path("clean.json").read_bytes()
    assert json.loads(Path("back.json").read_text()) == json.loads(POOL.read_text())


@pytest.mark.parametrize("version", range(5))
@pytest.mark.parametrize("trainable", [True, False])
def test_nothing_is_lost(version, trainable):
    odd = {
        "nan": {"#": "0.a_f32", "VD": "NaN"},
        "minus": {"#": "0.a_f64", "VD": "-INF"},
        "wide": attribute("0.a_i64", 2**63 - 1),
        "floats": attribute(
            "0.a_array", [attribute("0.a_f64", x) for x in (-0.0, 1e-5, 1e16, 0.1, 5e-324)]
        ),
        "mixed": attribute(
            "0.a_array", [attribute("0.a_i32", 1), attribute("0.a_str", 'é\n"\x01')]
        ),
        "complex": attribute("0.a_c64", [1.5, None]),
        "future": attribute("9.a_new", {"b": [2**64 - 1], "a": True}),
        "regions": NULL,
    }
    types = [
        NULL,
        {"#": "2.t_stack"},
        attribute("0.t_vec", [tensor(), {"#": "7.t_new"}]),
        tensor(element="0.t_f4"),
        tensor(layout="NHWC"),
        attribute("1.t_dense_tensor_array", [{"#": "0.t_i8"}, [-1], "NCHW"]),
    ]
    inner = region(1, [pir_op("2.yield", [1, -1])], arguments=[-1])
    inner["blocks"][0]["kwargs"] = [{"#": -1, "TT": tensor(), "key": "k"}]
    ops = [
        parameter(1, "w"),
        pir_op("vendor.op", [1, 0, *[1] * 10], dict(enumerate(types, 2)), **odd)
        | {"regions": [inner, {"#": "region_2", "blocks": []}]},
        pir_op("3.custom_"),
    ]
    source = write_pir(ops, version=version, trainable=trainable)
    pdesc("convert", source, "-o", "out/m.json")
    assert Path("out/m.json").read_bytes() == source.read_bytes()
    assert pdesc_json("inspect", source)["op_types"] == {
        "vendor.op": 1,
        "cf.yield": 1,
        "custom_op.custom_": 1,
    }


def test_generated_names_step_over_real_ones():
    source = write_pir([data(1, "relu_2"), pir_op("1.relu", [1], {2: tensor()}), fetch(2, 3, "y")])
    assert [v["name"] for v in pdesc_json("inspect", source, "--vars")["variables"]] == [
        "relu_2",
        "relu_2_",
        "y",
    ]
    assert findings(source) == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"I":[]', '"I":[,]', "line 1, column"),
        ('"base_code":', '"base_code"', "column 13 (byte 12): expected ':'"),
        ("]}]}]}}", "]", "ends too soon"),
        ('"I":[{"%":1}]', '"I":[{"%":9}]', "op 1 (pd_op.relu) of block 0: it uses value 9"),
        ('"%":2,"TT"', '"%":1,"TT"', "op 1 (pd_op.relu) of block 0: value 1 is defined twice"),
        ('"I":[{"%":1}]', '"I":3', "op 1 (pd_op.relu) of block 0: it has no list of operands"),
        ('"I":[{"%":1}]', '"I":[],"Z":1', "the key 'Z'"),
        ('"I":[]', '"I":' + "[" * 300 + "]" * 300, "limit of 256"),
        ('"magic":"pir"', '"magic":"other"', "not a Paddle program"),
    ],
)
def test_faults_are_placed(old, new, words):
    source = write_pir([data(1, "x"), pir_op("1.relu", [1], {2: tensor()}), fetch(2, 3, "y")])
    source.write_text(source.read_text().replace(old, new, 1))
    assert words in refused("inspect", source)


def test_every_op_without_a_rule_is_listed():
    one = tensor()
    source = write_pir(
        [
            data(1, "x"),
            pir_op("1.dirichlet", [1], {2: one}),
            pir_op("1.dirichlet", [2], {3: one}),
            pir_op("3.relu", [3], {4: one}),
            pir_op("1.relu", [4], {5: one}, novel=attribute("0.a_bool", True)),
            pir_op("1.squeeze", [5, 1], {7: one}),
            pir_op("1.tanh_", [7], {8: one}),
            pir_op("1.add", [7, 8], {9: one}),
            pir_op("1.softmax", [9], {10: one}, axis=attribute("0.a_i64", 2**40)),
            fetch(10, 11, "y"),
        ]
    )
    assert refused("convert", source, "-o", "out/m.pdmodel").splitlines()[1:] == [
        "  custom_op.relu: there is no rule for this op",
        "  pd_op.dirichlet (2 times): there is no rule for this op",
        "  pd_op.relu: its attribute 'novel' is unknown",
        "  pd_op.softmax: its axis does not fit the legacy type INT",
        "  pd_op.squeeze: its axes is not a constant",
        "  pd_op.tanh_: it overwrites a value that is used again",
    ]


def test_one_value_can_be_several_outputs():
    source = write_pir(
        [
            data(1, "x"),
            full(2, 3.0),
            fetch(2, 3, "b", 1),
            fetch(2, 4, "a", 0),
            fetch(1, 5, "c", 2),
            fetch(1, 6, "x", 3),
        ]
    )
    pdesc("convert", source, "-o", "m.pdmodel")
    assert [output["name"] for output in pdesc_json("inspect", "m.pdmodel")["outputs"]] == [
        "a",
        "b",
        "c",
        "x",
    ]


def test_the_other_direction_keeps_the_interface_and_the_weights():
    source = CASES / "two-layers"
    assert "raised 4 legacy ops to 4 PIR ops" in pdesc("convert", source, "-o", "m.json").stdout
    before, after = pdesc_json("inspect", source), pdesc_json("inspect", "m.json")
    assert (after["format"], after["version"]) == ("pir", 1)
    assert [after[key] for key in ("inputs", "outputs")] == [before["inputs"], before["outputs"]]
    assert Path("m.pdiparams").read_bytes() == (source / "model.pdiparams").read_bytes()
    assert findings("m.json") == []
