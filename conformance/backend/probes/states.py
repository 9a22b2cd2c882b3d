"""The other ways to seed and to restore; and threads and forks that share a generator."""

import importlib
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.probes.graphs import to_static
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array


def noise() -> Array:
    return read(paddle.randn([256]))


def by_manual_seed(seed: int) -> list[Array]:
    paddle.seed(seed)
    expected = noise()
    paddle.manual_seed(seed)
    return [expected, noise()]


def by_incubate(seed: int) -> list[Array]:
    paddle.seed(seed)
    noise()
    state, expected = paddle.incubate.get_rng_state(), noise()
    paddle.incubate.set_rng_state(state)
    return [expected, noise()]


def by_index(seed: int) -> list[Array]:
    """A registered copy of the state is drawn from, and the first state then gives the same."""
    paddle.seed(seed)
    noise()
    index = paddle.incubate.get_rng_state(use_index=True)
    paddle.incubate.register_rng_state_as_index()
    expected = noise()
    paddle.incubate.set_rng_state(index, use_index=True)
    return [expected, noise()]


def by_cuda_state(seed: int) -> list[Array]:
    """On a GPU the stream goes back. On any other device, it goes on undisturbed."""
    paddle.seed(seed)
    first, second = noise(), noise()
    paddle.seed(seed)
    state = paddle.get_cuda_rng_state()
    noise()
    paddle.set_cuda_rng_state(state)
    return [first if paddle.get_device().startswith("gpu") else second, noise()]


def masks_under_a_program_seed(seed: int) -> list[Array]:
    program = paddle.static.default_main_program()
    program.random_seed = seed
    try:
        ones = tensor(np.ones(256), "float32")
        return [read(paddle.nn.functional.dropout(ones)) for _ in range(4)]
    finally:
        program.random_seed = 0


def seeded_inside(seed: int) -> list[Array]:
    """Three calls of a compiled function that seeds itself; and three draws after that seed."""

    def noisy(_: Tensor) -> list[Tensor]:
        paddle.seed(seed)
        return [paddle.randn([256])]

    run = to_static(noisy, None)
    results = [*run(seed), *run(), *run()]
    paddle.seed(seed)
    return [np.array(results), np.array([noise() for _ in range(3)])]


def in_threads(seed: int, size: int) -> Array:
    """Four threads draw at once, four times each."""
    device, together = paddle.get_device(), threading.Barrier(4)

    def draw(_: int) -> list[Tensor]:
        paddle.set_device(device)
        together.wait(60)
        return [paddle.rand([size], "float64") for _ in range(4)]

    paddle.seed(seed)
    with ThreadPoolExecutor(4) as pool:
        return np.array([read(x) for own in pool.map(draw, range(4)) for x in own])


def in_a_fork(seed: int) -> list[Array]:
    """A child's draws before and after a seed of its own, and the same in the parent."""

    def draws() -> Array:
        before = noise()
        paddle.seed(seed + 1)
        return np.array([before, noise()])

    paddle.seed(seed)
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, pickle.dumps(draws()))
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        theirs = pickle.load(pipe)
    os.waitpid(child, 0)
    return [theirs, draws()]


def replays(draw: Function, seed: int) -> list[Array]:
    """The output of a captured call after each of three replays."""
    graphs = importlib.import_module("paddle.device.cuda.graphs")
    paddle.seed(seed)
    x, graph, results = tensor(np.ones(256), "float32"), graphs.CUDAGraph(), []
    draw(x)
    graph.capture_begin()
    y = draw(x)
    graph.capture_end()
    for _ in range(3):
        graph.replay()
        results.append(read(y))
    graph.reset()
    return results


def dropped(x: Tensor) -> Tensor:
    return paddle.nn.functional.dropout(x)
