"""Arguments as people type them, and messages that point the right way."""

import shutil
from pathlib import Path

import pytest

from helpers import CASES, copy_case, pdesc, pdesc_json, program, refused, shapes_of, unary, var
from pir import write_sum

TWO_LAYERS = CASES / "two-layers"
OUT = "out/m.pdmodel"
COMMA = "\N{FULLWIDTH COMMA}"


def chain(*names, op_type="relu", **attrs):
    """From x to y, through `names`."""
    tensors = ["x", *names, "y"]
    steps = [unary(op_type, tensors[i], tensors[i + 1], **attrs) for i in range(len(names) + 1)]
    return program(*(var(name, [-1, -1]) for name in tensors), *steps)


def ports(side, model=OUT):
    return [port["name"] for port in pdesc_json("inspect", model)[side]]


@pytest.mark.parametrize(
    "words",
    [
        ["convert", "-o", OUT, "--target"],
        ["convert", "-o", OUT, "--params"],
        ["convert", "--output"],
        ["check", "--target"],
        ["check", "--custom-ops"],
        ["extract", "-o", OUT, "--outputs", "y", "--inputs"],
        ["extract", "-o", OUT, "--outputs", "y", "--before"],
        ["draw", "-o", "m.dot", "--scope"],
        ["weights", "list", "--params"],
    ],
)
def test_an_empty_value(words):
    message = f"{words[-1]}: the value is empty"
    assert message in refused(*words, "", TWO_LAYERS)
    assert message in refused(*words[:-1], words[-1] + "=", TWO_LAYERS)


@pytest.mark.parametrize(
    "words", [["x=a,y=b"], ["x=a, y=b"], ["x=a,", "y=b"], [f"x=a{COMMA}y=b"], ["x=a,y=b,"]]
)
def test_several_assignments_in_a_word(words):
    pdesc("rename", chain(), *words, "-o", OUT)
    assert (ports("inputs"), ports("outputs")) == (["a"], ["b"])


def test_assignments_of_lists():
    inputs = [var("x", [-1, -1]), var("z", [-1])]
    model = program(*inputs, inputs=("x", "z"), outputs=("x", "z"))
    pdesc("reshape", model, "x=1,4,z=[3]", "-o", OUT)
    assert shapes_of(OUT) == {"x": [1, 4], "z": [3]}
    model = chain(op_type="mine", sizes=[0], rates=[0.5], words=["w"], mode="a")
    values = f"sizes=(1{COMMA} 2,),rates=0.25 4,words=a b,c{COMMA}d,mode=b"
    pdesc("set-attr", model, "--op", "mine", values, "-o", OUT, "-f")
    assert pdesc_json("inspect", OUT, "--ops")["ops"][1]["attrs"] == {
        "sizes": [1, 2],
        "rates": [0.25, 4],
        "words": ["a b", f"c{COMMA}d"],
        "mode": "b",
    }


@pytest.mark.parametrize("command", [["rename"], ["reshape"], ["set-attr", "--op", "relu"]])
def test_assignments_that_cannot_be_read(command):
    for word in ("x=1=2", "x=1,=2", "x=1 y=2"):
        assert "is not of the form" in refused(*command, chain(), word, "-o", OUT)
    assert "'x' is given twice" in refused(*command, chain(), "x=1,x=2", "-o", OUT)


def test_spellings_of_a_shape():
    model = chain()
    for text in (
        *("1x4", "1X4", "1*4", "1 x 4", "1 4", "1,4,", "[1, 4]", "(1, 4,)"),
        "1\N{MULTIPLICATION SIGN}4",
        "1\N{IDEOGRAPHIC COMMA}4",
        f"\N{FULLWIDTH LEFT PARENTHESIS}1{COMMA}\N{FULLWIDTH DIGIT FOUR})",
    ):
        pdesc("reshape", model, f"x={text}", "-o", OUT, "-f")
        assert shapes_of(OUT)["y"] == [1, 4], text
    for text in ("1,,4", "1,*", "1x4x", "1 3 * 4", ",", "1.5,4"):
        assert "is not a shape" in refused("reshape", model, f"x={text}", "-o", OUT, "-f")


def test_lists_of_names():
    model = chain("a", "b", " c", "c", "d,e")
    for text, wanted in (
        ("a, b", ["a", "b"]),
        (f"a{COMMA}b,", ["a", "b"]),
        ("a, c", ["a", " c"]),
        ("d,e", ["d,e"]),
    ):
        pdesc("extract", model, "--outputs", text, "-o", OUT, "-f")
        assert ports("outputs") == wanted
    assert "names no tensor" in refused("draw", model, "--outputs", " , ", "-o", "m.dot")


def test_spellings_of_a_target():
    for typed, name in (
        ("OpenVINO", "openvino"),
        ("Paddle_Lite", "paddle-lite"),
        ("paddle 2.6", "paddle-2.6"),
    ):
        assert pdesc_json("check", TWO_LAYERS, "--target", typed, status=(0, 1))["target"] == name
    Path("OpenVINO").write_text('{"runtime": "Mine", "ops": {"feed": {}}}')
    assert "Mine" in pdesc("check", TWO_LAYERS, "--target", "OpenVINO", status=1).stdout


def test_cutting_before_one_of_several():
    model = chain("a", "b", op_type="softmax")
    said = pdesc("extract", model, "--before", "softmax", "-o", OUT).stderr
    assert "there are 3 ops of type 'softmax', and the cut is before op 1 only" in said
    assert "op 2, take as outputs a\n" in said and "op 3, take as outputs b\n" in said
    assert ports("outputs") == ["x"]
    alone = pdesc("extract", chain(op_type="softmax"), "--before", "softmax", "-o", OUT, "-f")
    assert "warning" not in alone.stderr


def test_feeds_and_fetches_are_not_counted_as_kept():
    assert "kept 2 of 2 ops" in pdesc("extract", chain("a"), "--outputs", "a,y", "-o", OUT).stdout
    assert "kept 1 of 1 op " in pdesc("strip", write_sum(), "-o", "pir/").stdout


def test_nothing_alike_is_not_suggested():
    assert refused("check", TWO_LAYERS, "--target", "rknn").startswith(
        "pdesc: error: unknown target 'rknn'; the targets are 'onnx', 'openvino', "
    )
    assert refused("quantize").endswith("unknown command 'quantize'; see `pdesc --help`\n")
    assert refused("reshape", chain(), "q=1", "-o", OUT).endswith("'q'; the inputs are 'x'\n")
    assert refused("rename", chain(), "logits=a", "-o", OUT).endswith("no variable 'logits'\n")


@pytest.mark.parametrize("folder", ["run/inference", "run/best/inference"])
def test_an_export_further_down_opens(folder):
    shutil.copytree(TWO_LAYERS, folder)
    assert pdesc_json("inspect", "run")["path"] == f"{folder}/model.pdmodel"
    Path("run/best.pdparams").write_bytes(b"\x80\x04checkpoint")
    Path("run/latest").symlink_to(Path(folder).absolute())
    Path("run/loop").symlink_to("..")
    assert pdesc_json("inspect", "run")["path"] == f"{folder}/model.pdmodel"
    shutil.copytree(TWO_LAYERS, "run/a/b/c")
    assert f"2 programs, '{folder}/model.pdmodel' and 'run/a/b/c/" in refused("inspect", "run")
    Path("run/model.pdmodel").write_text("")
    assert "run/model.pdmodel: the file is empty" in refused("inspect", "run")


def test_the_program_beside_a_wrong_name_is_named():
    copy_case("two-layers")
    for name in ("inference.yml", "model.pdiparams.info"):
        Path("m", name).write_text("a: 1")
    for name in ("inference.yml", "model.pdiparams.info", "inference.pdmodel", "inference"):
        assert "there is a program beside it: 'm/model.pdmodel'" in refused("inspect", f"m/{name}")
