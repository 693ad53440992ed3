"""Loops, branches and lists as people write them, for Paddle 2.6 and 3 to export.

Each takes a linear layer, x of [batch, 4] and n, an int64 of shape [1]. The table can be read
without Paddle.
"""

import contextlib

with contextlib.suppress(ImportError):
    import paddle


def counted(layer, x, n):
    i = paddle.zeros([1], "int64")
    while i < n:
        x = paddle.tanh(layer(x))
        i = i + 1
    return x, i


def nested(layer, x, n):
    i = paddle.zeros([1], "int64")
    while i < n:
        j = paddle.zeros([1], "int64")
        while j < i:
            x = x * 0.5 + layer(x)
            j = j + 1
        i = i + 1
    return x


def branching(layer, x, n):
    if n > 2:
        y, z = layer(x), x
    else:
        y, z = x * 2, x[:, ::2].tile([1, 2])
    return y, z


def asserting(layer, x, n):
    i = paddle.zeros([1], "int64")
    while i < n:
        assert x.max() < 1e9
        x = layer(x)
        i = i + 1
    return x


def branch_in_loop(layer, x, n):
    i = paddle.zeros([1], "int64")
    while i < n:
        if i % 2 == 0:  # noqa: SIM108 (Paddle converts only the statement.)
            x = layer(x)
        else:
            x = x + 1
        i = i + 1
    return x


def growing(layer, x, n):
    i = paddle.zeros([1], "int64")
    while i < n:
        x = paddle.concat([x, layer(x[-1:])])
        i = i + 1
    return x


def assigning(layer, x, n):
    rows, i = paddle.zeros([paddle.shape(x)[0], 6, 4]), paddle.zeros([], "int64")
    while i < n[0]:
        x = layer(x)
        rows[:, i] = x
        i = i + 1
    return rows


def listed(layer, x, n):
    steps, i = paddle.tensor.create_array("float32"), paddle.zeros([1], "int64")
    paddle.tensor.array_write(x, i, steps)
    while i < n:
        x = layer(paddle.tensor.array_read(steps, i))
        i = i + 1
        paddle.tensor.array_write(x, i, steps)
    paddle.tensor.array_write(-x, paddle.zeros([1], "int64"), steps)
    return paddle.concat(steps, 1), paddle.stack(steps), paddle.tensor.array_length(steps)


def appending(layer, x, n):
    steps = []
    for _ in range(n + 1):
        x = layer(x)
        steps.append(x)
    return paddle.concat(steps)


def ranged(layer, x, n):
    for i in range(n):
        for j in range(i):
            x = layer(x) + j.astype("float32")
    return x


def last_of_a_list(layer, x, n):
    steps = [x]
    for _ in range(n):
        x = layer(x)
        steps.append(x)
    return paddle.nn.functional.softmax(steps[-1]), steps[0].mean()


def appending_in_a_branch(layer, x, n):
    steps = paddle.tensor.create_array("float32", [x])
    if n > 0:
        steps.append(layer(x))
    return paddle.concat(steps)


def _steps(layer, x, n):
    """A list of n + 3, whose length only the run gives."""
    steps = [x, -x, 2 * x]
    for _ in range(n):
        x = layer(x)
        steps.append(x)
    return steps


def popping(layer, x, n):
    steps = _steps(layer, x, n)
    last = steps.pop()
    first = steps.pop(0)
    return last, first, paddle.concat(steps)


def popping_in_a_loop(layer, x, n):
    steps = _steps(layer, x, n)
    for _ in range(n):
        x = x * 0.5 + steps.pop(-2).sum()
    return x, paddle.concat(steps)


def dropping_the_last(layer, x, n):
    steps = _steps(layer, x, n)
    if n > 2:
        steps.pop()
    return paddle.concat(steps)


def slicing_a_list(layer, x, n):
    steps = _steps(layer, x, n)
    inner, tail = steps[1:-1], steps[-2:]
    return paddle.concat(inner), tail[0], paddle.concat(steps[:5]), paddle.concat(steps)


def a_queue_of_counts(_, x, n):
    counts = []
    for i in range(n + 3):
        counts.append(n + i)
    second = counts.pop(1)
    counts.append(n * 7)
    first = counts.pop(0)
    return x * 2, first, second, paddle.concat(counts)


def striding_a_list(layer, x, n):
    steps = _steps(layer, x, n)
    return paddle.concat(steps[::2]), paddle.concat(steps[::-1]), paddle.concat(steps[-2:0:-2])


def copying_a_list(layer, x, n):
    steps = _steps(layer, x, n)
    copy = paddle.assign(steps)
    steps.append(x + 1)
    return paddle.concat(copy), paddle.concat(steps)


def changing_its_type(_, x, n):
    total = 0
    for _ in range(n):
        total = total + x.sum()
    return total * 0.5


def changing_its_rank(_, x, n):
    total = paddle.zeros([])
    for _ in range(n):
        total = total + x
    return total.sum()


# Each with the Paddle that exports it. Of the conversions, only the one to ONNX has rules for them.
FOR_ONNX = [
    f"{flow.__name__}/{version}"
    for flow in (popping, popping_in_a_loop, slicing_a_list, a_queue_of_counts, copying_a_list)
    for version in "23"
] + ["striding_a_list/2"]
FLOWS = [
    flow.__name__
    for flow in (
        *(counted, nested, ranged, branching, branch_in_loop, growing, assigning),
        *(listed, appending, last_of_a_list, appending_in_a_branch, asserting),
    )
]


def export(name, prefix):
    class Flow(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.layer = paddle.nn.Linear(4, 4)
            self.flow = globals()[name]

        def forward(self, x, n):
            return self.flow(self.layer, x, n)

    paddle.disable_static()
    paddle.seed(0)
    specs = [
        paddle.static.InputSpec([None, 4], "float32", "x"),
        paddle.static.InputSpec([1], "int64", "n"),
    ]
    model = Flow()
    model.eval()
    paddle.jit.save(paddle.jit.to_static(model, specs, full_graph=True), prefix)
