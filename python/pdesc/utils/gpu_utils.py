"""Reading Paddle's [TensorDebug] print-outs into arrays."""

from pdesc._tensor_debug import parse_tensor, parse_tensors

__all__ = ["parse_tensor", "parse_tensors"]

_parse_tensor_from_gpu_print = parse_tensor  # Paddle's name for it.
