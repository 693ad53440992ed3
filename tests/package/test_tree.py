import re
import subprocess
from pathlib import Path

from helpers import ROOT

MIDDLE = ["tensor", "ops", "graph", "rewrites", "onnx", "analysis", "builder", "passes"]
LAYERS = ["sys", "support", "desc", "io", "model", *MIDDLE, "export", "cli"]


def test_layers_point_one_way():
    for index, layer in enumerate(LAYERS):
        for file in [*ROOT.glob(f"src/{layer}/**/*.*"), *ROOT.glob(f"include/pdesc/{layer}/*.h")]:
            included = set(re.findall(r'#include "(?:pdesc/)?(?!pdesc/)(\w+)/', file.read_text()))
            assert included <= set(LAYERS[: index + 1]), file
    assert sorted(folder.name for folder in (ROOT / "src").iterdir()) == sorted(LAYERS)


def test_few_files_know_the_dialect():
    def knowing(layer):
        files = [*ROOT.glob(f"src/{layer}/**/*.*"), *ROOT.glob(f"include/pdesc/{layer}/*.h")]
        asks = re.compile(r"IsPir\(|pd_op\.|kPir\b|builtin\.")
        return [file for file in files if asks.search(file.read_text())]

    assert knowing("graph")
    others = [file for layer in ["support", *MIDDLE] if layer != "graph" for file in knowing(layer)]
    assert len(others) <= 5, others


def test_public_headers_show_no_private_dependency():
    for header in ROOT.glob("include/pdesc/*/*.h"):
        if header.parent.name != "compat":
            assert not re.search(
                r'#include (<(glog|simdjson|CLI|protozero)|"(?!pdesc/))', header.read_text()
            ), header


def test_the_stub_is_that_of_the_extension_module():
    subprocess.run([ROOT / "scripts/stubs", Path("_core.pyi").resolve()], check=True)
    assert Path("_core.pyi").read_text() == (ROOT / "python/pdesc/_core.pyi").read_text()


def test_the_bindings_use_only_the_public_headers():
    for file in ROOT.glob("python/bindings/*"):
        assert set(re.findall(r'#include "(\w+)/', file.read_text())) <= {"bindings", "pdesc"}, file
