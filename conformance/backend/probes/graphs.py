"""Compiled graphs. A builder takes a function from an input to tensors, and gives its runner."""

from collections.abc import Callable

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import paddle
from conformance.backend.tensors import read
from conformance.stats.formats import Array

Runner = Callable[..., list[Array]]


def to_static(build: Function, make_input: Function = list) -> Runner:
    # There is no control flow to convert, so the function is traced as it is.
    compiled = paddle.jit.to_static(paddle.jit.not_to_static(build), full_graph=True)
    x = make_input()

    def run(seed: int | None = None) -> list[Array]:
        if seed is not None:
            paddle.seed(seed)
        return [read(y) for y in compiled(x)]

    run()
    return run


def executor(build: Function, make_input: Function = list, seed_statically: bool = False) -> Runner:
    device, place = paddle.get_device(), paddle.empty([1]).place

    def statically(step: Function) -> list[Array]:
        paddle.enable_static()
        try:
            return step()
        finally:
            paddle.disable_static()
            paddle.set_device(device)

    def record() -> list[object]:
        program = paddle.static.Program()
        with paddle.static.program_guard(program, paddle.static.Program()):
            return [program, build(make_input()), paddle.static.Executor(place)]

    program, outputs, engine = statically(record)

    def run(seed: int | None = None) -> list[Array]:
        if seed is not None and seed_statically:
            statically(lambda: paddle.seed(seed))
        elif seed is not None:
            paddle.seed(seed)
        return [read(y) for y in statically(lambda: engine.run(program, fetch_list=outputs))]

    run()
    return run


def executor_seeded_in_static_mode(build: Function) -> Runner:
    return executor(build, list, True)


def twice_in_one_graph(
    builder: Function, operand: Function, apply: Function, in_place: bool, seed: int
) -> list[Array]:
    """Both calls get the same input, unless they overwrite it."""

    def build(x: object) -> list[object]:
        return [paddle.concat([apply(operand([256]) if in_place else x) for _ in range(2)])]

    return np.split(builder(build, lambda: operand([256]))(seed)[0], 2)


def runs(builder: Function, draw: Function, seed: int, size: int) -> list[Array]:
    """A run after a seed, the run after it, a run after that seed again, and the eager draw."""
    run = builder(lambda _: [draw([size])])
    results = [*run(seed), *run(), *run(seed)]
    paddle.seed(seed)
    return [*results, read(draw([size]))]


def varies_beside_rand(draw: Function, seed: int, size: int, times: int) -> int:
    """1 if a program of this op and paddle.rand, reseeded for each run, ever changes its result."""
    run = executor(lambda _: [draw([size]), paddle.rand([size])])
    paddle.seed(seed)
    in_order = read(draw([size])).tobytes() + read(paddle.rand([size])).tobytes()
    results = set()
    for done in range(times):
        results.add(b"".join(y.tobytes() for y in run(seed)))
        if len(results) > 1 or (results == {in_order} and done > 24):
            break
    return int(len(results) > 1)
