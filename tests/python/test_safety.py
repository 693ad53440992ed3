"""No call can crash the interpreter, and long ones let other threads run."""

import contextlib
import gc
import inspect
import os
import random
import sys
import threading
import warnings

import numpy as np
import pytest

import pdesc
from helpers import CASES, ROOT, pdesc_json

OPS = {name: op for name, op in pdesc_json("ops")["ops"].items() if op["buildable"]}
ROUNDS = int(os.environ.get("PDESC_ROUNDS", "30"))


def with_control_flow():
    b = pdesc.Builder()
    x = b.input("x", [-1, 2])

    def step(i, y):
        return i + 1, b.cond(i > 1, lambda: b.fc(y, 2), lambda: y)

    return b.finish(b.while_loop(lambda i, _: i < 3, step, [0, x]))


def test_handles_outlive_what_they_came_from():
    model = with_control_flow()
    op, var, weights = model.ops[-2], model.program.block().vars["x"], model.weights
    attrs, array, text = op.attrs, weights["fc_0.w_0"], str(op)
    copied = array.copy()
    with model.edit() as program:
        removed = program.ops[2]
        program.block().remove_op(removed)
    variable = pdesc.Builder().input("v", [2]) + 1
    del model, program, weights
    gc.collect()
    churn = [with_control_flow() for _ in range(20)]
    assert (str(op), var.shape, removed.block) == (text, (-1, 2), None)
    assert dict(attrs) == dict(churn[0].ops[-2].attrs) and np.array_equal(array, copied)
    assert (variable * 2).op.type == "elementwise_mul"


def test_handles_into_a_branch_that_was_undone():
    b, kept = pdesc.Builder(), []

    def fail():
        y = b.op("relu", x)
        kept.extend([y, y.op, y.op.block])
        raise KeyError

    x = b.input("x", [1])
    with pytest.raises(KeyError):
        b.cond(x > 0, fail, fail)
    y, op, block = kept
    assert (y.op, op.block, list(block), block.captures) == (None, None, [], ([], []))
    with pytest.raises(pdesc.InvalidError, match="has ended"):
        y + 1


def public_calls(thing):
    for name in dir(type(thing)):
        if not name.startswith("_") or name in (
            "__repr__",
            "__str__",
            "__eq__",
            "__getitem__",
            "__setitem__",
            "__delitem__",
            "__add__",
        ):
            yield name


def needs_arguments(function):
    try:
        inspect.signature(function).bind()
    except TypeError:
        return callable(function)
    return False


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_call_with_any_arguments(seed):
    """Calls whatever is public on whatever earlier calls gave."""
    pick = random.Random(seed)
    source = [CASES / "two-layers", ROOT / "tests/fuzz/inputs/seed.json", None][seed % 3]
    model = pdesc.load(source) if source else with_control_flow()
    program, builder = model.program.copy(), pdesc.Builder()
    things = [model, program, builder, builder.input("x", [2, 2]), *program, *program.ops]
    things += program.block().vars.values()
    names = [
        name for op in program.ops for name in (*op.output_names, *op.attrs, *op.inputs, op.type)
    ]
    values = [
        None,
        True,
        -1,
        0,
        1,
        2,
        2**31,
        2**63,
        0.5,
        "",
        "\0",
        "\udcff",
        "BLOCK",
        "BLOCKS",
        "VAR",
        "READER",
        "openvino",
        [],
        [0],
        [-1, 2],
        {},
        b"",
    ]
    given = with_arguments = refusals = 0
    for step in range(600):
        thing = pick.choice(things)
        name = pick.choice(list(public_calls(thing)))
        pools = [values, values, names, things, [[n] for n in names]]
        arguments = [pick.choice(pick.choice(pools)) for _ in range(pick.randrange(4))]
        if name in ("fc", "conv2d") and 2**31 in [a for a in arguments if isinstance(a, int)]:
            continue  # It would fill the memory with a parameter.
        with warnings.catch_warnings(action="ignore"):
            try:
                result = getattr(thing, name)
                if callable(result):
                    result = result(*arguments)
                    with_arguments += bool(arguments)
                elif arguments and pick.random() < 0.5:
                    setattr(thing, name, arguments[0])
            except pdesc.Error:
                refusals += 1
            except (TypeError, AttributeError):
                # How Python refuses arguments that are too few, too many or of another type.
                if not arguments and not needs_arguments(getattr(thing, name)):
                    raise
            except (LookupError, ValueError):
                # Only from a method that Python's own containers supply, such as `index`.
                owner = next(base for base in type(thing).__mro__ if name in vars(base))
                if owner.__module__.startswith("pdesc"):
                    raise
            else:
                if type(result).__module__.startswith("pdesc"):
                    things.append(result)
                    given += 1
        if step % 60 == 59:
            for job in ("check", "costs", "strip", "lower", "to_dot", "to_bytes", "summary"):
                with contextlib.suppress(pdesc.Error), warnings.catch_warnings(action="ignore"):
                    things.append(edited := pdesc.Model(program))
                    getattr(edited, job)()
                    edited.diff(model), edited.check("openvino"), edited.reshape({})
    assert given > 20 and with_arguments > 3 and refusals > 10


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_op_is_built_soundly_or_refused(seed):
    pick, b = random.Random(seed), pdesc.Builder()
    shapes = [
        [],
        [1],
        [2],
        [-1],
        [0],
        [2, 3],
        [-1, 2, 2],
        [1, 2, 4, 4],
        [2, 2, 1, 1],
        [2**31 - 1, 2**29],
    ]
    tensors = [b.input(f"{t}{i}", s, t) for i, s in enumerate(shapes) for t in ("float32", "int32")]
    values = [
        -2,
        -1,
        0,
        1,
        2,
        2**31 - 1,
        2**62,
        np.nan,
        [],
        [0],
        [1, 1],
        [-1, 2],
        [2**31 - 1] * 2,
        "max",
    ]
    built = []
    for type, op in OPS.items():
        arguments = {
            argument["name"]: pick.choice(
                tensors if "TENSOR" in argument["type"] else [*values, pick.choice(tensors)]
            )
            for argument in op["arguments"]
            if not argument["optional"] or pick.random() < 0.2
        }
        try:
            built.append(b.op(type, **arguments))
        except pdesc.InvalidError as error:
            assert "no rule" not in str(error)
    assert len(built) > 20 and b.finish(built).check().ok


def test_very_deep_nesting_is_no_crash():
    program = pdesc.Program()
    block = program.block()
    for _ in range(20_000):
        inner = program.append_block(block)
        block.append_op(pdesc.Op("while")).attrs.set("sub_block", inner.index, "BLOCK")
        block = inner
    model = pdesc.Model(program)
    assert model.check().ok and model.diff(model) == [] and model.costs().without_rule
    assert model.to_dot().count("subgraph") == 64
    with pytest.raises(pdesc.LimitError, match="nested deeper"):
        pdesc.loads(model.to_bytes())
    assert program.block().captures == ([], [])


@pytest.mark.parametrize("job", ["load", "save", "check", "reshape", "diff", "to_dot", "weights"])
def test_long_calls_release_the_gil(job):
    model = with_control_flow()
    model.save("m.pdmodel")
    call = {
        "load": lambda: pdesc.load("m.pdmodel"),
        "save": lambda: model.save("m.pdmodel", overwrite=True),
        "reshape": lambda: model.reshape({"x": [1, 2]}),
        "diff": lambda: model.diff(model),
        "weights": lambda: model.weights["fc_0.w_0"],
    }.get(job) or getattr(model, job)
    call()  # Imports release it too.
    # With so long an interval, the other thread runs only when this one lets go.
    interval, go, ran = sys.getswitchinterval(), threading.Lock(), []
    go.acquire()
    other = threading.Thread(target=lambda: ran.append(go.acquire()))
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.release()
        for _ in range(100_000):
            if not ran:
                call()
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_an_op_that_has_regions_and_should_not_is_passed_over():
    model = pdesc.load(ROOT / "tests/fuzz/inputs/seed.json")
    with model.edit() as program:
        next(op for op in program.ops if op.type == "pd_op.while").type = "pd_op.add"
    with pytest.raises(pdesc.NotFoundError):
        model.set_attrs("no_such_op")
