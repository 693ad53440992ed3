"""For `survey`: the calls whose arguments cannot be guessed. Each takes the function or layer."""

import paddle
import paddle.incubate.nn.functional


def real(*shape, dtype="float32"):
    return paddle.static.data(paddle.utils.unique_name.generate("x"), list(shape), dtype)


def whole(*shape):
    return real(*shape, dtype="int64")


def square():
    return real(4, 4)


def image():
    return real(1, 4, 4, 4)


def regions():
    return image(), square(), real(1, dtype="int32")


def complex_numbers():
    return real(4, 4, dtype="complex64")


def layer(made, *inputs):
    made.eval()
    return made(*inputs)


def unpooling(sides):
    shape = [4] * (2 + sides)
    return lambda kind: kind(2)(real(*shape), real(*shape, dtype="int32"))


def attending(kind, count):
    return layer(kind(4, 2, 8), *(real(1, 3, 4) for _ in range(count)))


def stacked(kind, one):
    return lambda *sizes: kind(one(*sizes), 2)


TENSOR_FUNCTIONS = {
    **dict.fromkeys(["as_complex", "view_as_complex"], lambda f: f(real(4, 2))),
    **dict.fromkeys(["as_real", "view_as_real", "real", "imag"], lambda f: f(complex_numbers())),
    **dict.fromkeys(["complex", "polar", "isin"], lambda f: f(square(), square())),
    **dict.fromkeys(["quantile", "nanquantile"], lambda f: f(square(), 0.3, 1)),
    **dict.fromkeys(["normal", "log_normal"], lambda f: f(shape=[4])),
    "as_strided": lambda f: f(square(), [2, 2], [4, 1]),
    "unfold": lambda f: f(square(), 0, 2, 1),
    "bincount": lambda f: f(whole(4)),
    "binomial": lambda f: f(square(), square()),
    "diagonal_scatter": lambda f: f(square(), real(4)),
    "einsum": lambda f: f("ij,jk", square(), square()),
    "histogram_bin_edges": lambda f: f(square(), 4, 0, 1),
    "increment": lambda f: f(real(1)),
    "index_put": lambda f: f(square(), (whole(4),), square()),
    "meshgrid": lambda f: f(real(4), real(4)),
    "multigammaln": lambda f: f(square(), 2),
    "multiplex": lambda f: f([square(), square()], real(4, 1, dtype="int32")),
    "mv": lambda f: f(square(), real(4)),
    "narrow": lambda f: f(square(), 0, 1, 2),
    "permute": lambda f: f(square(), [1, 0]),
    "randint": lambda f: f(0, 4),
    "randint_like": lambda f: f(square(), 0, 4),
    "reduce_as": lambda f: f(square(), real(4)),
    "scatter_nd": lambda f: f(whole(4, 1), square(), [4, 4]),
    "scatter_reduce": lambda f: f(square(), 0, whole(4, 4), square(), "sum"),
    "select_scatter": lambda f: f(square(), real(4), 0, 1),
    "shard_index": lambda f: f(whole(4, 1), 8, 2, 0),
    "linalg.norm": lambda f: f(image(), "fro", [1, 2]),
    "Tensor.__getitem__": lambda _: [image()[whole(2), :, whole(2)], image()[image() > 0]],
    "static.setitem": lambda f: f(image(), (whole(2), slice(1, 3), whole(2)), 1.0),
}
LAYERS = {
    **dict.fromkeys(["GRUCell", "LSTMCell", "SimpleRNNCell"], lambda kind: kind(4, 4)(square())),
    **dict.fromkeys(
        ["Upsample", "UpsamplingBilinear2D", "UpsamplingNearest2D"],
        lambda kind: kind([8, 8])(image()),
    ),
    **{f"MaxUnPool{sides}D": unpooling(sides) for sides in (1, 2, 3)},
    "Bilinear": lambda kind: kind(4, 4, 2)(square(), square()),
    "BiRNN": lambda kind: kind(*(paddle.nn.GRUCell(4, 4) for _ in "fb"))(real(1, 3, 4)),
    "Fold": lambda kind: kind([3, 3], 2)(real(1, 4, 4)),
    "MultiHeadAttention": lambda kind: layer(kind(4, 2), real(1, 3, 4)),
    "RNN": lambda kind: kind(paddle.nn.GRUCell(4, 4))(real(1, 3, 4)),
    "SpectralNorm": lambda kind: kind([4, 4])(square()),
    "SyncBatchNorm": lambda kind: layer(kind(4), image()),
    "Transformer": lambda kind: layer(kind(4, 2, 1, 1, 8), real(1, 3, 4), real(1, 3, 4)),
    "TransformerDecoder": lambda kind: attending(
        stacked(kind, paddle.nn.TransformerDecoderLayer), 2
    ),
    "TransformerEncoder": lambda kind: attending(
        stacked(kind, paddle.nn.TransformerEncoderLayer), 1
    ),
    "TransformerDecoderLayer": lambda kind: attending(kind, 2),
    "TransformerEncoderLayer": lambda kind: attending(kind, 1),
}
FUNCTIONAL = {
    **dict.fromkeys(["interpolate", "upsample"], lambda f: f(image(), [8, 8])),
    "affine_grid": lambda f: f(real(1, 2, 3), [1, 1, 4, 4]),
    "batch_norm": lambda f: f(image(), *(real(4) for _ in range(4))),
    "bilinear": lambda f: f(square(), square(), real(2, 4, 4)),
    "fold": lambda f: f(real(1, 4, 4), [3, 3], 2),
    "gather_tree": lambda f: f(whole(3, 2, 2), whole(3, 2, 2)),
    "grid_sample": lambda f: f(image(), real(1, 4, 4, 2)),
    "prelu": lambda f: f(image(), real(4)),
}


def places(*shape):
    return real(*shape, dtype="int32")


def halves(*shape):
    return real(*shape, dtype="float16")


def in_turn(*makers, **options):
    """Each operand from its own function."""
    return lambda f: f(*(make() for make in makers), **options)


def labels():
    return whole(4)


def column():
    return whole(4, 1)


FUNCTIONAL |= {
    **dict.fromkeys(["cross_entropy", "multi_margin_loss"], in_turn(square, labels)),
    **dict.fromkeys(["dice_loss", "softmax_with_cross_entropy"], in_turn(square, column)),
    **dict.fromkeys(
        ["binary_cross_entropy_with_logits", "sigmoid_focal_loss"], in_turn(square, square)
    ),
    **dict.fromkeys(
        ["gaussian_nll_loss", "triplet_margin_loss", "triplet_margin_with_distance_loss"],
        in_turn(square, square, square),
    ),
    **dict.fromkeys(
        ["cosine_embedding_loss", "npair_loss"], in_turn(square, square, lambda: real(4))
    ),
    "adaptive_log_softmax_with_loss": lambda f: f(
        square(), labels(), real(4, 3), [[real(4, 2), real(2, 2)]], [2, 4]
    ),
    "class_center_sample": lambda f: f(labels(), 20, 6),
    "ctc_loss": lambda f: f(real(5, 4, 3), places(4, 2), labels(), labels()),
    "flash_attn_qkvpacked": lambda f: f(halves(1, 4, 3, 2, 8)),
    "flash_attn_varlen_qkvpacked": lambda f: f(halves(4, 3, 2, 8), places(2), places(2), 4, 4, 1.0),
    "flashmask_attention": lambda f: f(
        *(halves(1, 4, 2, 8) for _ in "qkv"), places(1, 1, 4, 1), causal=True
    ),
    "hsigmoid_loss": lambda f: f(square(), column(), 5, square()),
    "margin_cross_entropy": in_turn(square, labels, group=False),
    "multi_label_margin_loss": lambda f: f(square(), whole(4, 4)),
    "rms_norm": lambda f: f(square(), [4], real(4)),
    "rnnt_loss": lambda f: f(image(), places(1, 3), places(1), places(1)),
    "sparse_attention": lambda f: f(image(), image(), image(), places(1, 4, 5), places(1, 4, 8)),
}
VISION = {
    "yolo_loss": lambda f: f(real(1, 6, 4, 4), real(1, 2, 4), places(1, 2), [2, 2], [0], 1, 0.5, 8),
    **dict.fromkeys(["psroi_pool", "roi_align", "roi_pool"], lambda f: f(*regions(), 1)),
    **dict.fromkeys(["PSRoIPool", "RoIAlign", "RoIPool"], lambda kind: kind(1)(*regions())),
    "box_coder": lambda f: f(square(), square(), square()),
    "distribute_fpn_proposals": lambda f: f(square(), 2, 3, 3, 8, rois_num=regions()[2]),
    "generate_proposals": lambda f: f(
        real(1, 1, 4, 4),
        image(),
        real(1, 2),
        real(4, 4, 1, 4),
        real(4, 4, 1, 4),
        return_rois_num=True,
    ),
    "matrix_nms": lambda f: f(real(1, 4, 4), real(1, 2, 4), 0.3, 0.2, 9, 6),
    "prior_box": lambda f: f(image(), image(), [2.0]),
    "yolo_box": lambda f: f(real(1, 6, 4, 4), real(1, 2, dtype="int32"), [2, 2], 1, 0.1, 8),
}
# What language models call.
FUSED = {
    "fused_bias_act": lambda f: f(square(), real(4)),
    "fused_dropout_add": lambda f: f(square(), square(), training=False),
    "fused_layer_norm": lambda f: f(square(), real(4), real(4), 1e-5, begin_norm_axis=1),
    "fused_linear": lambda f: f(square(), square(), real(4)),
    "fused_rms_norm": lambda f: f(square(), real(4), None, 1e-5, 1),
    "fused_rotary_position_embedding": lambda f: f(image()),
    "swiglu": lambda f: f(square()),
}
CALLS = {
    f"{prefix}.{name}": call
    for prefix, calls in {
        "paddle": TENSOR_FUNCTIONS,
        "paddle.nn": LAYERS,
        "paddle.nn.functional": FUNCTIONAL,
        "paddle.vision.ops": VISION,
        "paddle.incubate.nn.functional": FUSED,
    }.items()
    for name, call in calls.items()
}
