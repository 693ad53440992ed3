"""One side of a comparison: a model, and the runtime that it is to run in."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pdesc import _core
from pdesc._aliases import Array, PathLike
from pdesc._descriptors import Program
from pdesc._errors import MissingFileError, RunError, UnsupportedError
from pdesc._handle import Home
from pdesc._limits import to_native
from pdesc._signature import Signature, TensorSpec
from pdesc._verify.runtime import Feed, Runtime

# Files that pdesc does not read, and hands to a runtime as they are.
_FOREIGN = {".onnx": "onnxruntime", ".xml": "openvino", ".nb": "paddle-lite"}

Source = _core.Model | Path


def open_source(path: PathLike) -> Source:
    if Path(path).suffix.lower() not in _FOREIGN:
        return _core.load(path, "", True, False, True, to_native(None))
    if not Path(path).is_file():
        raise MissingFileError(f"{path}: no such file")
    return Path(path)


def usual_runtime(source: Source) -> str:
    return _FOREIGN[source.suffix.lower()] if isinstance(source, Path) else "paddle"


def _is_laid_out_for_openvino(model: _core.Model) -> bool:
    path = model.path()
    return not path or (
        Path(path).suffix == ".pdmodel"
        and (Path(path).with_suffix(".pdiparams").exists() or not model.weight_names())
    )


def lod_options(program: Program, signature: Signature, runtime: Runtime) -> dict[str, list[str]]:
    """The option that names the inputs with LoD, for a runtime that has any."""
    tensors = program.block(0).vars
    names = [spec.name for spec in signature.inputs if tensors[spec.name].lod_level]
    return {"sequences": names} if names and runtime.name.startswith("paddle") else {}


class Subject:
    """`program` and `signature` are None for a foreign file."""

    def __init__(self, source: Source, runtime: Runtime) -> None:
        self.runtime = runtime
        self.options: dict[str, object] = {}
        self.notes: list[str] = []
        self._source = source
        self.program: Program | None = None
        self.signature: Signature | None = None
        if isinstance(source, Path):
            self.label = str(source)
            reads = runtime.name in (usual_runtime(source), "openvino")
            advice = f"its runtime is {usual_runtime(source)}"
        else:
            home = Home(source.program(), source)
            self.label = str(source.path() or "the model")
            self.program = Program._at(home.program, home)
            self.signature = Signature._of(_core.signature(source))
            reads = runtime.name == "paddle" or not (
                self.program.is_pir or runtime.name == "onnxruntime"
            )
            advice = "convert it for that runtime first"
            if not source.has_weights():
                raise UnsupportedError(f"{self.label}: it cannot run without its weights")
            self.options |= lod_options(self.program, self.signature, runtime)
            if runtime.name == "openvino" and not _is_laid_out_for_openvino(source):
                self.notes.append(
                    f"a copy of {self.label} ran, since OpenVINO reads only a .pdmodel "
                    "with its weights in one .pdiparams"
                )
        if not reads:
            raise UnsupportedError(f"{self.label}: {runtime.name} does not read it; {advice}")

    def as_it_takes(self, specs: Sequence[TensorSpec]) -> Sequence[TensorSpec]:
        """With the shapes that an ONNX file has for them, which only its runtime can tell."""
        if self.runtime.name != "onnxruntime":
            return specs
        try:
            shapes = self.runtime.call("input_shapes", self.label)
        except RunError:  # The run will say why.
            return specs
        return [replace(spec, shape=shapes.get(spec.name, spec.shape)) for spec in specs]

    def known_faults(self) -> list[str]:
        """What its version of Paddle is known to compute otherwise than the model means."""
        target = ".".join(self.runtime.version.lower().replace(" ", "-").split(".")[:2])
        if isinstance(self._source, Path) or target not in _core.targets():
            return []
        _, rows = _core.check_for_target(self._source, target, {}, None, None)
        return [
            f"in {self.label}, {message}"
            for is_error, code, message, *_ in rows
            if is_error and code == "target-form"
        ]

    def run(self, feeds: Sequence[Feed], tensors: Sequence[str] = ()) -> list[list[Array]]:
        """Its outputs for each feed, or else these tensors."""
        if isinstance(self._source, Path):
            return self.runtime.run(self._source, feeds)
        model = _core.extract(self._source, [], list(tensors), "")[0] if tensors else self._source
        names = [spec.name for spec in Signature._of(_core.signature(model)).inputs]
        # Each runtime knows one layout of files, and pdesc knows them all.
        with tempfile.TemporaryDirectory() as folder:
            is_pir = self.program is not None and self.program.is_pir
            if is_pir and self.runtime.start().startswith("Paddle 2."):
                raise UnsupportedError(f"{self.label}: {self.runtime.version} cannot read PIR")
            path = Path(folder, "model.json" if is_pir else "model.pdmodel")
            _core.save(model, path, False, False)
            own = [{name: feed[name] for name in names} for feed in feeds]
            return self.runtime.run(path, own, **self.options)
