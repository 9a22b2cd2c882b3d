"""Judges the calls of a sweep. A failure says where, and is shown again at one point."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from conformance.backend.calls import SweptCalls
from conformance.backend.child import beat
from conformance.backend.probes import sweeping
from conformance.backend.tensors import read
from conformance.backend.trial import Trial
from conformance.catalog.dtypes import COMPLEX
from conformance.catalog.op import Form
from conformance.catalog.points import Point, by_name
from conformance.catalog.ranges import Length
from conformance.stats import regions
from conformance.stats.formats import Array
from conformance.stats.reading import Reading

BINS, ZONES = len(regions.SCORES) + 1, len(sweeping.ZONES)
# An entry with this Chernoff exponent counts as wrong when a failure is located.
SUSPECT = 12


class Failure(NamedTuple):
    """A reading that is out of its limits, and the functions and points that give it again."""

    reading: Reading
    subjects: tuple[Any, ...]


@dataclass
class Drawn:
    """What one point gave. `counts` is by entry, zone and bin."""

    point: Point
    rulers: list[regions.Ruler]
    counts: Array
    impossible: Array
    broken: dict[str, int] = field(default_factory=dict)

    @property
    def limits(self) -> list[Any]:
        return [[ruler.low, ruler.high, ruler.whole] for ruler in self.rulers]


def assert_sweep(trial: Trial, points: list[Point]) -> None:
    """Every value is possible, every promise is kept, and every region has its distribution."""
    _record(trial, points, _Sweep.failures)
    trial.extra["alpha"] = trial.alpha


def assert_gradients(trial: Trial, points: list[Point]) -> None:
    _record(trial, points, _Sweep.gradient_failures)


class Again(NamedTuple):
    """The subject of a finding, with which a known defect's prediction runs the sweep again."""

    trial: Trial
    points: list[Point]
    failures_of: Callable[..., list[Failure]]

    def passes_with(self, **changes: Any) -> bool:
        """Whether nothing fails once these fields of the cell's Form are changed."""
        form = replace(self.trial.cell.form, **changes)
        return not self.failures_of(_Sweep(self.trial, form), self.points)

    def calls(self) -> Iterator[tuple[Array, Array]]:
        """The input and the output of every call."""
        calls = self.trial.swept_calls(self.trial.cell.form)
        for point in self.points:
            beat(self.trial.transcript)
            for c in sweeping.calls_at(calls.operand, calls.call, point):
                yield read(c["x"]), c["y"]


def _record(trial: Trial, points: list[Point], failures_of: Callable[..., list[Failure]]) -> None:
    trial.judged = True
    for failure in failures_of(_Sweep(trial, trial.cell.form), points):
        trial.judge(failure.reading, *failure.subjects)
        trial.findings[-1].subjects = (Again(trial, points, failures_of),)


class _Sweep:
    def __init__(self, trial: Trial, form: Form) -> None:
        self.trial, self.form = trial, form
        self.calls: SweptCalls = trial.swept_calls(form)
        added = [n for n, span in trial.cell.params.values.items() if isinstance(span, Length)]
        self.lengths = ["the size", "the last axis", *added]

    def failures(self, points: list[Point]) -> list[Failure]:
        drawn, calls = [self.draw(point) for point in points], self.calls
        found, drawing = [], (calls.operand, calls.call)
        for promise, broken in calls.rules.items():
            if worst := self._worst(points, [[d.broken[promise]] for d in drawn]):
                where, index, count = worst
                fault = f"Expected: {promise}. Found: outputs that break this {where}"
                reading = _none("broken", fault, points[index], count, sweeping.count_broken)
                found.append(Failure(reading, (*drawing, broken, points[index])))
        if worst := self._worst(points, [d.impossible for d in drawn]):
            where, index, count = worst
            fault, point = f"impossible values come {where}", points[index]
            reading = _none("impossible", fault, point, count, sweeping.count_impossible)
            found.append(Failure(reading, (*drawing, calls.view, point, drawn[index].limits)))
        return found + (self._misfit(drawn) if self.form.law else [])

    def gradient_failures(self, points: list[Point]) -> list[Failure]:
        calls, measure = self.calls, sweeping.count_wrong_gradients
        functions = (calls.operand, calls.call, calls.smooth, calls.promised)
        counts = [[self._step(measure, *functions, point)] for point in points]
        if not (worst := self._worst(points, counts)):
            return []
        where, index, count = worst
        reading = _none("wrong", f"the gradient is wrong {where}", points[index], count, measure)
        return [Failure(reading, (*functions, points[index]))]

    def draw(self, point: Point) -> Drawn:
        cell, form, calls, entries = self.trial.cell, self.form, self.calls, point["entries"]
        make = (cell.dtype in COMPLEX and form.part_law) or form.law
        laws = [by_name(make, {**e, "shape": point["shape"]}) for e in entries] if make else []
        rulers = [regions.ruler(law, cell.value_dtype, form.ulps) for law in laws]
        shape = (len(entries), ZONES, BINS)
        drawn = Drawn(point, rulers, np.zeros(shape, int), np.zeros(len(entries), int))
        made = self._step(
            sweeping.count_broken,
            *(calls.operand, calls.call, calls.view, point),
            run=lambda: self._read(point, drawn.broken),
        )
        if rulers:
            values, entry, zone = map(np.concatenate, zip(*made, strict=True))
            self.trial.absorb(values)
            stray = sweeping.impossible(values, entry, drawn.limits)
            drawn.impossible = np.bincount(entry[stray], minlength=len(entries))
            cells = (entry * ZONES + zone) * BINS + regions.binned(values, entry, rulers)
            counts = np.bincount(cells[~np.isnan(values)], minlength=math.prod(shape))
            drawn.counts = counts.reshape(shape)
        return drawn

    def _read(self, point: Point, broken: dict[str, int]) -> list[list[Array]]:
        made = []
        for c in sweeping.calls_at(self.calls.operand, self.calls.call, point):
            for promise, rule in self.calls.rules.items():
                broken[promise] = broken.get(promise, 0) + int(np.count_nonzero(rule(**c)))
            if self.form.law:
                made.append(sweeping.values_of(self.calls.view, c))
        return made

    def _step(self, function: Callable[..., Any], *arguments: Any, run: Any = None) -> Any:
        """If the call raises, hangs or kills the process, its reproduction has just this point."""
        trial, before = self.trial, self.trial.transcript
        trial.note(function, *arguments)
        beat(trial.transcript)
        try:
            with np.errstate(all="ignore"):
                return run() if run else function(*arguments)
        except Exception as error:
            raise trial.ended_by(error) from error
        finally:
            trial.transcript = before

    def _worst(self, points: list[Point], counts: list[Any]) -> tuple[str, int, int] | None:
        """Where counts that should be 0 are not, a point there, and its count.

        A point has one count for each entry, or one for all of them.
        """
        totals = [int(sum(own)) for own in counts]
        if not any(totals):
            return None
        owners = np.repeat(np.arange(len(points)), [len(own) for own in counts])
        by_entry = len(owners) > len(points)
        features = [_features(p, e, by_entry) for p in points for e in _some(p, by_entry)]
        wrong = np.concatenate(counts) > 0
        where, inside = regions.locate(features, self.lengths, wrong)
        index = int(owners[np.argmax(wrong * (1 + inside))])
        return where, index, totals[index]

    def _misfit(self, drawn: list[Drawn]) -> list[Failure]:
        judged = _Judged(drawn, self.lengths, self.trial.alpha)
        if not judged.excess:
            return []
        where, suspects = judged.where()
        shown = judged
        for point in (simpler for suspect in suspects for simpler in _simpler(*suspect)):
            if (alone := _Judged([self.draw(point)], [], self.trial.alpha)).excess:
                shown = alone
                break
        assert shown.excess
        counted, excess = shown.counted(), shown.excess
        place = _words(counted[0][0]) if len(counted) == 1 else f"{len(counted)} calls"
        low, high = np.concatenate([[-np.inf], regions.SCORES, [np.inf]])[[*excess[1:3]]]
        reading = Reading(
            symptom="region",
            fault=f"the distribution is wrong {where}",
            what=f"values between the normal scores {low:g} and {high:g}, at {place}",
            seen=excess.seen,
            low=excess.low,
            high=excess.high,
            measure=sweeping.count_inside,
        )
        return [Failure(reading, (self.calls.operand, self.calls.call, self.calls.view, counted))]


class _Judged:
    """A group is the values of one entry in one zone."""

    def __init__(self, drawn: list[Drawn], lengths: list[str], alpha: float) -> None:
        self.lengths = lengths
        self.entries = [(d, index) for d in drawn for index in range(len(d.rulers))]
        self.features = [_features(d.point, d.point["entries"][i]) for d, i in self.entries]
        counts = np.concatenate([d.counts for d in drawn])
        self.owner, self.zone = np.nonzero(counts.sum(-1))
        rulers = [d.rulers[index] for d, index in self.entries]
        self.excess = None
        if not len(self.owner):  # every value is NaN, which is reported as impossible
            return
        self.tally = regions.Tally(counts[self.owner, self.zone], [rulers[i] for i in self.owner])
        self.alone = self.owner == np.arange(len(rulers))[:, None]
        found = regions.regions_of(self.features, lengths)
        masks = {words: mask[self.owner] for words, mask in found.items()}
        for zone, words in enumerate(sweeping.ZONES):
            masks[f"in {words}"] = self.zone == zone
        self.words = list(masks)
        self.masks = np.concatenate([list(masks.values()), self.alone])
        self.excess = self.tally.excess(self.masks, alpha)

    def where(self) -> tuple[str, list[tuple[Point, int]]]:
        """The words for where it is wrong, and the two entries there that are most wrong."""
        assert self.excess
        own = self.tally.surprises(self.alone).max(1)
        found = self.words[self.excess.region] if self.excess.region < len(self.words) else ""
        inside = np.isin(np.arange(len(own)), self.owner[self.masks[self.excess.region]])
        if not found or ((own > SUSPECT).sum() > 2 and found[3:] not in sweeping.ZONES):
            found, inside = regions.locate(self.features, self.lengths, own > SUSPECT)
        chosen = (self.entries[i] for i in np.argsort(np.where(inside, -own, 1))[:2])
        return found, [(drawn.point, index) for drawn, index in chosen]

    def counted(self) -> list[Any]:
        """The argument of `count_inside` that gives the excess again."""
        assert self.excess
        mask, ends = self.masks[self.excess.region], [self.excess.first, self.excess.last]
        found: dict[int, Any] = {}
        for owner, zone in zip(self.owner[mask], self.zone[mask].tolist(), strict=True):
            drawn, index = self.entries[owner]
            group = [index, zone, *drawn.rulers[index].edges[ends].tolist()]
            found.setdefault(id(drawn), [drawn.point, []])[1].append(group)
        return list(found.values())


def _simpler(point: Point, index: int) -> list[Point]:
    """The point with more values: with one entry for all its elements, and then as it is."""
    more: Point = {
        **point,
        "repeats": point["repeats"] * (8 if math.prod(point["shape"]) < 2**14 else 1),
    }
    single: Point = {**more, "entries": [point["entries"][index]]}
    return [single, more][: len(point["entries"])]


def _some(point: Point, every: bool) -> list[dict[str, Any]]:
    return point["entries"][: None if every else 1]


def _features(point: Point, entry: dict[str, Any], each_too: bool = True) -> dict[str, Any]:
    shape = point["shape"]
    given = {name: value for name, value in entry.items() if each_too or name not in point["each"]}
    return {**given, "the size": math.prod(shape), "the last axis": shape[-1] if shape else 1}


def _words(point: Point) -> str:
    first, *others = point["entries"]
    named = {name: value for name, value in first.items() if name != "rank"}
    words = (
        f"{name} by element" if others and name in point["each"] else f"{name}={value!r}"
        for name, value in named.items()
        if name != "op_seed" or value
    )
    return ", ".join([f"shape {point['shape']}", *words])


def _none(symptom: str, fault: str, point: Point, count: int, measure: Any) -> Reading:
    return Reading(symptom, fault, f"their number at {_words(point)}", count, 0, 0, measure)
