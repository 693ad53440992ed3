"""Real networks with small weights: what pdesc writes of them, Paddle runs to the same outputs."""

import pytest

from helpers import CORPUS, needs_corpus, pdesc
from interop.runtimes import PADDLE3, assert_agree
from sweep.cases import zoo_feed

ZOO = {path.parent.name: path for path in sorted(CORPUS.parent.glob("zoo/*/model.json"))}


@needs_corpus
@pytest.mark.parametrize("name", ZOO)
def test_a_reshaped_model_runs(name):
    feed = zoo_feed(name)
    shapes = [f"{key}={list(array.shape)}" for key, array in feed.items()]
    pdesc("reshape", ZOO[name], *shapes, "-o", "m.json")
    assert_agree(PADDLE3.run("m.json", feed), PADDLE3.run(ZOO[name], feed), 1e-6)
