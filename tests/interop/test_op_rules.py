"""Each PIR op as Paddle 3 exports it, against what pdesc makes of it in each other form."""

import re
from pathlib import Path

import pytest

from helpers import pdesc, pdesc_json, refused
from interop.gpu_cases import ONLY_ON_GPUS
from interop.inside.op_cases import ARRAYS, CASES, FILE_CASES, RANDOM_CASES, feed_of
from interop.models import op_case
from interop.runtimes import ONNXRUNTIME, OPENVINO, PADDLE2, PADDLE3, assert_agree
from pdesc import RunError

# Forms that OpenVINO cannot run rightly, and that have no other spelling.
REFUSED_FOR_OPENVINO = {"concat/tensor", "nms", "roi_align", "roi_pool", *ARRAYS}
REFUSED_FOR_ONNX = {"concat/tensor"}


def test_every_rule_has_a_case():
    names = CASES | RANDOM_CASES | FILE_CASES | ONLY_ON_GPUS
    assert {name.split("/")[0] for name in names} == set(pdesc_json("ops")["lowering"])


@pytest.mark.parametrize("name", FILE_CASES)
def test_an_op_on_a_file_is_only_for_paddle(name):
    pdesc("convert", op_case(name), "-o", "m.pdmodel")
    pdesc("convert", "m.pdmodel", "-o", "m.json")
    assert f"'{name}' cannot be exported" in refused("convert", "m.pdmodel", "-o", "m.onnx")
    Path("picture.jpg").write_bytes(b"\xff\xd8\x00")
    for paddle, path in ((PADDLE2, "m.pdmodel"), (PADDLE3, "m.json")):
        if name == "read_file":
            assert paddle.run(path, feed_of(name))[0][0].tolist() == [255, 216, 0]
        else:  # It gets as far as to look for the kernel.
            with pytest.raises(RunError, match=r"(?i)kernel"):
                paddle.run(path, feed_of(name))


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
