"""Every job on every model that Paddle runs."""

from pathlib import Path

import pytest

from helpers import CORPUS, EXPECTED, findings, needs_corpus, pdesc, pdesc_json, shapes_of

pytestmark = needs_corpus

MODELS = {
    **{name: CORPUS / name for name, facts in EXPECTED.items() if facts["inputs"]},
    **{path.parent.name: path.parent for path in sorted(CORPUS.parent.glob("zoo/*/model.json"))},
}
WITH_OPS_THAT_PADDLE_LACKS = {"custom-op-gap", "lite-opt-protobuf-parent0"}


def says_no_less(new, old):
    return len(new) == len(old) and all(a >= 0 or b < 0 for a, b in zip(new, old, strict=True))


def beside(model, stem):
    return f"{stem}/m.json" if pdesc_json("inspect", model)["format"] == "pir" else f"{stem}/m"


@pytest.mark.parametrize("name", MODELS)
def test_check_finds_no_false_error(name):
    assert findings(MODELS[name], "--no-params", severity="error") == []


@pytest.mark.parametrize("name", MODELS)
def test_its_own_input_shapes_lose_no_size(name):
    model, out = MODELS[name], beside(MODELS[name], "out")
    inputs = [f"{i['name']}={i['shape']}" for i in pdesc_json("inspect", model)["inputs"]]
    pdesc("reshape", model, *inputs, "--no-params", "-o", out)
    after = shapes_of(out)
    lost = {
        tensor: (shape, after[tensor])
        for tensor, shape in shapes_of(model).items()
        if shape and not says_no_less(after[tensor], shape)
    }
    assert lost == {}


@pytest.mark.parametrize("name", MODELS)
def test_what_convert_writes_passes_check(name):
    converted = []
    for target in ("paddle-2.6", "paddle-3.0", "paddle-lite", "openvino"):
        out = Path(
            target,
            "m.json"
            if target == "paddle-3.0" and "json" in beside(MODELS[name], "")
            else "m.pdmodel",
        )
        before = findings(MODELS[name], "--no-params", "--target", target, severity="error")
        status = 0 if all(found.get("mendable") for found in before) else 2
        pdesc("convert", MODELS[name], "--no-params", "--target", target, "-o", out, status=status)
        if status == 0:
            assert findings(out, "--target", target, severity="error") == []
            converted.append(target)
    assert "paddle-3.0" in converted or name in WITH_OPS_THAT_PADDLE_LACKS


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith("pir")])
def test_a_model_differs_from_its_lowering_only_in_format(name):
    pdesc("convert", MODELS[name], "--no-params", "-o", "m.pdmodel")
    found = pdesc_json("diff", MODELS[name], "m.pdmodel", "--no-params", status=(0, 1))
    assert [d for d in found["differences"] if "format" not in d["message"]] == []
