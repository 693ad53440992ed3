"""`pdesc verify`. The native command reads the arguments, and hands them over."""

import dataclasses
import json
import math
import sys

from pdesc._errors import Error
from pdesc._results import Verification, printable
from pdesc._verify.subject import open_source
from pdesc._verify.verification import verify


def _as_json(result: Verification) -> str:
    facts = {key: value for key, value in dataclasses.asdict(result).items() if value is not None}
    for output in facts["outputs"]:  # JSON has no infinity.
        output["error"] = output["error"] if math.isfinite(output["error"]) else sys.float_info.max
    return json.dumps(facts)


def main(options: str, model: str, other: str, inputs: str, *pythons: str) -> int:
    asked = json.loads(options)
    try:
        result = verify(
            (open_source(model), open_source(other)),
            asked["runtimes"],
            pythons,
            asked["shapes"],
            inputs,
            asked["seed"],
            float(asked["tolerance"]),
            asked["paddle_defaults"],
        )
    except (Error, MemoryError) as error:
        print(f"pdesc: error: {printable(str(error) or 'out of memory')}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(_as_json(result) if asked["json"] else result)
    return 0 if result.agree else 1
