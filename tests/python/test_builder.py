import collections
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import pdesc
from helpers import corpus_program, needs_corpus
from pdesc import Builder, ParamAttr, TensorSpec, initializer, utils

Size = collections.namedtuple("Size", "height width")


@attrs.define
class Box:
    corner: object = attrs.field(validator=attrs.validators.not_(attrs.validators.instance_of(int)))


class Ragged:
    def __init__(self, values, lengths):
        self.values, self.lengths = values, lengths


utils.register_composite(Ragged, lambda r: ((r.values, r.lengths), None), lambda _, p: Ragged(*p))


@given(st.data(), arrays.array_shapes(min_dims=0, max_dims=4, max_side=4))
def test_an_index_gives_the_shape_that_numpy_gives(data, shape):
    index = data.draw(arrays.basic_indices(shape, allow_newaxis=True))
    assert Builder().input("x", shape)[index].shape == np.empty(shape)[index].shape


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: x[0, 0, 0], IndexError),
        (lambda x: x[:, 3], IndexError),
        (lambda x: x[::-1, [True, False]], IndexError),
        (lambda x: x[..., ...], IndexError),
        (lambda x: x[0.5], IndexError),
        (lambda x: x[::0], ValueError),
        (lambda x: x[[0], [1]], pdesc.UnsupportedError),
        (lambda x: x + np.ones(2, "float32"), pdesc.InvalidError),
        (lambda x: np.ones(3) - x, pdesc.InvalidError),
        (lambda x: x + Builder().input("x", [3]), pdesc.InvalidError),
        (lambda x: x + "1", TypeError),
        (lambda x: x.builder["flag"] + 1, pdesc.InvalidError),
        (lambda x: x.builder.op("exp", x.builder["n"]), pdesc.InvalidError),
        (lambda x: x.builder.op("reduce_any", x), pdesc.InvalidError),
        (lambda x: x.builder.op("scale", x.builder["n"], scale=0.5), pdesc.InvalidError),
        (lambda x: x.builder.op("hard_swish", x, offset=1), pdesc.InvalidError),
        (lambda x: x.builder.fc(x.builder["n"], 2), pdesc.InvalidError),
        (lambda x: x.builder.arange(0, x), pdesc.InvalidError),
        (lambda x: x.builder.full([2], 2**53 + 1, "int64"), pdesc.InvalidError),
        (lambda x: x.builder.input("named", ["N", 3]), TypeError),
        (lambda x: x & x, TypeError),
        (lambda x: bool(x), TypeError),
        (lambda x: list(x), TypeError),
        (lambda x: x.builder.fc(x, 2, act="rleu"), pdesc.InvalidError),
        (lambda x: x.builder.fc(x, 2, bias=3), TypeError),
        (lambda x: x.builder.full([-1], 0), ValueError),
        (lambda x: x.builder.cond(x.builder["flag"], lambda: [x], lambda: {"a": x}), TypeError),
        (
            lambda x: x.builder.cond(x.builder["flag"], lambda: [x, None], lambda: [None, x]),
            ValueError,
        ),
        (lambda x: x.builder.cond(x.builder["flag"], lambda: x, lambda: 1 / 0), ZeroDivisionError),
        (lambda x: x.builder.while_loop(lambda _: True, lambda y: y, [x]), TypeError),
        (lambda x: x.builder.while_loop(None, None, [{"a": x}], ({"b": [-1, 3]},)), ValueError),
        (lambda x: x.builder.finish({"a": x, "b": 1}), pdesc.StructureError),
    ],
)
def test_a_mistake_raises_and_adds_nothing(call, error):
    b = Builder()
    x = b.input("x", [None, 3])
    b.input("flag", [], bool)
    b.input("n", [2], "int64")
    before = b.program.copy()
    with pytest.raises(error):
        call(x)
    assert b.program == before
    assert list(b.finish(x).weights) == []


def test_parameter_options():
    b = Builder()
    x = b.input("x", [1, 2])
    b.fc(x, 2)
    b.fc(x, 2, weight="named", bias=False)
    with b.scope("s"), utils.unique_name.guard("A"):
        y = b.fc(
            x, 2, weight=initializer.constant(3), bias=ParamAttr("b", initializer.uniform(1, 2))
        )
    weights = b.finish(y).weights
    assert list(weights) == ["fc_0.b_0", "fc_0.w_0", "named", "s/Afc_0.w_0", "s/b"]
    assert (weights["s/Afc_0.w_0"] == 3).all() and (weights["s/b"] >= 1).all()
    assert weights["fc_0.w_0"].all() and not weights["fc_0.b_0"].any()
    assert (
        b["s/Afc_0"].name == y.name and "s/Afc_1" not in b and y.op.attrs["op_namescope"] == "/s/"
    )


def test_names_step_over_those_of_a_loaded_model():
    b = Builder()
    first = b.finish({"y": b.fc(b.input("x", [1, 2]), 2)})
    assert b.finish({"y": b["fc_0"]}) == first == b.finish()
    with pytest.warns(pdesc.ModelWarning, match="is called 'x_0'"):
        b.finish({"x": b["fc_0"]})
    b = Builder(first)
    assert list(b.finish(b.fc(b["y"], 2)).weights)[-1] == "fc_1.w_0"


def nested_model():
    b = Builder()
    given = b.inputs(
        {
            "text": Ragged(TensorSpec([-1], "int64"), TensorSpec([None], np.int32, "lengths")),
            "image": [-1, 3],
            "meta": (Size([], []), Box([2])),
        }
    )
    size, box = given["meta"]
    return b.finish({"z": [given["image"] * size.width], "a": Box(box.corner + 1)})


def argument(**changes):
    text = Ragged([1, 2], np.array([2], "int32"))
    return {"text": text, "image": [[1, 2, 3]], "meta": [(4, 5), Box([6, 7])]} | changes


def test_nested_inputs_and_outputs():
    signature = nested_model().signature
    feeds = signature.bind(argument())
    assert {name: (a.dtype.name, a.tolist()) for name, a in feeds.items()} == {
        "image": ("float32", [[1, 2, 3]]),
        "meta.0.height": ("float32", 4),
        "meta.0.width": ("float32", 5),
        "meta.1.corner": ("float32", [6, 7]),
        "text.0": ("int64", [1, 2]),
        "lengths": ("int32", [2]),
    }
    assert list(feeds) == [spec.name for spec in signature.inputs]
    assert [spec.name for spec in signature.outputs] == ["a.corner", "z.0"]
    wanted = {"z": ["second"], "a": Box("first")}
    assert signature.regroup(["first", "second"]) == wanted
    assert signature.regroup({"z.0": "second", "a.corner": "first"}) == wanted
    with pytest.raises(pdesc.StructureError, match="1 fetches"):
        signature.regroup([1])


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"extra": 1}, ("extra",), "is not expected"),
        ({"meta": [(4,), Box([6])]}, ("meta", 0, "width"), "is missing"),
        ({"meta": [(4, 5), Box([6])]}, ("meta", 1, "corner"), r"float32 \[1\], but feeds"),
        ({"meta": 3}, ("meta",), "is a int, not a tuple"),
        ({"image": np.ones((1, 3)), "meta": 3}, ("image",), r"inputs\['image'\] is float64"),
        ({"text": Ragged([0.5], [1])}, ("text", 0), "cannot be held as int64"),
    ],
)
def test_bind_names_the_first_path_that_does_not_fit(changes, path, words):
    with pytest.raises(pdesc.StructureError, match=words) as caught:
        nested_model().signature.bind(argument(**changes))
    assert caught.value.path == path


def test_a_loaded_model_binds_by_name_or_in_order():
    b = Builder()
    b.finish([b.input("z", [1]), b.input("a", [1])]).save("m.pdmodel")
    model = pdesc.load("m")
    one, two = np.float32([1]), np.float32([2])
    for given_as in ({"a": two, "z": one}, [one, two], ([1], [2]), {"q": two, "p": [one]}):
        assert model.signature.bind(given_as) == {"z": one, "a": two}
    with pytest.raises(pdesc.StructureError, match=r"inputs\['z'\] is missing"):
        model.signature.bind({"a": two, "zz": one})
    model.signature = model.signature.nested(inputs=["a", {"k": "z"}], outputs={"q": 0, "p": 0})
    assert model.signature.bind([two, {"k": one}]) == {"z": one, "a": two}
    assert model.signature.regroup([1, 2]) == {"p": 1, "q": 2}


def test_the_forward_guard_draws_what_is_added_inside():
    b = Builder()
    x = b.op("tanh", b.input("x", [2]))
    with pytest.raises(ZeroDivisionError), utils.capture_forward_subgraph_guard("part.dot"):
        y = b.op("relu", x)
        b.cond(y[0] > 0, lambda: b.op("exp", y), lambda: y)
        raise ZeroDivisionError
    drawing = Path("part.dot").read_text()
    assert all(f'label="{label}"' in drawing for label in ("relu", "exp", "tanh_0.tmp_0"))
    assert 'label="tanh"' not in drawing
    with utils.capture_backward_subgraph_guard("dump"), utils.capture_forward_subgraph_guard("p"):
        b.op("abs", y)
    assert [path.name for path in Path("dump").iterdir()] == ["forward.dot"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_the_backward_guard_draws_their_gradient_ops():
    block = pdesc.Program().block()
    for name in "xyz":
        block.add_var(pdesc.Var(name)), block.add_var(pdesc.Var(name + "@GRAD"))
    block.append_op(pdesc.Op("tanh", {"X": "x"}, {"Out": "y"}))
    for kind, source, result in ("relu", "y", "z"), ("tanh", "x", "y"):
        block.append_op(
            pdesc.Op(f"{kind}_grad", {"Out@GRAD": f"{result}@GRAD"}, {"X@GRAD": f"{source}@GRAD"})
        )
    with utils.capture_backward_subgraph_guard("dump"):
        block.insert_op(1, pdesc.Op("relu", {"X": "y"}, {"Out": "z"}))
    drawing = Path("dump/backward.dot").read_text()
    assert "relu_grad" in drawing and "tanh_grad" not in drawing


@needs_corpus
def test_the_backward_guard_on_a_published_training_program():
    model = pdesc.load(corpus_program("train2019-rec-join-main"))
    with utils.capture_backward_subgraph_guard("dump") as capture:
        capture.add([op for op in model.ops if op.type == "relu"][:2])
    drawing = Path("dump/backward.dot").read_text()
    assert drawing.count("_grad") == drawing.count('label="relu_grad"') == 2


def test_a_recurrent_layer_takes_its_input_size_from_its_input():
    b = pdesc.Builder()
    x, state = b.input("x", [5, 1, 2]), b.input("state", [1, 1, 3])
    weights = [b.input(f"w{i}", shape) for i, shape in enumerate([[3, 2], [3, 3], [3], [3]])]
    model = b.finish(b.op("rnn", x, PreState=[state], WeightList=weights, hidden_size=3))
    assert [op.attrs["input_size"] for op in model.ops if op.type == "rnn"] == [2]
    assert model.check().ok
