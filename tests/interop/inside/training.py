"""Runs inside Paddle: exports a network, trains it on, and saves checkpoints of that."""

import numpy as np
import paddle
from paddle import nn


class Network(nn.Layer):
    """Its layers share their shapes, so a wrong match still loads."""

    def __init__(self, order):
        super().__init__()
        for name in order:
            layers = nn.Conv2D(4, 4, 3, padding=1), nn.BatchNorm2D(4), nn.ReLU()
            setattr(self, name, nn.Sequential(*layers))
        self.head = nn.Linear(4, 3)

    def forward(self, x):
        return self.head(self.b(self.a(x)).mean([2, 3]))


def export_and_tune(prefix, order, checkpoint, protocol, x):
    """Training makes its layers in `order`. Gives the tuned network's output."""
    paddle.disable_static()
    paddle.seed(0)
    with paddle.utils.unique_name.guard():
        exported = Network("ab")
    with paddle.utils.unique_name.guard():
        tuned = Network(order)
    tuned.set_state_dict(exported.state_dict())
    exported.eval()
    paddle.jit.save(exported, prefix, [paddle.static.InputSpec([None, 4, 6, 6], name="x")])
    optimizer = paddle.optimizer.SGD(0.05, tuned.parameters())
    for _ in range(3):
        tuned(paddle.to_tensor(x)).square().mean().backward()
        optimizer.step()
        optimizer.clear_grad()
    paddle.save(tuned.state_dict(), checkpoint, protocol=protocol)
    tuned.eval()
    return np.array(tuned(paddle.to_tensor(x)))
