"""Finds the attributes that a runtime needs although Paddle has a default for them."""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

import pdesc
from sweep import cases, judge
from sweep.tool import entries
from targets import regenerate

FORMS, TRIES = 24, 3  # For each op, and for each of its attributes.


def _fails_without(attribute, op_type, path, case, target):
    model = pdesc.load(path)
    with model.edit() as program:
        for op in program.block(0):
            if op.type == op_type and attribute in op.attrs:
                del op.attrs[attribute]
    model.save(path.parent / "without/model.pdmodel", overwrite=True)
    return judge.run_in(target, path.parent / "without/model.pdmodel", case)[0]


def needed(op_type, target):
    usual = {
        param["name"]: [param["type"], param["default"]]
        for param in entries()[op_type]["params"]
        if param["in_legacy"] and param["default"] is not None
    }
    tries, found = Counter(), {}
    for turn in range(FORMS if usual and op_type not in cases.NOT_DRAWN else 0):
        with tempfile.TemporaryDirectory() as scratch:
            case = judge.with_truth(f"form/{op_type}/{turn}/0", Path(scratch))
            try:
                path = case and judge.converted(case, target, Path(scratch))[0]
            except pdesc.UnsupportedError:
                continue
            uses = (
                [op for op in pdesc.load(path).program.block(0) if op.type == op_type]
                if path
                else []
            )
            for name, (kind, value) in usual.items() if uses else ():
                is_usual = all(op.attrs.get(name) == pytest.approx(value) for op in uses)
                if (
                    name in found
                    or tries[name] == TRIES
                    or not is_usual
                    or judge.run_in(target, path, case)[0]
                ):
                    continue
                tries[name] += 1
                if _fails_without(name, op_type, path, case, target):
                    found[name] = [kind, bool(value) if kind == "BOOLEAN" else value]
    return found


def regenerate_for(pool, targets, op_types):
    """Paddle fills its own in, but its passes do not. What a target's file lists already stays."""
    for target in (name for name in targets if name not in ("paddle-2.6", "paddle-3.0", "onnx")):
        facts = regenerate.load(f"targets/{target}")
        each = pool.map(partial(needed, target=target), op_types)
        for op_type, found in zip(op_types, each, strict=True):
            if found:
                facts.setdefault("defaults", {}).setdefault(op_type, {}).update(found)
        regenerate.save(f"targets/{target}", facts)
