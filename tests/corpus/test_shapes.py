import json
import re
from pathlib import Path

import pytest

from helpers import CORPUS, EXPECTED, findings, needs_corpus, pdesc, pdesc_json, shapes_of

pytestmark = needs_corpus

# The two from Paddle-Lite's tests declare rank 2 for a tensor that they give four dimensions.
LEFT_OUT = {"custom-op-gap", "lite-unittest-v2.4", "lite-opt-protobuf-v2.4"}
INFERENCE = [name for name, facts in EXPECTED.items() if facts["inputs"] and name not in LEFT_OUT]
# The rank after a squeeze depends on the input's size, and that of a loop's stand-in on the turn.
WITHOUT_A_RANK = {"v2.0-mtcnn-pnet": 6, "pir1-slanet-while-if": 4}
DIMS = re.compile(r"^ +dims: -?\d+\n", re.MULTILINE)


def erase_inner_shapes(name):
    pdesc("convert", CORPUS / name, "--no-params", "-o", "erased/m.pbtxt")
    inputs = {tensor["name"] for tensor in EXPECTED[name]["inputs"]}

    def erase(declaration):
        text = declaration.group(0)
        return (
            text
            if declaration.group(1) in inputs or "persistable: true" in text
            else DIMS.sub("", text)
        )

    path = Path("erased/m.pbtxt")
    path.write_text(
        re.sub(
            r'^  vars {\n    name: "(.*?)"\n.*?^  }\n',
            erase,
            path.read_text(),
            flags=re.MULTILINE | re.DOTALL,
        )
    )
    return path


def truly_declared(model):
    """Exports leave scratch results that no op reads at made-up shapes."""
    ops = pdesc_json("inspect", model, "--ops")["ops"]
    read = {name for op in ops for names in op["inputs"].values() for name in names}
    return {name: shape for name, shape in shapes_of(model).items() if name in read and shape}


@pytest.mark.parametrize("name", INFERENCE)
def test_inference_contradicts_no_declared_shape(name):
    source = erase_inner_shapes(name)
    inputs = [f"{i['name']}={','.join(map(str, i['shape']))}" for i in EXPECTED[name]["inputs"]]
    pdesc("convert", CORPUS / name, "--no-params", "-o", "legacy/m")
    assert "warning" not in pdesc("reshape", source, *inputs, "-o", "out/m").stderr
    inferred, wanted = shapes_of("out"), truly_declared("legacy")
    clashes = {
        tensor: (shape, inferred[tensor])
        for tensor, shape in wanted.items()
        if inferred[tensor]
        and (
            len(shape) != len(inferred[tensor])
            or any(a != b and min(a, b) >= 0 for a, b in zip(shape, inferred[tensor], strict=True))
        )
    }
    assert clashes == {}
    unranked = [tensor for tensor in wanted if not inferred[tensor]]
    assert len(unranked) == WITHOUT_A_RANK.get(name, 0), unranked


def test_a_real_custom_op():
    gap = {
        "inputs": ["X"],
        "outputs": {"Out": {"follows": "X", "shape": [None, None, 1, 1]}},
        "attributes": {"test_attr1": "INTS", "test_attr2": "INT"},
    }
    Path("gap.json").write_text(json.dumps({"gap": gap}))
    model = CORPUS / "custom-op-gap"
    assert "unknown-op" not in {f["code"] for f in findings(model, "--custom-ops", "gap.json")}
    name = EXPECTED["custom-op-gap"]["inputs"][0]["name"]
    pdesc("reshape", model, f"{name}=32,3,9,9", "--custom-ops", "gap.json", "-o", "m")
    assert shapes_of("m")["_generated_var_0"] == [32, 3, 1, 1]


@pytest.mark.parametrize("name", EXPECTED)
def test_stripping_changes_nothing_that_matters(name):
    out = "m.json" if EXPECTED[name]["format"] == "pir" else "m"
    pdesc("strip", CORPUS / name, "--no-params", "-o", out)
    assert findings(out, severity="error") == []
    found = pdesc_json("diff", CORPUS / name, out, "--no-params", status=(0, 1))["differences"]
    assert [d for d in found if not d["message"].startswith("removed ")] == []
