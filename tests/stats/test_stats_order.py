"""Tests between arrays, and of permutations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import sound
from conformance.backend.program import definitions_of
from conformance.stats import laws, measures, order, permutations
from conformance.stats.bounds import ALPHA

N = order.HEAD
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
NORMAL = laws.normal(0.0, 1.0)
KINDS = {
    "float32": (NORMAL, "float32"),
    "float64": (laws.cauchy(1.0, 2.0), "float64"),
    "bfloat16": (NORMAL, "bfloat16"),
    "coin": (laws.bernoulli(0.3), "float64"),
    "int64": (laws.integers(-(2**63), 2**62), "int64"),
}


@pytest.fixture(params=KINDS)
def pair(request):
    (law, dtype), rng = KINDS[request.param], np.random.default_rng(1)
    return law, *(sound.draw(law, dtype, N, rng) for _ in "ab")


def failures(test, subjects, *arguments):
    """The readings that fail, once all have been measured again as a reproduction would."""
    readings = test(*subjects, *arguments, ALPHA)
    for reading in readings:
        namespace = {"np": np}
        exec("\n".join(definitions_of(reading.measure)), namespace)
        again = namespace[reading.measure.__name__](*subjects, *reading.arguments)
        assert again == pytest.approx(reading.seen, rel=1e-7, abs=1e-5)
    return [reading for reading in readings if not reading.ok]


def test_independent_arrays_pass(pair):
    law, a, b = pair
    assert not failures(order.correlated, (a, b), law)
    assert not failures(order.shifted, (a, b), law)
    assert not failures(order.shifted, (a, a), law)
    assert not failures(order.shared, (a, b))
    assert not failures(order.repeats, (np.concatenate([a, b]),))
    assert not failures(order.alike, (a.reshape(512, -1), b))


def test_a_partial_copy_is_correlated(pair):
    law, a, b = pair
    b[::4] = a[::4]
    assert failures(order.correlated, (a, b), law)[0].symptom == "correlated"


@pytest.mark.parametrize("shift", [-5000, -1, 777])
def test_a_shifted_copy_is_found_at_its_shift(pair, shift):
    law, a, b = pair
    b[::4] = np.roll(a, -shift)[::4]
    assert failures(order.shifted, (a, b), law)[0].arguments[0] == shift


@pytest.mark.parametrize("start", [N - 3, N + 9000, None])
def test_one_repeated_run_is_found_anywhere(pair, start):
    x = np.concatenate(pair[1:])
    (length,) = order.repeats(x, ALPHA)[0].arguments
    x[start or -length :][:length] = x[:length]
    assert failures(order.repeats, (x,))[0].symptom == "overlap"


def test_a_stream_that_starts_again_repeats_every_run(pair):
    (reading,) = failures(order.repeats, (np.tile(pair[1], 2),))
    assert reading.seen == N - reading.arguments[0] + 1


def test_equal_magnitudes_are_found_under_random_signs():
    a, b = np.random.default_rng(2).standard_normal((2, N))
    (reading,) = failures(order.correlated, (a, np.copysign(a, b)), NORMAL)
    assert "magnitudes" in reading.fault


def test_shuffled_copies_are_shared():
    rng = np.random.default_rng(3)
    a, b = rng.standard_normal((2, N), "float32")
    b[:400] = a[:400]
    assert failures(order.shared, (a, rng.permutation(b)))[0].symptom == "overlap"


def test_one_odd_position_is_unlike_the_rest():
    rng = np.random.default_rng(4)
    rows = rng.standard_normal((512, 35))
    rows[:, 34] += 0.7
    assert failures(order.alike, (rows, rng.standard_normal(N)))[0].symptom == "unlike"


@seeded
@given(*[st.lists(st.integers(-5, 5), min_size=2, max_size=40)] * 2)
def test_distance_agrees_with_scipy_under_ties(a, b):
    expected = stats.ks_2samp(a, b, method="asymp").statistic
    assert measures.cdf_distance(np.array(a), np.array(b)) == pytest.approx(expected)


@seeded
@given(
    st.lists(st.integers(0, 2), min_size=16, max_size=80),
    st.sampled_from([2, 4, 8, 16]),
    st.sampled_from(["int32", "int64", "float32", "float64"]),
)
def test_runs_are_counted_as_a_set_counts_them(items, length, dtype):
    runs = [tuple(items[at : at + length]) for at in range(len(items) - length + 1)]
    x, expected = np.array(items, dtype), len(runs) - len(set(runs))
    assert measures.repeated_runs(x, length) == expected
    assert order._may_repeat(x, length) or not expected


def test_fair_shuffles_pass():
    rng = np.random.default_rng(5)
    rows, long = rng.permuted(np.tile(np.arange(4), (8192, 1)), axis=1), rng.permutation(2**18)
    assert not failures(permutations.orders, (rows,))
    assert not failures(permutations.mixing, (long,))
    assert permutations.misplaced(long) == 0 < permutations.misplaced(long // 2 * 2)


def test_swapping_with_any_position_is_biased():
    rng, rows, each = np.random.default_rng(6), np.tile(np.arange(4), (8192, 1)), np.arange(8192)
    for i in range(4):
        j = rng.integers(4, size=8192)
        rows[each, i], rows[each, j] = rows[each, j], rows[each, i]
    assert failures(permutations.orders, (rows,))[0].symptom == "biased"


@pytest.mark.parametrize(
    ("fault", "spoil"),
    [
        ("position", lambda x: np.argsort(x + 0.1 * np.arange(len(x)))),
        ("neighbour", lambda x: np.arange(len(x)) * 100_003 % len(x)),
        ("one order", lambda x: np.sort(x.reshape(-1, 2)).reshape(-1)),
    ],
)
def test_poor_shuffles_fail(fault, spoil):
    x = spoil(np.random.default_rng(7).permutation(2**18))
    assert any(fault in reading.fault for reading in failures(permutations.mixing, (x,)))


@seeded
@given(st.integers(1, 2**19 + 9), st.lists(st.integers(0, 2**19), max_size=4))
def test_lagged_sums_count_each_pair_once_across_blocks(size, lags):
    whole = np.random.default_rng(size).integers(-2, 3, size)
    expected = [int(whole[lag:] @ whole[: max(size - lag, 0)]) for lag in lags]
    assert measures.lagged_sums(whole.astype("float32"), lags) == expected
