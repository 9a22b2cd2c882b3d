"""A probe module, with functions for ranks and classes for reproductions."""

import os
import signal
import time
from dataclasses import dataclass

import numpy as np

from conformance.backend.lazy import Dataset, Layer, paddle

SCALE = 3


def exchange(given, step):
    rank, gathered = paddle.distributed.get_rank(), []
    paddle.distributed.all_gather(gathered, paddle.to_tensor([given + step * rank]))
    return [rank, [value.item() for value in gathered]]


def last_rank_ends(how):
    """The other waits for ever, as it would in a collective call."""
    if paddle.distributed.get_rank():
        time.sleep(1)
        os.kill(os.getpid(), getattr(signal, how))
    time.sleep(3600)


class Shape:
    def doubled(self, depth: int) -> "Shape":
        return Square(2 * self.side).doubled(depth - 1) if depth else self


@dataclass
class Square(Shape):
    side: np.integer = SCALE


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


class Numbers(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return np.float32([index * is_odd(index)])


class Scaling(Layer):
    def __init__(self, depth):
        super().__init__()
        self.factor = Square().doubled(depth).side

    def forward(self, x):
        return x * self.factor


class Net(Scaling):
    def __init__(self):
        super().__init__(depth=1)
        self.inner = Scaling(0)

    def forward(self, x):
        return self.inner(super().forward(x))


def through(model):
    net = model()
    (batch,) = paddle.io.DataLoader(Numbers(), batch_size=4)
    batch = batch[0] if isinstance(batch, list) else batch
    return [isinstance(net, paddle.nn.Layer), len(net.sublayers()), net(batch).flatten().tolist()]
