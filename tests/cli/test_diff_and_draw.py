import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from helpers import (
    CASES,
    block,
    floats,
    op,
    pdesc,
    pdesc_json,
    program,
    refused,
    unary,
    var,
    write_safetensors,
)

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def differences(a, b):
    return [d["message"] for d in pdesc_json("diff", a, b, status=(0, 1))["differences"]]


def chain(types, path, prefix="t"):
    names = ["x", *(f"{prefix}{i}" for i in range(len(types) - 1)), "y"]
    return program(*map(var, names), *map(unary, types, names, names[1:]), path=path)


def branches(path, left="a", right="b", swap_ops=False, swap_operands=False, **attrs):
    ops = [unary("relu", "x", left), unary("leaky_relu", "x", right, **attrs)]
    x, y = (right, left) if swap_operands else (left, right)
    difference = op("elementwise_sub", {"X": x, "Y": y}, {"Out": "y"})
    return program(
        *map(var, ["x", left, right, "y"]), *(ops[::-1] if swap_ops else ops), difference, path=path
    )


def test_names_call_stacks_and_order_are_no_difference():
    other = branches("b.pbtxt", "p", "q", swap_ops=True, op_callstack=["a.py"])
    assert pdesc("diff", branches("a.pbtxt"), other).stdout == "no differences\n"


def test_wiring_and_attributes_are():
    assert differences(branches("a.pbtxt"), branches("b.pbtxt", swap_operands=True)) != []
    assert differences(branches("a.pbtxt", alpha=0.1), branches("b.pbtxt", alpha=0.2)) == [
        "leaky_relu (op 2): alpha 0.1 -> 0.2"
    ]


def test_a_skip_connection_from_elsewhere_is_seen():
    def model(skip, path):
        ops = (
            unary("relu", "x", "a"),
            unary("tanh", "a", "b"),
            op("elementwise_add", {"X": "b", "Y": skip}, {"Out": "y"}),
        )
        return program(*map(var, "xaby"), *ops, path=path)

    assert differences(model("x", "a.pbtxt"), model("a", "b.pbtxt")) == [
        "elementwise_add (op 3) takes its Y from somewhere else"
    ]


@pytest.mark.parametrize("inserted", [1, 700])
def test_each_inserted_op_shows_once(inserted):
    choices = random.Random(inserted)
    types = choices.choices(["relu", "tanh", "exp"], k=5000)
    longer = list(types)
    for _ in range(inserted):
        longer.insert(choices.randrange(len(longer)), "sqrt")
    found = differences(chain(types, "a.pbtxt"), chain(longer, "b.pbtxt", "u"))
    assert len(found) == inserted
    assert all(message.startswith("added sqrt") for message in found)


def test_the_interface_comes_first_and_weights_give_the_largest_difference():
    file = write_safetensors("w", {"w_2": ("F32", [2, 2], floats(1, 2.5, 3, 1))})
    pdesc("weights", "import", CASES / "two-layers", file, "-o", "a/m")
    pdesc("reshape", "a", "x=3,2", "-o", "b/m")
    found = pdesc_json("diff", CASES / "two-layers", "b", status=1)["differences"]
    assert [d["kind"] for d in found] == ["interface", "interface", "shape", "shape", "weight"]
    assert (found[-1]["message"], found[-1]["largest"]) == (
        "weight 'w_2': 2 of 4 elements differ, by at most 3",
        3,
    )


def test_pir_is_compared_with_what_it_lowers_to():
    pdesc("convert", CASES / "pool-with-int64-strides", "-o", "m.pdmodel")
    assert differences(CASES / "pool-with-int64-strides", "m.pdmodel") == []


def dot(model, *options):
    pdesc("draw", model, *options, "-o", "m.dot", "--force")
    return Path("m.dot").read_text()


def test_dot_has_shapes_and_folded_weights_and_is_deterministic():
    text = dot(CASES / "two-layers")
    assert 'label="matmul_v2\\nw_2  2\u00d72"' in text
    assert re.search(r'op1 -> op2 \[label=" \w+\\n \?\u00d72"\]', text)
    assert dot(CASES / "two-layers") == text


def test_selections_mark_their_boundary():
    model = program(
        *map(var, "xaby"),
        unary("relu", "x", "a", op_namescope="/body/"),
        unary("tanh", "a", "b", op_namescope="/body/head/"),
        unary("exp", "b", "y", op_role=1),
    )
    for options in (["--scope", "head"], ["--inputs", "a", "--outputs", "b"]):
        text = dot(model, *options)
        assert ("relu" in text, "tanh" in text, "exp" in text) == (False, True, False)
        assert all(f'[label="{name}", shape=ellipse, style=dashed]' in text for name in "ab")
    assert "exp" in dot(model, "--role", "backward")
    assert "exp" not in dot(model, "--role", "forward")
    assert "did you mean '/body/'" in refused("draw", model, "--scope", "bdy", "-o", "x.dot")


@needs_dot
def test_names_stay_text_in_a_picture():
    name = '"];\\N<b>&lt;{|}模\\'
    loop = op("while", {"Condition": name}, {}, sub_block=("BLOCK", "block_idx: 1"))
    model = program(
        var(name), var("y"), loop, inputs=[name], blocks=block(1, 0, unary("a\nb", name, "y"))
    )
    pdesc("draw", model, "-o", "m.svg")
    texts = {element.text for element in ElementTree.parse("m.svg").iter()}
    assert {name, "a\\x0ab", "block 1 of while"} <= texts
    pdesc("draw", model, "-o", "m.png")
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_graphviz_is_explained():
    assert "install graphviz" in refused(
        "draw", CASES / "two-layers", "-o", "m.svg", env={"PATH": "."}
    )


def scoped_chain(count):
    names = ["x", *(f"t{i}" for i in range(1, count)), "y"]
    steps = [
        unary("relu", names[i], names[i + 1], op_namescope=f"/net/stage{i // 50}/")
        for i in range(count)
    ]
    return program(*map(var, names), *steps)


@needs_dot
def test_a_picture_of_many_ops_is_folded():
    def texts(*options):
        pdesc("draw", scoped_chain(300), *options, "-o", "m.svg", "--force")
        return [(element.text or "").strip() for element in ElementTree.parse("m.svg").iter()]

    folded = texts()
    assert {"stage5/50 \u00d7 relu", "50 ops in net", "t250"} <= set(folded) and folded.count(
        "relu"
    ) < 80
    assert texts("--unfold").count("relu") == dot(scoped_chain(300)).count("relu") == 300
    assert texts("--scope", "stage1").count("relu") == 50


def test_inspect_lists_the_scopes_that_draw_takes():
    model = scoped_chain(60)
    assert pdesc_json("inspect", model, "--scopes")["scopes"] == [
        {"scope": "/net/", "ops": 60},
        {"scope": "/net/stage0/", "ops": 50},
        {"scope": "/net/stage1/", "ops": 10},
    ]
    assert "10 ops  /net/stage1/" in pdesc("inspect", model, "--scopes").stdout
    assert dot(model, "--scope", "/net/stage1/").count("relu") == 10


def test_what_is_only_for_a_page_or_only_for_a_picture():
    model = CASES / "two-layers"
    for option in (["--target", "onnx"], ["--against", model]):
        assert "ends in .html" in refused("draw", model, *option, "-o", "m.svg")
    assert "a click unfolds" in refused("draw", model, "--unfold", "-o", "m.html")
