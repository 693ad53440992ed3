"""Exporting as a command. What the files compute is judged in interop/test_onnx.py."""

import shutil
from pathlib import Path

import pytest

from helpers import CASES, copy_case, findings, names_in, op, pdesc, program, refused, unary, var

TWO_LAYERS = CASES / "two-layers"
CHARACTERS = "a\n中\n \n#"


def entry(text):
    """The end of a file whose metadata has these characters."""
    data = text.encode()
    return b"\x0a\x09character\x12" + bytes([len(data)]) + data


def opset_of(path):
    """Of a file without metadata, which it ends."""
    content = Path(path).read_bytes()
    assert content[-6:-1] == b"\x42\x04\x0a\x00\x10"
    return content[-1]


def recogniser(classes=6, config=None):
    shape = [-1, -1, classes]
    model = program(
        var("x", shape), var("y", shape), unary("softmax", "x", "y"), path="m/model.pbtxt"
    )
    if config is not None:
        Path("m/inference.yml").write_bytes(config)
    return model


def sampler():
    tensors = var("x", [1, 1, 4, 4]), var("grid", [1, 2, 2, 2]), var("y", [1, 1, 2, 2])
    sample = op("grid_sampler", {"X": "x", "Grid": "grid"}, {"Output": "y"})
    return program(*tensors, sample, inputs=("x", "grid"), path="m/model.pbtxt")


@pytest.mark.parametrize("name", ["m.onnx", "M.ONNX", "new folder/模型.onnx"])
def test_the_ending_picks_the_format(name):
    assert "exported" in pdesc("convert", TWO_LAYERS, "-o", name).stdout
    assert opset_of(name) == 17 and names_in(Path(name).parent) == [Path(name).name]
    assert "an ONNX model" in refused("inspect", name)
    assert "--force" in refused("convert", TWO_LAYERS, "-o", name)
    pdesc("strip", TWO_LAYERS, "-o", name, "--force", "--opset", "13")
    assert opset_of(name) == 13


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "m.onnx", "--opset", "10"], "from 11 to 26, not 10"),
        (["-o", "m.onnx", "--opset", "27"], "from 11 to 26, not 27"),
        (["-o", "m.onnx", "--no-params"], "needs the weights"),
        (["-o", "m.onnx", "--split-params"], "--split-params"),
        (["-o", "m.onnx", "--target", "openvino"], "leave out --target"),
        (["-o", "m.pdmodel", "--target", "onnx"], "must end in .onnx"),
        (["-o", "m.pdmodel", "--opset", "13"], "--opset is only for"),
        (["-o", "m.onnx", "--characters", "gone.txt"], "gone.txt"),
        (["-o", "m.onnx", "--characters", __file__], "no output has"),
    ],
)
def test_arguments_that_do_not_fit(words, cause):
    assert cause in refused("convert", TWO_LAYERS, *words)


def test_every_obstacle_is_listed_at_once():
    model = program(
        *(var(name, [-1, 4]) for name in ("x", "a", "b", "c", "y", "mask")),
        unary("cholesky", "x", "a"),
        op("dropout", {"X": "a"}, {"Out": "b", "Mask": "mask"}, is_test=False),
        unary("relu", "b", "c"),
        unary("sequence_pool", "c", "y"),
        unary("eigvals", "x", "a"),  # No output needs it.
    )
    found = findings(model, "--target", "onnx", severity="error")
    assert [(f["code"], f["op"]) for f in found] == [
        ("target-op", 1),
        ("target-form", 2),
        ("target-form", 4),
    ]
    message = refused("convert", model, "-o", "out/m.onnx")
    assert all(f["message"] in message for f in found)
    assert all(word in message for word in ("'cholesky'", "training mode", "LoD"))


def test_a_refusal_names_the_op_that_needs_a_higher_opset():
    cause = "'grid_sampler' cannot be exported to ONNX: it needs opset 16"
    assert cause in refused("convert", sampler(), "-o", "m.onnx", "--opset", "15")
    [found] = findings(sampler(), "--target", "onnx", "--opset", "15", severity="error")
    assert (found["code"], found["message"]) == ("target-opset", cause)
    assert findings(sampler(), "--target", "onnx", severity="error") == []


def test_a_model_that_keeps_state_is_refused():
    count = var("count", [1], persistable=True)
    step = unary("increment", "count", "count")
    model = program(
        var("x"),
        var("y"),
        count,
        step,
        op("elementwise_add", {"X": "x", "Y": "count"}, {"Out": "y"}),
    )
    [found] = findings(model, "--target", "onnx", severity="error")
    assert "'increment'" in found["message"] and "keeps no state" in found["message"]


def test_weights_of_an_earlier_export_are_pointed_out():
    Path("m.onnx.data").write_text("old")
    assert "m.onnx.data is no part" in pdesc("convert", TWO_LAYERS, "-o", "m.onnx").stderr
    assert Path("m.onnx.data").read_text() == "old"


def test_the_weights_of_the_source_are_not_replaced():
    folder = copy_case("two-layers")
    (folder / "model.pdiparams").rename("w.onnx")
    assert "w.onnx" in refused("convert", folder, "--params", "w.onnx", "-o", "w.onnx", "--force")


@pytest.mark.parametrize(
    "content",
    [
        CHARACTERS.encode(),
        f"{CHARACTERS}\n\n".encode(),
        f"{CHARACTERS}\n".replace("\n", "\r\n").encode("utf-8-sig"),
        CHARACTERS.encode("utf-16"),
        CHARACTERS.replace("\n", "\r").encode(),
    ],
)
def test_characters_as_people_save_them(content):
    Path("keys.txt").write_bytes(content)
    pdesc("convert", recogniser(), "--characters", "keys.txt", "-o", "m.onnx")
    assert Path("m.onnx").read_bytes().endswith(entry(CHARACTERS))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no characters"),
        (b"a\nb", "2 characters, and no output has one or two classes more"),
        (CHARACTERS.encode("gbk"), "not UTF-8"),
        ("a\nb\n\u2028\nc".encode(), "line break"),
    ],
)
def test_characters_that_would_be_read_wrongly(content, cause):
    Path("keys.txt").write_bytes(content)
    message = refused("convert", recogniser(), "--characters", "keys.txt", "-o", "m.onnx")
    assert "keys.txt" in message and cause in message


BLOCK = """Other:
  character_dict: [x]
PostProcess:
  character_dict:
  - a
  - 中
  - ' '
  - '#'
  name: CTC
"""


@pytest.mark.parametrize(
    "config",
    [
        BLOCK.encode(),
        BLOCK.replace("\n", "\r\n").encode("utf-8-sig"),
        BLOCK.encode("utf-16"),
        b'{PostProcess: {ops: [{a: 1}], character_dict: [a, "\\u4e2d", " ", "#"]}}',
    ],
)
def test_the_characters_of_inference_yml(config):
    pdesc("convert", recogniser(config=config), "-o", "m.onnx")
    assert Path("m.onnx").read_bytes().endswith(entry(CHARACTERS))


@pytest.mark.parametrize(
    ("classes", "config", "cause"),
    [(9, BLOCK, "4 characters"), (6, "a: [", "line 2"), (6, "[" * 10**6, "nested")],
    ids=["other classes", "cut short", "deep"],
)
def test_an_inference_yml_that_cannot_be_used_is_warned_of(classes, config, cause):
    said = pdesc("convert", recogniser(classes, config.encode()), "-o", "m.onnx").stderr
    assert "inference.yml" in said and cause in said and opset_of("m.onnx") == 17


def test_the_arguments_of_paddle2onnx():
    shutil.copytree(TWO_LAYERS, "m")
    names = ["--model_filename", "model.pdmodel", "--params_filename", "model.pdiparams"]
    result = pdesc(
        "paddle2onnx",
        "--model_dir",
        "m",
        *names,
        "--save_file",
        "a.onnx",
        "--opset_version",
        "7",
        "--enable_onnx_checker",
        "True",
    )
    assert opset_of("a.onnx") == 11 and "not by ONNX's checker" in result.stdout
    pdesc("paddle2onnx", "-m", "m", "-mf", names[1], "-pf", names[3], "-s", "a.onnx", "-ov", "17")
    pdesc("convert", "m", "-o", "b.onnx")
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()


def test_the_opset_of_paddle2onnx_is_a_floor():
    command = ["paddle2onnx", "-m", sampler().parent, "-s", "m.onnx", "-ov", "11"]
    assert "needs opset 16" in refused(*command, "--enable_auto_update_opset", "False")
    pdesc(*command)
    assert opset_of("m.onnx") == 16


def test_paddle2onnx_fixes_shapes():
    command = [
        "paddle2onnx",
        "-m",
        recogniser().parent,
        "-s",
        "a.onnx",
        "-ov=17",
        "-d",
        "onnxruntime",
    ]
    pdesc(*command, "--input_shape_dict", "{'x':(1, 40,6)}")
    pdesc("reshape", "m", "x=1,40,6", "-o", "b.onnx")
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()
    assert "in float16" in pdesc(*command, "--export_fp16_model", "True").stdout
    assert "--input_shape_dict" in refused(*command, "--input_shape_dict", "x=1,40,6")


@pytest.mark.parametrize(
    "words",
    [
        ["--deploy_backend", "tensorrt"],
        ["--custom_ops", '{"gap": "Gap"}'],
        ["--external_filename", "weights"],
        ["--enable_dist_prim_all", "True"],
        ["--enable_onnx_checker", "true false"],
    ],
)
def test_a_flag_of_paddle2onnx_that_cannot_be_honoured(words):
    assert f"cannot honour {words[0]}" in refused(
        "paddle2onnx", "-m", TWO_LAYERS, "-s", "m.onnx", *words
    )
