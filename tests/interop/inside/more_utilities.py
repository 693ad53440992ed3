"""Runs inside Paddle 3: pdesc's helpers beside those of Paddle's that work."""

import itertools
import warnings

import numpy as np
import paddle
from paddle.utils import decorator_utils, image_util, layers_utils

import pdesc


def pictures():
    ours = pdesc.utils.image_util
    images = list(np.random.default_rng(0).random((2, 7, 10, 3), "float32"))
    for size in ((4, 4), (3, 5), (7, 10)):
        assert np.array_equal(ours.oversample(images, size), image_util.oversample(images, size))
    for image in (images[0], images[0][0]):
        assert np.array_equal(ours.flip(image), image_util.flip(image))
    steps = (2, 0, 1), (2, 1, 0), np.float32([1, 2, 3])
    found, wanted = (
        module.ImageTransformer(*steps).transformer(images[0]) for module in (ours, image_util)
    )
    assert np.array_equal(found, wanted)


def decorators():
    def function(x=0, axis=None, shape=None, mode="usual"):
        return x, axis, shape, mode

    def outcome(decorator, args, kwargs):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                return decorator(function)(*args, **kwargs), len(warned)
            except (TypeError, ValueError) as error:
                return isinstance(error, TypeError)

    makers = [
        lambda module: module.ParamAliasDecorator({"axis": ["dim"], "x": ["input"]}),
        lambda module: module.SetDefaultParaAliasDecorator({"axis": ["dim"]}, {"mode": "other"}),
        lambda module: module.param_one_alias(["axis", "dim"]),
        lambda module: module.param_two_alias(["x", "input"], ["axis", "dim"]),
        lambda module: module.param_two_alias_one_default(
            ["x", "input"], ["axis", "dim"], ["mode", "other"]
        ),
        lambda module: module.size_args_decorator,
        lambda module: module.VariableArgsDecorator("shape"),
        lambda module: module.ForbidKeywordsDecorator({"dim"}, "ours", "theirs"),
    ]
    keywords = [
        {},
        {"dim": 1},
        {"axis": 1},
        {"dim": 1, "axis": 2},
        {"input": 3, "mode": "own"},
        {"size": 2},
    ]
    for make, args, kwargs in itertools.product(
        makers, [(), ("x",), ("x", 1, 2), (1, 2)], keywords
    ):
        if "size" in kwargs and args == (1, 2):  # Paddle passes the sizes on as other arguments.
            continue
        found, wanted = (
            outcome(make(module), args, kwargs)
            for module in (pdesc.utils.decorator_utils, decorator_utils)
        )
        assert found == wanted, (makers.index(make), args, kwargs, found, wanted)


def datasets():
    class Counting(paddle.io.IterableDataset):
        def __iter__(self):
            return (np.float32([i, i]) for i in range(5))

    paddle.disable_static()
    rows = paddle.io.TensorDataset([paddle.arange(10.0).reshape([5, 2])])
    for dataset in (Counting(), rows):
        found, wanted = (
            module.DataLoader(dataset, batch_size=2) for module in (pdesc.utils.data, paddle.io)
        )
        for ours, theirs in zip(iter(found), iter(wanted), strict=True):
            assert np.array_equal(
                *(np.array(pdesc.utils.flatten(side)[0]) for side in (ours, theirs))
            )


def names():
    assert all(
        hasattr(layers_utils, name) or "Error" in name for name in pdesc.utils.layers_utils.__all__
    )
