"""The clients of each release, and the files that it stored. Nothing in tests/released changes."""

import hashlib
import os
import sys

import pytest

from helpers import BUILD, PDESC, ROOT, run

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize(
    "client", [["cli.py", PDESC], ["client.py"], ["stored.py", PDESC]], ids=lambda words: words[0]
)
def test_a_python_client(client):
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    assert run(sys.executable, RELEASED / client[0], *client[1:], ".", env=environment) == "ok\n"


def test_the_cpp_consumer(prefix):
    run("cmake", "-S", RELEASED, "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    run("build/consumer", "scratch")


def test_the_clients_are_as_they_were_released():
    digest = hashlib.sha256()
    for path in sorted(path for path in RELEASED.rglob("*") if path.is_file()):
        digest.update(path.relative_to(RELEASED).as_posix().encode() + b"\0" + path.read_bytes())
    assert digest.hexdigest() == "1c65fd74a25615e45efed7417503ceda9bfd9a77a683e4ec02d13671b1dc3068"
