"""The `pdesc` command of the wheel. It stands outside the package so as not to import NumPy."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "pdesc", "bin", "pdesc")
    os.environ.setdefault("PDESC_PYTHON", sys.executable)  # `verify` comes back to it.
    if sys.platform == "win32":  # There, execv would not wait.
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([f"{program}.exe", *sys.argv[1:]]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execv(program, ["pdesc", *sys.argv[1:]])
