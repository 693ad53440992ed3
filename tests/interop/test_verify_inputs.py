"""Pictures, datasets and print-outs as the inputs of `verify`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pdesc as api
from helpers import CORPUS, SAMPLES, needs_corpus, pdesc, refused, snippets
from interop.runtimes import ONNXRUNTIME, OPENVINO, PADDLE2, PADDLE3
from pdesc._verify.pictures import Pictures

pytestmark = pytest.mark.usefixtures("with_the_package")

CONFIG = """PreProcess:
  transform_ops:
  - DecodeImage: {img_mode: BGR}
  - ResizeImage: {resize_short: 10}
  - CropImage: {size: 8}
  - NormalizeImage: {scale: 1./255., mean: [0.1, 0.2, 0.3], std: [0.5, 0.5, 0.25]}
  - ToCHWImage: null
"""


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    Path("images/更多").mkdir(parents=True)
    Image.new("RGB", (200, 50), (255, 102, 0)).save("images/a.PNG")
    Image.effect_noise((70, 90), 60).save("images/更多/b.jpg")
    for name in ("._a.png", "labels.txt"):
        Path("images", name).write_text("no picture")
    shutil.copytree(SAMPLES / "paddle2.6", "m")
    Path("m/inference.yml").write_text(CONFIG)


def feeds_for(model):
    return list(Pictures("images", model.inputs, model._native.side_files()))


def test_pictures_get_the_models_own_preprocessing():
    first, _ = feeds_for(api.load("m"))
    assert first["x"].shape == (1, 3, 8, 8)
    assert np.allclose(first["x"].mean((0, 2, 3)), [-0.2, 0.4, 2.8])


def test_they_agree_with_the_steps_that_preprocess_puts_inside():
    Path("images/更多/b.jpg").unlink()
    api.load("m").preprocess(from_config=True).save("inside/")
    found, wanted = (
        PADDLE2.run(Path(name, "model.pdmodel").absolute(), *feeds_for(api.load(name)))
        for name in ("inside", "m")
    )
    assert np.allclose(found, wanted, atol=1e-6)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("pir1-ppocr-v5-mobile-det", {"x": (1, 3, 256, 1024)}),
        ("pir1-ppocr-v5-mobile-rec", {"x": (1, 3, 48, 320)}),
        ("pir1-lcnet-doc-ori", {"x": (1, 3, 224, 224)}),
        ("pir1-slanet-while-if", {"x": (1, 3, 488, 488)}),
        ("picodet-layout", {"image": (1, 3, 800, 608)}),
        ("v2.1-blazeface", {"image": (1, 3, 64, 192), "im_shape": (1, 2), "scale_factor": (1, 2)}),
        ("v2.0-driver-status", {"image": (1, 3, 224, 224)}),
        ("v2.0-watermeter-seg", {"image": (1, 3, 512, 512)}),
        ("ppocr-v2.0-cls", {"x": (1, 3, 32, 100)}),
    ],
)
def test_the_steps_of_published_models(name, shapes):
    feed = feeds_for(api.load(CORPUS / name))[0]
    assert {name: array.shape for name, array in feed.items()} == shapes
    assert all(np.abs(array).max() < 3 for array in feed.values() if array.ndim == 4)


def test_the_command():
    pdesc("convert", "m", "-o", "m.onnx")
    pythons = ["--python", PADDLE2.python, "--python", ONNXRUNTIME.python]
    result = json.loads(
        pdesc("verify", "m", "m.onnx", "--images", "images", "--json", *pythons).stdout
    )
    assert result["agree"] and result["notes"] == ["2 pictures ran"]
    np.savez("x.npz", x=np.ones((1, 3, 8, 8), "float32"))
    assert "both pictures and values" in refused(
        "verify", "m", "m.onnx", "--images", "images", "--inputs", "x.npz", *pythons
    )
    Path("m/inference.yml").write_text(CONFIG.replace("CropImage", "Warp"))
    assert "'Warp' is unknown" in refused("verify", "m", "m.onnx", "--images", "images", *pythons)


def test_a_difference_in_the_last_batch_alone_is_found():
    def model(step):
        b = api.Builder()
        return b.finish(step(b.input("x", [None, 2])))

    def verified(inputs):
        return model(abs).verify(model(lambda x: x * 1), pythons=PADDLE3.python, inputs=inputs)

    rows = api.utils.data.TensorDataset([np.float32([[1, 2], [3, 4], [5, -6]]), np.arange(3)])
    assert verified(api.utils.data.DataLoader(rows, 2, drop_last=True))
    assert not verified(api.utils.data.DataLoader(rows, 2))
    endless = verified({"x": np.full((1, 2), i, "float32")} for i in range(10**9))
    assert endless and endless.notes == ("only the first 256 inputs were run",)
    lines = ["dtype : FLOAT32", "shape : [1, 2]", "numel : 2", "data  :\n[[1, -2]]"]
    Path("log.txt").write_text("".join(f"[TensorDebug] {line}\n" for line in lines), "utf-16")
    assert verified("log.txt").outputs[0].error == 2


def test_each_input_of_a_batch_is_used():
    def model(step):
        b = api.Builder()
        return b.finish(b.input("a", [1]) + step(b.input("b", [1])))

    def verified(inputs):
        return model(abs).verify(model(lambda x: x * 1), pythons=PADDLE3.python, inputs=inputs)

    a, b = np.float32([5]), np.float32([-1])
    assert verified([(b, a)]) and not verified([(a, b)])
    assert not verified([{"a": a, "b": b, "label": 1}])
    with pytest.raises(api.InvalidError, match="must hold all"):
        verified((a, b))


@needs_corpus
def test_the_manuals_commands():
    Path("cls").symlink_to(CORPUS / "ppocr-v2.0-cls")
    convert, verify = snippets("docs/verify.md", "bash")[0].splitlines()
    pdesc(*convert.split()[1:])
    pdesc(*verify.split()[1:], "--python", PADDLE2.python, "--python", OPENVINO.python)
