import os
import pty
import resource
import subprocess
from pathlib import Path

import pytest

from helpers import (
    CASES,
    PDESC,
    SELECTED_ROWS,
    UNUSUAL_RECORDS,
    floats,
    pdesc,
    pdesc_json,
    program,
    record,
    refused,
    var,
    weights_of,
    write_safetensors,
)

TWO_LAYERS = CASES / "two-layers"


def test_list():
    assert pdesc_json("weights", "list", TWO_LAYERS)["weights"] == [
        {"name": name, "kind": "LOD_TENSOR", "dtype": "float32", "shape": [2, 2], "bytes": 16}
        for name in ("w_10", "w_2")
    ]


def test_import_lists_every_fault_before_writing():
    file = write_safetensors(
        "w.safetensors",
        {
            "w_2": ("F32", [4], bytes(16)),
            "w_10": ("I32", [2, 2], bytes(16)),
            "w_1": ("F32", [], bytes(4)),
        },
    )
    message = refused("weights", "import", TWO_LAYERS, file, "-o", "out/m.pdmodel")
    assert "'w_2' must have shape [2, 2], not [4]" in message
    assert "'w_10' must be float32, not int32" in message
    assert "no weight 'w_1'; did you mean" in message


def test_a_bare_program_needs_every_weight():
    tensors = {"w_2": ("F32", [2, 2], floats(1, 2, 3, 4))}
    command = ["weights", "import", TWO_LAYERS, "--no-params", "w", "-o", "m.pdmodel"]
    write_safetensors("w", tensors)
    assert "no data for 1 weight: 'w_10'" in refused(*command)
    write_safetensors("w", {**tensors, "w_10": ("F32", [2, 2], floats(5, 6, 7, 8))})
    pdesc(*command)
    assert Path("m.pdiparams").read_bytes() == (TWO_LAYERS / "model.pdiparams").read_bytes()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda b: b[:-1], "cut short"),
        (lambda b: b[:20], "inside its header"),
        (lambda b: b + b"x", "gap"),
        (lambda b: b.replace(b"F32", b"F99"), "no data type"),
        (lambda b: b.replace(b":", b";"), "broken JSON"),
    ],
)
def test_damaged_safetensors(damage, words):
    file = Path(write_safetensors("w", {"w_2": ("F32", [2, 2], bytes(16))}))
    file.write_bytes(damage(file.read_bytes()))
    assert words in refused("weights", "import", TWO_LAYERS, file, "-o", "m.pdmodel")


def test_lod_rows_and_vocabularies_survive():
    files = UNUSUAL_RECORDS
    model = program(
        var("lod", persistable=True),
        SELECTED_ROWS,
        'vars { name: "words" persistable: true type { type: VOCAB } }',
    )
    for name, content in files.items():
        Path(name).write_bytes(content)
    assert "--split-params" in refused("convert", model, "-o", "out/m")
    notes = pdesc("weights", "export", model, "-o", "w.safetensors").stderr
    assert all(words in notes for words in ("without its LoD", "row indices", "vocabulary"))
    assert weights_of(model) == {"lod": floats(1), "rows": floats(2, 3)}
    pdesc("weights", "import", model, "w.safetensors", "-o", "out/m", "--split-params")
    assert {name: Path("out", name).read_bytes() for name in files} == files


def huge_model(size):
    with open("model.pdiparams", "wb") as file:
        file.write(record([size // 4], b""))
        file.seek(size - 4, os.SEEK_CUR)
        file.write(floats(7))
    return program(var("w", [size // 4], persistable=True))


def test_four_gibibytes_convert_within_64_mebibytes():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    model = huge_model(4 << 30)
    assert "4.0 GiB" in pdesc("weights", "list", model, preexec_fn=cap).stdout
    pdesc("convert", model, "-o", "out/m", "--split-params", preexec_fn=cap)
    with open("out/w", "rb") as file:
        Path("out/w").unlink()
        assert file.seek(-4, os.SEEK_END) + 4 == Path("model.pdiparams").stat().st_size
        assert file.read() == floats(7)


def test_a_long_copy_shows_progress_on_a_terminal_only():
    command = ["weights", "export", huge_model(32 << 20), "-o", "w.safetensors", "-f"]
    assert "%" not in pdesc(*command).stderr
    leader, follower = pty.openpty()
    subprocess.run([PDESC, *command], stderr=follower, check=True)
    assert b"49% of 32.0 MiB" in os.read(leader, 4096)
