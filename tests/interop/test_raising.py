"""Legacy models written as PIR, in each loader of Paddle 3."""

import re
from pathlib import Path

import numpy as np
import pytest

import pdesc as library
from helpers import CORPUS, corpus_program, needs_corpus, pdesc, refused
from interop import corpus_models
from interop.inside.flows import FLOWS
from interop.runtimes import PADDLE2, PADDLE3, PADDLE30, assert_agree
from interop.test_builder import cnn_in_numpy, from_cpp, from_python, loop_in_numpy, numbers
from interop.test_sweep import sound_trials
from sweep import judge

LEGACY = [name for name in corpus_models.NAMES if corpus_program(name).suffix != ".json"]
# All that each model may be refused for.
LACKING = {
    "custom-op-gap": {"gap": "no rule"},
    "fluid2019-ctr-prediction": {"sequence_pool": "no spelling"},
    "fluid2019-lac": {"crf_decoding": "LoD", "gru": "no spelling"},
    "fluid2019-text-lstm": {"lstm": "no spelling", "sequence_pool": "no spelling"},
    "rec-dnn-selected-rows": {"the program": "'embedding' is not a plain tensor"},
    "v1.6-lac": {"crf_decoding": "LoD", "gru": "no spelling"},
    "v1.7-rumor-lstm": {"lstm": "no spelling", "sequence_pool": "no spelling"},
    "v1.7-semantic-roles": {"lstm": "no spelling"},
    "v2.0-qat-int8-infer": {"conv2d": "'Bias' is unknown"},
}


@pytest.fixture(autouse=True)
def runtimes():
    PADDLE3.require()


def assert_each_loader_gives(wanted, paddle, path, feed, tolerance=1e-5):
    prefix = str(Path(path).resolve().with_suffix(""))
    assert_agree(paddle.run(path, feed), [wanted], tolerance)
    for loader in ("jit", "static"):
        assert_agree([paddle.call("run_pir", loader, prefix, feed)], [wanted], tolerance)


@needs_corpus
@pytest.mark.parametrize("name", sorted(set(LEGACY) - corpus_models.CANNOT_BE_EXPORTED))
def test_a_published_model_there_and_back(name):
    case = judge.with_truth(f"corpus/{name}", Path())
    pdesc("convert", case.path, "-o", "pir/inference.json")
    assert_each_loader_gives(
        case.wanted[0], PADDLE3, "pir/inference.json", case.feeds[0], case.tolerance
    )
    pdesc("convert", "pir", "-o", "back/inference.pdmodel")
    assert_agree(PADDLE2.run("back/inference.pdmodel", *case.feeds), case.wanted, case.tolerance)


@needs_corpus
@pytest.mark.parametrize("name", sorted(corpus_models.CANNOT_BE_EXPORTED))
def test_what_pir_lacks_is_named(name):
    message = refused("convert", corpus_program(name), "--no-params", "-o", "m.json")
    named = dict(re.findall(r"^  (.+?)(?: \(\d+ times\))?: (.+)$", message, re.MULTILINE))
    assert named.keys() == LACKING[name].keys()
    assert all(why in named[subject] for subject, why in LACKING[name].items())
    assert not Path("m.json").exists()


@needs_corpus
def test_for_paddle_3_0():
    source, feed = CORPUS / "ppocr-v2.0-cls", {"x": numbers(2, 3, 48, 192)}
    pdesc("convert", source, "--target", "paddle-3.0", "-o", "inference.json")
    [wanted] = PADDLE2.run(corpus_program("ppocr-v2.0-cls"), feed)
    assert_each_loader_gives(wanted, PADDLE30, "inference.json", feed)


@pytest.mark.parametrize("name", FLOWS)
def test_control_flow(name):
    trials = sound_trials([f"flow/{name}/2"], lambda _: judge.RAISED)
    assert [trial.outcome.endswith("right") for trial in trials] == [True, True]


@pytest.mark.parametrize("paddle", [PADDLE30, PADDLE3], ids=repr)
@pytest.mark.parametrize("build", [from_cpp, from_python])
def test_a_built_model(build, paddle):
    cnn, loop = build()
    cnn.save("a.json")
    loop.to_pir().save("b.json")
    image, x, steps = numbers(3, 3, 8, 8), numbers(2, 4), np.array([3])
    assert_each_loader_gives([cnn_in_numpy(image)], paddle, "a.json", cnn.signature.bind(image))
    assert_each_loader_gives(
        [loop_in_numpy(x, steps)], paddle, "b.json", loop.signature.bind((x, steps))
    )


@pytest.mark.parametrize("paddle", [PADDLE30, PADDLE3], ids=repr)
@pytest.mark.parametrize(
    ("stamp", "rounded", "is_zero", "shrunk"), [("2.6.2", 1, True, 0), ("3.3.1", 0, False, 0.5)]
)
def test_ops_keep_the_meaning_of_the_sources_version(stamp, rounded, is_zero, shrunk, paddle):
    b = library.Builder()
    x = b.input("x", [1])
    results = [b.op("round", x), b.op("equal", x * 1e-9, x * 0), b.op("hard_shrink", x)]
    model = b.finish(results)
    with model.edit() as program:
        program.version = stamp
    model.save("m.json")
    [found] = paddle.run("m.json", {"x": np.float32([0.5])})
    assert [array.item() for array in found] == [rounded, is_zero, shrunk]


@pytest.mark.parametrize(("turn", "outcome"), [(11, "clean, right"), (166, "warned, fails")])
def test_an_assignment_that_goes_back_to_minus_1(turn, outcome):
    trials = sound_trials([f"form/set_value/{turn}/0"], lambda _: judge.RAISED)
    assert "steps=[" in trials[0].label and [trial.outcome for trial in trials] == [outcome] * 2
