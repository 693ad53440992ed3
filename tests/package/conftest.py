import os
import shutil

import pytest

from helpers import ROOT, run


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
