"""The models that are made for the benchmarks, and where to cut one."""

from pathlib import Path

import numpy as np

import pdesc

PORTS = ("feed", "fetch", "pd_op.data", "pd_op.fetch")


def middle(model: pdesc.Model) -> tuple[int, str, str]:
    """A tensor half way through block 0: its op's position, its slot and its name."""
    block = model.program.block()
    places = [
        (position, slot, names[0])
        for position, op in enumerate(block)
        for slot, names in op.outputs.items()
        if op.input_names and op.type not in PORTS and slot in ("Out", "Output", "Y", "0")
        if block.vars[names[0]].kind == "LOD_TENSOR"
    ]
    return places[len(places) // 2]


def fixed_input(model: pdesc.Model) -> tuple[str, str]:
    """The first input, with a size for each open dimension."""
    spec = model.inputs[0]
    dims = [dim if dim > 0 else 320 if axis else 1 for axis, dim in enumerate(spec.shape or ())]
    return spec.name, ",".join(map(str, dims))


def repeated(model: pdesc.Model, times: int) -> pdesc.Model:
    """That many copies of a one-block network side by side, on the same inputs."""
    program = model.program.copy()
    block, source = program.block(), model.program.block()
    shared = {"feed", "fetch", *program.input_names}
    for copy in range(1, times):
        for var in source.vars.values():
            if var.name not in shared:
                twin = var.copy()
                twin.name += f"@{copy}"
                block.add_var(twin)
        for op in source:
            if op.type in ("feed", "pd_op.data"):
                continue
            added = block.append_op(op)
            for name in {*op.input_names, *op.output_names} - shared:
                added.rename(name, f"{name}@{copy}")
            for key in {"name", "parameter_name"} & set(op.attrs) if program.is_pir else ():
                added.attrs[key] += f"@{copy}"
            if op.type in PORTS:
                added.attrs["col"] += copy * len(model.outputs)
    return pdesc.Model(program)


def with_weights(model: pdesc.Model) -> pdesc.Model:
    """Seeded ones, all positive so that each may be a variance. It keeps its side files."""
    random, copy = np.random.default_rng(0), model.copy()
    copy.weights = {
        var.name: random.uniform(0.01, 0.1, var.shape).astype(var.dtype)
        for var in model.program.block().vars.values()
        if var.persistable and var.shape is not None
    }
    return copy


def save_weights(path: Path, count: int, elements: int) -> None:
    """A chain of additions, each of its own float32 weight."""
    b = pdesc.Builder()
    x = b.input("x", [elements])
    data = np.random.default_rng(0).random(elements, np.float32)
    for index in range(count):
        x += b.parameter(f"w{index}", data)
    b.finish(x).save(path)
