"""Compiled graphs. A builder takes a function from an input to tensors, and gives its runner.

The input is made outside the graph. Inside, the op that makes it may fall back to the CPU, and
would take the kernel under test along.
"""

import pickle
from collections.abc import Callable

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.tensors import describe, read
from conformance.stats.formats import Array

Runner = Callable[..., list[Array]]


def copied(y: Tensor) -> Tensor:
    """With oneDNN on, a copy: to_static frees an output that a oneDNN kernel gives."""
    flags = paddle.base.core.globals()
    names = set(flags.keys()) & {"FLAGS_use_onednn", "FLAGS_use_mkldnn"}
    return paddle.assign(y) if any(flags[name] for name in names) else y


def to_static(build: Function, x: Tensor) -> Runner:
    if paddle.get_device() == "cpu":
        return to_static_as_written(lambda x: [copied(y) for y in build(x)], x)
    return to_static_as_written(build, x)


def with_cinn(build: Function, x: Tensor) -> Runner:
    """What to_static does by default on a GPU wheel. CINN may replace a kernel with its own code."""
    return to_static_as_written(build, x, "CINN")


def to_static_as_written(build: Function, x: Tensor, backend: str | None = None) -> Runner:
    # There is no control flow to convert, so the function is traced as it is.
    traced = paddle.jit.not_to_static(build)
    compiled = paddle.jit.to_static(traced, backend=backend, full_graph=True)

    def run(seed: int | None = None) -> list[Array]:
        if seed is not None:
            paddle.seed(seed)
        return [read(y) for y in compiled(x)]

    run()
    return run


def executor(build: Function, x: Tensor, seed_statically: bool = False) -> Runner:
    device = paddle.get_device()
    place = paddle.set_device(device)  # Executor would take a name such as "cuda_x" for a GPU's
    layout, feed = (None, {}) if x is None else (describe(x)[:2], {"x": x.numpy()})

    def statically(step: Function) -> list[Tensor]:
        paddle.enable_static()
        try:
            return step()
        finally:
            paddle.disable_static()
            paddle.set_device(device)

    def record() -> list[object]:
        program = paddle.static.Program()
        with paddle.static.program_guard(program, paddle.static.Program()):
            given = layout and paddle.static.data("x", *layout)
            return [program, build(given), paddle.static.Executor(place)]

    program, outputs, engine = statically(record)

    def run(seed: int | None = None) -> list[Array]:
        if seed is not None and seed_statically:
            statically(lambda: paddle.seed(seed))
        elif seed is not None:
            paddle.seed(seed)
        return [read(y) for y in statically(lambda: engine.run(program, feed, outputs))]

    run()
    return run


def executor_seeded_in_static_mode(build: Function, x: Tensor) -> Runner:
    return executor(build, x, True)


def graph_of(
    builder: Function, build: Function, operand: Function, apply: Function, inside: bool, size: int
) -> Runner:
    """`build` gets a function that calls the op: on one input, or on one made `inside` for it."""
    x = None if inside else operand([size])
    return builder(lambda x: build(lambda: apply(operand([size]) if inside else x, 0, size)), x)


def twice_in_one_graph(
    builder: Function, operand: Function, apply: Function, inside: bool, seed: int
) -> list[Array]:
    def both(op: Function) -> list[Tensor]:
        y = paddle.concat([op(), op()])  # which may fall back to the CPU
        return [y if builder is to_static_as_written else copied(y)]

    run = graph_of(builder, both, operand, apply, inside, 256)
    return np.split(run(seed)[0], 2)


def runs(
    builder: Function, operand: Function, apply: Function, inside: bool, seed: int
) -> list[Array]:
    """A run after a seed, the run after it, a run after that seed again, and the eager draw."""
    paddle.seed(seed + 1)
    run = graph_of(builder, lambda op: [op()], operand, apply, inside, 256)
    results = [*run(seed), *run(), *run(seed)]
    paddle.seed(seed)
    return [*results, read(apply(operand([256])))]


def many_runs(
    builder: Function, operand: Function, apply: Function, inside: bool, seed: int, view: Function
) -> Array:
    """The values of 16 runs after a seed."""
    run = graph_of(builder, lambda op: [op()], operand, apply, inside, 4096)
    paddle.seed(seed)
    return np.concatenate([view(*run()) for _ in range(16)])


def follows_to_the_cpu(
    builder: Function, operand: Function, apply: Function, inside: bool, seed: int
) -> bool:
    """Whether the op draws from the CPU's generator in a graph, though not in eager mode."""

    def moves(step: Function) -> bool:
        paddle.seed(seed)
        before = pickle.dumps(paddle.get_rng_state("cpu"))
        step()
        return pickle.dumps(paddle.get_rng_state("cpu")) != before

    run = graph_of(builder, lambda op: [op()], operand, apply, inside, 256)
    return moves(run) and not moves(lambda: apply(operand([256])))


def varies_alone(operand: Function, apply: Function, inside: bool, seed: int, size: int) -> int:
    """1 if a program of this op alone, reseeded for each run, changes its result."""
    run = graph_of(executor, lambda op: [op()], operand, apply, inside, size)
    return int(len({run(seed)[0].tobytes() for _ in range(8)}) > 1)


def varies_beside_rand(
    operand: Function, apply: Function, inside: bool, seed: int, size: int, times: int
) -> int:
    """1 if a program of this op and paddle.rand, reseeded for each run, ever changes its result."""
    run = graph_of(executor, lambda op: [op(), paddle.rand([size])], operand, apply, inside, size)
    paddle.seed(seed)
    first = read(apply(operand([size]), 0, size))
    in_order, results = first.tobytes() + read(paddle.rand([size])).tobytes(), set()
    for done in range(times):
        results.add(b"".join(y.tobytes() for y in run(seed)))
        if len(results) > 1 or (results == {in_order} and done > 24):
            break
    return int(len(results) > 1)
