"""Rewrites data/op_forms.json, the builder's view of each op. Run it in Paddle 2.6's environment:

python -m targets.op_forms     (from the scripts folder)
"""

import re

import paddle
from paddle.base import core
from paddle.base.proto import framework_pb2 as schema

from targets.regenerate import DATA, Facts, save

# Bookkeeping, hints for one device, and the other spellings of a value.
LEFT_OUT = re.compile(
    r"op_.*|use_(cudnn|mkldnn|quantizer)|mkldnn_.*|force_cpu|place_type|values|str_value"
)
# "op.name" for what Paddle takes and then ignores, or the shape rule does not read.
IGNORED = re.compile(r"\w+_transpose\.Bias|hard_swish\..*[a-z]|reduce_\w+\.AxisTensor(List)?")
# "op.type" for the kernels that give another type than they take, or that only some builds have.
MISLEADING = re.compile(
    r"(exp|log|reduce_mean)\.(int\d+|bool)|reduce_(any|all)\.[^b].*|elementwise_\w+\.bool"
)
KERNELS = core._get_all_register_op_kernels()


def data_types(op_type: str) -> list[str]:
    """Those with a CPU kernel; none if the registry does not list the op."""
    spellings = {"float": "float32", "double": "float64", "int": "int32"}
    spellings |= {"complex<float>": "complex64", "complex<double>": "complex128"}
    keys = " ".join(KERNELS.get(op_type, []))
    found = re.findall(r"data_type\[(?:[\w:]*::)?([\w<>]+?)(?:_t)?\]", keys)
    names = {spellings.get(name, name) for name in found}
    return sorted(name for name in names if not MISLEADING.fullmatch(f"{op_type}.{name}"))


def slots(listed: list[schema.OpProto.Var]) -> list[str]:
    return [slot.name + "*" * slot.duplicable + "?" * slot.dispensable for slot in listed]


def form(op: schema.OpProto) -> Facts:
    def kept(name: str) -> bool:
        return not LEFT_OUT.fullmatch(name) and not IGNORED.fullmatch(f"{op.type}.{name}")

    attrs = [attr for attr in op.attrs if not attr.extra and kept(attr.name)]
    defaults = core.get_op_attrs_default_value(op.type.encode())
    # Paddle's own values here would train, compute nothing, and always interpolate linearly.
    defaults["is_test"] = True
    defaults.pop("pooling_type", None)
    defaults["interp_method"] = op.type.split("_")[0]
    return {
        "inputs": slots([slot for slot in op.inputs if kept(slot.name)]),
        "outputs": slots(op.outputs),
        "data_types": data_types(op.type),
        "attributes": {
            attr.name: [schema.AttrType.Name(attr.type)]
            + ([defaults[attr.name]] if attr.name in defaults else [])
            for attr in attrs
        },
    }


def main() -> None:
    table = "".join(path.read_text() for path in DATA.parent.glob("src/ops/families/*.cc"))
    table = re.sub(
        r'(Same\(|Renamed\(|Text\(|\.pir = )"\w+"', "", table
    )  # These are not legacy ops.
    words = set(re.findall(r'"(\w+)"', table)) - {"assign_value"}  # Builder::Constant makes it.
    ops = [schema.OpProto.FromString(bytes(op)) for op in core.get_all_op_protos()]
    forms = {op.type: form(op) for op in ops if op.type in words}
    save("op_forms", {"runtime": f"Paddle {paddle.__version__}", "ops": forms})


if __name__ == "__main__":
    main()
