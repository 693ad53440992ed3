"""How a layer's parameters are named, and what they start as."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from pdesc._aliases import Initializer
from pdesc._errors import WrongTypeError

__all__ = ["ParamAttr", "constant", "normal", "uniform", "xavier"]


@dataclass(frozen=True)
class ParamAttr:
    """The options of one parameter. What is None is left to the layer."""

    name: str | None = None
    initializer: Initializer | None = None

    @staticmethod
    def of(value: ParamAttrLike) -> ParamAttr | None:
        """A string is a name, True and None are the defaults, and False is no parameter."""
        if value is False or isinstance(value, ParamAttr):
            return value or None
        if value is None or value is True:
            return ParamAttr()
        if isinstance(value, str):
            return ParamAttr(name=value)
        if callable(value):
            return ParamAttr(initializer=value)
        raise WrongTypeError(f"a parameter's options cannot be a {type(value).__name__}")


ParamAttrLike: TypeAlias = ParamAttr | Initializer | str | bool | None


def constant(value: npt.ArrayLike = 0.0) -> Initializer:
    """A number, or an array that broadcasts to the parameter's shape."""
    return lambda shape, _: np.broadcast_to(value, shape)


def normal(mean: float = 0.0, std: float = 1.0) -> Initializer:
    return lambda shape, random: random.normal(mean, std, shape)


def uniform(low: float = -1.0, high: float = 1.0) -> Initializer:
    return lambda shape, random: random.uniform(low, high, shape)


def xavier() -> Initializer:
    """Uniform, within Glorot's bound for the first two dimensions."""

    def initialize(shape: tuple[int, ...], random: np.random.Generator) -> npt.ArrayLike:
        bound = math.sqrt(6 / max(sum(shape[:2]) * math.prod(shape[2:]), 1))
        return random.uniform(-bound, bound, shape)

    return initialize
