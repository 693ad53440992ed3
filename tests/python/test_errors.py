"""Each error that the package raises is a pdesc.Error, and also the one that Python would raise."""

import ast
import builtins

import pytest

import pdesc
from helpers import CASES, ROOT


@pytest.mark.parametrize(
    ("call", "builtin"),
    [
        ('b.input("y", ["a"])', TypeError),
        ('b.input("y", 3)', TypeError),
        ('b.input("y", [3], dtype=3)', TypeError),
        ('b.constant(1, "float33")', TypeError),
        ("b.constant([[1], [1, 2]])", ValueError),
        ("b.full([-2], 0)", ValueError),
        ("b.conv2d(x, 1, [1, 2, 3])", ValueError),
        ("b.conv2d(x, 1, x)", TypeError),
        ("pdesc.Builder(seed=-1)", ValueError),
        ("x[2]", IndexError),
        ("x[0.5:]", TypeError),
        ("x[::0]", ValueError),
        ("x.dim(1)", IndexError),
        ('model.weights["none"]', KeyError),
        ('model.ops[0].attrs["none"]', KeyError),
        ("model.program.block().ops[99]", IndexError),
        ("model.check()[99]", IndexError),
        ("pdesc.utils.get_inputs_outputs_in_block(x)", AssertionError),
        ('pdesc.utils.dlpack.from_dlpack(x, device="gpu")', BufferError),
    ],
)
def test_a_wrong_argument(call, builtin):
    b = pdesc.Builder()
    model = pdesc.load(CASES / "two-layers")
    with pytest.raises(builtin) as caught:
        eval(call, {"pdesc": pdesc, "b": b, "x": b.input("x", [2]), "model": model})
    assert isinstance(caught.value, pdesc.Error)


def test_the_package_makes_no_built_in_exception():
    made = {
        (path.name, node.func.id)
        for path in (ROOT / "python/pdesc").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id.endswith(("Error", "Exception"))
        and hasattr(builtins, node.func.id)
    }
    # `unreached` and `try_import`, whose job that is.
    assert made == {("_aliases.py", "RuntimeError"), ("_small.py", "ImportError")}
