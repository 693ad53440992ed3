"""Stand-ins for other tools, for the scripts that call them."""

from pdesc.compat import paddle2onnx

__all__ = ["paddle2onnx"]
