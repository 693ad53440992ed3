"""What `pdesc.utils.op_version` offers, and the descriptors use."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import ClassVar

from pdesc import _core


class OpUpdateType(enum.IntEnum):
    """Paddle's names and numbers. From 100 up, a change is incompatible."""

    kInvalid = 0
    kModifyAttr = 1
    kNewAttr = 2
    kNewInput = 3
    kNewOutput = 4
    kBugfixWithBehaviorChanged = 5
    kDeleteAttr = 100
    kModifyInput = 101
    kModifyOutput = 102
    kDeleteInput = 103
    kDeleteOutput = 104


@dataclass(frozen=True)
class OpUpdate:
    """One change. It has methods for fields, as Paddle's has."""

    _type: OpUpdateType
    _name: str

    def type(self) -> OpUpdateType:
        return self._type

    def name(self) -> str:
        """Of the attribute or the slot; empty for a bug fix."""
        return self._name

    def __repr__(self) -> str:
        return f"<OpUpdate {self._type.name} {self._name!r}>"


class OpLastCheckpointChecker:
    """There is only one."""

    _only: ClassVar[OpLastCheckpointChecker | None] = None

    def __new__(cls) -> OpLastCheckpointChecker:
        cls._only = cls._only or super().__new__(cls)
        return cls._only

    def filter_updates(
        self, op_name: str, type: OpUpdateType = OpUpdateType.kInvalid, key: str = ""
    ) -> list[OpUpdate]:
        """The changes of the op's last checkpoint. kInvalid and an empty key match any."""
        return [
            OpUpdate(OpUpdateType(kind), name)
            for kind, name in _core.last_updates(op_name)
            if int(type) in (OpUpdateType.kInvalid, kind) and key in ("", name)
        ]
