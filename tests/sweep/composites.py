"""The recipes of the ops in src/ops/composites, and of those on volumes."""

import math

import numpy as np

from sweep.draft import at, least
from sweep.recipes import (
    as_exported,
    boxes,
    fixed,
    images,
    index_type,
    indices,
    layout,
    pair,
    recipe,
)


def ranked(d, least_rank=1, most_rank=5):
    return d.shape(min(max(d.rank, least_rank), most_rank))


def axis_of(d, shape):
    return as_exported(d, d.axis(len(shape)), len(shape))


def distinct_places(d, count, size):
    return d.tensor([count], index_type(d), lambda _: d.sample(range(least(size)), count))


def each(d, sides, *choices):
    return [d.choice(choices) for _ in range(sides)]


# Elementwise


@recipe("asin", "acos", "atanh", "acosh", "logit", "log1p", "log2", "log10", "tan")
def on_its_domain(d, name):
    domains = {"acosh": (1.1, 9), "logit": (0.02, 0.98), "tan": (-1.4, 1.4), "log1p": (-0.9, 3)}
    values = domains.get(name, (0.1, 9) if "log" in name else (-0.95, 0.95))
    return {"X": d.tensor(d.shape(), values=values), "eps": d.choice([0.0, 1e-6, 0.1])}


@recipe("softshrink", "hard_shrink", "celu", "selu", "rrelu", "label_smooth")
def with_positive_options(d, name):
    options = dict.fromkeys(["lambda", "threshold", "alpha"], d.choice([0.5, 1.0, 2.0, 0.1]))
    options |= {"scale": d.choice([None, 1.5]), "lower": 0.1, "upper": 0.3, "epsilon": 0.1}
    return {"X": d.tensor(ranked(d) if name == "label_smooth" else d.shape()), **options}


@recipe("atan2", "copysign", "swiglu", "lerp", "isclose", "allclose", "equal_all", "dot")
def of_one_shape(d, name):
    shape = ranked(d, 1, 2) if name == "dot" else d.shape()
    if name == "swiglu":
        shape = [*shape, 2 * fixed(d)]
        return {"x": d.tensor(shape), "y": d.tensor(shape) if d.chance(0.5) else None}
    keys = {"atan2": ["X1", "X2"], "copysign": ["x", "y"]}.get(
        name, ["Input", "Other"] if "close" in name else ["X", "Y"]
    )
    args = {key: d.tensor(shape) for key in keys}
    if name == "equal_all" and d.chance(0.5):
        args["Y"] = args["X"]
    if "close" in name and d.pir_version:
        for key in ("Rtol", "Atol"):
            args[key] = d.op(
                "fill_constant", shape=[1], dtype="float64", value=d.choice([0.0, 0.3])
            )
    if name == "lerp":
        args["Weight"] = d.tensor(d.choice([shape, shape[-1:], []]))
    return args


@recipe("masked_fill", "masked_select")
def masked(d, name):
    shape = ranked(d)
    x, mask = d.tensor(shape), d.tensor(d.choice([shape, shape, shape[-1:]]), "bool")
    if name == "masked_select":
        return {"X": x, "Mask": mask}
    return {"x": x, "mask": mask, "value": d.tensor(d.choice([[], [1]]))}


@recipe("lgamma", "gammaln", "digamma", "polygamma", "erfinv", "i0e", "i1e")
def special(d, name):
    domain = (-0.999, 0.999) if name == "erfinv" else d.choice([(0.01, 9), (-2.9, -2.1), (-99, 99)])
    x = d.tensor(d.shape(), values=domain)
    return {"X": x, "x": x, "n": d.randint(1, 3)}


@recipe("gammaincc")
def upper_gamma(d, _):
    shape, domain = d.shape(), d.choice([(0.01, 2), (0.5, 9), (20, 30)])
    return {"x": d.tensor(shape, values=domain), "y": d.tensor(shape, values=domain)}


@recipe("bitwise_left_shift", "bitwise_right_shift")
def shift(d, _):
    shape, kind = d.shape(), np.iinfo(d.dtype)
    x = d.tensor(shape, values=d.choice([(0, 100), (kind.min, kind.max)]))
    counts = d.choice([(0, 5), (-2, kind.bits + 2)])
    return {"x": x, "y": d.tensor(d.choice([shape, shape[-1:], []]), values=counts)}


@recipe("fused_softmax_mask")
def masked_softmax(d, _):
    batch, sides = d.size(1, 2), d.shape(2)
    return {"X": d.tensor([batch, fixed(d), *sides]), "Mask": d.tensor([batch, 1, *sides])}


# Making


@recipe("eye")
def eye(d, _):
    return {"num_rows": fixed(d), "num_columns": fixed(d), "dtype": d.dtype}


@recipe("linspace", "logspace")
def linspace(d, name):
    def given(value, dtype):
        if d.chance(0.5):
            return d.holding([value], dtype)
        return d.op("fill_constant", shape=[1], dtype=dtype, value=value)

    start, count = d.choice([0, -1, 3]), d.choice([1, 2, 5, 8])
    return {
        "Start": given(start, d.dtype),
        "Stop": given(
            start + (count - 1) * 2 if "int" in d.dtype else d.choice([1, -2.5]), d.dtype
        ),
        "Num": given(count, "int32"),
        "dtype": d.dtype,
    } | ({"Base": given(d.choice([2, 10]), d.dtype)} if name == "logspace" else {})


@recipe("range_v2")
def closed_range(d, _):
    start, step = d.randint(-2, 3), d.choice([1, 2, -1] + [0.5, 0.1] * ("float" in d.dtype))
    values = {"start": start, "end": start + step * d.choice([1, 3, 4.5, 10]), "step": step}
    return {key: d.holding([value], d.dtype) for key, value in values.items()} | {"dtype": d.dtype}


@recipe("tril_indices", "triu_indices")
def triangle(d, _):
    sides = {key: fixed(d, 2, 6) for key in ("rows", "cols", "row", "col")}
    return sides | {"offset": d.choice([0, 1, -1, 3, -3]), "dtype": d.dtype}


@recipe("sequence_mask")
def sequence_mask(d, _):
    return {
        "X": d.tensor(ranked(d, 1, 3), values=(1, 6)),
        "maxlen": d.choice([-1, 4, 7]),
        "out_dtype": d.choice(["int64", "float32", "int32"]),
    }


# Picking


@recipe("take_along_axis", "put_along_axis", "index_sample")
def along_axis(d, name):
    shape = d.shape(2) if name == "index_sample" else ranked(d)
    axis = 1 if name == "index_sample" else d.randrange(len(shape))  # As Paddle's Python has it.
    sizes = [*shape]
    how = d.choice(["assign", "add"])
    sizes[axis] = 1 if name == "put_along_axis" and how == "assign" else fixed(d)
    x, index = d.tensor(shape), indices(d, sizes, shape[axis], name != "index_sample")
    args = {"Input": x, "X": x, "Index": index, "Axis": axis}
    if name == "put_along_axis":
        args |= {"Value": d.tensor(sizes), "Reduce": how, "Include_self": True}
    return args


@recipe("scatter", "index_add")
def scatter(d, name):
    shape = ranked(d)
    axis = 0 if name == "scatter" else axis_of(d, shape)
    overwrites, count = name == "scatter" and d.chance(0.6), d.randint(1, least(shape[axis]))
    index = (
        distinct_places(d, count, shape[axis]) if overwrites else indices(d, [count], shape[axis])
    )
    sizes = [*shape]
    sizes[axis] = count
    keys = ("Ids", "Updates") if name == "scatter" else ("Index", "AddValue")
    args = {"X": d.tensor(shape), keys[0]: index, keys[1]: d.tensor(sizes)}
    return args | {"overwrite": overwrites, "axis": axis}


@recipe("scatter_nd_add")
def scatter_nd_add(d, _):
    shape, outer = ranked(d), d.shape(fixed(d, 1, 2))
    depth = d.randint(1, len(shape))
    index = indices(d, [*outer, depth], min(map(least, shape[:depth])))
    return {"X": d.tensor(shape), "Index": index, "Updates": d.tensor(outer + shape[depth:])}


@recipe("index_put")
def index_put(d, _):
    """A second run of Paddle's op starts from the result of the first, so the two are alike."""

    def steady(shape, dtype, *choices):
        values = d.choices(choices, k=math.prod(shape))
        return d.tensor(shape, dtype, lambda _: values)

    shape = [least(size) for size in ranked(d)]
    depth, count = d.randint(1, min(len(shape), 3)), d.randint(1, shape[0])
    args = {"x": steady(shape, d.dtype, 0, 1, 2), "accumulate": False}
    if d.chance(0.3):
        mask = steady(shape[:depth], "bool", 0, 1)
        return args | {"indices": [mask], "value": steady([1], d.dtype, 5)}
    first = d.holding(d.sample(range(shape[0]), count), "int64")
    others = [steady([count], "int64", *range(-size, size)) for size in shape[1:depth]]
    value = steady(d.choice([[1], [count, *shape[depth:]]]), d.dtype, 5, 6, 7)
    return args | {"indices": [first, *others], "value": value}


@recipe("where_index")
def nonzero(d, _):
    shape = ranked(d)
    sizes = [[at(size, run) for size in shape] for run in (0, 1)]
    truths = [[1, *d.choices([0, 1], k=math.prod(one) - 1)] for one in sizes]
    return {"Condition": d.tensor(shape, values=truths.__getitem__)}


@recipe("repeat_interleave")
def repeat_interleave(d, _):
    shape = ranked(d)
    axis = axis_of(d, shape)
    args = {"X": d.tensor(shape), "dim": axis, "output_size": None}
    if d.chance(0.6):
        return args | {"Repeats": fixed(d, 1, 3), "spelling": "repeat_interleave"}
    times = d.tensor([shape[axis]], index_type(d), (1, 3))
    spelling = "repeat_interleave_with_tensor_index"
    return args | {"RepeatsTensor": times, "Repeats": 0, "spelling": spelling}


@recipe("multiplex")
def multiplex(d, _):
    shape, count = ranked(d, 2), fixed(d, 2, 3)
    ids = d.tensor([shape[0], 1], "int32", (0, count))
    return {"X": [d.tensor(shape) for _ in range(count)], "Ids": ids}


@recipe("shard_index")
def shard_index(d, _):
    args = {"X": d.tensor([*ranked(d, 1, 3), 1], values=(0, 9)), "index_num": d.randint(9, 12)}
    return args | {"nshards": fixed(d, 2, 4), "shard_id": d.randint(0, 1)}


@recipe("fill_diagonal_tensor")
def fill_diagonal(d, _):
    shape, offset = [fixed(d, 2, 4) for _ in ranked(d, 2, 4)], d.choice([0, 1, -1])
    first, second = d.sample(range(len(shape)), 2)
    along = np.diagonal(np.empty(shape), offset, first, second).shape
    args = {"X": d.tensor(shape), "Y": d.tensor(list(along))}
    return args | {"offset": offset, "dim1": first, "dim2": second}


@recipe("gather_tree")
def gather_tree(d, _):
    shape = [d.size(1, 7), d.size(), d.size()]
    return {"Ids": d.tensor(shape), "Parents": d.tensor(shape, values=(0, least(shape[2])))}


# Counting


@recipe("bincount")
def bincount(d, _):
    shape = [d.size(1, 9)]
    weights = d.choice([None, None, "float32", "float64", "int32"])
    args = {"X": d.tensor(shape, values=(0, 6)), "minlength": d.choice([0, 3, 9])}
    return args | {"Weights": weights and d.tensor(shape, weights)}


@recipe("histogram")
def histogram(d, _):
    shape, (low, high) = ranked(d), d.choice([(0.0, 0.0), (-2.0, 3.0), (-9.5, 9.5)])
    args = {"X": d.tensor(shape), "bins": d.choice([1, 4, 10]), "min": low, "max": high}
    return args | {"Weight": d.tensor(shape, values="positive") if d.chance(0.3) else None}


@recipe("mode", "unique_consecutive")
def with_repeats(d, name):
    shape = ranked(d, 1, 4)
    args = {"X": d.tensor(shape, values=(0, 3) if "int" in d.dtype else "edges")}
    if name == "mode":
        return args | {"results": ["", "Indices"]}
    wanted = {key: d.chance(0.5) for key in ("Index", "Counts")}
    args |= {"return_inverse": wanted["Index"], "return_counts": wanted["Counts"]}
    args |= {"axis": d.choice([[], [d.axis(len(shape))]]), "dtype": "int64"}
    return args | {"results": ["", *(key for key in wanted if wanted[key])]}


# Ordering


@recipe("median", "nanmedian")
def median(d, name):
    shape = ranked(d, 0)
    axes = d.axes(len(shape), min(len(shape), d.choice([0, 1, 1, 1 + (name == "nanmedian")])))
    mode = "min" if "int" in d.dtype or d.chance(0.5) else "avg"
    args = {"X": d.tensor(shape, values="distinct"), "axis": axes, "mode": mode}
    return args | {"results": ["", "MedianIndex"] if mode == "min" and len(axes) == 1 else [""]}


@recipe("argsort", "kthvalue", "cummax", "cummin")
def ordering(d, name):
    shape = ranked(d)
    axis = d.axis(len(shape))
    x = d.tensor(shape, values=None if "cum" in name else "distinct")
    args = {"X": x, "x": x, "axis": axis, "k": d.randint(1, least(shape[axis])), "stable": False}
    return args | {"results": ["", "indices" if "cum" in name else "Indices"]}


@recipe("cumprod", "logcumsumexp")
def running(d, name):
    values = (-2, 3) if "int" in d.dtype else "any"
    args = {"X": d.tensor(d.shape(), values=values)}
    return args | ({"exclusive": False} if name == "logcumsumexp" else {})


@recipe("searchsorted")
def searchsorted(d, _):
    outer, count = ranked(d, 1, 3), fixed(d, 2, 6)
    rows = [] if d.chance(0.5) else outer[:-1]
    steps = [[at(size, run) for size in rows] + [count] for run in (0, 1)]
    edges = d.tensor([*rows, count], values=lambda run: np.ones(steps[run]).cumsum(-1) - 3)
    return {"SortedSequence": edges, "Values": d.tensor(outer)}


@recipe("unique")
def unique(d, _):
    flags = dict.fromkeys(["return_index", "return_inverse", "return_counts", "is_sorted"], True)
    args = {"X": d.tensor(ranked(d, 1, 3), values=(0, 4)), "axis": d.choice([[], [], [0]])}
    return args | flags | {"dtype": "int64", "results": ["", "Indices", "Index", "Counts"]}


# Arranging


@recipe("meshgrid", "broadcast_tensors", "partial_concat", "partial_sum")
def of_several(d, name):
    if name == "meshgrid":
        return {"X": [d.tensor([d.size()]) for _ in range(fixed(d, 2, 3))]}
    if name == "broadcast_tensors":
        shape = ranked(d)
        return {"X": [d.tensor([1 if d.chance(0.4) else s for s in shape]) for _ in range(2)]}
    shape = [d.size(), fixed(d, 3, 5)]
    parts = [d.tensor(shape) for _ in range(2)]
    return {"X": parts, "start_index": d.choice([0, 1]), "length": d.choice([-1, 2])}


@recipe("expand_as_v2")
def expand_as(d, _):
    shape = ranked(d)
    part = [1 if d.chance(0.5) else size for size in shape[d.randrange(len(shape)) :]]
    target = [size if isinstance(size, int) else -1 for size in shape]
    return {"X": d.tensor(part), "Y": d.tensor(shape), "target_shape": target}


@recipe("unbind")
def unbind(d, _):
    shape = ranked(d)
    axis = axis_of(d, shape)
    shape[axis] = fixed(d, 1, 3)
    return {"X": d.tensor(shape), "axis": axis}


@recipe("pad")
def pad(d, _):
    shape = ranked(d)
    paddings = each(d, 2 * len(shape), 0, 0, 1, 2)
    return {"X": d.tensor(shape), "paddings": paddings, "pad_value": d.choice([0.0, 2.0])}


@recipe("crop_tensor")
def crop(d, _):
    shape = ranked(d)
    offsets = [d.randrange(least(size)) for size in shape]
    sizes = [d.randint(1, least(s) - o) for s, o in zip(shape, offsets, strict=True)]
    return {"X": d.tensor(shape), "shape": sizes, "offsets": offsets}


@recipe("diagonal", "trace", "diag_v2", "diag_embed")
def diagonal(d, name):
    rank = d.choice([1, 2]) if name == "diag_v2" else min(max(d.rank, 2), 4)
    x = d.tensor([d.size(2, 4) for _ in range(rank)])
    first, second = d.axes(rank + (name == "diag_embed"), 2) if rank > 1 else (0, 1)
    args = {"X": x, "Input": x, "offset": d.choice([0, 0, 1, -1])}
    args |= {"padding_value": d.choice([0.0, 2.0]) * (rank == 1)}
    return args | {"axis1": first, "axis2": second, "dim1": first, "dim2": second}


@recipe("pixel_unshuffle", "temporal_shift", "maxout", "lrn")
def over_channels(d, _):
    form = d.choice(["NCHW", "NCHW", "NHWC"])
    sides, channels = [d.size(2, 6, 2) for _ in range(2)], 2 * fixed(d, 2, 4)
    batch = d.size(2, 4, 2)
    x = d.tensor([batch, *sides, channels] if form == "NHWC" else [batch, channels, *sides])
    args = {"X": x, "data_format": form, "downscale_factor": 2, "seg_num": 2, "groups": 2}
    args |= {"shift_ratio": d.choice([0.25, 0.125]), "axis": 3 if form == "NHWC" else 1}
    options = {"n": d.choice([3, 5]), "k": d.choice([1.0, 2.0]), "alpha": 0.1, "beta": None}
    return args | options


# Algebra

EQUATIONS = [
    *("ij,jk->ik", "bij,bjk->bik", "bhqd,bhkd->bhqk", "bqc,bchw->bqhw", "i,j->ij", "ij->ji"),
    *("ij->i", "i,i->", "...ij,...jk->...ik", "ij,jk", "ij,jk,kl->il", "bnd,nd->bn", "abc,cd->dba"),
]


@recipe("einsum")
def einsum(d, _):
    equation, sizes = d.choice(EQUATIONS), {}
    parts = equation.split("->")[0].replace("...", "XY").split(",")
    shapes = [[sizes.setdefault(label, d.size(2, 4)) for label in part] for part in parts]
    return {"Operands": [d.tensor(shape) for shape in shapes], "equation": equation}


@recipe("inverse")
def inverse(d, _):
    outer, size = d.shape(d.choice([0, 0, 1, 2])), fixed(d, 1, 5)
    order = np.eye(size)[d.sample(range(size), size)] * 2 * size

    def matrices(run):
        shape = [*(at(one, run) for one in outer), size, size]
        return order + np.reshape([d.uniform(-1, 1) for _ in range(math.prod(shape))], shape)

    return {"Input": d.tensor([*outer, size, size], values=matrices)}


@recipe("mv", "addmm", "baddbmm", "fc", "bilinear_tensor_product")
def products(d, name):
    rows, inner, columns = d.size(), fixed(d), fixed(d)
    batch = [d.size()] * (name == "baddbmm" or (name == "fc" and d.chance(0.5)))
    x = d.tensor([*batch, rows, inner])
    if name == "mv":
        return {"X": x, "Vec": d.weight(inner)}
    if name == "fc":
        args = {"Input": x, "W": d.weight(inner, columns), "Bias": d.weight(columns)}
        options = {"in_num_col_dims": len(batch) + 1, "padding_weights": False}
        return args | options | {"activation_type": d.choice(["", "relu"])}
    if name == "bilinear_tensor_product":
        args = {"X": x, "Y": d.tensor([rows, 3]), "Weight": d.weight(columns, inner, 3)}
        return args | {"Bias": d.weight(1, columns) if d.chance(0.7) else None}
    other = d.tensor([*batch, inner, columns])
    return {"Input": d.tensor([*batch, d.choice([rows, 1]), columns]), "X": x, "Y": other}


@recipe("kron", "cross")
def vector_products(d, name):
    shape = ranked(d, 1, 3)
    if name == "kron":
        return {
            "X": d.tensor(shape, values="any"),
            "Y": d.tensor(d.shape(fixed(d, 1, 2)), values="any"),
        }
    axis = d.axis(len(shape))
    shape[axis] = 3
    return {"X": d.tensor(shape, values="any"), "Y": d.tensor(shape, values="any"), "dim": axis}


@recipe("affine_grid")
def affine_grid(d, _):
    sides, batch = d.choice([2, 2, 3]), fixed(d, 1, 2)
    shape = [batch, 3, *each(d, sides, 2, 3, 5)]
    return {"Theta": d.tensor([batch, sides, sides + 1]), "output_shape": shape}


@recipe("p_norm", "dist", "norm")
def norms(d, name):
    shape, order = ranked(d), d.choice([2.0, 2.0, 1.0, 0.0, 3.0, 0.5])
    args = {"X": d.tensor(shape), "porder": order, "p": order, "epsilon": None}
    return args | ({"Y": d.tensor(d.choice([shape, shape[-1:]]))} if name == "dist" else {})


@recipe("renorm")
def renorm(d, _):
    shape = ranked(d)
    args = {"X": d.tensor(shape), "axis": d.randrange(len(shape))}
    return args | {"p": d.choice([1.0, 2.0, 3.0]), "max_norm": d.choice([1.0, 5.0])}


@recipe("spectral_norm")
def spectral_norm(d, _):
    shape, dim = [fixed(d) for _ in ranked(d, 2)], d.choice([0, 1])
    sides = {"U": shape[dim], "V": math.prod(shape) // shape[dim]}
    args = {key: d.weight(size, values="positive") for key, size in sides.items()}
    args |= {"Weight": d.tensor(shape, values="positive"), "dim": dim, "eps": None}
    return args | {"power_iters": d.randint(0, 3)}


@recipe("data_norm")
def data_norm(d, _):
    count, is_affine = fixed(d), d.chance(0.5)
    keys = ["BatchSize", "BatchSum", "BatchSquareSum"] + ["scale_w", "bias"] * is_affine
    args = {"X": d.tensor([d.size(), count]), "slot_dim": -1, "enable_scale_and_shift": is_affine}
    return args | {key: d.weight(count, values="positive") for key in keys}


@recipe("reduce_as")
def reduce_as(d, _):
    shape = ranked(d)
    part = [1 if d.chance(0.5) else size for size in shape[d.randrange(len(shape)) :]]
    return {"x": d.tensor(shape), "target": d.tensor(part)}


# Windows


@recipe("fractional_max_pool2d", "fractional_max_pool3d")
def fractional(d, name):
    sides = 2 if "2d" in name else 3
    args = {"X": d.tensor(images(d, fixed(d, 1, 3), "NCHW", sides, 6, 11))}
    args |= {"output_size": each(d, sides, 2, 3, 4), "random_u": d.choice([0.1, 0.3, 0.5, 0.9])}
    args |= {"kernel_size": d.choice([[0] * sides, each(d, sides, 1, 2, 3)])}
    return args | {"return_mask": True, "results": d.choice([[""], ["", "Mask"]])}


@recipe("conv3d", "conv3d_transpose")
def conv3d(d, name):
    form, groups = d.choice(["NCDHW"] * 4 + ["NDHWC"]), d.choice([1, 1, 2])
    inner, outer, kernel = fixed(d, 1, 3), fixed(d, 1, 3), each(d, 3, 1, 2, 3)
    args = {"Input": d.tensor(images(d, groups * inner, form, 3, 5, 7)), "groups": groups}
    args |= {"strides": each(d, 3, 1, 1, 2), "paddings": each(d, d.choice([3, 3, 6]), 0, 1)}
    args |= {"dilations": each(d, 3, 1, 1, 1, 2), "data_format": form}
    args |= {"padding_algorithm": d.choice(["EXPLICIT"] * 5 + ["SAME", "VALID"])}
    if name == "conv3d":
        return args | {"Filter": d.weight(groups * outer, inner, *kernel)}
    form = "NHWC" if form.endswith("C") else "NCHW"
    return args | {"Filter": d.weight(groups * inner, outer, *kernel), "data_format": form}


@recipe("pool3d", "max_pool2d_with_index", "max_pool3d_with_index")
def pooling(d, name):
    sides, kind = 2 if "2d" in name else 3, d.random()
    form = "NDHWC" if name == "pool3d" and d.chance(0.2) else "NCDHW"
    kernel = each(d, sides, 1, 2, 2, 3)
    args = {"X": d.tensor(images(d, fixed(d, 1, 3), form, sides, 3, 7)), "ksize": kernel}
    args |= {"strides": [d.randint(1, size) for size in kernel], "data_format": form}
    args |= {"paddings": [d.randint(0, size // 2) * (kind < 0.7) for size in kernel]}
    args |= {
        "global_pooling": kind < 0.05,
        "adaptive": kind >= 0.7,
        "padding_algorithm": "EXPLICIT",
    }
    args |= {"ceil_mode": kind < 0.7 and not any(args["paddings"]) and d.chance(0.3)}
    if name == "pool3d":
        args["pooling_type"] = "avg" if kind >= 0.7 else d.choice(["max", "avg"])
        return args | ({"padding_algorithm": "SAME"} if 0.55 < kind < 0.7 else {})
    return args | {"results": d.choice([[""], ["", "Mask"]])}


@recipe("unpool", "unpool3d")
def unpool(d, name):
    sides = 3 if name == "unpool3d" else 2
    size, two = each(d, sides, 4, 5, 6), [2] * sides
    x = d.tensor([d.size(1, 2), fixed(d, 1, 3), *size], values="any")
    options = {"ksize": two, "strides": two, "paddings": [0] * sides}
    pooled = d.add(f"max_pool{sides}d_with_index", X=x, **options)
    return {"X": pooled[""][0], "Indices": pooled["Mask"][0], "output_size": size, **options}


@recipe("lp_pool2d")
def lp_pool(d, _):
    form = d.choice(["NCHW", "NCHW", "NHWC"])
    args = {"x": d.tensor(images(d, fixed(d), form), values="positive"), "data_format": form}
    args |= {"kernel_size": pair(d, 2, 3), "strides": pair(d, 1, 2), "paddings": pair(d, 0, 1)}
    flags = dict.fromkeys(["ceil_mode", "global_pooling", "adaptive"], False)
    return args | flags | {"norm_type": d.choice([1.0, 2.0, 3.0])}


@recipe("unfold", "fold")
def unfold(d, name):
    args = {"kernel_sizes": pair(d, 1, 2, 3), "strides": pair(d, 1, 1, 2)}
    args |= {"paddings": pair(d, 0, 1) * 2, "dilations": pair(d, 1, 1, 2)}
    if name == "unfold":
        return {"X": d.tensor(images(d, fixed(d), "NCHW", low=5)), **args}
    size = pair(d, 5, 6)
    columns = d.op("unfold", d.tensor([d.size(1, 2), fixed(d), *size]), **args)
    return {"X": columns, "output_sizes": size, **args}


@recipe("deformable_conv", "deformable_conv_v1")
def deformable(d, name):
    groups, parts, kernel = d.choice([1, 1, 2]), d.choice([1, 1, 2]), d.choice([1, 3])
    batch, stride, dilation = d.size(1, 2), d.choice([1, 1, 2]), d.choice([1, 1, 2])
    sides, padding = [d.size(3, 6) for _ in range(2)], kernel // 2 * dilation
    sides = [least(side) for side in sides] if stride == 2 else sides
    result = [(side - 1) // 2 + 1 for side in sides] if stride == 2 else sides
    taps = parts * kernel * kernel
    args = {"Input": d.tensor([batch, 4, *sides])}
    args |= {"Offset": d.tensor([batch, 2 * taps, *result], values=(-2, 2))}
    args |= {"Filter": d.weight(2 * groups, 4 // groups, kernel, kernel)}
    if name == "deformable_conv" and (not d.pir_version or d.chance(0.7)):
        args["Mask"] = d.tensor([batch, taps, *result], values=(0, 1))
    args |= {"strides": [stride] * 2, "paddings": [padding] * 2, "dilations": [dilation] * 2}
    return args | {"groups": groups, "deformable_groups": parts, "im2col_step": 1}


@recipe("linear_interp_v2", "trilinear_interp_v2")
def interpolate(d, name):
    sides, form = 1 if name == "linear_interp_v2" else 3, layout(d).replace("AnyLayout", "NCHW")
    args = {"X": d.tensor(images(d, fixed(d, 1, 3), form, sides, 2, 6)), "data_layout": form}
    args |= {"interp_method": name.split("_")[0], "align_mode": d.choice([0, 1]), "scale": None}
    args |= {"align_corners": d.chance(0.3), "out_d": -1, "out_h": -1, "out_w": -1}
    sizes, how = each(d, sides, 1, 2, 3, 4, 7, 8), d.random()
    if how < 0.4:
        return args | dict(zip(["out_d", "out_h", "out_w"][-sides:], sizes, strict=True))
    if how < 0.8:
        return args | {"scale": each(d, sides, 2.0, 2.0, 0.5, 1.5)}
    return args | {"SizeTensor": [d.holding([size], "int32") for size in sizes]}


# Regions


def regions(d, batch, side):
    """The regions of some images, and how many each has."""
    counts = each(d, batch, 1, 2, 3)
    near = np.reshape([d.uniform(0, side / 2) for _ in range(2 * sum(counts))], (-1, 2))
    far = near + np.reshape([d.uniform(0.3, side / 2) for _ in range(near.size)], (-1, 2))
    return d.holding(np.hstack([near, far]), d.dtype), d.holding(counts, "int32")


@recipe("roi_align", "roi_pool", "psroi_pool")
def region_pooling(d, name):
    batch = fixed(d, 1, 2)
    rois, counts = regions(d, batch, 12)
    channels = fixed(d)
    sides = [d.size(5, 8), d.size(5, 8)]
    height, width = fixed(d, 1, 3), fixed(d, 1, 3)
    x = d.tensor([batch, channels * (height * width if name == "psroi_pool" else 1), *sides])
    args = {"X": x, "ROIs": rois, "RoisNum": counts, "output_channels": channels}
    args |= {"pooled_height": height, "pooled_width": width}
    return args | {"spatial_scale": d.choice([0.5, 1.0]), "sampling_ratio": d.choice([-1, 0, 2])}


@recipe("anchor_generator")
def anchors(d, _):
    args = {"Input": d.tensor(images(d, fixed(d), "NCHW")), "stride": pair(d, 8.0, 16.0)}
    args |= {"anchor_sizes": d.sample([32.0, 64.0, 100.0], fixed(d, 1, 3))}
    args |= {"aspect_ratios": d.sample([0.5, 1.0, 2.0, 0.3], fixed(d, 1, 3))}
    return args | {"variances": [0.1, 0.1, 0.2, 0.2], "results": ["", "Variances"]}


@recipe("distribute_fpn_proposals")
def distribute(d, _):
    rois, counts = regions(d, fixed(d, 1, 2), 600)
    args = {"FpnRois": rois, "RoisNum": counts, "min_level": 2, "max_level": fixed(d, 3, 5)}
    results = ["", "MultiLevelRoIsNum", "RestoreIndex"]
    return args | {"refer_level": 4, "refer_scale": 224, "results": results}


@recipe("generate_proposals_v2")
def proposals(d, _):
    batch, count, height, width = d.size(1, 2), fixed(d, 1, 3), fixed(d, 2, 3), fixed(d, 2, 3)
    total = height * width * count
    near = np.reshape([d.uniform(0, 30) for _ in range(2 * total)], (-1, 2))
    shape = d.choice([[height, width, count, 4], [total, 4]])
    args = {"Scores": d.tensor([batch, count, height, width], values=(0, 1))}
    args |= {"BboxDeltas": d.tensor([batch, 4 * count, height, width], values=(-0.5, 0.5))}
    args |= {"ImShape": d.tensor([batch, 2], values=(40, 60))}
    args |= {"Anchors": d.tensor(shape, values=lambda _: np.hstack([near, near + 20]))}
    args |= {"Variances": d.tensor(shape, values=(0.5, 1))}
    args |= {"pre_nms_topN": d.choice([5, 100]), "post_nms_topN": d.choice([3, 100]), "eta": 1.0}
    args |= {"nms_thresh": d.choice([0.5, 0.7]), "min_size": d.choice([0.0, 15.0])}
    return args | {"results": ["", "RpnRoiProbs", "RpnRoisNum"]}


@recipe("nms")
def nms(d, _):
    return {"Boxes": boxes(d, [d.size(4, 9)]), "iou_threshold": d.choice([0.31, 0.52])}
