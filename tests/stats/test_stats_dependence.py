"""Each test of dependence and resolution passes correct values and fails its fault."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from test_stats_order import KINDS, NORMAL, failures

from benchmarks import sound
from conformance.stats import bounds, dependence, laws, neighbours, permutations, resolution
from conformance.stats.bounds import ALPHA

N = 2**15
FLAT, RARE = laws.uniform(0.0, 1.0), laws.bernoulli(2.0**-11)
few = settings(derandomize=True, deadline=None, max_examples=6, database=None)
rngs = st.integers(0, 2**32).map(np.random.default_rng)
kinds = st.sampled_from(list(KINDS.values()))


def lcg(rng, factor, modulus, n, addend=0):
    words, state = [], int(rng.integers(modulus - 2)) | 1
    for _ in range(n):
        words.append(state := (state * factor + addend) % modulus)
    return np.array(words)


@few
@given(rngs, kinds, st.integers(1, 3 * N // 4))
def test_an_echo_is_found_at_its_lag(rng, kind, lag):
    x = sound.draw(*kind, N, rng)
    assert not failures(dependence.every_lag, (x,), kind[0])
    copies = lag + np.flatnonzero(rng.random(N - lag) < 0.5)
    x[copies] = x[copies - lag]
    assert failures(dependence.every_lag, (x,), kind[0])[0].arguments[0] == lag


@few
@given(rngs, st.integers(2**15, 2**17))
def test_rare_values_that_repeat(rng, row):
    x = sound.draw(RARE, "float32", 2**19, rng)
    assert not failures(dependence.every_lag, (x,), RARE)
    (reading,) = failures(dependence.every_lag, (np.resize(x[:row], 2**19),), RARE)
    assert reading.arguments[0] == row


@few
@given(rngs, kinds)
def test_correct_series_pass(rng, kind):
    assert not failures(dependence.series, (sound.draw(*kind, N, rng),), *kind)


@few
@given(rngs)
def test_dependence_that_no_lag_shows(rng):
    randu = stats.norm.ppf(lcg(rng, 65539, 2**31, 2 * N) / 2**31).astype("float32")
    assert failures(dependence.series, (randu,), NORMAL, "float32")
    coin, bits = laws.integers(0, 2), rng.integers(2, size=(N // 4, 4))
    bits[:, 3] = bits[:, :3].sum(axis=1) % 2
    assert not failures(dependence.every_lag, (bits.ravel(),), coin)
    assert failures(dependence.series, (bits.ravel(),), coin, "int64")
    words = lcg(rng, 1664525, 2**32, N, 1013904223)
    found = failures(dependence.series, (words,), laws.integers(0, 2**32), "int64")
    assert "last bits" in found[-1].fault


@settings(few, max_examples=2)
@given(rngs)
def test_birthday_spacings_see_a_lattice_and_not_coarse_values(rng):
    def found(x):
        return failures(dependence.birthdays, (x.astype("float32"),), FLAT, "float32")

    assert not found(rng.random(2**19))
    assert not found(rng.integers(2**14, size=2**19) / 2**14)
    assert found(lcg(rng, 48271, 2**31 - 1, 2**19) / 2**31)


@settings(few, max_examples=50)
@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1), st.sampled_from([0.1, 1e-3, 1e-15]))
def test_the_hypergeometric_range_is_exact(n, one, other, alpha):
    first, second = int(n * one), int(n * other)
    low, high = bounds.hypergeometric_range(n, first, second, alpha)
    chances = stats.hypergeom.pmf(np.arange(n + 1), n, first, second)
    assert max(chances[:low].sum(), chances[high + 1 :].sum()) <= alpha / 2 * (1 + 1e-6)
    assert min(chances[: low + 1].sum(), chances[high:].sum()) > alpha / 2 * (1 - 1e-6)


@few
@given(rngs, kinds, st.integers(-2000, 2000), st.sampled_from([1, 2, 4]))
def test_reused_words_are_found_at_their_shift(rng, kind, shift, stride):
    a, b = sound.draw(*kind, 2**13, rng), rng.random(2**13)
    how = ((kind[0], FLAT), (1, 2, 4))
    assert not failures(neighbours.in_line, (a, b), *how)
    source, reused = neighbours.lined_up(a, b, shift, stride)
    reused[:] = (reused + (source > kind[0].standard[0])) / 2
    assert (shift, stride) in [r.arguments[:2] for r in failures(neighbours.in_line, (a, b), *how)]


@few
@given(rngs, kinds, st.integers(0, 3), st.integers(0, 31))
def test_reused_words_are_found_in_short_calls(rng, kind, i, j):
    a, b = sound.draw(*kind, 384 * 4, rng).reshape(384, 4), rng.random((384, 32))
    assert not failures(neighbours.in_columns, (a, b), (kind[0], FLAT))
    b[:, j] = (b[:, j] + (a[:, i] > kind[0].standard[0])) / 2
    assert failures(neighbours.in_columns, (a, b), (kind[0], FLAT))[0].arguments[:2] == (i, j)


@few
@given(rngs, st.integers(13, 300))
def test_cycles_and_fixed_points(rng, n):
    rows = rng.permuted(np.tile(np.arange(n), (128, 1)), axis=1)
    assert not failures(permutations.cycles, (rows,))
    one_cycle = np.empty_like(rows)
    np.put_along_axis(one_cycle, rows, np.roll(rows, 1, axis=1), axis=1)
    assert (permutations.cycle_counts(one_cycle) == 1).all()
    assert len(failures(permutations.cycles, (one_cycle,))) >= 3
    odd = permutations.cycle_counts(rows) % 2 == 1
    rows[odd, :2] = rows[odd, 1::-1]
    assert "one sign is likelier" in [r.fault for r in failures(permutations.cycles, (rows,))]


@few
@given(rngs)
def test_halves_that_are_shuffled_alike(rng):
    assert not failures(permutations.distant, (rng.permutation(N),))
    half = 2 * rng.permutation(N // 2)
    (reading,) = failures(permutations.distant, (np.concatenate([half, half + 1]),))
    assert reading.arguments[0] == N // 2


@few
@given(rngs, st.sampled_from([NORMAL, laws.exponential(2.5), laws.truncated_normal(0, 1, 2, 9)]))
def test_a_coarse_source(rng, law):
    def drawn(bits):
        unit = (rng.integers(2**bits, size=2**16) + 0.5) / 2**bits
        return (sound.reference(law).ppf(unit).astype("float32"),)

    assert not failures(resolution.coarse, drawn(23), law)
    assert failures(resolution.coarse, drawn(12), law)


@few
@given(rngs, st.integers(0, 15), st.sampled_from(["angle", "radius"]))
def test_box_muller_with_one_coarse_uniform(rng, power, coarse):
    def drawn(angle=23, radius=23):
        u, v = (rng.integers(2**b, size=(N >> power, 2**power)) / 2**b for b in (radius, angle))
        pairs = np.sqrt(-2 * np.log1p(-u)) * np.exp(2j * np.pi * v)
        return (np.hstack([pairs.real, pairs.imag]).astype("float32").ravel(),)

    assert not failures(resolution.polar, drawn(), NORMAL)
    (reading, *_) = failures(resolution.polar, drawn(**{coarse: 14}), NORMAL)
    assert f"the {coarse} of two values {2**power} apart" in reading.fault


@few
@given(rngs, st.sampled_from(["float32", "float64"]))
def test_a_value_that_no_single_call_shows_as_stuck(rng, dtype):
    def found(calls):
        return failures(
            resolution.seldom_stuck, (resolution.comebacks(calls),), N, 16, NORMAL, dtype
        )

    calls = rng.normal(size=(16, N)).astype(dtype)
    assert not found(calls)
    calls[:, :2] = 0.25
    (reading,) = found(calls)
    assert (reading.seen, reading.fault) == (30, "0.25 keeps coming back")


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0])
def test_broken_values_can_be_judged(value):
    x = np.full(2**16, value, "float32")
    with np.errstate(all="ignore"):
        readings = [
            *dependence.every_lag(x, FLAT, ALPHA),
            *dependence.series(x, FLAT, "float32", ALPHA),
            *neighbours.in_line(x, x, (FLAT, FLAT), [1], ALPHA),
        ]
    assert all(reading.ok for reading in readings)
