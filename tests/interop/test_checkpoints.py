"""Checkpoints and Paddle-Lite models that the real tools write now."""

from pathlib import Path

import numpy as np
import pytest

import pdesc as api
from helpers import SAMPLES, pdesc, refused, run
from interop.runtimes import LITE, ONNXRUNTIME, PADDLE2, PADDLE3, assert_agree

X = np.random.default_rng(0).normal(size=(2, 4, 6, 6)).astype("float32")


def tuned_output(paddle, order, protocol=4):
    paths = (str(Path(name).absolute()) for name in ("m/model", "best.pdparams"))
    return paddle.call(
        "delegate", "training", "export_and_tune", next(paths), order, next(paths), protocol, X
    )


@pytest.mark.parametrize(
    ("paddle", "order", "protocol"),
    [
        (PADDLE2, "ab", 2),
        (PADDLE2, "ba", 3),
        (PADDLE2, "cab", 4),
        (PADDLE3, "ab", 4),
        (PADDLE3, "abc", 2),
    ],
    ids=str,
)
def test_the_imported_model_is_the_tuned_network(paddle, order, protocol):
    wanted = [[tuned_output(paddle, order, protocol)]]
    name = "model.json" if paddle is PADDLE3 else "model.pdmodel"
    assert (
        np.abs(paddle.run(Path("m", name).absolute(), {"x": X})[0][0] - wanted[0][0]).max() > 1e-2
    )
    for runtime, output in ((paddle, f"out/{name}"), (ONNXRUNTIME, "m.onnx")):
        pdesc("weights", "import", "m", "best.pdparams", "-o", output)
        assert_agree(runtime.run(Path(output).absolute(), {"x": X}), wanted, 1e-5)


@pytest.mark.parametrize("order", ["ba", "cab"])
def test_without_an_info_other_counters_are_refused(order):
    tuned_output(PADDLE3, order)
    assert "ambiguous" in refused("weights", "import", "m", "best.pdparams", "-o", "out/")


@pytest.mark.parametrize("device", ["x86", "arm", "opencl"])
def test_the_device_that_opt_was_given(device):
    source = SAMPLES / "paddle2.6"
    pdesc("convert", source, "--target", "paddle-lite", "-o", "m.pdmodel")
    files = ["--model_file=m.pdmodel", "--param_file=m.pdiparams", "--optimize_out=m"]
    run(LITE.python, LITE.python.with_name("paddle_lite_opt"), *files, f"--valid_targets={device}")
    model = api.load_lite("m.nb")
    assert model.devices == (device,)
    assert model.outputs[0].dtype is None or model.outputs[0].shape == (-1, 5)
    assert np.array_equal(model.weights["linear_0.w_0"], api.load(source).weights["linear_0.w_0"])


def test_a_simplified_model_has_its_output_in_paddle_2s_loader_for_layers():
    example = np.load(SAMPLES / "paddle2.6/example.npz")
    pdesc("simplify", SAMPLES / "paddle2.6", "-o", "m.pdmodel")
    found = PADDLE2.call("run_pir", "jit", str(Path("m").absolute()), {"x": example["x"]})
    assert_agree([found], [[example["y"]]], 1e-5)
