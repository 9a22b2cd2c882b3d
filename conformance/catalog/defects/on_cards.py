"""Defects of Paddle's CUDA kernels whose prediction is the model of their stream."""

from conformance.catalog.defects.record import Defect, Pin, Sign, Words
from conformance.catalog.defects.stream_predictions import as_modelled, high_bits, sorts_by_few_bits
from conformance.catalog.defects.values.predicting import (
    FINE_CASES,
    FINE_SYMPTOMS,
    FIT_CASES,
    FIT_SYMPTOMS,
    SWEEPS,
)
from conformance.catalog.defects.words import ALL, IN_THE_EXAMPLE, IN_UNDATED_SOURCE
from conformance.catalog.dtypes import BF16, C64, C128, F16, F64, HALF
from conformance.catalog.releases import between
from conformance.catalog.requirements import REQUIREMENTS

GAMMAS = ("standard_gamma", "dirichlet")
DEPENDENCE = tuple(name for name, r in REQUIREMENTS.items() if r.area == "independence")
DEPENDENT = ("correlated", "overlap", "unlike", "lag", "series", "lattice", "blocks")
WRONG_VALUES = (*FIT_CASES, *FINE_CASES, *SWEEPS, "DIST-FINITE", "DIST-ROUNDING", "RANGE-PILEUP")
WRONG = (*FIT_SYMPTOMS, *FINE_SYMPTOMS, "region", "impossible", "non-finite")


def _reuses_words(ops: Words, checks: Words = ()) -> Sign:
    requirements, symptoms = ("INDEP-OPS", "INDEP-CALLS"), ("correlated", "overlap")
    return as_modelled(requirements, symptoms, ops=ops, checks=checks)


DEFECTS = [
    Defect(
        id="G12",
        title="with an op seed, an fp16 uniform is NaN, and a bf16 one is coarse",
        layer=("cuda",),
        releases=ALL,
        signs=(
            as_modelled(
                (*WRONG_VALUES, *DEPENDENCE, "RANGE-SUPPORT", "RANGE-OPEN", "SEED-BITS"),
                (*WRONG, *DEPENDENT, "closed", "identical"),
                ops=("uniform", "uniform_inplace"),
                dtypes=HALF,
                params=("op-seed", "swept-bounds"),
            ),
            as_modelled(
                ("DIST-LAW", "SEED-BITS"),
                ("unlike", "identical"),
                ops=("uniform", "uniform_inplace"),
                dtypes=HALF,
                checks=("every-path", "op-seed-bits"),
            ),
        ),
        pin=Pin(f"DIST-FINITE/finite/uniform/{F16}/op-seed", seed=None),
        snippet="""assert np.isfinite(paddle.uniform([8], "float16", seed=7).numpy()).all()""",
        basis="The doc promises [min, max). Thrust divides a 31-bit word by 2^31 in the tensor's "
        "own type. In fp16 both are infinite.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G13",
        title="with an op seed, a complex gaussian has equal real and imaginary parts",
        layer=("cuda",),
        releases=between("3.0.0"),
        signs=(
            as_modelled(
                (*DEPENDENCE, "DIST-LAW"),
                DEPENDENT,
                ops=("gaussian", "gaussian_inplace"),
                dtypes=(C64, C128),
                params=("op-seed",),
            ),
            as_modelled(
                (*SWEEPS, "DIST-LAW"),
                ("region", "unlike"),
                ops=("gaussian", "gaussian_inplace"),
                dtypes=(C64, C128),
            ),
        ),
        pin=Pin(f"INDEP-PARTS/real-against-imaginary/gaussian/{C64}/op-seed", seed=None),
        snippet="""z = paddle.tensor.random.gaussian([8], seed=7, dtype="complex64").numpy()
assert (z.real != z.imag).any()""",
        basis="The two parts are independent. Each has an engine of its own, but both get one seed.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G14",
        title="an fp64 exponential, gamma or dirichlet has fp32 precision",
        layer=("cuda",),
        releases=ALL,
        signs=(
            as_modelled(FINE_CASES, FINE_SYMPTOMS, ops=("exponential", *GAMMAS), dtypes=(F64,)),
            as_modelled(
                ("INDEP-CALLS", "INDEP-SEEDS", "INDEP-BLOCKS", "INDEP-AXES"),
                ("overlap",),
                ops=("exponential", *GAMMAS),
                dtypes=(F64,),
            ),
        ),
        pin=Pin(f"DIST-PRECISION/precision/exponential/{F64}/fast", seed=None),
        snippet="""x = paddle.empty([2**20], "float64").exponential_().numpy()
assert len(np.unique(x)) > 2**20 - 10""",
        basis="The ops offer fp64. exponential_ calls logf, and the gamma sampler draws fp32 normals.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G15",
        title="in fp16 and bf16, gamma and dirichlet have a wrong distribution",
        layer=("cuda",),
        releases=ALL,
        signs=(as_modelled(WRONG_VALUES, WRONG, ops=GAMMAS, dtypes=HALF),),
        pin=Pin(f"DIST-LAW/law/standard_gamma/{BF16}/per-element", seed=None),
        snippet="""x = paddle.standard_gamma(paddle.full([2**20], 0.5, "bfloat16")).astype("float32")
assert (x.numpy() < 1e-30).sum() < 10, "0.2% are the least normal number\"""",
        basis="A half type follows the distribution rounded to it. The sampler rounds its uniforms "
        "and normals to that type first, so a uniform is often exactly 1. It also raises each "
        "result to the least normal number.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G16",
        title="gumbel_softmax repeats its noise between calls, and correlates between seeds",
        layer=("cuda",),
        releases=ALL,
        signs=(as_modelled(DEPENDENCE, DEPENDENT, ops=("gumbel_softmax",)),),
        pin=Pin("INDEP-SEEDS/neighbouring-seeds/gumbel_softmax/float32/soft", seed=None),
        snippet="""def noisy(seed):
    paddle.seed(seed)
    return paddle.nn.functional.gumbel_softmax(paddle.zeros([10_000, 2])).numpy()[:, 0]

assert abs(np.corrcoef(noisy(1), noisy(2))[0, 1]) < 0.1""",
        basis="Calls, seeds and rows are independent. The noise comes from minstd, as in G4 to G6.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G17",
        title="gumbel_softmax now and then gives NaN, and its tails are too thin",
        layer=("cuda",),
        releases=ALL,
        signs=(
            as_modelled(
                (*WRONG_VALUES, "RANGE-STRUCTURE", "RANGE-SUPPORT"),
                (*WRONG, "broken", "unlike"),
                ops=("gumbel_softmax",),
            ),
        ),
        pin=Pin("DIST-FINITE/finite/gumbel_softmax/float32/soft", seed=25, size=2**19),
        snippet="""paddle.seed(25)
y = paddle.nn.functional.gumbel_softmax(paddle.zeros([2**19, 2]))
assert np.isfinite(y.numpy()).all()""",
        basis="Each row sums to 1. In fp32 a uniform rounds to 1 once in 2^25, and its noise is "
        "infinite. No uniform is below 1e-5, and neighbouring ones lie on minstd's lattice.",
        by_chance=True,
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G18",
        title="poisson, binomial and gumbel_softmax keep 32 bits of the seed",
        layer=("cuda",),
        releases=ALL,
        signs=(high_bits("poisson", "binomial", "gumbel_softmax"),),
        pin=Pin("SEED-HIGH-BITS/high-bits/poisson/float32/small", seed=None),
        snippet="""rates = paddle.full([64], 5.0)
a, b = [(paddle.seed(seed), paddle.poisson(rates).numpy())[1] for seed in (5, 5 + 2**32)]
assert (a != b).any()""",
        basis="As for C4 (SHOULD). These kernels take the seed as an unsigned int.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G19",
        title="poisson and binomial take words of the next call, which then depends on them",
        layer=("cuda",),
        releases=ALL,
        signs=(_reuses_words(ops=("poisson", "binomial")),),
        pin=Pin("INDEP-OPS/neighbours/poisson/float32/fifty", seed=None),
        snippet="""a, b = (paddle.poisson(paddle.full([10_000], 50.0)).numpy() for _ in range(2))
assert abs(np.corrcoef(a, b)[0, 1]) < 0.1""",
        basis="Consecutive calls are independent. Both kernels reserve 20 words. A count of k takes "
        "k + 1 if poisson's rate is below 64, or binomial's mean below 10.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G20",
        title="poisson is approximate at large rates, and stops at 2^32",
        layer=("cuda",),
        extreme=True,
        releases=ALL,
        signs=(
            as_modelled(
                (*FIT_CASES, "DIST-HARD", *SWEEPS),
                (*FIT_SYMPTOMS, "region"),
                ops=("poisson",),
                params=(
                    "thousands",
                    "below-4000",
                    "skew-at-900",
                    "skew-at-4100",
                    "past-uint32",
                    "swept-rate",
                ),
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/poisson/float64/past-uint32", seed=None),
        snippet="""assert paddle.poisson(paddle.full([8], 1e10, "float64")).numpy().min() > 9e9""",
        basis="The doc sets no limit on the rate. cuRAND rejects in fp32 up to 4,000, where the "
        "variance is 1% low. Above that it rounds a normal, which has no skew, to an unsigned int.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G21",
        title="multinomial over more than 65,535 rows overlaps the next call",
        layer=("cuda",),
        extreme=True,
        releases=ALL,
        signs=(_reuses_words(ops=("multinomial",), checks=("tall-batch",)),),
        pin=Pin("INDEP-OPS/tall-batch/multinomial/float32/weighted", seed=None),
        snippet="""a, b = (paddle.multinomial(paddle.ones([70_000, 100]), 1, True).numpy() for _ in range(2))
assert (a[65_535:] != b[:4465]).any()""",
        basis="Consecutive calls are independent. A thread takes four words for each of its rows, "
        "and reserves one.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G22",
        title="randperm favours the order that it starts from",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                ("DIST-PERMUTATION",),
                ("biased",),
                ops=("randperm",),
                checks=("short",),
                predicts=sorts_by_few_bits,
            ),
            as_modelled(
                ("DIST-PERMUTATION",), ("biased",), ops=("randperm",), checks=("all-orders",)
            ),
        ),
        pin=Pin("DIST-PERMUTATION/short/randperm/float32/whole", seed=None),
        snippet="""firsts = [paddle.randperm(2).numpy()[0] for _ in range(100_000)]
assert abs(np.mean(firsts) - 0.5) < 0.008, "[0, 1] comes 51.6% of the time\"""",
        basis="Every permutation is as likely as any other. The kernel sorts by a few bits of each "
        "key, but looks for ties in the whole key.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G23",
        title="binomial never returns for a NaN probability, and keeps the card busy",
        layer=("cuda", "rocm"),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("CONTRACT-INVALID",),
                symptoms=("timed-out",),
                ops=("binomial",),
                params=("not-a-number",),
            ),
        ),
        pin=Pin("CONTRACT-INVALID/refusal/binomial/float32/not-a-number", seed=None),
        snippet="""# Never run this on a card that others use.
paddle.binomial(paddle.full([1], 20, "int64"), paddle.full([1], np.nan)).numpy()""",
        basis="A NaN should be refused (SHOULD). The kernel's loop ends on a comparison that is "
        "never true. This was read, not run. The case is launched on a card only if --rng-case "
        "names it.",
        **IN_UNDATED_SOURCE,
    ),
]
