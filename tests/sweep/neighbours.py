"""Ops as they follow each other in real models, where a runtime may fuse them or drop one."""

from sweep.recipes import END, fixed, images, pair

CHAINS = {}
ACTIVATIONS = [
    "relu",
    "relu6",
    "hard_swish",
    "hard_sigmoid",
    "sigmoid",
    "tanh",
    "swish",
    "silu",
    "gelu",
    "leaky_relu",
    "abs",
]


def chain(function):
    CHAINS[function.__name__] = function
    return function


def scaled(d, x):
    factor, bias = d.choice([(2.0, 0.0), (1.0, 0.0), (0.5, 1.5), (1.0, -1.0), (-1.0, 0.5)])
    return d.op("scale", x, scale=factor, bias=bias, bias_after_scale=d.chance(0.7))


def batch_norm(d, x):
    statistics = {
        name: d.weight(x.shape[1], values="positive")
        for name in ("Mean", "Variance", "Scale", "Bias")
    }
    return d.op("batch_norm", x, **statistics, is_test=True, use_global_stats=True)


def with_weight(d, x):
    channels, ones = x.shape[1], [1] * (len(x.shape) - 2)
    name = d.choice(["elementwise_add", "elementwise_add", "elementwise_mul", "elementwise_sub"])
    if not d.pir_version and d.chance(0.5):
        return d.op(name, x, Y=d.weight(channels), axis=1)
    if d.chance(0.3):
        return d.op(name, x, Y=d.op("reshape2", d.weight(channels), shape=[1, channels, *ones]))
    shapes = [[1, channels, *ones], [channels, *ones], [1], [max(x.shape[-1], 1)]]
    operands = [x, d.weight(*d.choice(shapes))]
    if d.chance(0.25):
        operands.reverse()
    return d.op(name, operands[0], Y=operands[1])


def activation(d, x):
    if d.chance(0.1):
        return d.op("prelu", x, Alpha=d.weight(1), mode="all")
    return d.op(d.choice(ACTIVATIONS), x)


def dropout(d, x):
    mode = d.choice(["upscale_in_train", "downgrade_in_infer"])
    return d.op("dropout", x, is_test=True, dropout_implementation=mode)


def followed(d, x, steps):
    """Sometimes the tensor in the middle has a second reader."""
    outputs = []
    for step in d.choices(steps, k=d.randint(1, 3)):
        if d.chance(0.1):
            outputs.append(d.op("abs", x))
        x = step(d, x)
    return [x, *outputs]


def convolved(d, x, kind="conv2d"):
    channels, side = x.shape[1], d.choice([1, 3])
    groups = channels if "depthwise" in kind else 1
    outer = channels if groups > 1 else d.choice([2, 3, 4, 8])
    shape = (channels, outer // groups) if "transpose" in kind else (outer, channels // groups)
    window = {"strides": pair(d, 1, 1, 2), "paddings": [d.choice([0, side // 2])] * 2}
    return d.op(kind, Input=x, Filter=d.weight(*shape, side, side), groups=groups, **window)


def picture(d):
    return d.tensor(images(d, d.choice([2, 3, 4, 8]), "NCHW", low=7), values="any")


@chain
def after_convolution(d):
    kind = d.choice(
        ["conv2d"] * 3 + ["depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose"]
    )
    steps = [
        batch_norm,
        batch_norm,
        with_weight,
        with_weight,
        activation,
        activation,
        scaled,
        convolved,
    ]
    return followed(d, convolved(d, picture(d), kind), steps)


@chain
def after_product(d):
    inner = fixed(d, 2, 5)
    x = d.tensor([*d.shape(fixed(d, 1, 3)), inner], values="any")
    if d.chance(0.3):
        x = d.op(
            "flatten_contiguous_range",
            d.op("unsqueeze2", x, axes=[-1]),
            start_axis=-2,
            stop_axis=-1,
        )
    name = d.choice(["matmul_v2"] + ["matmul", "mul"] * (not d.pir_version))
    is_turned = name != "mul" and d.chance(0.25)
    weight = d.weight(*[inner, fixed(d, 2, 5)][:: -1 if is_turned else 1])
    options = {
        "matmul_v2": {"trans_y": is_turned},
        "matmul": {"transpose_Y": is_turned, "alpha": d.choice([1.0, 1.0, 0.5])},
        "mul": {"x_num_col_dims": len(x.shape) - 1},
    }
    x = d.op(name, x, Y=weight, **options[name])

    def bias(d, x):
        return d.op(
            "elementwise_add",
            x,
            Y=d.weight(*d.choice([x.shape[-1:]] * 3 + [[1], [1, x.shape[-1]]])),
        )

    return followed(d, x, [bias, bias, activation, scaled, dropout])


@chain
def elementwise_run(d):
    x = picture(d)

    def residual(d, y):
        return d.op(d.choice(["elementwise_add", "elementwise_mul", "elementwise_sub"]), y, Y=x)

    steps = [scaled, scaled, activation, with_weight, batch_norm, residual, dropout]
    return followed(d, d.choice(steps)(d, x), steps)


@chain
def padding(d):
    volume = d.op("unsqueeze2", picture(d), axes=[2])
    paddings = [d.choice([0, 1, 2]) for _ in range(4)] + [0, 0]
    mode = d.choice(["constant", "constant", "reflect", "replicate", "circular"])
    padded = d.op("pad3d", volume, paddings=paddings, mode=mode, value=d.choice([0.0, 0.0, 2.5]))
    x = d.op("squeeze2", padded, axes=[2])
    if d.chance(0.3):
        return [d.op("pool2d", x, ksize=[2, 2], pooling_type=d.choice(["max", "avg"]))]
    return [convolved(d, x) if d.chance(0.5) else x]


@chain
def softmax_between_transposes(d):
    rank, side = d.choice([3, 4, 4]), fixed(d, 2, 4)
    order = d.sample(range(rank), rank)
    x = d.op("transpose2", d.tensor([d.size(), *[side] * (rank - 1)], values="any"), axis=order)
    x = d.op("softmax", x, axis=d.choice([-1, -1, 1]))
    back = [order.index(axis) for axis in range(rank)]
    return [d.op("transpose2", x, axis=back if d.chance(0.5) else d.sample(range(rank), rank))]


@chain
def regrouping(d):
    groups, each, side = fixed(d, 2, 3), fixed(d, 2, 3), d.choice([2, 4])
    x = d.tensor([d.size(1, 2), groups * each, side, side], values="any")
    x = d.op("reshape2", x, shape=[d.choice([0, -1]), groups, each, side, side])
    x = d.op(
        "transpose2", x, axis=d.choice([[0, 2, 1, 3, 4]] * 3 + [[0, 1, 3, 2, 4], [0, 3, 4, 1, 2]])
    )
    shapes = [[groups * each, side, side]] * 2 + [
        [groups * each * 2, side // 2, side],
        [groups * each, side * side],
    ]
    return [d.op("reshape2", x, shape=[-1, *d.choice(shapes)])]


@chain
def attention(d):
    heads, width = fixed(d, 1, 3), fixed(d, 2, 4)
    x = d.tensor([d.size(1, 2), d.size(2, 5), heads * width], values=(-1, 1))

    def projected():
        y = d.op("matmul_v2", x, Y=d.weight(heads * width, heads * width, values=(-1, 1)))
        y = d.op("elementwise_add", y, Y=d.weight(heads * width, values=(-1, 1)))
        return d.op(
            "transpose2", d.op("reshape2", y, shape=[0, 0, heads, width]), axis=[0, 2, 1, 3]
        )

    scores = d.op("matmul_v2", d.op("scale", projected(), scale=0.5), Y=projected(), trans_y=True)
    y = d.op("matmul_v2", dropout(d, d.op("softmax", scores)), Y=projected())
    y = d.op("reshape2", d.op("transpose2", y, axis=[0, 2, 1, 3]), shape=[0, 0, heads * width])
    scale, bias = d.weight(heads * width), d.weight(heads * width)
    return [
        d.op(
            "layer_norm", d.op("elementwise_add", y, Y=x), Scale=scale, Bias=bias, begin_norm_axis=2
        )
    ]


@chain
def sizes_from_a_shape(d):
    x = d.tensor(images(d, 2, "NCHW", low=4, high=8), values="any")
    shape = d.op(
        "shape", Input=x, spelling=d.choice(["shape", "shape64"]) if d.pir_version else None
    )
    is_scalar = d.chance(0.7)

    def constant(value):
        return d.op("fill_constant", shape=[] if is_scalar else [1], dtype=shape.dtype, value=value)

    def size(axis):
        return d.op(
            "slice",
            Input=shape,
            axes=[0],
            starts=[axis],
            ends=[axis + 1],
            decrease_axis=[0] * is_scalar,
        )

    def worked_out(axis):
        name = d.choice(["floordiv", "max", "min", "add", "mul", "sub", "mod", None])
        if name == "mod":
            return d.op("scale", d.op("elementwise_mod", size(axis), Y=constant(2)), bias=1.0)
        if name:
            return d.op(f"elementwise_{name}", size(axis), Y=constant(2))
        halved = d.op("scale", d.op("cast", size(axis), out_dtype="float32"), scale=0.5)
        return d.op("cast", halved, out_dtype=shape.dtype)

    def listed(*pieces):
        if d.chance(0.6):
            return list(pieces)
        return d.op("stack" if is_scalar else "concat", X=list(pieces), axis=0)

    def resized():
        sizes = [d.op("cast", worked_out(axis), out_dtype="int32") for axis in (2, 3)]
        method = d.choice(["nearest", "bilinear"])
        return d.op(
            f"{method}_interp_v2",
            x,
            SizeTensor=sizes,
            interp_method=method,
            align_corners=False,
            align_mode=0,
        )

    uses = [
        lambda: d.op("reshape2", x, shape=listed(size(0), constant(-1), size(3))),
        lambda: d.op("slice", Input=x, axes=[2], starts=[0], ends=listed(worked_out(2))),
        lambda: d.op("slice", Input=x, axes=[3], starts=listed(constant(1)), ends=[END]),
        lambda: d.op("fill_constant", shape=listed(size(0), worked_out(3)), value=1.5),
        lambda: d.op("expand_v2", d.weight(1, 1), shape=listed(size(2), worked_out(3))),
        lambda: d.op("tile", d.weight(1, 2), repeat_times=listed(worked_out(2), constant(1))),
        lambda: d.op(
            "cast",
            d.op(
                "range", Start=constant(0), End=worked_out(2), Step=constant(1), dtype=shape.dtype
            ),
            out_dtype="float32",
        ),
        lambda: d.op("elementwise_div", x, Y=d.op("cast", worked_out(3), out_dtype="float32")),
        lambda: d.op(
            "cast",
            d.op(d.choice(["equal", "less_than", "greater_equal"]), size(2), Y=size(3)),
            out_dtype="float32",
        ),
        resized,
    ]
    return [d.choice(uses)()]


@chain
def choice_of_a_constant(d):
    x = scaled(d, d.tensor(d.choice([[1, 1], [1, 1, 1], d.shape()])))
    choices = d.sample([x, d.op("fill_any_like", x, value=0.5, dtype=d.dtype)], 2)
    return [
        d.op("where", choices[0], Y=choices[1], Condition=d.op("greater_than", x, Y=choices[0]))
    ]


@chain
def with_a_scalar(d):
    """As Paddle writes `x > 0.5` or `x ** 2`."""
    x = d.tensor(d.shape(max(d.rank % 6, 1)), d.choice(["float32", "float32", "int64"]), "any")
    scalar = d.op(
        "fill_constant", shape=d.choice([[], [], [1]]), dtype=x.dtype, value=d.choice([2, 3, -1])
    )
    if d.chance(0.5):
        kinds = ["pow", "max", "min", "mod", "floordiv", "div", "sub"]
        return [d.op(f"elementwise_{d.choice(kinds)}", x, Y=scalar)]
    test = d.op(d.choice(["equal", "not_equal", "greater_than", "less_equal"]), x, Y=scalar)
    if d.chance(0.5):
        return [
            d.op("where", x, Condition=test, Y=d.op("fill_any_like", x, value=0.0, dtype=x.dtype))
        ]
    return [d.op("cast", test, out_dtype="float32")]


@chain
def after_a_scalar(d):
    x = d.tensor(d.shape(2), "float32", "any")
    scalar = d.choice(
        [
            lambda: d.op(d.choice(["reduce_sum", "reduce_mean", "reduce_max"]), x, dim=[]),
            lambda: d.op(
                "slice", Input=x, axes=[0, 1], starts=[0, 0], ends=[1, 1], decrease_axis=[0, 1]
            ),
        ]
    )()
    uses = [
        lambda: d.op("unsqueeze2", scalar, axes=[0]),
        lambda: d.op("stack", X=[scalar, d.op("abs", scalar)]),
        lambda: d.op("tile", scalar, repeat_times=[3]),
        lambda: d.op("elementwise_sub", x, Y=scalar),
        lambda: d.op("scale", x, scale=scalar),
        lambda: d.op("clip", x, min=scalar, max=100.0),
        lambda: d.op("gather", x, Index=d.op("arg_max", d.op("abs", scalar), axis=0, flatten=True)),
        lambda: activation(d, scalar),
    ]
    return [d.choice(uses)()]


@chain
def pooled_and_classified(d):
    x = picture(d)
    channels = x.shape[1]
    kind = d.choice(["avg", "avg", "max"])
    how = "adaptive" if kind == "avg" and d.chance(0.5) else "global_pooling"
    x = d.op("pool2d", x, pooling_type=kind, ksize=[1, 1], **{how: True})
    x = d.choice(
        [
            lambda: d.op("flatten_contiguous_range", x, start_axis=1, stop_axis=3),
            lambda: d.op("reshape2", x, shape=[-1, channels]),
            lambda: d.op("squeeze2", x, axes=[2, 3]),
        ]
    )()
    x = d.op(d.choice(["matmul_v2"] + ["matmul"] * (not d.pir_version)), x, Y=d.weight(channels, 3))
    return [d.op("softmax", d.op("elementwise_add", x, Y=d.weight(3)))]


@chain
def with_two_readers(d):
    """A runtime may work in place on a tensor that is still needed."""
    x = d.choice([convolved, with_weight, scaled])(d, picture(d))
    others = ["exp", "sin", "cos", "erf", "floor", "ceil", "square", "elu", "pow"]
    name = d.choice([*ACTIVATIONS, *others, "log", "sqrt", "rsqrt", "reciprocal"])
    if name in ("log", "sqrt", "rsqrt", "reciprocal"):
        x = d.op("scale", d.op("sigmoid", x), bias=0.5)
    first = d.op(name, x, **({"factor": 2.0} if name == "pow" else {}))
    return [d.op(d.choice(["elementwise_add", "elementwise_mul"]), x, Y=first)]


@chain
def on_small_maps(d):
    """Deep in a network, a window may be larger than the map."""
    channels, side = d.choice([1, 3, 4, 8]), pair(d, 3, 3, 4, 5, 7, 9)
    x = d.tensor([d.size(1, 2), channels, d.size(1, 4), d.size(1, 4)], values="any")
    window = {"strides": pair(d, 1, 1, 2), "paddings": [(size - 1) // 2 for size in side]}
    if d.chance(0.4):
        window |= {"padding_algorithm": "SAME", "paddings": [0, 0]}
    kind = d.choice(["max", "avg", "conv2d", "depthwise_conv2d", "conv2d_transpose"])
    if kind in ("max", "avg"):
        flags = {"ceil_mode": d.chance(0.3), "exclusive": d.chance(0.7)}
        return [d.op("pool2d", x, pooling_type=kind, ksize=side, **flags, **window)]
    groups = channels if "depthwise" in kind else 1
    filters = d.weight(channels, channels // groups, *side)
    return [d.op(kind, Input=x, Filter=filters, groups=groups, **window)]


@chain
def with_ties(d):
    """After a ReLU or a rounding many elements are equal, and the first of them counts."""
    shape = [d.size(1, 3), d.choice([2, 5, 17, 70, 300]), d.choice([1, 4, 19])][: d.randint(2, 3)]
    x, axis = d.op("floor", d.tensor(shape, values=(0, 3))), d.randrange(1, len(shape))
    if d.chance(0.3):
        x = d.op("cast", x, out_dtype=d.choice(["int32", "int64"]))
    return [d.op(d.choice(["arg_max", "arg_max", "arg_min"]), x, axis=axis)]
