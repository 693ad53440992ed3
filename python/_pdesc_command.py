"""The `pdesc` command of the wheel. It stands outside the package so as not to import NumPy."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "pdesc", "bin", "pdesc")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.environ.setdefault("PDESC_PYTHON", sys.executable)  # `verify` comes back to it.
    os.execv(program, ["pdesc", *sys.argv[1:]])
