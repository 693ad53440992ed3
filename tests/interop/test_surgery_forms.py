"""Simplifying, freezing and batching the drawn form of each op, judged by Paddle."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import pdesc
from interop.runtimes import PADDLE2
from pdesc._verify.compare import worst_error
from sweep import cases, judge

EVERY = int(os.environ.get("PDESC_EVERY", "17"))
pytestmark = pytest.mark.filterwarnings("ignore::pdesc.ModelWarning")


def drawn(shard, offset):
    PADDLE2.require()
    for index, name in enumerate(cases.drawn_names()[offset::EVERY][shard::4]):
        Path(str(index)).mkdir()
        if case := judge.with_truth(name, Path(str(index)).resolve()):
            yield f"{name}: {case.label}", case, pdesc.load(case.path)


def outputs(model, case, feeds, is_doubtful=lambda _: False):
    path = case.path.with_stem("edited")
    model.save(path, overwrite=True)
    return judge.outputs(case.source, path, feeds, {}, is_doubtful)


def failure(model, case, feeds, wanted):
    def why(found):
        return judge.failure_of(found, wanted, case.tolerance)

    return why(outputs(model, case, feeds, why))


@pytest.mark.parametrize("shard", range(4))
def test_simplified_with_any_of_its_inputs_frozen(shard):
    failures, folded = [], 0
    for label, case, model in drawn(shard, 0):
        feed = case.feeds[0]
        if why := failure(model.simplify(), case, case.feeds, case.wanted):
            failures.append((label, why))
        fixed = model.reshape({name: x.shape for name, x in feed.items()})
        for kept in range(min(len(feed), 2)):
            frozen = fixed.freeze(dict(list(feed.items())[kept:]))
            folded += any(change.startswith("folded") for change in frozen.report.changes)
            left = dict(list(feed.items())[:kept]) or {"unread": np.zeros(1)}
            why = failure(frozen, case, [left], case.wanted[:1])
            is_warned = any(
                re.search("(norm|quantize_linear|hsigmoid_loss|unique_consecutive).*Paddle 3", text)
                for text in frozen.report.warnings
            )
            if why and not (is_warned and why.startswith("Paddle 3")):
                failures.append((label, f"with {kept} inputs left: {why}"))
    assert not failures, "\n".join(map(str, failures))
    assert folded > 20


def is_joined(both, first, second, tolerance):
    """Along some axis; or the three are the same."""
    ways = [[first, second]] * (both.shape == first.shape)
    for axis in range(first.ndim):
        if np.delete(first.shape, axis).tolist() == np.delete(second.shape, axis).tolist():
            ways.append([np.concatenate([first, second], axis)])
    return any(all(worst_error([[both]], [[x]]) <= tolerance for x in way) for way in ways)


@pytest.mark.parametrize("shard", range(4))
def test_a_batch_gives_what_its_halves_do(shard):
    failures, proved, refused = [], 0, 0
    for label, case, model in drawn(shard, 5 % EVERY):
        first = case.feeds[0]
        fixed = model.reshape({name: x.shape for name, x in first.items()})
        lead = max(first.values(), key=np.ndim, default=np.zeros(()))
        try:
            doubled = fixed.reshape(batch=2 * len(lead) if lead.ndim and lead.size else 2)
        except pdesc.Error:
            refused += 1
            continue
        grown = {spec.name for spec in doubled.inputs if spec.shape != first[spec.name].shape}
        second = {k: np.roll(x, 1) if k in grown else x for k, x in first.items()}
        both = {k: np.concatenate([x, second[k]]) if k in grown else x for k, x in first.items()}
        halves = outputs(fixed, case, [first, second])
        if isinstance(halves, str) or not all(np.isfinite(x).all() for x in halves[1]):
            continue
        proved += 1
        for batched in (doubled, fixed.reshape(batch=-1)):
            found = outputs(batched, case, [both])
            if isinstance(found, str):
                failures.append((label, found))
            elif not all(
                is_joined(*all_three, case.tolerance)
                for all_three in zip(*found, *halves, strict=True)
            ):
                failures.append((label, "differs"))
    assert not failures, "\n".join(map(str, failures))
    assert proved > 20 and refused > 20
