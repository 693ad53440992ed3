"""A program with its weights, and all that can be asked of it or done to it."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

from numpy.typing import ArrayLike

from pdesc import _core, _onnx
from pdesc._aliases import AttrValue, PathLike
from pdesc._arrays import to_array, to_dims, to_weight
from pdesc._custom_ops import CustomOps, native_custom_ops
from pdesc._descriptors import Program, Var
from pdesc._errors import (
    InvalidError,
    ModelWarning,
    WrongTypeError,
    as_wrong_argument,
)
from pdesc._handle import Home
from pdesc._hints import with_hint
from pdesc._limits import NO_LIMITS, to_native
from pdesc._looking import WithProgram, member
from pdesc._nest import to_sequence
from pdesc._results import (
    Cost,
    Costs,
    Finding,
    Findings,
    Report,
    SaveReport,
    Verdict,
    Verification,
    printable,
)
from pdesc._signature import Signature, TensorSpec
from pdesc._verify.given import Inputs
from pdesc._verify.subject import open_source
from pdesc._verify.verification import verify
from pdesc._views import plain
from pdesc._weights import Weights

Format = Literal["binary", "text", "pir"]


# The new model, what changed, and the warnings.
_Edit = tuple[_core.Model, list[str], list[str]]


def _after(first: _Edit, second: _Edit) -> _Edit:
    return second[0], first[1] + second[1], first[2] + second[2]


def _floats(values: ArrayLike) -> list[float]:
    return [float(value) for value in to_array(values).ravel()]


def _as_text(value: AttrValue) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


class Model(WithProgram):
    """Edits give a new model. Only assigning to `weights`, and `edit`, change this one."""

    def __init__(self, program: Program, weights: Mapping[str, Any] | None = None) -> None:
        """Copies the program. `weights` are all that it declares, or None."""
        self._start(_core.Model.of(program._desc))
        if weights is not None:
            self.weights.update(weights)

    def _start(self, native: _core.Model) -> None:
        self._lock = threading.RLock()
        self._adopt(native)
        self.report = Report()
        """What the edit that made this model did."""

    def _adopt(self, native: _core.Model) -> None:
        self._settled = native
        self._weight_editor: _core.WeightEditor | None = None
        self._home = Home(native.program(), native)
        self._dtypes: dict[str, str | None] | None = None
        self._weight_count: int | None = None
        self._signature = Signature._of(_core.signature(native))

    @property
    def _native(self) -> _core.Model:
        """`_settled`, with the weights that were set since. Only their values differ."""
        with self._lock:
            if self._weight_editor is not None:
                self._settled = self._weight_editor.finish()
                self._weight_editor = None
            return self._settled

    def _weight(self, name: str) -> _core.Weight | None:
        return (self._weight_editor or self._settled).weight(name)

    def _replace_weights(self, records: dict[str, _core.Weight]) -> None:
        with self._lock:
            if not self.has_weights:
                self._settled = self._settled.with_weights(records)
                return
            if self._weight_editor is None:
                self._weight_editor = _core.WeightEditor(self._settled)
            self._weight_editor.replace(records)

    def _import_weights(self, checkpoint: _core.Checkpoint, prefix: str) -> Report:
        with self._lock:
            self._settled, changes, cautions = _core.import_weights(
                self._native, checkpoint, prefix
            )
        return Report(tuple(changes), tuple(cautions))

    @classmethod
    def _of(cls, native: _core.Model) -> Model:
        model = object.__new__(cls)
        model._start(native)
        return model

    def _declared_dtypes(self) -> Mapping[str, str | None]:
        if self._dtypes is None:
            self._dtypes = {var.name: var.dtype for var in self._persistables(self.program)}
        return self._dtypes

    @staticmethod
    def _persistables(program: Program) -> list[Var]:
        return [var for block in program for var in block.vars.values() if var.persistable]

    @property
    def path(self) -> Path | None:
        """The program file that it, or the model that it was made from, was loaded from."""
        return self._settled.path()

    @property
    def has_weights(self) -> bool:
        """False if they are absent or unusable. True for a program that declares none."""
        return self._settled.has_weights()

    @property
    def weights(self) -> Weights:
        return Weights(self)

    @weights.setter
    def weights(self, values: Mapping[str, Any]) -> None:
        self.weights.update(values)

    @property
    def signature(self) -> Signature:
        """Assign `signature.nested(...)` to give a loaded model its structures."""
        return self._signature

    @signature.setter
    def signature(self, signature: Signature) -> None:
        if signature != self._signature:
            raise InvalidError("that is the signature of another model")
        self._signature = signature

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._signature.inputs

    @property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return self._signature.outputs

    # Analyses

    def costs(self, custom_ops: CustomOps = None) -> Costs:
        """Parameters and multiply-accumulates. The body of a loop counts once."""
        by_type, *rest = _core.count_costs(self._native, native_custom_ops(custom_ops))
        return Costs({name: Cost(*cost) for name, cost in by_type.items()}, *rest)  # type: ignore[arg-type]

    def check(
        self,
        target: PathLike | None = None,
        custom_ops: CustomOps = None,
        *,
        format: Format | None = None,
        opset: int | None = None,
    ) -> Findings:
        """Every fault; with `target`, also every obstacle to running it there, saved in `format`.

        That is the model's own by default, if the target reads it. `opset` is for "onnx".
        """
        verdict, name = None, "" if target is None else os.fspath(target)
        if opset is not None and name.lower() != "onnx":
            raise InvalidError('opset is only for the target "onnx"')
        if target is None:
            rows = _core.check(self._native, native_custom_ops(custom_ops))
        else:
            saved_as = None if format is None else member(_core.Format, format)
            number, rows = _core.check_for_target(
                self._native, name, native_custom_ops(custom_ops), saved_as, opset
            )
            verdict = get_args(Verdict)[number]
        found = (
            Finding(
                "error" if error else "warning",
                code,
                message,
                with_hint(advice, hint, name),
                block,
                op,
                variable,
                count,
                mendable,
            )
            for error, code, message, advice, hint, block, op, variable, count, mendable in rows
        )
        return Findings(tuple(found), verdict)

    def verify(
        self,
        other: Model | PathLike,
        *,
        runtimes: str | Sequence[str] = (),
        pythons: PathLike | Sequence[PathLike | None] = (),
        shapes: Mapping[str, Sequence[int | None]] | None = None,
        inputs: Inputs = None,
        images: PathLike | None = None,
        seed: int = 0,
        tolerance: float = 1e-4,
        paddle_defaults: bool = False,
    ) -> Verification:
        """Runs both in real runtimes, on the same inputs, and compares `other` with this one.

        `runtimes` are one for both, or one for each, of "paddle", "openvino", "onnxruntime" and
        "paddle-lite"; by default each follows from its file. `pythons` have them installed, if
        this one does not. `inputs` are arrays by name, a file of them, or anything that indexes
        or iterates over batches. `images` is a folder of pictures, which get the model's own
        preprocessing. All else is seeded. With `paddle_defaults`, Paddle
        runs `other` with its default passes and oneDNN.
        """
        if not isinstance(shapes, Mapping | None):
            raise WrongTypeError("shapes go by the input's name, as in {'x': ...}")
        return verify(
            (self._native, other._native if isinstance(other, Model) else open_source(other)),
            runtimes.split(",") if isinstance(runtimes, str) else runtimes,
            [pythons] if isinstance(pythons, str | os.PathLike) else pythons,
            {name: to_dims(shape) for name, shape in (shapes or {}).items()},
            inputs,
            images,
            seed,
            tolerance,
            paddle_defaults,
        )

    # Edits

    def _edited(
        self,
        result: _Edit,
        renames: Mapping[str, str] | None = None,
    ) -> Model:
        model = Model._of(result[0])
        model._signature = model._signature._nested_as(self._signature, renames or {})
        model.report = Report(tuple(result[1]), tuple(result[2]))
        for warning in model.report.warnings:
            warnings.warn(warning, ModelWarning, stacklevel=3)
        return model

    def extract(
        self, inputs: Sequence[str] = (), outputs: Sequence[str] = (), *, before: str = ""
    ) -> Model:
        """The part between those tensors, or all that is ahead of the ops of type `before`."""
        return self._edited(
            _core.extract(self._native, to_sequence(inputs), to_sequence(outputs), before)
        )

    def strip(self) -> Model:
        """Without call stacks, and whatever no output depends on."""
        return self._edited(_core.strip(self._native))

    def reshape(
        self,
        shapes: Mapping[str, Sequence[int | None]] | None = None,
        custom_ops: CustomOps = None,
        *,
        batch: int | None = None,
    ) -> Model:
        """With these input shapes, and every other shape worked out again.

        `batch`, which is -1 for any, is set first, also where the export wrote it into ops. That
        fails unless each sample is proved to be computed as it is alone.
        """
        if shapes is None and batch is None:
            raise InvalidError("give the shapes, or a batch")
        result: _Edit = (self._native, [], [])
        if batch is not None:
            result = _core.set_batch(self._native, to_dims([batch])[0])
        if shapes is not None:
            dims = {name: to_dims(shape) for name, shape in shapes.items()}
            result = _after(result, _core.reshape(result[0], dims, native_custom_ops(custom_ops)))
        return self._edited(result)

    def rename(self, renames: Mapping[str, str]) -> Model:
        """Old name to new name, all at once."""
        with as_wrong_argument():
            renames = dict(renames)
        return self._edited(_core.rename(self._native, renames), renames)

    def set_attrs(self, op_type: str, /, **values: AttrValue) -> Model:
        """With these attributes on each op of the type, and the shapes that follow from them."""
        texts = {name: _as_text(plain(value)) for name, value in values.items()}
        return self._edited(_core.set_attrs(self._native, op_type, texts))

    def simplify(self) -> Model:
        """With constants folded, scales and shifts fused, and idle or repeated ops dropped."""
        return self._edited(_core.simplify(self._native))

    def halve_weights(self, target: PathLike | None = None) -> Model:
        """With the weights stored as float16. It fails for a `target` that would not run that."""
        return self._edited(_core.halve_weights(self._native, os.fspath(target or "")))

    def compose(
        self, other: Model, connect: Mapping[str, str] | Iterable[tuple[str, str]] = ()
    ) -> Model:
        """`other` after this one. `connect` pairs outputs of this one with inputs of that.

        By default those of the same name are paired, or an only output with an only input.
        """
        if not isinstance(other, Model):
            raise WrongTypeError(f"expected a Model, not {type(other).__name__}")
        with as_wrong_argument():
            pairs = list(connect.items() if isinstance(connect, Mapping) else connect)
        if any(isinstance(pair, str) for pair in pairs):
            raise WrongTypeError("connect takes a dict, or pairs of an output and an input")
        return self._edited(_core.compose(self._native, other._native, pairs))

    def freeze(self, values: Mapping[str, ArrayLike | PathLike]) -> Model:
        """With these inputs as constants, and simplified. A path is that of a .npy file."""
        with as_wrong_argument():
            values = dict(values)
        records = {
            name: _core.load_npy(value)
            if isinstance(value, str | os.PathLike)
            else to_weight(to_array(value))
            for name, value in values.items()
        }
        return self._edited(_core.freeze(self._native, records))

    def preprocess(
        self,
        *,
        input: str = "",
        uint8: bool = False,
        nhwc: bool = False,
        swap_rb: bool = False,
        scale: float = 1,
        mean: ArrayLike = (),
        std: ArrayLike = (),
        from_config: bool = False,
    ) -> Model:
        """With these steps inside, in this order. The last three give (x * scale - mean) / std.

        `from_config` takes the steps from inference.yml or infer_cfg.yml, and reports those that
        stay outside.
        """
        steps = (uint8, nhwc, swap_rb, scale, _floats(mean), _floats(std), from_config)
        return self._edited(_core.preprocess(self._native, input, *steps))

    def lower(self) -> Model:
        """A PIR model as a legacy one. A legacy one stays as it is."""
        return self._edited(_core.lower(self._native))

    def to_pir(self) -> Model:
        """A legacy model as a PIR one, which every Paddle 3 reads. A PIR one stays as it is."""
        return self._edited(_core.to_pir(self._native))

    def convert(self, target: PathLike, format: Format = "binary") -> Model:
        """Mended for a runtime. `format` is the one that it will be saved in."""
        return self._edited(
            _core.convert(self._native, os.fspath(target), member(_core.Format, format))
        )

    @contextmanager
    def edit(self) -> Iterator[Program]:
        """Lends a copy of the program, which replaces it if the block ends without an exception.

        A weight follows its variable through a rename, and goes when that is removed. Nothing
        else is kept in step, so `check` the result.
        """
        start, signature = self._home, self._signature
        program = self.program.copy()
        weights = [(var.name, var) for var in self._persistables(program)]
        try:
            yield program
        finally:
            program._home.editable = False
        # In PIR a weight is named by its op's attribute, and not by its variable.
        renames = {} if program.is_pir else {old: var.name for old, var in weights}
        with self._lock:
            if self._home is not start:
                raise InvalidError("the model was edited again while this edit was open")
            self._adopt(self._native.with_program(program._desc, renames))
            self._signature = self._signature._nested_as(signature, {})

    # Writing

    def save(
        self,
        path: PathLike,
        *,
        overwrite: bool = False,
        split_params: bool = False,
        opset: int | None = None,
        characters: PathLike | None = None,
        float16: bool = False,
    ) -> SaveReport:
        """Writes the program and, beside it, the weights: both whole, or neither.

        .json is PIR, .pbtxt is text, and .pdmodel is binary. The program changes dialect to suit.
        A prefix such as "out/inference" gets the ending of the model's own format, as in Paddle.
        A folder, such as "out/", takes the file names of the model's source.
        .onnx is ONNX, and takes the arguments of `to_onnx`. Otherwise `float16` is `halve_weights`.
        """
        native = self._native
        if _core.is_onnx_path(path):
            if split_params:
                raise InvalidError("split_params is not for ONNX")
            opset = _onnx.USUAL_OPSET if opset is None else opset
            return _onnx.save(
                native, path, opset, characters=characters, float16=float16, overwrite=overwrite
            )
        if opset is not None or characters is not None:
            raise InvalidError("opset and characters are only for a name that ends in .onnx")
        format, warning = _core.destination(native, path)
        if warning:
            warnings.warn(warning, ModelWarning, stacklevel=2)
        if format != _core.Format.pir:
            native = _core.lower(native)[0]
        elif not self.program.is_pir:
            native = self.to_pir()._native
        if float16:
            native = self._edited(_core.halve_weights(native, ""))._native
        return SaveReport(*_core.save(native, path, overwrite, split_params))

    def to_bytes(self, format: Format | None = None) -> bytes:
        """The program alone, by default in the format that it has. See `weights.to_bytes`."""
        format = format or ("pir" if self.program.is_pir else "binary")
        return _core.serialize(self._native, member(_core.Format, format))

    def to_onnx(
        self,
        opset: int = _onnx.USUAL_OPSET,
        *,
        characters: PathLike | None = None,
        float16: bool = False,
    ) -> bytes:
        """The content of an ONNX file.

        `characters` is a file of a recogniser's characters, one to a line, for the metadata. By
        default they are those of inference.yml. With `float16`, the convolutions and the matrix
        products compute in half precision.
        """
        return _onnx.serialize(self._native, opset, characters=characters, float16=float16)

    def copy(self) -> Model:
        """Cheap: the two share what neither changes."""
        model = Model._of(self._native)
        model._signature = self._signature
        return model

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Model:
        return self.copy()

    # This is a stored format: see docs/compatibility.md.
    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            weights = self.weights._records() if self.has_weights else None
            state = (
                self.to_bytes(),
                weights,
                self._signature._input_nest,
                self._signature._output_nest,
            )
            side_files = self._native.side_files()
        return (*state, {"side_files": side_files}) if side_files else state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # The limits were met when the model was loaded, whatever they were.
        native = _core.parse(state[0], state[1], to_native(NO_LIMITS))
        extras = state[4] if len(state) > 4 else {}
        self._start(native.with_side_files(extras.get("side_files", {})))
        self._signature = replace(self._signature, _input_nest=state[2], _output_nest=state[3])

    def __eq__(self, other: object) -> bool:
        """The programs are equal by meaning, and the weights byte for byte."""
        if not isinstance(other, Model):
            return NotImplemented
        return (
            self.program == other.program
            and self.has_weights == other.has_weights
            and (not self.has_weights or self.weights == other.weights)
        )

    def __repr__(self) -> str:
        summary = self.summary()
        size = f"{summary.parameters:,} parameters" + ("" if self.has_weights else ", not loaded")
        text = f"<Model {self._signature}: {summary.ops:,} ops, {size}>"
        return printable(text).replace("\n", "\\n")
