"""Runs a case again, and compares the output of each call with the model of Paddle's CUDA stream.

The model has that code's defects, so it is their most exact prediction.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np

from conformance.backend import sample
from conformance.backend.calls import Calls, SweptCalls, compile_calls
from conformance.backend.child import beat
from conformance.backend.lazy import Tensor, paddle
from conformance.backend.script import Traced
from conformance.backend.tensors import read
from conformance.backend.trial import Trial
from conformance.catalog.op import FILLS, Cell, Form
from conformance.catalog.points import by_name
from conformance.stats.formats import Array
from conformance.streams import CpuStream, CudaStream, Output

# Values that are compared between two signs of life.
STEP = 2**16


def predicted(
    stream: CpuStream | CudaStream,
    cell: Cell,
    values: Mapping[str, Any],
    x: Tensor,
    size: int,
    op_seed: int,
) -> Output:
    """The model's output for the cell's call with these values, on the operand `x`."""
    assert cell.form.model
    op, make = cell.form.model
    if make:
        values = by_name(make, {**values, "x": None if x is None or cell.has(FILLS) else read(x)})
    return stream.call(op, cell.dtype, size, values, op_seed)


def first_mismatches(trial: Trial, output: Output, actual: Array) -> Array:
    """In short steps, so that a slow model's time is never charged to the kernel."""
    for start in range(0, len(actual), STEP):
        beat(trial.transcript)
        if len(wrong := output.mismatches(actual[start : start + STEP], start)):
            return start + wrong
    return np.array([], np.int64)


def is_cuda_stream(trial: Trial) -> bool:
    """Whether the case gives its findings again, from calls that all give the model's values."""
    key = "sample" if trial.sampled else trial.case.id
    return bool(trial.device.geometry) and trial.once((key, CudaStream), partial(_replay, trial))


def _replay(trial: Trial) -> bool:
    again, real_seed = _Compared(trial), paddle.seed
    paddle.seed = partial(again.follow_seed, real_seed)
    try:
        if trial.sampled:
            same = all(again.agrees for _ in sample.outputs_again(trial, again.calls))
        else:
            trial.job.function(again, *trial.job.arguments)
            same = [f.message for f in again.findings] == [f.message for f in trial.findings]
    finally:
        paddle.seed = real_seed
    return same and again.agrees is True


class _Compared(Trial):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.job)
        assert self.device.geometry
        self._card = self.device.geometry
        self._stream: CudaStream | None = None
        # None until a call has been compared.
        self.agrees: bool | None = None

    def follow_seed(self, real_seed: Callable[[int], Any], seed: int) -> Any:
        self._stream = CudaStream(seed, self._card)
        return real_seed(seed)

    def calls_of(self, cell: Cell, prefix: str = "") -> Calls:
        watch = partial(self._compare, cell, cell.params.values)
        return compile_calls(cell, self.form_of(cell) or cell.form, prefix, watch)

    def swept_calls(self, form: Form) -> SweptCalls:
        calls = super().swept_calls(form)

        @wraps(calls.call)
        def call(**c: Any) -> Tensor:
            return self._compare(self.cell, c, calls.call(**c), c["seed"] * c["op_seed"], c["x"])

        return replace(calls, call=call)

    def run_once(self, function: Callable[..., Any], *arguments: Any, **how: Any) -> Traced:
        return self.run(function, *arguments, **how)

    def _compare(
        self, cell: Cell, values: Mapping[str, Any], y: Tensor, op_seed: int, x: Tensor = None
    ) -> Tensor:
        """A call before the first seed only shows that a kernel works."""
        stream = self._stream or (op_seed and CudaStream(0, self._card))
        if not stream or self.agrees is False:
            return y
        model, actual = cell.form.model, np.ravel(read(y))
        self.agrees = bool(model and stream.covers(model.op, cell.dtype, op_seed))
        if self.agrees:
            output = predicted(stream, cell, values, x, len(actual), op_seed)
            self.agrees = not len(first_mismatches(self, output, actual))
        return y
