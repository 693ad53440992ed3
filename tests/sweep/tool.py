"""The other end of tool.cc."""

import json
import subprocess
from functools import cache

from helpers import BUILD


class Unfit(Exception):
    """The op does not take what was drawn for it."""


@cache
def _process():
    return subprocess.Popen(
        [BUILD / "tests/sweep_tool"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def ask(job, **request):
    print(json.dumps({"do": job, **request}), file=_process().stdin, flush=True)
    reply = json.loads(_process().stdout.readline())
    if "unfit" in reply:
        raise Unfit(reply["unfit"])
    return reply["done"]


@cache
def entries():
    return {entry["name"]: entry for entry in ask("entries")}
