import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import pdesc
from helpers import CASES, EXPECTED, corpus_program, needs_corpus, pdesc_json


def cnn():
    b = pdesc.Builder()
    x = b.conv2d(b.input("x", [-1, 3, 8, 8]), 4, 3, act="relu")
    with b.scope("head"):
        y = b.fc(x.reshape([0, -1]), 2)
    return b.finish({"y": y})


def test_saves_loads_compares_and_pickles():
    model = cnn()
    assert (
        repr(model)
        == "<Model (x: float32 [-1, 3, 8, 8]) -> (y: float32 [-1, 2]): 9 ops, 402 parameters>"
    )
    assert model.save(Path("m/a")).written == [Path("m/a.pdmodel"), Path("m/a.pdiparams")]
    loaded = pdesc.load(Path("m"))
    assert loaded.path == Path("m/a.pdmodel")
    assert loaded == model == pickle.loads(pickle.dumps(model))
    assert model == pdesc.loads(model.to_bytes("text"), model.weights.to_bytes())
    assert model != pdesc.load("m", weights=False)
    loaded.weights["conv2d_0.b_0"] = [0, 0, 0, 0.5]
    assert loaded != model
    assert [(d.kind, d.largest) for d in loaded.diff(model)] == [("weight", 0.5)]


def test_analyses_say_what_the_command_says():
    model = cnn()
    model.save("m.pdmodel")
    facts = pdesc_json("inspect", "m.pdmodel")
    assert model.summary().op_types == facts["op_types"]
    assert model.costs().multiply_accumulates == facts["cost"]["multiply_accumulates"] == 4176
    assert "matmul_v2" in model.to_dot(scope="head") and 'relu"' not in model.to_dot(scope="head")
    assert "<svg" in model._repr_svg_()

    case = CASES / "swish-without-beta"
    found, told = (
        pdesc.load(case).check("paddle-lite"),
        pdesc_json("check", case, "--target", "paddle-lite", status=1),
    )
    assert not found.ok and found.verdict == told["verdict"] == "incompatible"
    assert [(f.severity, f.code, f.message) for f in found] == [
        (f["severity"], f["code"], f["message"]) for f in told["findings"]
    ]
    assert pdesc.load(case).convert("paddle-lite").check("paddle-lite").ok


def test_the_signature_alone():
    model = cnn()
    content = model.to_bytes()
    assert (
        pdesc.read_signature(content)
        == pdesc.read_signature(model.to_bytes("text"))
        == model.signature
    )
    with pytest.raises(pdesc.DamagedError, match="truncated"):
        pdesc.read_signature(content[:-1])
    with pytest.raises(pdesc.InvalidError, match="weights"):
        pdesc.read_signature(model.weights.to_bytes())


def test_edits_give_new_models():
    model = cnn()
    fixed = model.reshape({"x": [2, 3, 8, 8]}).rename({"y": "scores"})
    assert str(fixed.signature) == "(x: float32 [2, 3, 8, 8]) -> (scores: float32 [2, 2])"
    assert fixed.signature.regroup([1]) == {"y": 1}
    stem = model.extract(outputs="conv2d_0").set_attrs("conv2d", strides=(2, 2))
    assert (stem.outputs[0].shape, list(stem.weights)) == (
        (-1, 4, 3, 3),
        ["conv2d_0.b_0", "conv2d_0.w_0"],
    )
    assert stem.report.changes[0] == "strides: [1, 1] -> [2, 2] on 1 op"
    assert model.extract(before="relu").strip().outputs[0].shape == (-1, 4, 6, 6)
    assert model == cnn()


def test_custom_ops_come_as_a_dict():
    b = pdesc.Builder()
    op = pdesc.Op("gap", {"X": b.input("x", [-1, 3]).name}, {"Out": "y"})
    model = b.finish(b.append(op, pdesc.Var("y", [-1, 3])))
    with pytest.warns(pdesc.ModelWarning, match="there is no shape rule for"):
        model.reshape({"x": [2, 3]})
    declared = {"gap": {"inputs": ["X"], "outputs": {"Out": "X"}}}
    assert model.reshape({"x": [2, 3]}, declared).outputs[0].shape == (2, 3)


def test_weights_follow_their_variables_through_an_edit():
    model = pdesc.load(CASES / "two-layers")
    before = dict(model.weights)
    with model.edit() as program:
        for old, new in (("w_2", "t"), ("w_10", "w_2"), ("t", "w_10")):
            program.block().rename_var(old, new)
    assert np.array_equal(model.weights["w_10"], before["w_2"])
    assert model.diff(pdesc.load(CASES / "two-layers").rename({"w_2": "w_10", "w_10": "w_2"})) == []

    kept = model.copy()
    with pytest.raises(ZeroDivisionError), model.edit() as program:
        program.ops[1].type = str(1 / 0)
    with pytest.raises(pdesc.InvalidError, match="no data for 1 weight"), model.edit() as program:
        program.block().add_var(pdesc.Var("new", [1], persistable=True))
    assert model == kept


def test_each_failure_has_its_class():
    shutil.copytree(CASES / "two-layers", "m")
    model, odd = pdesc.load("m"), pdesc.load("m")
    with odd.edit() as program:
        program.block().ops[1].type = "odd"
    for call, ours, builtin, words in [
        (lambda: pdesc.load("nowhere"), pdesc.MissingFileError, FileNotFoundError, "nowhere"),
        (lambda: pdesc.load(CASES / "program-cut-short"), pdesc.DamagedError, ValueError, "trunc"),
        (lambda: pdesc.load("m", limits=pdesc.Limits(9)), pdesc.LimitError, Exception, "limit"),
        (
            lambda: model.strip().save("m/model.pdmodel"),
            pdesc.ExistsError,
            FileExistsError,
            "overwrite=True",
        ),
        (lambda: odd.save("m.json"), pdesc.UnsupportedError, NotImplementedError, "PIR:\n  odd"),
        (lambda: model.extract(outputs=["w"]), pdesc.NotFoundError, LookupError, "did you mean"),
        (lambda: model.convert("openvin"), pdesc.NotFoundError, LookupError, "'openvino'"),
        (lambda: model.to_bytes("xml"), pdesc.InvalidError, ValueError, "binary"),
    ]:
        with pytest.raises(ours, match=words) as caught:
            call()
        assert isinstance(caught.value, builtin) and isinstance(caught.value, pdesc.Error)
        assert type(pickle.loads(pickle.dumps(caught.value))) is ours


@needs_corpus
def test_a_pir_model():
    model = pdesc.load(corpus_program("pir1-ppocr-v5-mobile-det"))
    assert model.program.is_pir and not model.has_weights
    assert model.to_bytes() == model.path.read_bytes()
    model.save("m.pdmodel")
    assert pdesc.load("m.pdmodel") == model.lower()
    assert model.diff(model.lower()) == []
    with pytest.raises(pdesc.InvalidError, match="lowered"):
        pdesc.Builder(model)
    with model.edit() as program:
        next(op for op in program.ops if op.type == "pd_op.relu").type = "sigmoid"
    assert [finding.code for finding in model.check().errors] == ["no-dialect"]


@needs_corpus
def test_every_published_model_can_be_walked():
    for name, facts in EXPECTED.items():
        if "op_types" in facts:
            model = pdesc.load(corpus_program(name))
            assert [spec.name for spec in model.inputs] == [t["name"] for t in facts["inputs"]]
            assert pdesc.read_signature(model.path.read_bytes()) == model.signature
            assert model.summary().op_types == facts["op_types"]
            for op in model.ops[:200]:
                again = op.copy()
                for key, value in op.attrs.items():
                    if not (isinstance(value, str) and value.startswith("{")):  # PIR's own JSON.
                        again.attrs[key] = value
                assert again == op
