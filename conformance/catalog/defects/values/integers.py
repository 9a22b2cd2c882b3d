"""Defects of the ops that draw whole numbers from a range."""

import math

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import (
    FINE_CASES,
    FINE_CHECKS,
    FINE_SYMPTOMS,
    FIT_CASES,
    FIT_SYMPTOMS,
    distribution,
    follows,
    with_overflow,
)
from conformance.catalog.defects.words import ALL, IN_THE_EXAMPLE, ON_CUDA_TOO
from conformance.catalog.dtypes import BF16, F16, F32, F64, I32, I64
from conformance.catalog.op import Cell
from conformance.catalog.releases import between
from conformance.stats import formats, laws, permutations
from conformance.stats.prediction import Prediction
from conformance.stats.tables import Run, Runs, runs
from conformance.streams.parameters import random_range

# So few remainders that a summary counts each on its own.
LOW_BITS = 2**11


def _word_bits(cell: Cell) -> int:
    return 64 if cell.op.name == "random" and cell.law.high - cell.law.low + 1 >= 2**28 else 32


def _range(cell: Cell) -> tuple[int, int]:
    """The least value and the number of values, after random_ has fitted them to a float dtype."""
    return random_range(cell.dtype, cell.params.values)


def _remainders(cell: Cell, *spans: tuple[int, int]) -> Prediction:
    """Of a word that is uniform on some spans [start, stop), divided by the size of the range."""
    (low, count), words = _range(cell), sum(stop - start for start, stop in spans)
    # The words below a number give each remainder equally often, and then the first few once more.
    signed = [pair for start, stop in spans for pair in ((1, stop), (-1, start))]
    parts = [Run(sum(sign * (end - end % count) for sign, end in signed) / words, count)]
    parts += [Run(sign * (end % count) / words, end % count) for sign, end in signed]
    return Prediction(runs(low, count, parts), cell.dtype)


@distribution
def modulo_bias(seen: Observed) -> Prediction:
    """The remainder of a uniform word of 32 or 64 bits."""
    return _remainders(seen.cell, (0, 2 ** _word_bits(seen.cell)))


@distribution
def signed_modulo_bias(seen: Observed) -> Prediction:
    """The remainder of a 64-bit word that was cut to int32, and widened again with its sign."""
    return _remainders(seen.cell, (0, 2**31), (2**64 - 2**31, 2**64))


def _float_remainders(cell: Cell, low: int, count: int) -> Runs:
    """Of a word that is rounded to a float. Among the words of one exponent, only multiples of the
    step occur, and a tie goes to an even multiple."""
    bits, precision = _word_bits(cell), formats.FLOATS[F64 if cell.dtype == F64 else F32][0]
    parts = [Run(2.0 ** (precision - bits), count)]
    for exponent in range(precision, bits):
        chance, step = 2.0 ** (exponent - bits), 2 ** (exponent + 1 - precision)
        parts.append(Run(chance * (1 - 1 / step), count, math.gcd(step, count)))
        parts.append(Run(chance / step, count, math.gcd(2 * step, count)))
    return runs(low, count, parts)


def float_word(seen: Observed) -> bool:
    """The remainder of a word that was rounded to a float, in its high bits and in its low bits."""
    cell = seen.cell
    low, count = _range(cell)
    few = math.gcd(count, LOW_BITS)
    whole = Prediction(_float_remainders(cell, low, count), cell.dtype)
    last = Prediction(_float_remainders(cell, 0, few), I64)
    return follows(seen, whole, share=0.5) and (
        count <= LOW_BITS or follows(seen, last, lambda x: (x - low) % few, share=0.5)
    )


def _stored(law: laws.Law, dtype: str) -> Prediction:
    numbers = np.arange(law.low, law.high + 1)
    stored, strays = with_overflow(
        formats.round_to(numbers, dtype), np.diff(law.cdf(numbers), prepend=0)
    )
    return Prediction(stored, F64, strays)


@distribution
def cast_to_dtype(seen: Observed) -> Prediction:
    """A uniform whole number, wrapped to int32 or rounded to the nearest float."""
    if seen.cell.dtype == I32:
        return Prediction(laws.integers(-(2**31), 2**31), I32)
    low, count = _range(seen.cell)
    return _stored(laws.integers(low, low + count), seen.cell.dtype)


@distribution
def float_word_cast_to_dtype(seen: Observed) -> Prediction:
    """The remainder of a word that was rounded to a float, itself rounded to the dtype."""
    return _stored(_float_remainders(seen.cell, *_range(seen.cell)), seen.cell.dtype)


@distribution
def wrapped_bounds(seen: Observed) -> Prediction:
    """Uniform between the bounds' low 32 bits."""
    low, high = ((seen.cell.params.values[end] + 2**31) % 2**32 - 2**31 for end in ("low", "high"))
    return Prediction(laws.integers(low, high), seen.cell.dtype)


def rounded_permutation(seen: Observed) -> bool:
    """A random permutation, with each number rounded to fp32."""
    size = seen.cell.params.size or 0
    (x,) = seen.calls(seen.seed, [size])
    if not np.array_equal(np.sort(x), np.arange(size, dtype=np.int32).astype(F32)):
        return False
    # The ranks of the first values are a random permutation too, and are quicker to judge.
    ranks = x[: 2**18].argsort().argsort()
    return all(reading.ok for reading in permutations.mixing(ranks, seen.alpha))


DEFECTS = [
    Defect(
        id="C5",
        title="random_ favours the low part of a wide range",
        layer=("cpu",),
        extreme=True,
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=("random",),
                params=("below-switch", "most-of-int64"),
                predicts=modulo_bias,
            ),
        ),
        pin=Pin("DIST-LAW/law/random/int64/below-switch"),
        snippet="""x = paddle.empty([2**22], "int64").random_(0, 3 * 2**26).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        basis="The doc promises a uniform distribution. A word modulo the range is not uniform.",
    ),
    Defect(
        id="C6",
        title="random_ leaves [from, to) when the dtype cannot hold the range",
        layer=("cpu", "cuda", "rocm"),
        extreme=True,
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("impossible", "non-finite"),
                ops=("random",),
                params=("overflow", "between-floats"),
                predicts=cast_to_dtype,
            ),
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/random/int32/overflow", size=2**16),
        snippet="""assert paddle.empty([100], "int32").random_(0, 2**40).numpy().min() >= 0""",
        basis="The doc promises values in [from, to).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C26",
        title="an fp32 randperm past 2^24 is no permutation, and is not refused",
        layer=("cpu", "cuda", "xpu-host"),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("wrong",),
                ops=("randperm",),
                dtypes=(F32,),
                predicts=rounded_permutation,
            ),
        ),
        pin=Pin("RANGE-DTYPE/permutation-or-refused/randperm/float32/past-fp32", seed=None),
        snippet="""n = 2**24 + 2
assert len(np.unique(paddle.randperm(n, "float32").numpy())) == n""",
        basis="The doc promises a permutation of 0 to n − 1.",
    ),
    Defect(
        id="O5",
        title="randint wraps bounds past int32, even for int64",
        layer=("api",),
        extreme=True,
        releases=between(last="3.2.2"),
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("impossible",),
                ops=("randint",),
                params=("past-int32",),
                predicts=wrapped_bounds,
            ),
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/randint/int64/past-int32", size=2**16),
        snippet="""try:
    x = paddle.randint(2**32 + 5, 2**33 + 15, [8])
except IndexError:
    pass  # a refusal is fine
else:
    assert x.numpy().min() > 2**32""",
        basis="The doc promises values in [low, high).",
        upstream="https://github.com/PaddlePaddle/Paddle/issues/60293",
    ),
    Defect(
        id="G2",
        title="random_ into a float tensor loses its low bits",
        layer=("cuda", "rocm"),
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=("random",),
                dtypes=(F16, BF16, F32),
                params=("hundred", "coin", "sixteen", "negative", "default"),
                predicts=float_word,
            ),
            Sign(
                requirements=FINE_CASES,
                checks=FINE_CHECKS,
                symptoms=FINE_SYMPTOMS,
                ops=("random",),
                dtypes=(F16, BF16, F32),
                params=("hundred", "default"),
                predicts=float_word,
            ),
            Sign(
                requirements=(*FIT_CASES, *FINE_CASES),
                checks=("law", "moments", "tails", "bounds", *FINE_CHECKS),
                symptoms=(*FIT_SYMPTOMS, *FINE_SYMPTOMS),
                ops=("random",),
                dtypes=(F64,),
                params=("default", "above-switch", "forty-bits"),
                predicts=float_word,
            ),
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("impossible", "non-finite"),
                ops=("random",),
                dtypes=(F16, BF16, F32),
                params=("overflow", "between-floats"),
                predicts=float_word_cast_to_dtype,
            ),
        ),
        pin=Pin("DIST-LAW/law/random/float32/sixteen"),
        snippet="""x = paddle.empty([100_000]).random_(0, 16).numpy()
assert (x == 0).mean() < 0.1""",
        basis="The doc promises a uniform distribution. The word is rounded to a float before its "
        "remainder is taken.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G3",
        title="random_ and randint favour the low part of a wide range",
        layer=("cuda", "rocm"),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=("random", "randint"),
                params=("below-switch", "past-fp32", "most-of-int64", "most-of-int32"),
                predicts=modulo_bias,
            ),
            Sign(
                requirements=FIT_CASES,
                symptoms=FIT_SYMPTOMS,
                ops=("random",),
                dtypes=(I32,),
                params=("above-switch",),
                predicts=signed_modulo_bias,
            ),
        ),
        pin=Pin("DIST-LAW/law/randint/int64/past-fp32"),
        snippet="""x = paddle.randint(0, 3 * 2**26, [2**22]).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        basis="The docs promise a uniform distribution. A word modulo the range is not uniform.",
        **IN_THE_EXAMPLE,
    ),
]
