"""Runs two models on the same inputs, and says whether and where they differ."""

import math
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from pdesc import _core
from pdesc._aliases import Array, PathLike
from pdesc._errors import Error, InvalidError, RunError
from pdesc._results import FirstDifference, OutputResult, Verification
from pdesc._signature import TensorSpec
from pdesc._verify import inputs
from pdesc._verify.compare import output_errors, relative_error, worst_error
from pdesc._verify.given import Inputs, feeds_in
from pdesc._verify.locate import Trace
from pdesc._verify.pictures import Pictures
from pdesc._verify.runtime import Feed, Runtime
from pdesc._verify.subject import Source, Subject, usual_runtime

# An output that moves less than this many tolerances when the input changes shows little.
_TELLING = 10

_FAINT = 0.1

T = TypeVar("T")


def _for_each_side(given: Sequence[T], usual: Sequence[T], what: str) -> Sequence[T]:
    if len(given) > 2:
        raise InvalidError(f"name one {what} for both models, or one for each; not {len(given)}")
    return (given[0], given[-1]) if given else usual


def _positions(ours: Sequence[TensorSpec], theirs: Sequence[TensorSpec], what: str) -> list[int]:
    """Where each of ours is among theirs: by name if they have the same, and else in order."""
    names, others = ([spec.name for spec in specs] for specs in (ours, theirs))
    if len(names) != len(others):
        raise InvalidError(f"the models have different {what}: {names} and {others}")
    is_named = sorted(names) == sorted(others) and len(set(names)) == len(names)
    return [others.index(name) for name in names] if is_named else list(range(len(names)))


def _is_faint(outputs: Sequence[Array]) -> bool:
    """As a map of probabilities in which nothing was found."""
    return all(x.ndim == 4 and bool(((x >= 0) & (x < _FAINT)).all()) for x in outputs)


class _Comparison:
    def __init__(self, first: Subject, second: Subject, tolerance: float) -> None:
        self.first, self.second, self.tolerance = first, second, tolerance
        ours, theirs = first.signature or second.signature, second.signature or first.signature
        if ours is None or theirs is None:
            raise InvalidError("one of the two must be a Paddle model, to say what the inputs are")
        if not ours.outputs:
            raise InvalidError(f"{first.label}: it has no outputs to compare")
        self.inputs, self.outputs = ours.inputs, ours.outputs
        self.twins = [theirs.inputs[i] for i in _positions(ours.inputs, theirs.inputs, "inputs")]
        self.columns = _positions(ours.outputs, theirs.outputs, "outputs")
        self.notes = [note for side in (first, second) for note in side.notes]

    def for_second(self, feed: Feed) -> dict[str, Array]:
        pairs = zip(self.inputs, self.twins, strict=True)
        return {twin.name: feed[spec.name] for spec, twin in pairs}

    def note_if_deaf(self, one: Sequence[Array], another: Sequence[Array]) -> None:
        if self.inputs and worst_error([another], [one]) <= _TELLING * self.tolerance:
            self.notes.append(
                "the outputs hardly depend on the input, so agreement shows little; "
                "give inputs such as the model was made for"
            )

    def note_if_unsteady(self, feed: Feed, wanted: Sequence[Array], error: float) -> None:
        with suppress(RunError):
            own = worst_error(self.first.run([inputs.nudged(feed)]), [wanted])
            if own > self.tolerance and own * _TELLING >= error:
                self.notes.append(
                    f"the last bit of the inputs moves the first model's own outputs by {own:.1e}, "
                    "so rounding alone may explain the difference"
                )

    def locate(self, feed: Feed, differing: Sequence[int]) -> FirstDifference:
        found = FirstDifference(self.outputs[differing[0]].name, None)
        if self.first.program and any("quantize" in op.type for op in self.first.program.ops):
            self.notes.append("it is quantised, so a rounding error can move a value a whole level")
        if self.first.program is None or self.second.program is None:
            self.notes.append("only the outputs were compared, since pdesc cannot look inside both")
            return found
        with tempfile.TemporaryDirectory() as folder:
            try:
                ours = Trace(self.first, feed, Path(folder))
                theirs = Trace(self.second, self.for_second(feed), Path(folder))
            except Error as error:
                self.notes.append(f"only the outputs were compared, since inside them {error}")
                return found
            columns = [self.columns[i] for i in differing]
            here = ours.first_difference(theirs, differing, self.tolerance)
            there = theirs.first_difference(ours, columns, self.tolerance)
        if here and re.search("top_?k|arg_?(max|min|sort)", here[1]):
            self.notes.append(f"runtimes may pick different ones among equal values in {here[1]}")
        return FirstDifference(*here, *(there or ())) if here else found

    def run(self, feeds: Sequence[Feed], seed: int, of_text: Sequence[Feed] = ()) -> Verification:
        """`of_text` take the place of `feeds` if the first model finds nothing in those."""
        try:
            wanted = self.first.run(feeds)
        except RunError as error:
            shapes = ", ".join(f"{name} {list(array.shape)}" for name, array in feeds[0].items())
            raise RunError(f"{self.first.label} does not run on {shapes}: {error}") from None
        if of_text and any(map(_is_faint, wanted)):
            self.notes.append(
                "the outputs for noise are near 0, so the images are lines of strokes"
            )
            return self.run(of_text, seed)
        with suppress(RunError):  # What was stirred may no longer be valid.
            others = wanted[1:] or self.first.run([inputs.stirred(feeds[0], seed)])
            self.note_if_deaf(wanted[0], others[0])
        outputs: tuple[OutputResult, ...] = ()
        failure = difference = None
        try:
            found = self.second.run([self.for_second(feed) for feed in feeds])
        except RunError as error:
            failure = f"{self.second.label} does not run: {error}"
        else:
            outputs, difference = self.compare(feeds, found, wanted)
        return Verification(
            agree=failure is None and difference is None,
            outputs=outputs,
            first_difference=difference,
            failure=failure,
            notes=tuple(self.notes),
            runtimes=(self.first.runtime.version, self.second.runtime.version),
            shapes={name: array.shape for name, array in feeds[0].items()},
            tolerance=self.tolerance,
        )

    def compare(
        self, feeds: Sequence[Feed], found: list[list[Array]], wanted: list[list[Array]]
    ) -> tuple[tuple[OutputResult, ...], FirstDifference | None]:
        if not len(found[0]) == len(wanted[0]) == len(self.outputs):
            raise InvalidError(f"the models give {len(wanted[0])} and {len(found[0])} outputs")
        found = [[run[column] for column in self.columns] for run in found]
        errors = [output_errors(*runs) for runs in zip(found, wanted, strict=True)]
        outputs = []
        for index, spec in enumerate(self.outputs):
            error, run = max((errors[run][index], run) for run in range(len(feeds)))
            forms = [
                f"{side[run][index].dtype} {list(side[run][index].shape)}"
                for side in (wanted, found)
            ]
            mismatch = " and ".join(forms) if forms[0] != forms[1] else None
            outputs.append(OutputResult(spec.name, error, mismatch))
            if error <= self.tolerance < relative_error(found[run][index], wanted[run][index]):
                self.notes.append(f"{spec.name!r} was taken for detections, whose order differs")
        worst = max(range(len(feeds)), key=lambda run: max(errors[run]))
        differing = [i for i, error in enumerate(errors[worst]) if error > self.tolerance]
        if differing:
            self.note_if_unsteady(feeds[worst], wanted[worst], max(errors[worst]))
            self.notes += self.first.known_faults() + self.second.known_faults()
        return tuple(outputs), self.locate(feeds[worst], differing) if differing else None


def verify(
    sources: tuple[Source, Source],
    runtimes: Sequence[str],
    pythons: Sequence[PathLike | None],
    shapes: Mapping[str, Sequence[int]],
    given: Inputs,
    images: PathLike | None,
    seed: int,
    tolerance: float,
    paddle_defaults: bool,
) -> Verification:
    """`Model.verify` describes the arguments."""
    if not 0 <= tolerance < math.inf or not isinstance(seed, Integral) or seed < 0:
        raise InvalidError("the tolerance and the seed must be numbers from 0 up")
    names = _for_each_side(runtimes, [usual_runtime(source) for source in sources], "runtime")
    places = list(zip(names, _for_each_side(pythons, (None, None), "Python"), strict=True))
    started = {place: Runtime(*place) for place in places}
    first, second = (Subject(s, started[place]) for s, place in zip(sources, places, strict=True))
    if paddle_defaults:
        if second.runtime.name != "paddle":
            raise InvalidError(f"Paddle's defaults mean nothing to {second.runtime.name}")
        second.options["defaults"] = True
    comparison = _Comparison(first, second, tolerance)
    specs = comparison.inputs
    known = feeds_in(given, specs, comparison.notes)
    if images and len(known) > 1:
        raise InvalidError("pictures go with one set of other inputs, and not with a dataset")
    with ExitStack() as stack:
        for runtime in started.values():
            stack.enter_context(runtime)
        twins = first.as_it_takes(second.as_it_takes(comparison.twins))
        if images:
            fixed = inputs.narrowed(specs, twins, shapes)
            own = next(source for source in sources if isinstance(source, _core.Model))
            pictures = Pictures(images, fixed, own.side_files())
            others = known[0] if known else {}
            if pictures.input in others:
                raise InvalidError(
                    f"the input {pictures.input!r} is given both pictures and values"
                )
            known = [feed | others for feed in feeds_in(pictures, specs, comparison.notes)]
            comparison.notes += [
                *pictures.notes,
                f"{len(known)} picture{'s' * (len(known) > 1)} ran",
            ]
            shapes = {name: shape for name, shape in shapes.items() if name not in known[0]}
        starts = known or [{}, {}]
        noise, text = (
            [
                inputs.completed(start, specs, twins, shapes, [seed, run], of_text=of_text)
                for run, start in enumerate(starts)
            ]
            for of_text in (False, True)
        )
        has_seeded_images = any(
            x.ndim == 4 for name, x in noise[0].items() if name not in starts[0]
        )
        return comparison.run(noise, seed, text if has_seeded_images else ())
