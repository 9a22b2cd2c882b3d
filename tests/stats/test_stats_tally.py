"""Counting by bit pattern, and reading on several threads, change no figure of a summary."""

from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from test_stats_dependence import few, kinds, rngs

from benchmarks import sound
from conformance.backend.crew import Crew
from conformance.stats import formats
from conformance.stats.summary import Summary
from conformance.stats.tally import tally


@few
@given(rngs, st.sampled_from(["float16", "bfloat16"]))
def test_a_tally_equals_a_sort(rng, dtype):
    x = formats.round_to(rng.normal(size=2**18), dtype).astype("float32")
    x[:5] = 0.0, -0.0, np.inf, -np.inf, np.nan
    assert all(map(np.array_equal, tally(x), np.unique(x[np.isfinite(x)], return_counts=True)))


@few
@given(rngs, st.integers(-(2**63), 2**63 - 101))
def test_a_tally_of_whole_numbers_anywhere(rng, low):
    x = rng.integers(low, low + 100, 4096)
    assert all(map(np.array_equal, tally(x), np.unique(x, return_counts=True)))


def test_fine_values_are_left_to_the_sort():
    assert tally(np.random.default_rng(0).random(4096)) is None


@few
@given(rngs, kinds, st.integers(2, 5))
def test_threads_give_the_same_summary(rng, kind, threads):
    chunks = [sound.draw(*kind, 2**12, rng) for _ in range(8)]
    alone, shared = (Summary(*kind, thorough=True) for _ in range(2))
    with Crew(threads) as crew:
        for chunk in chunks:
            alone.add(chunk)
            crew.start(partial(shared.of_chunk, chunk), shared.merge)
        crew.finish()
    np.testing.assert_equal(vars(shared), vars(alone))
