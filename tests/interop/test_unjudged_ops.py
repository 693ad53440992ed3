"""Ops whose results no Paddle on a CPU can give, against what they are defined to give."""

import numpy as np
import pytest

import pdesc
from interop.gpu_cases import DECLINED, ONLY_ON_GPUS, Case
from interop.inside.op_cases import RANDOM_CASES, feed_of
from interop.models import op_case
from interop.runtimes import LITE, PADDLE2, PADDLE3, assert_agree
from sweep import judge


def run(model, target, feed):
    path = "m.onnx" if target == "onnx" else "m.json" if target in judge.RAISED else "m.pdmodel"
    if target != "onnx":
        model = model.lower().convert(
            judge.runtime_of(target), "pir" if "PIR" in target else "binary"
        )
    model.save(path)
    return judge.TARGETS[target][0].run(path, feed)


# The type, the mean and the spread.
DISTRIBUTIONS = {
    "gaussian": ("float32", 3, 2),
    "uniform": ("float32", 3.5, 0.866),
    "randint": ("int64", 0, 1.414),
    "randperm": ("float32", 99.5, 57.734),
    "bernoulli": ("float32", 0.2, 0.4),
    "poisson": ("float32", 2.25, 1.5),
    "binomial": ("int64", 0.8, 0.8),
    "binomial/two": ("int64", 0, 1.414),
    "standard_gamma": ("float32", 4, 2),
    "standard_gamma/small": ("float32", 0.489, 0.314),
    "multinomial": ("int64", 1.5, 0.866),
    "multinomial/without": ("int64", 0.5, 0.866),
    "gumbel_softmax": ("float32", 0.75, 0.433),
}


@pytest.mark.parametrize("target", ["paddle-2.6", "onnx", "paddle-3.3 as PIR"])
@pytest.mark.parametrize("name", sorted(RANDOM_CASES.keys() - {"class_center_sample"}))
def test_random_numbers(name, target):
    dtype, mean, spread = DISTRIBUTIONS[name]
    [[found]] = run(pdesc.load(op_case(name)), target, feed_of(name))
    assert (found.shape, found.dtype) == ((100, 200), dtype)
    seven_sigmas = min(spread / 20, 0.1)
    assert [found.mean(), found.std()] == pytest.approx([mean, spread], abs=seven_sigmas)


def test_two_draws_that_paddle_3_would_merge_are_warned_of():
    b = pdesc.Builder()
    x = b.input("x", [8])
    model = b.finish(b.op("poisson", x) - b.op("poisson", x))
    with pytest.warns(pdesc.ModelWarning, match="may draw only once"):
        model.save("m.json")


@pytest.mark.parametrize("target", ["paddle-2.6", "onnx", "paddle-3.3 as PIR"])
def test_a_sample_of_classes_starts_with_those_named(target):
    name = "class_center_sample"
    [[labels, classes]] = run(pdesc.load(op_case(name)), target, feed_of(name))
    assert (labels.tolist(), classes[:3].tolist()) == ([1, 0, 2, 0], [3, 9, 700])
    assert len(classes) == len(set(classes)) == 500
    assert classes.mean() == pytest.approx(500, abs=65)  # Seven sigmas.


@pytest.mark.parametrize("target", ["paddle-2.6", "onnx", "openvino", "paddle-lite"])
@pytest.mark.parametrize("name", ONLY_ON_GPUS)
def test_an_op_for_gpus_gives_its_formula(name, target):
    case = ONLY_ON_GPUS[name]
    model = pdesc.load(case.write(name, "gpu.json"))
    assert model.check().ok
    assert_agree(run(model, target, case.feed), [case.wanted], 1e-5)


@pytest.mark.parametrize("name", DECLINED)
def test_a_form_that_kernels_may_differ_on_is_refused(name):
    case, why = DECLINED[name]
    model = pdesc.load(case.write(name, "gpu.json"))
    for convert in (model.lower, lambda: model.save("m.onnx")):
        with pytest.raises(pdesc.UnsupportedError, match=why):
            convert()


def test_the_dequantising_that_paddle_3_misruns_is_not_converted_silently():
    case = Case(
        lambda x, scale, *_, **__: [x * scale / 127],
        4,
        *(np.float32([-127, 5, 90]), np.float32([2]), np.float32([0]), None, None),
        **{"quant_axis": -1, "bit_length": 8, "qmin": -128, "qmax": 127, "round_type": 0},
        **{"is_test": True, "only_observer": False},
    )
    model = pdesc.load(case.write("dequantize_linear", "m.json"))
    with pytest.raises(pdesc.UnsupportedError, match="Paddle 3 quantises"):
        model.lower()
    with pytest.warns(match="Paddle 3 quantises"):
        found = run(model, "onnx", case.feed)
    assert_agree(found, [case.wanted], 1e-6)


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_pad2d_is_as_paddle_lite_has_it(mode):
    PADDLE3.require()
    b = pdesc.Builder()
    model = b.finish(b.op("assign", b.input("x", [1, 2, 4, 5])))
    with model.edit() as program:
        [op] = [op for op in program.block() if op.type == "assign"]
        op.type = "pad2d"
        op.attrs.update(paddings=[1, 0, 2, 3], mode=mode, pad_value=1.5, data_format="NCHW")
        program.block().vars[op.output_names[0]].shape = [1, 2, 5, 10]
    model.save("old/m.pdmodel")
    model.convert("paddle-2.6").save("new/m.pdmodel")
    feed = {"x": np.arange(40, dtype="float32").reshape(1, 2, 4, 5)}
    assert_agree(PADDLE2.run("new/m.pdmodel", feed), LITE.run("old/m.pdmodel", feed), 0)
