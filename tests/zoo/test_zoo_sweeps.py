"""A failure in a sweep says where, and its reproduction uses one point."""

import contextlib
import re

import pytest
from keeper import BY_NAME, Keeper


@pytest.fixture(scope="module")
def catch(zoo_plugin):
    with contextlib.closing(Keeper(zoo_plugin)) as keeper:
        yield lambda name: keeper.catch(BY_NAME[name], BY_NAME[name].requirements)


def assert_one_point_shows_it(result, name, python, zoo_plugin, folder):
    assert result["repro"].count("'entries': [") == 1
    program = folder / "repro.py"
    program.write_text(result["repro"])
    for status, fault in {1: name, 0: ""}.items():
        run = python(program, env={**zoo_plugin, "ZOO_FAULT": fault, "PYTHONPATH": ""}, cwd=folder)
        assert run.status == status, run.output


def test_a_range_of_an_argument(catch, python, zoo_plugin, tmp_path):
    result = catch("poisson_loop_capped")
    low, high = re.search(r"wrong for rate (\S+) to (\S+)", result["detail"]).groups()
    assert 40 < float(low) <= float(high) < 64
    assert_one_point_shows_it(result, "poisson_loop_capped", python, zoo_plugin, tmp_path)


def test_a_gradient(catch, python, zoo_plugin, tmp_path):
    name = "dropout_gradient_first_upstream"
    assert_one_point_shows_it(catch(name), name, python, zoo_plugin, tmp_path)


def test_a_kind_of_shape(catch):
    assert (
        "only when the last axis is not a multiple of 8"
        in catch("exponential_ragged_rows")["detail"]
    )
