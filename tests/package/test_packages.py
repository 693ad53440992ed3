"""What CPack makes, and the shell completion in it."""

import os
import re
from pathlib import Path

import pytest

from helpers import CASES, borrowed_libraries, in_checkout, install_snippet, run


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    checkout = in_checkout(tmp_path_factory.mktemp("packed"))
    run("sh", "-c", install_snippet("cpack"), cwd=checkout)
    folder = checkout / "dist"
    run(
        "tar",
        "-xf",
        next(folder.glob("*.tar.gz")),
        "--one-top-level=archive",
        "--strip=1",
        cwd=folder,
    )
    run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "deb")
    return folder


@pytest.mark.parametrize("prefix", ["archive", "deb/usr"])
def test_the_command_has_every_library_with_it(packed, prefix):
    assert borrowed_libraries(packed / prefix / "bin/pdesc", packed / prefix) == []
    assert "no errors" in run(packed / prefix / "bin/pdesc", "check", CASES / "two-layers")
    assert list((packed / prefix).glob("lib/pdesc/licenses/libprotobuf*"))


def test_the_deb_needs_only_the_runtimes(packed):
    needs = run("dpkg-deb", "--field", next(packed.glob("*.deb")), "Depends")
    assert set(re.findall(r"lib[\w+-]+", needs)) == {"libc6", "libgcc-s1", "libstdc++6"}


# Each prints what its shell would offer for the line in $LINE.
SHELLS = {
    "bash": """source "$SHARE/bash-completion/completions/pdesc"
        read -ra COMP_WORDS <<< "$LINE"; [[ $LINE != *" " ]] || COMP_WORDS+=("")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _pdesc; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """compadd() { print -l -- ${(P)2}; }; _files() { :; }
        words=("${(@s: :)LINE}"); CURRENT=$#words
        source "$SHARE/zsh/vendor-completions/_pdesc" """,
    "fish": 'source "$SHARE/fish/vendor_completions.d/pdesc.fish"; complete -C "$LINE"',
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pdesc re", "recover rename reshape"),
        ("pdesc weights ", "export import list"),
        ("pdesc weights export m --f", "--force"),
        ("pdesc convert m --target paddle-2", "paddle-2.4 paddle-2.6"),
        ("pdesc draw m --role ", "backward forward"),
        ("pdesc inspect ", ""),
    ],
)
def test_completion(packed, shell, line, offered):
    prefix = packed / "archive"
    path = f"{prefix / 'bin'}:{os.environ['PATH']}"
    home = str(Path.cwd().parent)
    environment = {"PATH": path, "LINE": line, "SHARE": str(prefix / "share"), "HOME": home}
    assert sorted(run(shell, "-c", SHELLS[shell], env=environment).split()) == offered.split()
