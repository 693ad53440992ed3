"""Programs on which work that grows faster than the program would not finish."""

import resource

import pytest

from helpers import block, op, pdesc, program, unary, var
from pir import attribute, data, fetch, pir_op, tensor, write_pir


def capped():
    """Far above what linear work needs on any machine."""
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def nested_vectors():
    vector = attribute("0.t_vec", [tensor(), tensor()])
    packs = [pir_op("0.combine", [n, n], {n + 1: vector}) for n in range(1, 60)]
    return write_pir([data(1, "x"), *packs, fetch(1, 99, "y")])


def nested_loops():
    def loop(index):
        body = ("BLOCK", f"block_idx: {index}")
        return op("while", {"Condition": "c", "X": ["y"]}, {"Out": "y"}, sub_block=body)

    step = unary("relu", "y", "y")
    blocks = "".join(block(i, i - 1, step, loop(i + 1) * (i < 255)) for i in range(1, 256))
    parts = var("x", [-1, 4]), var("y", [-1, 4]), var("c", dtype="BOOL"), unary("relu", "x", "y")
    return program(*parts, loop(1), inputs=("x", "c"), blocks=blocks)


def many_ports():
    names = [f"t{i}" for i in range(30_000)]
    return program(
        var("x"), *map(var, names), *(unary("relu", "x", n) for n in names), outputs=names
    )


def a_long_run_of_idle_ops():
    kinds = [("scale", {}), ("transpose2", {"axis": [1, 0]}), ("reshape2", {"shape": [0, -1]})]
    names = ["x", *(f"t{i}" for i in range(29_999)), "y"]
    steps = (
        unary(kind, *names[i : i + 2], **attrs)
        for i in range(30_000)
        for kind, attrs in [kinds[i // 10_000]]
    )
    return program(*(var(name, [-1, -1]) for name in names), *steps)


@pytest.mark.parametrize(
    "write", [nested_vectors, nested_loops, many_ports, a_long_run_of_idle_ops]
)
def test_each_job_finishes(write):
    model = write()
    out = ["-o", "out/m.json" if model.suffix == ".json" else "out/m.pdmodel", "--force"]
    for job, *more in (
        ["inspect"],
        ["check"],
        ["strip", *out],
        ["reshape", "x=2,4", *out],
        ["simplify", *out],
        ["preprocess", "--input=x", "--scale=2", *out],
    ):
        pdesc(job, model, *more, preexec_fn=capped)
    pdesc("convert", model, "-o", "m.onnx", preexec_fn=capped)
    assert pdesc("diff", model, model, preexec_fn=capped).stdout == "no differences\n"
