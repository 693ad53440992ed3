"""Extreme limits, edits from many threads, and loops that must stay linear."""

import pickle
import resource
import sys
import threading
from pathlib import Path

import pytest

import pdesc
from helpers import block, program, var
from pdesc import _core
from pir import attribute, pir_op, write_pir, write_sum

NO_LIMITS = pdesc.Limits(*[10**30] * 5)


def deep_json(opener, closer, depth, place):
    """A program with `depth` pairs around a type, where `place` puts it."""
    text = write_pir([place("HERE")]).read_text()
    nested = opener * depth + '{"#":"0.t_f32"}' + closer * depth
    Path("model.json").write_text(text.replace('"HERE"', nested))
    return "model.json"


def deep_attribute(depth):
    return deep_json("[", "]", depth, lambda value: pir_op("1.op", a=attribute("0.a_new", value)))


def deep_type(depth):
    vector = '{"#":"0.t_vec","D":['
    return deep_json(vector, "]}", depth // 2, lambda value: pir_op("1.op", [], {1: value}))


def deep_regions(depth):
    opener = '{"#":"1.if","A":[],"I":[],"O":[],"regions":[{"#":"r","blocks":[{"#":"b","ops":['
    text = write_pir(["HERE"]).read_text()
    Path("model.json").write_text(text.replace('"HERE"', opener * depth + "]}]}]}" * depth))
    return "model.json"


def deep_blocks(depth):
    blocks = "".join(block(i + 1, i) for i in range(depth))
    return program(var("x"), outputs=("x",), blocks=blocks)


@pytest.mark.parametrize("bound", [sys.maxsize, 2**64 - 1, 10**30])
def test_a_huge_limit_gives_the_model(bound):
    assert pdesc.load(write_sum(), limits=pdesc.Limits(*[bound] * 5)) == pdesc.load("model.json")


@pytest.mark.parametrize("bound", [-1, 1.5, float("inf"), None, "9"])
def test_a_limit_that_is_no_count(bound):
    with pytest.raises(pdesc.InvalidError, match="max_json_depth must be an integer"):
        pdesc.load(write_sum(), limits=pdesc.Limits(max_json_depth=bound))


@pytest.mark.parametrize(
    ("write", "within", "past", "ceiling"),
    [
        (deep_attribute, 8150, 10**6, 8192),
        (deep_type, 8150, 10**5, 8192),
        (deep_regions, 1024, 1025, 1024),
        (deep_blocks, 1024, 1025, 1024),
    ],
)
def test_nesting_has_a_ceiling(write, within, past, ceiling):
    model = pdesc.load(write(within), limits=NO_LIMITS)
    assert pickle.loads(pickle.dumps(model)) == model
    assert model.diff(model) == [] and model.program.copy() == model.program
    assert "digraph" in model.to_dot()
    with pytest.raises(pdesc.LimitError, match=f"limit of {ceiling}"):
        pdesc.load(write(past), limits=NO_LIMITS)


@pytest.mark.parametrize("path", ["m", "m/model", "m/model.json"])
def test_running_out_of_descriptors_is_said(path):
    write_sum("m/model.json")
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, usual[1]))
    try:
        with pytest.raises(pdesc.FileError, match="Too many open files"):
            pdesc.load(path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def count_calls(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(name) or real(*given))
    return calls


def layers(count):
    b = pdesc.Builder()
    x = b.input("x", [2, 2])
    for _ in range(count):
        x = b.fc(x, 2)
    return b, x


def test_setting_weights_one_by_one_copies_the_rest_once(monkeypatch):
    b, y = layers(10)
    model = b.finish(y)
    earlier = model.copy()
    copies = [
        count_calls(monkeypatch, *call)
        for call in ((_core.WeightEditor, "finish"), (_core.Model, "with_weights"))
    ]
    for name in model.weights:
        model.weights[name] = model.weights[name] + 1
        assert len(model.weights) == 20
        with pytest.raises(pdesc.InvalidError, match="must have shape"):
            model.weights.update({"fc_0.b_0": [9, 9], "fc_1.b_0": [1, 2, 3]})
    assert len(model.diff(earlier)) == 20 and copies == [["finish"], []]
    assert all((model.weights[n] == earlier.weights[n] + 1).all() for n in model.weights)


def test_the_index_of_uses_outlasts_edits_that_do_not_rewire(monkeypatch):
    b, y = layers(10)
    model = b.finish(y)
    built = count_calls(monkeypatch, _core, "Uses")
    with model.edit() as program:
        for each in program.block().vars.values():
            each.stop_gradient = True
            for op in each.readers:
                op.attrs["seen"] = True
    assert len(built) == 1
    for i, each in enumerate(list(b.program.block().vars.values())):
        b.parameter(f"p{i}", [1.0])
        assert len(each.readers) == (each.name != y.name)
    assert len(built) == 2


def test_each_rewiring_is_seen():
    root = pdesc.Program().block()
    x = root.add_var(pdesc.Var("x"))
    inner = root.program.append_block(root)
    inner.append_op(pdesc.Op("inner", {"X": ["x"]}))
    assert x.readers == []
    op = root.append_op(pdesc.Op("pd_op.relu", {"0": ["x"]}))
    for edit, readers, writers in [
        (lambda: None, 1, 0),
        (lambda: setattr(op, "type", "pd_op.relu_"), 1, 1),
        (lambda: op.rename("x", "y"), 0, 0),
        (lambda: op.outputs.update(Out="x"), 0, 1),
        (lambda: op.outputs.pop("Out"), 0, 0),
        (lambda: op.attrs.set("v", "x", "VAR"), 1, 0),
        (lambda: op.attrs.set("v", "y"), 0, 0),
        (lambda: op.attrs.set("states", ["x"]), 1, 0),
        (lambda: op.attrs.pop("states"), 0, 0),
        (lambda: op.attrs.set("sub_block", 1, "BLOCK"), 1, 0),
        (lambda: inner.add_var(pdesc.Var("x")), 0, 0),
        (lambda: inner.remove_var("x"), 1, 0),
        (lambda: root.remove_op(op), 0, 0),
        (lambda: root.program.add_input("x"), 0, 1),
        (lambda: root.program.add_output("x"), 1, 1),
        (lambda: setattr(x, "name", "z"), 0, 0),
    ]:
        edit()
        assert (len(x.readers), len(x.writers)) == (readers, writers)


def test_the_builders_ops_are_seen_and_so_is_their_undoing():
    b = pdesc.Builder()
    x, flag = b.input("x", [1]), b.input("flag", [], "bool")

    def readers():
        return [op.type for op in b.program.block().vars["x"].readers]

    assert readers() == []
    b.op("relu", x)
    assert readers() == ["relu"]

    def failing():
        b.op("tanh", x)
        readers()
        raise KeyError

    with pytest.raises(KeyError):
        b.cond(flag, failing, failing)
    assert readers() == ["relu"]
    b.finish(x)
    assert readers() == ["relu", "assign"]


def test_an_op_is_removed_while_another_thread_asks_for_its_sources():
    root = pdesc.Program().block()
    x = root.add_var(pdesc.Var("x"))
    done = threading.Event()

    def look():
        while not done.is_set():
            for op in root.ops:
                try:
                    op.sources("x")
                except pdesc.NotFoundError:
                    continue

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    thread = threading.Thread(target=look)
    thread.start()
    try:
        for _ in range(3000):
            op = root.append_op(pdesc.Op("relu", {"X": ["x"]}, {"Out": ["x"]}))
            assert len(x.readers) == 1
            root.remove_op(op)
            assert x.readers == []
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
