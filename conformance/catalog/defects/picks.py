"""Defects of multinomial, which keeps running sums of its weights in their own dtype."""

import math

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
from conformance.catalog.defects.values.predicting import FIT_SYMPTOMS
from conformance.catalog.defects.words import ALL
from conformance.catalog.dtypes import F32
from conformance.stats.formats import Array


def _left_by_rounding(seen: Observed) -> bool:
    """A spent category comes only where fp32 sums leave it a share, and no more often than that."""
    (again,) = seen.subjects
    count, expected = 0, 0.0
    for weights, picks in again.calls():
        with np.errstate(all="ignore"):
            shares, chance = _spent_picks(np.atleast_2d(weights), np.atleast_2d(picks))
        if (shares <= 0).any():
            return False
        count, expected = count + len(shares), expected + chance
    # 2^count / e^expected is a supermartingale, so Markov's inequality bounds it.
    return count * math.log(2) <= expected - math.log(seen.alpha)


def _spent_picks(weights: Array, picks: Array) -> tuple[Array, float]:
    """The share that each wrong pick had in the sums, and the number of such picks to expect."""
    rows, spent = np.arange(len(weights)), weights < 2.0**-64
    sums = weights.cumsum(-1, F32)
    sums = sums / sums[:, -1:]
    found, expected = [], 0.0
    for pick in picks.T:
        sums[:, -1] = 1
        shares = np.diff(sums, prepend=np.float32(0))
        own = shares[rows, pick]
        found.append(own[spent[rows, pick]])
        # Once nothing is left to divide by, the sums are NaN and any pick may be wrong.
        expected += float(np.fmin((shares.clip(0) * spent).sum(-1), 1).sum())
        spent[rows, pick] = True
        later = np.arange(sums.shape[1]) >= pick[:, None]
        sums = np.where(later, sums - own[:, None], sums) / (1 - own[:, None])
    return np.concatenate(found), expected


def _stops_at_the_overflow(seen: Observed) -> bool:
    """On the CPU, always the category at which the sum becomes infinite."""
    if seen.device.geometry:
        return seen.is_cuda_stream()
    return all((y == 1).all() for y in seen.outputs())


DEFECTS = [
    Defect(
        id="C32",
        title="multinomial without replacement can pick a category twice",
        layer=("cpu",),
        extreme=True,
        releases=ALL,
        signs=tuple(
            Sign(
                requirements=("DIST-SWEEP", "DIST-SHAPES"),
                symptoms=("broken",),
                ops=("multinomial",),
                dtypes=(F32,),
                params=("swept-distinct-picks", "swept-skewed"),
                says="Expected: " + promise,
                predicts=_left_by_rounding,
            )
            for promise in ("no category comes twice", "each pick is a category with a weight")
        ),
        pin=Pin("DIST-SWEEP/arguments/multinomial/float32/swept-skewed", seed=None),
        snippet="""weights = np.exp(np.random.default_rng(0).uniform(-7, 7, [10_000, 8]))
picks = paddle.multinomial(paddle.to_tensor(weights, "float32"), 8).numpy()
assert (np.sort(picks) == np.arange(8)).all()""",
        basis="Without replacement, each category comes once at most. The kernel subtracts a "
        "pick from running sums in fp32, and the rounding error stays with that category.",
    ),
    Defect(
        id="C39",
        title="multinomial picks one category if the sum of its weights overflows",
        layer=("cpu", "cuda"),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-HARD",),
                symptoms=FIT_SYMPTOMS,
                ops=("multinomial",),
                params=("huge-weights",),
                predicts=_stops_at_the_overflow,
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/multinomial/float32/huge-weights", seed=None),
        snippet="""picks = paddle.multinomial(paddle.full([3], 3e38), 9000, True).numpy()
assert len(np.unique(picks)) == 3""",
        basis="The doc takes any weights that are not negative.",
    ),
]
