"""Every block of code in the manual is run, or at least compiled."""

import doctest
import os
import re
import shlex
from pathlib import Path

import pytest

from helpers import BUILD, CASES, CORPUS, ROOT, SAMPLES, findings, needs_corpus, run, snippets

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
MODELS = {
    "PP-OCRv5_mobile_det": CORPUS / "pir1-ppocr-v5-mobile-det",
    "blazeface": CORPUS / "v2.1-blazeface",
    "cls": CORPUS / "ppocr-v2.0-cls",
    "layout": CORPUS / "picodet-layout",
    "cloned": CORPUS / "nearmiss-lfs-pdmodel",
    "mixed-up": CASES / "wrong-weight-shape",
    "exported": SAMPLES / "paddle2.6",
    "best.pdparams": SAMPLES / "paddle2.6/model.pdparams",
    "model.nb": SAMPLES / "lite/arm.nb",
    "newer": CASES / "swish-without-beta",
}


def pages_with(language):
    """A page that names a published model needs the corpus."""
    published = [name for name, folder in MODELS.items() if folder.parent == CORPUS]
    return [
        pytest.param(page, marks=[needs_corpus] * any(name in text for name in published))
        for page in PAGES
        if (text := "".join(snippets(page, language)))
    ]


@pytest.fixture(autouse=True)
def models(in_scratch_folder):
    for name, folder in MODELS.items():
        Path(name).symlink_to(folder)


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python(page):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testfile(str(ROOT / page), False, optionflags=flags)
    assert result.attempted > 0 and result.failed == 0


def status_shown(command, shown):
    """The exit status that goes with the output on the page."""
    if re.search(r"^pdesc: error: ", shown, re.MULTILINE):
        return 2
    if command.startswith("pdesc diff "):
        return int("no differences" not in shown)
    return int(bool(re.search(r"^error \[", shown, re.MULTILINE)))


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands(page):
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", "".join(snippets(page, "console")), flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        status = status_shown(command, shown)
        # By the line, as on a terminal, so that results and messages keep their order.
        found = run("stdbuf", "-oL", "sh", "-c", f"{command} 2>&1", env=environment, status=status)
        assert doctest.OutputChecker().check_output(shown, found, doctest.ELLIPSIS), found


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "cpp")])
def test_cpp(page):
    flags = ["-std=c++20", f"-I{ROOT}/include", f"-I{BUILD}/generated", f"-L{BUILD}"]
    flags += [f"-I{ROOT}/src"] * (page == "docs/architecture.md")
    libraries = shlex.split(run("pkg-config", "--libs", BUILD / "pdesc.pc"))
    for text in snippets(page, "cpp"):
        Path("snippet.cc").write_text(text)
        if "int main" in text:
            run("c++", *flags, "snippet.cc", *libraries)
            run("./a.out")
        else:
            run("c++", *flags, "-fsyntax-only", "snippet.cc")


@needs_corpus
def test_the_custom_op_declaration():
    Path("ops.json").write_text(*snippets("docs/cli.md", "json"))
    model = CORPUS / "custom-op-gap"
    assert "unknown-op" in [found["code"] for found in findings(model)]
    assert not [f for f in findings(model, "--custom-ops", "ops.json") if f["code"].endswith("-op")]


def test_no_block_is_left_out():
    """The package and wheel tests run the installation page, test-fresh the README's shell,
    interop/test_onnx.py its first two blocks, and the tests of get and verify their own."""
    tests = "".join(path.read_text() for path in ROOT.glob("tests/*/*.py"))
    starts = tuple(re.findall(r'(?:install_snippet|build_demo_with)\("([^"]+)"', tests))
    assert all(text.startswith(starts) for text in snippets("docs/install.md", r"\w+"))
    others = {"README.md": ["bash", "python", "sh"], "docs/cli.md": ["json"], "docs/ops.md": [""]}
    others |= {"docs/get.md": ["bash"], "docs/verify.md": ["bash"]}
    for page in set(PAGES) - {"docs/install.md"}:
        prose = re.sub(r"(?ms)^```.*?^```", "", (ROOT / page).read_text())
        assert "\n\n    " not in prose, f"{page} has an indented block"
        languages = re.findall(r"^```(\w*)", (ROOT / page).read_text(), re.MULTILINE)[::2]
        assert [
            kind for kind in languages if kind not in ("pycon", "console", "cpp")
        ] == others.get(page, []), page


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", (ROOT / page).read_text()):
        name, _, anchor = target.partition("#")
        file = (ROOT / page).parent / name if name else ROOT / page
        assert file.exists(), target
        titles = re.findall(r"^#+ (.*)", file.read_text() if anchor else "", re.MULTILINE)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles),
        ], target
