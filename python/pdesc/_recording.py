"""Tells the capture guards of each program that is about to gain ops."""

from collections.abc import Callable
from contextvars import ContextVar

from pdesc._handle import Home

listeners: ContextVar[tuple[Callable[[Home], None], ...]] = ContextVar("listeners", default=())


def will_add_ops(home: Home) -> None:
    for listen in listeners.get():
        listen(home)
