"""What `verify` says when it cannot do its job. tests/interop has the jobs that it can do."""

from pathlib import Path

import numpy as np
import pytest

import pdesc
from helpers import CASES, program, refused, unary, var

pytestmark = pytest.mark.usefixtures("with_the_package")
MODEL = CASES / "swish-without-beta"
PIR = CASES / "pool-with-int64-strides"


@pytest.mark.parametrize(("variable", "value"), [("PDESC_PYTHON", "nowhere"), ("PYTHONPATH", "")])
def test_without_the_package_it_says_what_to_install(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert "pip install '.[paddle]'" in refused("verify", MODEL, MODEL)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([MODEL], 'pip install ".[paddle]"'),
        ([MODEL, "--runtimes", "OpenVINO"], 'pip install ".[openvino]"'),
        ([MODEL, "--runtimes", "tvm"], "the runtimes are paddle, openvino"),
        ([MODEL, "--runtimes", "paddle,paddle,paddle"], "one for each"),
        ([MODEL, "--python", "nowhere"], "cannot start nowhere"),
        ([PIR, "--runtimes", "paddle,openvino"], "convert it for that runtime first"),
        (["gone.onnx"], "gone.onnx: no such file"),
        (["gone"], "gone: no such file"),
        ([MODEL, "x=1,3"], "[1, 3] does not fit the input"),
        ([MODEL, "image=1,2"], "there is no input 'image'"),
        ([MODEL, "--inputs", "gone.npz"], "gone.npz: no such file"),
        ([MODEL, "--inputs", "text.npz"], "text.npz: not arrays"),
        ([MODEL, "--inputs", "pickled.npz"], "pickled.npz: not arrays"),
        ([MODEL, "--inputs", "long.npz"], "does not fit the input"),
        ([MODEL, "--tolerance", "-1"], "from 0 up"),
        ([MODEL, "--tolerance", "inf"], "from 0 up"),
        ([MODEL, "--runtimes", "openvino", "--paddle-defaults"], "mean nothing to openvino"),
        (["two.pbtxt"], "different outputs"),
    ],
)
def test_refusal(arguments, message):
    Path("text.npz").write_text("1 2")
    np.savez("pickled.npz", x=np.array([[{}, {}]]))
    np.savez("long.npz", x=np.zeros((1, 3)))
    tensors = var("x", [1, 2]), var("y", [1, 2])
    program(*tensors, unary("relu", "x", "y"), outputs=("x", "y"), path="two.pbtxt")
    assert message in refused("verify", MODEL, *arguments)


def test_an_input_past_the_limit():
    model = program(var("x", [-1, -1]), var("y", [-1, -1]), unary("relu", "x", "y"))
    assert "more than 1,073,741,824 elements" in refused("verify", model, model, "x=99999,99999")


@pytest.mark.parametrize(
    "mistake",
    [{"inputs": np.zeros((1, 2))}, {"inputs": [[1, 2]]}, {"shapes": [1, 2]}, {"seed": None}],
)
def test_a_mistake_in_python(mistake):
    with pytest.raises(pdesc.Error, match=r"by the input's name|from 0 up"):
        pdesc.load(MODEL).verify(MODEL, **mistake)
