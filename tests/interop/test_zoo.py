"""Real networks with small weights: what pdesc writes of them, Paddle runs to the same outputs."""

import pytest

from helpers import CORPUS, needs_corpus, pdesc, pdesc_json
from interop import models
from interop.runtimes import PADDLE2, PADDLE3, assert_agree
from sweep.cases import zoo_feed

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


@pytest.mark.parametrize("paddle", [PADDLE2, PADDLE3], ids=str)
def test_sizes_pass_through_a_tensor_array(paddle):
    pdesc("reshape", models.flow("appending", paddle), "x=3,4", "-o", "out/")
    assert pdesc_json("inspect", "out")["outputs"][0]["shape"] == [-1, 4]
