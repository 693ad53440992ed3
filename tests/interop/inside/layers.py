"""Blocks as people write them, for Paddle 2.6 and 3 to export with what each adds of its own.

Each is its layers, a function of them and the input, and the input's shape at two sizes. The table
can be read without Paddle.
"""

import contextlib

with contextlib.suppress(ImportError):
    import paddle
    from paddle import nn
    from paddle.nn import functional as F

IMAGES = (1, 8, 10, 12), (2, 8, 13, 9)
TOKENS = (1, 5, 16), (3, 7, 16)


def recurrent(kind, pick, **options):
    return lambda: [getattr(nn, kind)(16, 8, **options)], lambda m, x: pick(*m[0](x)), TOKENS


def causal(m, x):
    length = paddle.shape(x)[1]
    mask = paddle.triu(paddle.full([length, length], -1e4), 1)
    return F.softmax(paddle.matmul(m[0](x), x, transpose_y=True) / 4 + mask) @ x


def excited(m, x):
    return x * F.hardsigmoid(m[1](F.relu(m[0](F.adaptive_avg_pool2d(x, 1)))))


def attended(m, x):
    maps = paddle.concat([x.mean(1, keepdim=True), x.max(1, keepdim=True)], 1)
    return x * F.sigmoid(m[0](maps))


def normalised(_, x):
    centred = x - x.mean(1, keepdim=True)
    return centred / paddle.sqrt(centred.pow(2).mean(1, keepdim=True) + 1e-6)


def boxes(m, x):
    centres, sides, scores = paddle.split(m[0](x).flatten(2).transpose([0, 2, 1]), [2, 2, -1], -1)
    return paddle.concat([F.sigmoid(centres) * 2 - 0.5, sides.exp(), F.sigmoid(scores)], -1)


def tokens_and_back(m, x):
    size = paddle.shape(x)
    y = m[0](x.flatten(2).transpose([0, 2, 1]))
    return y.transpose([0, 2, 1]).reshape([0, 8, size[2], size[3]])


def stack(make, shapes=IMAGES):
    return lambda: [nn.Sequential(*make())], lambda m, x: m[0](x), shapes


LAYERS = {
    "lstm": recurrent("LSTM", lambda y, _: y, direction="bidirect", num_layers=2),
    "lstm-last-step": recurrent("LSTM", lambda y, _: y[:, -1]),
    "lstm-state": recurrent("LSTM", lambda _, state: state[0][-1]),
    "gru": recurrent("GRU", lambda y, _: y),
    "gru-state": recurrent("GRU", lambda _, state: state),
    "gru-last-state": recurrent("GRU", lambda _, state: state[-1], num_layers=2),
    "rnn": recurrent("SimpleRNN", lambda y, _: y.mean(1)),
    "causal": (lambda: [nn.Linear(16, 16)], causal, TOKENS),
    "tied": (lambda: [nn.Linear(16, 16)], lambda m, x: m[0](x) @ m[0].weight.t(), TOKENS),
    "tied-by-flag": (
        lambda: [nn.Linear(16, 16)],
        lambda m, x: m[0](x) + paddle.matmul(x, m[0].weight, transpose_y=True),
        TOKENS,
    ),
    "encoder": stack(lambda: [nn.TransformerEncoderLayer(16, 2, 8, activation="gelu")], TOKENS),
    "perceptron": stack(
        lambda: [nn.LayerNorm(16), nn.Linear(16, 9), nn.Silu(), nn.Dropout(), nn.Linear(9, 3)],
        TOKENS,
    ),
    "excited": (lambda: [nn.Conv2D(8, 2, 1), nn.Conv2D(2, 8, 1)], excited, IMAGES),
    "attended": (lambda: [nn.Conv2D(2, 1, 7, padding=3)], attended, IMAGES),
    "normalised": (list, normalised, IMAGES),
    "boxes": (lambda: [nn.Conv2D(8, 7, 1)], boxes, IMAGES),
    "tokens-and-back": (lambda: [nn.Linear(8, 8)], tokens_and_back, IMAGES),
    "bytes": (list, lambda _, x: x.astype("float32").transpose([0, 3, 1, 2]) / 255 - 0.5, IMAGES),
    "generator": stack(
        lambda: [nn.Conv2DTranspose(8, 8, 4, 2, 1), nn.BatchNorm2D(8), nn.ReLU(), nn.Tanh()]
    ),
    "critic": stack(lambda: [nn.Conv2D(8, 16, 4, 2, 1), nn.InstanceNorm2D(16), nn.LeakyReLU(0.2)]),
    "separable": stack(
        lambda: [
            nn.Conv2D(8, 8, 3, 2, 1, groups=8),
            nn.Hardswish(),
            nn.Conv2D(8, 16, 1),
            nn.ReLU6(),
        ]
    ),
    "shuffled": stack(lambda: [nn.Conv2D(8, 16, 3, padding=1), nn.PReLU(), nn.PixelShuffle(2)]),
    "padded": stack(lambda: [nn.Pad2D([1, 2, 0, 1], "reflect"), nn.Conv2D(8, 8, 3), nn.Mish()]),
    "pooled": stack(lambda: [nn.MaxPool2D(3, 2, 1), nn.GroupNorm(2, 8), nn.AvgPool2D(2, 2)]),
    "upsampled": stack(
        lambda: [nn.Upsample(scale_factor=2), nn.Upsample(scale_factor=2, mode="bilinear")]
    ),
}


def dtype_of(name):
    return "uint8" if name == "bytes" else "float32"


def export(name, is_open, prefix):
    make, compute, shapes = LAYERS[name]

    class Block(nn.Layer):
        def __init__(self):
            super().__init__()
            self.parts = nn.LayerList(make())
            self.compute = paddle.jit.not_to_static(compute)

        def forward(self, x):
            return self.compute(self.parts, x)

    paddle.seed(0)
    block = Block()
    block.eval()
    shape = [None if is_open and a != b else a for a, b in zip(*shapes, strict=True)]
    spec = paddle.static.InputSpec(shape, dtype_of(name), "x")
    paddle.jit.save(paddle.jit.to_static(block, input_spec=[spec], full_graph=True), prefix)
