"""A defect in values excuses its own output, and no other fault of the same cell."""

from typing import NamedTuple

import pytest

from conformance.catalog.defects import values
from conformance.catalog.requirements import MUST, REQUIREMENTS

pytestmark = pytest.mark.xdist_group("values")
# As partials, so that a reproduction does not try to print them.
SETUP = """
import functools, wrong_values
for name in ("noise", "cuda", "rounded", "compared", "put", "stretched", "favoured"):
    globals()[name] = functools.partial(getattr(wrong_values, name))
"""
T = "truncated_gaussian_random"
CUDA_TRUNCATED = f"cuda({T!r}, {{dtype}}, shape, mean={{mean}}, std={{std}}, a={{a}}, b={{b}})"
CUDA_RANDOM = "cuda('random', {dtype}, shape, low={low}, high={high})"
UNIFORM = "{min} + ({max} - {min}) * noise(shape)"


class Shown(NamedTuple):
    defect: str
    case: str
    # Other faults, each as source that changes the defect's values `y`.
    faults: tuple[str, ...]
    # A model of the defect, where this Paddle does not show it on the CPU at every seed.
    call: str | None = None
    layer: str = "cpu"
    release: str = "3.3.1"
    size: int | None = 2**18

    def judged(self, judge, then=None):
        options = {key: getattr(self, key) for key in ("call", "layer", "release", "size")}
        return judge(self.case, then=then, setup=SETUP, **options)


def on_cuda(defect, case, call, *faults, size=2**18):
    return Shown(defect, case, faults, call, layer="cuda", size=size)


ZEROS = "0 * y"
PARAMETERS, FAR, HARD = (f"DIST-{name}/whole-law" for name in ("PARAMETERS", "FAR", "HARD"))
EDGE = "RANGE-DTYPE/possible-or-refused"
SHOWN = [
    Shown(
        "C1",
        f"DIST-EXTREMES/extremes/{T}/float32/pinned-C1.small",
        ("put(y, 9, 2)", "put(y, 1, 1)", "y * 1.02"),
        size=None,
    ),
    Shown(
        "C2",
        f"DIST-FINITE/finite/{T}/float32/pinned-C2.one-sided",
        ("put(y, 60, np.inf)", "put(y, 1, np.nan)", "stretched(y, 2)"),
        size=None,
    ),
    Shown(
        "C3", f"{PARAMETERS}/gaussian/float64/needs-fp64", (ZEROS, "stretched(y, 2**24)", "y + 2")
    ),
    Shown("C3", f"{PARAMETERS}/gaussian/complex128/needs-fp64", ("y.real + 0j",)),
    Shown("C3", f"{PARAMETERS}/{T}/float64/needs-fp64", ("y.astype('f').astype('d')",)),
    Shown("C3", f"{PARAMETERS}/cauchy/float64/needs-fp64", ("stretched(y, 2**24, 1.05)",)),
    Shown("C5", "DIST-LAW/law/random/int64/below-switch", ("favoured(y)", "y & ~1"), size=2**20),
    Shown("C5", "DIST-LAW/law/random/int64/most-of-int64", ("favoured(y)",)),
    Shown("C6", f"{EDGE}/random/int32/overflow", ("y >> 1", "np.sign(y)")),
    Shown("C6", f"{EDGE}/random/float16/overflow", ("put(y, 2**13, np.inf)", "put(y, 1, np.nan)")),
    Shown("C6", f"{EDGE}/random/float32/between-floats", ("y * (y > 2**24)", "favoured(y)")),
    Shown(
        "C9", "RANGE-OPEN/open-end/uniform/bfloat16/negative", ("put(y, 2**11, -96)", "favoured(y)")
    ),
    Shown(
        "C9",
        "RANGE-OPEN/open-end/uniform/float32/negative",
        ("put(y, 16, -96)",),
        f"put(({UNIFORM}).astype('f'), 1, -96)",
        size=2**20,
    ),
    Shown(
        "C13",
        "RANGE-WHOLE/promises/geometric/float32/ordinary",
        ("y * 1.02", "np.ceil(y) - (y > 1) / 2", "np.ceil(y) - 0.5"),
    ),
    Shown("C16", f"{FAR}/{T}/float32/six-to-seven", (ZEROS, "0 * y + 6", "put(y, 1, 6.5)")),
    Shown("C16", f"{FAR}/{T}/float32/five-to-six", ("put(y, 5000, 6)", "stretched(y, 6, 0.999)")),
    Shown("C16", f"{FAR}/{T}/bfloat16/five-to-six", ("put(y, 5000, 6)",)),
    Shown("C16", f"{FAR}/{T}/float32/three-to-four", ("stretched(y, 3, 0.98)",), size=2**22),
    Shown("C16", f"{FAR}/{T}/float64/mean-outside", (ZEROS, "favoured(y)")),
    Shown(
        "C17",
        f"{PARAMETERS}/uniform/float64/needs-fp64",
        ("y + 2 * (y < 2**24 + 1)", "stretched(y, 2**24, 0.98)"),
    ),
    Shown(
        "C18",
        f"{EDGE}/uniform/float32/width-overflows",
        ("-y", "put(y, 1, np.nan)", "put(y, 1, 0)"),
    ),
    Shown(
        "C19",
        "RANGE-SUPPORT/support/bernoulli_inplace/float32/pinned-C19.ordinary",
        ("put(y, 1, 0.5)", "put(y, 40, 77 / 256)", "np.where(y % 1, y, 1 - y)"),
        size=None,
    ),
    *(
        Shown(
            "C19",
            "RANGE-SUPPORT/support/bernoulli_inplace/bfloat16/ordinary",
            ("put(y, 300, 77 / 256)", "favoured(y, 0.03)"),
            f"compared(rounded(noise(shape), {{dtype}}, np.{mode}), {{p}}, 1, 0)",
        )
        for mode in ("rint", "floor")
    ),
    Shown("C20", f"{HARD}/binomial/float32/odd-count", ("put(y, 1, 0)",)),
    Shown(
        "C20",
        "DIST-LAW/law/binomial/float32/past-fp32",
        ("put(y, 528, 0)", "put(y, 2621, 2**25 + 7 * 4096)", "stretched(y, 2**25) & ~3", "y + 1"),
    ),
    Shown("C21", f"{HARD}/multinomial/float32/small-after-large", ("put(y, 100, 1)", "y + 1")),
    Shown(
        "C22",
        "DIST-LAW/law/dirichlet/float32/tiny",
        ("0 * y + 0.25", "np.round(y * 4) / 4", "put(y, 5000, 0.25)"),
    ),
    Shown("C22", "DIST-LAW/law/dirichlet/float64/tiny", ("y ** 1.05",)),
    Shown(
        "C25",
        "DIST-PRECISION/precision/rrelu/float64/slopes",
        ("rounded(y, 'float16')", "stretched(y, -0.25, 0.98).astype('f')"),
        size=2**20,
    ),
    Shown(
        "C26",
        "RANGE-DTYPE/permutation-or-refused/randperm/float32/past-fp32",
        ("np.where(y == y.max(), y + 2, y)", "np.sort(y)"),
        size=None,
    ),
    Shown(
        "C29",
        "DIST-LAW/law/binomial/float32/pinned-C29.million",
        ("stretched(y, 2**19, 1.01)",),
        size=None,
    ),
    Shown(
        "O2",
        "DIST-LAW/law/bernoulli_inplace/float32/ordinary",
        ("put(y, 5000, 1)",),
        "1 - read(x.bernoulli_({p}))",
        release="3.0.0",
    ),
    Shown(
        "O2",
        "RANGE-SUPPORT/support/bernoulli_inplace/float32/never",
        ("noise(len(y)).astype('f')", "put(y, 100, 0)"),
        "1 - read(x.bernoulli_({p}))",
        release="3.0.0",
    ),
    Shown(
        "O2",
        "ALIAS-LAW/one-law/bernoulli_inplace/float32/ordinary",
        ("put(y, 5000, 1)",),
        "1 - read(x.bernoulli_({p}))",
        release="3.0.0",
    ),
    Shown(
        "O3",
        "DIST-ROUNDING/rounding/gaussian/float16/offset",
        ("y - 1 / 16", "rounded(y + 1 / 16, 'float16')"),
        "rounded(paddle.normal({mean}, {std}, shape).numpy(), {dtype}, np.trunc)",
        release="3.0.0",
    ),
    Shown(
        "O4",
        "RANGE-OPEN/open-end/uniform/bfloat16/negative",
        ("favoured(y)",),
        f"rounded({UNIFORM}, {{dtype}}, np.trunc)",
        release="2.6.2",
    ),
    Shown(
        "O5",
        f"{EDGE}/randint/int64/past-int32",
        ("0 * y + 14", "np.minimum(y + 1, 14)"),
        "paddle.randint(5, 15, shape)",
        release="3.2.2",
    ),
    on_cuda(
        "G2",
        "DIST-LAW/law/random/float32/sixteen",
        CUDA_RANDOM,
        "y * (y % 2 == 0)",
        "(y + 8) % 16",
        ZEROS,
    ),
    on_cuda("G2", "DIST-LAW/law/random/bfloat16/hundred", CUDA_RANDOM, "favoured(y)"),
    on_cuda(
        "G2",
        "DIST-PRECISION/precision/random/float64/forty-bits",
        CUDA_RANDOM,
        "y - y % 2**12",
        "y - y % 2**9",
    ),
    on_cuda("G2", f"{EDGE}/random/float16/overflow", CUDA_RANDOM, "put(y, 1, -1)"),
    on_cuda("G2", f"{EDGE}/random/float32/between-floats", CUDA_RANDOM, "favoured(y)"),
    on_cuda(
        "G3",
        "DIST-LAW/law/randint/int64/most-of-int32",
        "cuda('randint', {dtype}, shape, low={low}, high={high})",
        "favoured(y)",
    ),
    on_cuda("G3", "DIST-LAW/law/random/int32/above-switch", CUDA_RANDOM, "favoured(y)"),
    on_cuda(
        "G7",
        f"DIST-PRECISION/precision/{T}/float64/two-sigma",
        CUDA_TRUNCATED,
        "y.astype('f').astype('d')",
        "favoured(y)",
        "put(y, 100, y[0])",
    ),
    on_cuda(
        "G7",
        f"DIST-EXTREMES/extremes/{T}/float64/small",
        f"put({CUDA_TRUNCATED}, 1, 2)",
        "put(y, 9, 2)",
    ),
    on_cuda(
        "G7",
        f"DIST-FINITE/finite/{T}/float64/one-sided",
        f"put({CUDA_TRUNCATED}, 1, np.inf)",
        "put(y, 30, np.inf)",
    ),
    on_cuda("G8", f"{FAR}/{T}/float64/six-to-seven", CUDA_TRUNCATED, ZEROS, "y - 1"),
    on_cuda("G8", f"{FAR}/{T}/float64/five-to-six", CUDA_TRUNCATED, "favoured(y)"),
    on_cuda(
        "G11",
        "DIST-EXTREMES/extremes/geometric/float32/ordinary",
        "put(read(x.geometric_({p})), 1, np.log(2.0**-126) / np.log1p(-{p}))",
        "put(y, 9, y[0])",
        "put(y, 1, 200)",
        "np.where(y < 200, y * 1.02, y)",
    ),
]


def name(shown):
    return f"{shown.defect}-{shown.case.split('/', 2)[2]}"


def test_every_defect_in_values_predicts_and_is_shown():
    assert {shown.defect for shown in SHOWN} == {defect.id for defect in values.DEFECTS}
    assert all(sign.predicts and not sign.figures for d in values.DEFECTS for sign in d.signs)


@pytest.mark.parametrize("shown", SHOWN, ids=name)
def test_the_defect_is_known_and_no_other_fault_is(judge, shown):
    verdict = shown.judged(judge)
    assert (verdict.outcome, verdict.defects) == ("known-defect", [shown.defect]), verdict.detail
    blamed = "failed" if REQUIREMENTS[shown.case.split("/")[0]].level == MUST else "advisory"
    for fault in shown.faults:
        verdict = shown.judged(judge, fault)
        assert verdict.outcome == blamed, (fault, verdict.detail)
        assert f"not known defect {shown.defect}: the output is not" in verdict.detail, fault


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("RANGE-SUPPORT/support/bernoulli_inplace/float32/never", "put(y, 30, noise(30))"),
        (f"{HARD}/multinomial/float32/many-categories", "y % 256"),
        (f"{HARD}/multinomial/float32/small-before-large", "y % 256"),
        (f"{HARD}/binomial/float32/odd-count-in-fp32", "y + 1"),
        (f"{HARD}/binomial/float32/thousands", "y & ~1"),
        (f"{HARD}/uniform/float32/width-fits", "y + np.inf"),
        (f"{HARD}/dirichlet/float32/small", "np.maximum(y, 1e-9)"),
        (f"{FAR}/{T}/float32/right-of-mean", "0 * y + 4"),
    ],
)
def test_a_neighbouring_set_sees_what_a_defect_would_hide(judge, case, fault):
    assert judge(case).outcome == "passed"
    verdict = judge(case, then=fault, setup=SETUP)
    assert verdict.outcome == ("advisory" if case.startswith(FAR) else "failed")
    assert ", expected " in verdict.detail


def test_a_sample_that_does_not_come_again_is_not_excused(judge):
    """Only the first draw has the other fault."""
    setup = f"{SETUP}\ndrawn = []"
    case = "RANGE-OPEN/open-end/uniform/float32/negative"
    verdict = judge(case, then="y if drawn else drawn.append(1) or put(y, 900, -96)", setup=setup)
    assert verdict.outcome == "advisory"
    assert "the same seed gave another sample" in verdict.detail


def test_the_seed_at_which_the_fp32_binomial_shows_is_green(judge):
    verdict = judge("DIST-LAW/law/binomial/float32/million", seed=1781369961)
    assert (verdict.outcome, verdict.defects) == ("known-defect", ["C29"])
