from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors
from safetensors.numpy import load_file, save_file

from helpers import CASES, CORPUS, SELECTED_ROWS, needs_corpus, pdesc, program, record, var
from interop.runtimes import PADDLE2, PADDLE3

TYPES = {
    "BOOL": (0, "bool"),
    "INT16": (1, "int16"),
    "INT32": (2, "int32"),
    "INT64": (3, "int64"),
    "FP16": (4, "float16"),
    "FP32": (5, "float32"),
    "FP64": (6, "float64"),
    "UINT8": (20, "uint8"),
    "INT8": (21, "int8"),
    "BF16": (22, ml_dtypes.bfloat16),
    "COMPLEX64": (23, "complex64"),
    "FP8_E4M3FN": (32, ml_dtypes.float8_e4m3fn),
    "FP8_E5M2": (33, ml_dtypes.float8_e5m2),
    "UINT16": (36, "uint16"),
    "UINT32": (37, "uint32"),
    "UINT64": (38, "uint64"),
}


@pytest.mark.parametrize("shape", [(3, 1), (), (0, 2)])
def test_every_type_agrees_with_the_safetensors_package(shape):
    arrays = {
        name: (np.arange(np.prod(shape)) + 1).reshape(shape).astype(dtype)
        for name, (_, dtype) in sorted(TYPES.items())
    }
    model = program(*(var(name, shape, name, persistable=True) for name in TYPES))
    combined = b"".join(record(shape, a.tobytes(), TYPES[name][0]) for name, a in arrays.items())
    save_file(arrays, "theirs.safetensors", metadata={"by": "test"})
    pdesc("weights", "import", model, "theirs.safetensors", "-o", "out/m.pdmodel")
    assert Path("out/m.pdiparams").read_bytes() == combined
    pdesc("weights", "export", "out", "-o", "ours.safetensors")
    ours, theirs = (
        dict(safetensors.deserialize(Path(f"{n}.safetensors").read_bytes()))
        for n in ("ours", "theirs")
    )
    assert ours == theirs


def test_two_layers_computes_the_stated_result():
    pdesc("convert", CASES / "two-layers", "-o", "split/__model__", "--split-params")
    assert PADDLE2.run("split/__model__", {"x": np.ones((1, 2), "float32")})[0][0].tolist() == [
        [62, 72]
    ]


@needs_corpus
@pytest.mark.parametrize("paddle", [PADDLE2, PADDLE3], ids=repr)
def test_paddle_runs_rewritten_weights_with_identical_outputs(paddle):
    original = CORPUS / "ppocr-v2.0-cls/inference.pdmodel"
    feed = {"x": np.random.default_rng(0).normal(size=(2, 3, 48, 192)).astype("float32")}
    [[wanted]] = paddle.run(original, feed)

    pdesc("weights", "export", original, "-o", "w.safetensors")
    arrays = load_file("w.safetensors")
    save_file(arrays, "same.safetensors")
    pdesc("weights", "import", original, "--no-params", "same.safetensors", "-o", "same/m.pdmodel")
    assert np.array_equal(paddle.run("same/m.pdmodel", feed)[0][0], wanted)

    save_file({"fc_0.b_0": arrays["fc_0.b_0"] + np.array([1, 0], "float32")}, "bias.safetensors")
    pdesc("weights", "import", original, "bias.safetensors", "-o", "other/m.pdmodel")
    [[shifted]] = paddle.run("other/m.pdmodel", feed)
    odds = (shifted[:, 0] / shifted[:, 1]) / (wanted[:, 0] / wanted[:, 1])
    np.testing.assert_allclose(odds, np.e, rtol=1e-4)


def test_records_that_paddle_writes_for_other_kinds():
    PADDLE2.call("delegate", "descriptors", "write_records")
    model = program(
        var("lod", [3, 1], persistable=True),
        SELECTED_ROWS,
    )
    pdesc("weights", "export", model, "-o", "w.safetensors")
    found = load_file("w.safetensors")
    assert (found["lod"].tolist(), found["rows"].tolist()) == ([[1], [2], [3]], [[4, 5], [6, 7]])
    pdesc("weights", "import", model, "w.safetensors", "-o", "out/__model__", "--split-params")
    assert all(Path("out", name).read_bytes() == Path(name).read_bytes() for name in found)
