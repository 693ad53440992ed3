"""Calls each public function and layer of Paddle 3 in a static program, to see which ops it emits.

Arguments are guessed from their names, unless `survey_calls` has them. The names that neither way
builds are reported too.
"""

import collections
import inspect
import itertools
import json
import os
import pickle
import sys
import warnings
from operator import attrgetter

import paddle
from survey_calls import CALLS

TENSORS = {"x", "y", "input", "other", "x1", "x2", "tensor", "label", "weight", "src", "tgt"}
TENSORS |= {"query", "key", "value", "values", "vec", "mat2", "inputs", "sorted_sequence", "a"}
TENSORS |= {"arr", "updates", "grid", "theta", "offset", "boxes", "scores", "condition", "mask"}
INDICES = {"index", "indices", "ids", "boxes_num"}
# Each is tried in turn. Any other argument is 2.
GUESSES = {
    "axis": [0, [0]],
    "dim": [0],
    "axes": [[0]],
    "perm": [[1, 0]],
    "shape": [[4, 4], [-1]],
    "dtype": ["float32"],
    "pad": [[1, 1, 1, 1], [1, 1]],
    "padding": [1, [1, 1]],
    "equation": ["ij->ji"],
    "starts": [[0]],
    "ends": [[2]],
    "strides": [[1]],
    "repeat_times": [[2]],
    "start": [0],
    "p": [0.5],
}
CHANNELS = {"in_channels", "num_channels", "num_features", "in_features", "normalized_shape"}
FORMS = [
    *(([4] * rank, "float32") for rank in (2, 4, 3, 5, 1)),
    *(([4, 4], dtype) for dtype in ("int64", "bool")),
]
# An export prunes the first, which gathers the weights of an RNN. Any conversion drops the second.
LEFT_OUT = {"coalesce_tensor", "assert"}
SPACES = {
    "paddle": paddle,
    "paddle.nn": paddle.nn,
    "paddle.nn.functional": paddle.nn.functional,
    "paddle.vision.ops": paddle.vision.ops,
}


def choices(name, shape, dtype):
    def data(sizes, kind):
        return lambda: paddle.static.data(paddle.utils.unique_name.generate(name), sizes, kind)

    if name in ("condition", "mask"):
        return [data(shape, "bool")]
    if name in TENSORS:
        return [data(shape, dtype), lambda: [data(shape, dtype)(), data(shape, dtype)()]]
    if name in INDICES:
        return [data([4], "int64"), data(shape, "int64"), data([4], "int32")]
    return [lambda v=value: v for value in GUESSES.get(name, [4 if name in CHANNELS else 2])]


def required(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]


def emitted(build, *arguments):
    with paddle.static.program_guard(program := paddle.static.Program(), paddle.static.Program()):
        build(*arguments)
    return {op.name() for op in program.global_block().ops}


def guessed_call(thing, makers, shape, dtype):
    result = thing(*(make() for make in makers))
    if isinstance(result, paddle.nn.Layer):
        result.eval()
        result(*(choices(name, shape, dtype)[0]() for name in required(result.forward)))


def first_that_builds(name):
    thing = attrgetter(name.removeprefix("paddle."))(paddle)
    if call := CALLS.get(name):
        return emitted(call, thing)
    for shape, dtype in FORMS:
        options = [choices(key, shape, dtype) for key in required(thing)]
        for makers in itertools.islice(itertools.product(*options), 12):
            try:
                return emitted(guessed_call, thing, makers, shape, dtype)
            except Exception:
                continue
    return None


def in_a_child(name):
    """Some wrong arguments crash Paddle, and some of these functions change its settings."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(1, 2)
        try:
            os.write(writer, pickle.dumps(first_that_builds(name)))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    os.wait()
    return pickle.loads(answer) if answer else None


def survey():
    """The ops of each name, or None. The forms in place are left out."""
    warnings.simplefilter("ignore")
    paddle.enable_static()
    names = [
        f"{prefix}.{name}"
        for prefix, space in SPACES.items()
        for name in sorted(set(space.__all__))
        if callable(getattr(space, name, None))
        and not name.endswith("_")
        and not any(word in name.lower() for word in ("save", "load"))
    ]
    return {name: in_a_child(name) for name in dict.fromkeys([*names, *CALLS])}


def report(known):
    found, users = survey(), collections.defaultdict(list)
    for name, ops in found.items():
        for op in sorted(op.removeprefix("pd_op.") for op in ops or () if op.startswith("pd_op.")):
            if not {op, op.removesuffix("_")} & known:
                users[op].append(name)
    for op, names in sorted(users.items()):
        print(f"{op}: {', '.join(names)}")
    print("\nnot built:", ", ".join(name for name, ops in found.items() if ops is None))
    emitting = sum(bool(ops) for ops in found.values())
    left = len({name for names in users.values() for name in names})
    print(f"\n{emitting - left} of the {emitting} that emit ops have an entry for each")


if __name__ == "__main__":
    report({*json.load(sys.stdin)["lowering"], *LEFT_OUT})
