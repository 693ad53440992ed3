"""What the sweep runs: drawn forms, exported layers, exports beside the corpus, and networks."""

import csv
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import pdesc
from helpers import CORPUS, EXPECTED, pdesc_json
from interop import corpus_models, models, subjects
from interop.inside.flows import FLOWS, FOR_ONNX
from interop.inside.layers import LAYERS, dtype_of
from interop.runtimes import PADDLE2, PADDLE3, PADDLE30, Environment
from pdesc._verify.compare import worst_error
from pdesc._verify.subject import lod_options
from sweep import any_op
from sweep.draft import TYPE_CODES, Draft
from sweep.neighbours import CHAINS
from sweep.recipes import RECIPES
from sweep.tool import Unfit, entries

SHARED = CORPUS.parent
MOST_DRAWS = 40
STRUCTURE = {"feed", "fetch", "while", "conditional_block"}
# They need LoD, which only a real model's input has; or they are Paddle-Lite's own.
NOT_DRAWN = {"lstm", "gru", "sequence_pool", "io_copy", "layout"}
NOT_DRAWN |= {"print"}  # It is never written.
NOT_DRAWN |= {"empty", "gaussian_random", "uniform_random"}  # No two runs agree.
NOT_DRAWN |= {"randint", "randperm", "bernoulli", "multinomial", "gumbel_softmax"}
NOT_DRAWN |= {"poisson", "binomial", "standard_gamma", "class_center_sample"}
NOT_DRAWN |= {"pad2d", "rms_norm_v2", "fused_rms_norm_ext"}  # Paddle has no kernel for a CPU.
NOT_DRAWN |= {"flash_attn", "memory_efficient_attention", "fused_rotary_position_embedding"}
NOT_DRAWN |= {"fused_bias_act", "fused_bias_residual_layernorm", "fused_gemm_epilogue", "rms_norm"}
NOT_DRAWN |= {"fused_softmax_mask_upper_triangle", "margin_cross_entropy"}
NOT_DRAWN |= {"flash_attn_qkvpacked", "flash_attn_unpadded", "flash_attn_varlen_qkvpacked"}
NOT_DRAWN |= {"flashmask_attention", "sparse_attention", "decode_jpeg"}
NOT_DRAWN |= {"read_file"}  # It needs a file.
NOT_DRAWN |= {"fused_conv2d"}  # It needs oneDNN's attributes, and has tests of its own.
MUCH_USED = {"scale", "dropout", "leaky_relu", "hard_sigmoid", "sum", "one_hot_v2", "brelu"}
MUCH_USED |= {"pool2d", "conv2d_transpose", "depthwise_conv2d_transpose"}
# With noise of full strength, changing its last bit moves Paddle's own outputs by up to 5e-3. So
# they get it this many times fainter. SLANet's loop still magnifies a rounding a thousandfold.
FAINTER = {"ocr-svtr": 100, "ocr-slanet": 100, "ocr-rare": 30}
# For the other targets, and for ONNX. Faint noise must not hide an inverse taken in float32.
BOUNDS = {"ocr-slanet": (1e-3, 1e-3), "ocr-rare": (1e-4, 1e-4)}
# With synthetic weights, one value that rounds to the next level moves many in the layers after it.
# They are held to twice what a change of 1e-5 in the input does in Paddle itself.
MOVED_BY_ONE_LEVEL = {"resnet50-int8-per-layer", "ppocr-v3-rec-slim-quant"}


@dataclass
class Case:
    label: str
    path: Path
    feeds: list
    source: Environment | None  # That gives the right outputs, unless they are `wanted` already.
    wanted: list | None = None
    tolerance: float = 5e-5
    onnx_tolerance: float = 0  # If it is another.


def drawn_names(seed=0):
    """Each is form/RECIPE/TURN/SEED. An op with more to vary is drawn more often."""
    counts = dict.fromkeys(CHAINS, 110)
    counts |= {"after_convolution": 330, "sizes_from_a_shape": 220, "with_two_readers": 440}
    for name, entry in entries().items():
        count = min(22 + 12 * len(entry["params"]), 150) if entry["spellings"] else 33
        if entry["is_defined"] and name not in MUCH_USED:  # Most targets get other ops for it.
            counts[name] = 0 if name in NOT_DRAWN else min(count, 55)
            continue
        counts[name] = (
            0 if name in NOT_DRAWN else count + 33 * (name in RECIPES and bool(entry["spellings"]))
        )
    return [
        f"form/{name}/{turn}/{seed}" for name, count in counts.items() for turn in range(2 * count)
    ]


def _drawn(folder, recipe, turn, seed):
    entry = entries().get(recipe, {"types": ["float32"], "spellings": True})
    for draw in range(MOST_DRAWS):
        # Some ranks and types never fit an op.
        place = int(turn) + (draw // 4) * 5
        d = Draft(
            f"{recipe} {turn} {seed} {draw}",
            place,
            entry["types"] or list(TYPE_CODES),
            entry["spellings"],
        )
        with suppress(Unfit):
            path = d.save(CHAINS[recipe](d) if recipe in CHAINS else any_op.draw(d, recipe), folder)
            if pdesc.load(path).check().ok:
                source = {None: PADDLE2, 1: PADDLE30}.get(d.pir_version, PADDLE3)
                return Case(d.label(), path, list(d.feeds), source)
    return None


def layer_names():
    return [
        f"layer/{name}/{version}/{sizes}"
        for name in LAYERS
        for version in "23"
        for sizes in ("fixed", "open")
    ]


def _layer(name, version, sizes):
    source, random = PADDLE2 if version == "2" else PADDLE3, np.random.default_rng(0)
    first, second = LAYERS[name][2]
    low, high = (0, 255) if dtype_of(name) == "uint8" else (-2, 2)
    feeds = [
        {"x": random.uniform(low, high, shape).astype(dtype_of(name))}
        for shape in (first, second if sizes == "open" else first)
    ]
    return Case(name, models.layer(name, source, sizes == "open"), feeds, source)


def exported_names():
    return [f"{p.parent.name}/{p.name}" for p in sorted(SHARED.glob("forms/*/*")) if p.is_dir()]


def has_entries(name):
    """Whether each op of an export has an entry."""
    listing = pdesc_json("ops")
    known = {*listing["ops"], *listing["lowering"], *STRUCTURE}
    types = pdesc_json("inspect", SHARED / "forms" / name)["op_types"]
    own = (
        kind.removeprefix("pd_op.") for kind in types if not kind.startswith(("builtin.", "cf."))
    )
    return all(kind in known or kind.removesuffix("_") in known for kind in own)


def _exported(group, name):
    folder = SHARED / "forms" / group / name
    with (folder.parent / "index.tsv").open() as index:
        label = next(row[1] for row in csv.reader(index, delimiter="\t") if row[0] == name)
    [path] = [*folder.glob("model.json"), *folder.glob("model.pdmodel")]
    wanted = list(np.load(folder / "expected.npz").values())
    return Case(label, path, [dict(np.load(folder / "inputs.npz"))], None, [wanted])


def real_names():
    zoo = [f"zoo/{path.parent.name}" for path in sorted(SHARED.glob("zoo/*/model.json"))]
    networks = [*models.ALL_FEEDS, *subjects.RUNNABLE] if EXPECTED else []
    return zoo + [f"network/{name}" for name in networks]


def _grown(name, declared, shape):
    """One more sample, and images or sequences that are larger, wherever the model allows."""
    steps = [name != "det-faster-rcnn", *([0, 32, 64] if len(shape) == 4 else [3, 3])]
    return [
        size + step * (own < 0) for own, size, step in zip(declared, shape, steps, strict=False)
    ]


def zoo_feed(name, is_grown=False):
    random, folder = np.random.default_rng(0), SHARED / "zoo" / name
    inputs = json.loads((folder / "inputs.json").read_text())
    for spec in pdesc.load(folder, weights=False).inputs if is_grown else ():
        inputs[spec.name]["shape"] = _grown(name, spec.shape, inputs[spec.name]["shape"])
    return {
        key: random.uniform(given["low"], given["high"], given["shape"]).astype(given["dtype"])
        for key, given in inputs.items()
    }


def tame_feed(name, is_grown=False):
    feed = zoo_feed(name, is_grown)
    return {key: x / FAINTER[name] for key, x in feed.items()} if name in FAINTER else feed


def _as_one_sample(subject):
    """An input with LoD is run as one sequence, so those beside it must have one row."""
    model = pdesc.load(subject.path)
    sequences = lod_options(model.program, model.signature, PADDLE2.runtime).get("sequences")
    return {k: x[:1] if sequences and k not in sequences else x for k, x in subject.feed.items()}


def _real(group, name):
    if group == "zoo":
        path, feeds = SHARED / "zoo" / name / "model.json", [tame_feed(name)]
    elif name in models.ALL_FEEDS:
        path, feeds = models.network(name), models.ALL_FEEDS[name](0)
    else:
        subject = subjects.subject(name)
        path, feeds = subject.path, [_as_one_sample(subject)]
    source = PADDLE3 if path.suffix == ".json" else PADDLE2
    # Rounding adds up through hundreds of ops.
    return Case(name, path, feeds, source, None, *BOUNDS.get(name, (1e-3, 1e-4)))


def flow_names():
    both = [f"{name}/{version}" for name in FLOWS for version in "23"]
    return [f"flow/{name}" for name in both + FOR_ONNX]


def whole_names():
    """Loops and branches, and the corpus. They are run for few targets."""
    exportable = set(corpus_models.NAMES) - corpus_models.CANNOT_BE_EXPORTED
    return flow_names() + [f"corpus/{name}" for name in sorted(exportable)]


def _flow(name, version):
    source, random = PADDLE2 if version == "2" else PADDLE3, np.random.default_rng(0)
    feeds = [
        {"x": random.normal(size=(batch, 4)).astype("float32"), "n": np.array([turns])}
        for batch, turns in ((1, 0), (3, 1), (2, 5))
    ]
    return Case(name, models.flow(name, source), feeds, source)


def moved_by(change, source, path, feeds):
    """How far Paddle's own outputs move if the inputs grow by that share."""
    nudged = [{key: x * np.float32(1 + change) for key, x in feed.items()} for feed in feeds]
    return worst_error(source.run(path, *nudged), source.run(path, *feeds))


def _from_corpus(name, folder):
    path, source = corpus_models.runnable(name, folder)
    feeds, tolerance = corpus_models.feeds(name), 1e-4
    if name in MOVED_BY_ONE_LEVEL:
        tolerance = 2 * moved_by(1e-5, source, path, feeds)
    if name in corpus_models.FUSED_BY_ONEDNN:
        wanted = source.run(corpus_models.as_onednn_means_it(path, folder), *feeds)
        return Case(name, path, feeds, source, wanted, tolerance)
    return Case(name, path, feeds, source, tolerance=tolerance)


def case(name, folder):
    """None if no form could be drawn."""
    group, *rest = name.split("/")
    if group == "form":
        return _drawn(folder, *rest)
    if group == "flow":
        return _flow(*rest)
    if group == "corpus":
        return _from_corpus(*rest, folder)
    if group == "layer":
        return _layer(*rest)
    return _real(group, *rest) if group in ("zoo", "network") else _exported(group, *rest)


def store():
    folder = Path(os.environ["PDESC_RUNTIMES"]).parent / "sweep"
    folder.mkdir(exist_ok=True)
    return folder
