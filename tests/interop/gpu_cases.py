"""One-op programs that a Paddle for CPUs cannot export or run, each with its formula in NumPy.

They are the counterpart of `inside/op_cases.py`, and are named in the same way.
"""

import json
import math
from pathlib import Path

import numpy as np

import pdesc

RANDOM = np.random.default_rng(0)


class Double(float):
    """An attribute with 64 bits."""


def _spelled(value):
    if isinstance(value, list):
        return {"#": "0.a_array", "D": [{"#": "0.a_i64", "D": item} for item in value]}
    kind = {bool: "bool", int: "i32", float: "f32", Double: "f64", str: "str"}[type(value)]
    return {"#": f"0.a_{kind}", "D": value}


class Case:
    """An operand may be None. The op has `results`, of which the formula gives the first few."""

    def __init__(self, formula, results, *operands, **attributes):
        self.formula, self.results = formula, results
        self.operands, self.attributes = operands, attributes
        # An array that is given twice is one input.
        self.names = [f"x{[*map(id, operands)].index(id(x))}" for x in operands]
        self.feed = {key: x for key, x in zip(self.names, operands, strict=True) if x is not None}

    @property
    def wanted(self):
        return [y.astype("float32") for y in self.formula(*self.operands, **self.attributes)]

    def write(self, name, path):
        """The op takes the place of further inputs, which stand for its results."""
        b = pdesc.Builder()
        for key, x in self.feed.items():
            b.input(key, x.shape, x.dtype.name)
        b.finish([b.input(f"y{i}", y.shape) * 1 for i, y in enumerate(self.wanted)]).save(path)
        file = json.loads(Path(path).read_text())
        ops = file["program"]["regions"][0]["blocks"][0]["ops"]
        inputs = [op for op in ops if op["#"] == "1.data"]
        values = {a["AT"]["D"]: op["O"][0] for op in inputs for a in op["A"] if a["N"] == "name"}
        results = [
            values.get(f"y{i}", {"%": 90 + i, "TT": {"#": "NULL"}}) for i in range(self.results)
        ]
        op = {
            "#": f"1.{name.split('/')[0]}",
            "A": [{"N": key, "AT": _spelled(value)} for key, value in self.attributes.items()],
            "I": [{"%": values.get(key, {"%": 0})["%"]} for key in self.names],
            "O": results,
        }
        kept = [one for one in inputs if one["O"][0] not in results]
        ops[:] = [*kept, op, *(one for one in ops if one not in inputs)]
        Path(path).write_text(json.dumps(file))
        return path


def real(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def rms(x, scale, epsilon, **_):
    squares = np.mean(x * x, tuple(range(-scale.ndim, 0)), keepdims=True)
    return [x / np.sqrt(squares + epsilon) * scale]


def attention(q, k, v, mask, causal, scale):
    k, v = (np.repeat(x, q.shape[2] // x.shape[2], 2) for x in (k, v))
    scores = np.einsum("bqhd,bkhd->bhqk", q, k) * (scale if scale > 0 else q.shape[3] ** -0.5)
    weights = np.exp(scores + (0 if mask is None else mask))
    weights = np.tril(weights) if causal else weights
    return [np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v)]


def flash_options(causal):
    plain = {"dropout": 0.0, "return_softmax": False, "is_test": True, "rng_name": ""}
    return plain | {"causal": causal}


def flash(keys, heads, mask=None, **options):
    return Case(
        lambda q, k, v, _, mask, causal, **__: attention(q, k, v, mask, causal, -1),
        4,
        *(real(2, 3, 4, 8), real(2, keys, heads, 8), real(2, keys, heads, 8), None, mask),
        **flash_options(False) | {"dropout": 0.1} | options,
    )


def visible_attention(q, k, v, is_visible, scale=-1):
    """A row that sees nothing gives zeros."""
    with np.errstate(invalid="ignore"):
        return [
            np.nan_to_num(attention(q, k, v, np.where(is_visible, 0, -np.inf), False, scale)[0])
        ]


def unpacked(qkv):
    q = qkv[..., :-2, :, :]
    return q.reshape(*q.shape[:-3], -1, q.shape[-1]), qkv[..., -2, :, :], qkv[..., -1, :, :]


def each_sequence(q, k, v, q_ends, k_ends, room, scale, causal):
    """With `room`, each sequence is padded to so many places."""
    y = np.zeros(q.shape)
    for i in range(len(q_ends) - 1):
        rows, columns = (
            slice(i * room, i * room + ends[i + 1] - ends[i]) if room else slice(*ends[i : i + 2])
            for ends in (q_ends, k_ends)
        )
        y[rows] = attention(q[None, rows], k[None, columns], v[None, columns], None, causal, scale)[
            0
        ]
    return [y]


ENDS, LONGEST = np.int32([0, 2, 5, 6]), np.array([3])


def ragged(k_ends, causal):
    keys = [real(k_ends[-1], 2, 8) for _ in range(2)]
    return Case(
        lambda *x, **_: each_sequence(*x[:5], 0, 0.3, causal),
        4,
        *(real(6, 4, 8), *keys, ENDS, k_ends, None, None, LONGEST, LONGEST),
        scale=0.3,
        **flash_options(causal),
    )


def ragged_and_packed(is_padded):
    return Case(
        lambda qkv, *_, **__: each_sequence(*unpacked(qkv), ENDS, ENDS, 3 * is_padded, 0.3, True),
        4,
        *(real(9 if is_padded else 6, 4, 2, 8), ENDS, ENDS, None, None, LONGEST, LONGEST),
        **{"scale": 0.3, "varlen_padded": is_padded},
        **flash_options(True),
    )


def flash_mask(count, causal, heads=2):
    def formula(q, k, v, bounds, *_, **__):
        is_visible = np.ones((2, heads, 5, 5), bool)
        for (sample, head, column), _ in np.ndenumerate(bounds[..., 0]):
            own = [*bounds[sample, head, column]]
            runs = [own[0], 5, 0, own[1]] if count == 2 and not causal else [*own, 5]
            for begin, end in zip(runs[::2], runs[1::2], strict=False):
                is_visible[sample, head, begin:end, column] = False
        is_visible = np.tril(is_visible) if causal else is_visible
        return visible_attention(q, k, v, is_visible.repeat(4 // heads, 1))

    bounds = RANDOM.integers(0, 6, (2, heads, 5, count), "int32")
    tensors = real(2, 5, 4, 8), real(2, 5, 2, 8), real(2, 5, 2, 8)
    return Case(formula, 4, *tensors, bounds, None, **flash_options(causal))


def sparse(*masks):
    def formula(q, k, v, offsets, columns, padding, mask):
        is_visible = np.zeros((2, 2, 4, 4), bool)
        for place, _ in np.ndenumerate(is_visible[..., 0]):
            begin, end = offsets[place[:2]][place[2] :][:2]
            is_visible[place][columns[place[:2]][begin:end]] = True
        if mask is not None:
            is_visible &= (padding[:, None, None] != 0) & (mask != 0)
        return [
            visible_attention(*(x.swapaxes(1, 2) for x in (q, k, v)), is_visible)[0].swapaxes(1, 2)
        ]

    offsets = np.int32([[[0, 2, 3, 3, 6], [0, 1, 4, 5, 6]]] * 2)
    columns = np.int32(
        [[[0, 2, 1, 0, 1, 3], [3, 0, 1, 2, 2, 0]], [[1, 3, 0, 1, 2, 3], [0, 1, 2, 3, 1, 2]]]
    )
    return Case(formula, 3, *(real(2, 2, 4, 3) for _ in range(3)), offsets, columns, *masks)


def efficient(bias, causal, scale):
    longest = np.array([-1], "float32")
    return Case(
        lambda q, k, v, bias, *_, **__: attention(q, k, v, bias, causal, scale),
        3,
        *(real(2, 3, 2, 4), real(2, 3, 2, 4), real(2, 3, 2, 6), bias),
        *(None, None, None, None, longest, longest),
        **{"causal": causal, "dropout_p": Double(0), "scale": scale, "is_test": True},
    )


def rotated(q, k, v, sin, cos, ids, use_neox_rotary_style, time_major, rotary_emb_base):
    def turned(x):
        x = x.swapaxes(0, 1) if time_major else x
        places = np.arange(x.shape[1])[None] if ids is None else ids
        angles = np.outer(range(9), rotary_emb_base ** -(np.arange(8) // 2 / 4))
        tables = (np.sin(angles), np.cos(angles)) if sin is None else (sin, cos)
        sines, cosines = (table.reshape(-1, 1, 8)[places] for table in tables)
        pairs = np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape)
        halves = np.concatenate([-x[..., 4:], x[..., :4]], -1)
        y = x * cosines + (pairs if use_neox_rotary_style else halves) * sines
        return y.swapaxes(0, 1) if time_major else y

    return [turned(x) for x in (q, k, v) if x is not None]


def rotary(count, table, ids=None, paired=True, time_major=False):
    tensors = [real(2, 3, 4 >> i, 8) if i < count else None for i in range(3)]
    tables = [table and real(*table) for _ in range(2)]
    options = {"use_neox_rotary_style": paired, "time_major": time_major, "rotary_emb_base": 100.0}
    return Case(rotated, 3, *tensors, *tables, ids, **options)


def activated(x, bias, *_, act_method, **__):
    x = x if bias is None else x + bias
    gate, rest = np.split(x, 2, -1) if act_method.endswith("glu") else (x, 1)
    if act_method == "swiglu":
        return [gate / (1 + np.exp(-gate)) * rest]
    return [gate * (1 + np.vectorize(math.erf)(gate / 2**0.5)) / 2 * rest]


def quantising(scale=-1.0):
    bounds = {"quant_max_bound": 127.0, "quant_min_bound": -127.0}
    return {"quant_scale": scale, "quant_round_type": 0, **bounds}


def bias_act(how, bias, scale=-1.0):
    options = {"act_method": how, "compute_dtype": "default", **quantising(scale)}
    return Case(activated, 1, real(2, 3, 8), bias, None, None, None, **options)


def normalised(x, bias, residual, scale, shift, epsilon, residual_alpha=None, **_):
    """Only the layer norm has a residual_alpha."""
    total = x if residual is None else x + bias + residual * (residual_alpha or 1)
    centred = total - total.mean(-1, keepdims=True) if residual_alpha else total
    y = rms(centred, scale, epsilon)[0] + (0 if shift is None else shift)
    return [y] if residual is None else [y, total]


def norm(results, has_all, **options):
    x, bias, residual, shift = real(2, 3, 8), real(8), real(2, 3, 8), real(8)
    operands = (bias, residual, real(8), shift) if has_all else (None, None, real(8), None)
    options |= {"epsilon": 1e-3, "begin_norm_axis": 2, **quantising()}
    return Case(normalised, results, x, *operands, **options)


def standardised(x, mean, variance, scale, bias, epsilon, **_):
    return [(x - mean) / np.sqrt(variance + epsilon) * scale + bias]


def with_margins(x, labels, margin1, margin2, margin3, scale, **_):
    is_right = labels == np.arange(x.shape[1])
    worse = np.cos(np.arccos(x.astype(float)) * margin1 + margin2) - margin3
    powers = np.exp(scale * np.where(is_right, worse, x))
    shares = powers / powers.sum(1, keepdims=True)
    return [shares, -np.log(shares[is_right])[:, None]]


ONLY_ON_GPUS = {
    # At the usual scale, a hard sample's logit is more than 64 below the largest.
    "margin_cross_entropy/hard": Case(
        with_margins,
        2,
        *(np.float32([[-0.3, 0.6, 0], [-0.5, 0.8, 0]]), np.array([[0], [0]])),
        **{"return_softmax": True, "ring_id": 0, "rank": 0, "nranks": 1},
        **{"margin1": 1.0, "margin2": 0.5, "margin3": 0.0, "scale": 64.0},
    ),
    "margin_cross_entropy": Case(
        with_margins,
        2,
        *(np.linspace(-0.9, 0.9, 12, dtype="float32").reshape(3, 4), np.array([[3], [0], [2]])),
        **{"return_softmax": True, "ring_id": 0, "rank": 0, "nranks": 1},
        **{"margin1": 1.25, "margin2": 0.5, "margin3": 0.125, "scale": 8.0},
    ),
    "rms_norm": Case(
        rms, 2, real(3, 4, 5), real(4, 5), normalized_shape=[4, 5], epsilon=Double(0.5)
    ),
    "fused_rms_norm_ext": Case(rms, 2, real(3, 4, 5), real(5), epsilon=0.5),
    "fused_rms_norm_quant": norm(3, False),
    "fused_rms_norm_quant/residual": norm(3, True),
    "fused_bias_residual_layernorm": norm(4, False, residual_alpha=1.0),
    "fused_bias_residual_layernorm/residual": norm(4, True, residual_alpha=0.5),
    "flash_attn": flash(5, 4, real(2, 1, 3, 5)),
    "flash_attn/causal": flash(3, 2, causal=True),
    "flash_attn_qkvpacked": Case(
        lambda qkv, *_, **__: attention(*unpacked(qkv), None, True, -1),
        4,
        *(real(2, 3, 4, 2, 8), None, None),
        **flash_options(True),
    ),
    "flash_attn_unpadded": ragged(np.int32([0, 4, 5, 8]), False),
    "flash_attn_unpadded/causal": ragged(ENDS, True),
    "flash_attn_varlen_qkvpacked": ragged_and_packed(False),
    "flash_attn_varlen_qkvpacked/padded": ragged_and_packed(True),
    "flashmask_attention": flash_mask(1, True),
    "flashmask_attention/run": flash_mask(2, True, 1),
    "flashmask_attention/both_ways": flash_mask(2, False),
    "flashmask_attention/two_runs": flash_mask(4, False),
    "sparse_attention": sparse(None, None),
    "sparse_attention/masks": sparse(
        np.float32([[1, 1, 1, 0], [0, 1, 1, 1]]), 1 - np.eye(4, k=1, dtype="float32")
    ),
    "memory_efficient_attention": efficient(real(2, 2, 3, 3), False, 0.3),
    "memory_efficient_attention/causal": efficient(None, True, -1.0),
    "fused_rotary_position_embedding": rotary(1, None),
    "fused_rotary_position_embedding/halves": rotary(
        2, [1, 9, 1, 8], RANDOM.integers(0, 9, (2, 3)), False
    ),
    "fused_rotary_position_embedding/time": rotary(3, [2, 8], time_major=True),
    "fused_bias_act": bias_act("gelu", real(8)),
    "fused_bias_act/swiglu": bias_act("swiglu", None),
    "fused_bias_act/geglu": bias_act("geglu", real(8)),
    "fused_gemm_epilogue": Case(
        lambda x, y, bias, **_: [np.maximum(x @ y.T + bias, 0)],
        2,
        *(real(2, 3, 4), real(5, 4), real(5)),
        **{"trans_x": False, "trans_y": True, "activation": "relu"},
    ),
    "fused_softmax_mask_upper_triangle": Case(
        lambda x: [np.tril(np.exp(x)) / np.tril(np.exp(x)).sum(-1, keepdims=True)],
        1,
        real(1, 2, 4, 4),
    ),
    "sync_batch_norm": Case(
        standardised,
        6,
        *(real(2, 3, 3, 4), real(4), abs(real(4)), real(4), real(4)),
        **{"is_test": True, "momentum": 0.9, "epsilon": 0.5, "data_format": "NHWC"},
        **{"use_global_stats": False, "trainable_statistics": False},
    ),
}
# Each with the reason that is given.
DECLINED = {
    "flash_attn/cache": (flash(5, 4, causal=True), "as many keys as queries"),
    "flash_attn_unpadded": (ragged(np.int32([0, 4, 5, 8]), True), "as many keys as queries"),
    "flash_attn/training": (flash(3, 4, is_test=False), "training mode"),
    "fused_rotary_position_embedding": (rotary(1, None, paired=False), "sines and cosines"),
    "fused_bias_act": (bias_act("gelu", None, 0.5), "quantises"),
}
