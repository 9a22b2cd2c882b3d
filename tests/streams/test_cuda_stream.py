"""The CUDA model against published values, Thrust's host build and defects seen on an H100."""

import numpy as np
import pytest

from conformance.streams import Card, CudaStream
from conformance.streams.cuda import KERNELS

V100, H100 = Card(80, 2048), Card(132, 2048)
NORMAL, UNIT = {"mean": 0, "std": 1}, {"min": 0, "max": 1}
TRUNCATED, CUT = "truncated_gaussian_random", {**NORMAL, "a": -2, "b": 2}
ANY = {**CUT, **UNIT, "low": -5, "high": 100, "rate": 3, "p": 0.3, "count": 20, "alpha": [2.5]}
ANY |= {"lower": 0.1, "upper": 0.3, "weights": [1, 2], "logits": [0], "temperature": 1}
ANY |= {"loc": 0, "scale": 1}

# The V100 figures are those that the PaddlePaddle Authors publish in their tests of these ops.
SHAPE, SIZE = (32, 3, 1024, 1024), 96 * 2**20


def assert_holds(output, index, values, atol):
    start = int(np.ravel_multi_index(index, SHAPE))
    np.testing.assert_allclose(output.values(start, start + len(values)), values, rtol=0, atol=atol)


def test_published_v100_normals():
    stream = CudaStream(2021, V100)
    double, single = (stream.call("gaussian", d, SIZE, NORMAL) for d in ("float64", "float32"))
    assert_holds(
        double, (2, 1, 512, 1000), [-0.79037829, -0.54411126, -0.32266671, 0.35791815], 1e-8
    )
    assert_holds(single, (2, 1, 512, 1000), [-0.7988942, 1.8644791, 0.02782744, 1.3692524], 1e-5)


def test_published_v100_uniforms():
    output = CudaStream(2021, V100).call("uniform", "float64", SIZE, UNIT)
    assert_holds(output, (2, 1, 512, 1000), [0.55298901, 0.65184678, 0.49375412, 0.57943639], 1e-8)


@pytest.mark.parametrize(
    ("card", "values"),
    [
        (H100, [0.723, 0.873, 0.303, 0.944, 0.401, 0.176, 0.00039, 0.410]),
        (Card(108, 2048), [0.415, 0.143, 0.431, 0.818, 0.612, 0.392, 0.0685, 0.567]),
    ],
    ids=["H800", "A100"],
)
def test_the_figures_of_paddles_pull_78767(card, values):
    output = CudaStream(42, card).call("uniform", "float32", 10**6, UNIT)
    np.testing.assert_allclose(output.values(10**6 - 8), values, rtol=0, atol=5e-4)


@pytest.mark.parametrize(("op", "dtype"), [("uniform", "float64"), ("dropout", "float32")])
def test_a_fixed_grid_gives_every_card_one_stream(op, dtype):
    def second_call(card):
        stream = CudaStream(1, card)
        *_, output = (stream.call(op, dtype, 2**21 + 5, ANY) for _ in range(2))
        return output.values(2**21 - 64).tolist()

    assert second_call(Card(80, 2048, 1024)) == second_call(Card(132, 2048, 1024))
    assert second_call(Card(80, 2048, 1024)) not in map(second_call, (V100, Card(80, 2048, 512)))


def test_a_fixed_grid_reserves_by_the_lanes_of_a_draw():
    fixed, size = Card(80, 2048, fixed_grid=1024), 5 * 1024 * 256
    assert (fixed.threads(size), fixed.reserved(size, 4), fixed.reserved(size, 2)) == (2**18, 8, 6)


@pytest.mark.parametrize(
    ("op", "params"),
    [
        ("poisson", {"rate": 4.5}),
        ("poisson", {"rate": 100}),
        ("poisson", {"rate": 5000}),
        ("binomial", {"count": 20, "p": 0.3}),
        ("binomial", {"count": 100, "p": 0.875}),
        ("standard_gamma", {"alpha": 0.5}),
        ("dirichlet", {"alpha": [2, 0.5, 1, 4.5]}),
        ("multinomial", {"weights": [1, 4, 2, 0.5]}),
        ("gumbel_softmax", {"logits": [0.5, -0.25], "temperature": 1}),
        ("cauchy", {"loc": 1, "scale": 2}),
    ],
)
def test_ranges_hold_the_values_and_leave_little_room(op, params):
    output = CudaStream(3, H100).call(op, "float32", 2**13, params)
    values, (low, high) = output.values(), output.limits(np.arange(2**13))
    assert ((low <= values) & (values <= high)).all()
    assert len(output.mismatches(values * 1.01 + 1)) > 0.99 * 2**13


def test_published_v100_integers():
    output = CudaStream(100, V100).call("randint", "int32", SIZE, {"low": -10000, "high": 10000})
    assert_holds(output, (10, 0, 100, 100), [2535, 2109, 5916, -5011, -261], 0)
    assert_holds(output, (20, 1, 600, 600), [3465, 7206, -8660, -9628, -6574], 0)
    assert_holds(output, (30, 2, 1000, 1000), [881, 1560, 1100, 9664, 1669], 0)


@pytest.mark.parametrize(
    ("op", "dtype", "params", "values"),
    [
        (
            TRUNCATED,
            "float32",
            {"mean": 0.0, "std": 1.0, "a": -2.0, "b": 2.0},
            [0.2172049880027771, -0.07507575303316116],
        ),
        (
            TRUNCATED,
            "float64",
            {"mean": 0.0, "std": 1.0, "a": -2.0, "b": 2.0},
            [0.21720506927977198, -0.07507573871054618],
        ),
        ("random", "float32", {"low": -7, "high": 100}, [7, 23]),
        ("random", "float32", {"low": -5, "high": 1073741825}, [448598432, 846293504]),
        ("random", "float64", {"low": -5, "high": 1073741825}, [823422637, 603572575]),
        ("random", "int32", {"low": -5, "high": 1073741825}, [374826659, 831022908]),
        ("random", "int64", {"low": -5, "high": 1073741825}, [823422299, 603572390]),
    ],
)
def test_values_of_paddles_kernels_built_into_a_plug_in_on_an_h100(op, dtype, params, values):
    stream = CudaStream(2024, H100)
    *_, output = (stream.call(op, dtype, size, params) for size in (1001, 300001, 1200001))
    assert output.mismatches(np.array(values), start=1199999).tolist() == []


@pytest.mark.parametrize(
    ("op_seed", "index", "uniform", "normal"),
    [
        (42, 1000, 1.7463785863913395, 1.9724413711589617),
        (42, 2**32 - 1, 0.79069454762218006, 0.73691779690539516),
        (42, 2**32 + 1000, 1.7463785863913395, 1.9724413711589617),
        (-3, 2**32 - 1, -0.56644510996196895, -1.4702851556504219),
        (2**31 - 1, 1000, -0.36318146378098193, -0.99546425977146136),
    ],
)
@pytest.mark.parametrize(("dtype", "atol"), [("float32", 3e-7), ("float64", 1e-15)])
def test_op_seeds_give_what_thrust_gives(op_seed, index, uniform, normal, dtype, atol):
    stream, params = CudaStream(1, H100), {"min": -1, "max": 3, "mean": 1, "std": 2}
    for op, value in (("uniform", uniform), ("gaussian", normal)):
        output = stream.call(op, dtype, 2**33, params, op_seed)
        assert output.values(index, index + 1)[0] == pytest.approx(value, rel=0, abs=atol)


@pytest.mark.parametrize(("op", "dtype"), [(op, d) for op in KERNELS for d in KERNELS[op][1]])
def test_slices_agree_with_the_whole_and_idle_calls_leave_the_generator_alone(op, dtype):
    card = Card(3, 1024)
    whole = CudaStream(9, card).call(op, dtype, 40001, ANY).values()
    stream = CudaStream(9, card)
    assert stream.call("gaussian", "float32", 0, ANY).values().size == 0
    if stream.covers(op, dtype, op_seed=4):
        stream.call(op, dtype, 10, ANY, op_seed=4)
    assert np.array_equal(stream.call(op, dtype, 40001, ANY).values(3070, 20000), whole[3070:20000])


def test_a_row_past_two_to_the_32_is_what_a_later_call_starts_with():
    start, stream = H100.threads(2**40) * 4 * 5000, CudaStream(3, H100)
    far = CudaStream(3, H100).call("uniform", "float32", 2**40, UNIT).values(start, start + 50)
    stream.call("uniform", "float32", start, UNIT)
    assert start > 2**32
    assert np.array_equal(far, stream.call("uniform", "float32", 50, UNIT).values())


def test_cards_agree_until_the_smaller_runs_out_of_threads():
    first, second = (
        CudaStream(1, card).call("uniform", "float32", 2**20, UNIT).values(163838, 163842)
        for card in (V100, H100)
    )
    assert (first == second).tolist() == [True, True, False, False]


def test_complex_parts_are_two_calls_but_one_stream_under_an_op_seed():
    stream, params = CudaStream(1, H100), {"mean": 1, "std": 0.5**0.5}
    real, imaginary = (stream.call("gaussian", "float32", 99, params).values() for _ in "ri")
    stream, params = CudaStream(1, H100), {"mean": 1, "std": 1}
    assert np.array_equal(
        stream.call("gaussian", "complex64", 99, params).values(), real + 1j * imaginary
    )
    seeded = stream.call("gaussian", "complex64", 99, params, op_seed=3).values()
    assert np.array_equal(seeded.real, seeded.imag)


def test_two_float64_calls_overlap():
    stream = CudaStream(1, H100)
    first, second = (stream.call("gaussian", "float64", 2**20, NORMAL).values() for _ in "12")
    assert np.isin(second, first).mean() == pytest.approx(0.48, abs=0.01)


def test_random_loses_the_low_bits_of_its_words_in_float_types():
    def drawn(dtype, high):
        return CudaStream(1, H100).call("random", dtype, 2**16, {"low": 0, "high": high}).values()

    assert (drawn("float32", 16) == 0).mean() == pytest.approx(0.98, abs=0.01)
    assert (drawn("int32", 16) == 0).mean() == pytest.approx(1 / 16, abs=0.01)
    assert (drawn("float64", 2**40) % 2).mean() < 0.001


def test_truncated_calls_overlap_and_their_offset_wraps():
    stream = CudaStream(1, H100)
    first, second = (stream.call(TRUNCATED, "float32", n, CUT).values() for n in (4096, 1024))
    assert np.array_equal(second, first[1024:2048])
    assert np.array_equal(stream.call(TRUNCATED, "float32", 2**31, CUT).values(0, 9), first[:9])


def test_truncated_starts_at_its_lower_bound_for_small_seeds():
    for seed in range(1, 201):
        assert -2 <= CudaStream(seed, H100).call(TRUNCATED, "float32", 1, CUT).values()[0] < -1.92


def test_the_tolerance_refuses_a_slightly_wrong_kernel():
    for dtype, error in (("float32", 1e-7), ("float64", 2e-16)):
        output = CudaStream(1, H100).call("gaussian", dtype, 500, {"mean": 0, "std": 0.01})
        assert len(output.mismatches(output.values() + error / 4)) == 0
        assert len(output.mismatches(output.values() + error)) == 500
        assert output.mismatches(np.array([np.nan, np.inf]), start=7).tolist() == [0, 1]


def test_what_is_outside_the_model_is_refused():
    stream = CudaStream(1, H100)
    with pytest.raises(ValueError, match="no CUDA model of random in float16 with an op seed"):
        stream.call("random", "float16", 1, ANY, op_seed=1)
    with pytest.raises(IndexError, match="not within 4 elements"):
        stream.call("uniform", "float32", 4, UNIT).values(2, 5)
    with pytest.raises(ValueError, match="cannot run a block"):
        Card(4, 128)
