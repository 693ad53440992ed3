"""pip's ways in, each into a clean environment."""

import os
import sys
from pathlib import Path

from helpers import CASES, borrowed_libraries, exports_to_onnx, install_snippet, run

USER = """
import pdesc
b = pdesc.Builder()
shape: tuple[int, ...] = b.fc(b.input("x", [1, 2]), 3)[0, ::-1].shape
count: str = pdesc.load("m").summary().ops
"""


def install(*arguments, **options):
    run(sys.executable, "-m", "venv", "env")
    # pip builds in a temporary folder. Relative paths let ccache serve it.
    environment = {**os.environ, "CCACHE_BASEDIR": "/tmp", "PYTHONPATH": ""}
    run(Path("env/bin/pip").absolute(), "install", *arguments, env=environment, **options)
    version = run("env/bin/python", "-c", "import pdesc; print(pdesc.__version__)")
    assert run("env/bin/pdesc", "--version") == f"pdesc {version}"
    assert f"Version: {version}" in run("env/bin/pip", "show", "pdesc")
    assert "works" in run("env/bin/python", "-c", "import pdesc; pdesc.utils.run_check()")
    assert "no errors" in run("env/bin/python", "-m", "pdesc", "check", CASES / "two-layers")
    exports_to_onnx("env/bin")
    return next(Path("env").glob("lib/*/site-packages/pdesc"))


def test_from_a_folder_with_its_types(origin):
    install(*install_snippet("pip install").split()[2:], cwd=origin)
    Path("user.py").write_text(USER)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", "env/bin/python"]
    errors = [line for line in run(*mypy, "user.py", status=1).splitlines() if "error:" in line]
    assert len(errors) == 1 and errors[0].startswith("user.py:5:"), errors


def test_from_a_git_url_with_every_library_inside(origin):
    package = install(f"git+{origin.as_uri()}")
    for binary in (package / "bin/pdesc", *package.glob("_core*.so")):
        assert borrowed_libraries(binary, package) == []
