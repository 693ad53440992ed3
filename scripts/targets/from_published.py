"""For a Paddle that cannot be installed: what the models that it published show.

Needs the pdesc command on PATH, and PDESC_CORPUS.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from targets.probe import classic_attributes
from targets.regenerate import Facts, load

OP_VERSION = re.compile(r'op_name: "(\w+)"\s+op_version {\s+version: (\d+)')


def op_versions(model: Path) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "model.pbtxt")
        subprocess.run(["pdesc", "convert", model, "--no-params", "-o", text], check=True)
        pairs = OP_VERSION.findall(text.read_text())
    return {name: int(version) for name, version in pairs if not name.startswith("for_pybind")}


def measure(name: str) -> Facts:
    newest = load(f"targets/{name}")["version"]
    seen: set[str] = set()
    versions: dict[str, int] = {}
    for model in sorted(Path(os.environ["PDESC_CORPUS"]).iterdir()):
        result = subprocess.run(
            ["pdesc", "inspect", model, "--json"], capture_output=True, check=False
        )
        facts = json.loads(result.stdout or "{}")
        if facts.get("format") == "programdesc" and 0 < facts["version"] <= newest:
            seen.update(facts["op_types"])
            versions.update(op_versions(model) if facts["version"] == newest else {})
    # An op that is seen before this version and after it was there in between.
    known = (seen | set(versions)) & set(load("targets/paddle-2.6")["ops"])
    ops = {op: classic_attributes(op) for op in known | {"assign_value", "set_value"}}
    del ops["assign_value"]["fp64_values"]
    return {"op_versions": versions, "ops": ops}
