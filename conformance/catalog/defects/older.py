"""Defects of older releases that have since been fixed."""

from conformance.catalog.defects.record import Defect, Pin, Sign, off_by
from conformance.catalog.releases import between

BERNOULLI_ = "bernoulli_inplace"

DEFECTS = [
    Defect(
        "O1",
        "a pickled generator state loses the engine's position",
        "cpu xpu",
        between(last="2.6.2"),
        (Sign("GRAPH-RESUME", "differs"),),
        Pin("GRAPH-RESUME/resume-pickle/gaussian/float32/shifted"),
        """import pickle
paddle.seed(1)
paddle.randn([5])
saved, expected = pickle.dumps(paddle.get_rng_state()), paddle.randn([5]).numpy()
paddle.set_rng_state(pickle.loads(saved))
assert (paddle.randn([5]).numpy() == expected).all()""",
        "A restored state should resume the stream. The pickle holds the seed and offset only.",
    ),
    Defect(
        "O2",
        "bernoulli_ gives 1 with probability 1 − p",
        "api",
        between("3.0.0", "3.0.0"),
        (
            off_by(0.398, BERNOULLI_, params="ordinary"),
            off_by(1.0, BERNOULLI_, params="rare nearly-always"),
            Sign(
                "RANGE-SUPPORT", "impossible", BERNOULLI_, "", "never always", {"share": (0.99, 1)}
            ),
            Sign("ALIAS-LAW", "unlike", BERNOULLI_, figures={"seen": (0.38, 0.42)}),
        ),
        Pin(f"DIST-LAW/law/{BERNOULLI_}/float32/ordinary"),
        """assert paddle.empty([1000]).bernoulli_(0.9).numpy().mean() > 0.5""",
        "The doc calls p the probability of success.",
        upstream="https://github.com/PaddlePaddle/Paddle/pull/73271",
    ),
    Defect(
        "O3",
        "the CPU rounds to fp16 toward zero",
        "cpu",
        between("3.0.0", "3.1.1"),
        (
            Sign("DIST-ROUNDING", "ks mean", "", "float16", "offset negative", {"ks": (0, 0.004)}),
            Sign("DIST-ROUNDING", "ks mean variance", "", "float16", figures={"ks": (0, 0.001)}),
            Sign(
                "RANGE-OPEN", "closed", "uniform", "float16", "negative", {"share": (0.007, 0.009)}
            ),
        ),
        Pin("DIST-ROUNDING/rounding/gaussian/float16/offset"),
        """x = paddle.tensor.random.gaussian([2**20], 100.0, 1.0, dtype="float16")
assert abs(x.numpy().astype("float64").mean() - 100) < 0.01""",
        "Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
    ),
    Defect(
        "O4",
        "the CPU rounds to bf16 toward zero",
        "cpu",
        between(last="2.6.2"),
        (
            Sign("DIST-ROUNDING", "ks mean variance", "", "bfloat16", figures={"ks": (0, 0.004)}),
            Sign(
                "RANGE-OPEN", "closed", "uniform", "bfloat16", "negative", {"share": (0.06, 0.065)}
            ),
        ),
        Pin("DIST-ROUNDING/rounding/uniform/bfloat16/negative"),
        """x = paddle.uniform([2**20], "bfloat16", -104.0, -96.0).astype("float32")
assert abs(x.numpy().astype("float64").mean() + 100) < 0.1""",
        "Half a ULP of bias in every value; the docs leave the mode open (SHOULD).",
    ),
    Defect(
        "O5",
        "randint wraps bounds past int32, even for int64",
        "api",
        between(last="3.2.2"),
        (Sign("RANGE-DTYPE", "impossible", "randint", "", "past-int32", {"largest": (14, 14)}),),
        Pin("RANGE-DTYPE/possible-or-refused/randint/int64/past-int32", size=2**16),
        """try:
    x = paddle.randint(2**32 + 5, 2**33 + 15, [8])
except IndexError:
    pass  # a refusal is fine
else:
    assert x.numpy().min() > 2**32""",
        "The doc promises values in [low, high).",
    ),
    Defect(
        "O6",
        "several ops raise on a 0-size shape",
        "api",
        between(last="3.0.0"),
        tuple(
            Sign("CONTRACT-SHAPE", "raised", ops, checks="shape-zero-size", says=says)
            for ops, says in (
                ("cauchy geometric", "shape of broadcast output"),
                ("dirichlet", "expand_v2 op must be greater than 0"),
                ("dirichlet", "need be reduced must not empty"),
                ("truncated_gaussian_random", "Tensor has not been initialized"),
                ("gaussian uniform truncated_gaussian_random", "size to be larger than 0"),
            )
        ),
        Pin("CONTRACT-SHAPE/shape-zero-size/dirichlet/float32/mixed"),
        """paddle.distribution.Dirichlet(paddle.ones([4])).sample([0])""",
        "The docs take any shape, and an empty one has an empty answer.",
    ),
]
