"""Matching a checkpoint's tensors to a model's weights."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import pdesc
from helpers import SAMPLES, refused, weights_of
from helpers import pdesc as command

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
A, B, C, D = (RANDOM.normal(size=(8, 8)).astype("f4") for _ in range(4))
FIRST, SECOND, THIRD = (f"linear_{count}.w_0" for count in range(3))


def model_of(weights, info=None):
    b = pdesc.Builder()
    b.finish([b.input("x", [1]), *(b.parameter(*item) * 2 for item in weights.items())]).save(
        "m/model"
    )
    if info:
        table = {name: {"structured_name": key, "trainable": True} for name, key in info.items()}
        Path("m/model.pdiparams.info").write_bytes(pickle.dumps(table, 2))
    return pdesc.load("m")


def state(**tensors):
    """Each is an own name and an array. "__" in a key is a dot."""
    tensors = {key.replace("__", "."): value for key, value in tensors.items()}
    table = {key: name for key, (name, _) in tensors.items()}
    return {key: array for key, (_, array) in tensors.items()} | {
        "StructuredToParameterName@@": table
    }


def load(model, value, **options):
    Path("c.pdparams").write_bytes(pickle.dumps(value))
    return model.weights.load("c.pdparams", **options)


def holds(model, *arrays):
    return np.array_equal(list(model.weights.values()), arrays)


@pytest.fixture
def named():
    return model_of({FIRST: A, SECOND: B}, {FIRST: "a.weight", SECOND: "b.weight"})


@pytest.fixture
def counted():
    return model_of({FIRST: A, SECOND: B})


@pytest.mark.parametrize("version", ["paddle2.6", "paddle3.3"])
@pytest.mark.parametrize("name", ["model", "nested", "protocol2"])
def test_the_samples_fill_a_model_without_weights(version, name):
    folder = SAMPLES / version
    result = command(
        "weights", "import", folder, folder / f"{name}.pdparams", "--no-params", "-o", "out/"
    )
    assert "imported 7 of 7" in result.stdout and "aux.weight" in result.stdout
    assert "warning" not in result.stderr
    assert weights_of("out") == weights_of(folder)


def test_the_info_wins_over_counters(named):
    report = load(named, state(a__weight=(SECOND, C), b__weight=(FIRST, D)))
    assert holds(named, C, D) and ".pdiparams.info" in report.changes[0]


def test_safetensors_with_a_checkpoints_keys(named):
    save_file({"a.weight": C, "b.weight": D}, "c.safetensors")
    named.weights.load("c.safetensors")
    assert holds(named, C, D)


def test_what_is_left_is_listed(named):
    with pytest.warns(pdesc.ModelWarning, match=f"nothing for 1 weight.*{SECOND}"):
        report = load(named, state(a__weight=(FIRST, C), aux__weight=(SECOND, D)))
    assert holds(named, C, B) and report.changes[1].endswith("'aux.weight'")


def test_every_shape_and_type_is_checked(named):
    with pytest.raises(
        pdesc.InvalidError, match=rf"'b.weight' is \[4, 16\], but weight '{SECOND}'"
    ):
        load(named, state(a__weight=(FIRST, C), b__weight=(SECOND, D.reshape(4, 16))))
    with pytest.raises(pdesc.InvalidError, match="must be float32, not float64"):
        load(named, state(a__weight=(FIRST, C), b__weight=(SECOND, D.astype("f8"))))
    assert holds(named, A, B)


def test_a_teacher_and_a_student(named):
    student = {"Student__a__weight": (FIRST, C), "Student__b__weight": (SECOND, D)}
    both = state(**student, Student2__a__weight=("x", A), Student2__b__weight=("y", A))
    with pytest.raises(pdesc.RefusedError, match=r"'Student.' and 'Student2.'.*prefix="):
        load(named, both)
    assert "--prefix" in refused("weights", "import", "m", "c.pdparams", "-o", "out/")
    command("weights", "import", "m", "c.pdparams", "--prefix", "Student", "-o", "out/")
    assert holds(pdesc.load("out"), C, D)
    assert "under 'Student.'" in load(named, state(**student)).changes[0]
    with pytest.raises(pdesc.RefusedError, match="only some"):
        load(named, state(block__a__weight=(FIRST, C)))


def test_a_network_that_was_wrapped_for_export():
    model = model_of({FIRST: A, SECOND: B}, {FIRST: "net.a.weight", SECOND: "net.b.weight"})
    load(model, state(a__weight=(SECOND, C), b__weight=(FIRST, D)))
    assert holds(model, C, D)


def test_another_networks_checkpoint(named):
    with pytest.raises(pdesc.RefusedError, match="none of its 2 tensors"):
        load(named, state(c__weight=(FIRST, C), d__weight=(SECOND, D)))


def test_what_the_export_merged():
    model = model_of({FIRST: A, SECOND: B}, {FIRST: "a.weight", SECOND: "b.reparam_conv.weight"})
    with pytest.raises(pdesc.RefusedError, match=r"merged.*'b.reparam_conv.weight'"):
        load(model, state(a__weight=(FIRST, C), b__conv_1x1__weight=(THIRD, D)))


@pytest.mark.parametrize("version", ["paddle2.6", "paddle3.3"])
def test_what_simplifying_merged(version):
    with pytest.raises(pdesc.RefusedError, match="was made by an edit"):
        pdesc.load(SAMPLES / version).simplify().weights.load(SAMPLES / version / "model")


def test_counters_that_could_be_mistaken_are_warned_of(counted):
    with pytest.warns(pdesc.ModelWarning, match=f"counters.*'{FIRST}' and '{SECOND}'"):
        load(counted, state(a=(FIRST, A + C / 9), b=(SECOND, D)))
    assert holds(counted, A + C / 9, D)


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        (state(a=(SECOND, C), b=(THIRD, D)), f"lacks '{FIRST}' but has '{THIRD}'"),
        (state(a=(SECOND, A + C / 9), b=(FIRST, B + D / 9)), "values like those of 'a'"),
        (state(**{f"k{i}": (f"linear_{i}.w_0", C) for i in range(4)}), "second set"),
        (
            {"model": [(FIRST, C), (SECOND, D)], "ema": [(FIRST, D), (SECOND, C)]},
            "differ, and both",
        ),
    ],
)
def test_counters_that_show_a_mistake_are_refused(counted, tensors, words):
    with pytest.raises(pdesc.RefusedError, match=f"ambiguous.*{words}"):
        load(counted, tensors)
    assert holds(counted, A, B)


def test_copies_shared_layers_and_given_names():
    clone = "w_deepcopy_3"
    model = model_of({"w_deepcopy_8": A, f"{clone}_deepcopy_9": B, "z": A})
    report = load(
        model, state(a=("w", C), tied=("w", C.copy()), b=(clone, D), c=("z_deepcopy_1", B))
    )
    assert holds(model, D, C, B) and len(report.changes) == 1


def test_a_static_checkpoint_has_only_own_names():
    model = model_of({"fc_0.w_0": A}, {"fc_0.w_0": "fc.weight"})
    load(model, {"fc_0.w_0": C})
    assert holds(model, C)


def test_halves_are_widened(named):
    brain = (D.view("u4") >> 16).astype("u2")
    load(named, state(a__weight=(FIRST, C.astype("f2")), b__weight=(SECOND, brain)))
    assert holds(named, C.astype("f2"), (brain.astype("u4") << 16).view("f4"))


def test_a_wrapper_with_a_constant_and_a_nest():
    info = {FIRST: "net.a.weight", SECOND: "net.b.weight", "z": "net.k"}
    model = model_of({FIRST: A, SECOND: B, "z": A}, info)
    with pytest.warns(pdesc.ModelWarning, match="nothing for 1 weight.*'z'"):
        load(model, {"model": state(a__weight=(SECOND, C), b__weight=(FIRST, D))})
    assert holds(model, C, D, A)


def test_a_second_set_below_the_top_is_named(named):
    tensors = {"a__weight": (FIRST, C), "b__weight": (SECOND, D)}
    with pytest.warns(pdesc.ModelWarning, match="under 'ema.' too"):
        load(named, state(**tensors, ema__a__weight=("x", A), ema__b__weight=("y", B)))
    assert holds(named, C, D)
    command("diff", "m", "c.pdparams", "--prefix", "ema")


def test_branches_beside_a_layer_that_is_there():
    kernel, point = A.reshape(4, 4, 2, 2), B[:4, :4].reshape(4, 4, 1, 1)
    model = model_of({FIRST: kernel}, {FIRST: "block.conv.weight"})
    with pytest.raises(pdesc.RefusedError, match=r"merged 'block.conv_list' into"):
        load(
            model,
            state(block__conv__weight=(FIRST, kernel), block__conv_list__0__weight=("x", point)),
        )
    with pytest.warns(
        pdesc.ModelWarning, match=r"around 'block.branch.weight' and 'block.conv.bias'"
    ):
        load(
            model,
            state(
                block__conv__weight=(FIRST, kernel),
                block__branch__weight=("x", point),
                block__conv__bias=("y", A[0]),
            ),
        )


def test_a_normalised_weight_that_the_export_computed():
    model = model_of({"eager_tmp_4": A, "linear_0.b_0": A[0]})
    with pytest.raises(pdesc.RefusedError, match=r"merged 'fc.weight_g' into 'eager_tmp_4'"):
        load(
            model,
            state(fc__bias=("linear_0.b_0", B[0]), fc__weight_g=("g", B[0]), fc__weight_v=("v", B)),
        )


def test_equal_weights_that_simplifying_merged():
    b = pdesc.Builder()
    model = b.finish(
        b.input("x", [8, 8]) @ b.parameter(FIRST, A) @ b.parameter(SECOND, A) @ b.parameter("z", B)
    ).simplify()
    with pytest.raises(pdesc.RefusedError, match="made by an edit"):
        load(model, state(a=(FIRST, C), b=(SECOND, D), z=("z", D)))


def test_buffers_are_counted_too():
    first, second, third = (f"generated_tensor_{count}" for count in range(3))
    model = model_of({first: A[0], second: B[0]})
    with pytest.raises(pdesc.RefusedError, match="but the values of 'mean'"):
        load(model, state(other=(first, C[0]), mean=(second, A[0]), std=(third, B[0])))
    load(model, state(mean=(first, A[0]), std=(second, B[0])))
    with pytest.warns(pdesc.ModelWarning, match=f"counters.*'{second}'"):
        load(pdesc.load("m"), state(mean=(first, A[0]), std=(second, C[0])))


def test_floats_do_not_go_where_levels_are():
    b = pdesc.Builder()
    levels = np.arange(-6, 6, dtype="float32").reshape(4, 3, 1, 1)
    layer = b.op("conv2d", b.input("x", [1, 3, 8, 8]), b.parameter("w", levels))
    scale = b.parameter("s", np.ones(1, "float32"))
    model = b.finish(b.op("fake_dequantize_max_abs", layer, scale, max_range=127.0))
    with pytest.raises(pdesc.RefusedError, match="'w' holds the whole levels"):
        load(model, {"w": levels / 127, "s": np.ones(1, "float32")})
    load(model, {"w": -levels, "s": np.ones(1, "float32")})
    assert np.array_equal(model.weights["w"], -levels)


def test_a_model_that_was_worked_on_says_to_import_first():
    checkpoint, exported = SAMPLES / "paddle2.6/model.pdparams", pdesc.load(SAMPLES / "paddle2.6")
    for model, cause in (
        (pdesc.load(SAMPLES / "lite/arm-protobuf"), "Paddle-Lite has optimised"),
        (exported.simplify(), "made by an edit"),
    ):
        with pytest.raises(pdesc.RefusedError, match=cause):
            model.weights.load(checkpoint)
    with pytest.raises(pdesc.RefusedError, match="before it is halved"):
        load(model_of({FIRST: A.astype("float16")}), state(w=(FIRST, B)))


def test_part_of_the_weights_by_name(counted):
    save_file({FIRST: C}, "c.safetensors")
    assert counted.weights.load("c.safetensors").changes[1].endswith(f"values: '{SECOND}'")
