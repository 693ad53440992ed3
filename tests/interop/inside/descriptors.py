"""Paddle's own descriptor classes."""

from pathlib import Path

import numpy as np
from paddle.base import core
from paddle.utils import OpLastCheckpointChecker

KINDS = core.VarDesc.VarType


def write_everything(path):
    """Returns the value of each variable kind and data type written, by name."""
    program = core.ProgramDesc()
    block = program.block(0)
    written = {}
    for name, kind in KINDS.__members__.items():
        var = block.var(name.encode())
        is_data_type = int(kind) < 7 or 19 <= int(kind) <= 24 or int(kind) == 29 or int(kind) >= 32
        if not is_data_type:
            var.set_type(kind)
        if name == "READER":
            var.set_shapes([[-1, 2], [3]])
            var.set_dtypes([KINDS.FP32, KINDS.INT64])
        elif is_data_type or int(kind) in (7, 8, 13, 26, 27, 30):
            var.set_shape([-1, 2])
            var.set_dtype(kind if is_data_type else KINDS.FP32)
        written[name] = int(kind)
    x = block.var(b"FP32")
    x._set_attr("mesh", [1, 2])
    x.set_is_parameter(True)

    op = block.append_op()
    op.set_type("made_up")
    sub_block = program.append_block(block)
    op._set_int32_attr("INT", -7)
    op._set_float32_attr("FLOAT", 0.5)
    op._set_str_attr("STRING", "模型")
    op._set_int32s_attr("INTS", [1, -2])
    op._set_float32s_attr("FLOATS", [0.25])
    op._set_strs_attr("STRINGS", ["a", ""])
    op._set_bool_attr("BOOLEAN", True)
    op._set_bools_attr("BOOLEANS", [True, False])
    op.set_block_attr("BLOCK", sub_block)
    op._set_int64_attr("LONG", -(2**63))
    op.set_blocks_attr("BLOCKS", [sub_block, sub_block])
    op._set_int64s_attr("LONGS", [2**63 - 1])
    op._set_float64s_attr("FLOAT64S", [1e-300])
    op.set_var_attr("VAR", x)
    op.set_vars_attr("VARS", [x, block.var(b"INT64")])
    op._set_float64_attr("FLOAT64", 0.1)
    op._set_scalar_attr("SCALAR", core.Scalar(1 - 2j))
    op._set_scalars_attr("SCALARS", [core.Scalar(True), core.Scalar(3), core.Scalar(2.5)])
    Path(path).write_bytes(program.serialize_to_string())
    return written


def attribute_types(path):
    program = core.ProgramDesc(Path(path).read_bytes())
    op = program.block(0).op(0)
    return {name: op.attr_type(name, True).name for name in op.attr_names(True)}


def write_records():
    place = core.CPUPlace()
    tensor = core.LoDTensor()
    tensor.set(np.array([[1], [2], [3]], "float32"), place)
    tensor.set_lod([[0, 1, 3]])
    core.save_lod_tensor(tensor, "lod")
    rows = core.SelectedRows([4, 7], 10)
    rows.get_tensor().set(np.array([[4, 5], [6, 7]], "float32"), place)
    core.save_selected_rows(rows, "rows")


def last_updates():
    """What Paddle's checker gives for each op, kind of update and name."""
    checker = OpLastCheckpointChecker()

    def names(*query):
        return [u.name() if hasattr(u, "name") else "" for u in checker.filter_updates(*query)]

    return [
        ((op, int(kind), key), names(op, kind, key))
        for op in [*checker.checkpoints_map, "no_such_op"]
        if not op.startswith("for_pybind")
        for kind in core.OpUpdateType.__members__.values()
        for key in {"", "no_such_key", *names(op)}
    ]
