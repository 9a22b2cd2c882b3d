"""Defects that give values of the wrong distribution."""

from dataclasses import replace

from conformance.catalog.defects.record import (
    EXAMPLE_CUDA,
    LAW_CASES,
    LAW_SYMPTOMS,
    Defect,
    Pin,
    Sign,
    off_by,
)
from conformance.catalog.defects.words import (
    ALL,
    IN_PADDLES_KERNEL,
    IN_THE_EXAMPLE,
    ON_CUDA_TOO,
    TRUNCATE,
    TRUNCATED,
)
from conformance.catalog.releases import between

NARROW = "float32 bfloat16"
BOUNDED = between("3.0.0")
RANDOM_ = between("3.3.1")
BERNOULLI_ = "bernoulli_inplace"
UP_TO_FP32 = "float16 bfloat16 float32"


def narrowed(ks: float, ops: str) -> Sign:
    sign = off_by(ks, ops, params="needs-fp64", cases="DIST-PARAMETERS")
    return replace(sign, symptoms=f"{LAW_SYMPTOMS} outlier impossible")


def far(ks: float, dtypes: str, params: str) -> Sign:
    sign = off_by(ks, TRUNCATED, dtypes, params, "DIST-FAR")
    return replace(sign, symptoms=f"{LAW_SYMPTOMS} outlier")


FAR_IN_FP32 = (
    far(1.0, NARROW, "six-to-seven nine-to-ten mean-outside"),
    far(0.131, "float32", "five-to-six"),
    far(0.099, "bfloat16", "five-to-six"),
)


def _coarse(ks: float, dtypes: str, params: str) -> Sign:
    sign = off_by(ks, "random", dtypes, params)
    return replace(
        sign,
        requirements=f"{sign.requirements} DIST-TIES",
        symptoms=f"{sign.symptoms} stuck echo",
    )


DEFECTS = [
    Defect(
        id="C1",
        title="a truncated normal now and then gives its bound, however many σ away",
        layer=("cpu", "cuda"),
        releases=BOUNDED,
        signs=tuple(
            Sign(
                requirements=("DIST-EXTREMES",),
                symptoms=("outlier",),
                ops=(TRUNCATED,),
                dtypes=NARROW,
                params=("small",),
                figures={"seen": (1, 6), end: at},
            )
            for end, at in (("smallest", (-2, -2)), ("largest", (2, 2)))
        ),
        pin=Pin(f"DIST-EXTREMES/extremes/{TRUNCATED}/float32/small", seed=2, size=2**22),
        snippet="""paddle.seed(2)
w = paddle.empty([2000, 2000])
paddle.nn.initializer.TruncatedNormal(std=0.02)(w)
assert np.abs(w.numpy()).max() < 0.2, "a value lies 100σ out\"""",
        basis="The law gives no value past 9σ at any practical size. In fp32, 2u − 1 rounds to ±1, whose "
        "erfinv is infinite, and the result is clamped to the bound.",
        by_chance=True,
    ),
    Defect(
        id="C2",
        title="a truncated normal with an infinite bound gives inf",
        layer=("cpu", "cuda"),
        releases=BOUNDED,
        signs=(
            Sign(
                requirements=("DIST-FINITE",),
                symptoms=("non-finite",),
                ops=(TRUNCATED,),
                dtypes=NARROW,
                params=("one-sided",),
                figures={"share": (0, 3e-5)},
            ),
            Sign(
                requirements=("DIST-LAW", "DIST-TAILS"),
                symptoms=("cell", "tail"),
                ops=(TRUNCATED,),
                dtypes=NARROW,
                params=("one-sided",),
                figures={"ks": (0, 0.004), "share": (0, 3e-5)},
            ),
        ),
        pin=Pin(f"DIST-FINITE/finite/{TRUNCATED}/float32/one-sided", size=2**22),
        snippet="""paddle.seed(1)
w = paddle.empty([4_000_000])
paddle.nn.initializer.TruncatedNormal(a=2.0, b=float("inf"))(w)
assert np.isfinite(w.numpy()).all()""",
        basis="The law has only finite values. The cause is that of C1, with no finite bound to clamp to. "
        "For bounds far from the mean, see C16.",
        seen_on=ON_CUDA_TOO,
        by_chance=True,
    ),
    Defect(
        id="C3",
        title="fp64 ops round their parameters to fp32",
        layer=("api",),
        releases=ALL,
        signs=(
            narrowed(1.0, "gaussian gaussian_inplace initializer_normal"),
            narrowed(0.188, TRUNCATED),
            narrowed(0.206, TRUNCATED),  # before 3.0.0, which had no bounds of its own
            narrowed(0.25, "uniform_inplace"),
            narrowed(0.921, "cauchy"),
        ),
        pin=Pin("DIST-PARAMETERS/whole-law/gaussian/float64/needs-fp64"),
        snippet="""x = paddle.empty([8], "float64").normal_(16777217.0, 1e-3)
assert abs(x.numpy().mean() - 16777217) < 0.1""",
        basis="The doc promises the mean given. The ops' signatures declare it a float, and cauchy_ "
        "makes an fp32 tensor of it.",
    ),
    Defect(
        id="C5",
        title="random_ favours the low part of a wide range",
        layer=("cpu",),
        releases=RANDOM_,
        signs=(
            off_by(1 / 96, "random", params="below-switch"),
            off_by(1 / 6, "random", params="most-of-int64"),
        ),
        pin=Pin("DIST-LAW/law/random/int64/below-switch"),
        snippet="""x = paddle.empty([2**22], "int64").random_(0, 3 * 2**26).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        basis="The doc promises a uniform law. A word modulo the range is not uniform.",
    ),
    Defect(
        id="C6",
        title="random_ leaves [from, to) when the dtype cannot hold the range",
        layer=("cpu", "cuda"),
        releases=RANDOM_,
        signs=tuple(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=(symptom,),
                ops=("random",),
                dtypes=dtypes,
                params=params,
                figures={"share": (low, low + 0.04)},
            )
            for symptom, dtypes, params, low in (
                ("impossible", "int32", "overflow", 0.48),
                ("non-finite", "float16", "overflow", 0.325),
                ("impossible", "", "between-floats", 0.08),
            )
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/random/int32/overflow", size=2**16),
        snippet="""assert paddle.empty([100], "int32").random_(0, 2**40).numpy().min() >= 0""",
        basis="The doc promises values in [from, to).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C9",
        title="uniform can give its excluded upper bound",
        layer=("cpu", "cuda"),
        releases=ALL,
        signs=tuple(
            Sign(
                requirements=("RANGE-OPEN",),
                symptoms=("closed",),
                ops=("uniform", "uniform_inplace"),
                dtypes=dtypes,
                params=params,
                figures={"share": share},
            )
            for dtypes, params, share in (
                ("bfloat16", "negative", (0.029, 0.034)),
                ("bfloat16", "shifted op-seed rand", (0.0015, 0.0025)),
                ("float16", "negative", (0.003, 0.005)),
                ("float16", "shifted op-seed rand", (1e-4, 4e-4)),
                ("float32 complex64", "", (0, 2e-5)),
            )
        ),
        pin=Pin("RANGE-OPEN/open-end/uniform/float32/negative", size=2**24),
        snippet="""paddle.seed(1)
assert paddle.uniform([2**24], min=-104.0, max=-96.0).numpy().max() < -96""",
        basis="The doc says [min, max). Rounding to nearest reaches max, in bf16 once in 500 values of "
        "rand; the doc does not speak of rounding (SHOULD).",
        seen_on=ON_CUDA_TOO,
        by_chance=True,
    ),
    Defect(
        id="C13",
        title="geometric_ gives fractions",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-WHOLE",),
                symptoms=("broken",),
                ops=("geometric",),
                figures={"share": (0.99, 1)},
            ),
        ),
        pin=Pin("RANGE-WHOLE/promises/geometric/float32/ordinary"),
        snippet="""x = paddle.empty([100]).geometric_(0.3).numpy()
assert (x == np.floor(x)).all()""",
        basis="The geometric law is on whole numbers, but the docstring's own example shows fractions "
        "(SHOULD). Rounded up, the values do follow the law.",
    ),
    Defect(
        id="C16",
        title="a truncated normal far from its mean collapses onto a few values",
        layer=("cpu",),
        releases=BOUNDED,
        signs=(
            *FAR_IN_FP32,
            far(1.0, "float64", "nine-to-ten"),
            far(0.061, "float64", "mean-outside"),
        ),
        pin=Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float32/six-to-seven"),
        snippet="""w = paddle.empty([1000])
paddle.nn.initializer.TruncatedNormal(a=6.0, b=7.0)(w)
assert w.numpy().mean() < 6.5""",
        basis="The law's mass lies at the bound nearer the mean. The docstring disclaims bounds over 2σ "
        "from it (SHOULD).",
    ),
    Defect(
        id="C17",
        title="the uniform kernel rounds fp64 bounds to fp32",
        layer=("cpu", "cuda"),
        releases=ALL,
        signs=(narrowed(0.25, "uniform"),),
        pin=Pin("DIST-PARAMETERS/whole-law/uniform/float64/needs-fp64"),
        snippet="""x = paddle.uniform([1000], "float64", 16777217.0, 16777219.0)
assert x.numpy().min() >= 16777217""",
        basis="The doc promises [min, max). The op passes the bounds on whole, and the kernel narrows them.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C18",
        title="uniform gives inf when max − min overflows",
        layer=("cpu", "cuda"),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("non-finite",),
                ops=("uniform", "uniform_inplace"),
                dtypes=("float32",),
                params=("width-overflows",),
            ),
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/uniform/float32/width-overflows", size=2**16),
        snippet="""assert np.isfinite(paddle.uniform([8], min=-3e38, max=3e38).numpy()).all()""",
        basis="The doc promises [min, max), and both bounds are finite.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C19",
        title="bernoulli_ leaves its source uniform in place when that equals p",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            *(
                Sign(
                    requirements=("RANGE-SUPPORT",),
                    symptoms=("impossible",),
                    ops=("bernoulli_inplace",),
                    dtypes=(dtype,),
                    figures={"share": (0, most)},
                )
                for dtype, most in (("float32", 1e-5), ("float16", 6e-4), ("bfloat16", 0.003))
            ),
            Sign(
                requirements=("DIST-LAW", "DIST-MOMENTS", "DIST-TAILS", "RANGE-ENDS"),
                symptoms=LAW_SYMPTOMS,
                ops=("bernoulli_inplace",),
                dtypes=("float16", "bfloat16"),
                params=("ordinary",),
                figures={"ks": (0, 0.003)},
            ),
        ),
        pin=Pin("RANGE-SUPPORT/support/bernoulli_inplace/float32/ordinary", seed=9, size=2**22),
        snippet="""paddle.seed(9)
x = paddle.empty([2**22]).bernoulli_(77 / 256).numpy()
assert set(np.unique(x)) == {0, 1}""",
        basis="A Bernoulli value is 0 or 1. The method overwrites values below and above p, but not those "
        "equal to it; in bf16 that is one in 500.",
        by_chance=True,
    ),
    Defect(
        id="C20",
        title="binomial counts in fp32 when its probability is fp32",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("DIST-HARD",),
                symptoms=("impossible",),
                ops=("binomial",),
                dtypes=("float32",),
                params=("odd-count",),
                figures={"largest": (2**24,) * 2},
            ),
            replace(
                off_by(0.0103, "binomial", "float32", "past-fp32"),
                requirements="DIST-LAW DIST-MOMENTS DIST-TAILS DIST-EXTREMES DIST-PRECISION DIST-TIES",
                symptoms=f"{LAW_SYMPTOMS} outlier low-bits stuck echo ties",
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/binomial/float32/odd-count", size=2**16),
        snippet="""count = paddle.full([1], 2**24 + 1, "int64")
assert paddle.binomial(count, paddle.ones([1])).item() == 2**24 + 1""",
        basis="Count and result are int64, but the count is cast to the probability's type. Past 2^24 "
        "results are never odd, and their law is off.",
    ),
    Defect(
        id="C21",
        title="multinomial never draws small weights that follow a large one",
        layer=("cpu",),
        releases=ALL,
        signs=(
            replace(
                off_by(0.0039, "multinomial", "float32", "small-after-large", "DIST-HARD"),
                figures={"largest": (0, 0)},
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/multinomial/float32/small-after-large", size=2**18),
        snippet="""weights = paddle.to_tensor([2.0**24] + [1.0] * 2**16)  # the ones hold 0.4%
assert paddle.multinomial(weights, 100_000, replacement=True).numpy().any()""",
        basis="Each category is due its share of the weight. The running sum is kept in fp32.",
    ),
    Defect(
        id="C22",
        title="dirichlet is wrong for tiny concentrations",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=LAW_CASES,
                symptoms=LAW_SYMPTOMS,
                ops=("dirichlet",),
                dtypes=("float32",),
                params=("tiny",),
                figures={"ks": (0.29, 0.535)},
            ),
            off_by(0.046, "dirichlet", "float64", "tiny"),
        ),
        pin=Pin("DIST-LAW/law/dirichlet/float32/tiny", size=2**18),
        snippet="""x = paddle.distribution.Dirichlet(paddle.full([4], 1 / 256)).sample([10_000]).numpy()
assert (x.max(axis=1) < 0.3).mean() < 0.01, "many rows are [0.25] * 4\"""",
        basis="Nearly all of the law's mass is at the corners. The gamma draws underflow and are clamped "
        "to one value, which puts a quarter of the fp32 rows at the centre.",
    ),
    Defect(
        id="C25",
        title="rrelu draws fp64 slopes with fp32 precision",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-PRECISION",),
                symptoms=("ties",),
                ops=("rrelu",),
                dtypes=("float64",),
                figures={"share": (0.045, 0.065)},
            ),
            Sign(
                requirements=("DIST-PRECISION",),
                symptoms=("low-bits",),
                ops=("rrelu",),
                dtypes=("float64",),
                figures={"seen": (0, 0)},
            ),
            Sign(
                requirements=("DIST-TIES",),
                symptoms=("stuck", "echo"),
                ops=("rrelu",),
                dtypes=("float64",),
                figures={"seen": (0, 30)},
            ),
        ),
        pin=Pin("DIST-PRECISION/precision/rrelu/float64/slopes"),
        snippet="""y = paddle.nn.functional.rrelu(-paddle.ones([100], "float64")).numpy()
assert (y != y.astype("float32")).any()""",
        basis="The doc offers fp64 and a uniform slope.",
    ),
    Defect(
        id="C26",
        title="an fp32 randperm past 2^24 is no permutation, and is not refused",
        layer=("cpu", "cuda"),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("wrong",),
                ops=("randperm",),
                dtypes=("float32",),
                figures={"seen": (1, 1)},
            ),
        ),
        pin=Pin("RANGE-DTYPE/permutation-or-refused/randperm/float32/past-fp32", seed=None),
        snippet="""n = 2**24 + 2
assert len(np.unique(paddle.randperm(n, "float32").numpy())) == n""",
        basis="The doc promises a permutation of 0 to n − 1.",
    ),
    Defect(
        id="O2",
        title="bernoulli_ gives 1 with probability 1 − p",
        layer=("api",),
        releases=between("3.0.0", "3.0.0"),
        signs=(
            off_by(0.398, BERNOULLI_, params="ordinary"),
            off_by(1.0, BERNOULLI_, params="rare nearly-always"),
            Sign(
                requirements=("RANGE-SUPPORT",),
                symptoms=("impossible",),
                ops=(BERNOULLI_,),
                params=("never", "always"),
                figures={"share": (0.99, 1)},
            ),
            Sign(
                requirements=("ALIAS-LAW",),
                symptoms=("unlike",),
                ops=(BERNOULLI_,),
                figures={"seen": (0.38, 0.42)},
            ),
        ),
        pin=Pin(f"DIST-LAW/law/{BERNOULLI_}/float32/ordinary"),
        snippet="""assert paddle.empty([1000]).bernoulli_(0.9).numpy().mean() > 0.5""",
        basis="The doc calls p the probability of success.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/73271",
    ),
    Defect(
        id="O3",
        title="the CPU rounds to fp16 toward zero",
        layer=("cpu",),
        releases=between("3.0.0", "3.1.1"),
        signs=(
            Sign(
                requirements=("DIST-ROUNDING",),
                symptoms=("ks", "mean"),
                dtypes=("float16",),
                params=("offset", "negative"),
                figures={"ks": (0, 0.004)},
            ),
            Sign(
                requirements=("DIST-ROUNDING",),
                symptoms=("ks", "mean", "variance"),
                dtypes=("float16",),
                figures={"ks": (0, 0.001)},
            ),
            Sign(
                requirements=("RANGE-OPEN",),
                symptoms=("closed",),
                ops=("uniform",),
                dtypes=("float16",),
                params=("negative",),
                figures={"share": (0.007, 0.009)},
            ),
        ),
        pin=Pin("DIST-ROUNDING/rounding/gaussian/float16/offset"),
        snippet="""x = paddle.tensor.random.gaussian([2**20], 100.0, 1.0, dtype="float16")
assert abs(x.numpy().astype("float64").mean() - 100) < 0.01""",
        basis="Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
    ),
    Defect(
        id="O4",
        title="the CPU rounds to bf16 toward zero",
        layer=("cpu",),
        releases=between(last="2.6.2"),
        signs=(
            Sign(
                requirements=("DIST-ROUNDING",),
                symptoms=("ks", "mean", "variance"),
                dtypes=("bfloat16",),
                figures={"ks": (0, 0.004)},
            ),
            Sign(
                requirements=("RANGE-OPEN",),
                symptoms=("closed",),
                ops=("uniform",),
                dtypes=("bfloat16",),
                params=("negative",),
                figures={"share": (0.06, 0.065)},
            ),
        ),
        pin=Pin("DIST-ROUNDING/rounding/uniform/bfloat16/negative"),
        snippet="""x = paddle.uniform([2**20], "bfloat16", -104.0, -96.0).astype("float32")
assert abs(x.numpy().astype("float64").mean() + 100) < 0.1""",
        basis="Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
    ),
    Defect(
        id="O5",
        title="randint wraps bounds past int32, even for int64",
        layer=("api",),
        releases=between(last="3.2.2"),
        signs=(
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("impossible",),
                ops=("randint",),
                params=("past-int32",),
                figures={"largest": (14, 14)},
            ),
        ),
        pin=Pin("RANGE-DTYPE/possible-or-refused/randint/int64/past-int32", size=2**16),
        snippet="""try:
    x = paddle.randint(2**32 + 5, 2**33 + 15, [8])
except IndexError:
    pass  # a refusal is fine
else:
    assert x.numpy().min() > 2**32""",
        basis="The doc promises values in [low, high).",
    ),
    Defect(
        id="G2",
        title="random_ into a float tensor loses its low bits",
        layer=("cuda",),
        releases=between("3.3.1"),
        signs=(
            _coarse(0.030, UP_TO_FP32, "hundred"),
            _coarse(0.498, UP_TO_FP32, "coin"),
            _coarse(0.918, UP_TO_FP32, "sixteen"),
            _coarse(0.100, UP_TO_FP32, "negative"),
            _coarse(0.665, "bfloat16", "default"),
            _coarse(0.084, "float16", "default"),
            _coarse(0.0, "float32", "default"),
            Sign(
                requirements=("RANGE-DTYPE",),
                symptoms=("impossible",),
                ops=("random",),
                params=("between-floats",),
                figures={"share": (0.18, 0.22)},
            ),
            Sign(
                requirements=("DIST-PRECISION", "DIST-TIES"),
                symptoms=("ties", "low-bits", "stuck", "echo"),
                ops=("random",),
                dtypes=("float32", "float64"),
                params=("default", "above-switch", "forty-bits"),
                figures={"ks": (0, 0.0035)},
            ),
        ),
        pin=Pin("DIST-LAW/law/random/float32/sixteen"),
        snippet="""x = paddle.empty([100_000]).random_(0, 16).numpy()
assert (x == 0).mean() < 0.1""",
        basis="The doc promises a uniform law. The word is rounded to a float before its remainder is "
        "taken.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G3",
        title="random_ and randint favour the low part of a wide range",
        layer=("cuda",),
        releases=ALL,
        signs=(
            off_by(1 / 96, "random randint", params="below-switch past-fp32"),
            off_by(1 / 48, "random", "int32", "above-switch"),
            off_by(1 / 6, "random randint", params="most-of-int64 most-of-int32"),
        ),
        pin=Pin("DIST-LAW/law/randint/int64/past-fp32"),
        snippet="""x = paddle.randint(0, 3 * 2**26, [2**22]).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        basis="The docs promise a uniform law. A word modulo the range is not uniform.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G7",
        title="an fp64 truncated normal has fp32 precision",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-PRECISION",),
                symptoms=("ties",),
                ops=(TRUNCATED,),
                dtypes=("float64",),
                figures={"share": (0.008, 0.014)},
            ),
            Sign(
                requirements=("DIST-TIES",),
                symptoms=("stuck", "echo"),
                ops=(TRUNCATED,),
                dtypes=("float64",),
                figures={"seen": (0, 30)},
            ),
        ),
        pin=Pin(f"DIST-PRECISION/precision/{TRUNCATED}/float64/two-sigma"),
        snippet=f"""{TRUNCATE}assert len(np.unique(truncated(2**20, "float64"))) > 2**20 - 10""",
        basis="The op offers fp64, but the kernel calls erfinvf.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G8",
        title="a truncated normal far from its mean collapses onto a few values, in fp64 too",
        layer=("cuda",),
        releases=between("3.0.0"),
        signs=(
            *FAR_IN_FP32,
            far(1.0, "float64", "six-to-seven nine-to-ten mean-outside"),
            far(0.085, "float64", "five-to-six"),
        ),
        pin=Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float64/six-to-seven"),
        snippet=f"""{TRUNCATE}assert truncated(1000, "float64", a=6.0, b=7.0).mean() < 6.5""",
        basis="The law's mass lies at the bound nearer the mean. The docstring disclaims bounds over 2σ "
        "from it (SHOULD).",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G11",
        title="one fp32 geometric_ value in 2^25 is absurdly large",
        layer=("cuda",),
        releases=ALL,
        signs=tuple(
            Sign(
                requirements=("DIST-EXTREMES",),
                symptoms=("outlier",),
                ops=("geometric",),
                dtypes=("float32",),
                params=params,
                figures={"largest": at, "seen": (1, 99)},
            )
            for params, at in (
                ("ordinary", (245, 245)),
                ("rare", (357_000, 358_000)),
                ("nearly-always", (13, 13)),
            )
        ),
        pin=Pin("DIST-EXTREMES/extremes/geometric/float32/ordinary", seed=414734292, size=2**24),
        snippet="""assert paddle.empty([2**28]).geometric_(0.3).numpy().max() < 150""",
        basis="The law gives no such value at any practical size. A source uniform that rounds to 1 is "
        "turned into 0, and the method takes the logarithm of the least normal number.",
        strict_on=(),
        seen_on=(EXAMPLE_CUDA,),
        by_chance=True,
    ),
]
