"""Distributions that no family describes: those that a faulty kernel gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from conformance.stats.formats import Array
from conformance.stats.laws import GRID_POINTS, Integers, Law


@dataclass(frozen=True)
class Atoms(Law):
    """A finite set of values, each with its chance. A kernel may miss a value by `slack`."""

    # The values and then their chances, as bytes so that the record can be hashed.
    table: bytes = b""

    @cached_property
    def _rows(self) -> Array:
        return np.frombuffer(self.table).reshape(2, -1)

    @property
    def values(self) -> Array:
        return self._rows[0]

    @property
    def chances(self) -> Array:
        return self._rows[1]

    @property
    def peak(self) -> float:
        return float(self.chances.max())

    @property
    def lumpy(self) -> bool:
        return True

    def cdf(self, x: Array) -> Array:
        return np.append(0.0, self.chances.cumsum())[self.values.searchsorted(x, "right")].clip(
            0, 1
        )

    def sf(self, x: Array) -> Array:
        return np.append(self.chances[::-1].cumsum()[::-1], 0.0)[
            self.values.searchsorted(x, "right")
        ]

    def grid(self) -> Array:
        """Points between neighbouring values, evenly spaced in their number and at each end."""
        between = np.concatenate(
            [[self.low], (self.values[:-1] + self.values[1:]) / 2, [self.high]]
        )
        chosen = between[:: 1 + len(between) // GRID_POINTS]
        return np.concatenate([between[:64], chosen, between[-64:]])

    def distance(self, x: Array) -> Array:
        """From each x to the nearest value."""
        return np.abs(x - self.values[((self.values[:-1] + self.values[1:]) / 2).searchsorted(x)])

    @cached_property
    def standard(self) -> tuple[float, float]:
        mean = float(self.values @ self.chances)
        spread = float(np.sqrt((self.values - mean) ** 2 @ self.chances))
        return mean, spread if spread > 2.0**-40 * max(abs(mean), 1) else 1.0


def atoms(values: ArrayLike, weights: ArrayLike = (1.0,), slack: float = 0.0) -> Atoms:
    """Finite values in any order, which may repeat, with weights of any sum."""
    weights = np.asarray(weights, np.float64)
    distinct, index = np.unique(np.asarray(values, np.float64)[weights > 0], return_inverse=True)
    chances = np.bincount(index, weights[weights > 0]) / weights.sum()
    low, high = float(distinct[0] - slack), float(distinct[-1] + slack)
    return Atoms("atoms", (), low, high, slack=slack, table=np.stack([distinct, chances]).tobytes())


class Run(NamedTuple):
    """The numbers 0, step, 2 × step, ... below `stop`, which share `chance` evenly."""

    chance: float
    stop: int
    step: int = 1


@dataclass(frozen=True)
class Runs(Integers):
    """Whole numbers from `low` to `high`: a mixture of runs, each of which starts at `low`.

    A run with a negative chance takes that much away from the others.
    """

    runs: tuple[Run, ...] = ()

    @property
    def lumpy(self) -> bool:
        return any(run.step > 1 for run in self.runs)

    @property
    def peak(self) -> float:
        return min(1.0, sum(max(run.chance, 0) * run.step / run.stop for run in self.runs))

    def cdf(self, x: Array) -> Array:
        steps = self._steps(self.low, x)
        shares = (
            chance * np.minimum((steps // step + 1) * (step / stop), 1)
            for chance, stop, step in self.runs
        )
        return np.where(x < self.low, 0.0, sum(shares)).clip(0, 1)

    def sf(self, x: Array) -> Array:
        """Never less than it is: the distance to `high` is exact where 1 − cdf is not."""
        return np.maximum(1 - self.cdf(x), super().sf(x))


def runs(low: int, count: int, parts: Iterable[Run]) -> Runs:
    return Runs("runs", (), low, low + count - 1, runs=tuple(run for run in parts if run.stop))
