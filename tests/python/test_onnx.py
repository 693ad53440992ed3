from pathlib import Path

import pytest

import pdesc
from helpers import CASES
from pdesc.compat import paddle2onnx

FILES = CASES / "two-layers/model.pdmodel", CASES / "two-layers/model.pdiparams"


def test_save_and_to_onnx_agree():
    model = pdesc.load(FILES[0])
    assert model.save("out/m.onnx", opset=13).written == [Path("out/m.onnx")]
    assert Path("out/m.onnx").read_bytes() == model.to_onnx(13) != model.to_onnx()
    with pytest.raises(FileExistsError):
        model.save("out/m.onnx")
    with pytest.raises(pdesc.InvalidError, match="only for"):
        model.save("m.pdmodel", opset=13)
    with pytest.raises(pdesc.InvalidError, match=r"ends in \.onnx"):
        model.convert("onnx")
    with pytest.raises(TypeError, match="cannot be interpreted as an integer"):
        model.to_onnx("m.onnx")
    assert model.check("onnx", opset=11).verdict == "no known obstacle"


def test_a_narrowed_op_is_warned_of():
    b = pdesc.Builder()
    model = b.finish(b.op("erf", b.input("x", [2], "float64")))
    with pytest.warns(pdesc.ModelWarning, match="'erf' .* computed in float32"):
        model.to_onnx()
    assert model.check("onnx").verdict == "unknown"


def test_the_function_of_paddle2onnx():
    model = pdesc.load(FILES[0])
    assert paddle2onnx.export(*map(str, FILES)) == model.to_onnx(11)
    for opset in (12, 14):
        with pytest.warns(pdesc.ModelWarning, match="not by ONNX's checker"):
            assert paddle2onnx.export(*FILES, "m.onnx", opset, enable_onnx_checker=True) is None
        assert Path("m.onnx").read_bytes() == model.to_onnx(opset)
    with pytest.raises(pdesc.InvalidError, match="from 11"):
        paddle2onnx.export(*FILES, auto_upgrade_opset=False)
    for name, value in (("dist_prim_all", True), ("enable_optimize", False)):
        with pytest.raises(pdesc.UnsupportedError, match=f"{name}={value}"):
            paddle2onnx.export(*FILES, **{name: value})
    half = paddle2onnx.export(*FILES, export_fp16_model=True)
    assert half == model.to_onnx(11, float16=True) != model.to_onnx(11)
