"""TensorFlow's tests of what a leaf is, for pdesc's classes."""

from pdesc import _walk
from pdesc._nest_tf import COMPOSITE, is_composite
from pdesc._signature import TensorSpec
from pdesc._variable import Variable


def is_tensor(value: object) -> bool:
    """A builder's `Variable`. An array is only what a tensor can be made from."""
    return isinstance(value, Variable)


def is_variable(value: object) -> bool:
    """A tensor that is stored with the model: a parameter."""
    return isinstance(value, Variable) and value.var.persistable


def is_type_spec(value: object) -> bool:
    """A composite whose parts are all `TensorSpec`s. As in TensorFlow, one of those is not."""
    leaves = _walk.leaves(value, COMPOSITE) if is_composite(value) else []
    return bool(leaves) and all(isinstance(leaf.value, TensorSpec) for leaf in leaves)
