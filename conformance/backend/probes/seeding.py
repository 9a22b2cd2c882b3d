"""Seeds and generator state."""

import io
import pickle

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import paddle
from conformance.stats.formats import Array


def seeded(seed: int, values: Function, size: int) -> Array:
    paddle.seed(seed)
    return values(size)


def across_seeds(values: Function, seeds: range | list[int], size: int) -> Array:
    """A row for each seed."""
    return np.array([seeded(seed, values, size) for seed in seeds])


def across_op_seeds(values: Function, seeds: range | list[int], size: int) -> Array:
    return np.array([values(size, seed) for seed in seeds])


def across_accepted_seeds(values: Function, seeds: list[int], size: int) -> list[Array]:
    streams = []
    for seed in seeds:
        try:
            paddle.seed(seed)
        except (TypeError, ValueError, OverflowError):
            continue
        streams.append(values(size))
    return streams


def saved_state(with_paddle: bool) -> bytes:
    file = io.BytesIO()
    (paddle.save if with_paddle else pickle.dump)({"state": paddle.get_rng_state()}, file)
    return file.getvalue()


def resumed(saved: bytes, with_paddle: bool, values: Function, size: int) -> Array:
    paddle.seed(0)
    paddle.set_rng_state((paddle.load if with_paddle else pickle.load)(io.BytesIO(saved))["state"])
    return values(size)


def on_two_cards(values: Function, seed: int, size: int, other: str) -> list[Array]:
    """From one seed: a draw on the other card, then one on this card."""
    home = paddle.get_device()
    paddle.seed(seed)
    paddle.set_device(other)
    try:
        there = values(size)
    finally:
        paddle.set_device(home)
    return [there, values(size)]


def seeds_of_two_generators() -> list[int]:
    first, second = paddle.Generator(), paddle.Generator()
    first.manual_seed(1)
    second.manual_seed(2)
    return [first.initial_seed(), second.initial_seed()]
