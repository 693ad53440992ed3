"""The corpus's inference models, each with weights and with inputs of two sizes."""

import numpy as np

import pdesc
from helpers import EXPECTED, corpus_program
from interop import models
from interop.runtimes import PADDLE2, PADDLE3
from pdesc._verify.inputs import picture, writing

MOST_PARAMETERS = 25 * 2**20  # Of float32, 100 MiB.
# Paddle-Lite has optimised these for itself, or they are only for its tests.
NOT_FOR_PADDLE = ("lite-unittest", "lite-opt-")
FUSED_BY_ONEDNN = {"v2.0-qat-int8-infer"}
# Paddle 3 cannot run these, or cannot know that their weights are whole numbers.
NOT_CALIBRATED = {
    *("ppocr-v2-rec-slim-quant", "ppocr-v3-rec-slim-quant", "resnet50-int8-per-layer"),
    *("slanet-ch-while", "v1.6-gesture-detect", "v2.0-watermeter-seg"),
    *FUSED_BY_ONEDNN,
}


def _is_for_inference(name, facts):
    if not (facts.get("inputs") and facts.get("outputs")) or name.startswith(NOT_FOR_PADDLE):
        return False
    return pdesc.load(corpus_program(name), weights=False).summary().parameters < MOST_PARAMETERS


# They need LoD or a custom op.
CANNOT_BE_EXPORTED = {
    *("fluid2019-lac", "fluid2019-ctr-prediction", "fluid2019-text-lstm", "v1.6-lac"),
    *("v1.7-semantic-roles", "v1.7-rumor-lstm", "rec-dnn-selected-rows"),
    "custom-op-gap",
}
NAMES = [name for name, facts in EXPECTED.items() if _is_for_inference(name, facts)]


def _input(name, tensor, seed, batch, side):
    if name == "v2.0-mtcnn-pnet":  # At any other size, its outputs have another rank.
        side = 12
    shape = [d if d > 0 else side if axis else batch for axis, d in enumerate(tensor["shape"])]
    if tensor["name"] == "length":
        return np.array([side, 7][:batch])
    if tensor["dtype"] != "float32":
        return np.random.default_rng(seed).integers(1, 100, shape).astype(tensor["dtype"])
    if name == "ppocr-v3-det":
        return writing(seed, batch, side, side)
    if len(shape) == 4:
        return picture(seed, shape[0], *shape[2:], shape[1])
    return np.random.default_rng(seed).uniform(0.5, 1.5, shape).astype("float32")


def feeds(name, seed=0):
    if name in models.ALL_FEEDS:
        return models.ALL_FEEDS[name](seed)
    return [
        {t["name"]: _input(name, t, seed, *size) for t in EXPECTED[name]["inputs"]}
        for size in ((1, 96), (2, 64))
    ]


def _seeded(model):
    """Weights that keep the data near its size, by what each is to the first op that reads it."""
    random, weights = np.random.default_rng(0), {}
    ranges = {"Variance": (0.8, 1.2), "Scale": (0.7, 1.1), "InScale": (4, 6)}
    uses = {
        name: (op, slot)
        for op in reversed(model.ops)
        for slot, names in op.inputs.items()
        for name in names
    }
    for var in model.program.block().vars.values():
        if not var.persistable or var.kind != "LOD_TENSOR":
            continue
        op, slot = uses.get(var.name, (None, ""))
        weights[var.name] = random.uniform(*ranges.get(slot, (-0.1, 0.1)), var.shape)
        if len(var.shape) in (2, 4):
            fan_in = np.prod(var.shape[1:]) if len(var.shape) == 4 else var.shape[0]
            weights[var.name] = random.normal(0, np.sqrt(1.5 / fan_in), var.shape)
            after = op and uses.get(op.output_names[0], (None,))[0]
            if after and after.type == "fake_dequantize_max_abs":
                weights[var.name] = (weights[var.name] * after.attrs["max_range"] / 127 / 2).round()
    return {name: array.astype("float32") for name, array in weights.items()}


def as_onednn_means_it(path, folder):
    """Today's Paddle applies all that is fused into a convolution only under its newer name."""
    model = pdesc.load(path)
    with model.edit() as program:
        for op in program.block():
            if op.type == "conv2d" and op.attrs.get("use_mkldnn"):
                op.type = "fused_conv2d"
    return model.save(folder / "renamed/model.pdmodel", overwrite=True).written[0]


def runnable(name, folder):
    """Its program, with its own weights if the corpus has them, and the Paddle that runs it."""
    path = corpus_program(name)
    paddle = PADDLE3 if path.suffix == ".json" else PADDLE2
    if name in NOT_CALIBRATED:
        model = pdesc.load(path)
        return pdesc.Model(model.program, _seeded(model)).save(folder / "own/model").written[
            0
        ], paddle
    if "weights" not in EXPECTED[name] or name in models.ALL_FEEDS:
        return models.network(name, feeds(name, 100)[1]), paddle
    return path, paddle
