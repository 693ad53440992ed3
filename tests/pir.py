"""Small PIR files, in the form that Paddle writes."""

import json
from pathlib import Path

NULL = {"#": "NULL"}


def attribute(kind, value):
    return {"#": kind, "D": value}


def tensor(shape=(1,), element="0.t_f32", layout="NCHW"):
    return attribute("0.t_dtensor", [{"#": element}, list(shape), layout, [], 0])


def pir_op(kind, operands=(), results=None, **attrs):
    return {
        "#": kind,
        "A": [{"AT": value, "N": name} for name, value in attrs.items()],
        "I": [{"%": number} for number in operands],
        "O": [{"%": number, "TT": type_} for number, type_ in (results or {}).items()],
        "OA": [],
    }


def parameter(number, name, shape=(1,)):
    return {
        "#": "p",
        "A": [0, 1, 1, name],
        "DA": [],
        "O": {"%": number, "TT": tensor(shape)},
        "OA": [1, 0, 1],
        "QA": [],
    }


def placed(shape):
    return {
        "shape": attribute("1.a_intarray", list(shape)),
        "dtype": attribute("1.a_dtype", "float32"),
        "place": attribute("1.a_place", [0, 0, ""]),
    }


def data(number, name, shape=(1,)):
    return pir_op(
        "1.data", [], {number: tensor(shape)}, name=attribute("0.a_str", name), **placed(shape)
    )


def full(number, value):
    return pir_op(
        "1.full", [], {number: tensor()}, value=attribute("0.a_f64", value), **placed([1])
    )


def fetch(operand, number, name, col=0):
    return pir_op(
        "1.fetch",
        [operand],
        {number: tensor()},
        name=attribute("0.a_str", name),
        col=attribute("0.a_i32", col),
    )


def region(number, ops, arguments=()):
    block = {
        "#": f"block_{number}",
        "args": [{"#": n, "TT": tensor()} for n in arguments],
        "ops": ops,
    }
    return {"#": f"region_{number}", "blocks": [block]}


def write_sum(path="model.json"):
    """y = x + w, without the file of weights."""
    add = pir_op("1.add", [1, 2], {3: tensor()})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_pir([parameter(1, "w"), data(2, "x"), add, fetch(3, 4, "y")], path=path)


def without(key, value):
    if isinstance(value, dict):
        return {k: without(key, v) for k, v in value.items() if k != key}
    return [without(key, item) for item in value] if isinstance(value, list) else value


def write_pir(ops, version=1, trainable=True, path="model.json"):
    program = {"regions": [region(0, ops)]}
    file = {
        "base_code": {"magic": "pir", "trainable": trainable, "version": version},
        "program": program if trainable else without("OA", program),
    }
    Path(path).write_text(
        json.dumps(file, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    )
    return Path(path)
