import openvino


def convert(path):
    openvino.Core().read_model(path)
