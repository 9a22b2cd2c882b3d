"""Counts by region pass correct values at the stated α, and find and locate wrong ones."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from conformance.stats import formats, inputs, laws, regions
from conformance.stats.bounds import ALPHA

seeded = settings(derandomize=True, deadline=None, max_examples=12)
SEEDS = st.integers(0, 2**32)
RATES = np.geomspace(0.01, 1000, 96).tolist()
POINTS = [{"rate": rate} for rate in RATES]
MASKS = np.array(list(regions.regions_of(POINTS).values()))
POISSON = [regions.ruler(laws.poisson(rate), "float32") for rate in RATES]


def tally(rows, rulers):
    bins = [regions.binned(row, 0, [ruler]) for row, ruler in zip(rows, rulers, strict=True)]
    counts = [np.bincount(own, minlength=len(regions.SCORES) + 1) for own in bins]
    return regions.Tally(np.array(counts), rulers)


def poisson(seed, size=1000):
    return np.random.default_rng(seed).poisson(RATES, (size, len(RATES))).T


def test_false_alarms_are_rarer_than_alpha():
    alarms = sum(bool(tally(poisson(seed, 200), POISSON).excess(MASKS, 0.1)) for seed in range(60))
    assert alarms <= 6


@seeded
@given(SEEDS, st.sampled_from(list(formats.FLOATS)), st.sampled_from([np.rint, np.trunc, np.floor]))
def test_any_rounding_of_correct_values_passes(seed, dtype, mode):
    rng = np.random.default_rng(seed)
    stds = np.geomspace(0.01, 100, len(RATES))
    means = stds * rng.uniform(-30, 30, len(stds))
    rows = formats.round_to(rng.normal(means, stds, (2000, len(stds))).T, dtype, mode)
    rulers = [regions.ruler(laws.normal(m, s), dtype) for m, s in zip(means, stds, strict=True)]
    assert not tally(rows, rulers).excess(MASKS, 1e-3)


@seeded
@given(SEEDS, st.integers(40, 90))
def test_a_wrong_range_is_found_and_named(seed, first):
    rows = poisson(seed)
    rows[first : first + 4] = rows[first + 6 if first < 90 else first - 8] * 2
    counted = tally(rows, POISSON)
    excess = counted.excess(MASKS, ALPHA)
    assert not excess.low <= excess.seen <= excess.high
    wrong = counted.surprises(np.eye(len(RATES), dtype=bool)).max(1) > 12
    where, _ = regions.locate(POINTS, [], wrong)
    assert where == f"for rate {RATES[first]:,.6g} to {RATES[first + 3]:,.6g}"


@seeded
@given(SEEDS)
def test_the_limits_are_no_tighter_than_the_exact_tails(seed):
    row = np.random.default_rng(seed).random(5000) ** 2
    counted = tally([row], [regions.ruler(laws.uniform(0, 1), "float64")])
    excess = counted.excess(np.ones((1, 1), bool), ALPHA)
    scores = np.concatenate([[-np.inf], regions.SCORES, [np.inf]])
    count = stats.binom(5000, np.ptp(stats.norm.cdf(scores[[excess.first, excess.last]])))
    assert count.cdf(excess.low - 1) + count.sf(excess.high) < ALPHA / len(regions.FIRST)


def test_a_multiple_is_named():
    lengths = np.arange(1, 100)
    points = [{"n": n} for n in lengths.tolist()]
    assert regions.locate(points, ["n"], lengths % 8 > 0)[0] == "only when n is not a multiple of 8"
    assert regions.locate(points, ["n"], lengths > 0)[0] == regions.EVERYWHERE


@seeded
@given(SEEDS, st.sampled_from(["first", "middle", "last"]))
def test_shares_are_uniform_for_correct_picks_alone(seed, turn):
    rng = np.random.default_rng(seed)
    weights = inputs.holed(inputs.uneven(rng.uniform(1, 2, 4000), 11), 4)

    def fit(of):
        picks = np.argsort(-of / rng.exponential(size=of.shape))[:, :4]
        return stats.kstest(inputs.later_shares(weights, picks, turn, "weight", rng), "uniform")

    assert fit(weights).pvalue > 1e-5
    assert fit(weights**0.5).pvalue < ALPHA
