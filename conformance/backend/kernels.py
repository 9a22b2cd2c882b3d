"""Proof that the kernel under test runs on the device. Paddle falls back to the CPU silently."""

import contextlib

from conformance.backend.apis import lacking_api
from conformance.backend.calls import Calls
from conformance.backend.child import beat
from conformance.backend.helpers import require_helpers
from conformance.backend.probes import aliasing, dispatch
from conformance.backend.script import Borrowing as Borrowing
from conformance.backend.script import Ended, Finding, Script, Unsupported
from conformance.backend.trial import Trial
from conformance.catalog import needs
from conformance.catalog.dtypes import F32
from conformance.catalog.helpers import HELPER_KERNELS
from conformance.catalog.ops import plain_cell
from conformance.stats.measures import itself
from conformance.stats.reading import Reading

_on_device: set[tuple[str, str, str]] = set()


def require_kernel(trial: Trial, kernel: str, dtype: str, owed: bool) -> None:
    """End the case unless the kernel runs on the device: as a failure if it is required (`owed`)."""
    device = trial.device
    if (device.name, kernel, dtype) in _on_device:
        return
    script = Script(trial.transcript)
    if reason := device.why_not(kernel, dtype):
        black_list = device.traits.black_list
        seen = script.note(dispatch.unavailable, kernel, dtype, device.backends, black_list)
    elif device.kind != "cpu":
        cell = plain_cell(kernel, dtype)
        calls = trial.calls_of(cell)
        try:
            if kernel != cell.op.backward:
                seen = script.run(dispatch.falls_back, kernel, calls.draw)
                if owed and not seen.value:
                    _require_helpers(script, calls)
            else:
                seen = script.run(dispatch.falls_back_backward, kernel, calls.operand, calls.apply)
        finally:
            trial.findings += script.findings
        if seen.value:
            reason = f"with the fallback off, Paddle finds no {dtype} kernel {kernel!r} to run"
    if not reason:
        _on_device.add((device.name, kernel, dtype))
        return
    if not owed:
        raise Unsupported("kernel", reason, kernel)
    trial.extra["missing"] = kernel
    fault = f"a kernel that this backend must have is missing: {reason}"
    script.judge(Reading("missing", fault, "missing kernels", 1, 0, 0, itself), seen)
    trial.findings += script.findings
    raise Ended


def _require_helpers(script: Script, calls: Calls) -> None:
    """A required kernel whose plainest call lacks a helper would be unsupported in every case."""
    try:
        script.run(calls.values, 256)
    except Unsupported as reason:
        message = f"a kernel that this backend must have cannot run: it {reason}"
        script.findings.append(Finding("raised", message, script.transcript.survival_program(3600)))
        raise Ended from None


def borrow(trial: Trial, kernel: str, dtype: str) -> None:
    """End the case as unsupported if another op's kernel, which it is about to use, is broken.

    That op's own cases are the ones to fail.
    """
    if (kernel, dtype) not in trial.job.broken:
        script = Script(trial.transcript)
        beat(Borrowing((kernel, dtype)))
        with contextlib.suppress(Ended):
            script.run(trial.calls_of(plain_cell(kernel, dtype)).values, 256)
        beat(Borrowing(None))
        if not script.findings:
            return
    raise Unsupported("broken", f"needs the {dtype} kernel {kernel!r}, which is broken", kernel)


def require_needs(trial: Trial) -> None:
    """End the case unless it has all that its declaration names."""
    case, target = trial.case, trial.target
    wanted = target.rulebook.needs_of(case)
    for kernel, dtype in target.rulebook.borrowed_by(case):
        require_helpers(trial, plain_cell(kernel, dtype).form.helper_kernels, dtype)
        borrow(trial, kernel, dtype)
    for kernel, dtype in target.rulebook.kernels_of(case):
        require_kernel(trial, kernel, dtype, bool(case.op) and target.owes(trial.cell, kernel))
    require_helpers(trial, target.rulebook.helpers_of(case), case.dtype or F32)
    if needs.VIEWS in wanted:
        require_views(trial)
    if needs.NO_FALLBACK in wanted:
        require_in_place_helpers(trial)
    if needs.SECOND_CARD in wanted and trial.device.cards < 2:
        raise Unsupported("cards", "needs a second card")
    for api in (need for need in wanted if need.startswith("paddle.")):
        if lacking_api(f"{api}()"):
            raise Unsupported("release", f"Paddle {target.paddle} has no {api}")


def clear_wrapper(trial: Trial) -> None:
    """A thin op does not list its helpers. If it fails while one is broken, it is not blamed.

    This hides nothing: its random kernel has cases of its own.
    """
    if trial.findings and trial.case.op and trial.cell.op.thin and trial.cell.wraps:
        findings, trial.findings = trial.findings, []
        require_helpers(trial, HELPER_KERNELS, trial.cell.dtype)
        trial.findings = findings


def require_in_place_helpers(trial: Trial) -> None:
    """Some fills are a chain of in-place ops. One that falls back to the CPU moves the tensor."""
    if trial.cell.wraps:
        trial.run(dispatch.without_fallback, trial.calls.draw, [8])


def require_views(trial: Trial) -> None:
    if not trial.run(aliasing.has_views, trial.cell.dtype).value:
        raise Unsupported("views", "slices are copies here")


def require_forward(trial: Trial) -> None:
    cell = trial.cell
    trial.calls  # noqa: B018 (raises if this release has no such call)
    if gap := trial.target.gap_of(trial.case):
        raise Unsupported("flag", f"with {gap.flag}, {gap.why}", gap.flag)
    kernel = cell.form.kernel
    if not trial.device.why_not(kernel, cell.kernel_dtype):
        for used in (cell, plain_cell(kernel, cell.kernel_dtype)):  # the proof makes the plain call
            require_helpers(trial, used.form.helper_kernels, used.dtype)
    require_kernel(trial, kernel, cell.kernel_dtype, trial.target.owes(cell, kernel))
    if not trial.job.named and (defect := trial.target.hazard_of(trial.case)):
        message = f"not launched: by known defect {defect}, it may keep the card busy for ever"
        raise Unsupported("hazard", f"{message}. To run it, select it with --rng-case", defect)


def require_backward(trial: Trial) -> None:
    """Ops whose gradient is made of ordinary kernels have nothing to prove."""
    cell = trial.cell
    if kernel := cell.op.backward:
        require_kernel(trial, kernel, cell.dtype, trial.target.owes(cell, kernel))
