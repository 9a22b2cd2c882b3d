"""Recurrences, reused bits and evened blocks are found, and sound generators pass."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_stats_dependence import FLAT, few, kinds, rngs
from test_stats_order import failures

from benchmarks import sound
from conformance.stats import blocks, laws, permutations, recurrences

N = 2 * recurrences.REFERENCE
lag_pairs = st.lists(st.integers(1, recurrences.REACH), min_size=2, max_size=2, unique=True)


def words(rng, combine, a, b):
    x = rng.integers(2**32, size=N).tolist()
    for i in range(max(a, b), N):
        x[i] = combine(x[i - a], x[i - b]) % 2**32
    return np.array(x)


@few
@given(rngs, kinds)
def test_correct_values_pass(rng, kind):
    assert not failures(recurrences.lagged, (sound.draw(*kind, N, rng),))


@pytest.mark.parametrize("generator", [np.random.MT19937, np.random.PCG64, np.random.Philox])
def test_sound_generators_pass_though_one_is_linear(generator):
    rng = np.random.Generator(generator(1))
    assert not failures(recurrences.linear, (rng.random(N),), FLAT)
    assert not failures(recurrences.linear, (rng.integers(2**30, size=N),), laws.integers(0, 2**30))


@pytest.mark.parametrize(
    ("operation", "combine"),
    [("sum", int.__add__), ("difference", int.__sub__), ("xor", int.__xor__)],
)
@few
@given(rngs, lag_pairs)
def test_a_lagged_recurrence_is_named(operation, combine, rng, lags):
    x = -np.log1p(-words(rng, combine, *lags) / 2**32)
    assert operation in [reading.arguments[0] for reading in failures(recurrences.lagged, (x,))]


@few
@given(rngs, st.integers(2, recurrences.LONGEST_STATE))
def test_a_shift_register_is_no_longer_than_its_state(rng, state):
    x = words(rng, int.__xor__, 1, state)
    found = failures(recurrences.linear, (x,), laws.integers(0, 2**32))
    assert len(found) == 2
    assert all(reading.seen <= state for reading in found)


@few
@given(rngs, st.integers(1, 4), st.integers(4, 20))
def test_bits_that_come_again(rng, lag, shift):
    x = rng.random(N)
    assert not failures(recurrences.reused_bits, (x,), FLAT, "float64")
    x[lag::8] = x[::8] * 2**shift % 1
    (reading,) = failures(recurrences.reused_bits, (x,), FLAT, "float64")
    _, found, i, j = reading.arguments
    assert (found, i - j) == (lag, shift)


@few
@given(rngs, kinds)
def test_correct_blocks_pass(rng, kind):
    assert not failures(blocks.sums_vary, (sound.draw(*kind, N, rng),), kind[0], (4, 33, 256))


@few
@given(rngs, st.integers(8, 256))
def test_blocks_that_vary_too_little_or_too_much(rng, length):
    x = rng.normal(size=(512, length))
    faults = {
        "values in a row vary too little": x - x.mean(1, keepdims=True),
        "squares in a row vary too little": x / np.sqrt((x**2).mean(1, keepdims=True)),
        "values in a row vary too much": x + rng.normal(size=(512, 1)) * 4 / length**0.5,
    }
    for words, wrong in faults.items():
        (reading,) = failures(blocks.sums_vary, (wrong.ravel(),), laws.normal(0, 1), [length])
        assert words in reading.fault


def test_linear_complexity_of_known_series():
    assert recurrences.linear_complexity(np.arange(256), None) == 2
    assert recurrences.linear_complexity(np.eye(256)[99], 0.5) == 100


@few
@given(rngs, st.booleans())
def test_ties_among_sort_keys(rng, inverse):
    assert not failures(permutations.mixing, (rng.permutation(2**16),))
    order = rng.integers(2**19, size=2**16).argsort(kind="stable")
    found = failures(permutations.mixing, (order.argsort() if inverse else order,))
    assert (inverse,) in [reading.arguments for reading in found if reading.what == "ascents"]
