"""Defects of Paddle's CUDA kernels.

They were seen on an H100, in Paddle's own code built into a plug-in. No paddlepaddle-gpu wheel was
run on a card, so there they are unconfirmed, and a pass is never stale.
"""

from dataclasses import replace
from typing import Any

from conformance.catalog.defects.current import FAR_IN_FP32, TRUNCATED, far
from conformance.catalog.defects.record import EXAMPLE_CUDA, Defect, Pin, Sign, off_by
from conformance.catalog.releases import between
from conformance.catalog.requirements import REQUIREMENTS

# examples/cuda_backend has these, since it calls the same header as Paddle's kernels.
IN_THE_EXAMPLE: dict[str, Any] = {"strict_on": (EXAMPLE_CUDA,)}
# These were seen with Paddle's truncated kernel built into it in place of its own.
IN_PADDLES_KERNEL: dict[str, Any] = {"strict_on": (), "seen_on": (EXAMPLE_CUDA,)}
UP_TO_FP32 = "float16 bfloat16 float32"
OP_SEEDED = "gaussian gaussian_inplace uniform uniform_inplace"
_TRUNCATE = """def truncated(n, dtype="float32", seed=0, **bounds):
    w = paddle.empty([n], dtype)
    paddle.nn.initializer.TruncatedNormalInitializer(seed=seed, **bounds)(w)
    return w.numpy()

"""


def _coarse(ks: float, dtypes: str, params: str) -> Sign:
    sign = off_by(ks, "random", dtypes, params)
    return replace(
        sign,
        requirements=f"{sign.requirements} DIST-TIES",
        symptoms=f"{sign.symptoms} stuck echo",
    )


def _first_values(ops: str, params: str) -> Sign:
    return Sign("INDEP-POSITION", "unlike", ops, params=params, figures={"seen": (0.97, 1)})


def _multiples(ops: str, params: str) -> Sign:
    return Sign("INDEP-SEEDS", "correlated overlap", ops, params=params, says="seeds 1 and 2,")


DEFECTS = [
    Defect(
        "G1",
        "a large call that uses 64-bit words overlaps the next call",
        "cuda",
        between(),
        tuple(
            Sign(
                "INDEP-CALLS",
                "overlap",
                ops,
                dtypes,
                params,
                {"share": (0, 0.26)},
                checks="large-calls",
            )
            for ops, dtypes, params in (
                ("", "float64 complex128", ""),
                (
                    "random",
                    "int32 int64",
                    "above-switch all-of-int32 default forty-bits most-of-int64",
                ),
            )
        ),
        Pin("INDEP-CALLS/large-calls/gaussian/float64/shifted"),
        """a, b = (paddle.randn([2**20], "float64").numpy() for _ in range(2))
assert not np.isin(b, a).any()""",
        "Consecutive calls are independent. The offset advances as if a block gave four values, "
        "but it gives two of 64 bits, so up to half of the next call is a repeat.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        "G2",
        "random_ into a float tensor loses its low bits",
        "cuda",
        between("3.3.1"),
        (
            _coarse(0.030, UP_TO_FP32, "hundred"),
            _coarse(0.498, UP_TO_FP32, "coin"),
            _coarse(0.918, UP_TO_FP32, "sixteen"),
            _coarse(0.100, UP_TO_FP32, "negative"),
            _coarse(0.665, "bfloat16", "default"),
            _coarse(0.084, "float16", "default"),
            _coarse(0.0, "float32", "default"),
            Sign(
                "RANGE-DTYPE", "impossible", "random", "", "between-floats", {"share": (0.18, 0.22)}
            ),
            Sign(
                "DIST-PRECISION DIST-TIES",
                "ties low-bits stuck echo",
                "random",
                "float32 float64",
                "default above-switch forty-bits",
                {"ks": (0, 0.0035)},
            ),
        ),
        Pin("DIST-LAW/law/random/float32/sixteen"),
        """x = paddle.empty([100_000]).random_(0, 16).numpy()
assert (x == 0).mean() < 0.1""",
        "The doc promises a uniform law. The word is rounded to a float before its remainder is "
        "taken.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        "G3",
        "random_ and randint favour the low part of a wide range",
        "cuda",
        between(),
        (
            off_by(1 / 96, "random randint", params="below-switch past-fp32"),
            off_by(1 / 48, "random", "int32", "above-switch"),
            off_by(1 / 6, "random randint", params="most-of-int64 most-of-int32"),
        ),
        Pin("DIST-LAW/law/randint/int64/past-fp32"),
        """x = paddle.randint(0, 3 * 2**26, [2**22]).numpy()
assert abs((x < 2**26).mean() - 1 / 3) < 0.003""",
        "The docs promise a uniform law. A word modulo the range is not uniform.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        "G4",
        "truncated normals of different sizes overlap",
        "cuda",
        between(),
        (Sign("INDEP-CALLS", "overlap", TRUNCATED, checks="uneven-calls", says="many sizes"),),
        Pin(f"INDEP-CALLS/uneven-calls/{TRUNCATED}/float32/two-sigma"),
        f"""{_TRUNCATE}paddle.seed(1)
a, b = truncated(4096), truncated(1024)
assert (a[1024:2048] != b).any()""",
        "Consecutive calls are independent. The offset is this call's size times the call count.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        "G5",
        "a truncated normal's first value hardly depends on the seed",
        "cuda",
        between(),
        (
            _first_values(TRUNCATED, ""),
            Sign("SEED-HIGH-BITS", "identical", TRUNCATED, figures={"seen": (32, 32)}),
        ),
        Pin(f"INDEP-POSITION/positions-across-seeds/{TRUNCATED}/float32/two-sigma"),
        f"""{_TRUNCATE}firsts = [(paddle.seed(seed), truncated(8)[0])[1] for seed in range(1, 201)]
assert max(firsts) > 0""",
        "Each position follows the law. minstd's first output is 48271 times its seed, of which the "
        "kernel keeps 32 bits.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        "G6",
        "truncated normals from seeds 1 and 2 are correlated",
        "cuda",
        between(),
        (_multiples(TRUNCATED, ""),),
        Pin(f"INDEP-SEEDS/neighbouring-seeds/{TRUNCATED}/float32/op-seed", seed=10**6),
        f"""{_TRUNCATE}assert abs(np.corrcoef(truncated(10_000, seed=1), truncated(10_000, seed=2))[0, 1]) < 0.1""",
        "Seeds stand for independent samples. minstd's stream from 2 is twice that from 1, modulo 1.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        "G7",
        "an fp64 truncated normal has fp32 precision",
        "cuda",
        between(),
        (
            Sign("DIST-PRECISION", "ties", TRUNCATED, "float64", figures={"share": (0.008, 0.014)}),
            Sign("DIST-TIES", "stuck echo", TRUNCATED, "float64", figures={"seen": (0, 30)}),
        ),
        Pin(f"DIST-PRECISION/precision/{TRUNCATED}/float64/two-sigma"),
        f"""{_TRUNCATE}assert len(np.unique(truncated(2**20, "float64"))) > 2**20 - 10""",
        "The op offers fp64, but the kernel calls erfinvf.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        "G8",
        "a truncated normal far from its mean collapses onto a few values, in fp64 too",
        "cuda",
        between("3.0.0"),
        (
            *FAR_IN_FP32,
            far(1.0, "float64", "six-to-seven nine-to-ten mean-outside"),
            far(0.085, "float64", "five-to-six"),
        ),
        Pin(f"DIST-FAR/whole-law/{TRUNCATED}/float64/six-to-seven"),
        f"""{_TRUNCATE}assert truncated(1000, "float64", a=6.0, b=7.0).mean() < 6.5""",
        "The law's mass lies at the bound nearer the mean. The docstring disclaims bounds over 2σ "
        "from it (SHOULD).",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        "G9",
        "under small op seeds, gaussian and uniform start alike and are correlated",
        "cuda",
        between(),
        (_first_values(OP_SEEDED, "op-seed"), _multiples(OP_SEEDED, "op-seed")),
        Pin("INDEP-SEEDS/neighbouring-seeds/uniform/float32/op-seed", seed=10**6),
        """a, b = (paddle.uniform([10_000], seed=seed).numpy() for seed in (1, 2))
assert abs(np.corrcoef(a, b)[0, 1]) < 0.1""",
        "As for G5 and G6: with an op seed these kernels use minstd too. Seen in the example's "
        "kernels, which follow the algorithm in Paddle's source.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        "G10",
        "a truncated normal of over 2^31 elements repeats itself",
        "cuda",
        between(),
        (Sign("CONTRACT-HUGE", "overlap", TRUNCATED),),
        Pin(f"CONTRACT-HUGE/past-int32/{TRUNCATED}/float32/two-sigma", seed=None),
        """w = paddle.empty([2049, 2**20])
paddle.nn.initializer.TruncatedNormal()(w)
assert (w[0, 2:102].cpu().numpy() != w[2048, :100].cpu().numpy()).any()""",
        "The values of a tensor are independent. minstd's period is 2^31 − 2, and the offset is an "
        "int.",
        **IN_PADDLES_KERNEL,
        upstream="https://github.com/PaddlePaddle/Paddle/pull/79695",
    ),
    Defect(
        "G11",
        "one fp32 geometric_ value in 2^25 is absurdly large",
        "cuda",
        between(),
        tuple(
            Sign(
                "DIST-EXTREMES",
                "outlier",
                "geometric",
                "float32",
                params,
                {"largest": at, "seen": (1, 99)},
            )
            for params, at in (
                ("ordinary", (245, 245)),
                ("rare", (357_000, 358_000)),
                ("nearly-always", (13, 13)),
            )
        ),
        Pin("DIST-EXTREMES/extremes/geometric/float32/ordinary", seed=414734292, size=2**24),
        """assert paddle.empty([2**28]).geometric_(0.3).numpy().max() < 150""",
        "The law gives no such value at any practical size. A source uniform that rounds to 1 is "
        "turned into 0, and the method takes the logarithm of the least normal number.",
        strict_on=(),
        seen_on=(EXAMPLE_CUDA,),
    ),
    Defect(
        "R1",
        "the GPU kernel of normal_ is registered as gaussian_inpalce",
        "cuda",
        between(last="2.6.2"),
        (Sign(" ".join(REQUIREMENTS), "missing", "gaussian_inplace", says="'gaussian_inpalce'"),),
        Pin("CONTRACT-REGISTERED/forward-kernel/gaussian_inplace/float32/shifted", seed=None),
        """kernels = paddle.base.core._get_registered_phi_kernels("all")  # paddlepaddle-gpu
assert "gaussian_inpalce" not in kernels""",
        "The op's YAML names the kernel gaussian_inplace, so on a GPU it runs on the CPU.",
        strict_on=(),
        seen_on=("gpu",),
    ),
]
