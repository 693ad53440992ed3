"""Runs inside Paddle 3: each utility beside its namesake, on generated input."""

import collections
import warnings

import numpy as np
import paddle
from hypothesis import given, settings
from hypothesis import strategies as st
from paddle.utils import environments, layers_utils

import pdesc
from pdesc import utils

settings.register_profile("here", max_examples=400, derandomize=True, database=None, deadline=None)
settings.load_profile("here")

Pair = collections.namedtuple("Pair", "left right")


class Row(list):
    pass


def containers(items):
    lists, dicts = st.lists(items, max_size=3), st.dictionaries(st.sampled_from("cab"), items)
    return st.one_of(
        lists,
        lists.map(tuple),
        lists.map(Row),
        lists.map(collections.deque),
        dicts,
        dicts.map(collections.OrderedDict),
        st.builds(Pair, items, items),
        st.dictionaries(st.sampled_from([1, "a"]), items),
    )


LEAVES = st.sampled_from([None, 0, 1.5, "", "text", frozenset([1]), collections.UserDict(a=1)])
NESTS = st.recursive(LEAVES | st.sampled_from([b"ab", range(2)]), containers, max_leaves=6)
SIZES = st.sampled_from([-1, 0, 1, 3, 2.5, -2.5, True, "3", "x", None])
SHAPES = st.lists(SIZES, max_size=3) | st.tuples(SIZES) | SIZES


def outcome(function, *arguments):
    """The repr of the result, which shows types and orders too, or the kind of exception."""
    try:
        return repr(function(*arguments))
    except Exception as error:
        return next(
            k
            for k in (TypeError, ValueError, RuntimeError, ImportError, AssertionError, Exception)
            if isinstance(error, k)
        )


def same(name, *arguments, theirs=layers_utils):
    found, wanted = (outcome(getattr(side, name), *arguments) for side in (utils, theirs))
    assert found == wanted, f"{name}{arguments}: {found}, not {wanted}"


def has_order(nest):
    return outcome(layers_utils.flatten, nest) is not TypeError


@given(NESTS)
def one_structure(nest):
    for name in ("flatten", "is_sequence", "to_sequence", "copy_mutable_vars", "hold_mutable_vars"):
        same(name, nest)


@given(NESTS, st.integers(-1, 1), LEAVES)
def packing(nest, surplus, leaf):
    same("pack_sequence_as", nest, leaf)
    if has_order(nest):
        same("pack_sequence_as", nest, list(range(len(utils.flatten(nest)) + surplus)))


@given(NESTS.filter(has_order), NESTS.filter(has_order), st.booleans(), st.booleans(), st.data())
def two_structures(a, b, check_types, skips, data):
    # Unrelated structures seldom match, so the second is often the first with one part changed.
    if data.draw(st.booleans()):
        a, b = [a, data.draw(NESTS.filter(has_order))], [a, b]
    same("assert_same_structure", a, b, check_types, (lambda part: part is None) if skips else None)
    same("assert_same_structure", a, a, check_types)
    same("padding_to_same_structure", a, b, 7)
    if len(utils.flatten(a)) >= len(utils.flatten(b)):  # Paddle cuts a longer second one short.
        same("map_structure", lambda *leaves: len(repr(leaves)) % 200, a, b)


@given(
    SHAPES,
    st.integers(0, 3),
    st.sampled_from([int, float]),
    *[st.lists(st.integers(-1, 2), max_size=3)] * 2,
)
def plain_shapes(shape, count, kind, first, second):
    paddle.enable_static()
    same("check_shape", shape)
    same("convert_to_list", shape, count, "size", kind)
    same("convert_shape_to_list", tuple(first))
    same("is_same_shape", first, second)


def described(value):
    if isinstance(value, list):
        return [described(item) for item in value]
    return str(value.dtype).lower().rpartition(".")[2], tuple(value.shape)


def with_variables(items, make):
    return [
        make(f"v{i}", [], item) if isinstance(item, str) else item for i, item in enumerate(items)
    ]


MIXED = st.lists(st.sampled_from([0, 2, "int32", "int64", "float32"]), max_size=3)


@settings(max_examples=80)
@given(MIXED, st.booleans())
def shapes_with_variables(items, whole):
    def results(side, make):
        shape = with_variables(items, make)
        if whole and items and isinstance(items[0], str):
            shape = make("whole", [2], items[0])

        def filled():
            inputs, attrs = {}, {}
            side.get_shape_tensor_inputs(inputs, attrs, shape, "fill_constant")
            return {slot: described(value) for slot, value in inputs.items()}, attrs

        return [
            outcome(side.check_shape, shape),
            outcome(lambda: len(side.convert_to_list(shape, len(items), "size"))),
            outcome(side.is_same_shape, shape, [2] * len(items)),
            outcome(filled),
        ]

    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard(), paddle.static.program_guard(paddle.static.Program()):
        wanted = results(layers_utils, paddle.static.data)
    found = results(utils, pdesc.Builder().input)
    assert found == wanted, f"{found}, not {wanted}"


@settings(max_examples=60)
@given(MIXED, st.sampled_from(["int32", "int64"]))
def int_tensor_lists(items, dtype):
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program()):
        wanted = layers_utils.get_int_tensor_list(with_variables(items, paddle.static.data), dtype)
        b = pdesc.Builder()
        found = utils.get_int_tensor_list(with_variables(items, b.input), dtype, builder=b)
        assert described(found) == described(wanted)


@settings(max_examples=20)
@given(st.lists(st.sampled_from([-1, 2, 3]), min_size=1, max_size=3), st.booleans())
def blocks_and_shape_ops(dims, with_branch):
    b = pdesc.Builder()
    x = b.input("x", dims)
    shape = b.op("shape", x)

    def step(i, y):
        return i + 1, b.cond(i > 1, lambda: y * x, lambda: y) if with_branch else y + x

    model = b.finish([shape, b.while_loop(lambda i, _: i < 3, step, [0, x])])
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        program = paddle.static.Program.parse_from_string(model.to_bytes())
        for ours, theirs in zip(model.program, program.blocks, strict=True):
            wanted = outcome(
                lambda block: [*map(sorted, layers_utils.get_inputs_outputs_in_block(block))],
                theirs,
            )
            assert (
                outcome(
                    lambda block: [*map(sorted, utils.get_inputs_outputs_in_block(block))], ours
                )
                == wanted
            )
        with paddle.static.program_guard(paddle.static.Program()):
            data = paddle.static.data("x", dims)
            for ours, theirs in ((shape, paddle.shape(data)), (x, data)):
                wanted = layers_utils.try_get_constant_shape_from_tensor(theirs)
                assert utils.try_get_constant_shape_from_tensor(ours) == wanted


SCRIPTS = st.recursive(
    st.sampled_from(["fc", "", "a_0"]),
    lambda steps: st.tuples(st.sampled_from([None, "A", b"B", "switch"]), st.lists(steps)),
)


@given(st.lists(SCRIPTS))
def unique_names(script):
    def play(module, step):
        if isinstance(step, str):
            return module.generate(step)
        if step[0] == "switch":
            old = module.switch()
            names = [play(module, inner) for inner in step[1]]
            module.switch(*old)
            return names
        with module.guard(step[0]):
            return [play(module, inner) for inner in step[1]]

    assert play(utils.unique_name, (None, script)) == play(paddle.utils.unique_name, (None, script))


VERSIONS = st.lists(st.sampled_from(["0", "1", "2", "3", "10", "", "rc"]), max_size=5).map(".".join)


@given(VERSIONS | st.just(3), VERSIONS | st.none())
def versions(low, high):
    program = pdesc.Program()
    program.version = paddle.__version__
    found = outcome(lambda: utils.require_version(low, high, model=pdesc.Model(program)))
    assert found == outcome(paddle.utils.require_version, low, high)


@given(
    st.sampled_from(["y", "Yes", "T", "ON", "1", "n", "False", "off", "0", " y"])
    | st.text(max_size=3)
)
def words(word):
    same("strtobool", word, theirs=environments)
    same("try_import", "os.path" if word.isupper() else "no_such_module", theirs=paddle.utils)


TEXTS = st.sampled_from(["", " paddle.new ", "paddle.x"])


@given(
    TEXTS,
    st.sampled_from(["", "0.0.1", " 99.0"]),
    TEXTS | st.none(),
    st.integers(-1, 3),
    st.sampled_from([None, "Does.\n    More."]),
)
def deprecation(update_to, since, reason, level, doc):
    def observe(side):
        def function():
            return 1

        function.__doc__ = doc
        decorated = side.deprecated(update_to, since.strip(), reason, level)(function)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return decorated.__doc__, outcome(decorated), [w.category.__name__ for w in caught]

    assert outcome(observe, utils) == outcome(observe, paddle.utils)


@given(
    st.sampled_from(["float32", "int64", "uint8", "bool", "float16"]),
    st.lists(st.integers(1, 3), max_size=3),
)
def dlpack_both_ways(dtype, shape):
    paddle.disable_static()
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    b = pdesc.Builder()
    model = b.finish(b.parameter("w", np.zeros_like(array)))
    for given_as in (lambda tensor: tensor, paddle.utils.dlpack.to_dlpack):
        model.weights["w"] = given_as(paddle.to_tensor(array))
        np.testing.assert_array_equal(model.weights["w"], array, strict=True)
    for given_as in (lambda weight: weight, utils.dlpack.to_dlpack):
        tensor = paddle.utils.dlpack.from_dlpack(given_as(model.weights["w"]))
        np.testing.assert_array_equal(tensor.numpy(), array, strict=True)
