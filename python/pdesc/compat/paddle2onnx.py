"""In the place of paddle2onnx: `from pdesc.compat import paddle2onnx`."""

import warnings

from pdesc import _onnx
from pdesc._aliases import PathLike
from pdesc._errors import ModelWarning, UnsupportedError
from pdesc._files import load

__all__ = ["export"]

# The values of each of its other arguments that pdesc can honour.
_HONOURED: dict[str, tuple[object, ...]] = {
    "verbose": (True, False),
    "enable_onnx_checker": (True, False),
    "enable_experimental_op": (True, False),
    "enable_optimize": (True,),
    "optimize_tool": ("polygraphy", "onnxoptimizer", "None", None),
    "deploy_backend": ("onnxruntime", "others"),
    "dist_prim_all": (False,),
    "export_fp16_model": (False, True),
    "custom_op_info": (None, {}),
    "calibration_file": (None, "", "calibration.cache"),
    "external_file": (None, ""),
}


def export(
    model_filename: PathLike,
    params_filename: PathLike | None = None,
    save_file: PathLike | None = None,
    opset_version: int = 7,
    auto_upgrade_opset: bool = True,
    **options: object,
) -> bytes | None:
    """Writes `save_file`, over any that is there, or else gives the bytes.

    The opset is a floor. The later arguments go by name, since their order differs between
    paddle2onnx's versions.
    """
    for name, value in options.items():
        if value not in _HONOURED.get(name, ()):
            raise UnsupportedError(f"pdesc cannot honour {name}={value!r}")
    if options.get("enable_onnx_checker"):
        message = "the model is checked by pdesc's own rules, and not by ONNX's checker"
        warnings.warn(message, ModelWarning, stacklevel=2)
    model = load(model_filename, params=params_filename or None)._native
    floor, half = auto_upgrade_opset, bool(options.get("export_fp16_model"))
    if save_file is None:
        return _onnx.serialize(model, opset_version, is_floor=floor, float16=half)
    _onnx.save(model, save_file, opset_version, is_floor=floor, float16=half, overwrite=True)
    return None
