"""Each PIR op as Paddle 3 exports it, against what pdesc makes of it in each other form."""

import re
from pathlib import Path

import pytest

from helpers import pdesc, pdesc_json, refused
from interop.gpu_cases import ONLY_ON_GPUS
from interop.inside.op_cases import ARRAYS, CASES, RANDOM_CASES, feed_of
from interop.models import op_case
from interop.runtimes import ONNXRUNTIME, OPENVINO, PADDLE2, PADDLE3, assert_agree

# Forms that OpenVINO cannot run rightly, and that have no other spelling.
REFUSED_FOR_OPENVINO = {"concat/tensor", "nms", "roi_align", *ARRAYS}
REFUSED_FOR_OPENVINO |= {"nextafter", "polygamma", "roi_pool"}
REFUSED_FOR_ONNX = {"concat/tensor", "nextafter", "polygamma"}


def test_every_rule_has_a_case():
    assert {name.split("/")[0] for name in CASES | RANDOM_CASES | ONLY_ON_GPUS} == set(
        pdesc_json("ops")["lowering"]
    )


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    source, feed = op_case(name), feed_of(name)
    assert re.search(rf'"#":"1\.{name.split("/")[0]}_?"', source.read_text())
    wanted = PADDLE3.run(source, feed)

    pdesc("convert", source, "-o", "plain/m.pdmodel")
    assert_agree(PADDLE2.run("plain/m.pdmodel", feed), wanted, 1e-5)
    pdesc("convert", "plain/m.pdmodel", "-o", "back/m.json")
    assert_agree(PADDLE3.run("back/m.json", feed), wanted, 1e-5)

    if name in REFUSED_FOR_ONNX:
        assert "cannot be exported" in refused("convert", source, "-o", "m.onnx")
    else:
        pdesc("convert", source, "-o", "m.onnx")
        assert_agree(ONNXRUNTIME.run("m.onnx", feed), wanted, 1e-5)

    for_openvino = ["convert", source, "--target", "openvino", "-o", "openvino/m.pdmodel"]
    if name in REFUSED_FOR_OPENVINO:
        assert "cannot be mended" in refused(*for_openvino)
    else:
        pdesc(*for_openvino)
        assert_agree(OPENVINO.run("openvino/m.pdmodel", feed), wanted, 1e-5)

    pdesc("convert", source, "-o", "same/m.json")
    if Path("same/m.json").read_bytes() != source.read_bytes():
        assert_agree(PADDLE3.run("same/m.json", feed), wanted, 0)
