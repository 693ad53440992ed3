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
        assert words in refused("check", folder)
        if pattern not in ("nb-*", "pdparams-*"):
            assert words in refused("inspect", folder)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("nb-meta0-mask-detector", (0, "7735976", ["arm"], ["float32"], 31)),
        ("nb-meta2-mask-detector", (2, "v2.10-rc", ["arm"], ["float32"], 31)),
        ("nb-meta2-ocr-cls-slim", (2, "v2.10-rc", ["arm"], ["float32", "int8"], 155)),
        ("nb-split-mobilenet-npu", (None, None, ["npu"], ["float32"], 3)),
    ],
)
def test_published_lite_models(name, facts):
    found = pdesc_json("inspect", CORPUS / name)
    keys = ("meta_version", "opt_version", "devices", "precisions")
    assert (*(found[key] for key in keys), sum(found["op_types"].values())) == facts
    pdesc("draw", CORPUS / name, "-o", "graph.svg")


def test_both_forms_of_a_lite_model_hold_the_same_weights():
    pair = [CORPUS / f"nb-meta{meta}-mask-detector" for meta in (0, 2)]
    found = pdesc_json("diff", *pair, status=1)
    assert found["weights_compared"]
    assert {one["kind"] for one in found["differences"]} == {"interface", "attribute", "shape"}


def test_published_checkpoints():
    assert pdesc_json("inspect", CORPUS / "pdparams-mnist")["tensors"] == [
        {"name": "output_weight", "dtype": "float32", "shape": [784, 10], "own_name": "mnist_0.w_0"}
    ]
    assert pdesc_json("inspect", CORPUS / "pdparams-tiny-rec")["tensors"] == []
