import numpy as np
import openvino


def convert(path):
    openvino.Core().read_model(path)


def run(path, feeds):
    core = openvino.Core()
    model = core.compile_model(core.read_model(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [[np.array(output) for output in model(feed).to_tuple()] for feed in feeds]
