"""What docs/compatibility.md promises. Lines are only ever added to promised.txt."""

import inspect
import json
import pickle
import re
import shutil
from pathlib import Path

import pdesc
from helpers import CASES, PDESC, ROOT, SAMPLES, pdesc_json, refused, run, snapshot, string_literals

STORED = ROOT / "tests/released/stored"


def python_names(name, thing):
    """Each public name, and each argument with its position unless it is keyword-only."""
    yield name
    if inspect.ismodule(thing):
        members = thing.__all__
    elif inspect.isclass(thing):
        own = [base for base in thing.__mro__ if base.__module__.startswith("pdesc")]
        listed = {m for base in own for m in [*vars(base), *inspect.get_annotations(base)]}
        members = [member for member in listed if member[0] != "_" or member == "__init__"]
    else:
        members = []
    for member in members:
        yield from python_names(f"{name}.{member}", getattr(thing, member, None))
    if inspect.isfunction(thing):
        for position, argument in enumerate(inspect.signature(thing).parameters.values()):
            if argument.name != "self" and not argument.name.startswith("_"):
                place = "*" if argument.kind == argument.KEYWORD_ONLY else position
                yield f"{name} {place} {argument.name}"


def command_words(*command):
    for flag in run(PDESC, "--complete", *command, "-").split():
        yield " ".join(["pdesc", *command, flag])
    for word in run(PDESC, "--complete", *command, "").split():
        yield from command_words(*command, word)


def cpp_names():
    """What the public headers declare, but for what is private or inside something private."""
    options = ["--language-force=C++", "--kinds-C++=+px-n", "--fields=+a", "--output-format=json"]
    listing = run("ctags", "--options=NONE", *options, "--recurse", ROOT / "include/pdesc")
    access = {}
    for tag in map(json.loads, listing.splitlines()):
        name = "::".join(filter(None, [tag.get("scope"), tag["name"]]))
        access.setdefault(name, set()).add(tag.get("access"))
    hidden = [
        name for name, kinds in access.items() if "private" in kinds and "public" not in kinds
    ]
    inside = tuple(f"{name}::" for name in hidden)
    for name in access.keys() - set(hidden):
        if not name.startswith(inside) and "__anon" not in name:
            yield f"c++ {name}"


def key_paths(path, value):
    """With * for the keys that are names from a model."""
    by_name = (
        r"\.(op_types|by_op_type|of_unknown_size|without_rule|attrs|values|lowering|ops\.\w+puts)$"
    )
    by_name += r"|^json ops\.ops$"
    if isinstance(value, list):
        for item in value:
            yield from key_paths(path, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if re.search(by_name, path) else key}"
            if not inner.endswith("*"):
                yield inner
            yield from key_paths(inner, item)


def json_keys():
    """Between them, these runs show each key that is not always there."""
    tuned = pdesc.load(CASES / "two-layers")
    tuned.weights["w_2"] = tuned.weights["w_2"] + 1
    tuned.save("tuned/", overwrite=True)
    for command, *arguments, status in [
        ("inspect", CASES / "two-layers", "--ops", "--vars", 0),
        ("inspect", SAMPLES / "paddle3.3", "--scopes", 0),
        ("inspect", CASES / "weights-cut-short", 0),
        ("inspect", SAMPLES / "lite/arm.nb", 0),
        ("inspect", SAMPLES / "paddle2.6/nested.pdparams", 0),
        ("check", CASES / "wrong-weight-shape", 1),
        ("check", CASES / "swish-without-beta", "--target=paddle-lite", 1),
        ("diff", CASES / "two-layers", "tuned", 1),
        ("weights", "list", CASES / "two-layers", 0),
        ("ops", 0),
    ]:
        yield from key_paths(f"json {command}", pdesc_json(command, *arguments, status=status))


def finding_codes():
    """Those that the manual has, and that the library still spells, in whichever file."""
    listed = re.findall(r"`(\w+-[\w-]+)`", (ROOT / "docs/check.md").read_text())
    library = [file for file in ROOT.glob("src/*/**/*.*") if file.parent.name != "cli"]
    for text in {text for file in library for text in string_literals(file)}:
        if text in listed or re.fullmatch(r"target-[\w-]+", text):
            yield f"finding {text}"


def offered():
    return {
        *python_names("pdesc", pdesc),
        *command_words(),
        *cpp_names(),
        *json_keys(),
        *finding_codes(),
    }


def test_every_promised_name_is_there():
    promised = set(Path(__file__).with_name("promised.txt").read_text().splitlines())
    assert sorted(promised - offered()) == []
    assert sorted(offered() - promised) == [], "new, and to be added to promised.txt"


def test_a_target_may_name_each_released_rewrite():
    def check_with(rewrites):
        Path("target.json").write_text(json.dumps({**target, "rewrites": rewrites}))
        return "check", CASES / "two-layers", "--target", "target.json"

    target = json.loads((STORED / "target.json").read_text())
    assert len(set(target["rewrites"])) == 27
    assert "verdict" in pdesc_json(*check_with(target["rewrites"]), status=(0, 1))
    # So a name that was lost would not pass unseen.
    assert "no-such-rewrite" in refused(*check_with(["no-such-rewrite"]))


def test_a_pickle_in_the_first_format():
    case = CASES / "two-layers"
    state = (
        (case / "model.pdmodel").read_bytes(),
        (case / "model.pdiparams").read_bytes(),
        None,
        {"y": 0},
    )
    # The class, a new instance of it, the state, and the call of __setstate__.
    stored = b"\x80\x03cpdesc._model\nModel\n)\x81" + pickle.dumps(state, 3)[2:-1] + b"b."
    model = pickle.loads(stored)
    assert model == pdesc.load(case) and model.signature.regroup([1]) == {"y": 1}


def test_an_interrupted_save_in_the_first_format():
    shutil.copytree(CASES / "two-layers", "m")
    before = snapshot()
    staging = Path("m/model.pdmodel.pdesc-save")
    for part in ("old", "new"):
        (staging / part).mkdir(parents=True)
    for name in ("model.pdmodel", "model.pdiparams"):
        Path("m", name).rename(staging / "old" / name)
    for path in (staging / "new/model.pdmodel", Path("m/model.pdiparams"), Path("m/model.yml")):
        path.write_text("new")
    (staging / "added").write_text("model.yml\0")
    assert pdesc.recover("m") == [Path("m/model.pdmodel")]
    assert snapshot() == before
