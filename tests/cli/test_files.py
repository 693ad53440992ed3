"""Finding the files of a model, and saving without losing any."""

import resource
import shutil
from pathlib import Path

import pytest

from helpers import (
    CASES,
    copy_case,
    floats,
    pdesc,
    program,
    record,
    refused,
    snapshot,
    var,
    weights_of,
    write_safetensors,
)

TWO_LAYERS = CASES / "two-layers"
WEIGHTS = {"w_2": floats(1, 2, 3, 4), "w_10": floats(5, 6, 7, 8)}
NINES = {**WEIGHTS, "w_2": floats(9, 9, 9, 9)}


def nines():
    return write_safetensors("nines.safetensors", {"w_2": ("F32", [2, 2], NINES["w_2"])})


def lay_out(program_name, weights_name, folder="模型"):
    Path(folder).mkdir(exist_ok=True)
    shutil.copy(TWO_LAYERS / "model.pdmodel", Path(folder, program_name))
    shutil.copy(TWO_LAYERS / "model.pdiparams", Path(folder, weights_name))
    return Path(folder, program_name)


@pytest.mark.parametrize(
    "names",
    [
        ("__model__", "__params__"),
        ("__model__", "params"),
        ("model", "params"),
        ("__model__", "__variables__"),
        ("net-model", "net-params"),
        ("é.pdmodel", "é.pdiparams"),
        ("net.infer.pdmodel", "net.infer.pdiparams"),
    ],
)
def test_naming_conventions(names):
    path = lay_out(*names)
    assert (
        weights_of(path) == weights_of(path.parent) == weights_of(path.with_suffix("")) == WEIGHTS
    )


def test_weights_can_be_named():
    path = lay_out("a.pdmodel", "elsewhere.bin")
    assert "--params" in refused("weights", "list", path)
    assert "w_10" in pdesc("weights", "list", path, "--params", "模型/elsewhere.bin").stdout


def test_other_files_beside_split_weights_are_ignored():
    assert weights_of(CASES / "vocabulary-beside-weights") == WEIGHTS
    model = copy_case("vocabulary-beside-weights")
    (model / "w_2").unlink()
    assert "no file for 1 of the 2 weights: 'w_2'" in refused("convert", model, "-o", "out")


def test_several_programs_are_listed():
    lay_out("a.pdmodel", "a.pdiparams")
    lay_out("b.pdmodel", "b.pdiparams")
    assert "'模型/a.pdmodel' and '模型/b.pdmodel'" in refused("inspect", "模型")
    assert "no such file" in refused("inspect", "nothing")


def test_nothing_is_replaced_without_force():
    pdesc("convert", TWO_LAYERS, "-o", "out/m.pdmodel")
    assert "m.pdmodel: the file exists" in refused("convert", TWO_LAYERS, "-o", "out/m.pdmodel")
    Path("out/m.pdmodel").unlink()
    assert "m.pdiparams: the file exists" in refused(
        "weights", "import", TWO_LAYERS, nines(), "-o", "out/m.pdmodel"
    )
    pdesc("weights", "import", TWO_LAYERS, nines(), "-o", "out/m.pdmodel", "--force")
    assert weights_of("out") == NINES


def test_right_weights_are_left_alone_and_shared_ones_never_change():
    model = copy_case("two-layers")
    inode = (model / "model.pdiparams").stat().st_ino
    pdesc("convert", model, "-o", "m/model.pbtxt")
    assert (model / "model.pdiparams").stat().st_ino == inode
    again = ["m/model.pdmodel", "-o", "m/model.pdmodel", "--force"]
    assert "model.pbtxt uses" in refused("weights", "import", *again, nines())
    assert "model.pbtxt uses" in refused("convert", *again, "--split-params")


def test_weights_that_a_neighbour_links_to_never_change():
    model = copy_case("two-layers")
    shutil.copy(model / "model.pdmodel", model / "other.pdmodel")
    (model / "other.pdiparams").symlink_to("model.pdiparams")
    assert "other.pdmodel uses" in refused(
        "weights", "import", "m/model", nines(), "-o", "m/model.pdmodel", "-f"
    )


def test_old_weights_do_not_outlive_their_program():
    path = lay_out("__model__", "params")
    pdesc("weights", "import", path, nines(), "-o", path, "--force")
    assert sorted(p.name for p in path.parent.iterdir()) == ["__model__", "__model__.pdiparams"]
    pdesc("convert", TWO_LAYERS, "-o", path, "--force", "--split-params")
    assert weights_of(path) == WEIGHTS


def test_a_bare_program_is_not_put_beside_strange_weights():
    lay_out("a.pdmodel", "a.pdiparams")
    assert "would be taken for them" in refused(
        "convert", TWO_LAYERS, "--no-params", "-o", "模型/a.pdmodel", "-f"
    )


def test_side_files_travel():
    model = copy_case("two-layers")
    for name in ("inference.yml", "infer_cfg.yml", "notes.txt"):
        (model / name).write_text(name)
    pdesc("convert", model, "-o", "out/new.pdmodel")
    assert sorted(p.name for p in Path("out").iterdir()) == [
        "infer_cfg.yml",
        "inference.yml",
        "new.pdiparams",
        "new.pdmodel",
    ]


def test_a_name_never_leaves_the_folder():
    assert "../outside" in weights_of(CASES / "name-leaves-folder")
    assert "'../outside'" in refused(
        "convert", CASES / "name-leaves-folder", "-o", "out/m", "--split-params"
    )


@pytest.mark.parametrize("name", ["../secret", "link/secret", "a/../../secret", "ABSOLUTE"])
def test_a_name_is_never_followed_out_of_the_folder(name):
    name = name.replace("ABSOLUTE", str(Path("secret").resolve()))
    Path("secret").write_bytes(record([1], floats(1)))
    model = program(var(name, persistable=True), var("w", persistable=True), path="m/model.pbtxt")
    Path("m/w").write_bytes(record([1], floats(2)))
    Path("m/link").symlink_to("..")
    assert "not a path inside" in pdesc("weights", "list", model, status=2).stderr
    Path("both").write_bytes(record([1], floats(3)) * 2)
    assert (
        "not a path inside"
        in pdesc(
            "convert", model, "--params", "both", "-o", model, "-f", "--split-params", status=2
        ).stderr
    )
    assert Path("secret").read_bytes() == record([1], floats(1))


def test_a_failed_write_changes_nothing():
    copy_case("two-layers")
    replacement = nines()
    before = snapshot()
    message = refused(
        "weights",
        "import",
        "m",
        replacement,
        "-o",
        "m/model.pdmodel",
        "--force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert "model.pdmodel: cannot write" in message
    assert snapshot() == before
