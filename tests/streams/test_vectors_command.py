"""The `vectors` command."""

import argparse
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.cli import vectors
from conformance.files import InputError
from conformance.streams import Card, CudaStream

# Values that the PaddlePaddle Authors publish for seed 100 on a V100.
RANDINT = {
    "op": "randint",
    "dtype": "int32",
    "shape": [32, 3, 1024, 1024],
    "params": {"low": -10000, "high": 10000},
    "expect": [{"index": [10, 0, 100, 100], "values": [2535, 2109, 5916]}],
}
UNIFORM = {"op": "uniform", "dtype": "float32", "params": {"min": -1, "max": 2}}
CARD = {"multiprocessors": 80, "threads_per_multiprocessor": 2048}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "values.json"
    parser = argparse.ArgumentParser()
    vectors.add_arguments(parser)

    def check(*calls, encoding="utf-8", **top):
        sequences = [{"seed": 100, "calls": calls}]
        data = {"format": 1, "stream": "cuda", "card": CARD, "sequences": sequences, **top}
        path.write_text(json.dumps(data, indent=1), encoding=encoding, newline="\r\n")
        return vectors.run(parser.parse_args([str(path)]))

    return check


def expecting(call, index, values, **more):
    return {**call, "expect": [{"index": index, "values": values}], **more}


def uniforms(size, start, count):
    output = CudaStream(100, Card(**CARD)).call("uniform", "float32", size, UNIFORM["params"])
    return output.values(start, start + count).tolist()


def test_published_values_agree(check, capsys):
    assert check(RANDINT, encoding="utf-8-sig") == 0
    assert "3 compared" in capsys.readouterr().out


def test_values_of_dropout_bernoulli_and_exponential_on_an_h200(check):
    """Of Paddle's kernels through a plug-in. Each long call leaves the generator for a uniform."""
    single = {"dtype": "float32", "atol": 1e-5}
    after = {"op": "uniform", "params": {"min": 0, "max": 1}, "shape": [64], **single}

    def call(op, size, **params):
        return {"op": op, "shape": [size], "params": params, **single}

    sequences = {
        11: [
            expecting(call("dropout", 4096, p=0.5), [0], [0, 0, 2, 2]),
            expecting(after, [0], [0.39560613]),
            expecting(call("dropout", 3000004, p=0.25), [1500002], [4 / 3, 4 / 3, 0, 4 / 3]),
            expecting(after, [0], [0.66632324]),
        ],
        12: [
            expecting(call("bernoulli", 1001, p=0.5), [977], [0, 0, 0, 1]),
            expecting(after, [0], [0.8329078]),
        ],
        13: [
            expecting(call("exponential", 3000001, rate=2), [2999997], [0.60303164, 0.13644589]),
            expecting(after, [0], [0.14820063]),
        ],
    }
    listed = [{"seed": seed, "calls": calls} for seed, calls in sequences.items()]
    hopper = {**CARD, "multiprocessors": 132}
    assert check(card=hopper, sequences=listed) == 0
    assert check(card={**hopper, "fixed_grid": 1024}, sequences=listed) == 1


def test_the_first_difference_is_named(check, capsys):
    assert check(expecting(RANDINT, [10, 0, 100, 100], [2535, 2110, 0])) == 1
    assert "[10, 0, 100, 101]: the file has 2110, the model gives 2109" in capsys.readouterr().out


def test_the_card_and_earlier_calls_count_but_empty_calls_do_not(check):
    assert check(RANDINT, card={**CARD, "multiprocessors": 108}) == 1
    assert check({**UNIFORM, "shape": []}, RANDINT) == 1
    assert check({**UNIFORM, "shape": [3, 0]}, RANDINT) == 0


def test_a_short_decimal_denotes_the_value_of_the_dtype(check):
    value = np.float32(uniforms(1, 0, 1)[0])
    assert check(expecting(UNIFORM, [], [float(str(value))], shape=[])) == 0
    neighbour = float(str(np.nextafter(value, np.float32(9))))
    assert check(expecting(UNIFORM, [], [neighbour], shape=[])) == 1


@pytest.mark.parametrize(("error", "status"), [(9e-6, 0), (2e-5, 1), (np.nan, 1)])
def test_atol_on_a_run_that_crosses_rows_past_two_to_the_32(check, error, status):
    values = [value + error for value in uniforms(3 * 2**32, 2**33 - 2, 4)]
    assert check(expecting(UNIFORM, [1, 2**32 - 2], values, shape=[3, 2**32], atol=1e-5)) == status


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"expect": []}, "nothing to compare"),
        ({"expect": [{"index": [0, 0, 0, 0], "values": []}]}, "nothing to compare"),
        ({"expects": []}, "did you mean 'expect'"),
        ({"op": "laplace"}, "unknown value 'laplace'"),
        ({"op": "binomial", "params": {"count": 5, "p": 2}}, "takes a p from 0 to 1"),
        ({"op": "poisson", "params": {"rate": [1]}}, "takes a number as rate"),
        ({"op": "multinomial", "params": {"weights": 1}}, "takes a list as weights"),
        ({"op": "multinomial", "dtype": "float32", "params": {"weights": [0]}}, "sum above 0"),
        ({"op": "dirichlet", "dtype": "float32", "params": {"alpha": [1] * 5}}, "last axis"),
        ({"op": "randperm", "params": {}}, "2.22 elements at most"),
        ({"dtype": "float32"}, "no CUDA model of randint in float32"),
        ({"params": {"low": 0}}, "takes the params"),
        ({"params": {"low": 0, "high": 2**40}}, "32-bit integers"),
        ({"params": {"low": 0.5, "high": 4}}, "32-bit integers"),
        ({"atol": np.inf}, "atol"),
        ({"atol": np.nan}, "NaN"),
        ({"shape": [2**32] * 4}, "fewer than 2"),
        ({"shape": [32, 3]}, "outside the shape"),
        ({"shape": [32, 3, 100, 1024]}, "outside the shape"),
        ({"shape": [11, 1, 101, 102]}, "past the end"),
        ({"dtype": "complex64"}, "no complex values"),
    ],
)
def test_bad_input_names_its_cause(check, change, message):
    with pytest.raises(InputError, match=message):
        check({**RANDINT, **change})


NUMBERS = st.integers(-3, 2**65) | st.integers(0, 3) | st.floats() | st.just(10**400)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from([RANDINT, {**UNIFORM, "dtype": "float16"}, {**UNIFORM, "dtype": "float64"}]),
    st.tuples(NUMBERS, NUMBERS),
    st.integers(0, 2**64),
    NUMBERS,
)
def test_any_numbers_give_a_difference_or_a_clear_error(check, call, bounds, length, value):
    params = dict(zip(call["params"], bounds, strict=True))
    wrong = expecting(RANDINT, [0], [10**6], shape=[1])
    try:
        assert check(expecting(call, [0], [value], shape=[length], params=params), wrong) == 1
    except InputError as error:
        assert "sequences[0].calls[0]" in str(error)
