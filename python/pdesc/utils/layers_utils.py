"""Structures and shapes, under the name of the module that has them in Paddle."""

from pdesc._nest import (
    assert_same_structure,
    copy_mutable_vars,
    flatten,
    hold_mutable_vars,
    is_sequence,
    map_structure,
    pack_sequence_as,
    padding_to_same_structure,
    to_sequence,
)
from pdesc._shapes import (
    NotSupportedTensorArgumentError,
    check_shape,
    convert_shape_to_list,
    convert_to_list,
    get_inputs_outputs_in_block,
    get_int_tensor_list,
    get_shape_tensor_inputs,
    is_same_shape,
    try_get_constant_shape_from_tensor,
)

__all__ = [
    "NotSupportedTensorArgumentError",
    "assert_same_structure",
    "check_shape",
    "convert_shape_to_list",
    "convert_to_list",
    "copy_mutable_vars",
    "flatten",
    "get_inputs_outputs_in_block",
    "get_int_tensor_list",
    "get_shape_tensor_inputs",
    "hold_mutable_vars",
    "is_same_shape",
    "is_sequence",
    "map_structure",
    "pack_sequence_as",
    "padding_to_same_structure",
    "to_sequence",
    "try_get_constant_shape_from_tensor",
]
