"""Real networks with small weights: what pdesc writes of them, Paddle runs to the same outputs."""

import json

import numpy as np
import pytest

from helpers import CORPUS, needs_corpus, pdesc
from interop.runtimes import PADDLE3, assert_agree

ZOO = {path.parent.name: path for path in sorted(CORPUS.parent.glob("zoo/*/model.json"))}


def feed_for(model):
    random = np.random.default_rng(0)
    return {
        name: random.uniform(given["low"], given["high"], given["shape"]).astype(given["dtype"])
        for name, given in json.loads(model.with_name("inputs.json").read_text()).items()
    }


@needs_corpus
@pytest.mark.parametrize("name", ZOO)
def test_a_reshaped_model_runs(name):
    feed = feed_for(ZOO[name])
    shapes = [f"{key}={list(array.shape)}" for key, array in feed.items()]
    pdesc("reshape", ZOO[name], *shapes, "-o", "m.json")
    assert_agree(PADDLE3.run("m.json", feed), PADDLE3.run(ZOO[name], feed), 1e-6)
