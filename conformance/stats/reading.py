"""What a statistical test reports: one figure, its limits, and how to measure it again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    # One stable word for the kind of fault; known defects are matched by it.
    symptom: str
    # What it means if `seen` is outside [low, high], and what `seen` is.
    fault: str
    what: str
    seen: float
    low: float
    high: float
    # measure(the values, *arguments) gives `seen` again.
    measure: Callable[..., float]
    arguments: tuple[Any, ...] = ()

    @property
    def ok(self) -> bool:
        return self.low <= self.seen <= self.high
