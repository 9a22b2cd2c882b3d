"""Defects of bernoulli_, geometric_, binomial and multinomial."""

import math
from functools import lru_cache

import numpy as np

from conformance.catalog.defects.record import EXAMPLE_CUDA, Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import (
    FINE_CASES,
    FINE_SYMPTOMS,
    FIT_CASES,
    FIT_SYMPTOMS,
    SWEEPS,
    distribution,
    follows,
)
from conformance.catalog.defects.words import ALL
from conformance.catalog.dtypes import BF16, F16, F32, F64, I64
from conformance.catalog.op import Cell, Rule
from conformance.catalog.releases import between, held_to
from conformance.stats import bounds, formats, laws
from conformance.stats.expectation import SOURCE_STEP
from conformance.stats.prediction import Prediction, Stray, agrees
from conformance.stats.tables import Atoms, atoms

BERNOULLI_ = "bernoulli_inplace"
SWAPPED_IN = between("3.0.0", "3.0.0")


def _compared(seen: Observed, below: float, above: float) -> bool:
    """A uniform that is rounded to the dtype, in any mode, and replaced unless it equals p."""
    p, dtype = seen.cell.params.values["p"], seen.cell.dtype
    under, over = formats.ulp([np.nextafter(p, 0), p], dtype)
    for down in (0.5, 0.0, 1.0):  # to nearest, down, up
        first, last = max(p - down * under, 0), min(p + (1 - down) * over, 1)
        law = atoms([below, p, above], [first, last - first + SOURCE_STEP / 2, 1 - last])
        if follows(seen, Prediction(law, F64)):
            return True
    return False


def p_is_left(seen: Observed) -> bool:
    """0 and 1, and p itself as often as a uniform in the dtype equals it."""
    swapped = set(held_to(seen.paddle)) & set(SWAPPED_IN)
    return _compared(seen, below=1, above=0) or (bool(swapped) and swapped_outcomes(seen))


def swapped_outcomes(seen: Observed) -> bool:
    """1 with chance 1 − p, and p itself as often as a uniform in the dtype equals it."""
    return _compared(seen, below=0, above=1)


def _swept(seen: Observed, swapped: bool) -> bool:
    """No call of the sweep has 2^17 values, so over 5 equal p with a chance under 1e-13."""
    (again,) = seen.subjects
    return again.passes_with(
        law=lambda p: laws.bernoulli(1 - p if swapped else p),
        view="np.where(y == {p}, 0, y)",
        rules=(Rule(promise="few values equal p", broken="(y == {p}).sum() > 5"),),
    )


def p_is_left_in_a_sweep(seen: Observed) -> bool:
    """0 and 1, and p itself as often as a uniform in fp32 equals it."""
    swapped = set(held_to(seen.paddle)) & set(SWAPPED_IN)
    return _swept(seen, swapped=False) or (bool(swapped) and swapped_in_a_sweep(seen))


def swapped_in_a_sweep(seen: Observed) -> bool:
    """1 with chance 1 − p, for every p."""
    return _swept(seen, swapped=True)


def swapped_beside_twin(seen: Observed) -> bool:
    """bernoulli_ gives 1 with chance 1 − p, and bernoulli with chance p."""
    p, (filled, fresh) = seen.cell.params.values["p"], seen.subjects
    step = float(formats.ulp(p, seen.cell.dtype))
    ones = Stray(1, 1, 1 - p + SOURCE_STEP, 1 - p - step - SOURCE_STEP)
    swapped = Prediction(None, F64, (ones, Stray(p, p, step + SOURCE_STEP), Stray(0, 0, 1.0)))
    right = Prediction(seen.cell.law, seen.cell.dtype)
    return agrees(swapped, [filled], seen.alpha / 2) and agrees(right, [fresh], seen.alpha / 2)


def _with_log_of_tiny(cell: Cell) -> Prediction:
    """A 32-bit word rounds to a uniform of 1 with chance 2^-25."""
    wait = math.log(2.0**-126) / math.log1p(-cell.params.values["p"])
    low, high = (math.ceil(wait * (1 + error)) for error in (-(2.0**-20), 2.0**-20))
    return Prediction(cell.law, cell.dtype, (Stray(low, high, 2.0**-25),) * (cell.dtype == F32))


@distribution
def log_of_tiny(seen: Observed) -> Prediction:
    """The right distribution, but for log(2^-126) / log(1 − p), with chance 2^-25 at most."""
    return _with_log_of_tiny(seen.cell)


def waiting_times(seen: Observed) -> bool:
    """Exponential waiting times: right once rounded up, and whole only by the dtype's rounding."""
    n = round(seen.figures["seen"] / seen.figures["share"])
    # A value is whole if it lies within half a ULP of a whole number, and its mean is under 1 / p.
    chance = float(formats.ulp(1, seen.cell.dtype)) / seen.cell.params.values["p"] + 2 * SOURCE_STEP
    _, most_whole = bounds.binomial_range(n, 0, chance, seen.alpha / 4)
    shares = np.arange(1, 64) / 64
    quantiles = np.log1p(-shares) / math.log1p(-seen.cell.params.values["p"])
    below = sum(np.sort(y).searchsorted(quantiles) for y in seen.outputs())
    exponential = (
        np.abs(below / n - shares).max() <= bounds.dkw(n, seen.alpha / 4) + 8 * SOURCE_STEP
    )
    rarely_whole = n - seen.figures["seen"] <= most_whole
    return rarely_whole and exponential and follows(seen, _with_log_of_tiny(seen.cell), share=0.5)


@distribution
def fp32_count(seen: Observed) -> Prediction:
    """With p = 1, always the count rounded to fp32."""
    return Prediction(atoms([np.float32(seen.cell.params.values["count"])]), I64)


@distribution
def fp32_rejection(seen: Observed) -> Prediction:
    """What transformed rejection (Hörmann's BTRS) gives when each step is rounded to fp32."""
    return Prediction(_rejection(**seen.cell.params.values), I64)


@lru_cache(maxsize=2)
def _rejection(count: int, p: float) -> Atoms:
    """For a large count and p ≤ 1/2. A uniform U proposes k = floor((2a / u + b) U + c), where
    u = 1/2 − |U|; a value's weight is the integral over U of the chance that it is accepted."""
    single, std = np.float32, math.sqrt(count * p * (1 - p))
    b = 1.15 + 2.53 * std
    a, c = -0.0873 + 0.0248 * b + 0.01 * p, float(single(count * p + 0.5))
    k = np.unique(np.arange(round(c - 12 * std), round(c + 12 * std)).astype(single))
    # The sum is rounded before its floor is taken, so each k starts half a step early.
    starts = (k.astype(F64) + np.nextafter(k, single(0))) / 2 - c
    x = np.linspace(starts[:-1], starts[1:], 17)
    middle = np.abs(x) + 2 * a - b / 2
    u = 2 * a / (middle + np.sqrt(middle**2 + 4 * a * b))
    widths, u, k = np.diff(np.sign(x) * (0.5 - u), axis=0), (u[1:] + u[:-1]) / 2, k[:-1]

    # The ratios are near 1, and their rounding errors are multiplied by numbers near the count.
    n, odds, one = single(count), single(p / (1 - p)), single(1)
    mode, exact = np.floor((n + one) * single(p)), k.astype(F64)
    log_ratio = (
        (float(mode) + 0.5) * np.log((mode + one) / (odds * (n - mode + one)), dtype=F64)
        + float(n + one) * np.log((n - mode + one) / (n - k + one), dtype=F64)
        + (exact + 0.5) * np.log(odds * (n - k + one) / (k + one), dtype=F64)
    )
    accepted = np.exp(log_ratio) * (a / u**2 + b) / ((2.83 + 5.1 / b) * std)
    accepted = accepted.clip((u >= 0.07) * (0.92 - 4.2 / b), 1)
    return atoms(exact, (accepted * widths).sum(axis=0))


@distribution
def only_the_first(seen: Observed) -> Prediction:
    """Always the first category: in fp32, 2^24 + 1 is 2^24, so the running sum never grows."""
    return Prediction(laws.integers(0, 1), seen.cell.value_dtype)


DEFECTS = [
    Defect(
        id="C13",
        title="geometric_ gives fractions",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-WHOLE",),
                symptoms=("broken",),
                ops=("geometric",),
                predicts=waiting_times,
            ),
        ),
        pin=Pin("RANGE-WHOLE/promises/geometric/float32/ordinary"),
        snippet="""x = paddle.empty([100]).geometric_(0.3).numpy()
assert (x == np.floor(x)).all()""",
        basis="The geometric distribution is on whole numbers, but the docstring's own example "
        "shows fractions (SHOULD). Rounded up, the values do follow the distribution.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/77339",
    ),
    Defect(
        id="C19",
        title="bernoulli_ leaves its source uniform in place when that equals p",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("RANGE-SUPPORT",),
                symptoms=("impossible",),
                ops=(BERNOULLI_,),
                dtypes=(F16, BF16, F32),
                params=("ordinary", "rare", "nearly-always"),
                predicts=p_is_left,
            ),
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=(BERNOULLI_,),
                dtypes=(F16, BF16),
                params=("ordinary",),
                predicts=p_is_left,
            ),
            Sign(
                requirements=SWEEPS,
                symptoms=("impossible",),
                ops=(BERNOULLI_,),
                predicts=p_is_left_in_a_sweep,
            ),
        ),
        pin=Pin("RANGE-SUPPORT/support/bernoulli_inplace/float32/ordinary", seed=9, size=2**22),
        snippet="""paddle.seed(9)
x = paddle.empty([2**22]).bernoulli_(77 / 256).numpy()
assert set(np.unique(x)) == {0, 1}""",
        basis="A Bernoulli value is 0 or 1. The method overwrites values below and above p, but "
        "not those equal to it; in bf16 that is one in 500.",
        by_chance=True,
    ),
    Defect(
        id="C20",
        title="binomial counts in fp32 when its probability is fp32",
        layer=("api",),
        extreme=True,
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-HARD",),
                symptoms=("impossible",),
                ops=("binomial",),
                dtypes=(F32,),
                params=("odd-count",),
                predicts=fp32_count,
            ),
            Sign(
                requirements=(*FIT_CASES, *FINE_CASES),
                symptoms=(*FIT_SYMPTOMS, *FINE_SYMPTOMS),
                ops=("binomial",),
                dtypes=(F32,),
                params=("past-fp32",),
                predicts=fp32_rejection,
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/binomial/float32/odd-count", size=2**16),
        snippet="""count = paddle.full([1], 2**24 + 1, "int64")
assert paddle.binomial(count, paddle.ones([1])).item() == 2**24 + 1""",
        basis="Count and result are int64, but the count is cast to the probability's type. Past "
        "2^24 results are never odd, and their distribution is off.",
    ),
    Defect(
        id="C21",
        title="multinomial never draws small weights that follow a large one",
        layer=("cpu",),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-HARD",),
                symptoms=FIT_SYMPTOMS,
                ops=("multinomial",),
                dtypes=(F32,),
                params=("small-after-large",),
                predicts=only_the_first,
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/multinomial/float32/small-after-large", size=2**18),
        snippet="""weights = paddle.to_tensor([2.0**24] + [1.0] * 2**16)  # the ones hold 0.4%
assert paddle.multinomial(weights, 100_000, replacement=True).numpy().any()""",
        basis="Each category is due its share of the weight. The running sum is kept in fp32.",
    ),
    Defect(
        id="C29",
        title="an fp32 binomial with a large count has a slightly wrong distribution",
        layer=("cpu", "cuda"),
        extreme=True,
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=("binomial",),
                dtypes=(F32,),
                params=("million",),
                predicts=fp32_rejection,
            ),
        ),
        pin=Pin("DIST-LAW/law/binomial/float32/million", size=2**22),
        snippet="""paddle.seed(1)
x = paddle.binomial(paddle.full([2**23], 2**20, "int64"), paddle.full([2**23], 0.5)).numpy()
assert abs((x <= 524_049).mean() - 0.32067) < 0.001, "six standard errors\"""",
        basis="The doc promises the binomial distribution, and fp32 holds a count of 2^20 "
        "exactly. The rejection test multiplies the rounding error of a ratio near 1 by the "
        "count, which moves the CDF by 0.002.",
        by_chance=True,
    ),
    Defect(
        id="O2",
        title="bernoulli_ gives 1 with probability 1 − p",
        layer=("api",),
        releases=between("3.0.0", "3.0.0"),
        signs=(
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=(BERNOULLI_,),
                params=("ordinary", "rare", "nearly-always"),
                predicts=swapped_outcomes,
            ),
            Sign(
                requirements=("RANGE-SUPPORT",),
                symptoms=("impossible",),
                ops=(BERNOULLI_,),
                params=("never", "always"),
                predicts=swapped_outcomes,
            ),
            Sign(
                requirements=("ALIAS-LAW",),
                symptoms=("unlike",),
                ops=(BERNOULLI_,),
                predicts=swapped_beside_twin,
            ),
            Sign(
                requirements=SWEEPS,
                symptoms=("region",),
                ops=(BERNOULLI_,),
                predicts=swapped_in_a_sweep,
            ),
        ),
        pin=Pin(f"DIST-LAW/law/{BERNOULLI_}/float32/ordinary"),
        snippet="""assert paddle.empty([1000]).bernoulli_(0.9).numpy().mean() > 0.5""",
        basis="The doc calls p the probability of success.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/73271",
    ),
    Defect(
        id="G11",
        title="one fp32 geometric_ value in 2^25 is absurdly large",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-EXTREMES",),
                symptoms=("outlier",),
                ops=("geometric",),
                dtypes=(F32,),
                predicts=log_of_tiny,
            ),
        ),
        pin=Pin("DIST-EXTREMES/extremes/geometric/float32/ordinary", seed=414734292, size=2**24),
        snippet="""assert paddle.empty([2**28]).geometric_(0.3).numpy().max() < 150""",
        basis="The distribution gives no such value at any practical size. A source uniform that "
        "rounds to 1 is turned into 0, and the method takes the logarithm of the least normal "
        "number.",
        strict_on=(),
        seen_on=(EXAMPLE_CUDA,),
        by_chance=True,
    ),
]
