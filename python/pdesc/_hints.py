"""The library's advice, followed by the argument or the call that takes it."""

from pdesc._core import Hint

_WORDS = {
    Hint.overwrite: "overwrite=True",
    Hint.split_params: "split_params=True",
    Hint.choose_weights: "params= or weights=False",
    Hint.custom_ops: "custom_ops=",
    Hint.list_ops: "`model.ops`",
    Hint.check: "`model.check()`",
    Hint.check_for_target: "`model.check(target)`",
    Hint.convert_for_target: "`model.convert({!r})`",
    Hint.extract: "`model.extract`",
    Hint.name_outputs: "`model.extract(outputs=...)`",
    Hint.rename: "`model.rename`",
    Hint.reshape: "`model.reshape`",
    Hint.strip: "`model.strip()`",
    Hint.save: "`model.save`",
    Hint.draw: "`model.draw`",
    Hint.export_weights: "`model.weights.export`",
    Hint.import_weights: "`model.weights.load`",
    Hint.set_batch: "`model.reshape(batch=...)`",
    Hint.open_lite: "`pdesc.load_lite` shows it",
    Hint.choose_prefix: "prefix=",
    Hint.recover: "`pdesc.recover({!r})`",
}


def with_hint(text: str, hint: Hint | None, subject: str) -> str:
    return text if hint is None else f"{text} ({_WORDS[hint].format(subject)})"
