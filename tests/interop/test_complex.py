"""Complex numbers for the runtimes that have none: weights, and what is refused."""

import numpy as np
import pytest

import pdesc
from interop.runtimes import LITE, ONNXRUNTIME, OPENVINO, assert_agree

pytestmark = pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")
TARGETS = {"onnx": ONNXRUNTIME, "openvino": OPENVINO, "paddle-lite": LITE}


def written(model, target):
    path = "m.onnx" if target == "onnx" else "m.pdmodel"
    (model if target == "onnx" else model.convert(target, "binary")).save(path)
    return path


def spectrum(b, x):
    return b.op("fft_r2c", x, axes=[1], normalization="backward", forward=True, onesided=True)


@pytest.mark.parametrize("is_pir", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_a_spectrum_is_turned_by_a_complex_weight(target, is_pir):
    random, b = np.random.default_rng(0), pdesc.Builder()
    turns = np.exp(1j * random.normal(size=201)).astype("complex64")
    turned = b.op("elementwise_mul", spectrum(b, b.input("x", [-1, 400])), b.parameter("w", turns))
    model = b.finish(b.op("as_real", turned))
    path = written(model.to_pir() if is_pir else model, target)
    x = random.normal(size=(3, 400)).astype("float32")
    wanted = (np.fft.rfft(x) * turns).astype("complex64").view("float32").reshape(3, 201, 2)
    assert_agree(TARGETS[target].run(path, {"x": x}), [[wanted]], 1e-5)


@pytest.mark.parametrize("target", ["onnx", "openvino"])
def test_a_signal_of_any_length(target):
    b = pdesc.Builder()
    path = written(b.finish(b.op("as_real", spectrum(b, b.input("x", [1, -1])))), target)
    for length in (7, 5000):
        x = np.random.default_rng(0).normal(size=(1, length)).astype("float32")
        wanted = np.fft.rfft(x).astype("complex64").view("float32").reshape(1, -1, 2)
        assert_agree(TARGETS[target].run(path, {"x": x}), [[wanted]], 1e-5)


REFUSED = {
    "more than 8192": lambda b: b.op("abs", spectrum(b, b.input("x", [2, 8193]))),
    "'fetch' cannot do without": lambda b: spectrum(b, b.input("x", [2, 8])),
    "'feed' cannot do without": lambda b: b.op("real", b.input("x", [2, 8], "complex64")),
    "'tanh' cannot do without": lambda b: b.op(
        "real", b.op("tanh", spectrum(b, b.input("x", [2, 8])))
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.parametrize("target", TARGETS)
def test_what_needs_them_whole_is_named(target, cause):
    b = pdesc.Builder()
    model = b.finish(REFUSED[cause](b))
    assert any(cause in f.message and f.mendable is False for f in model.check(target))
    with pytest.raises(pdesc.UnsupportedError, match=cause):
        written(model, target)
