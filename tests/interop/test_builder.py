"""What the builder makes, run in real runtimes and compared with NumPy."""

import operator
import subprocess

import numpy as np
import pytest

import pdesc
from helpers import BUILD
from interop.inside.op_cases import ARRAYS, CASES, feed_of
from interop.models import op_case
from interop.runtimes import OPENVINO, PADDLE2, PADDLE3, assert_agree

PADDLES = [PADDLE2, PADDLE3]
RANDOM = np.random.default_rng(0)


def numbers(*shape):
    return RANDOM.uniform(-1, 1, shape).astype("float32")


def run(runtime, model, *feeds):
    model.save("built/model.pdmodel", overwrite=True)
    return runtime.run("built/model.pdmodel", *map(model.signature.bind, feeds))


def wave(shape, _=None):
    return (np.sin(np.arange(np.prod(shape), dtype="float32")) / 4).reshape(shape)


def cnn_in_numpy(image):
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    features = np.einsum("nchwij,ocij->nohw", windows, wave((4, 3, 3, 3))).clip(0)
    pooled = features.reshape(-1, 4, 4, 2, 4, 2).max((3, 5))
    odds = np.exp(pooled.reshape(-1, 64) @ wave((64, 5)))
    return odds / odds.sum(1, keepdims=True)


def loop_in_numpy(x, steps):
    for _ in range(steps[0]):
        x = np.tanh(x @ wave((4, 4)))
    return x


def from_python():
    b = pdesc.Builder()
    image = b.input("image", [None, 3, 8, 8])
    with b.scope("stem"):
        x = b.conv2d(image, 4, 3, padding=1, weight=wave, act="relu")
        x = b.op("pool2d", x, pooling_type="max", ksize=[2, 2], strides=[2, 2])
    cnn = b.finish(b.fc(x.reshape([image.dim(0), 64]), 5, weight=wave, bias=False, act="softmax"))

    b = pdesc.Builder()
    x, steps = b.input("x", [-1, 4]), b.input("steps", [1], "int64")
    w = b.parameter("w", wave((4, 4)))
    _, y = b.while_loop(lambda i, _: i < steps, lambda i, x: (i + 1, b.op("tanh", x @ w)), [0, x])
    return cnn, b.finish(y)


def from_cpp():
    subprocess.run([BUILD / "examples/pdesc_cnn_and_loop"], check=True)
    return pdesc.load("cnn"), pdesc.load("loop")


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
@pytest.mark.parametrize("build", [from_cpp, from_python])
def test_a_cnn_and_a_loop(build, runtime):
    cnn, loop = build()
    assert not cnn.check() and not loop.check()
    assert (cnn.outputs[0].shape, loop.outputs[0].shape) == ((-1, 5), (-1, 4))
    images = [numbers(1, 3, 8, 8), numbers(3, 3, 8, 8)]
    assert_agree(run(runtime, cnn, *images), [[cnn_in_numpy(image)] for image in images], 1e-5)
    feeds = [(numbers(2, 4), [steps]) for steps in (3, 0, 1)]
    assert_agree(run(runtime, loop, *feeds), [[loop_in_numpy(*feed)] for feed in feeds], 1e-5)


@pytest.mark.parametrize("build", [from_cpp, from_python])
def test_the_cnn_in_openvino(build):
    image = numbers(2, 3, 8, 8)
    assert_agree(
        run(OPENVINO, build()[0].convert("openvino"), image), [[cnn_in_numpy(image)]], 1e-5
    )


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
def test_a_branch_inside_a_loop_whose_state_grows(runtime):
    b = pdesc.Builder()
    start = b.input("start", [], "int64")

    def step(now, seen):
        following = b.cond(now % 2 == 0, lambda: {"n": now // 2}, lambda: {"n": now * 3 + 1})["n"]
        return following, {"all": b.op("concat", seen["all"], following[None])}

    state = [start, {"all": start[None]}]
    model = b.finish(b.while_loop(lambda now, _: now != 1, step, state, ([], {"all": [-1]}))[1])
    found = [
        model.signature.regroup(fetches)["all"].tolist() for fetches in run(runtime, model, 6, 1)
    ]
    assert found == [[6, 3, 10, 5, 16, 8, 4, 2, 1], [1]]


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
def test_each_form_of_a_shape_argument(runtime):
    b = pdesc.Builder()
    x, rows, whole = (
        b.input("x", [-1, 6]),
        b.input("rows", [], "int64"),
        b.input("whole", [2], "int64"),
    )
    outputs = [x.reshape(shape) for shape in ([3, 4], whole, [rows, 4])]
    slots = [sorted(y.op.inputs) for y in outputs]
    assert slots == [["X"], ["Shape", "X"], ["ShapeTensor", "X"]]
    outputs += [b.full(shape, 7) for shape in ([3, 4], whole, [rows, 4])]
    assert [y.shape for y in outputs] == [(3, 4), (-1, -1), (-1, 4)] * 2
    data = numbers(2, 6)
    found = run(runtime, b.finish([*outputs, b.arange(1, rows * 2, 2)]), (data, 3, [3, 4]))
    wanted = [data.reshape(3, 4)] * 3 + [np.full((3, 4), 7, "float32")] * 3 + [np.array([1, 3, 5])]
    assert_agree(found, [wanted], 0)


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_operators_agree_with_numpy(runtime, dtype):
    x, y = np.array([[7, -7, 7, -7, 6, 1], [2, 2, -2, -2, 3, 1]], dtype)
    names = ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "gt", "ge", "eq", "ne"]

    def compute(x, y):
        pairs = [(x, y), (x, 3), (-5, y)]
        results = [getattr(operator, name)(*pair) for name in names for pair in pairs]
        return [*results, -x, abs(x), x**2, (x > 0) & ~(y > 0), (x > 0) | (y > 0), x[1]]

    b = pdesc.Builder()
    model = b.finish(compute(b.input("x", [6], dtype), b.input("y", [6], dtype)))
    wanted = [np.asarray(r, "float32" if r.dtype == "float64" else None) for r in compute(x, y)]
    assert_agree(run(runtime, model, (x, y)), [wanted], 1e-6)


# Each with the attribute that names an axis, and the others that it needs.
ALONG_AN_AXIS = {
    "slice": ("axes", {"starts": [1], "ends": [3]}),
    "strided_slice": ("axes", {"starts": [0], "ends": [3], "strides": [2]}),
    "set_value": ("axes", {"starts": [1], "ends": [2], "steps": [1], "ValueTensor": None}),
    "gather": ("axis", {"Index": None}),
    "index_select": ("dim", {"Index": None}),
    "split": ("axis", {"sections": [1, 2]}),
    "roll": ("axis", {"shifts": [1]}),
    "top_k_v2": ("axis", {"k": 2}),
    "layer_norm": ("begin_norm_axis", {}),
    **dict.fromkeys(["reduce_sum", "reduce_max", "reduce_mean", "reduce_prod"], ("dim", {})),
    **dict.fromkeys(["arg_min", "log_softmax", "stack"], ("axis", {})),
    **dict.fromkeys(["squeeze2", "unsqueeze2"], ("axes", {})),
    "flatten_contiguous_range": ("start_axis", {"stop_axis": 2}),
    **dict.fromkeys(["arg_max", "concat", "cumsum", "flip", "softmax", "unstack"], ("axis", {})),
}


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
@pytest.mark.parametrize("type", ALONG_AN_AXIS)
def test_a_negative_axis_counts_from_the_end(runtime, type):
    b = pdesc.Builder()
    x = b.input("x", [2, 3, 4])
    tensors = {"Index": b.constant([2, 0]), "ValueTensor": b.constant([9.0])}
    name, others = ALONG_AN_AXIS[type]
    arguments = {key: tensors.get(key, value) for key, value in others.items()}
    axes = (1, -3 if type in ("stack", "unsqueeze2") else -2)  # Those count the result's.
    results = [b.op(type, x, **{name: axis}, **arguments) for axis in axes]
    wanted, found = run(runtime, b.finish(results), numbers(2, 3, 4))[0]
    np.testing.assert_array_equal(found, wanted, strict=True)
    assert results[1].shape == wanted.shape


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
def test_numbers_take_the_form_that_the_op_needs(runtime):
    b = pdesc.Builder()
    x = b.input("x", [1, 1, 2, 2])
    results = [
        b.op("nearest_interp_v2", x, scale=2),
        b.op("gather", x, [1], axis=3),
        b.op("lookup_table_v2", b.constant([1]), [[1.0, 2], [3, 4]]),
        x / np.sqrt(4),
        b.arange(0, 0.3, 0.1, "float32"),
    ]
    data = numbers(1, 1, 2, 2)
    wanted = [data.repeat(2, 2).repeat(2, 3), data[..., [1]], [[3, 4]], data / 2, [0, 0.1, 0.2]]
    assert [y.shape for y in results] == [np.shape(array) for array in wanted]
    assert_agree(run(runtime, b.finish(results), data), [list(map(np.float32, wanted))], 1e-6)


def some_index(random, variables):
    """As NumPy takes it, and with some numbers replaced by variables that hold them."""
    both, arrays = [], 0
    for _ in range(random.integers(4) + 1):
        kind = random.choice(["int", "slice", "slice", "slice", "new", "dots", "array", "bool"])
        if kind == "dots" and not any(item is ... for item, _ in both):
            both.append((..., ...))
        elif kind == "array" and (arrays := arrays + 1) == 1:
            rows = [[2, -1], [[0, -3], [1, 1]], []][random.integers(3)]
            both.append((rows, variables.get(str(rows), rows) if random.random() < 0.5 else rows))
        elif kind == "bool" and (arrays := arrays + 1) == 1:
            both.append((bool(random.random() < 0.8),) * 2)
        elif kind == "new":
            both.append((None, None))
        elif kind == "int":
            at = int(random.integers(-3, 3))
            both.append((at, variables[str(at)] if random.random() < 0.3 else at))
        else:
            ends = [None if random.random() < 0.3 else int(random.integers(-7, 7)) for _ in "ab"]
            held = [variables.get(str(end)) if random.random() < 0.2 else end for end in ends]
            step = [None, 1, 2, -1, -2, 3][random.integers(6)]
            both.append((slice(*ends, step), slice(*held, step)))
    return zip(*both, strict=True)


@pytest.mark.parametrize("runtime", PADDLES, ids=repr)
@pytest.mark.parametrize("declared", [(3, 4, 5, 3), (-1, -1, 5, -1)], ids=str)
def test_indexing_agrees_with_numpy(runtime, declared):
    data = np.arange(180, dtype="float32").reshape(3, 4, 5, 3)
    values = {str(v): np.array(v) for v in [*range(-7, 7), [2, -1], [[0, -3], [1, 1]]]}
    b = pdesc.Builder()
    x = b.input("x", declared)
    variables = {
        key: b.input(f"v{i}", v.shape, "int64") for i, (key, v) in enumerate(values.items())
    }
    random = np.random.default_rng(1)
    indices = [tuple(some_index(random, variables)) for _ in range(300)]
    if runtime is PADDLE2:  # It stops with an error at most empty tensors, and past rank 6.
        indices = [pair for pair in indices if data[pair[0]].size and data[pair[0]].ndim <= 6]
    results = [x[built] for _, built in indices]
    found = run(runtime, b.finish(results), (data, *values.values()))[0]
    for (index, _), result, fetched in zip(indices, results, found, strict=True):
        assert pdesc.utils.is_same_shape(result.shape, data[index].shape), index
        np.testing.assert_array_equal(fetched, data[index], str(index), strict=True)


# The builder derives these, or leaves them to their defaults.
DERIVED = {"op_namescope", "in_dtype", "infer_flags", "str_value", "seed", "fix_seed"}
DROPPED_BY_PADDLE = {"relu6", "swish", "hard_swish"}


def rebuilt(model):
    """Each op again through the builder, which is told nothing of its results."""
    b = pdesc.Builder()
    known = {spec.name: b.input(spec.name, spec.shape, spec.dtype) for spec in model.inputs}
    known |= {name: b.parameter(name, data) for name, data in model.weights.items()}
    block = model.program.block()
    for op in block:
        attrs = {k: v for k, v in op.attrs.items() if k not in DERIVED and v != []}
        if op.attrs.get("str_value"):
            attrs["value"] = float(op.attrs["str_value"])
        if op.type == "assign_value":
            var = block.vars[op.output_names[0]]
            values = next(v for k, v in op.attrs.items() if k.endswith("_values"))
            known[var.name] = b.constant(np.reshape(values, var.shape), var.dtype)
        elif op.type not in ("feed", "fetch"):
            inputs = {slot: [known[name] for name in names] for slot, names in op.inputs.items()}
            made = b.op(op.type, **inputs, **({} if op.type in DROPPED_BY_PADDLE else attrs)).op
            for slot in op.outputs:
                known |= zip(
                    op.outputs[slot], (b[name] for name in made.outputs[slot]), strict=True
                )
    return b.finish([known[spec.name] for spec in model.outputs])


# `op` makes no blocks or tensor arrays, and no result that a legacy op may go without.
NOT_BY_OP = {"if", "while", "matrix_nms", *ARRAYS}


@pytest.mark.parametrize("name", [n for n in CASES if n.split("/")[0] not in NOT_BY_OP])
def test_each_op_gets_the_type_and_shape_that_paddle_gives(name):
    wanted = PADDLE3.run(op_case(name), feed_of(name))
    model = rebuilt(pdesc.load(op_case(name)).lower())
    for spec, array in zip(model.outputs, wanted[0], strict=True):
        assert spec.dtype == array.dtype and pdesc.utils.is_same_shape(spec.shape, array.shape)
    model.save("built/model.pdmodel")
    assert_agree(PADDLE2.run("built/model.pdmodel", feed_of(name)), wanted, 1e-5)
