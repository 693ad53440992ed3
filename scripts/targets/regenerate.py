"""Rewrites the measured keys of data/targets/NAME.json. Run it in that runtime's environment:

    python -m targets.regenerate openvino     (from the scripts folder)

Keys that no runtime can be asked for, such as "quirks" and "defaults", are kept as they are.
"""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[2] / "data"

Facts = dict[str, Any]


def load(name: str) -> Facts:
    facts: Facts = json.loads((DATA / f"{name}.json").read_text())
    return facts


def save(name: str, facts: Facts) -> None:
    """One line for each entry of a long list or map."""
    lines = []
    for key, value in facts.items():
        text = json.dumps(value)
        if len(text) > 200 and isinstance(value, dict):
            entries = [f"    {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(value.items())]
            text = "{\n" + ",\n".join(entries) + "\n  }"
        elif len(text) > 200 and isinstance(value, list):
            text = json.dumps(value, indent=2).replace("\n", "\n  ")
        lines.append(f"  {json.dumps(key)}: {text}")
    (DATA / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(name: str) -> None:
    sources = {
        "paddle-2.4": "from_published",
        "paddle-lite": "from_lite",
        "openvino": "from_openvino",
    }
    module = sources.get(name, "from_paddle")
    measured = importlib.import_module(f"targets.{module}").measure(name)
    save(f"targets/{name}", {**load(f"targets/{name}"), **measured})


if __name__ == "__main__":
    main(sys.argv[1])
