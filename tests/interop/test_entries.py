"""The entries of ops, against the registry of Paddle 2.6."""

import pytest

from helpers import pdesc_json
from interop.runtimes import PADDLE2

# Paddle's own values here would train, compute nothing, and always interpolate linearly.
OUR_DEFAULTS = {"is_test", "pooling_type", "interp_method"}


def departures(name, entry, registered):
    for argument in entry["arguments"]:
        key, kind = argument["name"], argument["type"]
        if kind.startswith("TENSOR"):
            if registered["inputs"].get(key) != (kind == "TENSORS"):
                yield f"{name}.{key} is no such input"
        elif registered["attributes"].get(key) != kind:
            yield f"{name}.{key} is not {kind}"
        elif "default" in argument and key not in OUR_DEFAULTS:
            theirs = registered["defaults"].get(key, argument["default"])
            if argument["default"] != pytest.approx(theirs):
                yield f"{name}.{key} is not {argument['default']} by default"
        for slot in set(argument.get("slots", [])) - set(registered["inputs"]):
            yield f"{name}.{slot} is no such input"
    for result in set(entry["results"]) - set(registered["outputs"]):
        yield f"{name}.{result} is no such output"
    for dtype in set(entry["dtypes"]) - registered["dtypes"] - {"float16", "bfloat16"}:
        yield f"{name} has no kernel for {dtype}"


def test_each_entry_is_as_paddle_registers_it():
    registry = PADDLE2.call("delegate", "registry", "ops")
    entries = {name: op for name, op in pdesc_json("ops")["ops"].items() if op["buildable"]}
    assert len(entries) > 120
    found = [d for name, op in entries.items() for d in departures(name, op, registry[name])]
    # Paddle takes either width for these, and the other runtimes only this one.
    assert found == ["reduce_all.dim is not INTS", "reduce_any.dim is not INTS"]
