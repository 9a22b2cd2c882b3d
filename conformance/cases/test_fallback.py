"""What does a model meet where Paddle sends a random op to the CPU?"""

import contextlib

from conformance.backend.elsewhere import elsewhere
from conformance.backend.kernels import require_kernel
from conformance.backend.probes import autograd, seeding
from conformance.backend.script import Traced, Unsupported
from conformance.backend.trial import SMALL, Trial
from conformance.cases.cells import own_random_kernel
from conformance.catalog.needs import FALLBACK
from conformance.catalog.op import SCALES
from conformance.runner.matrix import requirement
from conformance.stats import formats, measures
from conformance.stats.reading import Reading


@requirement(
    "DISPATCH-FALLBACK",
    own_random_kernel,
    when=lambda target, tier, cell: target.device.kind != "cpu",
    check="repeats",
    needs=(FALLBACK,),
)
def test_repeats(trial: Trial) -> None:
    """It passes only if the op does not fall back: the CPU's values say nothing of the device."""
    cell = trial.cell
    try:
        require_kernel(trial, cell.form.kernel, cell.kernel_dtype, owed=False)
        trial.judged = True
    except Unsupported as lack:
        found = "and the CPU cannot run it either"
        with contextlib.suppress(Unsupported):
            _judge_on_the_cpu(trial)
            found = "so it runs on the CPU, where it repeats"
        if not trial.findings:
            raise Unsupported("fallback", f"{lack}, {found}", lack.lacks) from None


def _judge_on_the_cpu(trial: Trial) -> None:
    trial.reseed()
    first = trial.draw()
    trial.reseed()
    _assert_same("seed", "paddle.seed does not make it repeat", first, trial.draw())

    trial.reseed()
    trial.draw(257)
    state, saved = trial.run("paddle.get_rng_state"), trial.run(seeding.saved_state, False)
    expected = trial.draw()
    trial.run("paddle.set_rng_state", state)
    _assert_same("state", "set_rng_state does not restore it", expected, trial.draw())
    there = elsewhere(trial, seeding.resumed, saved, False, trial.calls.values, SMALL)
    _assert_same("resume", "a resumed run draws other values", expected, there)

    if trial.cell.has(SCALES):
        calls, (precision, _, _) = trial.calls, formats.FLOATS[trial.cell.dtype]
        trial.reseed()
        back, forth = trial.run(autograd.factors, calls.operand, calls.apply, 1000, True)
        tolerance = max(2.0 ** (3 - precision), 2.0**-20)
        _assert_same("recompute", "recompute gives wrong gradients", forth, back, tolerance)


def _assert_same(symptom: str, fault: str, a: Traced, b: Traced, tolerance: float = 0.0) -> None:
    fault, what = f"it falls back to the CPU, and {fault}", f"wrong values of {len(a.value):,}"
    wrong = measures.mismatches(a.value, b.value, tolerance)
    reading = Reading(symptom, fault, what, wrong, 0, 0, measures.mismatches, (tolerance,))
    a.script.judge(reading, a, b)
