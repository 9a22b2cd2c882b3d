"""Asks each known defect whether a failure is the wrong output that it predicts."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

import numpy as np

from conformance.backend import sample
from conformance.backend.child import beat
from conformance.backend.lazy import paddle
from conformance.backend.probes.drawing import whole
from conformance.backend.script import Finding
from conformance.backend.trial import Trial
from conformance.catalog.defects import DEFECTS
from conformance.catalog.op import Cell
from conformance.checks.replay import is_cuda_stream
from conformance.stats.formats import Array


def check_predictions(trial: Trial) -> None:
    """Fills in `agrees_with` of each finding."""
    defects = [
        d for d in DEFECTS.values() if trial.findings and d.excuses(trial.target, trial.case)
    ]
    for finding in trial.findings:
        for defect in defects:
            signs = [sign for sign in defect.signs if sign.matches(trial.case, finding.record())]
            if not (predictions := [sign.predicts for sign in signs if sign.predicts]):
                continue
            beat(trial.transcript)
            try:
                agrees = any(predicts(_Observed(trial, finding)) for predicts in predictions)
                why = "the output is not the one that it predicts"
            except Exception as error:  # a broken kernel may give anything, or raise
                agrees, why = False, f"its prediction raised {type(error).__name__}: {error}"[:200]
            if agrees:
                finding.agrees_with += (defect.id,)
            elif (note := f"this is not known defect {defect.id}: {why}") not in trial.notes:
                trial.notes.append(note)
        finding.subjects = ()


class _Observed:
    """See catalog.defects.record.Observed."""

    def __init__(self, trial: Trial, finding: Finding) -> None:
        self._trial, self.paddle, self.device = trial, trial.target.paddle, trial.device
        self.seed, self.alpha = trial.seed, trial.alpha
        self.symptom, self.subjects = finding.symptom, finding.subjects
        self.figures: Mapping[str, float] = finding.figures

    @property
    def cell(self) -> Cell:
        return self._trial.cell

    def sample(self, part: int = 0) -> Iterator[Array]:
        parts = len(sample.sample_of(self._trial).parts)
        return (np.ascontiguousarray(self.view(y)[part::parts]) for y in self.outputs())

    def outputs(self) -> Iterator[Array]:
        return sample.outputs_again(self._trial, self._trial.calls)

    def calls(self, seed: int, sizes: Sequence[int]) -> list[Array]:
        paddle.seed(seed)
        op_seed = seed * self.cell.params.op_seeded
        return [self._trial.calls.values(size, op_seed) for size in sizes]

    def operand(self, size: int) -> Array:
        return whole(self._trial.calls.operand, size)

    def beside(self, call: str) -> tuple[Array, Array]:
        trial, outputs = self._trial, []
        for calls in (trial.calls, trial.calls_with(call, "other_")):
            paddle.seed(self.seed)
            outputs.append(whole(calls.draw, min(trial.size, 2**13)))
        return outputs[0], outputs[1]

    def view(self, output: Array) -> Array:
        return self._trial.calls.view(output)

    def is_cuda_stream(self) -> bool:
        return is_cuda_stream(self._trial)

    def once(self, key: Hashable, compute: Callable[[], bool]) -> bool:
        return self._trial.once(key, compute)
