"""Reads the registries of the installed Paddle."""

import re
from pathlib import Path

import paddle
from paddle.base import core
from paddle.base.proto import framework_pb2 as schema

from targets.regenerate import Facts, save

NUMERIC = {
    "INT",
    "INTS",
    "LONG",
    "LONGS",
    "FLOAT",
    "FLOATS",
    "FLOAT64",
    "FLOAT64S",
    "SCALAR",
    "SCALARS",
}
NEWER_TYPES = ["FP8_E4M3FN", "FP8_E5M2", "UINT16", "UINT32", "UINT64"]


def legacy_ops() -> tuple[Facts, Facts]:
    """The numeric attributes of each op, and those of any type that have no default."""
    ops: Facts = {name: {} for name in core.get_all_op_names()}
    required = {}
    for serialized in core.get_all_op_protos():
        op = schema.OpProto.FromString(bytes(serialized))
        attrs = [attr for attr in op.attrs if not attr.name.startswith("op_")]
        types = {attr.name: schema.AttrType.Name(attr.type) for attr in attrs}
        ops[op.type] = {name: kind for name, kind in types.items() if kind in NUMERIC}
        defaults = core.get_op_attrs_default_value(op.type.encode())
        if missing := [attr.name for attr in attrs if attr.name not in defaults]:
            required[op.type] = missing
    return ops, required


def pir_ops() -> list[str]:
    """There is no registry to ask, but each op's full name is a string in the library."""
    names: set[bytes] = set()
    root = Path(paddle.__file__).parent
    for library in [root / "base/libpaddle.so", *root.glob("libs/libpir*.so")]:
        names.update(re.findall(rb"pd_op\.[a-z0-9_]+", library.read_bytes()))
    return sorted(name.decode() for name in names)


def checkpoints() -> Facts:
    def update(entry: core.OpUpdateBase) -> dict[str, int]:
        info = entry.info()
        return {info.name() if hasattr(info, "name") else "": int(entry.type())}

    return {
        name: [
            [update(entry) for entry in point.version_desc().infos()]
            for point in version.checkpoints()
        ]
        for name, version in core.get_op_version_map().items()
        if not name.startswith("for_pybind")
    }


def measure(name: str) -> Facts:
    major, minor = (int(part) for part in paddle.__version__.split(".")[:2])
    if name != f"paddle-{major}.{minor}":
        raise SystemExit(f"this is Paddle {paddle.__version__}, not {name}")
    ops, required = legacy_ops()
    history = checkpoints()
    facts = {
        "runtime": f"Paddle {paddle.__version__}",
        "version": major * 1_000_000 + minor * 1000,
        "attribute_types": list(schema.AttrType.keys()),
        "lacks_types": [
            kind for kind in NEWER_TYPES if kind not in set(schema.VarType.Type.keys())
        ],
        "op_versions": {op: len(points) for op, points in history.items()},
        "required": required,
        "ops": ops,
    }
    if major >= 3:
        facts["pir_ops"] = pir_ops()
    else:
        save("checkpoints", {"runtime": facts["runtime"], "ops": history})
    return facts
