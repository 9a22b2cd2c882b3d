"""Assertions that spend the false-alarm budget: one `trial.alpha` a case."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conformance.backend import sample
from conformance.backend.probes import drawing
from conformance.backend.script import Traced
from conformance.backend.trial import Trial
from conformance.checks import pictures
from conformance.stats import fit, measures, order
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary

Test = Callable[[Summary, float], list[Reading]]
PARTS = ("in the real part, ", "in the imaginary part, ")


def assert_sample(trial: Trial, *tests: Test, alpha: float | None = None) -> None:
    """The cell's sample, or each part of a complex one, passes each test."""
    drawn = sample.sample_of(trial)
    share = (alpha or trial.alpha) / (len(tests) * len(drawn.parts))
    for part, summary in enumerate(drawn.parts):
        for test in tests:
            for reading in _failed(trial, test(summary, share)):
                _judge_part(trial, drawn, part, reading, partial(_picture, test, summary, share))
    trial.extra["alpha"] = trial.alpha


def assert_no_lag(trial: Trial) -> None:
    """Chosen lags over the whole sample, and every lag over its start."""
    assert_sample(trial, order.lags, alpha=trial.alpha / 2)
    drawn = sample.sample_of(trial)
    for reading in _failed(trial, drawn.every_lag):
        head = Traced(trial, f"{_excerpt(trial, drawn)}[:{order.HEAD}]", None)
        trial.judge(_in_context(trial, reading, order.HEAD), head, head)


def assert_no_repeated_block(trial: Trial) -> None:
    drawn = sample.sample_of(trial)
    for reading in _failed(trial, drawn.repeats):
        trial.judge(_in_context(trial, reading, trial.size), _excerpt(trial, drawn))
    trial.extra["alpha"] = trial.alpha


def assert_rules(trial: Trial, requirement: str) -> None:
    """Every output of the sample keeps the op's promises."""
    drawn = sample.sample_of(trial)
    outputs = trial.note(drawing.outputs, trial.calls.draw, *drawn.plan)
    for rule, count in drawn.breaches.items():
        if rule.requirement == requirement:
            fault = f"Expected: {rule.promise}. Found: outputs that break this"
            reading = Reading("broken", fault, "their number", count, 0, 0, drawing.breaches)
            trial.judge(
                _in_context(trial, reading, trial.size),
                outputs,
                trial.calls.rules[rule],
                figures={"share": count / trial.size},
            )


def assert_unrelated(
    trial: Trial, a: Traced, b: Traced, between: str, alpha: float | None = None
) -> None:
    """Two draws of one length neither correlate, in step or shifted, nor share runs or values."""
    law, share = trial.cell.law, (alpha or trial.alpha) / 4
    assert_readings(trial, order.correlated(a.value, b.value, law, share), between, a, b)
    both = trial.note(measures.joined, a, b, value=np.concatenate([a.value, b.value]))
    assert_readings(trial, order.repeats(both.value, share), between, both)
    a, b = a[: order.HEAD], b[: order.HEAD]
    assert_readings(trial, order.shifted(a.value, b.value, law, share), between, a, b)
    assert_readings(trial, order.shared(a.value, b.value, share), between, a, b)


def assert_counts(trial: Trial, drawn: Traced, chances: list[float], where: str) -> None:
    assert_readings(trial, fit.shares(drawn.value, chances, trial.alpha), where, drawn)


def assert_readings(trial: Trial, readings: list[Reading], where: str, *subjects: Traced) -> None:
    n = np.size(subjects[0].value)
    for reading in readings:
        placed = _in_context(trial, replace(reading, fault=f"{where}, {reading.fault}"), n)
        trial.judge(placed, *subjects, figures=_share(reading, n))
    trial.extra["alpha"] = trial.alpha


def _failed(trial: Trial, readings: list[Reading]) -> list[Reading]:
    """Only these need the source of a reproduction, which takes time to write."""
    trial.judged |= bool(readings)
    return [reading for reading in readings if not reading.ok]


def _judge_part(
    trial: Trial, drawn: sample.Sample, part: int, reading: Reading, picture: Callable[[], Any]
) -> None:
    summary, before = drawn.parts[part], trial.transcript
    figures = {
        **_share(reading, summary.n),
        "ks": float(np.abs(fit.cdf_errors(summary)).max()),
        "smallest": summary.smallest,
        "largest": summary.largest,
    }
    reading = replace(reading, fault=PARTS[part] * (len(drawn.parts) > 1) + reading.fault)
    values = sample.traced(trial, drawn, part)
    trial.judge(_in_context(trial, reading, summary.n), values, figures=figures, picture=picture)
    trial.transcript = before


def _share(reading: Reading, n: int) -> dict[str, float]:
    """Only a count has one."""
    return {"share": reading.seen / n} if isinstance(reading.seen, int | np.integer) else {}


def _picture(test: Test, summary: Summary, alpha: float) -> dict[str, Any]:
    if test is order.lags:
        return pictures.lags(summary, alpha)
    return pictures.law(summary, alpha, nearest=test is fit.rounding)


def _excerpt(trial: Trial, drawn: sample.Sample) -> Traced:
    return trial.note(measures.excerpt, sample.traced(trial, drawn))


def _in_context(trial: Trial, reading: Reading, n: int) -> Reading:
    return replace(reading, what=f"{reading.what} (n = {n:,}, seed {trial.seed})")
