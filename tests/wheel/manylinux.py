"""For scripts/dist: the wheels in dist/, each in a fresh environment of PDESC_PYTHONS."""

import os
import re
import zipfile
from pathlib import Path

import pytest

from helpers import ROOT, exports_to_onnx, run

WHEELS = sorted(ROOT.glob("dist/*.whl"))


def test_the_tags():
    assert [wheel.stem.split("-", 2)[2] for wheel in WHEELS] == [
        f"{python}-manylinux_2_28_x86_64" for python in ("cp310-cp310", "cp311-cp311", "cp312-abi3")
    ]


@pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.name)
def test_the_libraries_are_inside_with_their_licences(wheel):
    zipfile.ZipFile(wheel).extractall()
    licences = {file.name for file in Path("pdesc/libs/licenses").iterdir()}
    assert {"abseil", "google-glog", "libarchive", "nanobind", "protobuf", "simdjson"} <= licences
    for binary in (Path("pdesc/bin/pdesc"), *Path().rglob("*.so*")):
        table = run("readelf", "--dynamic", binary)
        needed = set(re.findall(r"Shared library: \[([a-z]+)", table))
        assert "libc" in needed <= {"libc", "libm", "libpthread", "libdl", "librt", "ld"}
        assert "PATH)" not in table


@pytest.mark.parametrize("python", os.environ["PDESC_PYTHONS"].split())
def test_in_a_fresh_environment(python, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(python, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-index", "--no-deps", "--find-links", ROOT / "dist", "pdesc")
    run("env/bin/pip", "install", "pdesc", "ml_dtypes")
    exports_to_onnx("env/bin")
    command = Path("env/bin/pdesc").absolute()
    for client, *arguments in (["cli.py", command], ["client.py"], ["stored.py", command]):
        assert run("env/bin/python", ROOT / "tests/released" / client, *arguments, ".") == "ok\n"
