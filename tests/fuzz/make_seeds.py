"""Writes the seeds that tests/cases lacks into tests/fuzz/inputs: `python -m fuzz.make_seeds`."""

import struct

from helpers import ROOT, block, floats, op, program, tensor_part, var, write_safetensors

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
