"""The defect of multinomial without replacement, which takes picks out of rounded running sums."""

import math

import numpy as np

from conformance.catalog.defects.record import Defect, Observed, Pin, Sign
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


DEFECTS = [
    Defect(
        id="C32",
        title="multinomial without replacement can pick a category twice",
        layer=("cpu",),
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
    )
]
