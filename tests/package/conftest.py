import os

import pytest

from helpers import in_checkout, install_snippet, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the library is installed."""
    home = in_checkout(tmp_path_factory.mktemp("home"))
    run(
        "sh",
        "-c",
        install_snippet("cmake --install"),
        cwd=home,
        env={**os.environ, "HOME": str(home)},
    )
    return home / ".local"
