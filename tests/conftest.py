import os
import shutil
import sys

import pytest
from hypothesis import settings

from helpers import BUILD, ROOT, run

sys.path.insert(0, str(BUILD / "python"))
settings.register_profile("repeatable", derandomize=True, database=None, deadline=None)
settings.load_profile("repeatable")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """With PDESC_FORBID_SKIPS set, as in CI, a skipped test fails."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("PDESC_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which PDESC_FORBID_SKIPS forbids: {report.longrepr}"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    """A git repository of the working tree, outside the checkout."""
    folder = tmp_path_factory.mktemp("origin")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if os.path.exists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture
def with_the_package(monkeypatch):
    """Lets the native command hand over to the Python package."""
    monkeypatch.setenv("PDESC_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
