"""Open, check, edit, convert and build PaddlePaddle models, with no Paddle installed.

>>> model = pdesc.load("inference.json")
>>> model.convert("openvino").save("out/inference.pdmodel")
"""

from pdesc import _core, compat, initializer, typing, utils
from pdesc._builder import Builder
from pdesc._descriptors import Accesses, Block, Op, Program, Var
from pdesc._errors import (
    AccessError,
    DamagedError,
    DownloadError,
    Error,
    ExistsError,
    FileError,
    InvalidError,
    LimitError,
    MissingFileError,
    ModelWarning,
    NotFoundError,
    ReadOnlyError,
    RefusedError,
    RunError,
    StructureError,
    UnsupportedError,
    VersionError,
)
from pdesc._files import Limits, identify, load, loads, read_signature, recover
from pdesc._get.models import get
from pdesc._model import Model
from pdesc._other_files import Checkpoint, LiteModel, Tensors, load_checkpoint, load_lite
from pdesc._results import (
    Cost,
    Costs,
    Difference,
    Finding,
    Findings,
    FirstDifference,
    OutputResult,
    Report,
    SaveReport,
    Summary,
    Verification,
)
from pdesc._signature import Signature, TensorSpec
from pdesc._variable import Variable
from pdesc._weights import Weights
from pdesc.initializer import ParamAttr

__version__: str = _core.version()

__all__ = [
    "AccessError",
    "Accesses",
    "Block",
    "Builder",
    "Checkpoint",
    "Cost",
    "Costs",
    "DamagedError",
    "Difference",
    "DownloadError",
    "Error",
    "ExistsError",
    "FileError",
    "Finding",
    "Findings",
    "FirstDifference",
    "InvalidError",
    "LimitError",
    "Limits",
    "LiteModel",
    "MissingFileError",
    "Model",
    "ModelWarning",
    "NotFoundError",
    "Op",
    "OutputResult",
    "ParamAttr",
    "Program",
    "ReadOnlyError",
    "RefusedError",
    "Report",
    "RunError",
    "SaveReport",
    "Signature",
    "StructureError",
    "Summary",
    "TensorSpec",
    "Tensors",
    "UnsupportedError",
    "Var",
    "Variable",
    "Verification",
    "VersionError",
    "Weights",
    "compat",
    "get",
    "identify",
    "initializer",
    "load",
    "load_checkpoint",
    "load_lite",
    "loads",
    "lowering_rules",
    "read_signature",
    "recover",
    "targets",
    "typing",
    "utils",
]


def targets() -> list[str]:
    """The runtimes that `Model.check` and `Model.convert` know by name."""
    return _core.targets()


def lowering_rules() -> dict[str, str]:
    """The legacy op for each PIR op that can be lowered."""
    return _core.lowering_rules()


# So that a traceback names the public place.
for _name in __all__:
    if _name.endswith(("Error", "Warning")):
        globals()[_name].__module__ = __name__
