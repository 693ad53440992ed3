"""`pdesc verify`. The native command reads the arguments, and hands them over."""

import dataclasses
import json
import math
import sys
from typing import Any

from pdesc._results import Verification
from pdesc._verify.subject import open_source
from pdesc._verify.verification import verify


def _as_json(result: Verification) -> str:
    facts = {key: value for key, value in dataclasses.asdict(result).items() if value is not None}
    for output in facts["outputs"]:  # JSON has no infinity.
        output["error"] = output["error"] if math.isfinite(output["error"]) else sys.float_info.max
    return json.dumps(facts)


def main(
    asked: dict[str, Any], model: str, other: str, inputs: str, images: str, *pythons: str
) -> int:
    result = verify(
        (open_source(model), open_source(other)),
        asked["runtimes"],
        pythons,
        asked["shapes"],
        inputs,
        images,
        asked["seed"],
        float(asked["tolerance"]),
        asked["paddle_defaults"],
    )
    print(_as_json(result) if asked["json"] else result)
    return 0 if result.agree else 1
