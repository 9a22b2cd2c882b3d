"""Runs one case on real Paddle, with other code in place of its cell's call."""

import contextlib
import dataclasses
import datetime
from functools import partial
from types import FunctionType
from unittest import mock

import numpy as np

from conformance.backend import calls, elsewhere, kernels, sample, trial
from conformance.backend.lazy import paddle
from conformance.backend.tensors import read
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.releases import NEWEST, PLATFORM
from conformance.catalog.target import Target
from conformance.checks import replay
from conformance.runner import matrix
from conformance.runner.execute import execute
from conformance.runner.outcome import decide
from conformance.stats import formats
from conformance.streams import Card, CudaStream

H100 = {"multiprocessors": 132, "threads_per_multiprocessor": 2048}


@dataclasses.dataclass(frozen=True)
class Verdict:
    outcome: str
    defects: list
    detail: str


class _Model:
    """Follows paddle.seed, and gives the model's output for a cell's call."""

    def __init__(self, undo):
        undo.enter_context(mock.patch.object(paddle, "seed", self.seed))
        undo.enter_context(mock.patch.object(trial.Trial, "on_cpu", False))
        self.seed(0)

    def seed(self, seed):
        self.stream = CudaStream(seed, Card(**H100))

    def __call__(self, cell, shape, op_seed, x=None):
        own = list(shape if x is None else x.shape)
        shapes = {"dirichlet": [*shape, *own], "multinomial": [*own[:-1], *shape]}
        shape = shapes.get(cell.op.name, own)
        size = int(np.prod(shape))
        y = replay.predicted(self.stream, cell, cell.params.values, x, size, op_seed).values()
        dtype = cell.form.returns or cell.dtype
        return read(formats.encode(y, dtype)).reshape(shape)


def judge(
    name,
    call=None,
    then=None,
    setup="",
    release=NEWEST,
    layer="cpu",
    seed=2026,
    size=None,
    flags=(),
    modelled=False,
):
    """The verdict on the case `name`, an id without its device. Runs in a kernel process.

    `call` is source for the cell's call, as in a Form. It may give a NumPy array.
    `then` is source that changes the call's values `y`, a NumPy array, and gives the new ones.
    `setup` is source that runs first. What it defines, `call` and `then` may use; and `undo`, an
    ExitStack, ends with the case.
    With another `layer`, the case is decided as if it had run on such a device. That
    tests the rules and the predictions, and says nothing about any device.
    With `modelled`, the CUDA model makes every call, and `then` changes those of the case's cell.
    """

    case = Case.parse(f"{name}/cpu")
    device = Device("cpu", **H100) if layer == "cuda" else Device("cpu")
    device = dataclasses.replace(device, flags=list(flags))
    target = Target(device, release, "a test", PLATFORM, datetime.date(2026, 1, 1))
    spec, real = matrix.spec_of(case), calls.compile_calls
    pin = matrix.pin_of(case)
    if size:
        pin = matrix.Pin(name, seed, size)

    with contextlib.ExitStack() as undo:
        scope = {"np": np, "paddle": paddle, "mock": mock, "undo": undo}
        scope["rng"] = np.random.default_rng(7)
        exec(setup, scope)
        if modelled:
            scope["model"] = _Model(undo)

        def swapped(cell, form, prefix="", watch=None):
            own = not prefix and (cell.op.name, cell.params.name) == (case.op, case.set_name)
            if not (own or modelled):
                return real(cell, form, prefix, watch)
            source = f"model(cell, shape, seed{', x' * bool(form.operand)})" if modelled else call
            sources = [source or form.call, form.seeded and (source or form.seeded)]
            if then and own:
                sources = [s and f"(lambda y: {then})(np.array(read({s})))" for s in sources]
            form = dataclasses.replace(form, call=sources[0], seeded=sources[1])
            made = real(cell, form, prefix, watch)
            # As partials, since a reproduction would look for the source of plain functions.
            made.draw.__globals__.update(
                {k: partial(v) if isinstance(v, FunctionType) else v for k, v in scope.items()},
                cell=cell,
            )
            return made

        for module in (trial, replay):
            undo.enter_context(mock.patch.object(module, "compile_calls", swapped))
        undo.enter_context(mock.patch.object(kernels, "require_kernel", lambda *_: None))
        if layer not in ("cpu", "plugin"):
            undo.enter_context(mock.patch.object(Target, "engine", lambda *_: layer))
        if layer == "plugin":
            undo.enter_context(mock.patch.object(Device, "family", "plugin"))
        for cache in (trial._calls, trial._shared, sample._samples):
            cache.clear()
        undo.callback(elsewhere.dismiss)
        evidence = execute(
            trial.Job(case, spec.function, spec.arguments, target, seed, "quick", pin)
        )
        decision = decide(target, case, [f.record() for f in evidence.findings], strict=False)
    detail = "\n".join([*(f.message for f in evidence.findings), *evidence.notes])
    return Verdict(evidence.skipped or decision.outcome, decision.extra.get("defects", []), detail)


def judge_with(name, options):
    return judge(name, **options)
