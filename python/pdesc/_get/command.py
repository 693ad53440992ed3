"""`pdesc get`."""

import os
import sys
from typing import Any

from pdesc._errors import ExistsError
from pdesc._get.models import get


def main(asked: dict[str, Any], source: str, folder: str) -> int:
    try:
        path = get(
            source,
            folder or None,
            mirror=asked["mirror"] or None,
            digest=asked["digest"] or None,
            proxy=asked["proxy"] or None,
            timeout=asked["timeout"],
            retries=asked["retries"],
            overwrite=asked["force"],
        )
    except ExistsError as error:
        raise ExistsError(str(error).replace("(overwrite=True)", "(--force)")) from None
    sys.stdout.buffer.write(os.fsencode(path) + b"\n")
    return 0
