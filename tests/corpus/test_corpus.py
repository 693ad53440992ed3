import hashlib
import re
from pathlib import Path

import pytest

from helpers import (
    CORPUS,
    EXPECTED,
    corpus_program,
    findings,
    needs_corpus,
    pdesc,
    pdesc_json,
    refused,
    weights_of,
)

pytestmark = needs_corpus

LEGACY = [name for name, facts in EXPECTED.items() if facts["format"] == "programdesc"]
COMPLETE = [name for name, facts in EXPECTED.items() if "weights" in facts]


def test_the_corpus_is_whole():
    assert len(LEGACY) >= 60
    assert len(COMPLETE) >= 22


@pytest.mark.parametrize("name", EXPECTED)
def test_inspect_agrees(name):
    found = pdesc_json("inspect", CORPUS / name)
    for key in ("format", "inputs", "outputs", "op_types"):
        assert found[key] == EXPECTED[name][key]


@pytest.mark.parametrize("name", LEGACY)
def test_binary_and_text_give_the_same_bytes(name):
    pdesc("convert", CORPUS / name, "--no-params", "-o", "a/direct")
    pdesc("convert", CORPUS / name, "--no-params", "-o", "b/text.pbtxt")
    pdesc("convert", "b/text.pbtxt", "-o", "c/back")
    original = corpus_program(name).read_bytes()
    assert Path("a/direct").read_bytes() == original
    assert Path("c/back").read_bytes() == original


@pytest.mark.parametrize("name", sorted(set(EXPECTED) - set(LEGACY)))
def test_pir_gives_the_same_bytes(name):
    pdesc("convert", CORPUS / name, "--no-params", "-o", "m.json")
    assert Path("m.json").read_bytes() == corpus_program(name).read_bytes()


def test_a_published_text_program():
    pdesc("convert", CORPUS / "textformat-ctr-prediction", "-o", "m.pbtxt")
    published = (CORPUS / "textformat-ctr-prediction/__model__.prototxt").read_text()
    # Python, which wrote it, prints a whole float with ".0".
    assert Path("m.pbtxt").read_text() == re.sub(r"(f: -?\d+)\.0\n", r"\1\n", published)


@pytest.mark.parametrize("name", EXPECTED)
def test_no_false_errors(name):
    options = ["--no-params"] if name == "pir1-uvdoc" else []  # Its weights are an LFS pointer.
    assert findings(CORPUS / name, *options, severity="error") == []


@pytest.mark.parametrize("name", COMPLETE)
def test_weights_match(name):
    weights = weights_of(CORPUS / name)
    digest = hashlib.sha256(b"".join(n.encode() + weights[n] for n in sorted(weights)))
    expected = EXPECTED[name]["weights"]
    assert (len(weights), digest.hexdigest()) == (expected["tensors"], expected["sha256"])
    assert pdesc_json("inspect", CORPUS / name)["weights"]["elements"] == expected["elements"]


@pytest.mark.parametrize("name", COMPLETE)
def test_layouts_convert_back_to_the_same_bytes(name):
    original = CORPUS / name
    if combined := EXPECTED[name]["weights"]["file"]:
        pdesc("convert", original, "-o", "split/__model__", "--split-params")
        pdesc("convert", "split", "-o", "back/m.pdmodel")
        assert Path("back/m.pdiparams").read_bytes() == (original / combined).read_bytes()
    else:
        pdesc("convert", original, "-o", "combined/m.pdmodel")
        pdesc("convert", "combined", "-o", "back/__model__", "--split-params")
        for weight in weights_of(original):
            assert Path("back", weight).read_bytes() == (original / weight).read_bytes()


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("nb-*", "Paddle-Lite"),
        ("nearmiss-lfs-*", "Git LFS"),
        ("nearmiss-paddlejs-*", "Paddle.js"),
        ("nearmiss-pax-*", "PAX header"),
        ("nearmiss-tar-*", "tar archive"),
        ("pdparams-*", "pickle"),
        ("prehistoric-*", "pickle"),
    ],
)
def test_wrong_files_are_named(pattern, words):
    folders = list(CORPUS.glob(pattern))
    assert folders
    for folder in folders:
        assert words in refused("inspect", folder)
