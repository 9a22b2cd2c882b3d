"""The generators against published known answers, and against host builds of cuRAND and Thrust."""

from fractions import Fraction

import numpy as np
import pytest

from conformance.streams import philox
from conformance.streams.arithmetic import fused
from conformance.streams.mersenne import MersenneTwister, seed_sequence
from conformance.streams.minstd import minstd


def one(number):
    return np.array([number], np.uint64)


def test_mt19937_64_gives_the_10000th_word_of_the_cpp_standard():
    assert int(MersenneTwister.from_integer(5489).words(10000)[-1]) == 9981545732273789042


def test_mt19937_64_does_not_depend_on_how_draws_are_split():
    sizes = [0, 1, 155, 156, 157, 311, 312, 313, 1000]
    engine = MersenneTwister.from_sequence([7])
    pieces = np.concatenate([engine.words(size) for size in sizes])
    assert np.array_equal(pieces, MersenneTwister.from_sequence([7]).words(sum(sizes)))


def test_seed_sequence_gives_the_example_of_cppreference():
    words = seed_sequence([1, 2, 3, 4, 5], 10)
    assert words[:5] == [4204997637, 4246533866, 1856049002, 1129615051, 690460811]
    assert words[5:] == [1075771511, 46783058, 3904109078, 1534123438, 1495905678]


def test_minstd_gives_the_10000th_word_of_the_cpp_standard():
    assert minstd(1, one(9999)).tolist() == [399268537]


@pytest.mark.parametrize(
    ("key", "position", "subsequence", "words"),
    [
        (0, 0, 0, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (2**64 - 1, 2**64 - 1, 2**64 - 1, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            0x299F31D0_A4093822,
            0x85A308D3_243F6A88,
            0x03707344_13198A2E,
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_the_known_answers_of_random123(key, position, subsequence, words):
    assert philox.philox(key, one(position), one(subsequence)).ravel().tolist() == words


@pytest.mark.parametrize(
    ("offset", "words"),
    [
        (0, [2511379444, 2461023892, 2370077098, 2837049843]),
        (1, [2461023892, 2370077098, 2837049843, 1745789906]),
        (3, [2837049843, 1745789906, 3705127812, 2697626899]),
        (2**34 + 5, [1922074507, 2748250593, 3855511575, 3633909761]),
    ],
)
def test_an_offset_counts_words_as_in_curand(offset, words):
    assert philox.blocks(7 * 2**32 + 11, offset, one(0), one(300)).ravel().tolist() == words


@pytest.mark.parametrize(
    ("convert", "real", "numbers", "atol"),
    [
        (philox.uniforms, "float32", [0.317751795, 0.608769417, 0.197454929, 0.32659626], 0),
        (philox.uniforms, "float64", [0.60876957251590147, 0.32659616563182375], 0),
        (philox.normals, "float32", [-0.956172884, -1.17418182, 1.59664023, -0.833804369], 1e-6),
        (philox.normals, "float64", [0.88313666537708102, -0.46119468396477825], 1e-15),
    ],
)
def test_words_become_the_numbers_that_curand_gives(convert, real, numbers, atol):
    made = convert(philox.blocks(5, 1, one(0), one(3)), real).ravel()
    np.testing.assert_allclose(made, np.array(numbers, real), rtol=0, atol=atol)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_a_fused_sum_is_rounded_once(real):
    numbers, scale, shift = np.random.default_rng(1).random(2000).astype(real), 3.1, -1.7
    scale, shift = float(real(scale)), float(real(shift))
    exact = [Fraction(x) * Fraction(scale) + Fraction(shift) for x in numbers.tolist()]
    assert np.array_equal(fused(numbers, scale, shift), [real(float(x)) for x in exact])
