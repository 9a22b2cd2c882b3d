"""Proves that a device still works. After a trap, a card fails every later call of its process."""

import contextlib
from typing import Any

from conformance.backend.calls import Function
from conformance.backend.child import beat
from conformance.backend.kernels import Borrowing
from conformance.backend.lazy import paddle
from conformance.backend.program import Transcript
from conformance.backend.script import Ended, Script, Unsupported, call_source, functions_in
from conformance.backend.tensors import read, tensor
from conformance.backend.trial import SMALL, Trial
from conformance.catalog.needs import FALLBACK
from conformance.catalog.ops import plain_cell

STOPPED = "the device stopped working"
# For each device, the plainest call of each kernel and dtype that has worked in this process.
_witnesses: dict[str, dict[tuple[str, str], Function]] = {}
# For each device, a kernel and dtype that failed before any had worked. It may have trapped.
_suspects: dict[str, tuple[str, str]] = {}


class DeviceLost(Exception):
    """The device does not work in this process any more."""


def prove_device(witness: Function | None) -> None:
    """Wait for the device, copy to it and back, and run a kernel that has worked before."""
    try:
        paddle.device.synchronize()
        read(tensor([1.0], "float32"))
        if witness:
            witness(256)
            paddle.device.synchronize()
    except Exception as error:
        raise RuntimeError(f"{STOPPED}: {error}") from error


def witness_of(trial: Trial) -> Function | None:
    """The case's own kernel where possible, so that another's fault is not charged to it."""
    known = _witnesses.get(trial.device.name, {})
    return known.get(_kernel_of(trial)) or next(iter(known.values()), None)


class Watch:
    """Follows the news of one case, and proves the device wherever the blame changes hands."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.can_trap = trial, bool(trial.device.traits.synchronize)
        # The steps that ran last, and the other op's kernel that is in use.
        self.steps: Transcript | None = None
        self.borrowed: tuple[str, str] | None = None

    def hear(self, news: Any) -> None:
        if isinstance(news, Transcript):
            self.steps = news
        elif isinstance(news, Borrowing):
            self.prove()
            self.borrowed = news.kernel

    def find_witness(self) -> None:
        """Call this once the case's kernel is known to run on the device."""
        trial, known = self.trial, _witnesses.setdefault(self.trial.device.name, {})
        if not self.can_trap or (key := _kernel_of(trial)) in known:
            return
        kernel, dtype = key
        with contextlib.suppress(Ended, Unsupported):  # the case itself will meet that
            values = trial.calls_of(plain_cell(kernel, dtype), "witness_").values
            Script(trial.transcript).run(values, SMALL)
            known[key] = values

    def prove(self, last_raised: bool = False) -> None:
        """Raises DeviceLost, and leaves in `steps` what shows it.

        With `last_raised`, an exception from the last step is no fault.
        """
        if not self.can_trap or not self.steps:
            return
        witness, steps = witness_of(self.trial), self.steps.going_on(last_raised)
        line = call_source(prove_device, (witness,))
        beat(steps.then(line, *functions_in(prove_device, witness)))
        try:
            prove_device(witness)
        except RuntimeError as error:
            raise DeviceLost(" ".join(str(error).split())[:800]) from error
        self.steps = steps

    def follows_suspect(self) -> bool:
        """Whether the case failed where no kernel has worked since another's unproved failure."""
        trial = self.trial
        if not self.can_trap or not trial.case.op or witness_of(trial):
            return False
        if FALLBACK in trial.target.rulebook.needs_of(trial.case):  # the CPU made its calls
            return False
        if not (self.steps and (trial.findings or "unsupported" in trial.extra)):
            return False
        key = _kernel_of(trial)
        return _suspects.setdefault(trial.device.name, key) != key and bool(trial.findings)


def _kernel_of(trial: Trial) -> tuple[str, str]:
    return (trial.cell.form.kernel, trial.cell.kernel_dtype) if trial.case.op else ("", "")
