"""Making models."""

from __future__ import annotations

import itertools
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from pdesc import _core, _nest, _recording, _shapes, _unique_name, _walk
from pdesc._aliases import DTypeLike, NestedSequence, NestedStructure
from pdesc._arrays import (
    dtype_name,
    is_literal,
    is_untyped,
    numpy_dtype,
    to_array,
    to_weight,
)
from pdesc._control_flow import build_cond, build_while
from pdesc._decorators import ParamAliasDecorator
from pdesc._descriptors import Op, Program, Var
from pdesc._errors import InvalidError, ModelWarning, WrongTypeError, as_wrong_argument
from pdesc._handle import Home
from pdesc._layers import add_layer, weight_for
from pdesc._model import Model
from pdesc._nest_tf import COMPOSITE
from pdesc._signature import TensorSpec
from pdesc._variable import (
    NestedNumericSequence,
    Numeric,
    ShapeLike,
    TensorLike,
    TensorOrTensors,
    Variable,
    atomic,
)
from pdesc._views import plain
from pdesc.initializer import ParamAttrLike

# A larger constant becomes a weight, so that the program stays small.
_MOST_INLINE = 64
# Elsewhere a number takes the data type of the variable beside it.
_WITH_INDICES = ("gather", "gather_nd", "index_select", "lookup_table", "lookup_table_v2")
# An op takes each of these for the one that it has.
_SYNONYMS = (("axis", "dim", "axes", "dims"), ("keep_dim", "keepdim", "keepdims"))
_INLINE_TYPES = ("float32", "int32", "int64", "bool")


def _path_name(path: tuple[object, ...], kind: str) -> str:
    """`["meta"]["size"]` is "meta.size", and `[0]` is "input.0"."""
    return ".".join(map(str, path if path and isinstance(path[0], str) else (kind, *path)))


class Builder:
    """Makes an inference model, op by op. A mistake raises at the call that made it.

    Given a legacy model, it goes on from that. `seed` is for the parameters that layers make.
    """

    def __init__(self, model: Model | None = None, *, seed: int = 0) -> None:
        self._native = _core.Builder() if model is None else _core.Builder(model._native)
        self._home = Home(self._native.program(), self._native)
        with as_wrong_argument():
            self._random = np.random.default_rng(seed)
        self._lock = threading.RLock()
        self._output_nest: Any = None if model is None else model.signature._output_nest
        self._arguments: list[Any] = self._variables(self._native.inputs())

    def _results(self, descs: Sequence[_core.VarDesc]) -> list[Variable]:
        """Of a call that has just added ops."""
        self._home.rewired()
        return self._variables(descs)

    def _variables(self, descs: Sequence[_core.VarDesc]) -> list[Variable]:
        return [Variable(self, desc) for desc in descs]

    @contextmanager
    def _adding(self) -> Iterator[None]:
        """One thread at a time, since a sub-block stays open while its function runs."""
        with self._lock:
            _recording.will_add_ops(self._home)
            count = len(self._arguments)
            try:
                yield
            except BaseException:
                del self._arguments[count:]
                self._home.rewired()
                raise

    def _tensor(self, value: TensorLike, dtype: str | None = None) -> Variable:
        if isinstance(value, np.generic) and dtype is not None:
            value = value.item()  # `x / np.sqrt(2)` keeps the type of `x`.
        if not isinstance(value, Variable):
            return self.constant(value, dtype if is_untyped(value) else None)
        if value._builder is not self:
            raise InvalidError(f"{value.name!r} belongs to another builder")
        return value

    def _descs(self, values: Sequence[TensorLike], dtype: str | None = None) -> list[_core.VarDesc]:
        return [self._tensor(value, dtype)._desc for value in values]

    @property
    def program(self) -> Program:
        """A read-only view of what has been built, without feed and fetch ops."""
        return Program._at(self._home.program, self._home)

    # Names

    @contextmanager
    def scope(self, name: str) -> Iterator[None]:
        """Starts each name made inside with "NAME/", and records the scope on each op."""
        with self._lock:
            outer = self._native.scope
            self._native.scope = outer + name
            try:
                yield
            finally:
                self._native.scope = outer

    def unique_name(self, key: str) -> str:
        """A name that the program lacks: "fc_0", "fc_1". `unique_name.guard` adds a prefix."""
        return self._native.unique_name(_unique_name.current_prefix() + key)

    def __contains__(self, name: str) -> bool:
        try:
            self._native.find(name)
        except InvalidError:
            return False
        return True

    def __getitem__(self, name: str) -> Variable:
        """By full name. "stem/conv2d_0" is short for "stem/conv2d_0.tmp_0"."""
        return Variable(self, self._native.find(name))

    # Inputs and data

    def _input(self, spec: TensorSpec) -> Variable:
        return Variable(self, self._native.input(spec.name, spec.shape or (), spec.dtype or ""))

    @atomic
    def input(
        self, name: str, shape: Sequence[int | None], dtype: DTypeLike = "float32"
    ) -> Variable:
        """A dimension of None or -1 is any size."""
        self._arguments.append(self._input(TensorSpec(shape, dtype, name)))
        added: Variable = self._arguments[-1]
        return added

    @atomic
    def inputs(self, specs: NestedStructure[TensorSpec | list[Any]]) -> Any:
        """A variable in the place of each spec, named by its path if it has no name.

        A list of sizes is the shape of a float32 input.
        """
        rules = COMPOSITE.stopping_at(_is_shape)
        variables = []
        for place in _walk.leaves(specs, rules):
            spec = TensorSpec(place.value) if _is_shape(place.value) else place.value
            if not isinstance(spec, TensorSpec):
                raise place.misfit("inputs", "is neither a TensorSpec nor a list of sizes")
            name = spec.name or _path_name(place.path, "input")
            variables.append(self._input(TensorSpec(spec.shape, spec.dtype, name)))
        self._arguments.append(_walk.pack(specs, variables, rules))
        return _walk.pack(specs, variables, rules)

    @atomic
    def parameter(self, name: str, data: Any) -> Variable:
        """A weight, from an array or a tensor that speaks DLPack. A list becomes float32."""
        return Variable(self, self._native.parameter(name, to_weight(to_array(data, "float32"))))

    @atomic
    def constant(
        self, value: TensorLike | NestedNumericSequence, dtype: DTypeLike | None = None
    ) -> Variable:
        """Without `dtype`, Python's floats become float32 and its integers int64."""
        array = to_array(value, None if dtype is None else dtype_name(dtype))
        if dtype is not None or (is_untyped(value) and array.dtype == np.float64):
            array = array.astype(numpy_dtype(dtype_name(dtype or "float32")))
        inexact = array.dtype == np.int64 and ((array > 2**53) | (array < -(2**53))).any()
        if not 0 < array.size <= _MOST_INLINE or array.dtype.name not in _INLINE_TYPES or inexact:
            return self.parameter(self.unique_name("constant"), array)
        values = array.ravel().astype(np.float64).tolist()
        return self._results([self._native.constant(array.shape, values, array.dtype.name)])[0]

    @atomic
    def full(self, shape: ShapeLike, value: float, dtype: DTypeLike = "float32") -> Variable:
        """A tensor of one value."""
        _shapes.check_shape(shape)
        if isinstance(shape, Variable):
            known = _shapes.try_get_constant_shape_from_tensor(shape)
            shape = known if known is not None and -1 not in known else shape
        inputs: dict[str, Any] = {}
        attrs: dict[str, Any] = {"value": value, "dtype": dtype_name(dtype)}
        _shapes.get_shape_tensor_inputs(inputs, attrs, shape, "fill_constant")
        return self.op("fill_constant", **inputs, **attrs)

    @atomic
    def arange(
        self, start: Numeric, stop: Numeric, step: Numeric = 1, dtype: DTypeLike = "int64"
    ) -> Variable:
        for bound in (start, stop, step):
            if (
                isinstance(bound, Variable)
                and "float" in bound.dtype
                and "int" in dtype_name(dtype)
            ):
                raise InvalidError(f"{bound!r} would lose its fraction; give a float dtype")
        return self.op(
            "range", *_shapes.get_int_tensor_list([start, stop, step], dtype, builder=self)
        )

    # Ops

    def op(
        self,
        type: str,
        /,
        *operands: TensorLike | TensorOrTensors,
        name: str = "",
        **arguments: Any,
    ) -> Variable:
        """Adds a legacy op, and gives its first result with its shape and data type worked out.

        `operands` are in the order of Paddle's Python function. `arguments` are attributes, and
        further inputs by slot. Those that are shapes or bounds may hold variables. `dim=` and
        `axis=` stand for each other.
        """
        return self.op_results(type, *operands, name=name, **arguments)[0]

    @atomic
    def op_results(
        self,
        type: str,
        /,
        *operands: TensorLike | TensorOrTensors,
        name: str = "",
        **arguments: Any,
    ) -> list[Variable]:
        """The same, giving every result: the parts of a split, or values and then indices."""
        taken = _core.argument_names(type)
        for names in _SYNONYMS:
            if own := [word for word in names if word in taken]:
                others = [word for word in names if word not in taken]
                arguments = ParamAliasDecorator({own[0]: others}).process((), arguments)[1]
        flat = _nest.flatten(operands, is_leaf=is_literal)
        typed = (item for item in flat if isinstance(item, Variable) and item.dtype != "bool")
        dtype = None if type in _WITH_INDICES else next((item.dtype for item in typed), None)
        listed = {
            key: self._argument(key, value) for key, value in arguments.items() if value is not None
        }
        if not name and _unique_name.current_prefix():
            name = f"{self.unique_name(type)}.tmp_0"
        return self._results(self._native.op(type, self._descs(flat, dtype), listed, name))

    def _argument(self, key: str, value: Any) -> tuple[list[Any], bool]:
        value = dtype_name(value) if isinstance(value, np.dtype | type) else plain(value)
        items = []
        for item in _nest.to_sequence(value):
            if not isinstance(item, Variable | str | int | float):
                raise WrongTypeError(f"{key} cannot hold a {type(item).__name__}")
            number = float(item) if isinstance(item, int) else item
            items.append(self._tensor(item)._desc if isinstance(item, Variable) else number)
        return items, _nest.is_sequence(value)

    @atomic
    def append(self, op: Op, *results: Var) -> list[Variable]:
        """Adds an op of any type as it is. `results` declare its outputs."""
        return self._results(self._native.append(op._desc, [var._desc for var in results]))

    # Layers

    @atomic
    def fc(
        self,
        x: Variable,
        size: int,
        *,
        weight: ParamAttrLike = None,
        bias: ParamAttrLike = None,
        act: str | None = None,
    ) -> Variable:
        """`act(x @ w + b)` over the last axis, with the parameters "fc_0.w_0" and "fc_0.b_0"."""
        layer = self.unique_name("fc")
        w = weight_for(self, weight, layer, (*x.shape[-1:], size), x)
        return add_layer(self, layer, "matmul_v2", x, w, -1, bias, act)

    @atomic
    def conv2d(
        self,
        x: Variable,
        filters: int,
        kernel: NestedSequence[int],
        *,
        stride: NestedSequence[int] = 1,
        padding: NestedSequence[int] = 0,
        dilation: NestedSequence[int] = 1,
        groups: int = 1,
        weight: ParamAttrLike = None,
        bias: ParamAttrLike = None,
        act: str | None = None,
    ) -> Variable:
        """Over NCHW. Each size is one number, or a height and a width."""
        size, strides, paddings, dilations = itertools.starmap(
            _shapes.convert_to_list,
            [
                (kernel, 2, "kernel"),
                (stride, 2, "stride"),
                (padding, 2, "padding"),
                (dilation, 2, "dilation"),
            ],
        )
        if x.ndim != 4 or groups < 1:
            raise InvalidError(f"conv2d cannot take {x!r} in {groups} groups")
        layer = self.unique_name("conv2d")
        w = weight_for(self, weight, layer, (filters, x.shape[1] // groups, *size), x)
        attrs = {"strides": strides, "paddings": paddings, "dilations": dilations, "groups": groups}
        return add_layer(self, layer, "conv2d", x, w, 1, bias, act, **attrs)

    # Control flow

    @atomic
    def cond(
        self, condition: Variable, if_true: Callable[[], Any], if_false: Callable[[], Any]
    ) -> Any:
        """What `if_true` or `if_false` returns, as one bool decides at run time.

        Both are called now, and must return the same structure. None may stand in both.
        """
        return build_cond(self, condition, if_true, if_false)

    @atomic
    def while_loop(
        self,
        condition: Callable[..., Variable],
        body: Callable[..., Any],
        state: Sequence[Any],
        shapes: tuple[Any, ...] | None = None,
    ) -> list[Any]:
        """While `condition(*state)` holds, `state = body(*state)`. Gives the last state.

        The state keeps its shapes. To let a size change, give `shapes`: tuples and dicts as in the
        state, with a list of sizes for each tensor and -1 for those that change.
        """
        return build_while(self, condition, body, state, shapes)

    # The result

    @atomic
    def finish(self, outputs: NestedStructure[Variable] | None = None) -> Model:
        """The model so far. Outputs in a dict are named by their paths. Building can go on.

        Without `outputs`, it has those of the last call, or of the model that was built on.
        """
        if outputs is not None:
            places = _walk.leaves(outputs, COMPOSITE)
            for place in places:
                if not isinstance(place.value, Variable):
                    raise place.misfit(
                        "outputs", f"is a {type(place.value).__name__}, not a variable"
                    )
            self._native.clear_outputs()
            for place in places:
                self._output(place)
            self._output_nest = _walk.pack(outputs, range(len(places)), COMPOSITE)
        model = Model._of(self._native.finish())
        nest = self._arguments[0] if len(self._arguments) == 1 else tuple(self._arguments)
        model.signature = replace(model.signature.nested(nest), _output_nest=self._output_nest)
        return model

    def _output(self, place: _walk.Place) -> None:
        value = self._tensor(place.value)
        name = (
            _path_name(place.path, "output")
            if any(isinstance(key, str) for key in place.path)
            else ""
        )
        earlier = self.program.block().vars.get(name)
        if earlier is not None and name != value.name:
            copies = [op.input_names for op in earlier.writers if op.type == "assign"]
            if copies == [[value.name]]:  # An earlier `finish` made it.
                value = Variable(self, earlier._desc)
            else:
                name = self.unique_name(name)
                message = f"{place.name('outputs')} is called {name!r}, since its own name is taken"
                warnings.warn(message, ModelWarning, stacklevel=5)
        self._native.output(value._desc, name)
        self._home.rewired()

    def __repr__(self) -> str:
        return f"<Builder: {len(self.program.ops)} ops>"


def _is_shape(value: object) -> bool:
    return isinstance(value, list) and all(
        item is None or isinstance(item, int | np.integer) for item in value
    )
