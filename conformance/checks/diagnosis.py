"""After a failure, draws again to learn which common mistake the kernel makes, if any."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from conformance.backend.child import beat
from conformance.backend.lazy import paddle
from conformance.backend.probes import drawing, seeding
from conformance.backend.script import Finding
from conformance.backend.tensors import dirty_memory
from conformance.backend.trial import Trial
from conformance.catalog.case import Case
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.op import ANY_SHAPE, PERMUTES, RANDOM
from conformance.catalog.requirements import REQUIREMENTS
from conformance.stats import measures, mistakes
from conformance.stats.formats import Array
from conformance.stats.mistakes import Mistake, first_repeat

SIZE, LARGEST_SAMPLE = 2**12, 2**23
ABOUT_VALUES = ("distribution", "range")
# A kernel that fails the others may spoil memory, and further draws would not explain them.
EXAMINED = (*ABOUT_VALUES, "independence", "seeding", "contract", "graph", "training")
# With these there may be no values to look at.
ENDINGS = {"missing", "raised", "error", "crashed", "timed-out"}


def is_worth_drawing(case: Case, findings: Sequence[Finding]) -> bool:
    cell, area = case.cell, REQUIREMENTS[case.requirement].area
    ended = any(finding.symptom in ENDINGS for finding in findings)
    return bool(cell and cell.has(RANDOM)) and area in EXAMINED and not ended


def examine(trial: Trial, findings: Sequence[Finding], sampled: bool) -> None:
    """The body of a job that follows a failed case. `sampled`: that case judged its large sample."""
    trial.judged = True
    if mistake := _diagnose(trial, findings, sampled):
        trial.extra["diagnosis"] = {key: value for key, value in mistake._asdict().items() if value}


def _diagnose(trial: Trial, findings: Sequence[Finding], sampled: bool) -> Mistake | None:
    cell, area = trial.cell, REQUIREMENTS[trial.case.requirement].area
    headline = cell.op.params[0]
    plain = Trial(replace(trial.job, case=trial.case._replace(params=headline.name), pin=None))
    steps: list[tuple[Trial, Callable[[Trial], Mistake | None]]] = []
    if cell.dtype in headline.dtypes:
        steps += [(plain, _in_seeding), (plain, _unwritten), (plain, _in_sequence)]
        steps += [(plain, _in_a_long_call)] * (trial.case.requirement == "INDEP-BLOCKS")
        steps += [(plain, _in_short_calls)] * (area in ABOUT_VALUES and not sampled)
    # A parameter that is rounded to a narrower type would look like a scale or a shift.
    rounded = trial.case.requirement == "DIST-PARAMETERS"
    steps += [(trial, _in_sample)] * (area in ABOUT_VALUES and sampled and not rounded)
    steps += [(trial, _in_one_call)] * (area == "independence" and not cell.params.only)
    for own, step in steps:
        beat(trial.transcript)
        # A broken kernel may give anything, or raise.
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            if found := own.once(step, partial(step, own)):
                return found
    for finding in findings:
        if finding.symptom == "coarse":
            title, _, figure = finding.message.partition("\n")
            return Mistake("precision", title, figure)
    return None


def _in_seeding(trial: Trial) -> Mistake | None:
    values, seed = trial.calls.values, trial.seed
    first = seeding.seeded(seed, values, SIZE)
    following, again = values(SIZE), seeding.seeded(seed, values, SIZE)
    if len(np.unique(first)) < 2:
        return None
    unseeded = _same(again, seeding.seeded(seed + 1, values, SIZE))
    if _same(first, following):
        finding = f"two calls in a row give the same {len(first):,} values"
        finding += "; so does another seed" * unseeded
        return Mistake("not-advanced", "the generator is not advanced: a call repeats", finding)
    if unseeded:
        finding = f"the seeds {seed} and {seed + 1} give the same {len(first):,} values"
        return Mistake("seed-ignored", "the seed is ignored", finding)
    if _unrelated(first, again):
        finding = f"after paddle.seed({seed}), two runs give unrelated values"
        return Mistake("seed-ignored", "the seed is ignored", finding)
    if trial.cell.form.seeded and _unrelated(values(SIZE, seed), values(SIZE, seed)):
        finding = f"with the op seed {seed}, two calls give unrelated values"
        return Mistake("seed-ignored", "the op seed is ignored", finding)
    return None


def _unwritten(trial: Trial) -> Mistake | None:
    """The last elements stay the same in 128 calls, and all before them change."""
    shapes = [[33], [1025], [4099], [65_537 + 255]] + [[2, 3, 2, 5]] * trial.cell.has(ANY_SHAPE)
    paddle.seed(trial.seed)
    for shape in shapes * (not trial.cell.has(PERMUTES)):
        first, same = None, np.array(True)
        for _ in range(128):
            dirty_memory(math.prod(shape) * 4)
            y = trial.calls.shaped(shape).copy()
            first = y if first is None else first
            same = same & ((y == first) | (np.isnan(y) & np.isnan(first)))
            if not same.any():
                break
        if 0 < (count := int(same.sum())) < len(same) and same[-count:].all():
            finding = f"in the shape {shape}, the last {count:,} of {len(same):,} are never drawn"
            return Mistake("unwritten-tail", "the end of the tensor is not written", finding)
    return None


def _in_sequence(trial: Trial) -> Mistake | None:
    values = trial.calls.values
    if period := _in_one_call(trial):
        return period
    first, second = seeding.seeded(trial.seed, values, SIZE), values(SIZE)
    if start := first_repeat(first, second):
        title = f"consecutive calls overlap by {len(first) - start:,} values"
        finding = f"after a call of {len(first):,} values, the next starts at its element {start:,}"
        return Mistake("overlap", title, finding)
    calls = drawing.repeated(values, mistakes.RUN, 600)
    if not trial.cell.has(PERMUTES) and (start := first_repeat(calls.ravel(), calls.ravel())):
        title = f"the stream has a period of {start / calls.shape[1]:g} calls"
        return Mistake("period", title, "each call repeats the one that was so many before it")
    return None


def _in_a_long_call(trial: Trial) -> Mistake | None:
    return _in_one_call(trial, 2**23)


def _in_one_call(trial: Trial, size: int = 2**18) -> Mistake | None:
    x = seeding.seeded(trial.seed, trial.calls.values, size // trial.cell.form.width)
    if not (period := first_repeat(x, x)) or period > len(x) // 2:
        return None
    finding = f"in a call of {len(x):,} values, each equals the one {period:,} before it"
    return Mistake("period", f"the stream has a period of {period:,} values", finding)


def _in_sample(trial: Trial) -> Mistake | None:
    op_seed = trial.seed * trial.cell.params.op_seeded
    paddle.seed(trial.seed)
    return _in_values(trial, trial.calls.values(min(trial.size, LARGEST_SAMPLE), op_seed))


def _in_short_calls(trial: Trial) -> Mistake | None:
    paddle.seed(trial.seed)
    x = drawing.repeated(trial.calls.values, SIZE, 32).ravel()
    found = _in_values(trial, x) if trial.cell.form.law else None
    return found and found._replace(finding=f"in calls of {SIZE:,} values, {found.finding}")


def _in_values(trial: Trial, x: Array) -> Mistake | None:
    cell = trial.cell
    law, dtype = cell.law, cell.value_dtype
    x = x[:: 2 if cell.dtype in COMPLEX else 1]
    if law.whole:
        found = mistakes.modulo_bias(x, law)
    elif found := mistakes.misplaced(x, law, dtype):
        found = _as_variance(trial, found) if found.kind == "scale" else found
    else:
        found = mistakes.too_coarse(x, law, dtype) or mistakes.clipped(x, law, dtype)
    return found and found._replace(finding=f"{found.finding} (n = {len(x):,}, seed {trial.seed})")


def _as_variance(trial: Trial, scale: Mistake) -> Mistake:
    """One std cannot tell a square root from a factor, so another is tried."""
    cell = trial.cell
    if "std" not in cell.params.values or cell.law.family != "norm" or not scale.gauge:
        return scale
    other = replace(cell, params=replace(cell.params, values={**cell.params.values, "std": 9.0}))
    ratio = trial.calls_of(other).values(2**16).std(dtype="float64") / other.law.standard[1]
    seen = [ratio, scale.gauge[0] / cell.law.standard[1]]
    for power, title in (
        (-0.5, "std is taken as the variance"),
        (1, "the variance is taken as std"),
    ):
        if np.allclose(seen, np.array([9.0, cell.params.values["std"]]) ** power, rtol=0.02):
            return scale._replace(kind="std-as-variance", title=title)
    return scale


def _same(a: Array, b: Array) -> bool:
    return not measures.differences(a, b)


def _unrelated(a: Array, b: Array) -> bool:
    """Neither nearly equal, nor one a shifted copy of the other."""
    shifted = first_repeat(a, b) or first_repeat(b, a)
    return not shifted and abs(np.corrcoef(a, b)[0, 1]) < 0.25
