"""Helpers that need nothing else."""

import importlib
from types import ModuleType

from pdesc._errors import InvalidError


def strtobool(val: str) -> bool:
    """y, yes, t, true, on and 1, or their opposites, in any case."""
    if val.lower() in ("y", "yes", "t", "true", "on", "1"):
        return True
    if val.lower() in ("n", "no", "f", "false", "off", "0"):
        return False
    raise InvalidError(f"{val!r} is neither true nor false")


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """The module, or an ImportError that says what to install."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        top = module_name.partition(".")[0]
        package = {"cv2": "opencv-python", "PIL": "pillow", "yaml": "pyyaml"}.get(top, top)
        advice = f"this needs {module_name}, which cannot be imported; try `pip install {package}`"
        raise ImportError(advice if err_msg is None else err_msg, name=module_name) from error
