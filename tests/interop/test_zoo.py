"""Real networks with small weights: what pdesc writes of them, Paddle runs to the same outputs."""

from pathlib import Path

import pytest

from helpers import CORPUS, needs_corpus, pdesc, pdesc_json
from interop import models
from interop.runtimes import PADDLE2, PADDLE3, assert_agree
from interop.test_sweep import NOT_RIGHT
from sweep import cases, judge
from sweep.cases import moved_by, zoo_feed

ZOO = {path.parent.name: path for path in sorted(CORPUS.parent.glob("zoo/*/model.json"))}


@needs_corpus
@pytest.mark.parametrize("name", ZOO)
def test_a_reshaped_model_runs(name):
    feed = zoo_feed(name)
    shapes = [f"{key}={list(array.shape)}" for key, array in feed.items()]
    assert "no shape rule" not in pdesc("reshape", ZOO[name], *shapes, "-o", "m.json").stderr
    found = PADDLE3.run("m.json", feed)
    assert_agree(found, PADDLE3.run(ZOO[name], feed), 1e-6)
    for output, array in zip(pdesc_json("inspect", "m.json")["outputs"], found[0], strict=True):
        assert all(
            size in (-1, own) for size, own in zip(output["shape"], array.shape, strict=True)
        )


@needs_corpus
@pytest.mark.parametrize("name", ZOO)
def test_a_converted_model_runs_at_a_second_size(name):
    case = cases.case(f"zoo/{name}", None)
    case.feeds.append(cases.tame_feed(name, is_grown=True))
    case.wanted = PADDLE3.run(case.path, *case.feeds)
    if name == "ocr-db":  # At that size, the last bit of the input moves Paddle's own by 1e-3.
        case.tolerance = case.onnx_tolerance = 4 * moved_by(2**-23, PADDLE3, case.path, case.feeds)
    for target in ("onnx", "paddle-2.6", "openvino", "paddle-lite"):
        if (f"zoo/{name}", target) not in NOT_RIGHT:
            trial = judge.trial_of(name, case, target, Path.cwd())
            assert trial.outcome.endswith("right"), (target, trial.failure)


@pytest.mark.parametrize("paddle", [PADDLE2, PADDLE3], ids=str)
def test_sizes_pass_through_a_tensor_array(paddle):
    pdesc("reshape", models.flow("appending", paddle), "x=3,4", "-o", "out/")
    assert pdesc_json("inspect", "out")["outputs"][0]["shape"] == [-1, 4]
