"""Reading checkpoints and Paddle-Lite models. The samples are from the real tools."""

import collections
import hashlib
import json
import os
import pickle
import pickletools
import re
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import pdesc as api
from helpers import ROOT, SAMPLES, pdesc, pdesc_json, refused, weights_of

EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
READ = [name for name in EXPECTED if name.endswith((".pdparams", ".pdopt", ".pdtensor", ".nb"))]
ARM = SAMPLES / "lite/arm.nb"


def saved(value, protocol=4, path="c.pdparams"):
    Path(path).write_bytes(pickle.dumps(value, protocol))
    return path


@pytest.mark.parametrize("name", READ)
def test_each_sample_has_the_tensors_that_were_saved(name):
    data = weights_of(SAMPLES / name)
    found = {
        one["name"]: {
            "shape": one["shape"],
            "dtype": one["dtype"],
            "sha256": hashlib.sha256(data[one["name"]]).hexdigest(),
        }
        for one in pdesc_json("weights", "list", SAMPLES / name)["weights"]
    }
    inspected = pdesc_json("inspect", SAMPLES / name)
    for one in inspected.get("tensors", []):
        found[one["name"]] |= {"parameter_name": one["own_name"]} if one["own_name"] else {}
    assert found == EXPECTED[name].get("tensors", EXPECTED[name])
    assert inspected["weights"]["tensors"] == len(found)
    pdesc("diff", SAMPLES / name, SAMPLES / name)


@given(
    arrays.arrays(
        st.sampled_from(
            ["?", "i1", "i2", "i4", "i8", "u1", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
        ),
        arrays.array_shapes(min_dims=0, max_dims=4, min_side=0),
    ),
    st.sampled_from("CF"),
    st.integers(2, 4),
)
def test_any_array_in_any_protocol(array, order, protocol):
    array = np.array(array, order=order)
    found = api.load_checkpoint(saved({"a": array, "again": array}, protocol)).weights
    for key in ("a", "again"):
        assert (found[key].dtype, found[key].shape, found[key].tobytes()) == (
            array.dtype,
            array.shape,
            array.tobytes(),
        )


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_nests_and_other_values(protocol):
    many = {f"k{i}": np.full(1, i, "f4") for i in range(300)}
    value = collections.OrderedDict(
        model=many | {"k0": many["k299"]},
        pair=[("own", np.ones(2))],
        rate=np.float64(0.25),
        epoch=-3,
        step=2**40,
        seed=2**70,
        best={"acc": np.float32(0.5), 1: None},
        note="é",
    )
    found = api.load_checkpoint(saved(value, protocol))
    assert (len(found.weights), found.weights["model/k0"], found.own_names) == (
        301,
        299,
        {"pair/0": "own"},
    )
    assert float(found.values.pop("seed")) == 2**70
    assert found.values == {
        "rate": "0.25",
        "epoch": "-3",
        "step": str(2**40),
        "best/acc": "0.5",
        "best/1": "None",
        "note": "é",
    }


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_tensor_in_slices(protocol):
    whole = np.arange(900_000, dtype="f4")
    value = {
        "w@@.0": whole[:500_001],
        "w@@.1": whole[500_001:],
        "UnpackBigParamInfor@@": {"w": {"OriginShape": (900, 1000), "slices": ["w@@.0", "w@@.1"]}},
        "StructuredToParameterName@@": {"w": "linear_0.w_0"},
    }
    assert weights_of(saved(value, protocol)) == {"w": whole.tobytes()}
    assert api.load_checkpoint("c.pdparams").own_names == {"w": "linear_0.w_0"}
    del value["w@@.1"]
    assert "'w@@.1' is missing" in refused("inspect", saved(value, protocol))


@pytest.mark.parametrize("protocol", [3, 4])
def test_the_data_streams(protocol):
    saved({"w": np.zeros(75_000_000, "f4")}, protocol)

    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))

    pdesc("weights", "export", "c.pdparams", "-o", "w.safetensors", preexec_fn=capped)
    pdesc("diff", "c.pdparams", "w.safetensors", preexec_fn=capped)
    for name in ("c.pdparams", "w.safetensors"):
        Path(name).unlink()


class Call:
    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize(
    ("value", "words"),
    [
        (Call(os.mkdir, ("ran",)), "names 'posix.mkdir'"),
        (Call(eval, ("open('ran', 'w')",)), "calls 'builtins.eval' with other arguments"),
        (Call(eval, ("open('ran', 'w')", {"data": 1})), "calls 'builtins.eval'"),
        (Call(np.ndarray, ((1 << 40,),)), "calls 'numpy.ndarray'"),
        (np.array([{}]), "tensor 'a': Paddle has no data type for NumPy's 'O8'"),
        (np.ones(2, ">f4"), "tensor 'a': the array is big-endian"),
    ],
)
def test_all_else_is_refused_by_name(value, words, protocol):
    assert words in refused("inspect", saved({"w": np.ones(1), "a": value}, protocol))


def test_each_other_opcode_is_refused_by_name():
    manual = (ROOT / "docs/checkpoints.md").read_text()
    read = set(re.findall(r"\b[A-Z][A-Z_\d]+\b", manual.split("Opcodes")[1].split("\n")[0]))
    for opcode in pickletools.opcodes:
        Path("c").write_bytes(b"\x80\x04" + opcode.code.encode("latin1"))
        assert (f"opcode {opcode.name} " in refused("inspect", "c")) != (opcode.name in read), (
            opcode.name
        )


def test_a_pickle_that_holds_itself_or_repeats_itself():
    circle = [np.ones(1)]
    circle.append(circle)
    doubled = [np.ones(1)]
    for _ in range(50):
        doubled = [doubled, doubled]
    for value in (circle, doubled):
        assert "past the limit" in refused("inspect", saved(value))
    with pytest.raises(api.LimitError):
        api.load_checkpoint(
            saved([np.ones(1), *range(10_000)]), limits=api.Limits(max_memory_bytes=1 << 20)
        )


@pytest.mark.parametrize(
    ("name", "load"),
    [("paddle2.6/model.pdparams", api.load_checkpoint), ("lite/arm.nb", api.load_lite)],
)
def test_no_part_of_a_file_passes_for_the_whole(name, load):
    whole = (SAMPLES / name).read_bytes()
    for size in range(0, len(whole), 7):
        Path("cut").write_bytes(whole[:size])
        with pytest.raises(api.InvalidError, match=r"^cut: "):
            len(load("cut").weights)


def test_diff_of_checkpoints():
    a = saved({"same": np.ones(2), "w": np.ones(2), "old": np.ones(1), "epoch": 1}, 2, "a")
    b = saved({"same": np.ones(2), "w": np.array([1, 1.5]), "new": np.ones(1), "epoch": 2}, 4, "b")
    assert [one["message"] for one in pdesc_json("diff", a, b, status=1)["differences"]] == [
        "'epoch': 1 -> 2",
        "removed weight 'old'",
        "added weight 'new'",
        "weight 'w': 1 of 2 elements differs, by at most 0.5",
    ]


@pytest.mark.parametrize("version", ["paddle2.6", "paddle3.3"])
def test_diff_of_a_model_and_a_checkpoint(version):
    checkpoint = api.load_checkpoint(SAMPLES / version / "model")
    model = api.load(SAMPLES / version)
    assert model.diff(checkpoint) == checkpoint.diff(model) == []
    model.weights["linear_0.b_0"] = model.weights["linear_0.b_0"] + 1
    assert ["'linear_0.b_0' ('head.bias')" in one.message for one in model.diff(checkpoint)] == [
        True
    ]


@pytest.mark.parametrize("name", [name for name in READ if name.endswith(".nb")])
def test_a_lite_model_says_what_it_is_for(name):
    wanted, model = EXPECTED[name], api.load_lite(SAMPLES / name)
    assert [op.type for op in model.ops] == wanted["ops"]
    assert (model.meta_version, model.opt_version) == (
        wanted["meta_version"],
        wanted["opt_version"],
    )
    assert (model.devices, model.inputs) == (("arm",), (api.TensorSpec([-1, 3, 8, 8], name="x"),))
    assert re.search(r"Opt +v2.13-rc.*\n +Device +arm", pdesc("inspect", SAMPLES / name).stdout)
    assert "fc" in model.to_dot()


def test_a_lite_model_has_the_ops_and_the_weights_of_opts_protobuf():
    ours, theirs = api.load_lite(ARM), api.load(SAMPLES / "lite/arm-protobuf")
    assert [(op.inputs, op.outputs, dict(op.attrs)) for op in ours.ops] == [
        (op.inputs, op.outputs, dict(op.attrs)) for op in theirs.ops
    ]
    assert weights_of(ARM) == weights_of(SAMPLES / "lite/arm-protobuf")
    assert ours.program.block().vars["pool2d_0.tmp_0"].dtype is None


def test_lite_models_differ_in_how_they_were_built():
    Path("old.nb").write_bytes(
        ARM.read_bytes().replace(b"v2.13-rc", b"v2.10\0ab").replace(b"/4/1/1", b"/5/1/1")
    )
    found = [one["message"] for one in pdesc_json("diff", ARM, "old.nb", status=1)["differences"]]
    assert found[:2] == ["opt version: v2.13-rc -> v2.10", "device: arm -> opencl"]


def test_quantised_weights_are_exported_with_a_warning():
    assert (
        "integers"
        in pdesc("weights", "export", SAMPLES / "lite/arm-int8.nb", "-o", "a.safetensors").stderr
    )
    message = pdesc("weights", "export", ARM, "-o", "b.safetensors").stderr
    assert "fused" in message and "integers" not in message


@pytest.mark.parametrize("command", ["convert", "strip", "simplify"])
def test_neither_is_converted(command):
    assert "use the model that it was made from" in refused(command, ARM, "-o", "m.pdmodel")
    assert "`pdesc weights import`" in refused(
        command, SAMPLES / "paddle2.6/model.pdparams", "-o", "m.onnx"
    )


@pytest.mark.parametrize("weights", ["param.nb", "w.nb"])
def test_the_oldest_lite_form_has_its_weights_beside_it(weights):
    def listed(*items):
        return struct.pack("<Q", len(items)) + b"".join(items)

    name, tensor = listed(b"w"), struct.pack("<iQ", 0, 0)
    kinds = struct.pack("<i", 10) + tensor + (tensor + bytes(4)) * 2 + listed() * 2
    Path("__model__.nb").write_bytes(
        listed(struct.pack("<ii", 0, -1) + listed(name + kinds + b"\1") + listed() + bytes(4))
        + bytes(8)
    )
    assert pdesc_json("inspect", ".")["weights"]["state"] == "absent"
    param = (
        name
        + bytes(12)
        + listed()
        + struct.pack("<Ii", 0, 9)
        + listed(struct.pack("<q", 2))
        + listed(b"\1", b"\xff")
    )
    Path(weights).write_bytes(listed(param) if weights == "param.nb" else param)
    assert api.load_lite(".").weights["w"].tolist() == [1, -1]
