"""What Paddle 2.6 registers about each op."""

import re

from paddle.base import core
from paddle.base.proto import framework_pb2 as schema

TYPES = {"float": "float32", "double": "float64", "int": "int32"}
TYPES |= {"complex<float>": "complex64", "complex<double>": "complex128"}


def ops():
    kernels = core._get_all_register_op_kernels()
    found = {}
    for serialized in core.get_all_op_protos():
        op = schema.OpProto.FromString(bytes(serialized))
        keys = " ".join(kernels.get(op.type, []))
        types = re.findall(r"data_type\[(?:[\w:]*::)?([\w<>]+?)(?:_t)?\]", keys)
        found[op.type] = {
            "inputs": {slot.name: slot.duplicable for slot in op.inputs},
            "outputs": [slot.name for slot in op.outputs],
            "attributes": {attr.name: schema.AttrType.Name(attr.type) for attr in op.attrs},
            "defaults": core.get_op_attrs_default_value(op.type.encode()),
            "dtypes": {TYPES.get(name, name) for name in types},
        }
    return found
