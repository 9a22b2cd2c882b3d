"""Defects of the truncated normal, whose kernels invert the normal CDF at a rounded level."""

import math
from dataclasses import replace

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import (
    FINE_CASES,
    FINE_CHECKS,
    FINE_SYMPTOMS,
    FIT_SYMPTOMS,
    distribution,
    follows,
    with_overflow,
)
from conformance.catalog.defects.words import (
    ALL,
    IN_PADDLES_KERNEL,
    ON_CUDA_TOO,
    TRUNCATE,
    TRUNCATED,
)
from conformance.catalog.dtypes import BF16, F32, F64, HALF
from conformance.catalog.releases import between
from conformance.stats import formats, laws
from conformance.stats.formats import Array
from conformance.stats.prediction import Prediction, Stray

# The chance that 2u − 1 rounds to one given end of [−1, 1] in fp32, for u of 31 bits or more.
ROUNDS_TO_AN_END = 2.0**-25 + 2.0**-30
FAR_IN_FP32 = ("three-to-four", "five-to-six", "six-to-seven", "nine-to-ten", "mean-outside")


@distribution
def rare_bounds(seen: Observed) -> Prediction:
    """The right distribution, but for values equal to a bound, each with chance 2^-25 at most."""
    law = seen.cell.law
    strays = tuple(Stray(bound, bound, ROUNDS_TO_AN_END) for bound in (law.low, law.high))
    return Prediction(law, seen.cell.dtype, strays)


@distribution
def cpu_levels(seen: Observed) -> Prediction:
    """The inverse CDF of a level that is rounded to the working type, clamped to the bounds."""
    return _levels(seen.cell.dtype, on_cuda=False, **seen.cell.params.values)


@distribution
def cuda_levels(seen: Observed) -> Prediction:
    """The inverse CDF of a level that is rounded to fp32, clamped to the bounds."""
    return _levels(seen.cell.dtype, on_cuda=True, **seen.cell.params.values)


def _levels(dtype: str, on_cuda: bool, mean: float, std: float, a: float, b: float) -> Prediction:
    """For bounds on one side of the mean, at least 2σ from it."""
    from scipy.special import ndtri

    working = F64 if dtype == F64 else F32
    grain = F32 if on_cuda else working  # the type that erf and erfinv work in
    erfs = np.array([math.erf((bound - mean) / std / math.sqrt(2)) for bound in (a, b)])
    ends = formats.round_to((1 + formats.round_to(erfs, F32 if on_cuda else F64)) / 2, working)
    # The level p is rounded, and then 2p − 1. Both are exact as distances from the nearer end.
    step, side = float(formats.ulp(0.5, grain)) / 2, 1 if a > mean else -1
    if side > 0:
        step, ends = max(step, float(formats.ulp(0.5, working))), 1 - ends[::-1]
    level = np.arange(round(ends[0] / step), round(ends[1] / step) + 1)
    weights = np.diff((np.append(level - 0.5, level[-1] + 0.5) * step).clip(*ends))
    values = (mean - side * std * ndtri(level * step)).clip(a, b)
    # Paddle's erfinv is within 7 ULPs, and CUDA's within 2.
    slack = 16 * float(formats.ulp(np.abs(values[np.isfinite(values)] - mean).max(), grain))
    law, strays = with_overflow(values, weights if weights.any() else np.ones(1), slack)
    rounding = laws.NEAREST if dtype in HALF else ""
    law = replace(law, low=max(law.low, a), high=min(law.high, b), rounding=rounding)
    return Prediction(law, dtype, strays)


def fp32_erfinv(seen: Observed) -> bool:
    """The right distribution, in which each value is mean + std × √2 × an fp32 number."""
    law = seen.cell.law
    mean, scale = seen.cell.params.values["mean"], seen.cell.params.values["std"] * math.sqrt(2)

    def erfinv_of(x: Array) -> Array:
        exact = (x - mean) / scale
        single, error = exact.astype(F32), 8 * formats.ulp(np.abs(x) + abs(mean), F64) / scale
        fits = (np.abs(single - exact) <= error) | (x == law.low) | (x == law.high)
        return np.where(fits, single, np.nan)

    a, b = ((bound - mean) / scale for bound in (law.low, law.high))
    return follows(seen, Prediction(laws.truncated_normal(0.0, 0.5**0.5, a, b), F32), erfinv_of)


DEFECTS = [
    Defect(
        id="C1",
        title="a truncated normal now and then gives its bound, however many σ away",
        layer=("cpu", "cuda"),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-EXTREMES",),
                symptoms=("outlier",),
                ops=(TRUNCATED,),
                dtypes=(F32, BF16),
                params=("small",),
                predicts=rare_bounds,
            ),
        ),
        pin=Pin(f"DIST-EXTREMES/extremes/{TRUNCATED}/float32/small", seed=2, size=2**22),
        snippet="""paddle.seed(2)
w = paddle.empty([2000, 2000])
paddle.nn.initializer.TruncatedNormal(std=0.02)(w)
assert np.abs(w.numpy()).max() < 0.2, "a value lies 100σ out\"""",
        basis="The distribution gives no value past 9σ at any practical size. In fp32, 2u − 1 "
        "rounds to ±1, whose erfinv is infinite, and the result is clamped to the bound.",
        by_chance=True,
    ),
    Defect(
        id="C2",
        title="a truncated normal with an infinite bound gives inf",
        layer=("cpu", "cuda"),
        extreme=True,
        releases=between("3.0.0"),
        signs=(
            *(
                Sign(
                    requirements=("DIST-FINITE", "DIST-LAW", "DIST-TAILS"),
                    symptoms=("non-finite", "cell", "tail"),
                    ops=(TRUNCATED,),
                    dtypes=(F32, BF16),
                    params=("one-sided",),
                    predicts=levels,
                )
                for levels in (cpu_levels, cuda_levels)
            ),
        ),
        pin=Pin(f"DIST-FINITE/finite/{TRUNCATED}/float32/one-sided", size=2**22),
        snippet="""paddle.seed(1)
w = paddle.empty([4_000_000])
paddle.nn.initializer.TruncatedNormal(a=2.0, b=float("inf"))(w)
assert np.isfinite(w.numpy()).all()""",
        basis="The distribution has only finite values. The cause is that of C1, with no finite "
        "bound to clamp to. For bounds far from the mean, see C16.",
        seen_on=ON_CUDA_TOO,
        by_chance=True,
    ),
    Defect(
        id="C16",
        title="a truncated normal far from its mean collapses onto a few values",
        layer=("cpu",),
        extreme=True,
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-FAR",),
                symptoms=FIT_SYMPTOMS,
                ops=(TRUNCATED,),
                dtypes=(F32, BF16),
                params=FAR_IN_FP32,
                predicts=cpu_levels,
            ),
            Sign(
                requirements=("DIST-FAR",),
                symptoms=FIT_SYMPTOMS,
                ops=(TRUNCATED,),
                dtypes=(F64,),
                params=("nine-to-ten", "mean-outside"),
                predicts=cpu_levels,
            ),
        ),
        pin=Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float32/six-to-seven"),
        snippet="""w = paddle.empty([1000])
paddle.nn.initializer.TruncatedNormal(a=6.0, b=7.0)(w)
assert w.numpy().mean() < 6.5""",
        basis="The distribution's mass lies at the bound nearer the mean. The docstring disclaims "
        "bounds over 2σ from it (SHOULD).",
    ),
    Defect(
        id="G7",
        title="an fp64 truncated normal has fp32 precision",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                requirements=FINE_CASES,
                checks=FINE_CHECKS,
                symptoms=FINE_SYMPTOMS,
                ops=(TRUNCATED,),
                dtypes=(F64,),
                predicts=fp32_erfinv,
            ),
            Sign(
                requirements=("DIST-EXTREMES",),
                symptoms=("outlier",),
                ops=(TRUNCATED,),
                dtypes=(F64,),
                params=("small",),
                predicts=rare_bounds,
            ),
            Sign(
                requirements=("DIST-FINITE", "DIST-LAW", "DIST-TAILS"),
                symptoms=("non-finite", "cell", "tail"),
                ops=(TRUNCATED,),
                dtypes=(F64,),
                params=("one-sided",),
                predicts=cuda_levels,
            ),
        ),
        pin=Pin(f"DIST-PRECISION/precision/{TRUNCATED}/float64/two-sigma"),
        snippet=f"""{TRUNCATE}assert len(np.unique(truncated(2**20, "float64"))) > 2**20 - 10""",
        basis="The op offers fp64, but the kernel calls erfinvf.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G8",
        title="a truncated normal far from its mean collapses onto a few values, in fp64 too",
        layer=("cuda",),
        extreme=True,
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-FAR",),
                symptoms=FIT_SYMPTOMS,
                ops=(TRUNCATED,),
                params=FAR_IN_FP32,
                predicts=cuda_levels,
            ),
        ),
        pin=Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float64/six-to-seven"),
        snippet=f"""{TRUNCATE}assert truncated(1000, "float64", a=6.0, b=7.0).mean() < 6.5""",
        basis="The distribution's mass lies at the bound nearer the mean. The docstring disclaims "
        "bounds over 2σ from it (SHOULD).",
        **IN_PADDLES_KERNEL,
    ),
]
