"""Runs clang-tidy over a build's units, skipping those that passed with the same content."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-16"


def fingerprint(unit: dict[str, str]) -> str:
    """Covers the tool, its settings, the flags and every file included, comments too."""
    words = shlex.split(unit["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    words.remove("-c")
    rule = subprocess.check_output([*words, "-M"], cwd=unit["directory"], text=True)
    digest = hashlib.sha256(subprocess.check_output([TIDY, "--version"]))
    digest.update(unit["command"].replace(str(ROOT), "").encode())
    for name in [str(ROOT / ".clang-tidy"), *shlex.split(rule.replace("\\\n", " "))[1:]]:
        digest.update(Path(unit["directory"], name).read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def passes(unit: dict[str, str], build: Path, cache: Path) -> bool:
    stamp = cache / fingerprint(unit)
    if stamp.exists():
        return True
    command = [TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", f"-p={build}", unit["file"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    units = json.loads((build / "compile_commands.json").read_text())
    others = re.compile(r"\.pb\.cc$|embedded_\w+\.cc$|/nanobind/src/")
    ours = [unit for unit in units if not others.search(unit["file"])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: passes(unit, build, cache), ours))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
