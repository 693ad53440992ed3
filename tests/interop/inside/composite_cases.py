"""Op cases for src/ops/composites, and for tensor arrays. See op_cases.py."""

import contextlib

import numpy as np

from interop.inside.op_inputs import (
    CUBE,
    IMAGE,
    RANDOM,
    ROW,
    SPECIAL,
    Dynamic,
    ints,
    positive,
    real,
    weight,
)

with contextlib.suppress(ImportError):
    import paddle
    from paddle import _C_ops as C
    from paddle.nn import functional as F
    from paddle.vision import ops as V


def rotated(x, angles):
    turns = paddle.polar(paddle.ones_like(angles), angles).unsqueeze(0)
    return paddle.as_real(paddle.as_complex(x.reshape([0, 0, -1, 2])) * turns).flatten(2)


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

CASES = {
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
