"""Whole PIR models: Paddle 3 on the JSON against Paddle 2.6 and OpenVINO on what pdesc made."""

from pathlib import Path

import pytest

from helpers import needs_corpus, pdesc, pdesc_json
from interop.models import EXPORTED, FEEDS, PUBLISHED, network
from interop.runtimes import OPENVINO, PADDLE2, PADDLE3, assert_agree
from pdesc._verify.compare import worst_error

TOLERANCE = 1e-4


@pytest.mark.parametrize(
    "name", [*(pytest.param(n, marks=needs_corpus) for n in PUBLISHED), *EXPORTED]
)
def test_conversion_agrees(name, record_property):
    source, feeds = network(name), FEEDS[name](0)
    *wanted, other = PADDLE3.run(source, *feeds, FEEDS[name](1)[0])
    assert worst_error([other], wanted[:1]) > 20 * TOLERANCE, "the output ignores the input"

    pdesc("convert", source, "-o", "plain/m.pdmodel")
    before, after = pdesc_json("inspect", source), pdesc_json("inspect", "plain")
    assert (before["inputs"], before["outputs"]) == (after["inputs"], after["outputs"])
    if before["weights"]["tensors"]:
        assert (
            Path("plain/m.pdiparams").read_bytes() == source.with_suffix(".pdiparams").read_bytes()
        )
    pdesc("convert", source, "--target", "openvino", "-o", "openvino/m.pdmodel")

    for label, found in (
        ("paddle2", PADDLE2.run("plain/m.pdmodel", *feeds)),
        ("paddle2-optimised", PADDLE2.run("plain/m.pdmodel", *feeds, defaults=True)),
        ("openvino", OPENVINO.run("openvino/m.pdmodel", *feeds)),
    ):
        record_property(label, worst_error(found, wanted))
        assert_agree(found, wanted, TOLERANCE, label)
    for weights in Path().glob("*/m.pdiparams"):
        weights.unlink()


@needs_corpus
def test_a_planted_fault_is_seen():
    name = "pir1-ppocr-v5-mobile-det"
    source, feeds = network(name), FEEDS[name](0)
    pdesc("convert", source, "-o", "m.pbtxt")
    text = Path("m.pbtxt").read_text()
    assert "f: 0.1666667" in text
    Path("m.pbtxt").write_text(text.replace("f: 0.1666667", "f: 0.2", 1))
    pdesc("convert", "m.pbtxt", "-o", "m.pdmodel")
    assert worst_error(OPENVINO.run("m.pdmodel", *feeds), PADDLE3.run(source, *feeds)) > TOLERANCE
