"""Rewiring any operand or result, in any block, is a difference."""

import copy
import json
from pathlib import Path

import pytest

import pdesc
from pir import attribute, data, fetch, pir_op, region, tensor, write_pir


def legacy():
    b = pdesc.Builder()
    x, y = b.input("x", [2]), b.input("y", [2])
    z = x - y

    def step(i, u, v):
        w = b.cond(i > 1, lambda: u - v, lambda: v / z)
        return i + 1, w, u * 2

    _, u, v = b.while_loop(lambda i, *_: i < 3, step, [0, x, z])
    top, _ = b.op_results("top_k_v2", u, k=1)
    return b.finish([top, v, *b.op_results("split", u, num=2)])


def legacy_rewirings(model):
    def like(a, b):
        return (a.kind, a.dtype, a.shape) == (b.kind, b.dtype, b.shape)

    for block in model.program.blocks:
        for position, op in enumerate(block.ops):
            for side in ("inputs", "outputs"):
                for slot, names in getattr(op, side).items():
                    # These only say what a block may use.
                    if op.type in ("while", "conditional_block") and "Cond" not in slot:
                        continue
                    for index, name in enumerate(names):
                        for other in [*block.vars.values(), *model.program.block().vars.values()]:
                            if other.name != name and like(other, block.find_var(name)):
                                yield block.index, position, side, slot, index, other.name


def test_in_a_legacy_program():
    model, tried = legacy(), 0
    for block, position, side, slot, index, name in legacy_rewirings(model):
        rewired = pdesc.Model(model.program.copy())
        with rewired.edit() as program:
            op = program.blocks[block].ops[position]
            names = list(getattr(op, side)[slot])
            old, names[index] = names[index], name
            getattr(op, side)[slot] = names
        # A result that nothing reads may go to any variable that is about to be written anyway.
        is_read = any(
            old in names
            for each in model.program.blocks
            for op in each.ops
            for names in op.inputs.values()
        )
        if is_read:
            tried += 1
            assert model.diff(rewired), (block, position, side, slot, old, name)
    assert tried > 300 and not model.diff(legacy())


def with_regions():
    def binary(kind, a, b, result):
        return pir_op(kind, [a, b], {result: tensor()})

    truth = tensor(element="0.t_bool")
    branch = pir_op("1.if", [11], {14: tensor()})
    branch["regions"] = [
        region(2, [binary("1.subtract", -1, -2, 12), pir_op("2.yield", [12])]),
        region(3, [binary("1.divide", -2, 1, 13), pir_op("2.yield", [13])]),
    ]
    body = [pir_op("1.less_than", [-1, -2], {11: truth}), branch, pir_op("2.yield", [11, 14, -1])]
    loop = pir_op("1.while", [3, 1, 2], {4: tensor(), 5: tensor()})
    loop["regions"] = [region(1, body, [-1, -2])]
    pair = attribute("0.t_vec", [tensor(), tensor()])
    return [
        data(1, "x"),
        data(2, "y"),
        pir_op("1.less_than", [1, 2], {3: truth}),
        loop,
        pir_op("0.combine", [4, 5], {6: pair}),
        pir_op("0.split", [6], {7: tensor(), 8: tensor()}),
        binary("1.subtract", 7, 8, 9),
        fetch(9, 10, "out"),
    ]


def all_ops(ops):
    for op in ops:
        yield op
        for inner in op.get("regions", []):
            yield from all_ops(inner["blocks"][0]["ops"])


def pir_rewirings(ops):
    for position, op in enumerate(all_ops(ops)):
        for index, operand in enumerate(op["I"]):
            for value in set(range(-2, 15)) - {0, operand["%"]}:
                changed = copy.deepcopy(ops)
                list(all_ops(changed))[position]["I"][index]["%"] = value
                yield changed
        if len(op["O"]) > 1:
            changed = copy.deepcopy(ops)
            list(all_ops(changed))[position]["O"].reverse()
            yield changed


def test_in_a_pir_program():
    model, tried = pdesc.load(write_pir(with_regions(), path="a.json")), 0
    for changed in pir_rewirings(with_regions()):
        try:
            rewired = pdesc.load(write_pir(changed))
        except pdesc.InvalidError:
            continue  # The value is not defined at that point.
        tried += 1
        assert model.diff(rewired), json.dumps(changed)
    assert tried > 80 and not model.diff(pdesc.load(Path("a.json")))


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_and_its_lowering(order):
    model = pdesc.load(write_pir(with_regions()))
    a, b = [model, model.lower()][::order]
    assert [
        difference.message for difference in a.diff(b) if "format" not in difference.message
    ] == []
