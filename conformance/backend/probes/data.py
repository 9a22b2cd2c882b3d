"""DataLoader and its samplers. Each `order` function gives two epochs of a dataset of n items."""

import random
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Dataset, paddle
from conformance.stats.formats import Array


class Numbers(Dataset):  # type: ignore[misc]
    def __init__(self, n: int) -> None:
        self.n = n

    def __len__(self) -> int:
        return self.n

    def __getitem__(self, index: int) -> Any:
        return np.array(index)


class Noise(Numbers):
    """Each item is drawn when it is read, from each generator that an augmentation may use."""

    def __getitem__(self, index: int) -> Any:
        paddle.set_device("cpu")  # a worker cannot use a card
        return np.array([paddle.rand([1], "float64").item(), np.random.random(), random.random()])


def seed_all(seed: int) -> None:
    paddle.seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def epochs(batches: Any) -> Array:
    return np.array([np.concatenate([np.ravel(batch) for batch in batches]) for _ in range(2)])


def loader_order(n: int, workers: int = 0) -> Array:
    options = {"batch_size": 1024, "num_workers": workers, "use_shared_memory": False}
    return epochs(paddle.io.DataLoader(Numbers(n), shuffle=True, **options))


def workers_order(n: int) -> Array:
    return loader_order(n, workers=2)


def batch_order(n: int) -> Array:
    return epochs(paddle.io.BatchSampler(Numbers(n), shuffle=True, batch_size=100))


def distributed_order(n: int) -> Array:
    """The batches of two ranks in turn."""
    ranks = [paddle.io.DistributedBatchSampler(Numbers(n), 64, 2, r, True) for r in range(2)]
    orders = []
    for epoch in (5, 6):
        for sampler in ranks:
            sampler.set_epoch(epoch)
        orders.append(np.ravel(list(zip(*ranks, strict=True))))
    return np.array(orders)


def sampler_order(n: int) -> Array:
    return epochs(paddle.io.RandomSampler(Numbers(n)))


def subset_order(n: int) -> Array:
    return (epochs(paddle.io.SubsetRandomSampler(list(range(7, 3 * n + 7, 3)))) - 7) / 3


def weighted_order(n: int) -> Array:
    return epochs(paddle.io.WeightedRandomSampler(np.full(n, 2.5), n, replacement=False))


def split_order(n: int) -> Array:
    splits = (paddle.io.random_split(Numbers(n), [n - 1000, 999, 1]) for _ in range(2))
    return np.array([np.concatenate([part.indices for part in parts]) for parts in splits])


def with_replacement(weights: list[float], count: int) -> Array:
    return np.array(list(paddle.io.RandomSampler(Numbers(len(weights)), True, count)))


def by_weight(weights: list[float], count: int) -> Array:
    return np.array(list(paddle.io.WeightedRandomSampler(np.array(weights), count)))


def by_weights_in_a_list(weights: list[float], count: int) -> Array:
    return np.array(list(paddle.io.WeightedRandomSampler(weights, count)))


def workers_noise(n: int) -> Array:
    """Two epochs of items that two workers draw in turn."""
    loader = paddle.io.DataLoader(Noise(n), num_workers=2, use_shared_memory=False)
    return epochs(loader)


def after_seeds(draw: Function, n: int, paddle_seed: int, other_seed: int) -> Array:
    """The other seed is that of NumPy and Python, as a new process would get by chance."""
    seed_all(other_seed)
    paddle.seed(paddle_seed)
    return draw(n)


def repeats_among(x: Array) -> int:
    return x.size - len(np.unique(x))
