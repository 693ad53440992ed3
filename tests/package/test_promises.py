"""What docs/compatibility.md promises. Lines are only ever added to promised.txt."""

import inspect
import pickle
import shutil
from pathlib import Path

import pdesc
from helpers import CASES, PDESC, run, snapshot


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


def offered():
    return {*python_names("pdesc", pdesc), *command_words()}


def test_every_promised_name_is_there():
    promised = set(Path(__file__).with_name("promised.txt").read_text().splitlines())
    assert sorted(promised - offered()) == []
    assert sorted(offered() - promised) == [], "new, and to be added to promised.txt"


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
