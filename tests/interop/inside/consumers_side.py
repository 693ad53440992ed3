"""Each runs an ONNX file of one input and one output, which is in the current folder."""

import subprocess
from pathlib import Path

import _tools
import cv2
import MNN.expr
import MNN.nn
import ncnn
import numpy as np


def opencv(path, x):
    net = cv2.dnn.readNetFromONNX(path)
    net.setInput(x)
    return net.forward()


def mnn(path, x):
    # The mnnconvert command would report this use to its makers.
    _tools.mnnconvert(["", "-f", "ONNX", "--modelFile", path, "--MNNModel", "m.mnn"])
    given = MNN.expr.const(x, x.shape, MNN.expr.NCHW)
    [found] = MNN.nn.load_module_from_file("m.mnn", [], []).forward([given])
    return np.array(MNN.expr.convert(found, MNN.expr.NCHW).read())


def through_pnnx(path, x):
    pnnx = Path(ncnn.__file__).parents[1] / "pnnx/pnnx"
    subprocess.run(
        [pnnx, path, f"inputshape={list(x.shape)}".replace(" ", ""), "fp16=0"], check=True
    )
    with ncnn.Net() as net:
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_bf16_storage = False
        net.load_param(str(Path(path).with_suffix(".ncnn.param")))
        net.load_model(str(Path(path).with_suffix(".ncnn.bin")))
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(x[0]).clone())
            return np.array(extractor.extract("out0")[1])[None]
