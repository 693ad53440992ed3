"""The names that a save takes, and the files that travel with a model."""

import os
import pickle
import shutil
from pathlib import Path

import pytest

import pdesc
from helpers import (
    SELECTED_ROWS,
    UNUSUAL_RECORDS,
    copy_case,
    floats,
    names_in,
    program,
    record,
    var,
)
from pir import write_sum

SIDE_FILES = {"inference.yml": b"size: 2", "model.pdiparams.info": b"names"}


def with_side_files():
    copy_case("two-layers")
    for name, content in SIDE_FILES.items():
        Path("m", name).write_bytes(content)
    return pdesc.load("m")


def saved_side_files(model, folder="out"):
    model.save(Path(folder, "model.pdmodel"))
    return {
        name: Path(folder, name).read_bytes() for name in SIDE_FILES if name in names_in(folder)
    }


def test_a_prefix_may_hold_dots():
    Path("model.pdiparams").write_bytes(record([1], floats(3)))
    model = pdesc.load(write_sum())
    for name in ("PP-LCNet_x1.0", "ch_ppocr_v2.0_cls"):
        written = model.save(f"out/{name}").written
        assert [path.name for path in written] == [f"{name}.json", f"{name}.pdiparams"]
        assert pdesc.load(f"out/{name}") == model
    with pytest.warns(pdesc.ModelWarning, match="the PIR model is lowered"):
        model.save("net.v2")
    with pytest.raises(pdesc.InvalidError, match="paddle_lite_opt"):
        model.save("net.nb")
    with pytest.raises(pdesc.InvalidError, match=r"numpy\.savez"):
        model.weights.export("w.npz")


def test_a_folder_takes_the_sources_names_or_the_usual_ones():
    model = pdesc.load(write_sum("net.json"))
    assert model.save("a/").written == [Path("a/net.json")]
    assert model.lower().save(Path("a")).written == [Path("a/net.pdmodel")]
    assert pdesc.loads(model.to_bytes()).save("b/").written == [Path("b/inference.json")]
    assert pdesc.Model(model.lower().program).save("c/").written == [Path("c/inference.pdmodel")]


def test_side_files_pass_through_the_builder():
    builder = pdesc.Builder(with_side_files())
    assert saved_side_files(builder.finish()) == SIDE_FILES
    builder.parameter("more", [1.0])
    assert list(saved_side_files(builder.finish(), "grown")) == ["inference.yml"]


def test_side_files_pass_through_a_pickle():
    model = with_side_files()
    stored, renamed = pickle.dumps(model), pickle.dumps(model.rename({"w_2": "v"}))
    shutil.rmtree("m")
    assert saved_side_files(pickle.loads(pickle.dumps(pickle.loads(stored)))) == SIDE_FILES
    assert list(saved_side_files(pickle.loads(renamed), "renamed")) == ["inference.yml"]
    assert len(pdesc.load(copy_case("two-layers")).__getstate__()) == 4


@pytest.mark.parametrize(
    "name", ["../inference.yml", "/inference.yml", ".bashrc", "model.pdiparams"]
)
def test_a_pickle_cannot_name_any_other_file(name):
    state = (*with_side_files().__getstate__()[:4], {"side_files": {name: b""}})
    with pytest.raises(pdesc.InvalidError, match="not the name of a side file"):
        object.__new__(pdesc.Model).__setstate__(state)


def test_side_files_outlast_a_chdir_and_their_folder():
    model = with_side_files()
    Path("m/inference.yml").write_text("edited")
    Path("elsewhere/m").mkdir(parents=True)
    os.chdir("elsewhere")
    Path("m/inference.yml").write_text("another model's")
    assert saved_side_files(model) == SIDE_FILES | {"inference.yml": b"edited"}
    assert model.save("../m/", overwrite=True).written == [Path("../m/model.pdmodel")]
    assert Path("../m/inference.yml").read_text() == "edited"
    shutil.rmtree("../m")
    assert saved_side_files(model, "later") == SIDE_FILES


def test_the_source_is_known_after_a_chdir():
    copy_case("two-layers")
    model, bare = pdesc.load("m"), pdesc.load("m", weights=False)
    os.chdir("m")
    with pytest.raises(pdesc.RefusedError, match="a part of the model"):
        model.weights.export("model.pdmodel", overwrite=True)
    bare.save("model.pdmodel", overwrite=True)
    assert pdesc.load(".") == model


def test_a_model_that_needs_a_file_for_each_weight_pickles():
    words = 'vars { name: "words" persistable: true type { type: VOCAB } }'
    program(SELECTED_ROWS, words, var("lod", persistable=True), inputs=(), outputs=())
    for name, content in UNUSUAL_RECORDS.items():
        Path(name).write_bytes(content)
    model = pickle.loads(pickle.dumps(pdesc.load("model.pbtxt")))
    model.save("out/")
    assert {name: Path("out", name).read_bytes() for name in model.weights} == UNUSUAL_RECORDS
