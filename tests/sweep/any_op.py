"""Draws a form of any op from its entry alone. A recipe supplies what an entry cannot say."""

from sweep import composites, losses, signals  # noqa: F401 - They add their recipes.
from sweep.recipes import RECIPES
from sweep.tool import entries

REALS = [0.0, 1.0, 0.1, 0.25, 0.5, 2.0, 3.0, 2.5, -1.0, -1.5]
DTYPES = ["float32", "float32", "int32", "int64", "bool", "float64", "uint8", "int8"]
# Other values would train, or say what the operands already do.
KEPT = {"is_test": True, "in_dtype": None, "infer_flags": None, "str_value": None, "seed": None}


def broadcast_pair(d):
    whole = d.shape()

    def part():
        kept = whole[d.randint(0, len(whole)) :] if d.chance(0.6) else whole
        return [1 if d.chance(0.35) else size for size in kept]

    return d.choice(
        [(whole, whole), (whole, part()), (whole, [1]), (part(), whole), (part(), part())]
    )


def operands(d, params):
    names = [param["name"] for param in params]
    x, y = broadcast_pair(d) if "Y" in names and "Condition" not in names else [d.shape()] * 2
    args = {}
    for param in params:
        if param["kind"] in ("attribute", "dtype") or (param["is_optional"] and args):
            continue
        dtype, values = {"condition": ("bool", None), "index": ("int64", (0, 1))}.get(
            param["kind"], (None, None)
        )
        is_second = param["name"] == "Y"
        count = d.randint(1, 3) if param["is_list"] else 1
        tensors = [
            d.tensor(y if is_second else x, dtype, values, weight=is_second and d.chance(0.25))
            for _ in range(count)
        ]
        args[param["name"]] = tensors if param["is_list"] else tensors[0]
    if "Y" in args and "axis" in names:
        args["axis"] = None
        if not d.pir_version and len(x) != len(y) and d.chance(0.4):
            args["axis"] = d.randint(0, abs(len(x) - len(y)))
    return args


def attribute(d, param, rank):
    """None leaves it at its default."""
    name, kind = param["name"], param["type"]
    has_default = param["default"] is not None or param["is_optional"]
    if name in KEPT or param["is_fixed"]:
        return KEPT.get(name)
    if param["kind"] == "dtype":
        return None if has_default and d.chance(0.7) else d.choice(DTYPES)
    if param["words"]:
        return d.choice(param["words"])
    if kind == "BOOLEAN":
        return d.chance(0.5)
    if "axis" in name or "axes" in name or name == "dim":
        return d.axes(rank) if kind.endswith("S") else d.axis(rank)
    if has_default and (kind.endswith("S") or kind == "STRING" or d.chance(0.35)):
        return None
    if kind.endswith("S"):
        return [d.randint(1, 3) for _ in range(rank)]
    return d.choice(REALS) if kind == "FLOAT" else d.randint(-2, 3)


def draw(d, name):
    """Gives the outputs."""
    entry = entries()[name]
    dialect = "in_pir" if d.pir_version else "in_legacy"
    params = [param for param in entry["params"] if param[dialect]]
    args = RECIPES[name](d) if name in RECIPES else operands(d, params)
    spelling = args.pop("spelling", d.choice(entry["spellings"] or [None]))
    wanted = args.pop("results", None)
    first = next(iter(args.values()), None)
    first = first[0] if isinstance(first, list) and first else first
    for param in params:
        if param["name"] not in args and param["kind"] in ("attribute", "dtype"):
            args[param["name"]] = attribute(d, param, len(getattr(first, "shape", [1])))
    args = {param["name"]: args[param["name"]] for param in params if param["name"] in args}
    results = d.add(name, spelling if d.pir_version else None, d.choice([0, 0, 0.6]), **args)
    return [tensor for key in wanted or [""] for tensor in results[key]]
