"""pdesc.utils against the installed paddle.utils, and pdesc beside other packages."""

import os
import re

import pytest

import pdesc
from helpers import BUILD, ROOT, run
from interop.runtimes import OPENVINO, PADDLE2, PADDLE3

SOURCE = (ROOT / "tests/interop/inside/utilities.py").read_text()


@pytest.mark.parametrize("name", re.findall(r"^@given\(.*?^def (\w+)", SOURCE, re.M | re.S))
def test_agrees_with_paddle(name):
    PADDLE3.call("delegate", "utilities", name)


def test_the_last_checkpoint_of_every_op():
    wanted = PADDLE2.call("delegate", "descriptors", "last_updates")
    assert sum(bool(names) for _, names in wanted) > 200
    for query, names in wanted:
        found = pdesc.utils.OpLastCheckpointChecker().filter_updates(*query)
        assert [update.name() for update in found] == names, query


USES = {
    "pdesc": "import pdesc; pdesc.utils.run_check()",
    "paddle": "import paddle; assert paddle.ones([2]).sum() == 2; paddle.base.core.ProgramDesc()",
    "openvino": "import openvino; assert 'paddle' in openvino.frontend.FrontEndManager()"
    ".get_available_front_ends()",
    "protobuf": "from google.protobuf import empty_pb2; empty_pb2.Empty().SerializeToString()",
}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("runtime", "other"),
    [(PADDLE2, "paddle"), (PADDLE3, "paddle"), (OPENVINO, "openvino"), (PADDLE3, "protobuf")],
    ids=str,
)
def test_imports_in_either_order(runtime, other, first):
    order = ["pdesc", other] if first else [other, "pdesc"]
    script = "\n".join(USES[name] for name in order * 2)
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python"), "CI": "true"}
    run(runtime.python, "-c", script, env=environment)


@pytest.mark.parametrize("name", ["pictures", "decorators", "datasets", "names"])
def test_the_other_modules_agree_with_paddle(name):
    PADDLE3.call("delegate", "more_utilities", name)
