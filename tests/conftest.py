import os
import sys

import pytest
from hypothesis import settings

from helpers import BUILD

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
