"""The tables of the manual that are made from trials."""

import re
from collections import Counter, defaultdict

from helpers import ROOT
from sweep import judge

MANUAL = ROOT / "docs/targets.md"
OUTCOMES = ["clean, right", "warned, right", "warned, fails", "refused", "clean, fails"]
# A model is in the first family that matches its name.
FAMILIES = {
    "Classification": "zoo/(clas|vision)-",
    "Detection": "zoo/det-",
    "Segmentation": "zoo/seg-",
    "OCR": "zoo/ocr-",
    "Generative": "zoo/gan-",
    "Language": "zoo/nlp-",
    "Speech, series and sequence layers": "zoo/",
    "Published, quantised": "corpus/.*(quant|int8)",
    "Published, as PIR": "corpus/pir",
    "Published, other": "corpus/",
}
COLUMNS = ["paddle-2.6", "onnx", "openvino", "paddle-lite", "paddle-3.3 as PIR"]


def _markdown(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _name(target):
    return re.sub(r"^\S+", r"`\g<0>`", target)


def outcomes(trials):
    counts, rows = Counter((trial.target, trial.outcome) for trial in trials), []
    for target in judge.TARGETS:
        numbers = [counts[target, outcome] for outcome in OUTCOMES]
        if sum(numbers):
            rows.append([_name(target), *(f"{number:,}" for number in (sum(numbers), *numbers))])
    return _markdown(["Target", "Forms", *map(str.capitalize, OUTCOMES)], rows)


def _cell(trials):
    errors = [trial.error for trial in trials if trial.outcome.endswith("right")]
    worst = f"{max(errors, default=0):.0e}".replace("0e+00", "0").replace("e-0", "e-")
    others = (
        f"; `{trial.case.split('/')[1]}` {trial.outcome.replace(', ', ' and ')}"
        for trial in trials
        if not trial.outcome.endswith("right")
    )
    return f"{len(errors)} of {len(trials)}, {worst}{''.join(others)}" if trials else ""


def families(trials):
    cells = defaultdict(list)
    for trial in trials:
        family = next((f for f, pattern in FAMILIES.items() if re.match(pattern, trial.case)), None)
        cells[family, trial.target].append(trial)
    rows = [[family, *(_cell(cells[family, target]) for target in COLUMNS)] for family in FAMILIES]
    return _markdown(["Family", *map(_name, COLUMNS)], [row for row in rows if any(row[1:])])


def write(name, text):
    """The rows that were not run stay."""

    def merged(old):
        lines = (old[2] + text).strip().splitlines()
        rows = {line.split("|")[1]: line for line in lines if line}
        return "\n".join([old[1], "", *rows.values(), "", ""])

    page, count = re.subn(rf"(<!-- {name} -->)([^<]*)", merged, MANUAL.read_text())
    assert count == 1, f"{MANUAL} has no place for the table {name}"
    MANUAL.write_text(page)
