"""For ops whose arguments must fit each other: those arguments. `any_op` draws the rest.

"results" names the results to compare, if more than the first matters.
"""

import math

import numpy as np

from sweep.draft import Open, at, least

RECIPES = {}
END = 2**31 - 1


def recipe(*names):
    def register(function):
        for name in names:
            RECIPES[name] = lambda d, name=name: function(d, name)
        return function

    return register


def index_type(d):
    return d.choice(["int32", "int64"])


def indices(d, shape, size, negative=True):
    low = -least(size) if negative and d.pir_version and d.chance(0.3) else 0
    return d.tensor(shape, index_type(d), (low, least(size)))


def as_exported(d, axis, rank):
    """Before Paddle 3.3 some ops misread a negative axis, and its Python functions hide that."""
    return axis if d.pir_version == 4 else axis % rank


def fixed(d, low=1, high=4):
    return d.randint(low, high)


def images(d, channels, layout, rank=2, low=3, high=9):
    sides = [d.size(low, high) for _ in range(rank)]
    batch = d.size(1, 2)
    return [batch, *sides, channels] if layout.endswith("C") else [batch, channels, *sides]


def layout(d):
    return d.choice(["NCHW"] * 5 + ["NHWC"] + ["AnyLayout"] * (not d.pir_version and d.chance(0.3)))


def pair(d, *choices):
    first = d.choice(choices)
    return [first, first if d.chance(0.6) else d.choice(choices)]


def window(d, most_padding=2):
    paddings = pair(d, *range(most_padding + 1))
    return {
        "strides": pair(d, 1, 1, 2, 2, 3),
        "paddings": paddings + pair(d, *range(most_padding + 1)) if d.chance(0.25) else paddings,
        "padding_algorithm": d.choice(["EXPLICIT"] * 4 + ["SAME", "VALID"]),
    }


# Elementwise


@recipe("prelu")
def prelu(d, _):
    mode, is_last = d.choice(["all", "channel", "element"]), d.chance(0.25)
    shape = [d.size()] * (d.rank > 0) + [fixed(d) for _ in range(d.rank - 1)]
    channels = shape[-1 if is_last else 1 :][:1]
    alpha = {"all": [1], "channel": channels, "element": [1, *shape[1:]]}[mode]
    return {
        "X": d.tensor(shape),
        "Alpha": d.weight(*alpha),
        "mode": mode,
        "data_format": "NHWC" if is_last else "NCHW",
    }


@recipe("clip", "brelu")
def bounded(d, name):
    low, high = d.choice([(-1, 1), (0, 6), (-2.5, 0.5), (0, 3.4e38), (-3.4e38, 2), (1, 2**24 + 2)])
    keys = ("min", "max") if name == "clip" else ("t_min", "t_max")
    if "int" in d.dtype:
        low, high = (max(min(int(bound), 2**31 - 2**7), -(2**31)) for bound in (low, high))
    return {"X": d.tensor(d.shape()), keys[0]: float(low), keys[1]: float(high)}


@recipe("cast")
def cast(d, _):
    types = ["float32", "int32", "int64", "bool"] * 3 + ["float64", "uint8", "int8", "float16"]
    source, result = d.choice(types), d.choice(types)
    values = (0, 100) if "int8" in result else "any" if "16" in result else None
    return {"X": d.tensor(d.shape(), source, values), "out_dtype": result}


@recipe("dropout")
def dropout(d, _):
    return {"X": d.tensor(d.shape()), "dropout_prob": d.choice([0.0, 0.1, 0.5])}


@recipe("elementwise_pow")
def power(d, _):
    shape = d.shape()
    is_whole = "int" in d.dtype or d.chance(0.5)
    sizes = d.choice([shape, [1], shape[-1:]])
    powers = [np.arange(math.prod(at(s, run) for s in sizes)) % 3 + 1 for run in (0, 1)]
    return {
        "X": d.tensor(shape, values="any" if is_whole else "positive"),
        "Y": d.tensor(sizes, values=powers.__getitem__ if is_whole else "any"),
        "axis": None,
    }


@recipe("affine_channel")
def affine_channel(d, _):
    channels, form = fixed(d), layout(d)
    x = d.tensor(images(d, channels, form))
    return {"X": x, "Scale": d.weight(channels), "Bias": d.weight(channels), "data_layout": form}


@recipe("gelu")
def gelu(d, _):
    """Paddle 2.6 is wrong for the approximate one of a scalar."""
    return {
        "X": d.tensor(d.shape()),
        "approximate": bool(d.rank or d.pir_version) and d.chance(0.5),
    }


@recipe("increment")
def increment(d, _):
    return {"X": d.tensor(d.choice([[], [1]]))}


@recipe("select_input")
def select_input(d, _):
    shape = d.shape()
    others = shape if d.chance(0.7) else d.shape()
    mask = d.tensor(d.choice([[], [1]]), "int32", lambda run: run)
    return {"X": [d.tensor(shape), d.tensor(others)], "Mask": mask}


# Constants


def filling(d):
    whole = [0, 1, 2, -3, 100] + [2**24 + 1] * (d.dtype in ("int32", "int64"))
    if d.dtype in ("bool", "uint8"):
        return d.choice([0.0, 1.0])
    return float(d.choice(whole + [0.1, -2.5, 1e-6, -1e9] * ("float" in d.dtype)))


@recipe("fill_constant")
def fill_constant(d, _):
    shape = [fixed(d, 1, 3) for _ in range(d.rank)]
    return {"shape": shape, "dtype": d.dtype, "value": filling(d)}


@recipe("fill_any_like")
def fill_like(d, _):
    x = d.tensor(d.shape(), d.choice([d.dtype, "float32"]))
    return {"X": x, "dtype": d.dtype, "value": filling(d)}


@recipe("fill_constant_batch_size_like")
def fill_batch(d, _):
    x, shape = d.tensor(d.shape(max(d.rank, 1))), [fixed(d) for _ in range(fixed(d))]
    places = {"input_dim_idx": d.randrange(len(x.shape)), "output_dim_idx": d.randrange(len(shape))}
    shape[places["output_dim_idx"]] = -1
    return {"Input": x, "shape": shape, "dtype": d.dtype, "value": filling(d), **places}


@recipe("assign_value")
def assign_value(d, _):
    dtype = d.choice(["float32", "float32", "int32", "int64", "bool"])
    shape = [fixed(d, 1, 3) for _ in range(d.rank % 5)]
    choices = {"float32": [0.1, -2.0, 3.5], "bool": [0, 1]}.get(dtype, [0, -4, 7, 1])
    values = [d.choice(choices) for _ in range(math.prod(shape))]
    if d.pir_version:  # Its other spelling takes a tensor that it then ignores.
        values = [int(value) for value in values]
        return {"dtype": "int64", "values": values, "shape": None, "spelling": "full_int_array"}
    return {"shape": shape, "dtype": dtype, "values": values}


@recipe("range")
def arange(d, _):
    bounds = [(0, 5, 1), (2, 11, 3), (5, -2, -2), (0, 1, 1), (-3, 4, 2)]
    bounds += [(0, 0.3, 0.1), (0.5, 2.25, 0.5), (1, 0, -0.25)] * ("float" in d.dtype)
    shape, is_constant = d.choice([[], [1], [1]]), d.chance(0.5)
    tensors = [
        d.op("fill_constant", shape=shape, dtype=d.dtype, value=value)
        if is_constant
        else d.tensor(shape, values=lambda _, value=value: value)
        for value in d.choice(bounds)
    ]
    return {**dict(zip(("Start", "End", "Step"), tensors, strict=True)), "dtype": d.dtype}


# Images


@recipe("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose")
def conv(d, name):
    is_depthwise, form = "depthwise" in name, layout(d)
    groups = fixed(d, 2, 4) * d.choice([1, 4]) if is_depthwise else d.choice([1, 1, 2])
    inner, outer = (1, d.choice([1, 1, 2])) if is_depthwise else (fixed(d), fixed(d))
    kernel = pair(d, 1, 2, 3, 3, 5)
    outer *= 8 if d.chance(0.4) and not is_depthwise else 1  # Then kernels use vectors.
    dilations = pair(d, 1, 1, 1, 2)
    reach = (max(kernel) - 1) * max(dilations) + 1
    args = {
        "Input": d.tensor(images(d, groups * inner, form, low=reach, high=12)),
        **window(d),
        "dilations": dilations,
        "groups": groups,
        "data_format": form,
    }
    if "transpose" not in name:
        return {**args, "Filter": d.weight(groups * outer, inner, *kernel)}
    extra = [d.randrange(stride) for stride in args["strides"]] if d.chance(0.3) else []
    args |= {"Filter": d.weight(groups * inner, outer, *kernel), "output_padding": extra}
    sides = args["Input"].shape[1:3] if form == "NHWC" else args["Input"].shape[2:]
    if not extra and all(at(side, 0) == at(side, 1) for side in sides) and d.chance(0.25):
        args["padding_algorithm"] = "VALID"
        args["output_size"] = [
            (at(side, 0) - 1) * stride + (size - 1) * gap + 1 + d.randrange(stride)
            for side, stride, size, gap in zip(
                sides, args["strides"], kernel, dilations, strict=True
            )
        ]
    return args


@recipe("pool2d")
def pool(d, _):
    form, kernel, kind = layout(d), pair(d, 1, 2, 2, 3, 3, 5), d.random()
    args = {"X": d.tensor(images(d, fixed(d), form, low=2)), "data_format": form, "ksize": kernel}
    args |= window(d, min(kernel) // 2) | {"global_pooling": kind < 0.1, "adaptive": kind > 0.65}
    if args["global_pooling"] and not d.pir_version and d.chance(0.4):
        args |= {"ksize": [0, 0], "paddings": [0, 0]}  # As exports of 2019 have it.
    if args["adaptive"]:
        args |= {"paddings": [0, 0], "padding_algorithm": "EXPLICIT", "ceil_mode": False}
    return args


@recipe(
    *(f"{kind}_interp_v2" for kind in ("nearest", "bilinear", "bicubic")),
    *("nearest_interp", "bilinear_interp"),
)
def interpolate(d, name):
    method, form = name.split("_")[0], d.choice(["NCHW"] * 5 + ["NHWC"])
    args = {"X": d.tensor(images(d, fixed(d, 1, 3), form, low=1, high=12))}
    args |= {"interp_method": method, "data_layout": form, "align_mode": d.choice([0, 1])}
    args |= {"align_corners": d.chance(0.3), "scale": None}
    args |= dict.fromkeys(["out_d", "out_h", "out_w"], None if d.is_terse else -1)
    sizes = [d.choice([1, 2, 3, 4, 7, 8, 12, 16, 21]) for _ in range(2)]
    scales = pair(d, 2.0, 2.0, 4.0, 3.0, 0.5, 1.5, 1.1, 0.7, 2.3, 1.0)
    how = d.choice(["size"] * 3 + ["scale"] * 4 + ["OutSize", "SizeTensor", "Scale"])
    if how == "size":
        return args | {"out_h": sizes[0], "out_w": sizes[1]}
    if how == "scale":
        return args | {"scale": scales if name.endswith("v2") else scales[0]}
    if how == "SizeTensor":
        return args | {how: [d.holding([size], "int32") for size in sizes]}
    if how == "OutSize":
        return args | {how: d.holding(sizes, "int32")}
    return args | {how: d.holding(scales[: d.choice([1, 2]) if "v2" in name else 1], "float32")}


@recipe("pad3d")
def pad3d(d, _):
    form = d.choice(["NCDHW", "NCDHW", "NDHWC"])
    paddings = [d.choice([0, 0, 1, 2]) for _ in range(6)]
    x = d.tensor(images(d, fixed(d, 1, 2), form, 3, high=5))
    return {"X": x, "paddings": paddings, "data_format": form}


@recipe("grid_sampler")
def grid_sampler(d, _):
    rank = d.choice([2] * 7 + [3])
    shape = images(d, fixed(d), "NCHW", rank)
    grid = d.tensor([shape[0], *d.shape(rank), rank], values=(-1.3, 1.3))
    return {"X": d.tensor(shape), "Grid": grid}


@recipe("pixel_shuffle", "shuffle_channel")
def shuffle(d, name):
    factor, form = fixed(d, 1, 3), layout(d) if name == "pixel_shuffle" else "NCHW"
    if name == "shuffle_channel" and not d.pir_version:  # Paddle 2.6 copies 4 bytes of each.
        d.dtype = "float32"
    x = d.tensor(images(d, factor**2 * fixed(d, 1, 2), form, low=1, high=4))
    return {"X": x, "upscale_factor": factor, "group": factor, "data_format": form}


# Indexing


def bounds(d, shape, steps):
    """No Paddle slices a negative axis rightly in every form."""
    axes = [axis % len(shape) for axis in d.axes(len(shape), d.randint(1, min(len(shape), 2)))]
    runs = []
    for axis in axes:
        size, step = least(shape[axis]), d.choice(steps)
        first = d.randrange(size)
        start = d.choice([first, first, first - size, 0 if step > 0 else -1, -100 * step])
        ends = (
            [first + 1, size, END, 100, -1]
            if step > 0
            else [-1, -END, -size - 1, 0, first - size - 1]
        )
        runs.append((start, d.choice(ends), step))
    starts, ends, steps = map(list, zip(*runs, strict=True))
    dropped = []
    if d.chance(0.35):
        starts[0] = d.randrange(-least(shape[axes[0]]), least(shape[axes[0]]))
        ends[0], steps[0] = starts[0] + 1 or END, 1
        dropped = axes[:1]
    return {"axes": axes, "starts": starts, "ends": ends}, steps, dropped


@recipe("slice", "strided_slice")
def slicing(d, name):
    shape = d.shape(max(d.rank, 1))
    args, steps, dropped = bounds(d, shape, [1] if name == "slice" else [1, 2, 2, 3, -1, -1, -2])
    if name == "strided_slice" and len(shape) == 1:  # Paddle 2.6 leaves it the shape [1].
        dropped = []
    return {"Input": d.tensor(shape), **args, "strides": steps, "decrease_axis": dropped}


@recipe("set_value")
def set_value(d, _):
    shape = d.shape(max(d.rank, 1))
    args, steps, dropped = bounds(d, shape, [1, 1, 1, 2, -1])
    args |= {"Input": d.tensor(shape), "steps": steps, "decrease_axes": dropped, "none_axes": []}
    args |= {"dtype": d.dtype}
    if d.chance(0.1):
        args |= {key: [] for key in ("axes", "starts", "ends", "steps", "decrease_axes")}
    if d.chance(0.3):
        value = 2.5 if "float" in d.dtype else 1
        return args | {"values": [value], "shape": [1], "spelling": "set_value"}
    sizes = []
    for axis, size in enumerate(shape):
        runs = [
            slice(*run)
            for on, *run in zip(
                *(args[k] for k in ("axes", "starts", "ends", "steps")), strict=True
            )
            if on % len(shape) == axis
        ]
        counts = Open(*(len(range(at(size, run))[(runs or [slice(None)])[0]]) for run in (0, 1)))
        if axis not in [on % len(shape) for on in args["decrease_axes"]]:
            sizes.append(counts if isinstance(size, Open) else counts[0])
    value = d.tensor(d.choice([sizes, sizes, sizes[-1:], [1]]))
    return args | {"ValueTensor": value, "shape": None, "spelling": "set_value_with_tensor"}


@recipe("gather", "index_select")
def gather(d, name):
    shape = d.shape(max(d.rank, 1))
    axis, count = as_exported(d, d.axis(len(shape)), len(shape)), d.size()
    sizes = d.choice([[count]] * 4 + [[], [count, 1]] * (name == "gather"))
    return {
        "X": d.tensor(shape),
        "Index": indices(d, sizes, shape[axis]),
        "axis": axis,
        "dim": axis,
    }


@recipe("gather_nd")
def gather_nd(d, _):
    shape = d.shape(max(d.rank, 1))
    depth = d.randint(1, len(shape))
    index = indices(d, [*d.shape(fixed(d, 0, 3)), depth], min(map(least, shape[:depth])))
    return {"X": d.tensor(shape), "Index": index}


@recipe("one_hot_v2")
def one_hot(d, _):
    return {
        "X": d.tensor(d.shape(d.rank % 5), values=(0, 4)),
        "depth": fixed(d, 4, 6),
        "dtype": None,
    }


@recipe("lookup_table_v2", "lookup_table")
def embedding(d, name):
    ids = d.tensor(
        d.shape(d.rank % 4) + [1] * (name == "lookup_table"),
        "int64" if d.chance(0.7) else "int32",
        (0, 5),
    )
    flags = dict.fromkeys(("is_sparse", "is_distributed", "remote_prefetch", "sparse"), False)
    return {
        "Ids": ids,
        "W": d.weight(5, fixed(d)),
        "padding_idx": d.choice([-1, -1, 0, 2]),
        **flags,
    }


# Joining


@recipe("concat")
def concat(d, _):
    shape = d.shape(max(d.rank, 1))
    axis, parts = d.axis(len(shape)), []
    for _ in range(d.randint(1, 4)):
        shape[axis] = d.size()
        parts.append(d.tensor(shape, weight=bool(parts) and d.chance(0.15)))
    return {"X": parts, "axis": axis}


@recipe("stack")
def stack(d, _):
    shape = d.shape(d.rank % 6)
    return {"X": [d.tensor(shape) for _ in range(fixed(d, 1, 3))], "axis": d.axis(len(shape) + 1)}


@recipe("split", "unstack")
def split(d, name):
    shape = d.shape(max(d.rank, 1))
    axis, is_even = (
        as_exported(d, d.axis(len(shape)), len(shape)),
        name == "unstack" or d.chance(0.5),
    )
    axis = axis if is_even else axis % len(shape)  # Or Paddle 3.3 takes the wrong elements.
    sections = [fixed(d, 1, 3) for _ in range(fixed(d, 1, 3))]
    shape[axis] = len(sections) * (1 if name == "unstack" else 2) if is_even else sum(sections)
    if d.chance(0.3):
        sections[d.randrange(len(sections))] = -1
    args = {"num": len(sections), "sections": None} if is_even else {"num": 0, "sections": sections}
    return {"X": d.tensor(shape), "axis": axis, **args, "spelling": None}


# Layers


@recipe("matmul_v2", "matmul", "bmm")
def matmul(d, name):
    batch = d.shape(1 if name == "bmm" else max(d.rank % 6 - 2, 0))
    inner, turned = d.size(), [name != "bmm" and d.chance(0.3) for _ in range(2)]
    shapes = [[*batch, d.size(), inner], [*batch, inner, d.size()]]
    for side, shape in enumerate(shapes):
        if turned[side]:
            shape[-2:] = shape[:-3:-1]
        kind = 1 if name == "bmm" else d.random()
        if kind < 0.12:
            shape[:], turned[side] = [inner], False
        elif kind < 0.35:
            del shape[: d.randint(0, len(batch))]
        elif kind < 0.5 and batch:
            shape[d.randrange(len(batch))] = 1
    args = {
        "X": d.tensor(shapes[0], values="any"),
        "Y": d.tensor(shapes[1], values="any", weight=d.chance(0.3)),
    }
    flags = zip(("trans_x", "trans_y", "transpose_X", "transpose_Y"), turned * 2, strict=True)
    return {**args, **dict(flags), "head_number": None}


@recipe("linear_v2")
def linear(d, _):
    inner, outer, is_turned = fixed(d), fixed(d), d.chance(0.3)
    return {
        "X": d.tensor([*d.shape(d.rank % 4), inner]),
        "Weight": d.weight(*((outer, inner) if is_turned else (inner, outer))),
        "Bias": d.weight(outer),
        "transpose_weight": is_turned,
    }


@recipe("mul")
def mul(d, _):
    front, back = d.shape(fixed(d, 1, 2)), [fixed(d) for _ in range(fixed(d, 1, 3))]
    x, y = d.tensor(front + back), d.weight(math.prod(back), fixed(d))
    return {"X": x, "Y": y, "x_num_col_dims": len(front), "y_num_col_dims": 1}


@recipe("batch_norm", "sync_batch_norm", "group_norm", "instance_norm")
def normalisation(d, name):
    groups = fixed(d, 1, 3)
    channels = groups * fixed(d, 1, 3)
    form = "NHWC" if name != "instance_norm" and d.chance(0.2) else "NCHW"
    x = d.tensor(images(d, channels, form, d.choice([2, 2, 2, 1, 1, 0, 3]), high=5), values="any")
    args = {
        "X": x,
        "data_layout": form,
        "groups": groups,
        "epsilon": d.choice([1e-5, 1e-5, 1e-3, 1e-2]),
    }
    if "batch" in name:
        args |= {"Mean": d.weight(channels), "Variance": d.weight(channels, values="positive")}
        args |= {"momentum": d.choice([0.9, 0.1]), "trainable_statistics": d.chance(0.15)}
    return args | affine(d, channels)


def affine(d, size):
    names = d.choice([("Scale", "Bias")] * 5 + [(), ("Scale",), ("Bias",)])
    return {name: d.weight(size) for name in names}


@recipe("layer_norm")
def layer_norm(d, _):
    front, back = d.shape(fixed(d, 1, 3)), [fixed(d, 3, 9) for _ in range(d.choice([1, 1, 2]))]
    args = {"X": d.tensor(front + back, values="any"), "begin_norm_axis": len(front)}
    return args | affine(d, math.prod(back)) | {"epsilon": d.choice([1e-5, 1e-6, 1e-12, 1e-3])}


@recipe("rnn")
def rnn(d, _):
    mode = d.choice(["LSTM", "LSTM", "GRU", "GRU", "RNN_TANH", "RNN_RELU"])
    steps, batch, width, hidden = d.size(2, 5), d.size(1, 3), fixed(d), fixed(d, 2, 4)
    layers, directions = fixed(d, 1, 2), fixed(d, 1, 2)
    gates = hidden * {"LSTM": 4, "GRU": 3}.get(mode, 1)
    small = (-0.7, 0.7)
    matrices = [
        d.tensor([gates, size], values=small, weight=True)
        for layer in range(layers)
        for _ in range(directions)
        for size in (hidden * directions if layer else width, hidden)
    ]
    biases = [d.tensor([gates], values=small, weight=True) for _ in matrices]
    state = [layers * directions, batch, hidden]
    args = {
        "Input": d.tensor([steps, batch, width], values="any"),
        "PreState": [d.tensor(state, values=small) for _ in range(1 + (mode == "LSTM"))],
        "WeightList": matrices + biases,
        "results": d.choice([None, None, None, ["", "State"], ["State"]]),
    }
    if d.chance(0.3):
        args["SequenceLength"] = d.tensor([batch], "int32", (1, least(steps) + 1))
    if d.pir_version:
        args["DropoutStateIn"] = d.op("fill_constant", shape=[1], dtype="uint8", value=0)
    sizes = {"input_size": width, "hidden_size": hidden, "num_layers": layers}
    return args | sizes | {"mode": mode, "is_bidirec": directions == 2, "dropout_prob": 0.0}


# Layout


@recipe("reshape", "reshape2")
def reshape(d, _):
    shape = d.shape()
    kept = d.randint(0, len(shape)) if d.chance(0.4) else 0
    rest = [size for size in shape[kept:] if not isinstance(size, Open)]
    d.shuffle(rest)
    if len(rest) > 1 and d.chance(0.5):
        rest[:2] = [rest[0] * rest[1]]
    if any(isinstance(size, Open) for size in shape[kept:]) or d.chance(0.3):
        rest.insert(d.randint(0, len(rest)), -1 if d.is_dynamic or d.chance(0.5) else 1)
    return {"X": d.tensor(shape), "shape": [0] * kept + rest}


@recipe("transpose", "transpose2")
def transpose(d, _):
    order = d.sample(range(d.rank), d.rank)
    return {"X": d.tensor(d.shape()), "axis": [a - d.rank * d.chance(0.08) for a in order]}


@recipe("squeeze", "squeeze2")
def squeeze(d, _):
    shape, axes = d.shape(), d.axes(d.rank, min(d.rank, fixed(d, 1, 2)))
    for axis in axes:
        shape[axis] = 1 if d.chance(0.9) else fixed(d)
    return {"X": d.tensor(shape), "axes": [] if d.chance(0.15) else axes}


@recipe("unsqueeze", "unsqueeze2")
def unsqueeze(d, _):
    shape = d.shape(d.rank % 6)
    axes = [d.axis(len(shape) + 1 + k) for k in range(d.choice([1, 1, 2, 3]))]
    return {"X": d.tensor(shape), "axes": axes}


@recipe("tile", "expand")
def tile(d, name):
    shape = d.shape(d.rank % 6)
    count = len(shape) if name == "expand" or d.chance(0.6) else fixed(d)
    times = [fixed(d, 1, 3) for _ in range(count)]
    return {"X": d.tensor(shape), "repeat_times": times, "expand_times": times}


@recipe("expand_v2")
def expand(d, _):
    shape = [1 if d.chance(0.4) else size for size in d.shape(d.rank % 6)]
    sizes = [
        fixed(d) if s == 1 else -1 if isinstance(s, Open) or d.chance(0.3) else s for s in shape
    ]
    return {"X": d.tensor(shape), "shape": [fixed(d)] * d.chance(0.4) + sizes}


@recipe("roll")
def roll(d, _):
    axes = [] if d.chance(0.2) else d.axes(d.rank)
    x, shifts = d.tensor(d.shape()), [d.randint(-7, 7) for _ in axes or [0]]
    if not d.pir_version and d.chance(0.2):
        return {
            "X": x,
            "axis": axes,
            "ShiftsTensor": d.holding(shifts, index_type(d)),
            "shifts": [],
        }
    return {"X": x, "axis": axes, "shifts": shifts}


# Reductions


@recipe(*(f"reduce_{kind}" for kind in ("sum", "prod", "mean", "max", "min", "all", "any")))
def reduce(d, name):
    axes = [] if d.chance(0.15) else d.axes(d.rank, min(d.rank, d.choice([1, 1, 1, 2, 2, 3, 4])))
    values = ((-2, 3) if "int" in d.dtype else (0.5, 1.5)) if name == "reduce_prod" else None
    args = {"X": d.tensor(d.shape(), values=values), "dim": axes, "out_dtype": None}
    return args | {"reduce_all": not d.pir_version and d.chance(0.15)}


@recipe("arg_max", "arg_min")
def extreme(d, _):
    """Among many elements, a runtime may pick any of those that tie."""
    is_flat, dtype = d.chance(0.2), d.choice(["int64"] * 2 + ["int32"])
    x = d.tensor(d.shape(), values="distinct" if is_flat else None)
    return {"X": x, "flatten": is_flat, "dtype": dtype, "keepdims": d.rank > 0 and d.chance(0.5)}


@recipe("cumsum")
def cumsum(d, _):
    is_flat = d.chance(0.2)
    return {"X": d.tensor(d.shape()), "flatten": is_flat, "axis": -1 if is_flat else d.axis(d.rank)}


@recipe("top_k", "top_k_v2")
def top_k(d, name):
    shape = d.shape(max(d.rank, 1))
    axis = d.axis(len(shape)) if name == "top_k_v2" else -1
    args = {"X": d.tensor(shape, values="distinct"), "k": d.randint(1, least(shape[axis]))}
    return args | {"axis": axis, "sorted": True, "results": ["", "Indices"]}


# Detection


def boxes(d, shape):
    """Corners on a coarse grid, so that an overlap may be just the threshold."""

    def corners(run):
        first = np.reshape(d.choices(range(4), k=2 * math.prod(at(s, run) for s in shape)), (-1, 2))
        return np.hstack([first, first + np.reshape(d.choices([1, 2, 4], k=first.size), (-1, 2))])

    return d.tensor([*shape, 4], values=corners)


@recipe("multiclass_nms", "multiclass_nms2", "multiclass_nms3", "matrix_nms")
def suppression(d, name):
    batch, count = d.size(1, 2), d.size(4, 9)
    counts = {"multiclass_nms3": ["NmsRoisNum"]}.get(name, [])
    if counts and d.chance(0.2):  # As after a second stage, with boxes for each class.
        args = {"BBoxes": boxes(d, [7, 3]), "Scores": d.tensor([7, 3], values=(0, 1))}
        args["RoisNum"] = d.holding(d.choice([[7], [3, 4]]), "int32")
    else:
        args = {"BBoxes": boxes(d, [batch, count])}
        args["Scores"] = d.tensor([batch, fixed(d, 2, 3), count], values=(0, 1))
    args |= {
        "score_threshold": d.choice([0.01, 0.3, 0.0]),
        "post_threshold": d.choice([0.0, 0.1]),
        "nms_top_k": d.choice([-1, 5, 100]),
        "keep_top_k": d.choice([-1, 4, 100]),
        "nms_threshold": d.choice([0.5, 0.25, 0.45, 0.3]),
        "nms_eta": None,
        "gaussian_sigma": None,
        "background_label": d.choice([-1, 0, 1]),
        "results": ["", *counts],
    }
    if d.chance(0.15):
        args |= {"nms_threshold": 0.7, "nms_eta": d.choice([0.9, 0.2])}
    if name != "multiclass_nms" and d.chance(0.15):
        args |= {"background_label": 2, "results": ["", "Index", *counts]}
    return args


@recipe("yolo_box")
def yolo_box(d, _):
    anchors, classes, is_aware = fixed(d, 1, 3), fixed(d, 1, 3), d.chance(0.2)
    batch, side = d.size(1, 2), d.size(2, 4)
    shape = [
        batch,
        anchors * (classes + 5 + is_aware),
        side,
        side if d.chance(0.6) else d.size(2, 4),
    ]
    return {
        "X": d.tensor(shape, values=(-2, 2)),
        "ImgSize": d.tensor([batch, 2], "int32", (60, 200)),
        "anchors": [fixed(d, 8, 40) for _ in range(2 * anchors)],
        "class_num": classes,
        "conf_thresh": d.choice([0.005, 0.01, 0.4]),
        "downsample_ratio": d.choice([8, 32]),
        "scale_x_y": d.choice([1.0, 1.05]),
        "iou_aware": is_aware,
        "iou_aware_factor": d.choice([0.5, 0.4]),
        "results": ["", "Scores"],
    }


@recipe("prior_box")
def prior_box(d, _):
    sizes = [2.0, 5.0][: fixed(d, 1, 2)]
    steps = d.choice([(0.0, 0.0), (8.0, 8.0), (3.0, 5.0)])
    return {
        "Input": d.tensor(images(d, 2, "NCHW", low=1, high=4)),
        "Image": d.tensor(images(d, 3, "NCHW", low=8, high=16)),
        "min_sizes": sizes,
        "max_sizes": [size * 2 for size in sizes] * d.chance(0.5),
        "aspect_ratios": d.choice([[1.0], [2.0], [1.0, 2.0, 3.0]]),
        "variances": [0.1, 0.1, 0.2, 0.2],
        "step_w": steps[0],
        "step_h": steps[1],
        "offset": d.choice([0.5, 0.3]),
        "results": ["", "Variances"],
    }


@recipe("box_coder")
def box_coder(d, _):
    priors, count, axis = d.size(), d.size(), d.choice([0, 0, 1])
    args = {"PriorBox": boxes(d, [priors]), "axis": axis, "code_type": "decode_center_size"}
    if d.chance(0.3):
        args |= {"TargetBox": boxes(d, [count]), "code_type": "encode_center_size", "axis": 0}
    else:
        shape = [priors, count, 4] if axis else [count, priors, 4]
        args["TargetBox"] = d.tensor(shape, values=(-1, 1))
    if d.chance(0.4):
        return args | {"PriorBoxVar": d.tensor([priors, 4], values=(0.1, 0.3))}
    return args | {"variance": [0.1, 0.1, 0.2, 0.2] * d.chance(0.7)}


@recipe("viterbi_decode", "crf_decoding")
def decoding(d, name):
    batch, steps, tags = d.size(1, 3), d.size(2, 4), fixed(d, 3, 4)
    scores = d.tensor([batch, steps, tags], values="any")
    length = d.tensor([batch], "int64", (1, least(steps) + 1))
    if name == "crf_decoding":
        return {"Emission": scores, "Transition": d.weight(tags + 2, tags), "Length": length}
    return {
        "Input": scores,
        "Transition": d.weight(tags, tags),
        "Length": length,
        "results": ["", "Path"],
    }


# Quantisation


@recipe(
    *(
        f"fake_quantize{again}_{how}abs_max"
        for again in ("", "_dequantize")
        for how in ("", "moving_average_")
    ),
    *(f"fake_channel_wise_quantize{again}_abs_max" for again in ("", "_dequantize")),
    *("fake_quantize_range_abs_max", "moving_average_abs_max_scale", "fake_dequantize_max_abs"),
    *("fake_channel_wise_dequantize_max_abs", "quantize_linear", "dequantize_linear"),
)
def quantize(d, name):
    shape, axis = [fixed(d) for _ in range(d.choice([2, 3, 4]))], d.choice([0, 1])
    is_whole = name.startswith(("dequantize", "fake_dequantize", "fake_channel_wise_de"))
    args = {"X": d.tensor(shape, values="distinct" if is_whole else "any")}
    if name.endswith("linear") and d.chance(0.5):
        axis = -1
    count = shape[axis] if axis >= 0 and ("channel" in name or "linear" in name) else 1
    scale = d.tensor([count], "float32", "positive", weight=True)
    if name.endswith("linear"):
        args["ZeroPoint"] = d.tensor([count], "float32", lambda _: [0] * count, weight=True)
        args |= dict.fromkeys(["qmin", "qmax"])
        if d.pir_version:
            args |= {key: d.weight(1) for key in ("InAccum", "InState")}
    options = {
        "bit_length": 8,
        "quant_axis": axis,
        "max_range": 127.0,
        "round_type": d.choice([0, 1]),
    }
    unused = dict.fromkeys(("moving_rate", "window_size", "x_num_col_dims"))
    return args | {"InScale": scale, "Scale": scale, "Scales": [scale]} | options | unused
