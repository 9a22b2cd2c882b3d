"""Proof that the kernel under test runs on the device. Paddle falls back to the CPU silently."""

from conformance.backend.probes import dispatch
from conformance.backend.script import Ended, Script, Unsupported
from conformance.backend.trial import Trial
from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS
from conformance.stats.measures import itself
from conformance.stats.reading import Reading

_on_device: set[tuple[str, str, str]] = set()


def require_kernel(trial: Trial, kernel: str, dtype: str, owed: bool) -> None:
    """End the case unless the kernel runs on the device: as a failure if it is `owed`."""
    device = trial.device
    if (device.name, kernel, dtype) in _on_device:
        return
    script = Script(trial.transcript)
    if reason := device.why_not(kernel, dtype):
        black_list = device.traits.black_list
        seen = script.note(dispatch.unavailable, kernel, dtype, device.backends, black_list)
    elif device.kind != "cpu":
        op = next(op for op in OPS.values() if kernel in (op.name, op.backward))
        calls = trial.calls_of(Cell(op, dtype, op.params[0]))
        try:
            if kernel == op.name:
                seen = script.run(dispatch.falls_back, kernel, calls.draw)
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
    fault = f"a kernel that this backend must have is missing: {reason}"
    script.judge(Reading("missing", fault, "missing kernels", 1, 0, 0, itself), seen)
    trial.findings += script.findings
    raise Ended


def require_forward(trial: Trial) -> None:
    cell = trial.cell
    trial.calls  # noqa: B018 (raises if this release has no such call)
    kernel = cell.form.kernel
    require_kernel(trial, kernel, cell.kernel_dtype, trial.target.owes(cell, kernel))


def require_backward(trial: Trial) -> None:
    """Ops whose gradient is made of ordinary kernels have nothing to prove."""
    cell = trial.cell
    if kernel := cell.op.backward:
        require_kernel(trial, kernel, cell.dtype, trial.target.owes(cell, kernel))
