"""A sample of what scripts/sweep runs: nothing that is called clean may fail, and most is clean."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from helpers import CORPUS, completed, findings, needs_corpus, pdesc, pdesc_json
from interop.inside.layers import LAYERS
from interop.models import ALL_FEEDS
from interop.runtimes import LITE, PADDLE2, PADDLE3, assert_agree
from pdesc import RunError
from sweep import cases, judge
from sweep.tool import entries

SHARDS, EVERY = 8, 23
# Of each shard of the sample, this share at least is called clean.
CLEAN = {
    "paddle-2.6": 0.9,
    "paddle-3.0": 0.9,
    "paddle-3.3": 0.8,
    "openvino": 0.65,
    "paddle-lite": 0.7,
    "onnx": 0.85,
    "paddle-3.0 as PIR": 0.85,
    "paddle-3.3 as PIR": 0.8,
}
# The others are right.
NOT_RIGHT = {
    ("zoo/det-faster-rcnn", "openvino"): "refused",
    ("zoo/det-solov2", "openvino"): "warned, fails",
    ("zoo/det-solov2", "paddle-lite"): "refused",
    ("zoo/ocr-rare", "openvino"): "warned, fails",
    ("zoo/ocr-rare", "paddle-lite"): "warned, fails",
    ("corpus/v2.1-blazeface", "openvino"): "warned, fails",  # Its third output is 1.8e279.
}
# With larger values, these very programs are wrong in OpenVINO.
ONLY_FOR_SMALL_INTEGERS = ["cumsum-6", "scale-10", "slice-int-3"]
OCR = [name for name in ALL_FEEDS if re.search("ppocr-v[456]", name)]


@pytest.fixture(autouse=True)
def runtimes():
    PADDLE3.require()


def sound_trials(names, targets_of=lambda _: tuple(judge.TARGETS)):
    trials = [trial for name in names for trial in judge.trials(name, targets_of(name))]
    assert [
        (t.target, t.case, t.label, t.failure or t.warnings) for t in trials if t.is_fault
    ] == []
    return trials


def test_each_entry_is_drawn():
    names = cases.drawn_names()
    assert len(names) >= 10_000
    assert set(entries()) - {name.split("/")[1] for name in names} == cases.NOT_DRAWN


@pytest.mark.parametrize("shard", range(SHARDS))
def test_a_sample_of_drawn_forms(shard):
    names = cases.drawn_names()[::EVERY][shard::SHARDS]
    trials = sound_trials(names)
    clean = Counter(trial.target for trial in trials if trial.outcome == "clean, right")
    drawn = Counter(trial.target for trial in trials)
    assert drawn["onnx"] > 0.85 * len(names) and min(map(drawn.get, CLEAN)) > len(names) / 4
    assert {t for t in judge.TARGETS if clean[t] < CLEAN[t] * drawn[t]} == set()


@pytest.mark.parametrize("name", LAYERS)
def test_an_ordinary_layer_is_right_everywhere(name):
    trials = sound_trials([f"layer/{name}/2/open", f"layer/{name}/3/fixed"])
    assert [trial.outcome.endswith("right") for trial in trials] == [True] * (
        2 * len(judge.TARGETS) - len(judge.RAISED)
    )


@needs_corpus
@pytest.mark.parametrize("target", ["paddle-2.6", "paddle-3.0", "openvino", "paddle-lite"])
def test_exports_that_were_seen_to_fail(target):
    names = [name for name in cases.exported_names() if name.startswith(f"failing/{target}--")]
    trials = sound_trials(names, lambda _: [target])
    known = [trial for trial in trials if cases.has_entries(trial.case)]
    right = [trial for trial in known if trial.outcome.endswith("right")]
    assert len(known) > 20 and len(right) >= 0.8 * len(known)


@needs_corpus
@pytest.mark.parametrize("target", [t for t in judge.TARGETS if t not in judge.RAISED])
def test_exports_that_were_seen_to_work(target):
    names = [name for name in cases.exported_names() if name.startswith("passing/")]
    trials = sound_trials(names, lambda _: [target])
    assert len(trials) > 70
    others = {t.case.split("/")[1]: t.outcome for t in trials if t.outcome != "clean, right"}
    warned = ONLY_FOR_SMALL_INTEGERS if target == "openvino" else []
    assert others == dict.fromkeys(warned, "warned, right")


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        *(name for name in cases.real_names() if name.startswith("zoo/")),
        *(f"network/{n}" for n in OCR),
    ],
)
def test_a_real_network(name):
    trials = sound_trials([name], lambda _: ["openvino", "paddle-lite", "paddle-2.6", "paddle-3.3"])
    assert len(trials) == 4
    for trial in trials:
        is_clean = name.split("/")[1] in OCR and trial.target != "paddle-3.3"
        wanted = NOT_RIGHT.get((name, trial.target), "clean, right" if is_clean else "right")
        assert trial.outcome.endswith(wanted), trial.target


@needs_corpus
@pytest.mark.parametrize("name", [n for n in cases.whole_names() if n.startswith("corpus/")])
def test_a_published_model_in_openvino(name):
    [trial] = sound_trials([name], lambda _: ["openvino"])
    assert trial.outcome.endswith(NOT_RIGHT.get((name, "openvino"), "right"))


@needs_corpus
@pytest.mark.parametrize("name", ["einsum", "reading-order"])
def test_a_reported_model_is_lowered(name):
    folder = CORPUS.parent / "reported" / name
    pdesc("convert", folder, "--target", "paddle-2.6", "-o", "m.pdmodel")
    found = PADDLE2.run("m.pdmodel", {"x": np.load(folder / "x.npy")})
    assert_agree(found, [[np.load(folder / "expected.npy")]], 1e-5)


@needs_corpus
@pytest.mark.parametrize("target", ["paddle-2.6", "openvino", "onnx"])
@pytest.mark.parametrize("name", ["pir1-doclayout-l-rtdetr", "v2.2-ssd-multiclass-nms"])
def test_a_program_without_weights_has_no_lasting_obstacle(name, target):
    found = findings(CORPUS.parent / "published" / name, "--target", target, severity="error")
    assert [f["message"] for f in found if not f.get("mendable")] == []


@needs_corpus
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("lite-scalar-constant", "paddle-lite"),
        ("lite-flatten-without-xshape", "paddle-lite"),
        ("openvino-argmax-last-axis", "openvino"),
        ("openvino-assign-whole", "openvino"),
        ("upsample", "paddle-3.3"),
    ],
)
def test_a_reported_model(name, target):
    folder = CORPUS.parent / "reported" / name
    out = "m.json" if target == "paddle-3.3" else "m.pdmodel"
    pdesc("convert", folder, "--target", target, "-o", out)
    assert pdesc_json("check", out, "--target", target)["verdict"] == "no known obstacle"
    [given] = pdesc_json("inspect", out)["inputs"]
    runtime, settings = judge.TARGETS[target]
    for options in settings:
        found = runtime.run(out, {given["name"]: np.load(folder / "x.npy")}, **options)
        assert_agree(found, [[np.load(folder / "expected.npy")]], 1e-5)


@needs_corpus
def test_onednn_really_throws_on_a_resize():
    folder = CORPUS.parent / "reported/upsample"
    [found] = [f for f in findings(folder, "--target", "paddle-3.3") if "mendable" in f]
    assert found["severity"] == "warning" and "nearest_interp with oneDNN" in found["message"]
    with pytest.raises(RunError, match="onednn"):
        PADDLE3.run(folder / "inference.json", {"x": np.load(folder / "x.npy")}, defaults=True)


@needs_corpus
def test_a_quantised_model_is_left_for_lite_to_fuse():
    source = CORPUS / "ppocr-v2.0-cls-slim-quant"
    assert pdesc_json("check", source, "--target", "paddle-lite")["verdict"] == "unknown"
    pdesc("convert", source, "--target", "paddle-lite", "-o", "m.pdmodel")
    before, after = (pdesc_json("inspect", model)["op_types"] for model in (source, "m.pdmodel"))
    assert all(
        after[kind] == count for kind, count in before.items() if re.search("conv|quant", kind)
    )
    files = ["--model_file=m.pdmodel", "--param_file=m.pdiparams", "--optimize_out=m"]
    completed(LITE.python, LITE.python.with_name("paddle_lite_opt"), *files, "--valid_targets=arm")
    assert b"int8_out" in Path("m.nb").read_bytes()


def test_a_mend_that_cannot_write_into_a_vector_declines():
    [trial] = judge.trials("form/split/117/0", ["paddle-3.3"])
    assert "sections=[in1, in2, in3]" in trial.label and trial.outcome.startswith("warned")


def test_openvino_gets_a_choice_of_one_constant():
    names = [name for name in cases.drawn_names() if "/choice_of_a_constant/" in name][:12]
    trials = sound_trials(names, lambda _: ["openvino"])
    assert any("float32[1,1]" in trial.label for trial in trials)
    assert {trial.outcome for trial in trials} == {"clean, right"}


def test_a_stride_that_only_the_run_gives_is_warned_of():
    [trial] = judge.trials("form/strided_slice/170/1", ["paddle-2.6"])
    assert "strides=[in3, in4]" in trial.label and trial.outcome == "warned, fails"
