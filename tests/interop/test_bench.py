"""That the benchmarks run. Their figures are never judged here."""

import os
import sys

import pdesc
from helpers import BUILD, ROOT, run
from interop.models import op_case


def test_every_table_has_its_rows():
    b = pdesc.Builder()
    b.finish(b.conv2d(b.input("x", [-1, 3, -1, -1]), 2, 3, act="relu")).save("small/model")
    environment = {**os.environ, "PDESC_BUILD": str(BUILD), "PYTHONPATH": str(BUILD / "python")}
    options = ["small", op_case("conv2d"), "--rounds=1", "--mebibytes=1"]
    # The other exporters are a gigabyte that only scripts/bench installs.
    options += [f"--only={name}" for name in ("parsing", "commands", "weights", "scaling")]
    text = run(sys.executable, ROOT / "benchmarks/report.py", *options, env=environment)
    assert [table.count("\n| ") - 1 for table in text.split("###")[1:]] == [9, 6, 2, 25], text
    assert "failed" not in text
