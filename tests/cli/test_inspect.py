import os
import pty
import subprocess
from pathlib import Path

import pytest

from helpers import (
    CASES,
    PDESC,
    pdesc,
    pdesc_json,
    program,
    quoted,
    refused,
    unary,
    var,
)

TWO_LAYERS = CASES / "two-layers"


def test_json_describes_the_model():
    found = pdesc_json("inspect", TWO_LAYERS, "--vars", "--ops")
    assert found["format"] == "programdesc"
    assert found["inputs"] == [{"name": "x", "dtype": "float32", "shape": [-1, 2]}]
    assert found["op_types"] == {"feed": 1, "fetch": 1, "matmul_v2": 2}
    assert found["ops"][1]["inputs"] == {"X": ["x"], "Y": ["w_2"]}
    assert {
        "name": "w_2",
        "block": 0,
        "kind": "LOD_TENSOR",
        "persistable": True,
        "dtype": "float32",
        "shape": [2, 2],
        "lod_level": 0,
    } in found["variables"]


def test_names_stay_text():
    name = 'a\x1b[2J\n"\\\u202e\x9b\udcff模'
    model = program(var(name), var("y"), unary("relu\x07", name, "y"), inputs=[name])
    shown = pdesc("inspect", model, "--ops", "--vars").stdout
    assert 'a\\x1b[2J\\x0a"\\\\xe2\\x80\\xae\\xc2\\x9b\\xff模' in shown
    assert all(line.isprintable() for line in shown.split("\n"))
    assert pdesc_json("inspect", model)["inputs"][0]["name"] == name.replace("\udcff", "\ufffd")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals(no_color, coloured):
    leader, follower = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([PDESC, "inspect", TWO_LAYERS], stdout=follower, env=environment, check=True)
    assert (b"\x1b[" in os.read(leader, 4096)) == coloured


def test_unknown_words_get_the_nearest():
    assert "did you mean 'inspect'" in refused("inspcet", "x")
    assert "did you mean '--json'" in refused("inspect", TWO_LAYERS, "--jsn")
    assert "did you mean 'list'" in refused("weights", "lst")
    assert "MODEL is required" in refused("inspect")
    pdesc(status=2)


def test_every_command_has_an_example():
    assert pdesc("--version").stdout.startswith("pdesc 0.")
    listing = pdesc("--help").stdout.lower().split("subcommands:")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines() if line[2:3].isalpha()]
    assert "inspect" in commands
    for command in commands:
        assert f"pdesc {command} " in pdesc(command, "--help").stdout.split("Example:")[1]


def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "w") as full:
        assert (
            subprocess.run([PDESC, "inspect", TWO_LAYERS], stdout=full, check=False).returncode == 2
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_text_as_editors_save_it(encoding, newline):
    pdesc("convert", TWO_LAYERS, "-o", "clean.pbtxt", "--no-params")
    text = "\n# it's 模型\n" + Path("clean.pbtxt").read_text()
    Path("saved.txt").write_bytes(text.replace("\n", newline).encode(encoding))
    pdesc("convert", "saved.txt", "-o", "back.pdmodel")
    assert Path("back.pdmodel").read_bytes() == (TWO_LAYERS / "model.pdmodel").read_bytes()


def test_columns_line_up_whatever_the_script():
    widths = {"abcd": 4, "\u56fe\u50cf": 4, "e\u0301": 1, "\u1100": 2, "\uff71": 1}
    model = program(*map(var, widths), inputs=list(widths), outputs=["abcd"])
    lines = pdesc("inspect", model).stdout.splitlines()
    for name, width in widths.items():
        assert f"  {name}{' ' * (4 - width)}  float32  [1]" in lines


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_pairs_and_broken_ones(encoding):
    model = program(var("x"), var("y"), unary("relu", "x", "y"))
    text = "\ufeff" + model.read_text().replace(quoted("x"), '"\U0001f600"')
    model.write_bytes(text.encode(encoding))
    assert pdesc_json("inspect", model)["inputs"][0]["name"] == "\U0001f600"
    for tail in ("\ud800", "\ud800a", "\udc00"):
        model.write_bytes((text + tail).encode(encoding, "surrogatepass"))
        assert f"broken UTF-16 at byte {len(text.encode(encoding))}" in refused("inspect", model)
