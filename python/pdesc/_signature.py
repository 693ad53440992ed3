"""A model's inputs and outputs, and how nested values map onto them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pdesc import _walk
from pdesc._aliases import Array, DTypeLike, NestedStructure
from pdesc._arrays import dtype_name, is_literal, to_array, to_dims
from pdesc._errors import StructureError
from pdesc._nest_tf import COMPOSITE, is_mapping, is_nested_or_composite
from pdesc._shapes import is_same_shape


@dataclass(frozen=True, init=False)
class TensorSpec:
    """An input or an output. One that is not a tensor has no shape and no data type."""

    shape: tuple[int, ...] | None
    dtype: str | None
    name: str

    def __init__(
        self,
        shape: Sequence[int | None] | Array | None,
        dtype: DTypeLike | None = "float32",
        name: str = "",
    ) -> None:
        """A dimension of None or -1 is any size."""
        dims = None if shape is None else to_dims(shape)
        vars(self).update(shape=dims, dtype=None if dtype is None else dtype_name(dtype), name=name)

    def __str__(self) -> str:
        return self.name if self.shape is None else f"{self.name}: {self.dtype} {list(self.shape)}"


def _numbered(template: Any, specs: Sequence[TensorSpec], side: str) -> Any:
    """`template` with a position at each leaf: that of the name there, or else the next."""
    places = _walk.leaves(template, COMPOSITE)
    if len(places) != len(specs):
        raise StructureError(f"the model has {len(specs)} {side}, not {len(places)}")
    names = [spec.name for spec in specs]
    given = [place.value for place in places]
    if not any(isinstance(leaf, str) for leaf in given):
        return _walk.pack(template, range(len(specs)), COMPOSITE)
    for place in places:
        if not isinstance(place.value, str) or place.value not in names:
            raise place.misfit(side, f"is not one of {names}")
        if given.count(place.value) > 1:
            raise place.misfit(side, f"repeats {place.value!r}")
    return _walk.pack(template, map(names.index, given), COMPOSITE)


def _feed(place: _walk.Place, spec: TensorSpec) -> Array:
    try:
        array = to_array(place.twin, spec.dtype)
    except (TypeError, ValueError) as error:
        raise place.misfit("inputs", f"is no tensor for {spec}: {error}") from error
    if spec.shape is not None and (
        array.dtype.name != spec.dtype or not is_same_shape(array.shape, spec.shape)
    ):
        raise place.misfit("inputs", f"is {array.dtype} {list(array.shape)}, but feeds {spec}")
    return array


def _require_same_keys(place: _walk.Place) -> None:
    wanted, given = place.value, place.twin
    if not is_nested_or_composite(given) or is_mapping(wanted) != is_mapping(given):
        raise place.misfit("inputs", f"is a {type(given).__name__}, not a {type(wanted).__name__}")
    keys, others = (list(COMPOSITE.children(side)) for side in (wanted, given))
    if not is_mapping(wanted):  # Tuples, lists and records stand for each other, by position.
        extra = range(len(keys), len(others))
        others = [*keys[: len(others)], *extra]
    for listed, known, fault in ((keys, others, "is missing"), (others, keys, "is not expected")):
        for key in listed:
            if key not in known:
                raise replace(place, path=(*place.path, key)).misfit("inputs", fault)


@dataclass(frozen=True)
class Signature:
    """The inputs and the outputs, in the order in which a runtime has them."""

    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    # Structures of positions in the two. No file has a place for them.
    _input_nest: Any = field(default=None, repr=False, compare=False)
    _output_nest: Any = field(default=None, repr=False, compare=False)

    @classmethod
    def _of(cls, sides: Sequence[Sequence[tuple[str, Any, Any]]]) -> Signature:
        return cls(
            *(
                tuple(TensorSpec(shape, dtype, name) for name, dtype, shape in side)
                for side in sides
            )
        )

    def nested(self, inputs: Any = None, outputs: Any = None) -> Signature:
        """This signature with the structures that the exported function took and returned.

        Leaves that are names say which tensor stands where. Other leaves are taken in order, with
        dicts by sorted key, as Paddle exports them.
        """
        return replace(
            self,
            _input_nest=self._input_nest
            if inputs is None
            else _numbered(inputs, self.inputs, "inputs"),
            _output_nest=self._output_nest
            if outputs is None
            else _numbered(outputs, self.outputs, "outputs"),
        )

    def bind(self, argument: NestedStructure[Any]) -> dict[str, Array]:
        """The feed for each input. Raises `StructureError` at the first place that does not fit.

        Without a structure of its own, it takes a dict by input name, or the inputs in order.
        """
        names = [spec.name for spec in self.inputs]
        template = self._input_nest
        by_name = isinstance(argument, Mapping) and (
            any(key in names for key in argument)
            if template is None
            else not is_mapping(template) and set(argument) == set(names)
        )
        if by_name:
            template = {name: position for position, name in enumerate(names)}
        elif template is None:
            rules = COMPOSITE.stopping_at(is_literal)
            count = len(_walk.leaves(argument, rules))
            if count != len(names):
                raise StructureError(f"inputs has {count} tensors, but the model takes {names}")
            template = _walk.pack(argument, range(count), rules)
        feeds: dict[int, Array] = {}

        def visit(place: _walk.Place) -> bool:
            if is_nested_or_composite(place.value):
                _require_same_keys(place)
                return True
            feeds[place.value] = _feed(place, self.inputs[place.value])
            return False

        _walk.in_step(template, argument, COMPOSITE, visit)
        return {name: feeds[position] for position, name in enumerate(names)}

    def regroup(self, fetches: Sequence[Any] | Mapping[str, Any]) -> Any:
        """What a runtime fetched, in order or by name, as the structure; or else as a dict."""
        names = [spec.name for spec in self.outputs]
        if isinstance(fetches, Mapping):
            for name in names:
                if name not in fetches:
                    raise StructureError(f"fetches[{name!r}] is missing", (name,))
            fetches = [fetches[name] for name in names]
        if len(fetches) != len(names):
            raise StructureError(f"there are {len(fetches)} fetches for the outputs {names}")
        if self._output_nest is None:
            return dict(zip(names, fetches, strict=True))
        positions = [place.value for place in _walk.leaves(self._output_nest, COMPOSITE)]
        return _walk.pack(self._output_nest, (fetches[at] for at in positions), COMPOSITE)

    def _nested_as(self, old: Signature, renames: Mapping[str, str]) -> Signature:
        """With the structures of `old`, on each side that an edit left the same."""

        def kept(nest: Any, before: Sequence[TensorSpec], after: Sequence[TensorSpec]) -> Any:
            names = [renames.get(spec.name, spec.name) for spec in before]
            return nest if names == [spec.name for spec in after] else None

        return replace(
            self,
            _input_nest=kept(old._input_nest, old.inputs, self.inputs),
            _output_nest=kept(old._output_nest, old.outputs, self.outputs),
        )

    def __str__(self) -> str:
        return " -> ".join(f"({', '.join(map(str, side))})" for side in (self.inputs, self.outputs))
