"""Assertions with no statistics in them. A failed one is recorded, and the case goes on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.backend.script import Traced
from conformance.stats import measures
from conformance.stats.reading import Reading


def assert_same_bits(a: Traced, b: Traced, fault: str) -> None:
    _assert_zero("differs", fault, "elements that differ", measures.differences, a, b)


def assert_distinct(streams: Traced, fault: str) -> None:
    _assert_zero("identical", fault, "streams that equal an earlier one", measures.twins, streams)


def assert_differ(a: Traced, b: Traced, fault: str) -> None:
    assert_distinct(Traced(a.script, f"[{a}, {b}]", [a.value, b.value]), fault)


def assert_values(seen: Traced, expected: Any, fault: str, tolerance: float = 0.0) -> None:
    wanted = expected.value if isinstance(expected, Traced) else expected
    what = f"elements of {_brief(seen.value)} that differ from {_brief(wanted)}"
    _assert_zero("wrong", fault, what, measures.mismatches, seen, expected, tolerance)


def assert_all_zero(seen: Traced, fault: str) -> None:
    what = f"elements of {_brief(seen.value)} that are not zero"
    _assert_zero("non-zero", fault, what, measures.non_zero, seen)


def assert_is(seen: Traced, expected: Any, fault: str) -> None:
    what = f"{seen.value!r} differs from {expected!r}"
    _assert_zero("wrong", fault, what, measures.unequal, seen, expected)


def assert_none(count: Traced, fault: str, symptom: str = "wrong") -> None:
    _assert_zero(symptom, fault, "count", measures.itself, count)


def _assert_zero(
    symptom: str, fault: str, what: str, measure: Callable[..., float], first: Traced, *others: Any
) -> None:
    values = (s.value if isinstance(s, Traced) else s for s in (first, *others))
    first.script.judge(
        Reading(symptom, fault, what, measure(*values), 0, 0, measure), first, *others
    )


def _brief(values: Any) -> str:
    items = np.ravel(values).tolist()
    return f"[{', '.join(f'{item:.6g}' for item in items[:6])}{', ...' * (len(items) > 6)}]"
