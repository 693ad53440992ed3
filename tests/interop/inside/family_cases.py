"""Op cases for src/ops/families, and for control flow. See op_cases.py."""

import contextlib

import numpy as np

from interop.inside.op_inputs import (
    CUBE,
    IMAGE,
    PIXELS,
    ROW,
    Dynamic,
    ints,
    positive,
    real,
    truth,
    weight,
)

with contextlib.suppress(ImportError):
    import paddle
    from paddle import _C_ops as C
    from paddle.nn import functional as F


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
