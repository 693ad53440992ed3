"""Writes the seeds that tests/cases lacks into tests/fuzz/inputs: `python -m fuzz.make_seeds`."""

import struct

from helpers import ROOT, block, floats, op, program, tensor_part, var, write_safetensors
from pir import attribute, data, fetch, full, parameter, pir_op, region, tensor, write_pir

INPUTS = ROOT / "tests/fuzz/inputs"

program(
    var("x", [-1, 2]),
    var("y"),
    op(
        "while",
        {"X": "x"},
        {"Out": "y"},
        sub_block=("BLOCK", "block_idx: 1"),
        f=[0.5],
        s="é",
        v=("SCALARS", "scalars { type: LONG i: 3 }"),
    ),
    blocks=block(1, 0, var("w", persistable=True)),
    path=INPUTS / "seed.pbtxt",
)
write_safetensors(
    INPUTS / "seed.safetensors", {"a": ("F32", [2], floats(1, 2)), "b": ("U8", [], b"x")}
)
(INPUTS / "seed.lod").write_bytes(
    (struct.pack("<IQ3Q", 0, 1, 16, 0, 1) + tensor_part([1, 1], floats(1))) * 2
)
(INPUTS / "seed.rows").write_bytes(
    struct.pack("<IQqq", 0, 1, 4, 9) + tensor_part([1, 1], floats(1))
)
(INPUTS / "seed.vocab").write_bytes(struct.pack("<QQ2si", 1, 2, b"hi", 7) * 2)

body = region(
    1, [pir_op("1.add", [-1, 1], {5: tensor()}), pir_op("2.yield", [2, 5])], arguments=[-1]
)
write_pir(
    [
        parameter(1, "w"),
        data(2, "x"),
        full(3, 1.0),
        pir_op("1.while", [2, 3], {4: tensor()}) | {"regions": [body]},
        pir_op("0.combine", [4, 2], {6: attribute("0.t_vec", [tensor(), tensor()])}),
        pir_op("1.concat", [6, 3], {7: tensor([2])}),
        pir_op("1.reshape_", [7, 4], {8: tensor()}),
        fetch(8, 9, "y"),
    ],
    path=INPUTS / "seed.json",
)
