"""Defects that the newest release still has, outside its CUDA kernels."""

from dataclasses import replace

from conformance.catalog.defects.record import (
    EXAMPLE_CUDA,
    LAW_CASES,
    LAW_SYMPTOMS,
    Defect,
    Pin,
    Sign,
    accepts,
    off_by,
)
from conformance.catalog.releases import between

TRUNCATED = "truncated_gaussian_random"
NARROW = "float32 bfloat16"
ALL = between()
BOUNDED = between("3.0.0")
RANDOM_ = between("3.3.1")
ON_CUDA_TOO = (EXAMPLE_CUDA,)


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

DEFECTS = [
    Defect(
        "C1",
        "a truncated normal now and then gives its bound, however many σ away",
        "cpu cuda",
        BOUNDED,
        tuple(
            Sign("DIST-EXTREMES", "outlier", TRUNCATED, NARROW, "small", {"seen": (1, 6), end: at})
            for end, at in (("smallest", (-2, -2)), ("largest", (2, 2)))
        ),
        Pin(f"DIST-EXTREMES/extremes/{TRUNCATED}/float32/small", seed=2, size=2**22),
        """paddle.seed(2)
w = paddle.empty([2000, 2000])
paddle.nn.initializer.TruncatedNormal(std=0.02)(w)
assert np.abs(w.numpy()).max() < 0.2, "a value lies 100σ out\"""",
        "The law gives no value past 9σ at any practical size. In fp32, 2u − 1 rounds to ±1, whose "
        "erfinv is infinite, and the result is clamped to the bound.",
    ),
    Defect(
        "C2",
        "a truncated normal with an infinite bound gives inf",
        "cpu cuda",
        BOUNDED,
        (
            Sign("DIST-FINITE", "non-finite", TRUNCATED, NARROW, "one-sided", {"share": (0, 3e-5)}),
            Sign(
                "DIST-LAW DIST-TAILS",
                "cell tail",
                TRUNCATED,
                NARROW,
                "one-sided",
                {"ks": (0, 0.004), "share": (0, 3e-5)},
            ),
        ),
        Pin(f"DIST-FINITE/finite/{TRUNCATED}/float32/one-sided", size=2**22),
        """paddle.seed(1)
w = paddle.empty([4_000_000])
paddle.nn.initializer.TruncatedNormal(a=2.0, b=float("inf"))(w)
assert np.isfinite(w.numpy()).all()""",
        "The law has only finite values. The cause is that of C1, with no finite bound to clamp to. "
        "For bounds far from the mean, see C16.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C3",
        "fp64 ops round their parameters to fp32",
        "api",
        ALL,
        (
            narrowed(1.0, "gaussian gaussian_inplace initializer_normal"),
            narrowed(0.188, TRUNCATED),
            narrowed(0.206, TRUNCATED),  # before 3.0.0, which had no bounds of its own
            narrowed(0.25, "uniform_inplace"),
            narrowed(0.921, "cauchy"),
        ),
        Pin("DIST-PARAMETERS/whole-law/gaussian/float64/needs-fp64"),
        """x = paddle.empty([8], "float64").normal_(16777217.0, 1e-3)
assert abs(x.numpy().mean() - 16777217) < 0.1""",
        "The doc promises the mean given. The ops' signatures declare it a float, and cauchy_ "
        "makes an fp32 tensor of it.",
    ),
    Defect(
        "C4",
        "seeds that differ by a multiple of 2^32 give one stream",
        "cpu xpu",
        ALL,
        (Sign("SEED-HIGH-BITS", "identical", figures={"seen": (32, 32)}),),
        Pin("SEED-HIGH-BITS/high-bits/gaussian/float32/shifted"),
        """paddle.seed(1)
a = paddle.randn([8]).numpy()
paddle.seed(1 + 2**32)
assert (a != paddle.randn([8]).numpy()).any()""",
        "paddle.seed takes 64 bits and advises a large seed, but does not promise that all count "
        "(SHOULD). The host engine keeps 32.",
    ),
    Defect(
        "C5",
        "random_ favours the low part of a wide range",
        "cpu",
        RANDOM_,
        (
            off_by(1 / 96, "random", params="below-switch"),
            off_by(1 / 6, "random", params="most-of-int64"),
        ),
        Pin("DIST-LAW/law/random/int64/below-switch"),
        """x = paddle.empty([2**22], "int64").random_(0, 3 * 2**26).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        "The doc promises a uniform law. A word modulo the range is not uniform.",
    ),
    Defect(
        "C6",
        "random_ leaves [from, to) when the dtype cannot hold the range",
        "cpu cuda",
        RANDOM_,
        tuple(
            Sign("RANGE-DTYPE", symptom, "random", dtypes, params, {"share": (low, low + 0.04)})
            for symptom, dtypes, params, low in (
                ("impossible", "int32", "overflow", 0.48),
                ("non-finite", "float16", "overflow", 0.325),
                ("impossible", "", "between-floats", 0.08),
            )
        ),
        Pin("RANGE-DTYPE/possible-or-refused/random/int32/overflow", size=2**16),
        """assert paddle.empty([100], "int32").random_(0, 2**40).numpy().min() >= 0""",
        "The doc promises values in [from, to).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C7",
        "the random_ op kills the process when from equals to",
        "cpu",
        RANDOM_,
        (
            Sign(
                "CONTRACT-INVALID", "crashed", "random", "int32 int64", "empty-range", says="SIGFPE"
            ),
        ),
        Pin("CONTRACT-INVALID/refusal/random/int64/empty-range", seed=None),
        """try:
    paddle._C_ops.random_(paddle.empty([4], "int64"), 5, 5)  # dies of SIGFPE
except ValueError:
    pass""",
        "The public method refuses this; the op under it divides by zero (SHOULD).",
    ),
    Defect(
        "C8",
        "autograd does not see a fill through a view",
        "api",
        ALL,
        (Sign("GRAD-VIEW", "wrong", figures={"seen": (2, 2)}, says="of [1"),),
        Pin("GRAD-VIEW/fill-of-a-view/gaussian_inplace/float32/shifted"),
        """x = paddle.to_tensor([1.0] * 4, stop_gradient=False)
y = 2 * x
y[:2].normal_()
y.sum().backward()
assert x.grad.tolist() == [0, 0, 2, 2]""",
        "The overwritten elements no longer depend on x, so their gradient is zero.",
    ),
    Defect(
        "C9",
        "uniform can give its excluded upper bound",
        "cpu cuda",
        ALL,
        tuple(
            Sign(
                "RANGE-OPEN", "closed", "uniform uniform_inplace", dtypes, params, {"share": share}
            )
            for dtypes, params, share in (
                ("bfloat16", "negative", (0.029, 0.034)),
                ("bfloat16", "shifted op-seed rand", (0.0015, 0.0025)),
                ("float16", "negative", (0.003, 0.005)),
                ("float16", "shifted op-seed rand", (1e-4, 4e-4)),
                ("float32 complex64", "", (0, 2e-5)),
            )
        ),
        Pin("RANGE-OPEN/open-end/uniform/float32/negative", size=2**24),
        """paddle.seed(1)
assert paddle.uniform([2**24], min=-104.0, max=-96.0).numpy().max() < -96""",
        "The doc says [min, max). Rounding to nearest reaches max, in bf16 once in 500 values of "
        "rand; the doc does not speak of rounding (SHOULD).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C10",
        "to_static merges two identical random calls into one",
        "api",
        between("3.0.0"),
        (
            Sign(
                "GRAPH-CALLS",
                "identical",
                "bernoulli poisson multinomial binomial standard_gamma dirichlet gumbel_softmax rrelu",
                checks="two-calls-to-static",
            ),
        ),
        Pin("GRAPH-CALLS/two-calls-to-static/bernoulli/float32/ordinary"),
        """def twice(p):
    return paddle.bernoulli(p), paddle.bernoulli(p)

compiled = paddle.jit.to_static(paddle.jit.not_to_static(twice), full_graph=True)
a, b = compiled(paddle.full([256], 0.5))
assert (a.numpy() != b.numpy()).any()""",
        "Two calls are two draws, as they are in eager mode. Common subexpression elimination "
        "takes these ops for pure ones.",
    ),
    Defect(
        "C11",
        "the static executor lets some random ops race for the generator",
        "cpu",
        ALL,
        (
            Sign(
                "GRAPH-ORDER",
                "race",
                "dropout binomial dirichlet gumbel_softmax rrelu standard_gamma",
            ),
        ),
        Pin("GRAPH-ORDER/one-result/rrelu/float32/slopes", seed=None),
        """paddle.enable_static()
outputs = [paddle.nn.functional.rrelu(-paddle.ones([500_000])), paddle.rand([500_000])]
executor, results = paddle.static.Executor(), set()
for _ in range(100):
    paddle.seed(1)
    results.add(b"".join(y.tobytes() for y in executor.run(fetch_list=outputs)))
assert len(results) == 1""",
        "One seed should give one result, though the executor promises no order (SHOULD). dropout "
        "races only in the newest releases.",
        strict_on=(),
        seen_on=("cpu",),
    ),
    Defect(
        "C12",
        "poisson never returns at a rate past 2^31, nor binomial for a NaN probability",
        "cpu",
        ALL,
        (
            Sign("DIST-HARD", "timed-out", "poisson", params="past-int32", says="processor time"),
            Sign(
                "CONTRACT-INVALID", "timed-out", "binomial", params="not-a-number", says="processor"
            ),
        ),
        Pin("DIST-HARD/whole-law/poisson/float64/past-int32", seed=None),
        """import faulthandler
faulthandler.dump_traceback_later(5, exit=True)
paddle.poisson(paddle.full([1], 3e9, "float64"))""",
        "The doc sets no limit on the rate (MUST). A NaN should be refused (SHOULD).",
    ),
    Defect(
        "C13",
        "geometric_ gives fractions",
        "api",
        ALL,
        (Sign("RANGE-WHOLE", "broken", "geometric", figures={"share": (0.99, 1)}),),
        Pin("RANGE-WHOLE/promises/geometric/float32/ordinary"),
        """x = paddle.empty([100]).geometric_(0.3).numpy()
assert (x == np.floor(x)).all()""",
        "The geometric law is on whole numbers, but the docstring's own example shows fractions "
        "(SHOULD). Rounded up, the values do follow the law.",
    ),
    Defect(
        "C14",
        "kernels accept a negative std, crossed bounds and other invalid parameters",
        "cpu cuda",
        ALL,
        (
            accepts(f"gaussian gaussian_inplace {TRUNCATED}", "negative-std crossed-bounds"),
            accepts("uniform", "crossed-bounds"),
            accepts("exponential", "negative-rate"),
            accepts("standard_gamma dirichlet poisson", "negative"),
            accepts("binomial", "above-one"),
            accepts("random", "empty-range"),
        ),
        Pin("CONTRACT-INVALID/refusal/gaussian/float32/negative-std"),
        """try:
    paddle.empty([4]).normal_(0.0, -1.0)
except ValueError:
    pass
else:
    raise AssertionError("accepted")""",
        "No such law exists; the docs do not promise a refusal (SHOULD).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C15",
        "every paddle.Generator is the global generator",
        "api",
        between("3.3.1"),
        (Sign("SEED-OBJECTS", "wrong", says="[2, 2]"),),
        Pin("SEED-OBJECTS/generator-objects/-/-/-", seed=None),
        """a, b = paddle.Generator(), paddle.Generator()
a.manual_seed(1)
b.manual_seed(2)
assert a.initial_seed() == 1""",
        "A constructor should give an object of its own; the doc is silent (SHOULD).",
    ),
    Defect(
        "C16",
        "a truncated normal far from its mean collapses onto a few values",
        "cpu",
        BOUNDED,
        (*FAR_IN_FP32, far(1.0, "float64", "nine-to-ten"), far(0.061, "float64", "mean-outside")),
        Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float32/six-to-seven"),
        """w = paddle.empty([1000])
paddle.nn.initializer.TruncatedNormal(a=6.0, b=7.0)(w)
assert w.numpy().mean() < 6.5""",
        "The law's mass lies at the bound nearer the mean. The docstring disclaims bounds over 2σ "
        "from it (SHOULD).",
    ),
    Defect(
        "C17",
        "the uniform kernel rounds fp64 bounds to fp32",
        "cpu cuda",
        ALL,
        (narrowed(0.25, "uniform"),),
        Pin("DIST-PARAMETERS/whole-law/uniform/float64/needs-fp64"),
        """x = paddle.uniform([1000], "float64", 16777217.0, 16777219.0)
assert x.numpy().min() >= 16777217""",
        "The doc promises [min, max). The op passes the bounds on whole, and the kernel narrows them.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C18",
        "uniform gives inf when max − min overflows",
        "cpu cuda",
        ALL,
        (
            Sign(
                "RANGE-DTYPE", "non-finite", "uniform uniform_inplace", "float32", "width-overflows"
            ),
        ),
        Pin("RANGE-DTYPE/possible-or-refused/uniform/float32/width-overflows", size=2**16),
        """assert np.isfinite(paddle.uniform([8], min=-3e38, max=3e38).numpy()).all()""",
        "The doc promises [min, max), and both bounds are finite.",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        "C19",
        "bernoulli_ leaves its source uniform in place when that equals p",
        "api",
        between("3.0.0"),
        (
            *(
                Sign(
                    "RANGE-SUPPORT",
                    "impossible",
                    "bernoulli_inplace",
                    dtype,
                    "",
                    {"share": (0, most)},
                )
                for dtype, most in (("float32", 1e-5), ("float16", 6e-4), ("bfloat16", 0.003))
            ),
            Sign(
                "DIST-LAW DIST-MOMENTS DIST-TAILS RANGE-ENDS",
                LAW_SYMPTOMS,
                "bernoulli_inplace",
                "float16 bfloat16",
                "ordinary",
                {"ks": (0, 0.003)},
            ),
        ),
        Pin("RANGE-SUPPORT/support/bernoulli_inplace/float32/ordinary", seed=9, size=2**22),
        """paddle.seed(9)
x = paddle.empty([2**22]).bernoulli_(77 / 256).numpy()
assert set(np.unique(x)) == {0, 1}""",
        "A Bernoulli value is 0 or 1. The method overwrites values below and above p, but not those "
        "equal to it; in bf16 that is one in 500.",
    ),
    Defect(
        "C20",
        "binomial counts in fp32 when its probability is fp32",
        "api",
        between("3.0.0"),
        (
            Sign(
                "DIST-HARD",
                "impossible",
                "binomial",
                "float32",
                "odd-count",
                {"largest": (2**24,) * 2},
            ),
            replace(
                off_by(0.0103, "binomial", "float32", "past-fp32"),
                requirements="DIST-LAW DIST-MOMENTS DIST-TAILS DIST-EXTREMES DIST-PRECISION DIST-TIES",
                symptoms=f"{LAW_SYMPTOMS} outlier low-bits stuck echo ties",
            ),
        ),
        Pin("DIST-HARD/whole-law/binomial/float32/odd-count", size=2**16),
        """count = paddle.full([1], 2**24 + 1, "int64")
assert paddle.binomial(count, paddle.ones([1])).item() == 2**24 + 1""",
        "Count and result are int64, but the count is cast to the probability's type. Past 2^24 "
        "results are never odd, and their law is off.",
    ),
    Defect(
        "C21",
        "multinomial never draws small weights that follow a large one",
        "cpu",
        ALL,
        (
            replace(
                off_by(0.0039, "multinomial", "float32", "small-after-large", "DIST-HARD"),
                figures={"largest": (0, 0)},
            ),
        ),
        Pin("DIST-HARD/whole-law/multinomial/float32/small-after-large", size=2**18),
        """weights = paddle.to_tensor([2.0**24] + [1.0] * 2**16)  # the ones hold 0.4%
assert paddle.multinomial(weights, 100_000, replacement=True).numpy().any()""",
        "Each category is due its share of the weight. The running sum is kept in fp32.",
    ),
    Defect(
        "C22",
        "dirichlet is wrong for tiny concentrations",
        "cpu",
        ALL,
        (
            Sign(LAW_CASES, LAW_SYMPTOMS, "dirichlet", "float32", "tiny", {"ks": (0.29, 0.535)}),
            off_by(0.046, "dirichlet", "float64", "tiny"),
        ),
        Pin("DIST-LAW/law/dirichlet/float32/tiny", size=2**18),
        """x = paddle.distribution.Dirichlet(paddle.full([4], 1 / 256)).sample([10_000]).numpy()
assert (x.max(axis=1) < 0.3).mean() < 0.01, "many rows are [0.25] * 4\"""",
        "Nearly all of the law's mass is at the corners. The gamma draws underflow and are clamped "
        "to one value, which puts a quarter of the fp32 rows at the centre.",
    ),
    Defect(
        "C23",
        "dropout raises on a vector in inference under downscale_in_infer",
        "cpu",
        ALL,
        (
            Sign(
                "RANGE-SUPPORT RANGE-STRUCTURE GRAD-MASK",
                "raised",
                "dropout",
                params="downscale-inference-rank-1",
                says="num_col_dims",
            ),
        ),
        Pin("RANGE-STRUCTURE/promises/dropout/float32/downscale-inference-rank-1", size=2**10),
        """paddle.nn.functional.dropout(paddle.ones([4]), training=False, mode="downscale_in_infer")""",
        "The doc gives input × (1 − p), for any rank.",
    ),
    Defect(
        "C24",
        "exponential_ overwrites tensors that autograd still needs",
        "api",
        ALL,
        (Sign("GRAD-MISUSE", "wrong", "exponential"),),
        Pin("GRAD-MISUSE/overwriting-saved-tensor/exponential/float32/fast"),
        """x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
y = x.clone()
square = y * y
try:
    y.exponential_()
    square.sum().backward()
except (RuntimeError, ValueError):
    pass  # as with normal_
else:
    assert x.grad.tolist() == [2, 4]""",
        "The gradient of x² is 2x. Other fills raise here; this one is missing their checks.",
    ),
    Defect(
        "C25",
        "rrelu draws fp64 slopes with fp32 precision",
        "cpu",
        ALL,
        (
            Sign("DIST-PRECISION", "ties", "rrelu", "float64", figures={"share": (0.045, 0.065)}),
            Sign("DIST-PRECISION", "low-bits", "rrelu", "float64", figures={"seen": (0, 0)}),
            Sign("DIST-TIES", "stuck echo", "rrelu", "float64", figures={"seen": (0, 30)}),
        ),
        Pin("DIST-PRECISION/precision/rrelu/float64/slopes"),
        """y = paddle.nn.functional.rrelu(-paddle.ones([100], "float64")).numpy()
assert (y != y.astype("float32")).any()""",
        "The doc offers fp64 and a uniform slope.",
    ),
    Defect(
        "C26",
        "an fp32 randperm past 2^24 is no permutation, and is not refused",
        "cpu cuda",
        ALL,
        (Sign("RANGE-DTYPE", "wrong", "randperm", "float32", figures={"seen": (1, 1)}),),
        Pin("RANGE-DTYPE/permutation-or-refused/randperm/float32/past-fp32", seed=None),
        """n = 2**24 + 2
assert len(np.unique(paddle.randperm(n, "float32").numpy())) == n""",
        "The doc promises a permutation of 0 to n − 1.",
    ),
    Defect(
        "C27",
        "ops written in Python accept invalid parameters",
        "api",
        ALL,
        (
            accepts("bernoulli_inplace geometric", "above-one not-a-number"),
            accepts("cauchy log_normal", "negative-scale negative-std"),
        ),
        Pin("CONTRACT-INVALID/refusal/geometric/float32/above-one"),
        """try:
    paddle.empty([4]).geometric_(1.5)
except ValueError:
    pass
else:
    raise AssertionError("accepted")""",
        "No such law exists; the docs do not promise a refusal (SHOULD).",
    ),
    Defect(
        "C28",
        "some initializers leave a 0-size parameter unreadable",
        "api",
        between("3.3.1"),
        (
            Sign(
                "CONTRACT-SHAPE",
                "raised",
                "initializer_uniform initializer_kaiming_normal initializer_kaiming_uniform",
                checks="shape-zero-size",
                says="Tensor not initialized yet",
            ),
        ),
        Pin("CONTRACT-SHAPE/shape-zero-size/initializer_uniform/float32/shifted"),
        """uniform = paddle.nn.initializer.Uniform()
paddle.create_parameter([0], "float32", default_initializer=uniform).numpy()""",
        "The call returns a parameter, and with Normal it can be read.",
    ),
    Defect(
        "P1",
        "in static mode, paddle.seed does not seed a plug-in device",
        "plugin",
        ALL,
        (Sign("GRAPH-RESEED", "differs", checks="reseed-static-mode"),),
        Pin("GRAPH-RESEED/reseed-static-mode/gaussian/float32/shifted"),
        """paddle.enable_static()  # with a plug-in loaded
y, executor = paddle.randn([8]), paddle.static.Executor()
paddle.seed(1)
(a,) = executor.run(fetch_list=[y])
paddle.seed(1)
assert (a == executor.run(fetch_list=[y])[0]).all()""",
        "The seed is documented to set the global generator. paddle.seed looks for a CustomPlace, "
        "and in static mode finds a generic Place.",
        strict_on=(),
    ),
]
