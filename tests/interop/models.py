"""Models with weights, made by Paddle 3 and kept until the code that makes them changes."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from helpers import CORPUS, EXPECTED, corpus_program, record
from interop.runtimes import PADDLE3
from pdesc._verify.inputs import picture

HERE = Path(__file__).parent


def images(*sizes, name="x", channels=3):
    return lambda seed: [{name: picture(seed + i, *size, channels)} for i, size in enumerate(sizes)]


def sequences(seed):
    random = np.random.default_rng(seed)
    return [{"x": random.normal(size=(*size, 6)).astype("float32")} for size in ((1, 4), (3, 9))]


def sentences(seed):
    random = np.random.default_rng(seed)
    return [
        {"ids": np.pad(random.integers(1, 50, size), ((0, 0), (0, 2)))} for size in ((1, 4), (3, 9))
    ]


def scenes(seed):
    return [
        {**feed, "size": np.array([[90, 120]] * len(feed["x"]), "int32")}
        for feed in images((1, 64, 64), (2, 96, 96))(seed)
    ]


LINES = images((1, 48, 96), (2, 48, 161))
PAGES = images((1, 64, 96), (2, 128, 64))

# For each model: inputs of two sizes, from a seed.
PUBLISHED = {
    "pir1-ifelse": lambda seed: [{"0": np.array(i), "1": np.array(seed + 5)} for i in (0, 1)],
    "pir1-thresholded-relu": lambda seed: [{"0": np.array(x + seed, "float32")} for x in (1.5, -9)],
    "pir1-lcnet-doc-ori": images((1, 224, 224), (2, 224, 224)),
    "pir1-ppocr-v4-mobile-rec": LINES,
    "pir1-ppocr-v5-mobile-rec": LINES,
    "pir1-ppocr-v5-server-rec": LINES,
    "pir1-ppocr-v5-mobile-det": PAGES,
    "pir1-ppocr-v5-server-det": PAGES,
    "pir1-slanet-while-if": images((1, 96, 96), (2, 72, 120)),
    "pir1-uvdoc": images((1, 64, 48), (1, 40, 90), name="image"),
}
# One of each family of paddle.vision.models, with the side of its input.
CLASSIFIERS = {
    "LeNet": 28,
    "alexnet": 224,
    "vgg11": 32,
    "resnet18": 64,
    "resnext50_32x4d": 64,
    "mobilenet_v1": 64,
    "mobilenet_v2": 64,
    "mobilenet_v3_small": 64,
    "densenet121": 64,
    "inception_v3": 107,
    "squeezenet1_1": 64,
    "googlenet": 224,
    "shufflenet_v2_x0_25": 64,
    "shufflenet_v2_swish": 64,
}
EXPORTED = {
    "unet": images((1, 16, 24), (2, 32, 12)),
    "yolo": scenes,
    "lstm": sequences,
    "transformer": sentences,
    **{
        name: images((1, side, side), (2, side, side), channels=1 if name == "LeNet" else 3)
        for name, side in CLASSIFIERS.items()
    },
}
FEEDS = {**PUBLISHED, **EXPORTED}
# The other programs of PP-OCRv4 and later, which are in the legacy format or beside the corpus.
MORE_OCR = {
    "ppocr-v4-det": PAGES,
    "ppocr-v4-server-det": PAGES,
    "ppocr-v4-rec": LINES,
    "ppocr-v4-korean-rec": LINES,
    "pir3-ppocr-v6-medium-rec": LINES,
}
ALL_FEEDS = {**FEEDS, **MORE_OCR}


def program_in(folder):
    return next(path for path in folder.iterdir() if path.suffix in (".json", ".pdmodel"))


def kept(name, sources, make):
    """The program that `make(prefix)` writes."""
    PADDLE3.require()
    digest = hashlib.sha256(name.encode())
    for source in ["requirements/paddle3.txt", *sources]:
        digest.update((HERE / source).read_bytes())
    store = Path(os.environ["PDESC_RUNTIMES"]).parent / "models"
    folder = store / digest.hexdigest()[:20]
    if not folder.exists():
        store.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store) as scratch:
            Path(scratch, "m").mkdir()
            make(f"{scratch}/m/model")
            if not folder.exists():
                Path(scratch, "m").rename(folder)
    return program_in(folder)


def op_case(name):
    return kept(
        name,
        [
            f"inside/{name}.py"
            for name in ("op_cases", "op_inputs", "family_cases", "composite_cases")
        ],
        lambda prefix: PADDLE3.call("delegate", "op_cases", "export", name, prefix),
    )


def layer(name, paddle, is_open):
    return kept(
        f"{name} {paddle} {is_open}",
        ["inside/layers.py", f"requirements/{paddle}.txt"],
        lambda prefix: paddle.call("delegate", "layers", "export", name, is_open, prefix),
    )


def flow(name, paddle):
    return kept(
        f"{name} {paddle}",
        ["inside/flows.py", f"requirements/{paddle}.txt"],
        lambda prefix: paddle.call("delegate", "flows", "export", name, prefix),
    )


def bare_network(name):
    def export(prefix):
        PADDLE3.call("delegate", "networks", "export", name, prefix, CLASSIFIERS.get(name))
        Path(f"{prefix}.pdiparams").unlink()

    if name in EXPECTED:
        return corpus_program(name)
    if name not in EXPORTED:
        return program_in(next(CORPUS.parent.glob(f"*/{name}")))
    return kept(f"bare {name} {CLASSIFIERS.get(name)}", ["inside/networks.py"], export)


def network(name, sample=None):
    """With synthetic weights, which suit inputs like `sample`."""
    sample = sample or ALL_FEEDS[name](100)[1]

    def make(prefix):
        source = bare_network(name)
        path = shutil.copyfile(
            source, prefix + (".json" if source.suffix == ".json" else ".pdmodel")
        )
        if path.endswith(".json") and '"#":"p"' not in Path(path).read_text():
            return
        weights = PADDLE3.call("delegate", "synthetic", "make", path, sample)
        with open(f"{prefix}.pdiparams", "wb") as file:
            file.writelines(
                record(array.shape, array.tobytes()) for _, array in sorted(weights.items())
            )

    feed = hashlib.sha256(b"".join(array.tobytes() for array in sample.values()))
    return kept(f"{name} {feed.hexdigest()}", ["inside/networks.py", "inside/synthetic.py"], make)
