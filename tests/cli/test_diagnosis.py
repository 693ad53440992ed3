import gzip
import io
import pickle
import resource
import tarfile
import zipfile
from pathlib import Path

import pytest

from helpers import CASES, copy_case, findings, pdesc, refused, varint

PROGRAM = (CASES / "two-layers/model.pdmodel").read_bytes()


# These two are cut short, since whole ones open.
def tar():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(CASES / "two-layers/model.pdmodel", "inference.pdmodel")
    return buffer.getvalue()[:600]


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inference.pdmodel", PROGRAM)
    return buffer.getvalue()[:-30]


WRONG_FILES = [
    ("pickle", pickle.dumps({"w": [1.0]}, protocol=2)),
    ("checkpoint", pickle.dumps({"w": [1.0]}, protocol=4)),
    ("git lfs pull", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
    ("tar archive", tar()),
    ("zip archive", zipped()),
    ("gzip archive", gzip.compress(PROGRAM)[:-9]),
    ("Paddle-Lite", b"\x02\x00v2.12".ljust(18, b"\0") + bytes([4, *[0] * 11])),
    ("ONNX", b"\x08\x07\x12\x07pytorch"),
    ("Paddle.js", b'{"ops": [], "vars": []}'),
    ("HTML", b"\n<!DOCTYPE html><html>404</html>"),
    ("symbolic link", b"../models/__model__"),
    ("text conversion", PROGRAM.replace(b"\n", b"\r\n")),
    ("text conversion", PROGRAM.decode("utf-8", "replace").encode()),
    ("text conversion", PROGRAM.decode("latin-1").encode()),
    ("text conversion", PROGRAM.decode("latin-1").encode("utf-16")),
]


@pytest.mark.parametrize(("words", "content"), WRONG_FILES, ids=[w for w, _ in WRONG_FILES])
def test_a_wrong_file_is_named_in_either_place(words, content):
    Path("wrong.pdmodel").write_bytes(content)
    message = refused("inspect", "wrong.pdmodel")
    assert "wrong.pdmodel" in message
    assert words in message
    model = copy_case("two-layers")
    (model / "model.pdiparams").write_bytes(content)
    assert words in refused("weights", "list", model)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("files-swapped", ["model.pdmodel", "weights, not a Paddle program"]),
        ("program-cut-short", ["model.pdmodel", "truncated or damaged", "byte 203"]),
        ("empty-json", ["inference.json", "is empty"]),
        ("future-attribute-type", ["model.pdmodel", "attribute '", "of op '", "newer Paddle"]),
    ],
)
@pytest.mark.parametrize("command", [["inspect"], ["check"], ["convert", "-o", "out/m"]])
def test_an_unreadable_program_is_refused_everywhere(case, words, command):
    message = refused(*command, CASES / case)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("one-tensor-too-many", ["2 weights", "3 tensors"]),
        ("one-tensor-too-few", ["2 weights", "1 tensor", "'w_2' is the first without"]),
        ("weights-cut-short", ["'w_2'", "5 bytes are missing"]),
        ("checkpoint-as-weights", ["pickle", "checkpoint", "not inference weights"]),
    ],
)
def test_unusable_weights(case, words):
    model = CASES / case
    if case == "checkpoint-as-weights":
        model = copy_case("two-layers")
        (model / "model.pdiparams").write_bytes(pickle.dumps({"w_2": [1.0]}, protocol=2))
    inspected = pdesc("inspect", model)
    assert "matmul_v2" in inspected.stdout
    for message in (
        inspected.stderr,
        findings(model, severity="error")[0]["message"],
        refused("convert", model, "-o", "out/m.pdmodel"),
        refused("weights", "export", model, "-o", "w.safetensors"),
    ):
        assert all(word in message for word in [*words, "model.pdiparams"]), message
    pdesc("convert", model, "--no-params", "-o", "out/m.pdmodel")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def field(number, content):
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def empty_attributes():
    return field(1, b"\x08\x00\x10\x00" + field(4, b"\x22\x00" * 20_000_000))


PAST_A_LIMIT = {
    "attributes": empty_attributes,
    "cut-attributes": lambda: empty_attributes()[:-1],
    "packed": lambda: field(
        1, b"\x08\x00\x10\x00" + field(4, field(4, field(15, bytes(200 << 20))))
    ),
    "blocks": lambda: field(1, b"\x08\x00\x10\x00") + b"\x0a\x00" * 20_000_000,
    "text": lambda: b"blocks { ops { " + b"attrs{}" * 10_000_000 + b"} }",
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_input_past_the_memory_limit_is_refused_under_a_cap(kind):
    Path("m").write_bytes(PAST_A_LIMIT[kind]())
    message = pdesc("inspect", "m", status=2, preexec_fn=capped).stderr
    Path("m").unlink()
    assert ("truncated" if kind.startswith("cut") else "limit of 1.0 GiB") in message


def test_a_huge_file_is_refused_unread():
    with open("m", "wb") as file:
        file.write(PROGRAM)
        file.truncate(8 << 30)
    assert "limit of 256.0 MiB" in pdesc("inspect", "m", status=2, preexec_fn=capped).stderr
