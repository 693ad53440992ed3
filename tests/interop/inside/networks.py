"""Whole networks for Paddle 3 to export. Each gives a layer and the shapes of its inputs."""

import paddle
from paddle import nn
from paddle.nn import functional as F
from paddle.static import InputSpec

IMAGE = [InputSpec([None, 3, None, None], "float32", "x")]


def conv(inputs, outputs, activation, stride=1):
    return nn.Sequential(
        nn.Conv2D(inputs, outputs, 3, stride, 1), nn.BatchNorm2D(outputs), activation
    )


class UNet(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.bottom = (
            conv(3, 8, nn.ReLU()),
            conv(8, 16, nn.LeakyReLU(0.1)),
            conv(16, 16, nn.ReLU()),
        )
        self.up = nn.Conv2DTranspose(16, 8, 2, 2)
        self.merge_second, self.merge_first = conv(32, 16, nn.PReLU(16)), conv(16, 8, nn.ReLU())
        self.head = nn.Conv2D(8, 4, 1)

    def forward(self, x):
        first = self.first(x)
        second = self.second(F.max_pool2d(first, 2))
        bottom = F.dropout2d(self.bottom(F.max_pool2d(second, 2)), training=False)
        bottom = F.interpolate(bottom, paddle.shape(second)[2:], mode="bilinear")
        second = self.merge_second(paddle.concat([second, bottom], 1))
        logits = self.head(self.merge_first(paddle.concat([first, self.up(second)], 1)))
        return F.softmax(logits, 1), logits


class YoloHead(nn.Layer):
    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(conv(3, 8, nn.Silu(), 2), conv(8, 16, nn.Mish(), 4))
        self.coarse = conv(16, 16, nn.LeakyReLU(0.1), 2)
        self.heads = nn.LayerList([nn.Conv2D(16, 16, 1), nn.Conv2D(32, 16, 1)])

    def forward(self, x, size):
        fine = self.fine(x)
        coarse = self.coarse(fine)
        fine = paddle.concat([fine, F.interpolate(coarse, scale_factor=2.0)], 1)
        boxes, scores = [], []
        for head, level, stride in ((self.heads[0], coarse, 16), (self.heads[1], fine, 8)):
            anchors = [stride, 2 * stride, 3 * stride, stride]
            box, score = paddle.vision.ops.yolo_box(head(level), size, anchors, 3, 0.05, stride)
            boxes.append(box)
            scores.append(score.transpose([0, 2, 1]))
        found, _, counts = paddle._C_ops.multiclass_nms3(
            paddle.concat(boxes, 1),
            paddle.concat(scores, 2),
            None,
            0.2,
            200,
            30,
            0.45,
            False,
            1.0,
            -1,
        )
        return found, counts


class Lstm(nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(6, 8, num_layers=2, direction="bidirect")
        self.head = nn.Linear(16, 3)

    def forward(self, x):
        sequence, (hidden, cell) = self.lstm(x)
        return self.head(sequence), hidden, cell


class Transformer(nn.Layer):
    def __init__(self):
        super().__init__()
        self.words, self.positions = nn.Embedding(50, 16, padding_idx=0), nn.Embedding(32, 16)
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(16, 2, 32, activation="gelu"), 2
        )
        self.head = nn.Linear(16, 4)

    def forward(self, ids):
        mask = (ids == 0).astype("float32").unsqueeze([1, 2]) * -1e4
        positions = paddle.cumsum(paddle.ones_like(ids), 1) - 1
        encoded = self.encoder(self.words(ids) + self.positions(positions), mask)
        return paddle.tanh(self.head(encoded[:, 0])), encoded.mean(1)


OWN = {
    "unet": (UNet, IMAGE),
    "yolo": (YoloHead, [*IMAGE, InputSpec([None, 2], "int32", "size")]),
    "lstm": (Lstm, [InputSpec([None, None, 6], "float32", "x")]),
    "transformer": (Transformer, [InputSpec([None, None], "int64", "ids")]),
}


def export(name, prefix, side=None):
    """A classifier takes square images of `side`, in batches of any size."""
    paddle.seed(0)
    if name in OWN:
        layer, inputs = OWN[name][0](), OWN[name][1]
    else:
        layer = getattr(paddle.vision.models, name)(num_classes=10)
        inputs = [InputSpec([None, 1 if name == "LeNet" else 3, side, side], "float32", "x")]
    layer.eval()
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=inputs, full_graph=True), prefix)
