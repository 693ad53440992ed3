"""The modules of the Python package import each other one way."""

import ast
import graphlib

from helpers import ROOT

PACKAGE = ROOT / "python/pdesc"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py*")
    if path.suffix in (".py", ".pyi")
}


def packages_around(module):
    parts = module.split(".")
    return {".".join(parts[:end]) for end in range(1, len(parts))}


def imports_of(module):
    """Wherever they stand: in a function, or under TYPE_CHECKING."""
    named = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            named |= {name if name in MODULES else node.module for name in inner}
    # Reaching into another package runs its __init__ too.
    entered = {package for name in named for package in packages_around(name)}
    return (named | (entered - packages_around(module) - {module})) & MODULES.keys()


def test_there_is_no_circle():
    graph = {module: imports_of(module) for module in MODULES}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("pdesc._core") < order.index("pdesc._model") < order.index("pdesc")
