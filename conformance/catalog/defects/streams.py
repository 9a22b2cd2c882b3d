"""Defects in seeding, and in how calls share the generator."""

from conformance.catalog.defects import stream_predictions as predict
from conformance.catalog.defects.record import EXAMPLE_CUDA, Defect, Pin, Sign, Words
from conformance.catalog.defects.words import (
    ALL,
    IN_PADDLES_KERNEL,
    IN_THE_EXAMPLE,
    IN_UNDATED_SOURCE,
    TRUNCATE,
    TRUNCATED,
)
from conformance.catalog.releases import between

OP_SEEDED = ("gaussian", "gaussian_inplace", "uniform", "uniform_inplace")
# The parameter sets for which random_ takes 64-bit words.
WIDE_SETS = ("above-switch", "all-of-int32", "default", "forty-bits", "most-of-int64")


def _first_values(ops: Words, params: Words = ()) -> Sign:
    return Sign(
        requirements=("INDEP-POSITION",),
        symptoms=("unlike",),
        ops=ops,
        params=params,
        predicts=predict.small_seeds_start_minstd,
    )


def _multiples(ops: Words, params: Words = ()) -> Sign:
    return Sign(
        requirements=("INDEP-SEEDS",),
        symptoms=("correlated", "overlap"),
        ops=ops,
        params=params,
        says="seeds 1 and 2,",
        predicts=predict.seeds_1_and_2_start_minstd,
    )


def _lattice(ops: Words, params: Words = ()) -> Sign:
    return Sign(
        requirements=("INDEP-LAG", "INDEP-SERIES"),
        checks=("every-lag", "tuples", "birthday-spacings"),
        symptoms=("lag", "series", "lattice"),
        ops=ops,
        params=params,
        predicts=predict.is_minstd,
    )


def _overlap(dtypes: Words, ops: Words = (), params: Words = ()) -> Sign:
    return Sign(
        requirements=("INDEP-CALLS",),
        checks=("large-calls",),
        symptoms=("overlap",),
        ops=ops,
        dtypes=dtypes,
        params=params,
        predicts=predict.repeats_its_later_rows,
    )


DEFECTS = [
    Defect(
        id="C4",
        title="seeds that differ by a multiple of 2^32 give one stream",
        layer=("cpu", "xpu", "xpu-host"),
        releases=ALL,
        signs=(predict.high_bits(),),
        pin=Pin("SEED-HIGH-BITS/high-bits/gaussian/float32/shifted"),
        snippet="""paddle.seed(1)
a = paddle.randn([8]).numpy()
paddle.seed(1 + 2**32)
assert (a != paddle.randn([8]).numpy()).any()""",
        basis="paddle.seed takes 64 bits and advises a large seed, but does not promise that all count "
        "(SHOULD). The host engine keeps 32.",
    ),
    Defect(
        id="C10",
        title="to_static merges two identical random calls into one",
        layer=("api",),
        releases=between("3.0.0"),
        signs=(
            Sign(
                requirements=("GRAPH-CALLS",),
                symptoms=("identical",),
                ops=(
                    "bernoulli",
                    "poisson",
                    "multinomial",
                    "binomial",
                    "standard_gamma",
                    "dirichlet",
                    "gumbel_softmax",
                    "rrelu",
                ),
                checks=("two-calls-to-static", "two-calls-cinn"),
                predicts=predict.merges_into_one_draw,
            ),
        ),
        pin=Pin("GRAPH-CALLS/two-calls-to-static/bernoulli/float32/ordinary"),
        snippet="""def twice(p):
    return paddle.bernoulli(p), paddle.bernoulli(p)

compiled = paddle.jit.to_static(paddle.jit.not_to_static(twice), full_graph=True)
a, b = compiled(paddle.full([256], 0.5))
assert (a.numpy() != b.numpy()).any()""",
        basis="Two calls are two draws, as they are in eager mode. Common subexpression elimination "
        "takes these ops for pure ones.",
    ),
    Defect(
        id="C11",
        title="the static executor lets some random ops race for the generator",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("GRAPH-ORDER",),
                symptoms=("race",),
                ops=(
                    "dropout",
                    "binomial",
                    "dirichlet",
                    "gumbel_softmax",
                    "rrelu",
                    "standard_gamma",
                ),
            ),
        ),
        pin=Pin("GRAPH-ORDER/one-result/rrelu/float32/slopes", seed=None),
        snippet="""paddle.enable_static()
outputs = [paddle.nn.functional.rrelu(-paddle.ones([500_000])), paddle.rand([500_000])]
executor, results = paddle.static.Executor(), set()
for _ in range(100):
    paddle.seed(1)
    results.add(b"".join(y.tobytes() for y in executor.run(fetch_list=outputs)))
assert len(results) == 1""",
        basis="One seed should give one result, though the executor promises no order (SHOULD). dropout "
        "races only in the newest releases. Alone in a program, each op repeats.",
        strict_on=(),
        seen_on=("cpu", EXAMPLE_CUDA),
        by_chance=True,
    ),
    Defect(
        id="C15",
        title="every paddle.Generator is the global generator",
        layer=("api",),
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=("SEED-OBJECTS",),
                symptoms=("wrong",),
                predicts=lambda seen: seen.subjects == ([2, 2], [1, 2]),
            ),
        ),
        pin=Pin("SEED-OBJECTS/generator-objects/-/-/-", seed=None),
        snippet="""a, b = paddle.Generator(), paddle.Generator()
a.manual_seed(1)
b.manual_seed(2)
assert a.initial_seed() == 1""",
        basis="A constructor should give an object of its own; the doc is silent (SHOULD).",
    ),
    Defect(
        id="P1",
        title="in static mode, paddle.seed does not seed a plug-in device",
        layer=("plugin",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("GRAPH-RESEED",),
                symptoms=("differs",),
                checks=("reseed-static-mode",),
                predicts=predict.goes_on_unseeded,
            ),
        ),
        pin=Pin("GRAPH-RESEED/reseed-static-mode/gaussian/float32/shifted"),
        snippet="""paddle.enable_static()  # with a plug-in loaded
y, executor = paddle.randn([8]), paddle.static.Executor()
paddle.seed(1)
(a,) = executor.run(fetch_list=[y])
paddle.seed(1)
assert (a == executor.run(fetch_list=[y])[0]).all()""",
        basis="The seed is documented to set the global generator. paddle.seed looks for a CustomPlace, "
        "and in static mode finds a generic Place.",
        strict_on=(),
        upstream="https://github.com/PaddlePaddle/Paddle/pull/79395",
    ),
    Defect(
        id="O1",
        title="a pickled generator state loses the engine's position",
        layer=("cpu", "xpu", "xpu-host"),
        releases=between(last="2.6.2"),
        signs=(
            Sign(
                requirements=("GRAPH-RESUME",), symptoms=("differs",), predicts=predict.starts_again
            ),
            Sign(
                requirements=("TRAIN-RESUME",),
                symptoms=("differs",),
                predicts=predict.trains_from_the_seed,
            ),
        ),
        pin=Pin("GRAPH-RESUME/resume-pickle/gaussian/float32/shifted"),
        snippet="""import pickle
paddle.seed(1)
paddle.randn([5])
saved, expected = pickle.dumps(paddle.get_rng_state()), paddle.randn([5]).numpy()
paddle.set_rng_state(pickle.loads(saved))
assert (paddle.randn([5]).numpy() == expected).all()""",
        basis="A restored state should resume the stream. The pickle holds the seed and offset only, so the stream starts again.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/71165",
    ),
    Defect(
        id="G1",
        title="a large call that uses 64-bit words overlaps the next call",
        layer=("cuda", "rocm"),
        releases=ALL,
        signs=(
            _overlap(dtypes=("float64",)),
            _overlap(dtypes=("int32", "int64"), ops=("random",), params=WIDE_SETS),
            Sign(
                requirements=("INDEP-OPS",),
                checks=("large-call",),
                symptoms=("correlated",),
                dtypes=("float64",),
                predicts=predict.leaves_its_later_rows,
            ),
            # The imaginary parts are the next call after the real ones.
            predict.as_modelled(
                ("INDEP-PARTS", "INDEP-CALLS", "INDEP-LAG", "INDEP-BLOCKS", "INDEP-OPS"),
                ("correlated", "overlap", "lag"),
                dtypes=("complex128",),
                params=("shifted",),
            ),
        ),
        pin=Pin("INDEP-CALLS/large-calls/gaussian/float64/shifted"),
        snippet="""a, b = (paddle.randn([2**20], "float64").numpy() for _ in range(2))
assert not np.isin(b, a).any()""",
        basis="Consecutive calls are independent. The offset advances as if a block gave four values, "
        "but it gives two of 64 bits, so up to half of the next call is a repeat.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="G4",
        title="truncated normals of different sizes overlap",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("INDEP-CALLS",),
                symptoms=("overlap",),
                ops=(TRUNCATED,),
                checks=("uneven-calls",),
                says="many sizes",
                predicts=predict.offsets_by_own_size,
            ),
            predict.as_modelled(
                ("INDEP-OPS",), ("correlated",), ops=(TRUNCATED,), checks=("neighbours",)
            ),
        ),
        pin=Pin(f"INDEP-CALLS/uneven-calls/{TRUNCATED}/float32/two-sigma"),
        snippet=f"""{TRUNCATE}paddle.seed(1)
a, b = truncated(4096), truncated(1024)
assert (a[1024:2048] != b).any()""",
        basis="Consecutive calls are independent. The offset is this call's size times the call count.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G5",
        title="a truncated normal's first value hardly depends on the seed",
        layer=("cuda",),
        releases=ALL,
        signs=(_first_values(ops=(TRUNCATED,)), predict.high_bits(TRUNCATED)),
        pin=Pin(f"INDEP-POSITION/positions-across-seeds/{TRUNCATED}/float32/two-sigma"),
        snippet=f"""{TRUNCATE}firsts = [(paddle.seed(seed), truncated(8)[0])[1] for seed in range(1, 201)]
assert max(firsts) > 0""",
        basis="Each position follows the distribution. minstd's first output is 48271 times its seed, of which the "
        "kernel keeps 32 bits.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G6",
        title="truncated normals from seeds 1 and 2 are correlated",
        layer=("cuda",),
        releases=ALL,
        signs=(_multiples(ops=(TRUNCATED,)), _lattice(ops=(TRUNCATED,))),
        pin=Pin(f"INDEP-SEEDS/neighbouring-seeds/{TRUNCATED}/float32/op-seed", seed=10**6),
        snippet=f"""{TRUNCATE}assert abs(np.corrcoef(truncated(10_000, seed=1), truncated(10_000, seed=2))[0, 1]) < 0.1""",
        basis="Seeds stand for independent samples. minstd's stream from 2 is twice that from 1, modulo 1. "
        "Within one stream too, values at some lags are small multiples of each other.",
        **IN_PADDLES_KERNEL,
    ),
    Defect(
        id="G9",
        title="under small op seeds, gaussian and uniform start alike and are correlated",
        layer=("cuda",),
        releases=ALL,
        signs=(
            _first_values(ops=OP_SEEDED, params=("op-seed",)),
            _multiples(ops=OP_SEEDED, params=("op-seed",)),
            _lattice(ops=OP_SEEDED, params=("op-seed",)),
        ),
        pin=Pin("INDEP-SEEDS/neighbouring-seeds/uniform/float32/op-seed", seed=10**6),
        snippet="""a, b = (paddle.uniform([10_000], seed=seed).numpy() for seed in (1, 2))
assert abs(np.corrcoef(a, b)[0, 1]) < 0.1""",
        basis="As for G5 and G6: with an op seed these kernels use minstd too, whose pairs lie on a lattice. Seen in the example's "
        "kernels, which follow the algorithm in Paddle's source.",
        **IN_THE_EXAMPLE,
    ),
    Defect(
        id="X1",
        title="a restored state does not resume uniform_",
        layer=("xpu-host",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("SEED-STATE",),
                symptoms=("differs",),
                ops=("uniform_inplace",),
                predicts=predict.ignores_the_state,
            ),
            Sign(
                requirements=("GRAPH-RESUME",),
                symptoms=("differs",),
                ops=("uniform_inplace",),
                predicts=predict.keeps_the_seed_zero,
            ),
        ),
        pin=Pin("SEED-STATE/state-restored/uniform_inplace/float32/shifted", seed=None),
        snippet="""state, expected = paddle.get_rng_state(), paddle.empty([8]).uniform_().numpy()
paddle.set_rng_state(state)
assert (paddle.empty([8]).uniform_().numpy() == expected).all()""",
        basis="A restored state resumes the stream. uniform_ draws from the CPU's generator, and "
        "get_rng_state saves only the card's. This was read, not run.",
        **IN_UNDATED_SOURCE,
    ),
    Defect(
        id="G10",
        title="a truncated normal of over 2^31 elements repeats itself",
        layer=("cuda",),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("CONTRACT-HUGE",),
                symptoms=("overlap",),
                ops=(TRUNCATED,),
                predicts=predict.wraps_at_32_bits,
            ),
        ),
        pin=Pin(f"CONTRACT-HUGE/past-int32/{TRUNCATED}/float32/two-sigma", seed=None),
        snippet="""w = paddle.empty([2049, 2**20])
paddle.nn.initializer.TruncatedNormal()(w)
assert (w[0, 2:102].cpu().numpy() != w[2048, :100].cpu().numpy()).any()""",
        basis="The values of a tensor are independent. minstd's period is 2^31 − 2, and the offset is an "
        "int.",
        **IN_PADDLES_KERNEL,
        upstream="https://github.com/PaddlePaddle/Paddle/pull/79695",
    ),
]
