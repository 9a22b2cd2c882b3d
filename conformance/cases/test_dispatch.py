"""Did the kernel really run on the device?

Every case proves this before it starts (conformance.backend.kernels). These state it on its own.
"""

from conformance.backend.probes import dispatch
from conformance.backend.trial import Trial
from conformance.cases.cells import own_kernel
from conformance.catalog.dtypes import FLOATING
from conformance.catalog.needs import BACKWARD
from conformance.checks.exact import assert_none
from conformance.checks.golden import assert_declared_stream
from conformance.runner.matrix import requirement


@requirement("DISPATCH-DEVICE", own_kernel, check="forward", thin=True)
def test_forward(trial: Trial) -> None:
    """With the CPU fallback off, Paddle still finds the kernel."""
    fell = trial.run(dispatch.falls_back, trial.cell.form.kernel, trial.calls.draw)
    assert_none(fell, "the kernel falls back to the CPU", "missing")


@requirement(
    "DISPATCH-DEVICE",
    lambda c: own_kernel(c) and bool(c.op.backward) and c.dtype in FLOATING,
    check="backward",
    needs=(BACKWARD,),
)
def test_backward(trial: Trial) -> None:
    """With the CPU fallback off, Paddle still finds the backward kernel."""
    calls = trial.calls
    fell = trial.run(
        dispatch.falls_back_backward, trial.cell.op.backward, calls.operand, calls.apply
    )
    assert_none(fell, "the backward kernel falls back to the CPU", "missing")


@requirement(
    "DISPATCH-ENGINE",
    own_kernel,
    when=lambda target, tier, cell: bool(
        cell and cell.op.name in target.profile.paddle_cuda_kernels
    ),
    check="is-paddles-cuda-code",
)
@requirement(
    "DISPATCH-ENGINE",
    own_kernel,
    when=lambda target, tier, cell: bool(
        cell and cell.op.name in target.profile.paddle_cpu_kernels
    ),
    check="is-paddles-cpu-code",
)
def test_is_paddles_cuda_code(trial: Trial) -> None:
    """A kernel that the profile calls Paddle's CUDA or CPU code gives the stream of that code."""
    assert_declared_stream(trial)
