"""What OUT names, and what it may never replace."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import (
    CASES,
    ROOT,
    copy_case,
    floats,
    names_in,
    pdesc,
    pdesc_json,
    record,
    refused,
    snapshot,
    weights_of,
)
from pir import write_sum

TWO_LAYERS = CASES / "two-layers"
WEIGHTS = {"w_2": floats(1, 2, 3, 4), "w_10": floats(5, 6, 7, 8)}


def pir_model():
    path = write_sum("pir/net.json")
    Path("pir/net.pdiparams").write_bytes(record([1], floats(3)))
    return path


def laid_out(program_name, weights_name):
    Path("m").mkdir()
    shutil.copy(TWO_LAYERS / "model.pdmodel", Path("m", program_name))
    shutil.copy(TWO_LAYERS / "model.pdiparams", Path("m", weights_name))
    return Path("m", program_name)


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("m.NB", "paddle_lite_opt"),
        ("m.nb", "paddle_lite_opt"),
        ("m.xml", "ovc"),
        ("inference.yml", "side file"),
        ("m.tflite", "onnx2tf"),
        ("m.rknn", "export_rknn"),
        ("m.pdparams", "paddle.save"),
        ("m.npz", "numpy.savez"),
        ("m.tar.gz", "tar -caf"),
        ("m.7z", "7z a"),
        ("m.PDIPARAMS", "pdesc convert"),
    ],
)
def test_an_ending_that_promises_another_format(name, tool):
    for command in (["convert"], ["strip"], ["weights", "export"]):
        assert tool in refused(*command, TWO_LAYERS, "-o", f"out/{name}")


def test_programs_and_safetensors_do_not_take_each_others_endings():
    assert "pdesc weights export" in refused("convert", TWO_LAYERS, "-o", "m.safetensors")
    assert "pdesc convert" in refused("weights", "export", TWO_LAYERS, "-o", "w.json")
    assert "pdesc convert" in refused("weights", "export", TWO_LAYERS, "-o", "w.ONNX")


@pytest.mark.parametrize(
    "names", [("a.pdmodel", "a.pdiparams"), ("__model__", "__params__"), ("model", "params")]
)
def test_a_folder_takes_the_sources_names(names):
    source = laid_out(*names)
    Path("there").mkdir()
    for out in ("new/", "there"):
        pdesc("strip", source, "-o", out)
        assert names_in(out) == sorted(names) and weights_of(out) == WEIGHTS
    assert "the file exists" in refused("strip", source, "-o", "there")


def test_a_folder_takes_one_file_per_weight():
    pdesc("convert", CASES / "vocabulary-beside-weights", "-o", "out/")
    assert names_in("out") == ["__model__", "w_10", "w_2"]


def test_no_file_in_the_folder_hides_the_weights():
    source = laid_out("__model__", "params")
    Path("out").mkdir()
    Path("out/__params__").write_bytes(record([2, 2], floats(0, 0, 0, 0)) * 2)
    assert "would be taken for the new model's weights" in refused("convert", source, "-o", "out")
    pdesc("convert", source, "-o", "out", "--force")
    assert names_in("out") == ["__model__", "params"]


def test_a_folder_keeps_the_format_unless_the_target_cannot_read_it():
    pdesc("convert", TWO_LAYERS, "-o", "text/net.pbtxt")
    for number, (source, target, name) in enumerate(
        [
            (pir_model(), [], "net.json"),
            ("pir", ["--target", "paddle-3.0"], "net.json"),
            ("pir", ["--target", "paddle-lite"], "net.pdmodel"),
            ("text", [], "net.pbtxt"),
            ("text", ["--target", "paddle-3.0"], "net.pdmodel"),
        ]
    ):
        pdesc("convert", source, *target, "-o", f"{number}/")
        assert names_in(str(number)) == sorted([name, "net.pdiparams"])
    pdesc("convert", CASES / "vocabulary-beside-weights", "--target", "openvino", "-o", "ov/")
    assert names_in("ov") == ["__model__.pdiparams", "__model__.pdmodel"]


def test_a_folder_does_not_take_a_name_that_misleads():
    pdesc("convert", laid_out("a.json", "a.pdiparams"), "-o", "out/")
    assert names_in("out") == ["a.pdiparams", "a.pdmodel"]


def test_lowering_for_want_of_an_ending_is_said():
    source = pir_model()
    for name, target in (("a/inference", []), ("b/inference", ["--target", "paddle-3.0"])):
        said = pdesc("convert", source, *target, "-o", name).stderr
        assert said.count(f"warning: {name} has no known ending, so the PIR model is lowered") == 1
        assert pdesc_json("inspect", name)["format"] == "programdesc" and Path(name).is_file()
    assert "warning" not in pdesc("convert", source, "-o", "c/m.pdmodel").stderr
    assert "warning" not in pdesc("convert", TWO_LAYERS, "-o", "d/inference").stderr


def test_a_name_that_the_target_does_not_read():
    for name in ("model", "__model__", "m.PDMODEL", "m.pbtxt"):
        assert "ends in .pdmodel" in refused(
            "convert", TWO_LAYERS, "--target", "openvino", "-o", name
        )
    facts = json.loads((ROOT / "data/targets/paddle-2.6.json").read_text())
    Path("own.json").write_text(json.dumps(facts | {"program_ending": ".prog"}))
    own = ["convert", TWO_LAYERS, "--target", "own.json", "-o"]
    assert "ends in .prog" in refused(*own, "m.pdmodel")
    pdesc(*own, "out/")
    assert names_in("out") == ["model.pdiparams", "model.prog"]


@pytest.mark.parametrize("name", ["PP-LCNet_x1.0", "ch_ppocr_v2.0_cls"])
def test_a_suffix_that_is_no_ending(name):
    pdesc("convert", TWO_LAYERS, "-o", f"out/{name}")
    assert names_in("out") == [name, f"{name}.pdiparams"]
    assert weights_of(laid_out(name, Path(name).with_suffix(".pdiparams"))) == WEIGHTS


@pytest.mark.parametrize("command", [["convert"], ["weights", "export"]])
def test_files_in_use_are_not_replaced(command):
    combined = laid_out("__model__", "__params__")
    Path("m/inference.yml").write_text("a: 1")
    split = copy_case("vocabulary-beside-weights", "split")
    shutil.copy("m/__params__", "apart")
    for source in ([combined], [combined, "--no-params"], [TWO_LAYERS]):
        if command == ["convert"] or "--no-params" not in source:
            for name in ("m/__params__", "split/w_2"):
                assert "a part of the model __model__" in refused(
                    *command, *source, "-o", name, "--force"
                )
            assert "a side file" in refused(*command, *source, "-o", "m/inference.yml", "--force")
    assert "a part of the model" in refused(
        *command, split, "--params", "apart", "-o", "apart", "-f"
    )


def test_the_sources_weights_are_not_replaced_by_another_programs():
    shutil.copy(TWO_LAYERS / "model.pdiparams", "b.pdiparams")
    source = [TWO_LAYERS, "--params", "b.pdiparams"]
    assert "which model.pdmodel uses" in refused(
        "rename", *source, "w_2=a", "-o", "b.pdmodel", "-f"
    )


def test_swapped_files_are_repaired_in_place():
    program, weights = laid_out("a.pdiparams", "a.pdmodel"), "m/a.pdmodel"
    pdesc("convert", program, "--params", weights, "-o", weights, "--force")
    assert Path("m/a.pdmodel").read_bytes() == (TWO_LAYERS / "model.pdmodel").read_bytes()
    assert weights_of("m") == WEIGHTS


def test_what_a_kill_left_is_removed():
    copy_case("two-layers")
    Path("m/.pdesc-notes").write_text("mine")
    before = snapshot()
    stale = Path("m/.pdesc-1f2e3d4c-77")
    stale.write_text("half")
    Path("m/other.pdmodel.pdesc-save/new").mkdir(parents=True)
    said = pdesc("recover", "m").stderr
    assert f"removed {stale}" in said and "removed m/other.pdmodel.pdesc-save" in said
    assert snapshot() == before
    for command in (
        ["weights", "export", "-o", "m/w.safetensors"],
        ["convert", "-o", "m/b.pdmodel"],
    ):
        stale.write_text("half")
        pdesc(*command, "m/model.pdmodel")
        assert not stale.exists()


def test_recovery_without_the_empty_old_folder():
    staging = Path("m/model.pdmodel.pdesc-save")
    (staging / "new").mkdir(parents=True)
    for path in (staging / "new/model.pdmodel", Path("m/model.pdiparams")):
        path.write_text("new")
    (staging / "added").write_text("model.pdiparams\0model.pdmodel\0")
    assert "undid" in pdesc("recover", "m").stderr
    assert names_in("m") == []
