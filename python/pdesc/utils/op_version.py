"""How each op last changed, as Paddle 2.6 records it."""

from pdesc._op_version import OpLastCheckpointChecker, OpUpdate, OpUpdateType

__all__ = ["OpLastCheckpointChecker", "OpUpdate", "OpUpdateType"]
