import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from helpers import BUILD, pdesc, pdesc_json
from interop.runtimes import PADDLE2, PADDLE3

both_paddles = pytest.mark.parametrize("paddle", [PADDLE2, PADDLE3], ids=repr)

VALUES = {
    "INT": -7,
    "FLOAT": 0.5,
    "STRING": "模型",
    "INTS": [1, -2],
    "FLOATS": [0.25],
    "STRINGS": ["a", ""],
    "BOOLEAN": True,
    "BOOLEANS": [True, False],
    "BLOCK": 1,
    "LONG": -(2**63),
    "BLOCKS": [1, 1],
    "LONGS": [2**63 - 1],
    "FLOAT64S": [1e-300],
    "VAR": "FP32",
    "VARS": ["FP32", "INT64"],
    "FLOAT64": 0.1,
    "SCALAR": [1, -2],
    "SCALARS": [True, 3, 2.5],
}


@both_paddles
def test_paddle_runs_what_pdesc_built(paddle):
    subprocess.run([BUILD / "examples/pdesc_demo", "m.pdmodel"], check=True, capture_output=True)
    feed = {"x": np.array([[1, 1], [2, 0]], "float32")}
    wanted = [[5, 3, 0], [2, 0, 6]]
    assert paddle.run("m.pdmodel", feed)[0][0].tolist() == wanted
    names, outputs = paddle.call("run_in_executor", "./m", feed)
    assert (names, outputs[0].tolist()) == (["x"], wanted)


@both_paddles
def test_pdesc_reads_all_that_paddle_can_write(paddle):
    written = paddle.call("delegate", "descriptors", "write_everything", "m.pdmodel")
    found = pdesc_json("inspect", "m.pdmodel", "--ops", "--vars")
    assert found["ops"][0]["attrs"] == VALUES
    assert {v["name"] for v in found["variables"]} == set(written)
    assert len(written) >= 24

    pdesc("convert", "m.pdmodel", "-o", "m.pbtxt")
    text = Path("m.pbtxt").read_text()
    assert all(re.search(rf'name: "{name}"\s+type: {name}\n', text) for name in VALUES)
    for variable in found["variables"]:
        if variable["kind"] == "LOD_TENSOR" and "TENSOR" not in variable["name"]:
            assert f"data_type: {variable['name']}\n" in text
        else:
            assert variable["kind"] == variable["name"].replace("DENSE_", "LOD_")
        assert variable.get("shape", [-1, 2]) == [-1, 2]

    pdesc("convert", "m.pbtxt", "-o", "back.pdmodel")
    assert Path("back.pdmodel").read_bytes() == Path("m.pdmodel").read_bytes()
    assert (
        paddle.call("delegate", "descriptors", "attribute_types", "back.pdmodel").keys()
        == VALUES.keys()
    )
