import json
from pathlib import Path

import pytest

from helpers import (
    CASES,
    block,
    findings,
    floats,
    op,
    pdesc,
    pdesc_json,
    program,
    refused,
    shapes_of,
    unary,
    var,
    weights_of,
)
from pir import data, fetch, parameter, pir_op, region, tensor, write_pir

OUT = "out/m.pdmodel"


def ops_of(model):
    return [
        o["type"]
        for o in pdesc_json("inspect", model, "--ops")["ops"]
        if o["type"] not in ("feed", "fetch")
    ]


def add(x, y, out):
    return op("elementwise_add", {"X": x, "Y": y}, {"Out": out})


def loop(index):
    return op(
        "while",
        {"Condition": "go", "X": []},
        {"Out": []},
        sub_block=("BLOCK", f"block_idx: {index}"),
    )


def test_a_name_written_twice_keeps_both_writers():
    pdesc("extract", CASES / "written-twice", "--outputs", "y", "-o", OUT)
    assert ops_of(OUT) == ["scale", "relu"]


def test_a_write_that_nothing_sees_is_dead():
    pdesc(
        "strip",
        program(var("x"), var("y"), unary("tanh", "x", "y"), unary("relu", "x", "y")),
        "-o",
        OUT,
    )
    assert ops_of(OUT) == ["relu"]


def test_an_input_cannot_stand_for_two_values():
    model = program(
        *map(var, "xtuy"),
        unary("tanh", "x", "t"),
        unary("relu", "t", "u"),
        unary("exp", "t", "t"),
        add("t", "u", "y"),
    )
    assert "'t' is written more than once" in refused("extract", model, "--inputs", "t", "-o", OUT)


def test_a_dangling_dependency_is_named():
    model = program(*map(var, "xty"), unary("tanh", "x", "t"), add("x", "t", "y"))
    assert "also depend on 'x'" in refused("extract", model, "--inputs", "t", "-o", OUT)
    assert "did you mean 't'" in refused("extract", model, "--outputs", "tt", "-o", OUT)
    assert "did you mean 'tanh'" in refused("extract", model, "--before", "tan", "-o", OUT)
    pdesc("extract", model, "--inputs", "t,x", "-o", OUT)
    assert [i["name"] for i in pdesc_json("inspect", OUT)["inputs"]] == ["t", "x"]


def test_an_op_that_is_still_needed_does_not_overwrite_a_new_input():
    model = program(
        *map(var, "xaby"), op("split", {"X": "x"}, {"Out": ["a", "b"]}), add("a", "b", "y")
    )
    pdesc("extract", model, "--inputs", "a,x", "-o", OUT)
    split = next(o for o in pdesc_json("inspect", OUT, "--ops")["ops"] if o["type"] == "split")
    assert "a" not in split["outputs"]["Out"]


def test_a_cut_drops_weights_and_may_make_one_an_input():
    pdesc("extract", CASES / "two-layers", "--inputs", "x,w_10", "-o", OUT)
    assert weights_of(OUT) == {"w_2": floats(1, 2, 3, 4)}


def test_blocks_are_followed_and_renumbered():
    model = program(
        *map(var, ["x", "y", "go", "t", "dead"]),
        unary("tanh", "x", "t"),
        unary("relu", "x", "go"),
        loop(1),
        loop(2),
        blocks=block(1, 0, unary("exp", "x", "dead")) + block(2, 0, unary("sqrt", "t", "y")),
    )
    pdesc("strip", model, "-o", OUT)
    assert ops_of(OUT) == ["tanh", "relu", "while", "sqrt"]
    assert findings(OUT) == []
    pdesc("rename", OUT, "t=u", "-o", "renamed.pdmodel")
    assert findings("renamed.pdmodel") == []


def test_a_pir_region_keeps_the_outer_values_that_it_uses():
    branches = [region(1, [pir_op("2.yield", [3])]), region(2, [pir_op("2.yield", [2])])]
    source = write_pir(
        [
            parameter(1, "unused"),
            data(2, "x"),
            pir_op("1.relu", [2], {3: tensor()}),
            pir_op("1.tanh", [2], {4: tensor()}),
            pir_op("1.if", [2], {5: tensor()}) | {"regions": branches},
            fetch(5, 6, "y"),
        ]
    )
    pdesc("strip", source, "-o", "out/m.json")
    assert ops_of("out") == [
        "pd_op.data",
        "pd_op.relu",
        "pd_op.if",
        "pd_op.fetch",
        "cf.yield",
        "cf.yield",
    ]


def test_a_push_stays_while_its_pop_does():
    stack = {2: {"#": "2.t_stack"}, 3: {"#": "2.t_inlet"}, 4: {"#": "2.t_outlet"}}
    source = write_pir(
        [
            data(1, "x"),
            pir_op("2.stack_create", [], stack),
            pir_op("2.tuple_push", [3, 1]),
            pir_op("2.tuple_pop", [4], {5: tensor()}),
            fetch(5, 6, "y"),
        ]
    )
    pdesc("strip", source, "-o", "out/m.json")
    assert "cf.tuple_push" in ops_of("out")


def test_strip_reports_the_bytes_saved():
    pdesc(
        "convert",
        program(var("x"), var("y"), unary("relu", "x", "y", op_callstack=["a" * 900])),
        "-o",
        "m",
    )
    shown = pdesc("strip", "m", "-o", OUT).stdout
    assert f"saved {Path('m').stat().st_size - Path(OUT).stat().st_size} bytes" in shown
    assert b"aaa" not in Path(OUT).read_bytes()


def test_rename_moves_weights_and_refuses_clashes():
    model = CASES / "two-layers"
    pdesc("rename", model, "w_2=a", "-o", OUT)
    assert weights_of(OUT) == {"a": floats(1, 2, 3, 4), "w_10": floats(5, 6, 7, 8)}
    pdesc("rename", model, "w_2=w_10", "w_10=w_2", "-o", OUT, "--force")
    assert weights_of(OUT) == {"w_10": floats(1, 2, 3, 4), "w_2": floats(5, 6, 7, 8)}
    assert "already a variable 'x'" in refused("rename", model, "w_2=x", "-o", "m")
    assert "two variables" in refused("rename", model, "w_2=a", "w_10=a", "-o", "m")
    assert "did you mean 'w_2'" in refused("rename", model, "w2=a", "-o", "m")


def test_in_pir_only_some_values_have_names():
    source = write_pir([data(1, "x"), pir_op("1.relu", [1], {2: tensor()}), fetch(2, 3, "y")])
    assert "only inputs, outputs and weights" in refused(
        "rename", source, "relu_2=a", "-o", "m.json"
    )
    pdesc("rename", source, "x=relu_2", "y=x", "-o", "m.json")
    facts = pdesc_json("inspect", "m.json")
    assert (facts["inputs"][0]["name"], facts["outputs"][0]["name"]) == ("relu_2", "x")


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (False, "yes", True),
        (False, "ON", True),
        (True, "0", False),
        (0.5, "2", 2.0),
        (1, "-3", -3),
        ([1], "[2, 3]", [2, 3]),
        ("a", "1", "1"),
        (("LONG", "l: 1"), str(2**62 + 1), 2**62 + 1),
    ],
)
def test_set_attr_keeps_the_type(old, text, new):
    model = program(var("x"), var("y"), unary("relu", "x", "y", k=old))
    pdesc("set-attr", model, "--op", "relu", f"k={text}", "-o", OUT)
    found = pdesc_json("inspect", OUT, "--ops")["ops"][1]["attrs"]["k"]
    assert (found, type(found)) == (new, type(new))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("n=1.5", "INT"),
        ("n=2147483648", "INT"),
        ("f=1e99", "FLOAT"),
        ("f=0,5", "FLOAT"),
        ("nn=1", "did you mean 'n'"),
        ("n", "NAME=VALUE"),
    ],
)
def test_set_attr_refuses(value, words):
    model = program(var("x"), var("y"), unary("relu", "x", "y", n=1, f=1.0))
    assert words in refused("set-attr", model, "--op", "relu", value, "-o", OUT)


def test_set_attr_leaves_no_stale_shape_or_value():
    pdesc(
        "set-attr",
        CASES / "pool-with-int64-strides",
        "--op",
        "pool2d",
        "strides=1,1",
        "-o",
        "m.json",
    )
    assert pdesc_json("inspect", "m.json")["outputs"][0]["shape"] == [1, 1, 3, 3]
    model = program(
        var("x"), var("y"), op("fill_constant", {}, {"Out": "y"}, value=1.0, str_value="1.0")
    )
    pdesc("set-attr", model, "--op", "fill_constant", "value=2", "-o", OUT)
    assert pdesc_json("inspect", OUT, "--ops")["ops"][1]["attrs"]["str_value"] == "2"


@pytest.mark.parametrize(
    ("text", "shape"), [("7,2", [7, 2]), ("[?, 2]", [-1, 2]), ("3x2", [3, 2]), ("4,3,2", [4, 3, 2])]
)
def test_reshape(text, shape):
    pdesc("reshape", CASES / "two-layers", f"x={text}", "-o", OUT)
    assert pdesc_json("inspect", OUT)["outputs"][0]["shape"] == shape


def test_a_size_that_the_network_cannot_take():
    message = refused("reshape", CASES / "two-layers", "x=1,3", "-o", OUT)
    assert "op 1 (matmul_v2) of block 0 cannot take 'x' [1, 3] and 'w_2' [2, 2]" in message
    assert "did you mean 'x'" in refused("reshape", CASES / "two-layers", "X=1,2", "-o", OUT)


def test_a_loop_that_grows_a_tensor_leaves_it_unknown():
    grow = op("concat", {"X": ["y", "x"]}, {"Out": "y"}, axis=0)
    model = program(
        var("x", [1, 2]),
        var("y", [1, 2]),
        var("go"),
        unary("relu", "x", "y"),
        unary("relu", "x", "go"),
        loop(1),
        blocks=block(1, 0, grow),
    )
    pdesc("reshape", model, "x=3,5", "-o", OUT)
    assert shapes_of(OUT)["y"] == [-1, 5]


def test_a_custom_op_is_unknown_until_declared():
    model = program(
        var("x", [1, 2]),
        var("t", [1, 2]),
        var("y", [1, 2]),
        unary("mine", "x", "t", k=1),
        unary("relu", "t", "y"),
    )
    assert "'mine'" in pdesc("reshape", model, "x=5,2", "-o", OUT).stderr
    assert shapes_of(OUT)["y"] == [-1, -1]
    assert [f["code"] for f in findings(model)] == ["unknown-op"]

    declaration = {"inputs": ["X"], "outputs": {"Out": "X"}, "attributes": {"k": "INT"}}
    Path("ops.json").write_text(json.dumps({"mine": declaration}), encoding="utf-8-sig")
    pdesc("reshape", model, "x=5,2", "--custom-ops", "ops.json", "-o", OUT, "-f")
    assert shapes_of(OUT)["y"] == [5, 2]
    assert findings(model, "--custom-ops", "ops.json") == []
    Path("ops.json").write_text(json.dumps({"mine": {**declaration, "attributes": {"k": "FLOAT"}}}))
    assert [f["code"] for f in findings(model, "--custom-ops", "ops.json")] == ["custom-op"]
    Path("ops.json").write_text(json.dumps({"mine": {**declaration, "outputs": {"Out": "Z"}}}))
    assert "ops.json: mine: output 'Out' follows 'Z'" in refused(
        "check", model, "--custom-ops", "ops.json"
    )


def test_costs_say_what_was_not_counted():
    cost = pdesc_json("inspect", CASES / "two-layers")["cost"]
    assert cost["by_op_type"] == {
        "matmul_v2": {"parameters": 8, "weight_bytes": 32, "multiply_accumulates": 8}
    }
    assert cost["assumes_batch_of_one"]
    pdesc("reshape", CASES / "two-layers", "x=1,-1,2", "-o", OUT)
    assert pdesc_json("inspect", OUT)["cost"]["of_unknown_size"] == {"matmul_v2": 2}


def test_a_chain_of_100000_ops_is_no_trouble():
    count = 100_000
    links = (var(f"t{i + 1}") + unary("relu", f"t{i}", f"t{i + 1}") for i in range(count))
    pdesc(
        "convert", program(var("t0"), *links, inputs=["t0"], outputs=[f"t{count}"]), "-o", "chain/m"
    )
    for command in (
        ["reshape", "t0=4"],
        ["rename", "t7=a"],
        ["strip"],
        ["extract", "--inputs", "t1"],
    ):
        pdesc(command[0], "chain", *command[1:], "-o", OUT, "-f")
    assert [d["kind"] for d in pdesc_json("diff", "chain", OUT, status=1)["differences"]] == [
        "interface",
        "op",
    ]
    pdesc("draw", "chain", "-o", "chain.dot")
    assert Path("chain.dot").read_text().count("->") == count + 1
