"""Defects whose prediction is the CUDA model: they excuse its values, and no others.

The model stands in for the kernels here. That tests the cases and the rules, and no device.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from conformance.catalog.case import Case
from conformance.catalog.defects.stream_predictions import sorts_by_few_bits

MODEL = {"layer": "cuda", "modelled": True}
# Each keeps the defect, and adds a fault of its own.
ONE_VALUE = "np.where(np.arange(y.size).reshape(y.shape) == y.size // 2, y.flat[0] * 0 + 3, y)"
REVERSED = "y[::-1].copy()"

# Defect, case, and another fault in the same cell.
ROWS = [
    ("G1", "INDEP-PARTS/real-against-imaginary/gaussian/complex128/shifted", ONE_VALUE),
    ("G12", "DIST-FINITE/finite/uniform/float16/op-seed", "y * np.nan"),
    ("G13", "INDEP-PARTS/real-against-imaginary/gaussian/complex64/op-seed", "y + 0.01"),
    ("G14", "DIST-PRECISION/precision/exponential/float64/fast", "np.round(y, 5)"),
    ("G15", "DIST-LAW/law/standard_gamma/bfloat16/per-element", ONE_VALUE),
    ("G16", "INDEP-SEEDS/neighbouring-seeds/gumbel_softmax/float32/soft", REVERSED),
    (
        "G17",
        "DIST-FINITE/finite/gumbel_softmax/float32/pinned-G17.soft",
        "np.where(y > 0.999, np.nan, y)",
    ),
    ("G18", "SEED-HIGH-BITS/high-bits/poisson/float32/small", "y * 0"),
    ("G19", "INDEP-OPS/neighbours/poisson/float32/fifty", "np.sort(y)"),
    ("G20", "DIST-HARD/whole-law/poisson/float64/past-uint32", "y / 2"),
    ("G21", "INDEP-OPS/tall-batch/multinomial/float32/weighted", "np.sort(y, axis=0)"),
]


@pytest.mark.parametrize(("defect", "name", "other"), ROWS, ids=[row[0] for row in ROWS])
def test_different_fault_same_cell(judge, defect, name, other):
    verdict = judge(name, **MODEL)
    assert (verdict.outcome, verdict.defects) == ("known-defect", [defect]), verdict.detail
    verdict = judge(name, **MODEL, then=other)
    assert verdict.outcome == ("advisory" if Case.parse(f"{name}/cpu").should else "failed")
    assert f"this is not known defect {defect}" in verdict.detail


def test_g22_is_a_stable_sort_by_so_many_bits_and_no_other_leaning():
    def excused(n, keys):
        rows = np.random.default_rng(1).integers(keys, size=(2**17, n)).argsort(kind="stable")
        return sorts_by_few_bits(SimpleNamespace(subjects=(rows,), alpha=1e-9))

    assert [excused(2, keys) for keys in (32, 8, 2**30)] == [True, False, False]
    assert [excused(5, keys) for keys in (256, 16)] == [True, False]


@pytest.mark.parametrize(
    "name",
    [
        "INDEP-CALLS/large-calls/gaussian/float64/shifted",
        "INDEP-OPS/large-call/uniform/float64/shifted",
    ],
)
def test_rocm_has_g1_on_a_grid_that_it_does_not_tell(judge, name):
    assert judge(name, layer="rocm", modelled=True).defects == ["G1"]
    assert judge(name, layer="rocm", modelled=True, then="np.roll(y, 77)").outcome == "failed"


def test_rocm_has_no_defect_that_only_the_cuda_model_predicts(judge):
    name = "DIST-PRECISION/precision/exponential/float64/fast"
    assert judge(name, layer="rocm", modelled=True).outcome == "failed"


def test_g22_is_found_among_many_permutations_of_two(judge):
    setup = """from conformance.cases import test_series
undo.enter_context(mock.patch.multiple(test_series, SHORT_SHUFFLES={2: 1}, STEP=24 * 2**12))"""
    leaning = "np.argsort(rng.integers(32, size=y.size), kind='stable').astype(y.dtype)"
    name = "DIST-PERMUTATION/short/randperm/float32/whole"
    assert judge(name, layer="cuda", then=leaning, setup=setup).defects == ["G22"]
