"""One-op programs for Paddle 3 to export, with attributes away from their defaults.

A case is a function and its inputs. Its name starts with the PIR op that the export must hold.
The tables can be read without Paddle.
"""

import contextlib

import numpy as np

from interop.inside import composite_cases, family_cases
from interop.inside.op_inputs import (
    CUBE,
    ROW,
    SPECIAL,
    Dynamic,
    ints,
    positive,
    real,
)

with contextlib.suppress(ImportError):
    import paddle
    from paddle.nn import functional as F
    from paddle.vision import ops as V

CASES = family_cases.CASES | composite_cases.CASES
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
