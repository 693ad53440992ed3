"""What the op cases are given."""

import contextlib

import numpy as np

with contextlib.suppress(ImportError):
    import paddle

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


IMAGE = real(2, 4, 7, 9)
PIXELS = real(2, 7, 9, 4)
CUBE = real(3, 4, 5)
ROW = real(5)
SPECIAL = np.array([-6.3, -2.5, -0.4, 1e-3, 0.5, 1, 1.46, 2, 3.7, 8], "float32")
