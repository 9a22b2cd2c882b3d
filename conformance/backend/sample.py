"""Draws a cell's large sample once, and keeps only what was learnt from it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from zlib_ng.zlib_ng import crc32

from conformance.backend.calls import Calls
from conformance.backend.child import beat
from conformance.backend.crew import Crew, release_freed_memory, spare_cores
from conformance.backend.probes import drawing
from conformance.backend.script import Traced, call_source
from conformance.backend.tensors import read
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.op import Rule
from conformance.catalog.tiers import LARGEST_CALL
from conformance.stats import bounds, measures, order
from conformance.stats.formats import Array
from conformance.stats.reading import Reading
from conformance.stats.summary import Summary


@dataclass
class Sample:
    # One for real values; for complex ones, the real part's and the imaginary part's.
    parts: list[Summary]
    # The arguments that draw it again: seed, values a call, calls and op seed.
    plan: tuple[int, int, int, int]
    breaches: dict[Rule, int]
    # Tests of order that need the values themselves, taken of `measures.excerpt`.
    repeats: list[Reading] = field(default_factory=list)
    every_lag: list[Reading] = field(default_factory=list)
    digest: int = 0


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds: float


_samples: dict[tuple[object, ...], Sample] = {}


def sample_of(trial: Trial) -> Sample:
    key = (*trial.case[2:], trial.seed, trial.size)
    if key not in _samples:
        _samples[key] = _draw(trial)
    sample = _samples[key]
    trial.digest, trial.sampled = sample.digest, True
    return sample


def traced(trial: Trial, sample: Sample, part: int | None = None) -> Traced:
    """The sample's values as the reproduction draws them."""
    values = trial.note(drawing.sample, trial.calls.values, *sample.plan)
    whole = part is None or len(sample.parts) == 1
    return values if whole else trial.note(drawing.one_part, values, part)


def outputs_again(trial: Trial, calls: Calls) -> Iterator[Array]:
    """The sample's whole outputs. Raises ValueError at the end if they were not the same."""
    drawn, digest = sample_of(trial), 0
    for y in map(read, drawing.outputs(calls.draw, *drawn.plan)):
        beat(trial.transcript)
        digest = crc32(calls.view(y).data, digest)
        yield y
    if digest != drawn.digest:
        raise ValueError("the same seed gave another sample")


def _draw(trial: Trial) -> Sample:
    cell, calls = trial.cell, trial.calls
    count = 2 if cell.dtype in COMPLEX else 1
    size = min(trial.size, LARGEST_CALL // (cell.form.bulk * count))
    plan = (trial.seed, size, trial.size // size, trial.seed * cell.params.op_seeded)
    parts = [Summary(cell.law, cell.value_dtype, cell.thorough) for _ in range(count)]
    sample, pieces = Sample(parts, plan, dict.fromkeys(calls.rules, 0)), []
    if trial.size >= LARGEST_CALL:
        release_freed_memory()

    before = trial.transcript
    line = f"for _ in {call_source(drawing.sample, (calls.values, *plan))}:\n    pass"
    trial.transcript = before.then(line, drawing.sample, calls.values)
    beat(trial.transcript)
    outputs, started = drawing.outputs(calls.draw, *plan), time.perf_counter()
    with Crew(spare_cores() if trial.size > measures.CHUNK else 1) as crew:
        for done in range(plan[2]):
            asked = time.perf_counter()
            try:
                y = read(next(outputs))
            except Exception as error:
                raise trial.ended_by(error) from error
            trial.paddle_seconds += time.perf_counter() - asked
            for rule, broken in calls.rules.items():
                sample.breaches[rule] += drawing.count_marked(broken, y)
            values = calls.view(y)
            # The crew read the last call while this one was drawn.
            crew.finish()
            crew.start(partial(crc32, values, sample.digest), partial(setattr, sample, "digest"))
            if cell.thorough:
                pieces += measures.excerpts([values], later=done > 0)
                if done + 1 == plan[2]:
                    crew.start(partial(_read_excerpt, sample, pieces))
            for index, summary in enumerate(parts):
                for chunk in measures.chunks([values[index::count]]):
                    crew.start(partial(summary.of_chunk, chunk), summary.merge)
            del y, values, chunk
            beat(Progress(done + 1, plan[2], time.perf_counter() - started))
        crew.finish()
    trial.transcript = before
    return sample


def _read_excerpt(sample: Sample, pieces: list[Array]) -> None:
    excerpt = np.concatenate(pieces)
    head, law = excerpt[: order.HEAD], sample.parts[0].law
    sample.repeats = order.repeats(excerpt, bounds.ALPHA)
    sample.every_lag = [
        replace(reading, symptom="lag")
        for reading in order.shifted(head, head, law, bounds.ALPHA / 2)
    ]
