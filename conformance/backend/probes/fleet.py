"""fleet's named generators, and the kinds of recompute."""

from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import read, tensor
from conformance.stats.formats import Array


def mask() -> Array:
    return read(paddle.nn.functional.dropout(tensor(np.ones(256), "float32")))


def beside_a_tracker(seed: int) -> list[Array]:
    """Draws from the global generator and a named one in turn; and what each seed gives alone."""
    tracker = paddle.distributed.fleet.meta_parallel.RNGStatesTracker()
    paddle.seed(seed)
    tracker.add("split", seed + 1)
    outside, inside, alone = [], [], []
    for _ in range(2):
        outside.append(mask())
        with tracker.rng_state("split"):
            inside.append(mask())
    for own in (seed, seed + 1):
        paddle.seed(own)
        alone += [mask(), mask()]
    return [np.array(outside + inside), np.array(alone)]


def fleet_dropout(seed: int, name: str | None) -> list[Array]:
    """Two calls of fleet's dropout."""
    paddle.seed(seed)
    x = tensor(np.ones(4096), "float32")
    dropout = paddle.distributed.fleet.layers.mpu.random.dropout
    return [read(dropout(x, 0.5, rng_name=name)) for _ in range(2)]


def output_and_gradient(recomputed: Function) -> list[Array]:
    """`recomputed` applies dropouts to ones, so its output is its gradient."""
    x = tensor(np.ones([1, 1024]), "float32")
    x.stop_gradient = False
    y = recomputed(x)
    mask()  # moves the generator on before the replay
    before = paddle.get_rng_state()
    expected = mask()
    paddle.set_rng_state(before)
    y.backward(tensor(np.ones(y.shape), "float32"))
    return [np.append(read(y), expected), np.append(read(x.grad), mask())]


def recompute_sequential(x: Tensor) -> Tensor:
    layers = paddle.nn.Sequential(*(paddle.nn.Dropout(0.25) for _ in range(4)))
    return paddle.distributed.fleet.recompute.recompute_sequential({"segments": 2}, layers, x)


def recompute_sequential_batch(x: Tensor) -> Tensor:
    return recompute_sequential(x.reshape([4, -1]))


def recompute_reentrant(x: Tensor) -> Tensor:
    return paddle.distributed.fleet.utils.recompute(paddle.nn.Dropout(), x)


def recompute_by_hooks(x: Tensor) -> Tensor:
    return paddle.distributed.fleet.utils.recompute(paddle.nn.Dropout(), x, use_reentrant=False)


def in_model_parallel(seed: int) -> dict[str, Any]:
    """What one of two ranks draws where weights are replicated, and where they are split."""
    fleet, device = paddle.distributed.fleet, paddle.get_device()
    paddle.distributed.fleet.meta_parallel.model_parallel_random_seed(seed)
    tracker = paddle.distributed.fleet.meta_parallel.get_rng_state_tracker()

    def both(x: Tensor) -> Tensor:
        with tracker.rng_state():
            x = paddle.nn.functional.dropout(x)
        return paddle.nn.functional.dropout(x)

    with tracker.rng_state():
        split = mask()
    context = {"mp_group": fleet.get_hybrid_communicate_group().get_model_parallel_group()}
    hybrid = paddle.distributed.fleet.recompute.recompute_hybrid
    return {
        "split": split,
        "replicated": mask(),
        "plain": output_and_gradient(lambda x: paddle.distributed.fleet.utils.recompute(both, x)),
        "hybrid": device != "cpu" and output_and_gradient(lambda x: hybrid(context, both, x)),
    }
