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
from pdesc._model import Model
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
    "Cost",
    "Costs",
    "DamagedError",
    "Difference",
    "Error",
    "ExistsError",
    "FileError",
    "Finding",
    "Findings",
    "FirstDifference",
    "InvalidError",
    "LimitError",
    "Limits",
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
    "UnsupportedError",
    "Var",
    "Variable",
    "Verification",
    "VersionError",
    "Weights",
    "compat",
    "identify",
    "initializer",
    "load",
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
