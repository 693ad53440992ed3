"""For scripts/dist. Usage: compile_for_macos.py BUILD HEADERS COMPILER..."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

build, headers, *compiler = sys.argv[1:]
entries = json.loads(Path(build, "compile_commands.json").read_text())
SHIPPED = ("/pdesc.dir/", "/pdesc_cli.dir/", "/_core.dir/")
# Python's own configuration is that of Linux, which says nothing false of the bindings.
INCLUDES = ["-isystem", headers, "-isystem", f"{headers}/utf8cpp"]


def compiles(entry: dict[str, str]) -> bool:
    words = shlex.split(entry["command"])
    flags = [word for word in words if word.startswith(("-D", "-I", "-std"))]
    for flag, folder in pairwise(words):
        if flag == "-isystem" and not folder.startswith("/usr/include"):
            flags += [flag, folder]
    source = Path(entry["file"])
    text = source.read_text() if source.name.startswith("unity_") else f'#include "{source}"'
    copy = Path(build, "macos", f"{entries.index(entry)}.cc")
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(text.replace("sys/linux.cc", "sys/macos.cc"))
    target = ["-target", "aarch64-macos.13.3", "-g0", "-w", "-c", "-o", f"{copy}.o"]
    return subprocess.run([*compiler, *target, *flags, *INCLUDES, copy]).returncode == 0


units = [entry for entry in entries if any(name in entry["command"] for name in SHIPPED)]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    results = list(pool.map(compiles, units))
print(f"{sum(results)} of {len(units)} units compile for macOS")
sys.exit(not (results and all(results)))
