"""Decorators that let a function take other names and forms for its arguments."""

from pdesc._decorators import (
    DecoratorBase,
    ForbidKeywordsDecorator,
    ParamAliasDecorator,
    SetDefaultParaAliasDecorator,
    VariableArgsDecorator,
    param_one_alias,
    param_two_alias,
    param_two_alias_one_default,
    size_args_decorator,
)

__all__ = [
    "DecoratorBase",
    "ForbidKeywordsDecorator",
    "ParamAliasDecorator",
    "SetDefaultParaAliasDecorator",
    "VariableArgsDecorator",
    "param_one_alias",
    "param_two_alias",
    "param_two_alias_one_default",
    "size_args_decorator",
]
