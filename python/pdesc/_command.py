"""What the commands that the native one hands over have in common."""

import json
import sys
import warnings
from collections.abc import Callable

from pdesc._errors import Error
from pdesc._results import printable


def _complain(kind: str, message: object) -> None:
    print(f"pdesc: {kind}: {printable(str(message))}", file=sys.stderr)


def run(main: Callable[..., int], options: str, *paths: str) -> int:
    """Gives the exit status. `options` are JSON."""
    warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
    try:
        return main(json.loads(options), *paths)
    except (Error, ImportError, MemoryError) as error:
        _complain("error", str(error) or "out of memory")
        return 2
    except KeyboardInterrupt:
        return 130
