"""What has no namesake in Paddle, or differs from it on purpose. See tests/interop for the rest."""

import collections
import threading
import types

import attrs
import pytest

import pdesc
from pdesc import utils

Pair = collections.namedtuple("Pair", "left right")
Record = attrs.make_class("Record", ["b", "a"])


class Child(Pair):
    pass


class Tagged:
    def __init__(self, tag, parts):
        self.tag, self.parts = tag, parts


utils.register_composite(Tagged, lambda value: (value.parts, value.tag), Tagged)


@pytest.mark.parametrize(
    ("value", "holds"),
    [
        ({}, "nested nested_or_composite nested_for_data mapping mutable_mapping sequence"),
        (types.MappingProxyType({}), "nested nested_or_composite nested_for_data mapping"),
        ({}.items(), "nested nested_or_composite nested_for_data mapping_view"),
        ([], "nested nested_or_composite data_leaf sequence"),
        (Pair(1, 2), "nested nested_or_composite nested_for_data namedtuple sequence"),
        (Record(1, 2), "nested nested_or_composite nested_for_data attrs"),
        (Tagged(0, []), "nested_or_composite composite"),
        (b"ab", "sequence"),
        ("ab", ""),
        ({1}, ""),
        (None, ""),
        (Record, ""),
    ],
)
def test_predicates(value, holds):
    names = [name for name in utils.__all__ if name.startswith("is_") and name != "is_same_shape"]
    assert {name[3:] for name in names if getattr(utils, name)(value)} == set(holds.split())


def test_named_tuples():
    assert utils.is_namedtuple(Child(1, 2)) and not utils.is_namedtuple(Child(1, 2), strict=True)
    twin = collections.namedtuple("Pair", "left right")(0, 0)
    assert utils.same_namedtuples(Pair(1, 2), twin) and not utils.same_namedtuples(
        Child(1, 2), twin
    )
    utils.assert_same_nested([Pair(1, 2), {"a": 1}], [twin, collections.OrderedDict(a=2)])
    with pytest.raises(RuntimeError):
        utils.same_namedtuples(twin, (0, 0))


def test_tensorflows_forms():
    tagged = Tagged("t", [5])
    nest = {"b": (Record(1, [2, 3]), b"ab"), "a": tagged}
    assert utils.flatten_nested(nest) == [tagged, 1, 2, 3, b"ab"]
    assert utils.flatten_nested(nest, expand_composites=True) == [5, 1, 2, 3, b"ab"]
    assert utils.flatten_for_data(nest) == [tagged, 1, [2, 3], b"ab"]
    assert utils.flatten([[1], (2, 3)], is_leaf=lambda part: isinstance(part, tuple)) == [1, (2, 3)]
    packed = utils.pack_nested_as(nest, range(5), expand_composites=True)
    assert (packed["b"], vars(packed["a"])) == ((Record(1, [2, 3]), 4), {"tag": "t", "parts": [0]})
    utils.assert_same_structure_for_data(([1], 2), (1, [2, 3]))
    with pytest.raises(ValueError, match=r"structure\[0\] is not the same kind"):
        utils.assert_same_nested([tagged], [Tagged("u", [5])], expand_composites=True)
    with pytest.raises(TypeError, match="registered already"):
        utils.register_composite(Tagged, None, None)


def test_deliberate_differences():
    with pytest.raises(ValueError, match=r"\[1, 2\] leaves"):
        utils.map_structure(max, [1], [1, 2])
    with pytest.raises(ValueError):
        utils.map_structure(max)
    assert utils.copy_mutable_vars(collections.defaultdict(list, a=1))["new"] == []

    @utils.deprecated(update_to="mine.new")
    def old():
        """Does."""

    assert 'use "mine.new" instead' in old.__doc__
    seen = []
    with utils.unique_name.guard("A"):
        thread = threading.Thread(target=lambda: seen.append(utils.unique_name.generate("other")))
        thread.start()
        thread.join()
    assert seen == ["other_0"]


def test_a_structure_that_holds_itself_is_an_error():
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        utils.flatten(loop)


def test_versions():
    utils.require_version(pdesc.__version__, pdesc.__version__)
    with pytest.raises(pdesc.VersionError, match=r"pdesc is .* must be 99 or later"):
        utils.require_version("99")
    with pytest.warns(UserWarning, match="does not show"):
        utils.require_version("99", model=pdesc.Model(pdesc.Program()))


def test_run_check_can_fail(monkeypatch, capsys):
    utils.run_check()
    assert "works" in capsys.readouterr().out
    load = pdesc.load
    monkeypatch.setattr(utils._run_check, "load", lambda path: load(path).rename({"x": "other"}))
    with pytest.raises(pdesc.Error, match="came back changed"):
        utils.run_check()


def test_unreached():
    with pytest.raises(RuntimeError):
        pdesc.typing.unreached()
