import gc
import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import pdesc
from helpers import CASES, SELECTED_ROWS, UNUSUAL_RECORDS, program, var
from pdesc.utils import dlpack


def holding(**arrays):
    b = pdesc.Builder()
    for name, array in arrays.items():
        b.parameter(name, array)
    return b.finish(b.input("x", [1]))


def is_mapped(array, path):
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(number, 16) for number in line.split()[0].split("-"))
        if start <= array.ctypes.data < end:
            return line.endswith(str(Path(path).resolve()))
    return False


@pytest.mark.parametrize(
    "dtype",
    [*"?bBhHiIlLefdFD", ">f4", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2],
)
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 2)])
def test_each_data_type_survives_a_file(dtype, shape):
    array = np.arange(np.prod(shape)).reshape(shape[::-1]).astype(dtype).T
    holding(w=array).save("m.pdmodel")
    found = pdesc.load("m").weights["w"]
    assert (found.shape, found.dtype.name) == (shape, array.dtype.name)
    assert found.tolist() == array.tolist()


@pytest.mark.parametrize("split", [False, True])
def test_mapped_and_aligned_data_is_not_copied(split):
    # A header is 24 bytes for one small dimension, and 26 for two.
    model = holding(a=np.arange(4, dtype="float32"), b=np.ones((2, 2), "float32"))
    model.save("m/model.pdmodel", split_params=split)
    files = ("m/a", "m/b") if split else ("m/model.pdiparams",) * 2
    weights = pdesc.load("m", mapped=True).weights
    a, b = weights["a"], weights["b"]
    assert is_mapped(a, files[0]) and is_mapped(np.from_dlpack(a), files[0])
    assert is_mapped(dlpack.from_dlpack(dlpack.to_dlpack(a)), files[0])
    assert b.flags.aligned and not is_mapped(b, files[1])
    assert not is_mapped(pdesc.load("m").weights["a"], files[0])
    del weights
    gc.collect()
    model.weights["a"] = [9, 9, 9, 9]
    model.save("m/model.pdmodel", split_params=split, overwrite=True)
    assert a.tolist() == [0, 1, 2, 3]


def test_a_file_that_has_shrunk_is_an_error():
    holding(w=np.ones(5000, "float32")).save("m.pdmodel")
    models = [pdesc.load("m", mapped=mapped) for mapped in (False, True)]
    os.truncate("m.pdiparams", 0)
    for model in models:
        with pytest.raises(pdesc.FileError, match="changed since"):
            model.weights["w"]


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_setting_copies_and_checks():
    model = holding(w=np.zeros(2, "float32"), n=np.zeros(1, "int32"))
    source = np.array([1, 2], "float32")
    for value in (source, Foreign(source), dlpack.to_dlpack(source), [1, 2]):
        model.weights["w"] = [0, 0]
        model.weights["w"] = value
        assert model.weights["w"].tolist() == [1, 2]
    model.weights["w"] = source
    source[0] = 5
    for values, words in [
        ({"w": np.ones(2)}, "must be float32, not float64"),
        ({"n": [3], "w": [1, 2, 3]}, r"must have shape \[2\]"),
        ({"n": [0.5]}, "cannot be held as int32"),
        ({"n": [2**31]}, "cannot be held as int32"),
        ({"v": [1]}, "no weight 'v'"),
    ]:
        with pytest.raises(pdesc.InvalidError, match=words):
            model.weights.update(values)
    with pytest.raises(ValueError, match="read-only"):
        model.weights["w"][0] = 3
    assert {name: array.tolist() for name, array in model.weights.items()} == {
        "n": [0],
        "w": [1, 2],
    }
    assert "v" not in model.weights and model.weights.get(3) is None


def test_a_model_without_weights_takes_them_all_at_once():
    whole = pdesc.load(CASES / "two-layers")
    bare = pdesc.Model(whole.program)
    with pytest.raises(pdesc.NotFoundError, match="no weights"):
        bare.weights["w_2"]
    with pytest.raises(pdesc.InvalidError, match="no data for 1 weight"):
        bare.weights["w_2"] = whole.weights["w_2"]
    whole.weights.export("w.safetensors")
    bare.weights.load("w.safetensors")
    assert (
        bare
        == whole
        == pdesc.Model(whole.program, whole.weights)
        == pdesc.Model(whole.program, dict(whole.weights))
    )
    with pytest.raises(pdesc.DamagedError):
        len(pdesc.load(CASES / "weights-cut-short").weights)


def test_lod_rows_and_vocabularies():
    vocabulary = 'vars { name: "words" persistable: true type { type: VOCAB } }'
    path = program(var("lod", persistable=True), SELECTED_ROWS, vocabulary)
    for name, content in UNUSUAL_RECORDS.items():
        Path(name).write_bytes(content)
    weights = pdesc.load(path).weights
    weights["lod"] = [5]
    assert [array.tolist() for array in weights.values()] == [[5], [[2, 3]], [7]]
    assert weights.lod("lod") == [[0, 1]]
    assert weights.rows("rows") == ([4], 9)
    assert weights.vocabulary("words") == {"hi": 7}
