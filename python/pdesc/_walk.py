"""The one walk over nested structures. optree does it; `Rules` say what a container is."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, MappingView, Sequence
from dataclasses import dataclass, replace
from typing import Any

import optree

from pdesc._errors import StructureError, WrongTypeError

Predicate = Callable[[Any], bool]


@dataclass(frozen=True)
class Composite:
    split: Callable[[Any], tuple[Sequence[Any], Any]]
    join: Callable[[Any, Sequence[Any]], Any]


composites: dict[type, Composite] = {}


def composite_of(value: object) -> Composite | None:
    return next((composites[kind] for kind in type(value).__mro__ if kind in composites), None)


def is_namedtuple(value: object, strict: bool = False) -> bool:
    """A tuple whose `_fields` are strings. With `strict`, `tuple` must be its direct base."""
    fields = getattr(value, "_fields", None)
    return (
        isinstance(value, tuple)
        and (not strict or type(value).__base__ is tuple)
        and isinstance(fields, Sequence)
        and all(isinstance(field, str) for field in fields)
    )


def is_attrs(value: object) -> bool:
    """An instance of a class that attrs made."""
    return hasattr(type(value), "__attrs_attrs__")


@dataclass(frozen=True)
class Rules:
    holds_others: Predicate
    opens_composites: bool = False
    is_leaf: Predicate | None = None

    def stopping_at(self, is_leaf: Predicate | None) -> Rules:
        return replace(self, is_leaf=is_leaf)

    def _composite(self, value: object) -> Composite | None:
        return composite_of(value) if self.opens_composites else None

    def is_container(self, value: object) -> bool:
        if self.is_leaf is not None and self.is_leaf(value):
            return False
        return self._composite(value) is not None or self.holds_others(value)

    def children(self, value: Any) -> dict[Any, Any]:
        """By key, in the order of flattening."""
        if composite := self._composite(value):
            return dict(enumerate(composite.split(value)[0]))
        if isinstance(value, Mapping):
            try:
                keys = sorted(value)
            except TypeError as error:
                raise WrongTypeError(f"the keys of a dict must be sortable: {error}") from None
            return {key: value[key] for key in keys}
        if is_attrs(value) and not isinstance(value, Sequence):
            return {field.name: getattr(value, field.name) for field in value.__attrs_attrs__}
        named = is_namedtuple(value) and len(set(value._fields)) == len(value)
        return dict(zip(value._fields, value, strict=True) if named else enumerate(value))

    def rebuilt(self, value: Any, items: Iterable[Any]) -> Any:
        """A container like `value`, with these children."""
        children = dict(zip(self.children(value), items, strict=True))
        listed = list(children.values())
        kind: Any = type(value)
        if composite := self._composite(value):
            return composite.join(composite.split(value)[1], listed)
        if isinstance(value, Mapping):
            ordered = {key: children[key] for key in value}
            return (
                kind(value.default_factory, ordered)
                if isinstance(value, defaultdict)
                else kind(ordered)
            )
        if is_attrs(value) and not isinstance(value, Sequence):
            # Not through its constructor, whose validators expect the leaves that it had.
            record = copy.copy(value)
            for name, child in children.items():
                object.__setattr__(record, name, child)
            return record
        if isinstance(value, MappingView):
            return listed
        return kind(*listed) if is_namedtuple(value) else kind(listed)


@dataclass(frozen=True, eq=False)
class Place:
    """One position in a structure. `twin` is what a second structure has there."""

    rules: Rules
    path: tuple[Any, ...]
    value: Any
    twin: Any = None
    paired: bool = False

    def name(self, root: str) -> str:
        return root + "".join(f"[{key!r}]" for key in self.path)

    def misfit(self, root: str, fault: str) -> StructureError:
        return StructureError(f"{self.name(root)} {fault}", self.path)

    def _open(self) -> tuple[list[Place], Place]:
        children = self.rules.children(self.value)
        twins = self.rules.children(self.twin).values() if self.paired else [None] * len(children)
        return [
            Place(self.rules, (*self.path, key), child, twin, self.paired)
            for (key, child), twin in zip(children.items(), twins, strict=True)
        ], self

    def _close(self, children: Iterable[Any]) -> Any:
        return self.rules.rebuilt(self.value, children)


optree.register_pytree_node(Place, Place._open, Place._close, namespace="pdesc")  # type: ignore[arg-type]


def _flatten(root: Any, descend: Predicate) -> tuple[list[Place], optree.PyTreeSpec]:
    return optree.tree_flatten(root, lambda place: not descend(place), namespace="pdesc")


def _outline(nest: Any, rules: Rules) -> tuple[list[Place], optree.PyTreeSpec]:
    return _flatten(Place(rules, (), nest), lambda place: rules.is_container(place.value))


def leaves(nest: Any, rules: Rules) -> list[Place]:
    """Depth first, left to right."""
    return _outline(nest, rules)[0]


def pack(nest: Any, items: Iterable[Any], rules: Rules) -> Any:
    """A structure like `nest`, with these leaves."""
    places, outline = _outline(nest, rules)
    listed = list(items)
    if len(listed) != len(places):
        raise StructureError(f"the structure has {len(places)} leaves, not {len(listed)}")
    return outline.unflatten(listed)


def in_step(nest: Any, other: Any, rules: Rules, visit: Callable[[Place], bool]) -> None:
    """Walks both. `visit` says whether to go into a place, having seen that they match there."""
    _flatten(Place(rules, (), nest, other, paired=True), visit)


def require_same(
    nest: Any,
    other: Any,
    rules: Rules,
    same_type: Callable[[Any, Any], bool] | None,
    skip_if: Predicate | None = None,
    name: str = "structure",
) -> None:
    """Keys are compared only along with types."""

    def visit(place: Place) -> bool:
        a, b = place.value, place.twin
        if skip_if is not None and (skip_if(a) or skip_if(b)):
            return False
        kinds = f"is a {type(a).__name__} in one and a {type(b).__name__} in the other"
        if rules.is_container(a) != rules.is_container(b):
            raise place.misfit(name, kinds)
        if not rules.is_container(a):
            return False
        if same_type is not None and not same_type(a, b):
            raise WrongTypeError(f"{place.name(name)} {kinds}")
        if same_type is not None and isinstance(a, Mapping) and set(a) != set(b):
            raise place.misfit(name, f"has the keys {list(a)} in one and {list(b)} in the other")
        counts = [len(rules.children(side)) for side in (a, b)]
        if counts[0] != counts[1]:
            raise place.misfit(name, f"has {counts[0]} items in one and {counts[1]} in the other")
        first, second = rules._composite(a), rules._composite(b)
        if first and second and first.split(a)[1] != second.split(b)[1]:
            raise place.misfit(name, "is not the same kind of composite in both")
        return True

    in_step(nest, other, rules, visit)
