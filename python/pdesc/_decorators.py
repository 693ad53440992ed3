"""Decorators that let a function take other names and forms for its arguments."""

import functools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from pdesc._errors import InvalidError, UnsupportedError, WrongTypeError

_R = TypeVar("_R")
_Call: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


class DecoratorBase:
    """Override `process`, which gets the arguments of each call and gives those to pass on."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs

    def __call__(self, func: Callable[..., _R]) -> Callable[..., _R]:
        @functools.wraps(func)
        def call(*given: Any, **named: Any) -> _R:
            given, named = self.process(given, named)
            return func(*given, **named)

        return call

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        raise UnsupportedError(f"{type(self).__name__} has no process")


class ParamAliasDecorator(DecoratorBase):
    """`{"axis": ["dim"]}` takes `dim=` for `axis=`. Giving both is a ValueError."""

    _if_both: type[Exception] = InvalidError

    def __init__(self, alias_mapping: Mapping[str, Iterable[str]]) -> None:
        super().__init__()
        if not isinstance(alias_mapping, Mapping) or any(
            isinstance(aliases, str) for aliases in alias_mapping.values()
        ):
            raise WrongTypeError("expected a dict from each name to a list of its aliases")
        self._names = {alias: name for name, aliases in alias_mapping.items() for alias in aliases}

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        renamed: dict[str, Any] = {}
        for key, value in kwargs.items():
            name = self._names.get(key, key)
            if name in renamed:
                given = [other for other in kwargs if self._names.get(other, other) == name]
                raise self._if_both(f"{given[0]!r} and {given[1]!r} mean the same; give one")
            renamed[name] = value
        return args, renamed


class SetDefaultParaAliasDecorator(ParamAliasDecorator):
    """A call that uses an alias also gets these defaults, with a warning."""

    def __init__(
        self, alias_mapping: Mapping[str, Iterable[str]], default_params: Mapping[str, Any]
    ) -> None:
        super().__init__(alias_mapping)
        self._defaults = dict(default_params)

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        args, renamed = super().process(args, kwargs)
        if not self._defaults or renamed.keys() == kwargs.keys():
            return args, renamed
        warnings.warn(f"with an alias, the defaults are {self._defaults}", stacklevel=3)
        return args, self._defaults | renamed


class _Aliases(SetDefaultParaAliasDecorator):
    _if_both = WrongTypeError

    def __init__(self, *lists: Sequence[str], defaults: Mapping[str, Any] | None = None) -> None:
        super().__init__({names[0]: names[1:] for names in lists}, defaults or {})


def param_one_alias(alias_list: Sequence[str]) -> DecoratorBase:
    """`["axis", "dim"]`. Giving both is a TypeError."""
    return _Aliases(alias_list)


def param_two_alias(alias_list1: Sequence[str], alias_list2: Sequence[str]) -> DecoratorBase:
    return _Aliases(alias_list1, alias_list2)


def param_two_alias_one_default(
    alias_list1: Sequence[str], alias_list2: Sequence[str], default_param: Sequence[Any]
) -> DecoratorBase:
    """`default_param` is a name and its value, for a call that uses an alias."""
    return _Aliases(alias_list1, alias_list2, defaults={default_param[0]: default_param[1]})


class VariableArgsDecorator(DecoratorBase):
    """For a method: `x.f(1, 2)` is `x.f(VAR=[1, 2])`."""

    def __init__(self, var: str) -> None:
        super().__init__()
        if not isinstance(var, str):
            raise WrongTypeError("expected the name of an argument")
        self._name = var

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        return _gathered(args, kwargs, 1, self._name)


def _gathered(args: tuple[Any, ...], kwargs: dict[str, Any], first: int, name: str) -> _Call:
    if len(args) <= first or not isinstance(args[first], int):
        return args, kwargs
    if name in kwargs:
        raise WrongTypeError(f"{name!r} is given twice")
    return args[:first], {**kwargs, name: list(args[first:])}


class _SizeArgs(_Aliases):
    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        args, kwargs = _gathered(*super().process(args, kwargs), 0, "shape")
        is_one_size = isinstance(kwargs.get("shape"), int)
        return args, {**kwargs, "shape": [kwargs["shape"]]} if is_one_size else kwargs


def size_args_decorator(func: Callable[..., _R]) -> Callable[..., _R]:
    """`f(1, 2)` and `f(size=[1, 2])` are `f(shape=[1, 2])`."""
    return _SizeArgs(["shape", "size"])(func)


class ForbidKeywordsDecorator(DecoratorBase):
    """These keywords are a TypeError, which points to the function that takes them."""

    def __init__(
        self, illegal_keys: Iterable[str], func_name: str, correct_name: str, url_suffix: str = ""
    ) -> None:
        super().__init__()
        self._forbidden, self._own, self._other = set(illegal_keys), func_name, correct_name

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        if found := sorted(self._forbidden & kwargs.keys()):
            listed = ", ".join(map(repr, found))
            raise WrongTypeError(
                f"{self._own}() does not take {listed}; did you mean {self._other}()?"
            )
        return args, kwargs
