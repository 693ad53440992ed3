"""Surgery on the zoo and the corpus: before and after, in Paddle and in ONNX Runtime."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pdesc
from helpers import CORPUS, needs_corpus
from interop.corpus_models import FUSED_BY_ONEDNN, as_onednn_means_it
from interop.inside.flows import FOR_ONNX
from interop.runtimes import ONNXRUNTIME, PADDLE2, assert_agree, published_ocr
from interop.subjects import Subject
from interop.test_onnx import ZOO
from interop.test_sweep import NOT_RIGHT
from pdesc._verify.inputs import writing
from sweep import cases, judge

pytestmark = [needs_corpus, pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")]

ALL = ZOO + cases.whole_names()
NOT_LOWERED = {f"flow/{name}" for name in FOR_ONNX if name.endswith("/3")}
# Each with the op at which a batch is refused, once one sample is written into it. No other may be.
NO_BATCH = {
    "zoo/det-centernet": "topk",
    "zoo/det-faster-rcnn": "while",
    "zoo/det-rtdetr": "gather_nd",
    "zoo/det-solov2": "slice",
    "zoo/gan-stylegan2": "conv2d",
    "zoo/ocr-slanet": "while",
}
# These pick among values that may be nearly equal, so half precision is judged before them.
CHOOSING = re.compile("nms|top_?k|arg_?max|generate_proposals|nonzero")
# The bounds of those that miss 1e-2 all the same. Only ppocr-v3-det has trained weights.
SENSITIVE = {
    **dict.fromkeys(["det-picodet", "seg-ocrnet", "vision-mobilenetv3"], 2e-2),
    **dict.fromkeys(["ocr-rare", "seg-humanseg-lite", "pir1-uvdoc", "ppocr-v3-det"], 4e-2),
    **dict.fromkeys(["pir1-ppocr-v5-server-rec", "ppocr-v4-korean-rec"], 4e-2),
    **dict.fromkeys(["det-ppyolo-dcn", "det-ppyolo-tiny"], 7e-2),
    **dict.fromkeys(["ppocr-v2-rec-slim-quant", *cases.MOVED_BY_ONE_LEVEL], 1e-1),
    "seg-enet": 2e-1,
}
# They choose inside a loop, or magnify any rounding a thousandfold. No bound would mean anything.
UNSTABLE = {"zoo/det-faster-rcnn", "zoo/ocr-slanet", "zoo/ocr-svtr"}


@pytest.fixture(autouse=True)
def runtimes():
    PADDLE2.require()


def opened(name):
    case = judge.with_truth(name, Path.cwd())
    if case.label in FUSED_BY_ONEDNN:  # An edit keeps the op's name.
        case.path = as_onednn_means_it(case.path, Path.cwd())
    return replace(case, tolerance=case.onnx_tolerance or max(case.tolerance, 1e-4)), pdesc.load(
        case.path
    )


def saved(model, stem="edited"):
    path = Path(stem + (".json" if model.program.is_pir else ".pdmodel"))
    model.save(path, overwrite=True)
    return path


def in_paddle(model, case, feeds):
    path = saved(model)
    runs = PADDLE2 if case.source is PADDLE2 or not model.program.is_pir else case.source
    found = judge.outputs(runs, path, feeds, {}, lambda _: False)
    assert not isinstance(found, str), found
    return found


def assert_right(model, case):
    assert_agree(in_paddle(model, case, case.feeds), case.wanted, case.tolerance)
    model.save("edited.onnx", overwrite=True)
    assert judge.run_in("onnx", Path("edited.onnx"), case)[0] == ""


@pytest.mark.parametrize("name", ALL)
def test_simplified(name):
    case, model = opened(name)
    simple = model.simplify()
    assert_right(simple, case)
    assert (simple.inputs, [o.name for o in simple.outputs]) == (
        model.inputs,
        [o.name for o in model.outputs],
    )
    assert simple.summary().ops <= model.summary().ops
    assert simple.simplify().report.changes == ("there was nothing to simplify",)
    if name in NOT_LOWERED:
        with pytest.raises(pdesc.UnsupportedError, match=r"array_pop|slice_array|assign_array"):
            simple.lower()
        return
    assert [f.message for f in model.lower().simplify().check() if f.code == "shape-mismatch"] == [
        f.message for f in model.lower().check() if f.code == "shape-mismatch"
    ]


@pytest.mark.parametrize("target", ["openvino", "paddle-lite"])
@pytest.mark.parametrize("name", ZOO)
def test_simplified_for_a_target(name, target):
    case = judge.with_truth(name, Path.cwd())
    case = replace(case, path=saved(pdesc.load(case.path).simplify()).resolve())
    trial = judge.trial_of(name, case, target, Path.cwd())
    # Folding takes away the inverse, in float64, that neither of them computes closely enough.
    wanted = "right" if name == "zoo/ocr-rare" else NOT_RIGHT.get((name, target), "right")
    assert not trial.is_fault and trial.outcome.endswith(wanted)


def test_nothing_is_left_around_the_convolutions_of_a_detector():
    def scaling(model):
        return [op for op in model.ops if re.match("elementwise_mul|batch_norm|scale", op.type)]

    model = pdesc.load(published_ocr() / "models/ch_PP-OCRv4_det_infer")
    # Ten of those that stay are the gates of its squeeze-and-excitation blocks.
    assert (len(scaling(model)), len(scaling(model.simplify()))) == (65, 14)


@pytest.mark.parametrize("name", ALL)
def test_half_precision(name):
    case, model = opened(name)
    if choosing := [op.type for op in model.program.block() if CHOOSING.search(op.type)]:
        model = model.extract(before=choosing[0])
        case.feeds = [{key: feed[key] for key in model.program.input_names} for feed in case.feeds]
        case.wanted = in_paddle(model, case, case.feeds)
    half = model.halve_weights()
    widened = model.copy()
    widened.weights = {key: x.astype(model.weights[key].dtype) for key, x in half.weights.items()}
    for key, x in widened.weights.items():
        np.testing.assert_allclose(x, model.weights[key], rtol=2**-10, atol=2**-24)
    found = in_paddle(half, case, case.feeds)
    assert_agree(found, in_paddle(widened, case, case.feeds), 1e-6)
    model.save("half.onnx", float16=True)
    in_onnx = ONNXRUNTIME.run("half.onnx", *case.feeds, checked=True)
    for outputs in () if name in UNSTABLE else (found, in_onnx):
        assert_agree(outputs, case.wanted, SENSITIVE.get(name.split("/")[1], 1e-2))


@pytest.mark.parametrize(
    ("name", "size", "tolerances"),
    [
        ("ch_PP-OCRv4_det_infer", (160, 192), (1e-2, 2e-2)),
        ("ch_PP-OCRv4_rec_infer", (48, 192), (1e-2, 1e-2)),
        ("ch_ppocr_mobile_v2_cls_infer", (48, 192), (1e-2, 1e-2)),
    ],
)
def test_half_precision_with_trained_weights(name, size, tolerances):
    source = published_ocr() / "models" / name / "inference.pdmodel"
    model, feed = pdesc.load(source), {"x": writing(1, 1, *size)}
    wanted = PADDLE2.run(source, feed)
    model.save("m.onnx", float16=True)
    model.save("m.pdmodel", float16=True)
    assert_agree(PADDLE2.run("m.pdmodel", feed), wanted, tolerances[0])
    assert_agree(ONNXRUNTIME.run("m.onnx", feed), wanted, tolerances[1])
    for path in ("m.onnx", "m.pdiparams"):
        assert Path(path).stat().st_size < 0.55 * source.with_suffix(".pdiparams").stat().st_size


def halves_of(model):
    """Cut near the middle, through every tensor that crosses there."""
    block, ends = model.program.block(), [spec.name for spec in model.outputs]
    tensors = [
        name
        for name in Subject(saved(model, "whole"), {}).inner_names()
        if block.vars[name].dtype == "float32" and len(block.vars[name].shape) > 1
    ]
    for middle in tensors[len(tensors) // 2 :] + tensors[::-1]:
        try:
            first = model.extract(outputs=[middle])
            second = model.extract(
                inputs=[middle, *model.program.input_names], outputs=ends
            ).strip()
        except pdesc.Error:
            continue
        if middle in second.program.input_names and first.inputs:
            return first, second
    raise AssertionError("it cannot be cut")


@pytest.mark.parametrize(
    "name", [n for n in ALL if not re.search("pir1-(if|thresh)|fit-a|uci|flow/", n)]
)
def test_cut_and_composed(name):
    case, model = opened(name)
    first, second = halves_of(model)
    shared = [n for n in second.program.input_names if n in first.program.input_names]
    [middle] = [spec.name for spec in first.outputs]
    [fed] = set(second.program.input_names) - set(model.program.input_names)
    pairs = [(middle, fed), *zip(shared, shared, strict=True)]
    assert_agree(in_paddle(first.compose(second, pairs), case, case.feeds), case.wanted, 1e-6)
    if name in ZOO:
        assert_right(
            first.lower().compose(second, pairs), replace(case, tolerance=max(case.tolerance, 1e-3))
        )


@pytest.mark.parametrize("name", [*ZOO, "corpus/picodet-layout"])
def test_a_batch_gives_what_each_sample_does(name):
    case, model = opened(name)
    one = {key: x[:1] for key, x in case.feeds[0].items()}
    fixed = model.reshape({key: x.shape for key, x in one.items()}).simplify()
    if name in NO_BATCH:
        with pytest.raises(pdesc.Error, match=f"stay apart, at op .*{NO_BATCH[name]}"):
            fixed.reshape(batch=-1)
        if name != "zoo/det-rtdetr":
            return
        fixed = model
    other = {key: np.roll(x, 5) for key, x in one.items()}
    samples = [one, other, one]
    alone = in_paddle(fixed, case, samples)
    case.feeds = [{key: np.concatenate([feed[key] for feed in samples]) for key in one}]
    # The states of a recurrent layer have their samples second.
    case.wanted = [
        [
            np.concatenate(parts, int(len(parts[0]) > 1 and name.startswith("zoo/nn")))
            for parts in zip(*alone, strict=True)
        ]
    ]
    for batch in (3, -1):
        assert_right(fixed.reshape(batch=batch), case)


@pytest.mark.parametrize("name", [n for n in ALL if re.search("/det-(?!tiny)|blazeface", n)])
def test_a_detector_with_its_sizes_frozen(name):
    case, model = opened(name)
    sizes = {key: x[:1] for key, x in case.feeds[0].items() if x.ndim == 2}
    frozen = model.freeze(sizes)
    [image] = frozen.program.input_names
    whole = [
        feed | {key: x.repeat(len(feed[image]), 0) for key, x in sizes.items()}
        for feed in case.feeds
    ]
    case.wanted = in_paddle(model, case, whole)
    case.feeds = [{image: feed[image]} for feed in whole]
    assert_right(frozen, case)


@pytest.mark.parametrize(
    ("name", "scale", "mean", "deviation"),
    [
        ("pir1-ppocr-v5-mobile-det", 1 / 255, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ("pir1-lcnet-doc-ori", 1 / 255, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ("picodet-layout", 1 / 255, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ("pir1-ppocr-v5-mobile-rec", 1 / 255, 0.5, 0.5),
        ("v2.1-blazeface", 1, [123, 117, 104], 127.502231),
    ],
)
@pytest.mark.parametrize("swap_rb", [False, True])
def test_a_frame_goes_straight_in(name, scale, mean, deviation, swap_rb):
    case, model = opened(f"corpus/{name}")
    configured = pdesc.load(CORPUS / name)
    configured.weights = model.weights
    [(key, like)] = [(key, x) for key, x in case.feeds[0].items() if x.ndim == 4]
    frame = (
        np.interp(like, (like.min(), like.max()), (0, 255)).astype("uint8").transpose(0, 2, 3, 1)
    )
    normal = ((frame * scale - mean) / deviation).astype("float32").transpose(0, 3, 1, 2)
    case.wanted = in_paddle(model, case, [case.feeds[0] | {key: normal}])
    case.feeds = [case.feeds[0] | {key: frame[..., ::-1].copy() if swap_rb else frame}]
    edited = configured.preprocess(from_config=True, swap_rb=swap_rb)
    assert_right(edited, case)
    assert_right(edited.simplify(), case)
    # Neither computes BlazeFace's third output, of float64.
    for target in () if "blazeface" in name else ("openvino", "paddle-lite"):
        own = replace(case, path=saved(edited).resolve(), tolerance=1e-3)
        trial = judge.trial_of(name, own, target, Path.cwd())
        assert trial.outcome.endswith("right"), trial.failure
