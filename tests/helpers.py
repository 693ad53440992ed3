"""Running the pdesc command, and writing and reading small models without it."""

import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PDESC_BUILD", ROOT / "build/release"))
PDESC = BUILD / "pdesc"
CASES = ROOT / "tests/cases"
SAMPLES = ROOT / "tests/samples"
CORPUS = Path(os.environ.get("PDESC_CORPUS", "corpus")).resolve()
EXPECTED = (
    json.loads((CORPUS / "expected.json").read_text()) if "PDESC_CORPUS" in os.environ else {}
)

needs_corpus = pytest.mark.skipif(not EXPECTED, reason="PDESC_CORPUS is not set")


def completed(*command, status=0, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    allowed = status if isinstance(status, tuple) else (status,)
    assert result.returncode in allowed, result.stdout[-3000:] + result.stderr
    return result


def run(*command, **options):
    return completed(*command, **options).stdout


def snippets(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def string_literals(file):
    """Of a C++ file, with adjacent ones joined."""
    literal = r'"((?:\\.|[^"\\\n])*)"'
    tokens = re.finditer(rf"//.*|'(?:\\.|[^'\\])'|((?:{literal}\s*)+)", file.read_text())
    return ["".join(re.findall(literal, token[1])) for token in tokens if token[1]]


def install_snippet(start):
    """The block of the installation page that starts so."""
    return next(text for text in snippets("docs/install.md", r"\w+") if text.startswith(start))


def in_checkout(folder):
    """Makes `folder` look like a checkout that has been built."""
    (folder / "build").mkdir()
    (folder / "build/release").symlink_to(BUILD)
    return folder


def borrowed_libraries(binary, folder):
    """What it loads from outside `folder`, but for the C and C++ runtimes."""
    found = re.findall(r"(\S+) => (\S+)", run("ldd", binary))
    assert any("simdjson" in name for name, _ in found)
    return [
        name
        for name, path in found
        if not re.match(r"lib(c|m|pthread|gcc_s|stdc\+\+)\.so", name)
        and not Path(path).resolve().is_relative_to(Path(folder).resolve())
    ]


def exports_to_onnx(programs):
    """The command and the package in that folder both write what the build's command does."""
    model = SAMPLES / "paddle3.3"
    pdesc("convert", model, "-o", "wanted.onnx")
    run(f"{programs}/pdesc", "convert", model, "-o", "a.onnx")
    run(f"{programs}/python", "-c", f"import pdesc; pdesc.load('{model}').save('b.onnx')")
    assert len({Path(f"{name}.onnx").read_bytes() for name in ("wanted", "a", "b")}) == 1


def pdesc(*arguments, **options):
    return completed(PDESC, *arguments, **options)


def pdesc_json(*arguments, **options):
    return json.loads(pdesc(*arguments, "--json", **options).stdout)


def shapes_of(model):
    return {
        v["name"]: v["shape"]
        for v in pdesc_json("inspect", model, "--vars")["variables"]
        if "shape" in v
    }


def snapshot(folder="."):
    return {str(p): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def refused(*arguments, **options):
    """The message of a command that must exit with 2 and change nothing."""
    before = snapshot()
    result = pdesc(*arguments, status=2, **options)
    assert snapshot() == before
    assert result.stdout == ""
    assert result.stderr.startswith("pdesc: error: ")
    return result.stderr


def findings(*arguments, severity=None):
    result = pdesc("check", *arguments, "--json", status=(0, 1))
    found = json.loads(result.stdout)["findings"]
    assert result.returncode == any(f["severity"] == "error" for f in found)
    return [f for f in found if severity in (None, f["severity"])]


def copy_case(name, to="m"):
    return Path(shutil.copytree(CASES / name, to))


def corpus_program(name):
    return CORPUS / name / EXPECTED[name]["program"]


def var(name, shape=(1,), dtype="FP32", persistable=False):
    dims = "".join(f" dims: {dim}" for dim in shape)
    return (
        f"vars {{ name: {quoted(name)} persistable: {str(persistable).lower()} type {{ "
        f"type: LOD_TENSOR lod_tensor {{ tensor {{ data_type: {dtype}{dims} }} }} }} }}\n"
    )


SELECTED_ROWS = """vars { name: "rows" persistable: true
    type { type: SELECTED_ROWS selected_rows { data_type: FP32 dims: [10, 2] } } }"""


def quoted(text):
    return '"' + "".join(f"\\{b:03o}" for b in text.encode("utf-8", "surrogateescape")) + '"'


def attr(name, value):
    """A tuple gives the type and the fields outright."""
    if isinstance(value, tuple):
        return f'attrs {{ name: "{name}" type: {value[0]} {value[1]} }} '
    sample = value[0] if isinstance(value, list) and value else value
    kind, one, many = {
        bool: ("BOOLEAN", "b", "bools"),
        float: ("FLOAT", "f", "floats"),
        str: ("STRING", "s", "strings"),
    }.get(type(sample), ("INT", "i", "ints"))
    if isinstance(value, list):
        return attr(name, (kind + "S", f"{many}: {json.dumps(value)}"))
    return attr(name, (kind, f"{one}: {json.dumps(value)}"))


def op(op_type, inputs, outputs, **attrs):
    text = f"ops {{ type: {quoted(op_type)} "
    for side, slots in (("inputs", inputs), ("outputs", outputs)):
        for slot, names in slots.items():
            listed = ", ".join(map(quoted, [names] if isinstance(names, str) else names))
            text += f'{side} {{ parameter: "{slot}" arguments: [{listed}] }} '
    return text + "".join(attr(name, value) for name, value in attrs.items()) + "}\n"


def unary(op_type, source, result, **attrs):
    return op(op_type, {"X": source}, {"Out": result}, **attrs)


def block(index, parent, *parts):
    return f"blocks {{ idx: {index} parent_idx: {parent}\n{''.join(parts)}}}\n"


def program(*parts, inputs=("x",), outputs=("y",), blocks="", path="model.pbtxt"):
    """Writes a text program with feeds and fetches around `parts`."""
    holders = [
        f'vars {{ name: "{name}" persistable: true type {{ type: {kind} }} }}\n'
        for name, kind in (("feed", "FEED_MINIBATCH"), ("fetch", "FETCH_LIST"))
    ]
    feeds = [unary("feed", "feed", name, col=col) for col, name in enumerate(inputs)]
    fetches = [unary("fetch", name, "fetch", col=col) for col, name in enumerate(outputs)]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(block(0, -1, *holders, *feeds[::-1], *parts, *fetches) + blocks)
    return Path(path)


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def tensor_part(shape, data, dtype=5):
    desc = b"\x08" + varint(dtype) + b"".join(b"\x10" + varint(dim) for dim in shape)
    return struct.pack("<Ii", 0, len(desc)) + desc + data


def record(shape, data, dtype=5):
    return struct.pack("<IQ", 0, 0) + tensor_part(shape, data, dtype)


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


UNUSUAL_RECORDS = {
    "lod": struct.pack("<IQ3Q", 0, 1, 16, 0, 1) + tensor_part([1], floats(1)),
    "rows": struct.pack("<IQqq", 0, 1, 4, 9) + tensor_part([1, 2], floats(2, 3)),
    "words": struct.pack("<QQ2si", 1, 2, b"hi", 7),
}


def write_safetensors(path, tensors):
    """`tensors` maps a name to (dtype, shape, bytes)."""
    header, data = {}, b""
    for name, (dtype, shape, content) in tensors.items():
        header[name] = {
            "dtype": dtype,
            "shape": shape,
            "data_offsets": [len(data), len(data) + len(content)],
        }
        data += content
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


def weights_of(model):
    """The bytes of each weight, by name."""
    pdesc("weights", "export", model, "-o", "exported.safetensors")
    content = Path("exported.safetensors").read_bytes()
    Path("exported.safetensors").unlink()
    start = 8 + int.from_bytes(content[:8], "little")
    data = content[start:]
    return {
        name: data[slice(*entry["data_offsets"])]
        for name, entry in json.loads(content[8:start]).items()
    }
