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


def slots(listed: list[schema.OpProto.Var]) -> list[str]:
    return [slot.name + "*" * slot.duplicable + "?" * slot.dispensable for slot in listed]


def form(op: schema.OpProto) -> Facts:
    attrs = [attr for attr in op.attrs if not attr.extra and not LEFT_OUT.fullmatch(attr.name)]
    defaults = core.get_op_attrs_default_value(op.type.encode())
    # Paddle's own values here would train, compute nothing, and always interpolate linearly.
    defaults["is_test"] = True
    defaults.pop("pooling_type", None)
    defaults["interp_method"] = op.type.split("_")[0]
    return {
        "inputs": slots(op.inputs),
        "outputs": slots(op.outputs),
        "attributes": {
            attr.name: [schema.AttrType.Name(attr.type)]
            + ([defaults[attr.name]] if attr.name in defaults else [])
            for attr in attrs
        },
    }


def main() -> None:
    table = "".join(path.read_text() for path in DATA.parent.glob("src/ops/families/*.cc"))
    table = re.sub(r'(Same\(|Text\(|\.pir = )"\w+"', "", table)  # These are not legacy ops.
    words = set(re.findall(r'"(\w+)"', table)) - {"assign_value"}  # Builder::Constant makes it.
    ops = [schema.OpProto.FromString(bytes(op)) for op in core.get_all_op_protos()]
    forms = {op.type: form(op) for op in ops if op.type in words}
    save("op_forms", {"runtime": f"Paddle {paddle.__version__}", "ops": forms})


if __name__ == "__main__":
    main()
