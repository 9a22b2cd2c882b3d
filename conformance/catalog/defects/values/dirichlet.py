"""The defect of dirichlet, whose gamma draws are clamped at the least normal number."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import FIT_CASES, FIT_SYMPTOMS, distribution
from conformance.catalog.defects.words import ALL, ON_CUDA_TOO
from conformance.catalog.dtypes import F64
from conformance.stats import formats, laws
from conformance.stats.formats import Array
from conformance.stats.prediction import Prediction

# Sums of gammas are tabulated in units of the least normal number: in steps of STEP up to NEAR, and
# in steps of LOG_STEP in their logarithm. Past NEAR the clamp hardly matters.
STEP, NEAR, LOG_STEP = 2.0**-5, 2.0**13, 2.0**-7


@dataclass(frozen=True)
class ClampedShare(laws.Law):
    """G / (G + S), where S is a sum of other gammas, and each gamma is raised to `tiny`.

    The arguments are those of the beta distribution that this would be without the clamp.
    """

    others: tuple[float, ...] = ()
    tiny: float = 0.0

    def cdf(self, x: Array) -> Array:
        """With r = x / (1 − x), the chance that G ≤ r S: with G clamped, and with G not clamped."""
        from scipy.special import gammainc, logit

        log_odds = logit(x.astype(F64).clip(0, 1))
        clamped = gammainc(self.arguments[0], self.tiny) * (1 - self._sum_cdf(-log_odds))
        return np.where(x >= 1, 1.0, clamped + np.interp(log_odds, *self._unclamped, left=0))

    def sf(self, x: Array) -> Array:
        return 1 - self.cdf(x)

    def grid(self) -> Array:
        log_odds = np.append(np.linspace(math.log(self.tiny), 37, 1024), np.linspace(-8, 8, 512))
        all_clamped = np.array([1 - 2.0**-18, 1 + 2.0**-18]) / (len(self.others) + 1)
        return np.append(1 / (1 + np.exp(-log_odds)), all_clamped)

    def _sum_cdf(self, log_sum: Array) -> Array:
        return np.interp(log_sum, *self._sum, left=0)

    @cached_property
    def _sum(self) -> tuple[Array, Array]:
        """Points log(S / tiny), and the CDF of S at each."""
        from scipy.special import gammainc

        least, size = len(self.others), round(NEAR / STEP)
        cuts = (np.arange(size) + 0.5) * STEP
        spectra = {
            alpha: np.fft.rfft(
                np.diff(gammainc(alpha, self.tiny * (1 + cuts)), prepend=0), (least + 1) * size
            )
            for alpha in set(self.others)
        }
        near = np.fft.irfft(math.prod(spectra[alpha] for alpha in self.others))[:size].cumsum()
        far = np.arange(math.log(least + cuts[-1]), 4 - math.log(self.tiny), LOG_STEP)
        free = gammainc(sum(self.others), np.exp(far + math.log(self.tiny)))
        free += (near[-1] - free[0]) * np.exp(far[0] - far)  # the clamp's effect falls as 1 / S
        all_clamped = gammainc(self.others, self.tiny).prod()
        points = np.concatenate([np.log(least + np.append(0, cuts)), far[1:]])
        return points, np.concatenate([[all_clamped], near, free[1:]])

    @cached_property
    def _unclamped(self) -> tuple[Array, Array]:
        """Points log r, and at each the chance that tiny < G ≤ r S."""
        from scipy.special import gammainc

        least, size = math.log(len(self.others)), round((4 - math.log(self.tiny)) / LOG_STEP)
        weights = np.diff(self._sum_cdf(least + (np.arange(size) + 0.5) * LOG_STEP), prepend=0)
        log_limits = np.arange(-size, size + round(40 / LOG_STEP)) * LOG_STEP
        limits = np.exp(log_limits.clip(0) + math.log(self.tiny))
        between = gammainc(self.arguments[0], limits) - gammainc(self.arguments[0], self.tiny)
        length = 2 ** len(between).bit_length()
        sums = np.fft.irfft(np.fft.rfft(between, length) * np.fft.rfft(weights, length).conj())
        return log_limits[:-size] - least, np.maximum.accumulate(
            sums[: len(between) - size].clip(0)
        )


@distribution
def clamped_gammas(seen: Observed) -> Prediction:
    """A row of gamma draws, each raised to the least normal number, divided by their sum."""
    cell = seen.cell
    others = list(cell.params.values["alphas"])
    own, tiny = others.pop(cell.params.values["k"]), 2.0 ** formats.FLOATS[cell.dtype][1]
    law = ClampedShare("beta", (own, sum(others)), 0.0, 1.0, others=tuple(others), tiny=tiny)
    return Prediction(law, cell.dtype)


DEFECTS = [
    Defect(
        id="C22",
        title="dirichlet is wrong for tiny concentrations",
        layer=("cpu", "cuda"),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=(*FIT_CASES, "RANGE-PILEUP"),
                symptoms=FIT_SYMPTOMS,
                ops=("dirichlet",),
                params=("tiny",),
                predicts=clamped_gammas,
            ),
        ),
        pin=Pin("DIST-LAW/law/dirichlet/float32/tiny", size=2**18),
        snippet="""x = paddle.distribution.Dirichlet(paddle.full([4], 1 / 256)).sample([10_000]).numpy()
assert (x.max(axis=1) < 0.3).mean() < 0.01, "many rows are [0.25] * 4\"""",
        basis="Nearly all of the distribution's mass is at the corners. The gamma draws underflow "
        "and are clamped to one value, which puts a quarter of the fp32 rows at the centre.",
        seen_on=ON_CUDA_TOO,
    )
]
