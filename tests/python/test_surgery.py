"""What the larger edits say and refuse, and what they leave in side files."""

from pathlib import Path

import numpy as np
import pytest

import pdesc

CONFIG = """\
Hpi:
  backend_configs:
    paddle_infer:
      trt_dynamic_shapes: &shapes
        x: [[1, 3, 32, 32], [8, 3, 64, 96]]
        size: [[1, 2], [8, 2]]
    tensorrt:
      dynamic_shapes: *shapes
PreProcess:
  transform_ops:
  - DecodeImage: {img_mode: BGR}
  - Resize: {size: 64}
  - NormalizeImage: {mean: [0.1, 0.2, 0.3], std: [1, 2, 4], scale: 1./255., order: hwc}
  - ToCHWImage: null
PostProcess:
  names: ['1', "yes", ' ', 一]
"""


def detector(config=CONFIG, name="inference.yml"):
    b = pdesc.Builder()
    x, size = b.input("x", [-1, 3, -1, -1]), b.input("size", [-1, 2])
    corner = b.op("reduce_max", b.conv2d(x, 2, 1), dim=[2, 3])
    b.finish({"y": corner / (size * 2)}).save("source/model.pdmodel", overwrite=True)
    Path("source", name).write_text(config)
    return pdesc.load("source")


def config_of(model):
    model.save("out/", overwrite=True)
    return Path("out/inference.yml").read_text()


def chain(inputs, outputs, shape=(-1, 4), dtype="float32"):
    b = pdesc.Builder()
    total = sum(b.input(name, shape, dtype) for name in inputs)
    return b.finish({name: total * b.parameter(f"w_{name}", np.ones(1, dtype)) for name in outputs})


def ends(model):
    return [[spec.name for spec in side] for side in (model.inputs, model.outputs)]


def test_simplify_leaves_a_program_for_training():
    b = pdesc.Builder()
    model = b.finish(b.input("x", [2]) + b.parameter("w", np.ones(2, "float32")))
    with model.edit() as program:
        program.block().append_op(pdesc.Op("scale", {"X": ["w"]}, {"Out": ["w"]}))
    with pytest.raises(pdesc.RefusedError, match="'scale' changes a weight"):
        model.simplify()


@pytest.mark.parametrize(("value", "why"), [(1e5, "overflow float16"), (1e-7, "too coarsely")])
def test_a_weight_that_float16_cannot_hold_is_kept(value, why):
    b = pdesc.Builder()
    x = b.input("x", [-1, 64])
    for name, scale in (("unfit", value), ("fit", 1)):
        x = b.op(
            "relu", b.op("matmul_v2", x, b.parameter(name, np.eye(64, dtype="float32") * scale))
        )
    model = b.finish(x)
    with pytest.warns(pdesc.ModelWarning, match=f"'unfit' .*{why}"):
        half = model.halve_weights()
    assert {name: str(x.dtype) for name, x in half.weights.items()} == {
        "unfit": "float32",
        "fit": "float16",
    }
    with pytest.warns(pdesc.ModelWarning, match=f"'unfit' .*{why}"):
        assert model.weights["unfit"].tobytes() in model.to_onnx(float16=True)


def test_the_errors_of_a_halved_filter_cancel():
    exact = np.random.default_rng(0).normal(size=(64, 48, 3, 3)).astype("float32")
    exact[0, 0] = [[0, -0.0, np.inf], [65504, -65504, 1e-9], [-1e-9, np.nan, 1]]
    b = pdesc.Builder()
    model = b.finish(b.op("conv2d", b.input("x", [1, 48, 3, 3]), b.parameter("w", exact)))
    half, nearest = model.halve_weights().weights["w"], exact.astype("float16")
    np.testing.assert_allclose(half, exact, rtol=2**-10, atol=2**-24)
    own, by_chance = (np.abs((x[1:] - exact[1:]).sum((1, 2, 3))).mean() for x in (half, nearest))
    assert own < by_chance / 10


def test_compose_pairs_by_name_and_renames_clashes():
    with pytest.warns(pdesc.ModelWarning, match="the second model's .*put '[xb]' is now"):
        both = chain("x", "ab").compose(chain("ax", "bc"))
    assert ends(both) == [["x", "x_2"], ["b_2", "c", "b"]] and len(both.weights) == 4
    assert ends(chain("x", "a").compose(chain("ax", "c"), {"a": "a", "x": "x"})) == [["x"], ["c"]]
    assert ends(chain("x", "a").compose(chain("pq", "c"), [("a", "p"), ("a", "q")])) == [
        ["x"],
        ["c"],
    ]


@pytest.mark.parametrize(
    ("second", "connect", "why"),
    [
        (chain("pq", "c"), {}, "say which outputs go to which inputs"),
        (chain("p", "c"), ["ap"], "takes a dict, or pairs"),
        (chain("p", "c"), {"aa": "p"}, "the first model has no output 'aa'"),
        (chain("p", "c"), {"a": "q"}, "the second model has no input 'q'"),
        (chain("p", "c"), {"a": "p", "b": "p"}, "'p' is fed twice"),
        (chain("p", "c", (-1, 5)), {"a": "p"}, r"\[-1, 4\]\) does not fit 'p'"),
        (chain("p", "c", dtype="int64"), {"a": "p"}, "does not fit 'p' .int64"),
    ],
)
def test_compose_refuses(second, connect, why):
    with pytest.raises(pdesc.Error, match=why):
        chain("x", "ab").compose(second, connect)


def test_compose_takes_the_second_models_postprocessing():
    first = detector()
    chain("p", "c", (-1, 2)).save("second/m.pdmodel")
    with pytest.warns(pdesc.ModelWarning, match="postprocessing is for other outputs"):
        assert "names" in config_of(first.compose(pdesc.load("second")))
    Path("second/inference.yml").write_text("PostProcess: {topk: 5}")
    text = config_of(first.compose(pdesc.load("second")))
    assert "topk: 5" in text and "names" not in text and "NormalizeImage" in text


@pytest.mark.parametrize(
    "value", [[1, 2], [[1.0, 2.0]], np.array([1, 2], "int8"), "v.npy", Path("f.npy")]
)
def test_freeze_takes_one_sample_however_it_is_given(value):
    np.save("v.npy", np.array([1.0, 2.0]))
    np.save("f.npy", np.asfortranarray([[1, 2]]))
    frozen = detector().freeze({"size": value})
    assert ends(frozen) == [["x"], ["y"]] and frozen.outputs[0].shape == (-1, 2)
    assert [[2, 4]] in [x.tolist() for x in frozen.weights.values()]
    assert "size: [[" not in config_of(frozen)


def test_a_file_in_fortran_order():
    values = np.arange(240, dtype="float32").reshape(2, 30, 4)
    np.save("f.npy", np.asfortranarray(values))
    b = pdesc.Builder()
    model = b.finish(b.op("elementwise_max", *(b.input(name, [2, 30, 4]) for name in "xv")))
    [stored] = model.freeze({"v": "f.npy"}).weights.values()
    assert np.array_equal(stored, values)


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({}, "name an input"),
        ({"sizes": 1}, "no input 'sizes'.*'size'"),
        ({"size": [1, 2, 3]}, r"\[-1, 2\], which values of shape \[3\] do not fit"),
        ({"size": [1e300, 1]}, "float32, which cannot hold"),
        ({"size": [2**24 + 1, 1]}, "float32, which cannot hold"),
        ({"size": "source/inference.yml"}, "inference.yml: it is not a .npy file"),
        ({"size": "objects.npy"}, r"objects.npy: its type '\|O'"),
        ({"size": "short.npy"}, "short.npy: its data does not fit its shape"),
    ],
)
def test_freeze_refuses(values, why):
    np.save("objects.npy", np.array([None]))
    np.save("short.npy", np.ones(2))
    Path("short.npy").write_bytes(Path("short.npy").read_bytes()[:-1])
    with pytest.raises(pdesc.Error, match=why):
        detector().freeze(values)


def test_steps_move_from_the_config_into_the_model():
    edited = detector().preprocess(from_config=True)
    assert (edited.inputs[0].dtype, edited.inputs[0].shape) == ("uint8", (-1, -1, -1, 3))
    assert (
        "these steps stay outside, and in inference.yml: DecodeImage, Resize"
        in edited.report.changes
    )
    moved = "".join(CONFIG.splitlines(keepends=True)[12:14])
    wanted = CONFIG.replace(moved, "").replace(
        "[1, 3, 32, 32], [8, 3, 64, 96]", "[1, 32, 32, 3], [8, 64, 96, 3]"
    )
    assert config_of(edited) == wanted.replace("shapes\n", "id001\n")
    assert Path("source/inference.yml").read_text() == CONFIG


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("order: hwc", "gamma: 2", "NormalizeImage: it has the unknown option 'gamma'"),
        ("1./255.", "os.system()", "its scale has 'os.system..', which is not a number"),
        ("[1, 2, 4]", "[1, 2]", "3 channels, and the deviation has 2 values"),
        ("[1, 2, 4]", "[1, 0, 4]", "can be 0"),
        ("Resize", "NormalizeImage", "unknown option 'size'"),
        ("ToCHWImage", "NormalizeImage", "normalises twice"),
        ("Resize", "Normalize", "not known how 'Normalize' normalises"),
        ("ToCHWImage: null", "NormalizeImage: mean:0.5", "step 4 is not a name with a map"),
        ("Resize: {size: 64}", "Resize:\n    size: 64", "step 2 is not a name with a map"),
        ("PreProcess", "Other", "inference.yml lists no preprocessing"),
        ("{size: 64}", "{size: 64", "inference.yml: line "),
        ("{size: 64}", "[" * 10_000, "nested more than"),
    ],
)
def test_a_config_that_is_not_understood(old, new, why):
    with pytest.raises(pdesc.Error, match=why):
        detector(CONFIG.replace(old, new)).preprocess(from_config=True)


def test_a_step_that_followed_the_normalising_is_warned_of():
    with pytest.warns(pdesc.ModelWarning, match="Pad came after normalising.* with 51, 102, 179"):
        detector(CONFIG.replace("  - ToCHW", "  - Pad: {fill_value: 0.1}\n  - ToCHW")).preprocess(
            from_config=True
        )


def test_an_unknown_step_is_warned_of():
    with pytest.warns(pdesc.ModelWarning, match="not known that Gamma gives that"):
        detector(CONFIG.replace("Resize", "Gamma")).preprocess(from_config=True)


@pytest.mark.parametrize("steps", [{"nhwc": True}, {"swap_rb": True}, {"mean": [1, 2, 3]}])
def test_an_image_without_a_batch_is_refused(steps):
    with pytest.raises(pdesc.RefusedError, match="not that of a batch of images"):
        chain("x", "y", (3, -1, -1)).preprocess(**steps)


@pytest.mark.parametrize(
    ("dtype", "value"), [("float16", 1e6), ("uint8", 256), ("int32", 0.5), ("bool", 2)]
)
def test_a_frozen_value_must_fit_its_type(dtype, value):
    b = pdesc.Builder()
    model = b.finish(b.op("assign", b.input("k", [1], dtype)))
    assert model.freeze({"k": 1.0}).inputs == ()
    with pytest.raises(pdesc.InvalidError, match="cannot hold"):
        model.freeze({"k": value})


def test_a_table_of_places_or_angles_is_not_halved():
    b = pdesc.Builder()
    x, table = b.input("x", [256]), np.arange(256, dtype="float32")
    places, rates, plain = (b.parameter(name, table) for name in ("places", "rates", "plain"))
    picked = b.op("gather", x, b.op("cast", places, out_dtype="int64"))
    half = b.finish(picked + b.op("sin", x * rates) + plain).halve_weights()
    assert [name for name, array in half.weights.items() if array.dtype == "float16"] == ["plain"]


def test_side_files_follow_an_edit_or_are_warned_of():
    model = detector()
    assert config_of(model.simplify()) == CONFIG
    assert "'image': [[1, 3, 32, 32]" in config_of(model.rename({"x": "image"}))
    assert "x: [[2, 3, 32, 32], [2, 3, 64, 96]]" in config_of(model.reshape(batch=2))
    with pytest.warns(pdesc.ModelWarning, match=r"may not give 'x' the shape \[1, 3, 8, 8\]"):
        model.reshape({"x": [1, 3, 8, 8]})
    with pytest.warns(pdesc.ModelWarning, match="may repeat steps that the model now takes"):
        model.preprocess(mean=1)
    with pytest.warns(pdesc.ModelWarning, match="postprocessing is for other outputs"):
        model.extract(before="elementwise_div")
    with pytest.warns(pdesc.ModelWarning, match="may be outdated, and cannot be read"):
        detector("a: [").rename({"x": "image"})


def batch_of_one(compute):
    b = pdesc.Builder()
    return b.finish(compute(b, b.input("x", [1, 4, 6])))


def test_a_batch_that_was_written_into_a_reshape():
    model = batch_of_one(lambda b, x: x.reshape([1, -1, 3]))
    with pytest.warns(pdesc.ModelWarning, match="a batch of 1 is written into 1 op"):
        assert model.reshape({"x": [4, 4, 6]}).outputs[0].shape == (1, 32, 3)
    for batch in (4, -1):
        edited = model.reshape(batch=batch)
        assert edited.outputs[0].shape == (batch, 8, 3)
        assert edited.report.changes[0] == "rewrote 1 op that the old batch was written into"


@pytest.mark.parametrize(
    ("compute", "why"),
    [
        (lambda b, x: b.op("softmax", x, axis=0), "do not stay apart, at op 1 .softmax"),
        (lambda b, x: x - b.op("mean", x), "do not stay apart, at op 1 .mean"),
        (
            lambda b, x: b.op(
                "multiclass_nms3",
                x[:, :, :4],
                x[:, :2, :4],
                score_threshold=0.1,
                nms_top_k=4,
                keep_top_k=4,
            ),
            "the number of boxes of each sample is not used",
        ),
        (lambda b, x: x[0], "do not stay apart"),
        (lambda b, x: b.op("concat", [x, x], axis=0), "do not stay apart"),
        (lambda b, x: b.op("shape", x), "it gives the number of samples"),
    ],
)
def test_a_batch_is_refused_where_samples_meet(compute, why):
    with pytest.raises(pdesc.RefusedError, match=why):
        batch_of_one(compute).reshape(batch=2)


def test_a_size_past_64_bits_is_invalid():
    model = batch_of_one(lambda b, x: x * 2)
    for options in ({"batch": 2**70}, {"shapes": {"x": [-(2**70), 1]}}):
        with pytest.raises(pdesc.InvalidError, match="at most 64 bits"):
            model.reshape(**options)
