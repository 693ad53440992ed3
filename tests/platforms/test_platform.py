"""For scripts/dist: the build in PDESC_FOREIGN, run by PDESC_RUNNER."""

import json
import os
import shlex
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pdesc as api
from helpers import (
    BUILD,
    CORPUS,
    ROOT,
    SAMPLES,
    completed,
    copy_case,
    names_in,
    needs_corpus,
    pdesc,
    run,
    snapshot,
)

FOREIGN = Path(os.environ["PDESC_FOREIGN"])
RUNNER = os.environ["PDESC_RUNNER"].split()
IS_WINDOWS = RUNNER == ["wine"]
RELEASED = ROOT / "tests/released"


def command_of(program):
    return [*RUNNER, f"{FOREIGN / program}{'.exe' * IS_WINDOWS}"]


def foreign(*arguments, **options):
    return completed(*command_of("installed/bin/pdesc"), *arguments, **options)


def with_weights(*names):
    b = api.Builder()
    weights = [b.parameter(name, np.full(2, i, "float32")) for i, name in enumerate(names)]
    b.finish(sum(weights, b.input("x", [2]))).save("m/model.pdmodel")
    return "m"


@pytest.mark.parametrize("client", ["cli.py", "stored.py"])
def test_a_released_client(client):
    script = Path("pdesc")
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command_of("installed/bin/pdesc"))} "$@"\n')
    script.chmod(0o755)
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    if IS_WINDOWS:  # The client draws pictures if it finds Graphviz, and Wine has none.
        Path("bin").mkdir()
        script.write_text(script.read_text().replace("exec", f"PATH={os.environ['PATH']} exec"))
        environment["PATH"] = "bin"
    assert run(sys.executable, RELEASED / client, script.absolute(), ".", env=environment) == "ok\n"


def test_the_released_consumer():
    run(*command_of("clients/released/consumer"), "scratch")


@pytest.mark.skipif(IS_WINDOWS, reason="it needs the system's own libraries")
def test_it_is_one_file():
    assert "no dynamic section" in run("readelf", "--dynamic", FOREIGN / "installed/bin/pdesc")


@needs_corpus
@pytest.mark.parametrize("name", ["ppocr-v2.0-cls", "ppocr-v3-det"])
@pytest.mark.parametrize("output", ["m.onnx", "m.json", "m.html", "m.pbtxt"])
def test_it_writes_the_bytes_that_the_native_build_does(name, output):
    shutil.copytree(CORPUS / name, "m")
    job = {"m.html": "draw", "m.pbtxt": "simplify"}.get(output, "convert")
    pdesc(job, "m", "-o", f"a/{output}")
    foreign(job, "m", "-o", f"b/{output}")
    assert {name[1:]: content for name, content in snapshot("a").items()} == {
        name[1:]: content for name, content in snapshot("b").items()
    }


def test_output_is_not_translated():
    copy_case("two-layers")
    run("sh", "-c", shlex.join(command_of("installed/bin/pdesc")) + " inspect m > out.txt")
    assert Path("out.txt").read_bytes() == pdesc("inspect", "m").stdout.encode()


@pytest.mark.parametrize("packing", ["", "tar", "gztar", "zip"])
def test_chinese_paths(packing):
    Path("模型").mkdir()
    Path(with_weights("卷积/权重", "偏置")).rename("模型/检测 一")
    source = "模型/检测 一"
    if packing:
        source = Path(shutil.make_archive("压缩包", packing, ".", "模型")).name + "/" + source
    foreign("convert", source, "--split-params", "-o", "输出/推理.pdmodel")
    assert names_in("输出") == sorted(["卷积", "偏置", "推理.pdmodel"])
    assert json.loads(foreign("inspect", "输出", "--json").stdout)["path"] == "输出/推理.pdmodel"
    pdesc("diff", "模型/检测 一", "输出")
    assert "'没有'" in foreign("extract", "输出", "--outputs", "没有", "-o", "n/", status=2).stderr


def test_a_long_path():
    folder = "/".join(["a-long-name" * 6] * 5)
    foreign("convert", with_weights("w"), "-o", f"{folder}/m.pdmodel")
    foreign("rename", folder, "w=a", "-o", f"{folder}/m.pdmodel", "--force")
    assert list(api.load(folder).weights) == ["a"] and len(names_in(folder)) == 2


def test_weights_past_four_gibibytes():
    b = api.Builder()
    large = np.zeros((1025, 1 << 20), "float32")
    large[-1, -1] = 7
    weights = b.parameter("a", large), b.parameter("b", np.full(1, 5, "float32"))
    b.finish(sum(weights, b.input("x", [1]))).save("m/model.pdmodel")
    with tarfile.open("m.tar", "w") as archive:
        archive.add("m/model.pdiparams")
        archive.add("m/model.pdmodel")
    shutil.rmtree("m")
    foreign("rename", "m.tar", "a=c", "-o", "n/model.pdmodel")
    Path("m.tar").unlink()
    written = api.load("n").weights
    assert (written["c"][-1, -1], written["b"][0]) == (7, 5)
    shutil.rmtree("n")


def test_saving_over_a_model_that_is_open():
    assert run(*command_of("clients/over_open")).split() == list("112233")
    assert api.load("m").weights["w"] == [3]
    # What Windows would not let go of is swept by the next save.
    foreign("rename", "m", "w=v", "-o", "m/model.pdmodel", "--force")
    foreign("convert", "m", "-o", "m/other.pdmodel")
    assert names_in("m") == ["model.pdiparams", "model.pdmodel", "other.pdiparams", "other.pdmodel"]


def test_saving_over_its_own_source():
    foreign("rename", with_weights("a", "b"), "a=c", "-o", "m/model.pdmodel", "--force")
    assert {name: value[0] for name, value in api.load("m").weights.items()} == {"b": 1, "c": 0}
    assert names_in("m") == ["model.pdiparams", "model.pdmodel"]


def test_saves_at_once_leave_one_whole_model():
    with_weights("a", "b")

    def save(name):
        foreign("rename", "m", f"a={name}", "-o", "n/model.pdmodel", "--force")

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(save, "AcCdZ"))
    weights = api.load("n").weights
    assert [value[0] for name, value in weights.items() if name != "b"] == [0]
    assert weights["b"][0] == 1 and names_in("n") == ["model.pdiparams", "model.pdmodel"]


@pytest.mark.parametrize(
    "names",
    [["C:x"], ["NUL"], ["a/com1.w_0"], ["w."], ["w "], ["a?"], ["w", "W"], ["MODEL.PDMODEL"]],
    ids=" ".join,
)
def test_names_that_windows_cannot_hold(names):
    with_weights(*names, "plain")
    foreign("convert", "m", "-o", "whole/model.pdmodel")
    pdesc("diff", "m", "whole")
    split = foreign(
        "convert", "m", "--split-params", "-o", "n/model.pdmodel", status=2 * IS_WINDOWS
    )
    if IS_WINDOWS:
        assert f"'{names[0]}'" in split.stderr and not Path("n").exists()
        pdesc("convert", "m", "--split-params", "-o", "n/model.pdmodel")
    if names != ["MODEL.PDMODEL"]:
        read = foreign("diff", "m", "n", status=2 * IS_WINDOWS)
        assert (f"'{names[0]}'" in read.stderr) == IS_WINDOWS


@pytest.mark.parametrize("name", ["model.pdmodel.", "model.pdmodel ", "con.pdmodel"])
def test_an_output_that_windows_would_take_for_another(name):
    with_weights("a", "b")
    before = snapshot()
    # Elsewhere the space is part of the ending, so the two programs would share their weights.
    shares = not IS_WINDOWS and name.endswith(" ")
    status = 2 * (IS_WINDOWS or shares)
    result = foreign("rename", "m", "a=b,b=a", "-o", f"m/{name}", "-f", status=status)
    assert ("no file can have that name" in result.stderr) == IS_WINDOWS
    assert ("which model.pdmodel uses" in result.stderr) == shares
    assert before.items() <= snapshot().items()


def test_an_output_in_another_case():
    foreign("rename", with_weights("a", "b"), "a=c", "-o", "m/Model.pdmodel", "--force")
    assert len(names_in("m")) == (2 if IS_WINDOWS else 4)
    assert list(api.load("m/Model.pdmodel").weights) == ["b", "c"]


def test_a_tar_with_names_in_gbk():
    with tarfile.open("m.tar", "w", format=tarfile.GNU_FORMAT, encoding="gbk") as archive:
        archive.add(with_weights("w"), "模型")
    assert "no differences" in foreign("diff", "m.tar", "m").stdout


def test_a_file_that_had_stepped_aside_is_recovered():
    Path(with_weights("w"), "model.pdmodel").rename("m/model.pdmodel.pdesc-old")
    assert "undid" in foreign("recover", "m").stderr
    assert names_in("m") == ["model.pdiparams", "model.pdmodel"]


def test_names_that_only_look_like_those():
    with_weights("console", "com10", "nul_0.w_0", "x@GRAD", ".w")
    foreign("convert", "m", "--split-params", "-o", "n/model.pdmodel")
    foreign("diff", "m", "n")


def test_the_other_readers():
    for file in ("lite/arm-int8.nb", "paddle2.6/model.pdparams"):
        shutil.copy(SAMPLES / file, "file")
        assert foreign("weights", "list", "file").stdout == pdesc("weights", "list", "file").stdout


def test_a_program_that_is_missing_is_named(monkeypatch):
    monkeypatch.setenv("PDESC_PYTHON", "no-such-python")
    assert "no-such-python" in foreign("verify", with_weights("w"), "m", status=2).stderr
