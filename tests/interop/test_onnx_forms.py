"""Values and forms that the sweep does not draw, in ONNX Runtime against Paddle."""

import numpy as np
import pytest

import pdesc
from interop.runtimes import ONNXRUNTIME, PADDLE2, assert_agree

# Much of this is beyond what the sweep has seen, of which an export warns.
pytestmark = pytest.mark.filterwarnings("ignore:.*was not seen to run")


def in_both(model, *feeds, **options):
    """The outputs of ONNX Runtime, and Paddle's."""
    model.save("m.pdmodel")
    model.save("m.onnx", **options)
    return ONNXRUNTIME.run("m.onnx", *feeds, checked=True), PADDLE2.run("m.pdmodel", *feeds)


def noise(*shape, dtype="float32"):
    return np.random.default_rng(0).normal(size=shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_power_that_overflows_is_as_in_paddle(dtype):
    b = pdesc.Builder()
    x, two = b.input("x", [3], dtype), b.op("fill_constant", shape=[1], dtype=dtype, value=2.0)
    powers = [b.op("pow", x, factor=factor) for factor in (4.0, 19.0, 1000.0)]
    model = b.finish([*powers, b.op("elementwise_pow", x, two)])
    assert_agree(*in_both(model, {"x": np.array([7, 2**24 + 3, -70001], dtype)}), 0)


@pytest.mark.parametrize("name", ["elementwise_fmin", "elementwise_fmax"])
def test_an_extreme_of_int32_loses_the_bits_that_paddle_does(name):
    b, x = pdesc.Builder(), np.int32([5, 2**24 + 3, -(2**24) - 1])
    model = b.finish(b.op(name, b.input("x", [3], "int32"), b.input("y", [3], "int32")))
    assert_agree(*in_both(model, {"x": x, "y": x + 2}), 0)


def test_a_power_by_a_tensor_goes_through_float64_or_needs_opset_12():
    b = pdesc.Builder()
    three = b.op("fill_constant", shape=[1], dtype="int64", value=3.0)
    model = b.finish(b.op("elementwise_pow", b.input("x", [1], "int64"), three))
    assert_agree(*in_both(model, {"x": np.array([1000003])}, opset=12), 0)
    with pytest.raises(pdesc.UnsupportedError, match="needs opset 12"):
        model.to_onnx(opset=11)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_next_number_is_exact_in_each_binade(dtype):
    limits = np.finfo(dtype)
    powers = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp))
    sizes = [*np.outer([1, 1 + limits.eps, 1.5, 2 - limits.eps], powers).flat, 0, np.inf, np.nan]
    x = np.outer([1, -1], sizes).astype(dtype).reshape(-1, 1)
    y = np.array([-np.inf, 0, 1, np.inf, np.nan], dtype)
    b = pdesc.Builder()
    wide = dict(zip("xy", np.broadcast_arrays(x, y), strict=True))
    model = b.finish(b.op("nextafter", *(b.input(name, [-1, 5], dtype) for name in wide)))
    [[found]], [[wanted]] = in_both(model, {name: array.copy() for name, array in wide.items()})
    is_normal = ~(abs(x[:, 0]) < limits.tiny)  # Paddle reads the others as 0.
    np.testing.assert_array_equal(found[is_normal], wanted[is_normal], strict=True)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(found, np.nextafter(x, y))


@pytest.mark.parametrize("order", [1, 2, 5, 12])
def test_polygamma_holds_for_each_element(order):
    b = pdesc.Builder()
    x = np.concatenate([np.geomspace(0.1, 500, 200), 0.25 - np.arange(1, 40), [-0.01, -7.99]])
    model = b.finish(b.op("polygamma", b.input("x", [-1]), n=order))
    [[found]], [[wanted]] = in_both(model, {"x": x.astype("float32")})
    np.testing.assert_allclose(found, wanted, rtol=1e-5)


def test_tensors_of_other_shapes_are_not_equal():
    b = pdesc.Builder()
    x, y = b.input("x", [-1, -1]), b.input("y", [-1, -1])
    model = b.finish([b.op("equal_all", x, y), b.op("equal_all", x, b.op("mean", y))])
    ones = np.ones((2, 3), "float32")
    ones[0, 0] = 0
    others = [
        ones + np.float32(1e-9),
        ones * 2,
        ones.T.copy(),
        ones[:1],
        np.ones((3, 3), "float32"),
    ]
    found, wanted = in_both(model, *({"x": ones, "y": other} for other in others))
    assert_agree(found, wanted, 0)
    assert [bool(same) for same, _ in found] == [True, False, False, False, False]


@pytest.mark.parametrize("padding", ["EXPLICIT", "SAME"])
def test_a_transposed_convolution_to_one_size_from_open_ones(padding):
    b = pdesc.Builder()
    x, kernel = b.input("x", [1, 2, -1, -1]), b.parameter("w", noise(2, 3, 3, 4))
    options = {"strides": [2, 3], "paddings": [1, 0], "padding_algorithm": padding}
    size = [10, 14] if padding == "EXPLICIT" else [9, 11]
    model = b.finish(b.op("conv2d_transpose", x, kernel, output_size=size, **options))
    assert_agree(*in_both(model, {"x": noise(1, 2, 5, 4)}), 1e-6)


@pytest.mark.parametrize("kind", ["max", "avg"])
def test_pooling_of_volumes_that_pads_by_open_sizes(kind):
    b = pdesc.Builder()
    window = {"ksize": [3, 2, 4], "strides": [2, 3, 2], "padding_algorithm": "SAME"}
    model = b.finish(b.op("pool3d", b.input("x", [1, 2, -1, -1, -1]), pooling_type=kind, **window))
    assert_agree(*in_both(model, {"x": noise(1, 2, 4, 6, 5)}, {"x": noise(1, 2, 5, 7, 8)}), 1e-6)


def test_pooling_that_rounds_up_into_its_padding():
    """With an odd side, the last window misses the input."""
    b = pdesc.Builder()
    window = {"ksize": [2, 2], "strides": [2, 2], "paddings": [1, 1], "ceil_mode": True}
    model = b.finish(b.op("pool2d", b.input("x", [1, 2, -1, -1]), pooling_type="max", **window))
    found, wanted = in_both(model, {"x": noise(1, 2, 4, 6)}, {"x": noise(1, 2, 5, 7)})
    for [one], [other] in zip(found, wanted, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize("opset", [13, 17])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("norm", "options"),
    [
        ("layer_norm", {"begin_norm_axis": 2}),
        ("group_norm", {"groups": 2}),
        ("group_norm", {"groups": 3, "data_layout": "NHWC"}),
    ],
)
def test_the_statistics_of_a_norm(norm, options, dtype, opset):
    b = pdesc.Builder()
    model = b.finish(b.op(norm, b.input("x", [-1, 4, 5, 6], dtype), **options))
    [op] = (one for one in model.ops if one.type == norm)
    feeds = [{"x": noise(batch, 4, 5, 6, dtype=dtype) + 2} for batch in (1, 3)]
    assert_agree(*in_both(model.extract(outputs=op.output_names), *feeds, opset=opset), 1e-5)


@pytest.mark.parametrize("normalized", [True, False])
def test_a_threshold_that_falls_with_each_survivor(normalized):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 6, (2, 200, 2))
    boxes = np.concatenate([corners, corners + random.uniform(6, 9, corners.shape)], 2)
    scores = random.permutation(1200).reshape(2, 3, 200) / 1200
    feed = {"boxes": boxes.astype("float32"), "scores": scores.astype("float32")}
    b = pdesc.Builder()
    inputs = b.input("boxes", [-1, -1, 4]), b.input("scores", [-1, 3, -1])
    options = {"nms_top_k": 150, "keep_top_k": -1, "nms_threshold": 0.9, "normalized": normalized}
    results = [
        b.op("multiclass_nms3", *inputs, score_threshold=0.1, nms_eta=eta, **options)
        for eta in (0.97, 0.5)
    ]
    found, wanted = in_both(b.finish(results), feed, feed | {"scores": feed["scores"] / 100})
    assert_agree(found, wanted, 0)
    assert len(found[0][0]) > 2 * len(found[0][1]) > 0 == len(found[1][0])


@pytest.mark.parametrize("opset", [11, 17])
@pytest.mark.parametrize("eta", [1.0, 0.9])
@pytest.mark.parametrize("side", [1, 600])
def test_boxes_that_are_clipped_to_lines_hide_each_other(side, eta, opset):
    random = np.random.default_rng(0)
    corners = random.integers(-8, 14, (2, 120, 2))
    boxes = np.concatenate([corners, corners + random.integers(0, 4, corners.shape)], 2)
    feed = {
        "boxes": (boxes.clip(0, 11) * side / 11).astype("float32"),
        "scores": (random.permutation(480).reshape(2, 2, 120) / 480).astype("float32"),
    }
    b = pdesc.Builder()
    inputs = b.input("boxes", [-1, -1, 4]), b.input("scores", [-1, 2, -1])
    options = {"nms_top_k": 100, "keep_top_k": -1, "nms_threshold": 0.7, "nms_eta": eta}
    model = b.finish(b.op("multiclass_nms3", *inputs, score_threshold=0.1, **options))
    found, wanted = in_both(model, feed, opset=opset)
    assert_agree(found, wanted, 0)
    [[rows]] = found
    assert (rows[:, 2:4] == rows[:, 4:]).any(1).sum() > 10
