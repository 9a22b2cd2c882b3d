"""The ranges of a swept parameter set. See `swept` in catalog.op."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from conformance.catalog.dtypes import F32, HALF
from conformance.stats import formats


def held(value: float, dtype: str) -> float:
    """The nearest number that both the dtype and a kernel's fp32 argument hold."""
    return float(formats.round_to(value, dtype if dtype in HALF else F32))


@dataclass(frozen=True)
class Span:
    """Numbers from low to high, on a log scale. The half types keep to 2^-7 to 2^10."""

    low: float
    high: float
    # Negative too, with these magnitudes.
    signed: bool = False
    whole: bool = False
    # A tensor: each element has a value of its own.
    each: bool = False

    def at(self, place: float, dtype: str) -> Any:
        """The value at a place from 0 to 1."""
        low, high = self.low, self.high
        if dtype in HALF:
            low, high = max(low, 2.0**-7), min(high, 2.0**10)
        value = low * (high / low) ** place
        return round(value) if self.whole else held(value, dtype)


class Linear(Span):
    def at(self, place: float, dtype: str) -> Any:
        return held(self.low + (self.high - self.low) * place, dtype)


class Chance(Span):
    """Probabilities whose odds go from low to high, so that both ends are searched alike."""

    def at(self, place: float, dtype: str) -> Any:
        odds = Span(self.low, min(self.high, 2.0**7 if dtype in HALF else math.inf)).at(
            place, dtype
        )
        return held(odds / (1 + odds), dtype)


class Length(Span):
    """The length of an axis that the call adds to `shape`, such as the number of categories."""

    def at(self, place: float, dtype: str) -> Any:
        return round(self.low * (self.high / self.low) ** place)


@dataclass(frozen=True)
class Choice:
    options: tuple[Any, ...]


@dataclass(frozen=True)
class Derived:
    """Follows from `shape` and the arguments before it, which `of` takes by name."""

    of: Callable[..., Any]

    def __repr__(self) -> str:
        return "Derived(...)"


# For an op that shifts and scales: a location within 30 spreads of 0 leaves the spread visible.
SPREAD, OFFSET = Span(1e-6, 1e6), Span(0.01, 30, signed=True)
NORMAL = {"std": SPREAD, "offset": OFFSET, "mean": Derived(lambda offset, std: offset * std)}
UNIFORM = {
    "width": SPREAD,
    "offset": OFFSET,
    "min": Derived(lambda offset, width: offset * width),
    "max": Derived(lambda min, width: min + width),
}
# The doc disclaims bounds that leave out everything within 2σ of the mean.
TRUNCATED = {
    **NORMAL,
    "offset": Span(0.01, 4, signed=True),
    "start": Linear(-5, 2),
    "width": Span(0.1, 10),
    "a": Derived(lambda mean, std, start: mean + start * std),
    "b": Derived(lambda mean, std, start, width: mean + (max(start, -2) + width) * std),
}
CHANCE = Chance(1e-4, 1e4)
