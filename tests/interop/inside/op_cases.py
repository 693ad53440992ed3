"""One-op programs for Paddle 3 to export, with attributes away from their defaults.

A case is a function and its inputs. Its name starts with the PIR op that the export must hold.
The table can be read without Paddle.
"""

import contextlib

import numpy as np

with contextlib.suppress(ImportError):
    import paddle
    from paddle import _C_ops as C
    from paddle.nn import functional as F
    from paddle.vision import ops as V

RANDOM = np.random.default_rng(7)


class Dynamic:
    """An input that is declared with unknown sizes from the axis `first` on."""

    def __init__(self, array, first=0):
        self.array = array
        self.shape = [*array.shape[:first]] + [-1] * (array.ndim - first)


def real(*shape):
    return RANDOM.normal(0, 2, shape).astype("float32")


def positive(*shape):
    return RANDOM.uniform(0.5, 2, shape).astype("float32")


def ints(values, dtype="int64"):
    return np.array(values, dtype)


def truth(*shape):
    return RANDOM.random(shape) < 0.5


def weight(*shape, low=-1.0):
    values = np.random.default_rng(
        sum(shape) + len(paddle.static.default_main_program().global_block().ops)
    )
    initializer = paddle.nn.initializer.Assign(values.uniform(low, 1, shape).astype("float32"))
    return paddle.create_parameter(list(shape), "float32", default_initializer=initializer)


def rotated(x, angles):
    turns = paddle.polar(paddle.ones_like(angles), angles).unsqueeze(0)
    return paddle.as_real(paddle.as_complex(x.reshape([0, 0, -1, 2])) * turns).flatten(2)


def batch_norm(x, layout):
    statistics = weight(4), weight(4, low=0.1) / 100, weight(4), weight(4)
    return F.batch_norm(x, *statistics, epsilon=1e-3, data_format=layout)


def recurrent(kind, x, lengths=None, **options):
    layer = getattr(paddle.nn, kind)(3, 4, **options)
    layer.eval()
    output, state = layer(x, sequence_length=lengths)
    return [output, *state] if kind == "LSTM" else [output, state]


def assigned(x, index, value):
    return paddle.static.setitem(x + 1, index, value)


def counting_loop(x, y, limit):
    """The two tensors change places on each turn, and the body reads a weight and branches."""
    w = weight(2)

    def body(i, a, b):
        return i + 1, b, paddle.static.nn.cond(i % 2 == 0, lambda: a * w + b, lambda: a)

    start = paddle.full([], 0, "int64")
    return paddle.static.nn.while_loop(lambda i, a, b: i < limit, body, [start, x, y])


def branch(x, flag):
    return paddle.static.nn.cond(flag, lambda: (x * 2, x), lambda: (F.relu(x), x - 1))


def nms(boxes, scores):
    boxes = paddle.concat([boxes, boxes + 1.5], 2)
    return C.multiclass_nms3(boxes, scores, None, 0.7, 12, 9, 0.2, False, 1.0, 1)


IMAGE = real(2, 4, 7, 9)
PIXELS = real(2, 7, 9, 4)
CUBE = real(3, 4, 5)
ROW = real(5)
SIGNED = ints([-7, 7, -7, 7, 6]), ints([2, 2, -2, -2, 3])

CASES = {
    "data": (lambda x, y: x - y, CUBE, ROW),
    "fetch": (lambda x: [F.relu(x), x * 2], CUBE),
    "if/true": (branch, CUBE, np.array(True)),
    "if/false": (branch, CUBE, np.array([False])),
    "while": (counting_loop, real(2), real(2), ints(5)),
    "while/never": (counting_loop, real(2), real(2), ints(0)),
    # Constants.
    "full": (lambda x: x + paddle.full([4, 1], 0.3), CUBE),
    "full/large": (lambda x: x + paddle.full([2], 2**24 + 1, "int64"), ints([1, 2])),
    "full/infinite": (lambda x: paddle.maximum(x, paddle.full([], -np.inf)), ROW),
    "full_int_array": (
        lambda x: x + C.full_int_array([3, 2**30 + 1], paddle.int64, paddle.CPUPlace()),
        ints([1, 2]),
    ),
    "full_like": (lambda x: paddle.full_like(x, 3, "int32"), Dynamic(CUBE)),
    "full_like/scalar": (lambda x: paddle.full_like(x, 3) + x, real()),
    "full_like/large": (lambda x: paddle.full_like(x, 2**24 + 1), ints([1, 2])),
    "full_with_tensor": (lambda n: paddle.full([2, n], 1.5), ints(3)),
    "full_with_tensor/value": (lambda s, v: paddle.full(s, v, "float32"), ints([2, 3]), real(1)),
    "assign_value": (lambda x: x + paddle.assign(np.array([[1.5], [-2]], "float32")), ROW),
    "assign_value/int64": (lambda x: x + paddle.assign(ints([2**24 + 1, -2])), ints([1, 2])),
    "arange": (lambda n: paddle.arange(2, n, 3, "int64"), ints(12)),
    "shape": (lambda x: C.shape(x), Dynamic(CUBE)),
    "shape64": (lambda x: paddle.shape(x), Dynamic(CUBE)),
    # Each element alone.
    "elu": (lambda x: F.elu(x, 0.4), CUBE),
    "gelu": (lambda x: F.gelu(x), CUBE),
    "gelu/tanh": (lambda x: F.gelu(x, True), real(200) / 2),
    "log_softmax": (lambda x: F.log_softmax(x, 1), CUBE * 30),
    "softmax": (lambda x: F.softmax(x, 0), CUBE),
    "mish": (lambda x: F.mish(x), CUBE),
    "leaky_relu": (lambda x: F.leaky_relu(x, 0.3), CUBE),
    "relu6": (lambda x: F.relu6(x), CUBE * 4),
    "softplus": (lambda x: F.softplus(x, 2, 1.5), CUBE),
    "swish": (lambda x: F.swish(x), CUBE),
    "silu": (lambda x: F.silu(x), CUBE),
    "relu": (lambda x: F.relu(x), CUBE),
    "relu/in-place": (lambda x: C.relu_(x + 1), CUBE),
    "sigmoid": (lambda x: F.sigmoid(x), CUBE),
    "thresholded_relu": (lambda x: F.thresholded_relu(x, 0.6), CUBE),
    "pow": (lambda x: paddle.pow(x, 1.7), positive(5)),
    "hardsigmoid": (lambda x: F.hardsigmoid(x, 0.11, 0.4), CUBE * 2),
    "hardswish": (lambda x: F.hardswish(x), CUBE * 2),
    "prelu": (lambda x: F.prelu(x, weight(1)), IMAGE),
    "prelu/channel": (lambda x: F.prelu(x, weight(4)), IMAGE),
    "prelu/last": (lambda x: F.prelu(x, weight(4), "NHWC"), PIXELS),
    "assign": (lambda x: paddle.assign(x), CUBE),
    "cast": (lambda x: [x.cast("int32"), (x - x.floor()).floor().cast("bool")], CUBE),
    "scale": (lambda x: paddle.scale(x, 3, 0.5, bias_after_scale=False), CUBE),
    "scale/integer": (lambda x: paddle.scale(x, 3, -2), ints(7)),
    "scale/tensor": (lambda x, s: paddle.scale(x, s, 1), CUBE, real(1)),
    "clip": (lambda x: paddle.clip(x, -0.5, 1.5), CUBE),
    "clip/tensor": (lambda x, m: paddle.clip(x, -0.5, m), CUBE, positive(1)),
    "dropout": (lambda x: F.dropout(x, 0.3, training=False, mode="downscale_in_infer"), CUBE),
    "dropout/identity": (lambda x: F.dropout(x, 0.3, training=False), CUBE),
    "where": (lambda c, x, y: paddle.where(c, x, y), truth(5), ROW, real(5)),
    "add_n": (lambda x, y: paddle.add_n([x, y, x]), ROW, real(5)),
    "floor_divide": (lambda x, y: x // y, *SIGNED),
    "floor_divide/exact": (lambda x, y: [x // y, x % y], np.arange(1, 200) * 7, np.arange(1, 200)),
    "remainder": (lambda x, y: x % y, *SIGNED),
    "remainder/float": (lambda x, y: x % y, CUBE, ROW),
    "elementwise_pow": (lambda x, y: x**y, positive(2, 5), ROW),
    "logical_not": (lambda x: paddle.logical_not(x), truth(9)),
    # Images.
    "conv2d": (
        lambda x: F.conv2d(x, weight(6, 2, 3, 2), None, [2, 1], [1, 0, 2, 1], [1, 2], 2),
        IMAGE,
    ),
    "conv2d/same": (lambda x: F.conv2d(x, weight(3, 4, 2, 3), stride=2, padding="SAME"), IMAGE),
    "conv2d/last": (
        lambda x: F.conv2d(x, weight(3, 4, 3, 3), padding=[1, 2], data_format="NHWC"),
        PIXELS,
    ),
    "depthwise_conv2d": (lambda x: F.conv2d(x, weight(8, 1, 3, 3), None, 2, [2, 1], 2, 4), IMAGE),
    "conv2d_transpose": (
        lambda x: F.conv2d_transpose(x, weight(4, 3, 3, 2), None, [2, 3], [1, 0], [1, 2], groups=2),
        IMAGE,
    ),
    "conv2d_transpose/size": (
        lambda x: F.conv2d_transpose(x, weight(4, 3, 3, 3), stride=2, output_size=[16, 19]),
        IMAGE,
    ),
    "depthwise_conv2d_transpose": (
        lambda x: F.conv2d_transpose(x, weight(4, 1, 3, 3), stride=2, padding=1, groups=4),
        IMAGE,
    ),
    "pool2d": (lambda x: F.max_pool2d(x, [3, 2], [2, 2], [1, 0], ceil_mode=True), IMAGE),
    "pool2d/average": (lambda x: F.avg_pool2d(x, 3, 2, 1, exclusive=False), IMAGE),
    "pool2d/exclusive": (lambda x: F.avg_pool2d(x, 2, 2, [1, 0], ceil_mode=False), IMAGE),
    "pool2d/ceil": (lambda x: F.avg_pool2d(x, 2, 2, ceil_mode=True), IMAGE),
    "pool2d/same": (lambda x: F.max_pool2d(x, 2, 2, "SAME"), IMAGE),
    "pool2d/adaptive": (lambda x: F.adaptive_avg_pool2d(x, [3, 4]), IMAGE),
    "pool2d/strip": (lambda x: F.adaptive_avg_pool2d(x, [1, 2]), IMAGE),
    "pool2d/last": (lambda x: F.avg_pool2d(x, [2, 3], data_format="NHWC"), PIXELS),
    "nearest_interp": (lambda x: F.interpolate(x, scale_factor=[2.0, 3.0]), Dynamic(IMAGE, 2)),
    "nearest_interp/shrink": (lambda x: F.interpolate(x, [4, 5]), IMAGE),
    "nearest_interp/fraction": (
        lambda x: F.interpolate(x, scale_factor=[0.6, 1.7]),
        Dynamic(IMAGE, 2),
    ),
    "nearest_interp/corners": (
        lambda x: C.nearest_interp(x, None, None, None, "NCHW", -1, 12, 6, [], "nearest", True, 1),
        IMAGE,
    ),
    "nearest_interp/tensor": (
        lambda x, s: F.interpolate(x, s),
        Dynamic(real(1, 1, 26, 14), 2),
        ints([22, 46]),
    ),
    "nearest_interp/list": (
        lambda x, h: F.interpolate(x, [h, 15], data_format="NHWC"),
        PIXELS,
        ints(3),
    ),
    "bilinear_interp": (
        lambda x: F.interpolate(x, [10, 5], mode="bilinear", align_corners=True),
        IMAGE,
    ),
    "bilinear_interp/mode": (
        lambda x: F.interpolate(x, scale_factor=1.5, mode="bilinear", align_mode=1),
        IMAGE,
    ),
    "bilinear_interp/list": (
        lambda x, h: F.interpolate(x, [h, 15], mode="bilinear"),
        IMAGE,
        ints(3),
    ),
    "pad3d": (lambda x: F.pad(x, [1, 2, 0, 3], value=1.5), IMAGE),
    "pad3d/reflect": (lambda x: F.pad(x, [1, 2, 0, 3], "reflect"), IMAGE),
    "pad3d/replicate": (lambda x: F.pad(x, [1, 2, 0, 3], "replicate", data_format="NHWC"), PIXELS),
    "pad3d/tensor": (
        lambda x, p: F.pad(x, p, data_format="NCDHW"),
        real(1, 1, 2, 2, 2),
        ints([1, 0, 0, 2, 1, 1], "int32"),
    ),
    "grid_sample": (
        lambda x, g: F.grid_sample(x, g, align_corners=False),
        IMAGE,
        real(2, 3, 5, 2) / 2,
    ),
    "grid_sample/border": (
        lambda x, g: F.grid_sample(x, g, "nearest", "border"),
        IMAGE,
        real(2, 3, 5, 2) / 2,
    ),
    # Layers.
    "matmul": (lambda x, y: paddle.matmul(x, y, True, False), CUBE, real(4, 2)),
    "matmul/y": (lambda x, y: paddle.matmul(x, y, False, True), real(4, 4), real(4, 4)),
    "matmul/vectors": (lambda x, y: paddle.matmul(x, y), ROW, real(5)),
    "bmm": (lambda x, y: paddle.bmm(x, y), CUBE, real(3, 5, 2)),
    "batch_norm": (lambda x: batch_norm(x, "NCHW"), IMAGE),
    "batch_norm/last": (lambda x: batch_norm(x, "NHWC"), PIXELS),
    "layer_norm": (
        lambda x: F.layer_norm(x, [4, 5], weight=weight(20), bias=weight(20), epsilon=1e-3),
        CUBE / 50,
    ),
    "layer_norm/plain": (lambda x: F.layer_norm(x, [5], epsilon=1e-6), CUBE / 1000),
    "group_norm": (
        lambda x: F.group_norm(x, 2, epsilon=0.5, weight=weight(4), bias=weight(4)),
        IMAGE,
    ),
    "instance_norm": (
        lambda x: F.instance_norm(x, eps=1e-3, weight=weight(4), bias=weight(4)),
        IMAGE / 10,
    ),
    "pixel_shuffle": (lambda x: F.pixel_shuffle(x, 2), IMAGE),
    "pixel_shuffle/last": (lambda x: F.pixel_shuffle(x, 2, "NHWC"), IMAGE.transpose(0, 2, 3, 1)),
    "strided_slice/reversed": (lambda x: x[:, ::-1, -2::-2], CUBE),
    "strided_slice/open": (lambda x: x[:, ::-1, -2::-2], Dynamic(CUBE)),
    "strided_slice/from": (
        lambda x, i: paddle.strided_slice(x, [1, 2], [i, 0], [-99, 4], [-1, 2]),
        CUBE,
        ints([2]),
    ),
    "slice/last": (lambda x: x[:, paddle.full([], -1, "int64")], CUBE),
    "sum/narrow": (lambda x: (x * 3).sum(1, dtype="int32"), CUBE),
    "nearest_interp/same": (lambda x: F.interpolate(x, scale_factor=1.1), real(1, 2, 9, 8)),
    "clip/scalar": (lambda x, low: paddle.clip(x.sum(), low), CUBE, positive(1) + 99),
    "embedding": (lambda x: F.embedding(x, weight(6, 3), padding_idx=2), ints([[0, 2], [5, 1]])),
    "rnn": (lambda x: recurrent("LSTM", x, num_layers=2, direction="bidirect"), real(2, 5, 3)),
    "rnn/lengths": (lambda x, n: recurrent("LSTM", x, n), real(2, 5, 3), ints([5, 3])),
    "rnn/gru": (lambda x: recurrent("GRU", x), real(2, 5, 3)),
    # Layout.
    "reshape": (lambda x: x.reshape([0, -1, 2]), CUBE),
    "reshape/tensor": (lambda x, s: x.reshape(s), CUBE, ints([6, 10])),
    "reshape/list": (lambda x: x.reshape([paddle.shape(x)[2], 2, -1]), Dynamic(CUBE)),
    "transpose": (lambda x: x.transpose([2, 0, 1]), CUBE),
    "flatten": (lambda x: x.flatten(1, 2), IMAGE),
    "squeeze": (lambda x: x.squeeze([0, -1]), real(1, 3, 1, 1)),
    "squeeze/wide": (lambda x: x.squeeze([0, 1]), real(1, 3, 2)),
    "unsqueeze": (lambda x: x.unsqueeze([1, 3]), CUBE),
    "unsqueeze/order": (lambda x: x.unsqueeze([2, 0, 0, -1]), real(2, 3)),
    "concat": (lambda x, y: paddle.concat([x, y, x], -2), CUBE, real(3, 1, 5)),
    "concat/tensor": (lambda x, a: paddle.concat([x, x], a), CUBE, ints([1])),
    "stack": (lambda x, y: paddle.stack([x, y], -1), ROW, real(5)),
    "split": (lambda x: paddle.split(x, [1, -1, 2], 2), CUBE),
    "split_with_num": (lambda x: paddle.split(x, 2, 1), CUBE),
    "unstack": (lambda x: paddle.unstack(x, 1), CUBE),
    "tile": (lambda x: x.tile([2, 1, 3]), real(2, 2)),
    "tile/tensor": (lambda x, n: x.tile([n, 2]), ROW, ints(3)),
    "expand": (lambda x: x.expand([2, -1, 3]), real(4, 1)),
    "expand/tensor": (lambda x, s: x.expand(s), real(4, 1), ints([4, 3])),
    "flip": (lambda x: x.flip([0, -1]), CUBE),
    "roll": (lambda x: x.roll([1, -2], [0, 2]), CUBE),
    "roll/tensor": (lambda x: paddle.fft.fftshift(x), Dynamic(CUBE)),
    "tril": (lambda x: paddle.tril(x, 1), CUBE[0]),
    "tril/batch": (lambda x: paddle.tril(x, 1), CUBE),
    "triu": (lambda x: paddle.triu(x, -1), CUBE[0]),
    # Indexing.
    "slice": (lambda x: x[1:, 2, :-1], CUBE),
    "slice/open": (lambda x: paddle.slice(x, [2], [-3], [2**63 - 1]), CUBE),
    "slice/scalar": (lambda x: x[3], ROW),
    "slice/tensor": (
        lambda x, a, b: paddle.slice(x, [1, 2], [a, 1], [4, b]),
        CUBE,
        ints(1),
        ints(-1),
    ),
    "strided_slice": (lambda x: x[::2, :, 3:0:-2], CUBE),
    "gather": (lambda x, i: paddle.gather(x, i, 2), CUBE, ints([4, 0])),
    "gather/from the end": (lambda x, i: paddle.gather(x, i, -1), CUBE, ints([4, 0])),
    "gather/scalar": (lambda x, i: paddle.gather(x, i, 1), CUBE, ints(2)),
    "index_select": (lambda x, i: paddle.index_select(x, i, 1), CUBE, ints([3, 0])),
    "gather_nd": (lambda x, i: paddle.gather_nd(x, i), CUBE, ints([[0, 3], [2, 1]])),
    "one_hot": (lambda x: F.one_hot(x, 5), ints([[4], [0]])),
    "set_value": (lambda x: assigned(x, (slice(1, 3), 2), 1.5), CUBE),
    "set_value/past-the-end": (lambda x: assigned(x, (slice(None), slice(-3, 99, 2)), 1.5), CUBE),
    "set_value_with_tensor": (
        lambda x, i, v: assigned(x, (slice(None), i), v),
        CUBE,
        ints(2),
        real(3, 5),
    ),
    "set_value_with_tensor/negative": (
        lambda x, i, v: assigned(x, (slice(None), i), v),
        CUBE,
        ints(-2),
        real(3, 5),
    ),
    "bicubic_interp": (lambda x: F.interpolate(x, [9, 5], mode="bicubic"), IMAGE),
    "bitwise_not": (lambda x: ~x, truth(9)),
    "channel_shuffle": (lambda x: F.channel_shuffle(x, 2), IMAGE),
    "hardtanh": (lambda x: F.hardtanh(x, -0.5, 2), CUBE),
    "linear_v2": (lambda x: C.linear_v2(x, weight(5, 2), weight(2), False), CUBE),
    "round": (lambda x: paddle.round(x), np.array([-2.5, -0.6, 0.5, 1.5, 2.2], "float32")),
    "share_data": (lambda x: (x + 1).detach() * 2, CUBE),
    # Reductions.
    "sum": (lambda x: x.sum([0, 2], keepdim=True), CUBE),
    "sum/bool": (lambda x: x.sum(), truth(9)),
    "mean": (lambda x: [x.mean(-1), x.mean()], CUBE),
    "max": (lambda x: x.max(1, keepdim=True), CUBE),
    "min": (lambda x: x.min([0, 1]), CUBE),
    "prod": (lambda x: x.prod(1), CUBE),
    "all": (lambda x: [x.all(1, keepdim=True), x.all()], truth(9, 2)),
    "any": (lambda x: x.any(-1), truth(9, 2)),
    "argmax": (lambda x: [x.argmax(1, keepdim=True, dtype="int32"), x.argmax()], CUBE),
    "argmin": (lambda x: [x.argmin(-1), x.argmin(keepdim=True)], CUBE),
    "topk": (lambda x: paddle.topk(x, 2, 1, largest=False), CUBE),
    "topk/tensor": (lambda x, k: paddle.topk(x, k), CUBE, ints([3])),
    "cumsum": (lambda x: [x.cumsum(1), x.cumsum(), C.cumsum(x, 2, False, True, True)], CUBE),
    # Detection.
    "multiclass_nms3": (nms, real(2, 20, 2), positive(2, 3, 20) / 2),
    "prior_box": (
        lambda x, image: paddle.vision.ops.prior_box(x, image, [3.0], [5.0], [2.0], flip=True),
        real(1, 2, 3, 4),
        IMAGE,
    ),
    "box_coder": (
        lambda priors, x: paddle.vision.ops.box_coder(
            priors.cumsum(1), [0.1, 0.1, 0.2, 0.2], x, "decode_center_size", False
        ),
        positive(5, 4),
        real(2, 5, 4),
    ),
    "yolo_box": (
        lambda x, s: paddle.vision.ops.yolo_box(
            x, s, [4, 6, 9, 5], 2, 0.3, 8, False, scale_x_y=1.2
        ),
        real(1, 14, 3, 3) / 2,
        ints([[30, 50]], "int32"),
    ),
}


def listing(x, count):
    """A list that grows in a loop, and is then read in each way."""
    parts = paddle.tensor.create_array("float32")
    paddle.tensor.array_write(x, paddle.tensor.array_length(parts), parts)

    def body(i):
        paddle.tensor.array_write(x * i.astype("float32"), paddle.tensor.array_length(parts), parts)
        return [i + 1]

    paddle.static.nn.while_loop(lambda i: i < count, body, [paddle.full([], 0, "int64")])
    first = paddle.tensor.array_read(parts, paddle.full([1], 0, "int64"))
    joined = paddle.tensor.manipulation.tensor_array_to_tensor(parts, 0)[0]
    return joined, first * 2, C.slice_array_dense(parts, [1]) * 2


def unpooled(x, sides):
    pool, unpool = (getattr(F, f"max_{name}{sides}d") for name in ("pool", "unpool"))
    return unpool(*pool(x, 2, return_mask=True), 2, output_size=x.shape[2:])


def proposals(scores, deltas, near):
    anchors, size = paddle.concat([near, near + 20], -1), paddle.full([1, 2], 50.0)
    options = {"pre_nms_top_n": 9, "post_nms_top_n": 4, "return_rois_num": True}
    return V.generate_proposals(scores, deltas, size, anchors, anchors * 0 + 1, **options)


def distributed(regions, counts):
    levels, order, numbers = V.distribute_fpn_proposals(regions, 2, 3, 3, 8, rois_num=counts)
    return [*levels, order, *numbers]


def quantised(op, x, axis, only_observes=False):
    scale, state = weight(4 if axis >= 0 else 1, low=0.5), (weight(1), weight(1))
    return op(x, scale, scale * 0, *state, axis, 8, -128, 127, 0, True, only_observes)[0]


def shifts(name):
    def function(x, y):
        shift, narrow = getattr(paddle, name), [z.astype("uint8") for z in (x, y)]
        return [shift(x, y), shift(x + 1, y, is_arithmetic=False), shift(*narrow).astype("int32")]

    return function, ints([[5], [-77], [120]], "int32"), ints([0, 1, 4, 7, 9], "int32")


def fractional(pool, x):
    return [*pool(x, 3, random_u=0.3, return_mask=True), pool(x, 2, 2, random_u=0.8)]


VOLUME, MATRIX, WHOLE = real(2, 3, 4, 5, 6), real(4, 4), ints([[1, 0, 3], [2, 2, 0]])
REGIONS = np.array([[1, 1, 5, 4], [0, 2, 12, 9], [3, 0, 6, 6]], "float32"), ints([1, 2], "int32")
PLACES = ints([[0, 3, 1, 1], [2, 0, 0, 3]])

CASES |= {
    **dict.fromkeys(
        ["create_array", "array_write", "array_read", "array_length", "array_to_tensor"],
        (listing, MATRIX, ints(2)),
    ),
    "slice_array_dense": (listing, MATRIX, ints(1)),
    # Functions and tests.
    "acosh": (lambda x: paddle.acosh(x + 1), positive(9)),
    "logit": (lambda x: paddle.logit(x / 2, 0.3), positive(9)),
    "logsigmoid": (lambda x: F.log_sigmoid(x), CUBE),
    "softsign": (lambda x: F.softsign(x), CUBE),
    "tanh_shrink": (lambda x: F.tanhshrink(x), CUBE),
    "softshrink": (lambda x: F.softshrink(x, 1.5), CUBE),
    "hardshrink": (lambda x: F.hardshrink(x.round(), 1.0), CUBE),
    "celu": (lambda x: F.celu(x, 0.5), CUBE),
    "selu": (lambda x: F.selu(x, 1.5, 0.5), CUBE),
    "stanh": (lambda x: paddle.stanh(x, 0.5, 2.0), CUBE),
    "conj": (lambda x: paddle.conj(x), CUBE),
    # Complex numbers and signals.
    "complex": (lambda x, y: (paddle.complex(x, y) / paddle.complex(y, y) + x).imag(), CUBE, ROW),
    "as_complex": (lambda x: paddle.angle(paddle.as_complex(x).conj()), real(3, 4, 2)),
    "as_real": (rotated, real(2, 3, 8), real(3, 4)),
    "real": (lambda x, y: paddle.exp(paddle.complex(x, y)[:, 1:]).real(), CUBE, ROW),
    "imag": (lambda x: paddle.fft.ihfft(x).imag(), CUBE),
    "fft_r2c": (lambda x: paddle.fft.rfft(x, axis=1).abs().mean(0), real(2, 96, 3)),
    "fft_c2c": (
        lambda x: paddle.as_real(paddle.fft.ifft2(paddle.fft.fftshift(paddle.fft.fft(x, 7)))),
        CUBE,
    ),
    "fft_c2r": (
        lambda x: paddle.fft.irfft2(paddle.fft.rfft2(x, norm="ortho") * 2, s=[4, 7]),
        real(2, 4, 7),
    ),
    "frame": (lambda x: paddle.signal.stft(x, 32, 8).abs() ** 2, Dynamic(real(2, 100))),
    "overlap_add": (lambda x: paddle.signal.overlap_add(x, 2), Dynamic(real(2, 5, 4))),
    "rrelu": (lambda x: F.rrelu(x, 0.1, 0.3, training=False), CUBE),
    "label_smooth": (lambda x: F.label_smooth(x, epsilon=0.2), CUBE),
    "swiglu": (lambda x: [C.swiglu(x, None), C.swiglu(x, x + 1)], MATRIX),
    "lerp": (lambda x, y: paddle.lerp(x, y, 0.3), CUBE, ROW),
    "isnan": (lambda x: paddle.isnan(x.sqrt()), CUBE),
    "isnan/given": (lambda x: paddle.isnan(x), np.array([np.nan, 1, np.inf] * 7, "float32")),
    "isinf": (lambda x: paddle.isinf(1 / x.floor()), CUBE),
    "isfinite": (lambda x: paddle.isfinite(x.floor().log()), CUBE),
    "is_empty": (lambda x: paddle.is_empty(x), Dynamic(CUBE)),
    "isclose": (lambda x: paddle.isclose(x, x.round(), 0.1, 0.05), CUBE),
    "allclose": (lambda x: [paddle.allclose(x, x + 1e-3, atol=gap) for gap in (0.0, 0.1)], CUBE),
    "equal_all": (lambda x: [paddle.equal_all(x, x * one) for one in (1, 2)], WHOLE),
    # Making and picking.
    "eye": (lambda x: x @ paddle.eye(4, 6), MATRIX),
    "linspace": (
        lambda x: x + paddle.linspace(-1, 2, paddle.shape(x)[0].astype("int32")),
        Dynamic(ROW),
    ),
    "numel": (lambda x: x.numel(), Dynamic(CUBE)),
    "sequence_mask": (lambda x: [F.sequence_mask(x), F.sequence_mask(x, 5, "float32")], WHOLE),
    "empty": (lambda x: x + paddle.zeros_like(paddle.empty(paddle.shape(x))), Dynamic(CUBE)),
    "full_batch_size_like": (
        lambda x: C.full_batch_size_like(x, [-1, 2], paddle.float32, 1.5, 0, 0, paddle.CPUPlace()),
        Dynamic(CUBE),
    ),
    "take_along_axis": (lambda x, i: paddle.take_along_axis(x, i, 0), MATRIX, PLACES),
    "put_along_axis": (lambda x, i: paddle.put_along_axis(x, i, 2.5, 0, "add"), MATRIX, PLACES),
    "index_sample": (lambda x, i: paddle.index_sample(x[:2], i), MATRIX, PLACES),
    "index_put": (lambda x, i: paddle.index_put(x, (i[0], i[1]), x[0], True), MATRIX, PLACES),
    "index_put/mask": (lambda x: paddle.index_put(x, (x > 0,), x[0, :1]), MATRIX),
    "index_add": (lambda x, i: paddle.index_add(x, i[0], 1, x * 2), MATRIX, PLACES),
    "scatter": (lambda x, i: paddle.scatter(x, i[0], x * 2), MATRIX, PLACES),
    "scatter/adding": (lambda x, i: paddle.scatter(x, i[0], x * 2, False), MATRIX, PLACES),
    "scatter_nd_add": (lambda x, i: paddle.scatter_nd_add(x, i.T, x[0]), MATRIX, PLACES),
    "nonzero": (lambda x: paddle.nonzero(x > 0), CUBE),
    "masked_select": (lambda x: paddle.masked_select(x, x > 0), CUBE),
    "masked_fill": (lambda x: paddle.masked_fill(x, x[0] > 0, -1e9), CUBE),
    "repeat_interleave": (lambda x: paddle.repeat_interleave(x, 2, 1), Dynamic(CUBE)),
    "repeat_interleave_with_tensor_index": (
        lambda x, i: x.repeat_interleave(i[0], 1),
        MATRIX,
        PLACES,
    ),
    # Ordering and arranging.
    "argsort": (lambda x: [x.argsort(1, descending=True), x.sort()], Dynamic(CUBE)),
    "kthvalue": (lambda x: paddle.kthvalue(x, 2, 1), CUBE),
    "searchsorted": (lambda x, y: paddle.searchsorted(x.cumsum(), y), positive(5), CUBE),
    "cumprod": (lambda x: paddle.cumprod(x, 2), Dynamic(CUBE)),
    "logcumsumexp": (lambda x: paddle.logcumsumexp(x, 1), CUBE),
    "cummax": (lambda x: paddle.cummax(x, 1), CUBE),
    "cummin": (lambda x: paddle.cummin(x, -1), CUBE),
    "unique": (lambda x: [paddle.unique(x), *paddle.unique(x, return_counts=True)], WHOLE),
    "meshgrid": (lambda x, y: paddle.meshgrid(x, y), Dynamic(ROW), real(2)),
    "broadcast_tensors": (lambda x, y: paddle.broadcast_tensors([x, y]), real(4, 1), ROW),
    "expand_as": (lambda x, y: x.expand_as(y), ROW, Dynamic(CUBE, 0)),
    "unbind": (lambda x: paddle.unbind(x, 1), CUBE),
    "reverse": (lambda x: C.reverse(x, [0, 2]), CUBE),
    "pad": (lambda x: F.pad(x, [1, 0, 2, 1], value=1.5), MATRIX),
    "crop": (lambda x: paddle.crop(x, [2, -1, 3], [1, 1, 2]), CUBE),
    "diagonal": (lambda x: paddle.diagonal(x, -1, 2, 0), CUBE),
    "trace": (lambda x: paddle.trace(x, 1, 1, 2), CUBE),
    "diag": (lambda x, y: [paddle.diag(x, -1, 2.0), paddle.diag(y, 1)], ROW, MATRIX),
    "diag_embed": (lambda x: paddle.diag_embed(x, 1, 0, 2), MATRIX),
    "pixel_unshuffle": (lambda x: F.pixel_unshuffle(x, 2), real(2, 3, 4, 6)),
    "temporal_shift": (lambda x: F.temporal_shift(x, 2), IMAGE),
    # Algebra and norms.
    "einsum": (
        lambda x, y: paddle.einsum("bqc,bchw->bqhw", x, y),
        real(2, 3, 4),
        Dynamic(IMAGE, 2),
    ),
    "inverse": (lambda x: paddle.inverse(x + 9 * paddle.eye(4).flip(0)), MATRIX),
    "dot": (lambda x: paddle.dot(x, x + 1), MATRIX),
    "mv": (lambda x: paddle.mv(x, x[0]), MATRIX),
    "addmm": (lambda x: paddle.addmm(x, x, x + 1, 0.5, 2.0), MATRIX),
    "baddbmm": (lambda x: paddle.baddbmm(x, x, x + 1, 0.5, 2.0), real(2, 3, 3)),
    "kron": (lambda x, y: paddle.kron(x, y), MATRIX, ROW),
    "cross": (lambda x: paddle.cross(x, x * x), CUBE),
    "bilinear": (lambda x: F.bilinear(x, x * 2, weight(3, 4, 4), weight(1, 3)), MATRIX),
    "affine_grid": (lambda x: F.affine_grid(x, [2, 1, 3, 4], False), real(2, 2, 3)),
    "amax": (lambda x: [x.amax([0, 2]), x.amax()], CUBE),
    "amin": (lambda x: x.amin(1, keepdim=True), CUBE),
    "mean_all": (lambda x: C.mean_all(x), CUBE),
    "logsumexp": (lambda x: [x.logsumexp(1), x.logsumexp()], CUBE),
    "p_norm": (lambda x: [F.normalize(x), paddle.linalg.vector_norm(x, float("inf"), 2)], CUBE),
    "dist": (lambda x, y: paddle.dist(x, y, 3), CUBE, ROW),
    "norm": (lambda x: C.norm(x, 1, 1e-6, True)[0], CUBE),
    "maxout": (lambda x: F.maxout(x, 2), IMAGE),
    # Windows and regions.
    "conv3d": (lambda x: F.conv3d(x, weight(2, 3, 2, 3, 1), None, [2, 1, 2], 1), VOLUME),
    "print": (lambda x: paddle.static.Print(x + 1, first_n=1) * 2, VOLUME),
    "conv3d_transpose": (lambda x: F.conv3d_transpose(x, weight(3, 2, 2, 3, 1), stride=2), VOLUME),
    "pool3d": (lambda x: [F.max_pool3d(x, 2), F.adaptive_avg_pool3d(x, [2, 2, 3])], VOLUME),
    "max_pool2d_with_index": (
        lambda x: F.max_pool2d(x, 3, 2, 1, return_mask=True),
        Dynamic(IMAGE, 2),
    ),
    "max_pool2d_with_index/adaptive": (
        lambda x: F.adaptive_max_pool2d(x, [3, 1]),
        Dynamic(IMAGE, 2),
    ),
    "max_pool3d_with_index": (lambda x: F.adaptive_max_pool3d(x, 2, True), VOLUME),
    "unpool": (lambda x: unpooled(x, 2), IMAGE),
    "unpool3d": (lambda x: unpooled(x, 3), VOLUME),
    "lp_pool2d": (lambda x: F.lp_pool2d(x, 2, 3, 2), IMAGE),
    "unfold": (lambda x: F.unfold(x, [3, 2], 2, [1, 0], [1, 2]), Dynamic(IMAGE, 2)),
    "fold": (lambda x: F.fold(x, [4, 5], 2), real(2, 8, 12)),
    "linear_interp": (lambda x: F.interpolate(x, [9], mode="linear", data_format="NCW"), CUBE),
    "trilinear_interp": (lambda x: F.interpolate(x, scale_factor=2, mode="trilinear"), VOLUME),
    "deformable_conv": (
        lambda x, offset, mask: V.deform_conv2d(
            x, offset, weight(2, 4, 3, 3), padding=1, mask=mask
        ),
        IMAGE,
        real(2, 18, 7, 9),
        positive(2, 9, 7, 9),
    ),
    "roi_align": (lambda x, boxes, counts: V.roi_align(x, boxes, counts, 2, 0.5), IMAGE, *REGIONS),
    "distribute_fpn_proposals": (distributed, *REGIONS),
    "generate_proposals": (
        proposals,
        positive(1, 2, 2, 3),
        real(1, 8, 2, 3) / 9,
        positive(2, 3, 2, 2) * 15,
    ),
    "nms": (lambda x: V.nms(x, 0.05), REGIONS[0]),
    "matrix_nms": (
        lambda x, s: V.matrix_nms(paddle.concat([x, x + 1.5], 2), s, 0.3, 0.2, 9, 6)[:2],
        real(2, 20, 2),
        positive(2, 3, 20) / 2,
    ),
    "viterbi_decode": (
        lambda x, n: paddle.text.viterbi_decode(x, weight(5, 5), n),
        CUBE,
        ints([4, 2, 3]),
    ),
}

SPECIAL = np.array([-6.3, -2.5, -0.4, 1e-3, 0.5, 1, 1.46, 2, 3.7, 8], "float32")
RUNS = ints([[1, 1, 2], [1, 1, 2], [2, 3, 3]])

SHAPES_AND_BOUNDS = np.float32(
    np.meshgrid([0, 0.01, 0.5, 1, 3, 25], [0, 1e-9, 0.3, 1, 2.9, 20, 31])
)
CASES |= {
    # Special functions.
    "erfinv": (lambda x: paddle.erfinv(x), np.array([-0.9999, -0.5, 0, 0.01, 0.99, 0.998], "f4")),
    "i0e": (lambda x: [paddle.i0e(x), paddle.i0e(x * 12)], SPECIAL),
    "i1e": (lambda x: [paddle.i1e(x), paddle.i1e(x * 12)], SPECIAL),
    "gammaincc": (lambda x: C.gammaincc(x[0], x[1]), SHAPES_AND_BOUNDS),
    "polygamma": (lambda x: paddle.polygamma(x, 2), positive(9)),
    "nextafter": (lambda x: paddle.nextafter(x, x * 2) - x, CUBE),
    **{name: shifts(name) for name in ("bitwise_left_shift", "bitwise_right_shift")},
    "increment": (lambda x: C.increment(x, 1.5), real(1)),
    # Counting and statistics.
    "bincount": (
        lambda i, x: [paddle.bincount(i[0]), paddle.bincount(i[1], x[0], 6)],
        PLACES,
        MATRIX,
    ),
    "histogram": (
        lambda x: [x.histogram(5), x.histogram(4, -1.5, 2, x.abs(), density=True)],
        Dynamic(CUBE),
    ),
    "mode": (lambda x: paddle.mode(x, 1), RUNS),
    "unique_consecutive": (
        lambda x: [*x.unique_consecutive(True, True), x.unique_consecutive(axis=0)],
        RUNS,
    ),
    "median": (lambda x: [x.median(), *x.median(1, True, "min")], Dynamic(CUBE)),
    "nanmedian": (
        lambda x: [x.log().nanmedian([0, 2]), x.log().nanmedian(keepdim=True, mode="min")],
        CUBE,
    ),
    "frobenius_norm": (lambda x: paddle.linalg.norm(x, "fro", [0, 2]), CUBE),
    "renorm": (lambda x: paddle.renorm(x, 3.0, 1, 5.0), CUBE),
    "spectral_norm": (lambda x: paddle.nn.SpectralNorm(x.shape, 1, 2)(x), CUBE),
    "reduce_as": (lambda x, y: paddle.reduce_as(x, y), CUBE, real(4, 1)),
    "kldiv_loss": (lambda x: [F.kl_div(x, x.sin()), F.kl_div(x, x / 2, "none", True)], MATRIX),
    "bce_loss": (
        lambda x: F.binary_cross_entropy(x.clip(0, 1), x.sin().abs(), None, "none"),
        MATRIX,
    ),
    "sigmoid_cross_entropy_with_logits": (lambda x: F.sigmoid_focal_loss(x, x.sin().abs()), MATRIX),
    "huber_loss": (lambda x: F.smooth_l1_loss(x, x.sin(), "none", 0.7), MATRIX),
    "log_loss": (lambda x: F.log_loss(F.sigmoid(x), x.sin().abs(), 1e-3), real(5, 1)),
    "nll_loss": (
        lambda x, i, w: [F.nll_loss(x, i, w, 1), F.nll_loss(x, i, reduction="none")],
        real(4, 3),
        ints([2, 1, 0, 2]),
        positive(3),
    ),
    # The second sample has too few frames for its repeats, and the third has no labels.
    "warpctc": (
        lambda *given: F.ctc_loss(*given, blank=1, reduction="none"),
        real(6, 4, 5),
        Dynamic(ints([[2, 2, 4], [3, 3, 3], [9, 9, 9], [0, 4, -1]], "int32")),
        Dynamic(ints([6, 4, 3, 5])),
        Dynamic(ints([3, 3, 0, 2])),
    ),
    # Its chances go below the least float32, and one label is the blank.
    "warpctc/sure": (
        lambda *given: F.ctc_loss(*given, reduction="none"),
        real(6, 2, 4) * 20,
        ints([[2, 1], [3, 0]], "int32"),
        ints([6, 5]),
        ints([2, 2]),
    ),
    "warprnnt/masked": (
        lambda x, *rest: F.rnnt_loss(x, *rest, reduction="none"),
        np.where(
            np.eye(4, 3, -2)[None, :, :, None] * np.arange(5), -1e9, -positive(2, 4, 3, 5)
        ).astype("float32"),
        ints([[1, 2], [4, 3]], "int32"),
        ints([4, 4], "int32"),
        ints([2, 2], "int32"),
    ),
    "warprnnt": (
        lambda x, *rest: F.rnnt_loss(F.log_softmax(x), *rest, 1, 0.25, "none"),
        real(3, 4, 4, 5),
        ints([[2, 2, 4], [3, 0, 0], [0, 0, 0]], "int32"),
        ints([4, 2, 3], "int32"),
        ints([3, 2, 0], "int32"),
    ),
    "hsigmoid_loss": (
        lambda x, i: F.hsigmoid_loss(x, i, 6, weight(5, 3) * 9, weight(5, 1)),
        Dynamic(real(6, 3) * 2),
        Dynamic(ints([[5], [0], [3], [1], [4], [2]])),
    ),
    "hsigmoid_loss/paths": (
        lambda x, i, *paths: F.hsigmoid_loss(x, i, 4, weight(4, 3), None, *paths),
        real(3, 3),
        ints([[0], [1], [2]]),
        ints([[0, 2, 3], [1, -1, 2], [3, 0, -1]]),
        ints([[1, 0, 1], [0, 1, 1], [1, 1, -1]]),
    ),
    # Two boxes share a cell and an anchor, one is another layer's, and one is padding.
    "yolo_loss": (
        lambda x, boxes, i, scores: [
            V.yolo_loss(
                x, boxes, i, [4, 6, 9, 8, 20, 16], [2, 1], 3, 0.3, 8, scores, scale_x_y=1.2
            ),
            V.yolo_loss(
                x, boxes, i, [4, 6, 9, 8, 20, 16], [0, 1], 3, 0.5, 8, use_label_smooth=False
            ),
        ],
        real(2, 16, 3, 3) / 2,
        np.float32(
            [
                [[0.5, 0.4, 0.4, 0.3], [0.55, 0.45, 0.35, 0.3], [-0.01, 0.9, 0.15, 0.2]],
                [[0.7, 0.2, 0.8, 0.7], [0, 0, 0, 0], [0.3, 0.8, 0.3, 0.4]],
            ]
        ),
        ints([[0, 2, 1], [1, 0, 2]], "int32"),
        positive(2, 3) / 2,
    ),
    "cross_entropy_with_softmax": (
        lambda x, i: C.cross_entropy_with_softmax(x, i[:1].T, False, True, True, 3, -1),
        MATRIX,
        PLACES,
    ),
    # Making and picking.
    "logspace": (lambda x: x + paddle.logspace(-1, 2, 5, 3.0), ROW),
    "range_v2": (lambda x: x + paddle.range(1, 3, 0.5), ROW),
    "tril_indices": (lambda x: x + paddle.tril_indices(5, 3, -1), ints([1])),
    "triu_indices": (lambda x: x + paddle.triu_indices(3, 4, 1), ints([1])),
    "multiplex": (
        lambda x, i: paddle.multiplex([x, -x], i),
        MATRIX,
        ints([[1], [0], [0], [1]], "int32"),
    ),
    "shard_index": (lambda x: paddle.shard_index(x, 9, 2, 1), ints([[1], [5], [8], [4]])),
    "fill_diagonal_tensor": (lambda x, y: x.diagonal_scatter(y, 1, 2, 0), CUBE, real(4, 2)),
    "gather_tree": (
        lambda x, parents: F.gather_tree(x, parents),
        Dynamic(RANDOM.integers(0, 99, (5, 2, 3))),
        Dynamic(RANDOM.integers(0, 3, (5, 2, 3))),
    ),
    # Windows and regions.
    "linear_interp/one": (
        lambda x: [
            F.interpolate(x, *how, "linear", data_format="NCW")
            for how in (([1], None), (None, 0.25))
        ],
        Dynamic(CUBE),
    ),
    "fractional_max_pool2d": (lambda x: fractional(F.fractional_max_pool2d, x), Dynamic(IMAGE, 2)),
    "fractional_max_pool3d": (lambda x: fractional(F.fractional_max_pool3d, x), VOLUME),
    "roi_pool": (lambda x, boxes, counts: V.roi_pool(x, boxes, counts, 2, 0.5), IMAGE, *REGIONS),
    "psroi_pool": (lambda x, boxes, n: V.psroi_pool(x, boxes, n, (2, 1), 0.5), IMAGE, *REGIONS),
    "anchor_generator": (
        lambda x: C.anchor_generator(x, [8.0, 20.0], [0.5, 2.0], [0.1] * 4, [4.0, 6.0], 0.5),
        IMAGE,
    ),
    # Quantised and fused.
    "quantize_linear": (lambda x: quantised(C.quantize_linear, x / 4, -1), MATRIX),
    "dequantize_linear": (lambda x: quantised(C.dequantize_linear, x, 1, True), MATRIX),
    "fused_softmax_mask": (lambda x: C.fused_softmax_mask(x, x[:, :1] * 2), IMAGE),
}
# These cases hold tensor arrays.
ARRAYS = {"create_array", "array_write", "array_read", "array_length", "array_to_tensor"}
ARRAYS |= {"slice_array_dense"}


def calling(name):
    return lambda *inputs: getattr(paddle, name)(*inputs)


for op in ("abs", "ceil", "cos", "erf", "exp", "floor", "sign", "sin", "square", "tanh"):
    CASES[op] = (calling(op), CUBE)
for op in ("tan", "atan", "sinh", "cosh", "asinh", "expm1", "trunc"):
    CASES[op] = (calling(op), ROW)
for op in ("lgamma", "gammaln", "digamma", "i0", "i1", "angle"):
    CASES[op] = (calling(op), SPECIAL)
for op in ("asin", "acos", "atanh"):
    CASES[op] = (calling(op), positive(9) - 1.25)
for op in ("atan2", "fmax", "fmin", "heaviside", "copysign"):
    CASES[op] = (calling(op), real(5), ROW)
for op in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    CASES[op] = (calling(op), np.array([[True], [False]]), np.array([True, False]))
for op in ("log1p", "log2", "log10", "log", "reciprocal", "rsqrt", "sqrt"):
    CASES[op] = (calling(op), positive(9))
for op in ("add", "subtract", "multiply", "divide", "maximum", "minimum"):
    CASES[op] = (calling(op), real(4, 1), CUBE)
for op in ("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"):
    CASES[op] = (calling(op), ints([[1], [2], [3]]), ints([2, 3]))
for op in ("logical_and", "logical_or", "logical_xor"):
    CASES[op] = (calling(op), np.array([[True], [False]]), np.array([True, False]))


ODDS = np.tile(np.array([1, 0, 3], "float32"), (20000, 1))
# Only Paddle runs these, and the second only on a GPU.
FILE_CASES = {
    "read_file": (lambda x: V.read_file("picture.jpg").astype("float32") + x, np.float32([0])),
    "decode_jpeg": (lambda x: V.decode_jpeg(x, "rgb"), np.uint8([255, 216])),
}
# Paddle cannot say what these should give.
RANDOM_CASES = {
    "gaussian": (lambda x: paddle.normal(3.0, 2.0, paddle.shape(x)), Dynamic(real(100, 200))),
    "uniform": (lambda x: paddle.uniform(paddle.shape(x), min=2, max=5), Dynamic(real(100, 200))),
    "randint": (lambda x: paddle.randint(-2, 3, paddle.shape(x)), Dynamic(real(100, 200))),
    "randperm": (lambda x: x * 0 + paddle.randperm(200, "float32"), real(100, 200)),
    "bernoulli": (lambda x: paddle.bernoulli(x), Dynamic(np.full((100, 200), 0.2, "float32"))),
    "poisson": (lambda x: paddle.poisson(x), Dynamic(np.full((100, 200), 2.25, "float32"))),
    "binomial": (
        lambda x: paddle.binomial(x, x * 0.05),
        Dynamic(np.full((100, 200), 4, "float32")),
    ),
    "binomial/two": (
        lambda x: paddle.binomial(x, x * 0.125) - paddle.binomial(x + 0, x / 8),
        np.full((100, 200), 4, "float32"),
    ),
    "standard_gamma": (lambda x: paddle.standard_gamma(x), np.full((100, 200), 4, "float32")),
    "standard_gamma/small": (
        lambda x: paddle.standard_gamma(x) ** 0.25,
        Dynamic(np.full((100, 200), 0.25, "float32")),
    ),
    "class_center_sample": (
        lambda x: F.class_center_sample(x, 1000, 500),
        Dynamic(ints([9, 3, 700, 3])),
    ),
    "multinomial": (lambda x: paddle.multinomial(x, 200, True), Dynamic(ODDS[:100])),
    "multinomial/without": (lambda x: paddle.multinomial(x, 2)[:, 1].reshape([100, 200]), ODDS),
    "gumbel_softmax": (
        lambda x: F.gumbel_softmax(x.log(), 0.5, hard=True)[:, 2].reshape([100, 200]),
        ODDS,
    ),
}


def feed_of(name):
    inputs = (CASES | RANDOM_CASES | FILE_CASES)[name][1:]
    return {f"x{i}": getattr(given, "array", given) for i, given in enumerate(inputs)}


def export(name, prefix):
    paddle.enable_static()
    paddle.seed(0)
    function, *inputs = (CASES | RANDOM_CASES | FILE_CASES)[name]
    values = [
        paddle.static.data(n, list(given.shape), str(array.dtype))
        for (n, array), given in zip(feed_of(name).items(), inputs, strict=True)
    ]
    outputs = function(*values)
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    paddle.static.save_inference_model(prefix, values, outputs, executor)
