import copy

import numpy as np
import pytest

import pdesc
from helpers import CASES
from pdesc import Op, Var


def relu_program():
    program = pdesc.Program()
    block = program.block()
    for name in "xy":
        block.add_var(Var(name, [-1, 3]))
    block.append_op(Op("relu", {"X": ["x"]}, {"Out": "y"}))
    program.add_input("x")
    program.add_output("y")
    return program


def test_reads_like_python():
    program = relu_program()
    (block,) = program
    assert [op.type for op in block] == ["feed", "relu", "fetch"]
    assert list(block.vars) == ["x", "y", "feed", "fetch"]
    assert block.ops[-2].inputs == {"X": ["x"]}
    assert (block.vars["x"].shape, block.vars["x"].dtype, block.vars["feed"].shape) == (
        (-1, 3),
        "float32",
        None,
    )
    assert repr(block.ops[1]) == "<Op Out=y = relu(X=x)>"
    assert repr(block.vars["x"]) == "<Var x: float32 [-1, 3]>"
    assert block.vars["y"].writers == [block.ops[1]] == block.ops[2].sources("y")
    assert program == copy.deepcopy(program) != pdesc.Program()
    assert pdesc.loads(pdesc.Model(program).to_bytes()).program == program
    with pytest.raises(KeyError):
        block.vars["z"]
    with pytest.raises(IndexError):
        block.ops[3]


@pytest.mark.parametrize(
    ("value", "type", "inferred"),
    [
        (1, "INT", True),
        (2**40, "LONG", True),
        (0.5, "FLOAT", True),
        (True, "BOOLEAN", True),
        ("caf\udce9", "STRING", True),
        ([], "INTS", True),
        ([1, 2**63 - 1], "LONGS", True),
        ([1, 0.5], "FLOATS", True),
        ([True], "BOOLEANS", True),
        (["a"], "STRINGS", True),
        (1j, "SCALAR", True),
        (0.1, "FLOAT64", False),
        ([0.1], "FLOAT64S", False),
        (0, "BLOCK", False),
        ([0], "BLOCKS", False),
        ("x", "VAR", False),
        (["x"], "VARS", False),
        ([True, 2, 0.1], "SCALARS", False),
    ],
)
def test_each_type_of_attribute_survives_a_file(value, type, inferred):
    program = relu_program()
    program.ops[1].attrs.set("a", value, None if inferred else type)
    attrs = pdesc.loads(pdesc.Model(program).to_bytes()).ops[1].attrs
    assert (attrs["a"], attrs.type_of("a")) == (value, type)


def test_an_attribute_keeps_its_type():
    attrs = Op("op", attrs={"scale": 0.5, "axes": np.array([1]), "on": False}).attrs
    attrs.update(scale=2, axes=(3, np.int64(4)), on="yes")
    assert attrs == {"scale": 2.0, "axes": [3, 4], "on": True}
    assert attrs.type_of("scale") == "FLOAT"
    for wrong in ([0.5], [2**31], 3, "3"):
        with pytest.raises(pdesc.InvalidError, match="not a value of type INTS"):
            attrs["axes"] = wrong


def test_no_edit_is_lost_in_silence():
    model = pdesc.load(CASES / "two-layers")
    with model.edit() as edited:
        for lost in (edited.ops[1].inputs["X"], Op("op", attrs={"a": [1]}).attrs["a"]):
            with pytest.raises(pdesc.ReadOnlyError, match="copy"):
                lost[0] = lost[0]
        with pytest.raises(AttributeError):
            edited.ops[1].typo = "relu"
    for program in (model.program, edited, pdesc.Builder(model).program):
        op, block = program.ops[1], program.block()
        for edit in (
            lambda op=op: op.attrs.update(a=1),
            lambda op=op: op.inputs.clear(),
            lambda op=op: setattr(op, "type", "relu"),
            lambda op=op, block=block: block.remove_op(op),
            lambda block=block: setattr(block.vars["w_2"], "shape", [1]),
        ):
            with pytest.raises(pdesc.ReadOnlyError, match="edit"):
                edit()
    assert model == pdesc.load(CASES / "two-layers")


def test_ops_can_be_removed_while_iterating():
    block = relu_program().block()
    first = block.ops[0]
    for op in block:
        block.remove_op(op)
    assert (len(block.ops), first.block, first.type) == (0, None, "feed")
    with pytest.raises(pdesc.NotFoundError):
        block.remove_op(first)


def test_only_what_cannot_change_has_a_hash():
    model = pdesc.Model(relu_program())
    assert len({*model.ops, *model.ops}) == 3
    with pytest.raises(TypeError):
        hash(relu_program().ops[0])


def test_sub_blocks_and_readers():
    program = relu_program()
    body = program.append_block(program.block())
    body.append_op(Op("scale", {"X": "x"}, {"Out": "y"}))
    loop = program.block().insert_op(-1, Op("while"))
    loop.attrs.set("sub_block", body.index, "BLOCK")
    assert loop.sub_blocks == [body] and body.parent.index == 0
    assert [[var.name for var in side] for side in body.captures] == [["x"], ["y"]]
    assert repr(body) == "<Block 1: 1 ops, 0 variables; reads ['x'] and writes ['y'] outside>"
    assert loop.accesses == body.captures

    reader = Var("r")
    reader.kind, reader.shapes, reader.dtypes = "READER", [[1], [2, 3]], ["int64", "float32"]
    assert (reader.shapes, reader.dtypes, reader.shape) == (
        [[1], [2, 3]],
        ["int64", "float32"],
        None,
    )
    with pytest.raises(pdesc.InvalidError):
        reader.shape = [1]
