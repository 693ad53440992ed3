"""The library words its advice for no front end, and each front end adds its own words."""

import re
import shutil
from pathlib import Path

import pytest

import pdesc
from helpers import CASES, PDESC, ROOT, findings, program, refused, run, string_literals, unary, var


def test_the_library_names_no_flag_and_no_command():
    commands = "|".join(run(PDESC, "--complete", "").split())
    named = re.compile(rf"--[a-z]|\bpdesc ({commands})\b")
    of_other_programs = re.compile(r"`(?!pdesc |-)[^`]*`")
    texts = [
        (file, of_other_programs.sub("", text))
        for file in ROOT.glob("src/*/**/*.*")
        if file.relative_to(ROOT).parts[1] != "cli"
        for text in string_literals(file)
    ]
    assert [(file, text) for file, text in texts if named.search(text)] == []
    assert any(named.search(text) for text in string_literals(ROOT / "src/cli/hints.cc"))


def test_python_has_words_for_each_hint():
    declared = re.findall(r"^  k\w+,", (ROOT / "include/pdesc/support/hint.h").read_text(), re.M)
    assert len(pdesc._hints._WORDS) == len(declared)


@pytest.mark.parametrize(
    ("source", "output", "in_command", "in_python"),
    [
        ("m", "other.pbtxt", "--force", "overwrite=True"),
        ("m", "m.svg", "`pdesc draw MODEL -o OUT`", "`model.draw`"),
        (
            "killed",
            "out/",
            "`pdesc recover killed/model.pdmodel`",
            "`pdesc.recover('killed/model.pdmodel')`",
        ),
    ],
)
def test_a_failure_in_each_front_end(source, output, in_command, in_python):
    shutil.copytree(CASES / "two-layers", "m")
    shutil.copytree(ROOT / "tests/released/stored/interrupted", "killed")
    Path("other.pbtxt").write_text("in the way")
    with pytest.raises(pdesc.Error) as caught:
        pdesc.load(source).save(output)
    message, ending = str(caught.value).rsplit(" (", 1)
    assert ending == f"{in_python})"
    assert refused("convert", source, "-o", output) == f"pdesc: error: {message} ({in_command})\n"


def test_a_name_that_looks_like_a_flag_is_left_alone():
    with pytest.raises(pdesc.MissingFileError, match="a --force"):
        pdesc.load("a --force")


@pytest.mark.parametrize(
    ("code", "target", "in_command", "in_python"),
    [
        ("unused-weight", None, "`pdesc strip`", "`model.strip()`"),
        ("unknown-op", None, "--custom-ops", "custom_ops="),
        ("target-op", "openvino", "`pdesc extract`", "`model.extract`"),
        (
            "target-format",
            "openvino",
            "`pdesc convert --target openvino`",
            "`model.convert('openvino')`",
        ),
    ],
)
def test_a_finding_in_each_front_end(code, target, in_command, in_python):
    path = program(var("x"), var("y"), var("w", persistable=True), unary("mine", "x", "y"))
    options = ["--target", target] if target else []
    said = {f["code"]: f["advice"] for f in findings(path, *options)}[code]
    advice = {f.code: f.advice for f in pdesc.load(path).check(target)}[code]
    assert said.endswith(f" ({in_command})")
    assert advice == said.removesuffix(f"({in_command})") + f"({in_python})"
