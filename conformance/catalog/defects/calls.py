"""Defects in how a call ends: it dies, hangs, raises or fails to raise."""

from conformance.catalog.defects.record import Defect, Pin, Sign, accepts
from conformance.catalog.defects.words import ALL, ON_CUDA_TOO, TRUNCATED
from conformance.catalog.releases import between
from conformance.catalog.requirements import REQUIREMENTS

DEFECTS = [
    Defect(
        id="C7",
        title="the random_ op kills the process when from equals to",
        layer=("cpu",),
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=("CONTRACT-INVALID",),
                symptoms=("crashed",),
                ops=("random",),
                dtypes=("int32", "int64"),
                params=("empty-range",),
                says="SIGFPE",
            ),
        ),
        pin=Pin("CONTRACT-INVALID/refusal/random/int64/empty-range", seed=None),
        snippet="""try:
    paddle._C_ops.random_(paddle.empty([4], "int64"), 5, 5)  # dies of SIGFPE
except ValueError:
    pass""",
        basis="The public method refuses this; the op under it divides by zero (SHOULD).",
    ),
    Defect(
        id="C12",
        title="poisson never returns at a rate past 2^31, nor binomial for a NaN probability",
        layer=("cpu",),
        extreme=True,
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-HARD",),
                symptoms=("timed-out",),
                ops=("poisson",),
                params=("past-int32", "past-uint32"),
                says="processor time",
            ),
            Sign(
                requirements=("CONTRACT-INVALID",),
                symptoms=("timed-out",),
                ops=("binomial",),
                params=("not-a-number",),
                says="processor",
            ),
        ),
        pin=Pin("DIST-HARD/whole-law/poisson/float64/past-int32", seed=None),
        snippet="""import faulthandler
faulthandler.dump_traceback_later(5, exit=True)
paddle.poisson(paddle.full([1], 3e9, "float64"))""",
        basis="The doc sets no limit on the rate (MUST). A NaN should be refused (SHOULD).",
    ),
    Defect(
        id="C14",
        title="kernels accept a negative std, crossed bounds and other invalid parameters",
        layer=("cpu", "cuda"),
        releases=ALL,
        signs=(
            accepts(
                ops=("gaussian", "gaussian_inplace", TRUNCATED),
                params=("negative-std", "crossed-bounds"),
            ),
            accepts(ops=("uniform",), params=("crossed-bounds",)),
            accepts(ops=("exponential",), params=("negative-rate",)),
            accepts(ops=("standard_gamma", "dirichlet", "poisson"), params=("negative",)),
            accepts(ops=("binomial",), params=("above-one",)),
            accepts(ops=("random",), params=("empty-range",)),
        ),
        pin=Pin("CONTRACT-INVALID/refusal/gaussian/float32/negative-std"),
        snippet="""try:
    paddle.empty([4]).normal_(0.0, -1.0)
except ValueError:
    pass
else:
    raise AssertionError("accepted")""",
        basis="No such distribution exists; the docs do not promise a refusal (SHOULD).",
        seen_on=ON_CUDA_TOO,
    ),
    Defect(
        id="C23",
        title="dropout raises on a vector in inference under downscale_in_infer",
        layer=("cpu",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("RANGE-SUPPORT", "RANGE-STRUCTURE", "GRAD-MASK"),
                symptoms=("raised",),
                ops=("dropout",),
                params=("downscale-inference-rank-1",),
                says="num_col_dims",
            ),
        ),
        pin=Pin("RANGE-STRUCTURE/promises/dropout/float32/downscale-inference-rank-1", size=2**10),
        snippet="""paddle.nn.functional.dropout(paddle.ones([4]), training=False, mode="downscale_in_infer")""",
        basis="The doc gives input × (1 − p), for any rank.",
        upstream="https://github.com/PaddlePaddle/Paddle/issues/49794",
    ),
    Defect(
        id="C27",
        title="ops written in Python accept invalid parameters",
        layer=("api",),
        releases=ALL,
        signs=(
            accepts(ops=("bernoulli_inplace", "geometric"), params=("above-one", "not-a-number")),
            accepts(ops=("cauchy", "log_normal"), params=("negative-scale", "negative-std")),
        ),
        pin=Pin("CONTRACT-INVALID/refusal/geometric/float32/above-one"),
        snippet="""try:
    paddle.empty([4]).geometric_(1.5)
except ValueError:
    pass
else:
    raise AssertionError("accepted")""",
        basis="No such distribution exists; the docs do not promise a refusal (SHOULD).",
    ),
    Defect(
        id="C28",
        title="some initializers leave a 0-size parameter unreadable",
        layer=("api",),
        extreme=True,
        releases=between("3.3.1"),
        signs=(
            Sign(
                requirements=("CONTRACT-SHAPE",),
                symptoms=("raised",),
                ops=(
                    "initializer_uniform",
                    "initializer_kaiming_normal",
                    "initializer_kaiming_uniform",
                ),
                checks=("shape-zero-size",),
                says="Tensor not initialized yet",
            ),
        ),
        pin=Pin("CONTRACT-SHAPE/shape-zero-size/initializer_uniform/float32/shifted"),
        snippet="""uniform = paddle.nn.initializer.Uniform()
paddle.create_parameter([0], "float32", default_initializer=uniform).numpy()""",
        basis="The call returns a parameter, and with Normal it can be read.",
    ),
    Defect(
        id="C33",
        title="with NumPy 2.4, paddle.normal raises if mean and std are both vectors",
        layer=("api",),
        releases=ALL,
        signs=(
            Sign(
                requirements=("DIST-SWEEP", "DIST-SHAPES", "GRAD-VALUE"),
                symptoms=("raised",),
                ops=("gaussian", "log_normal"),
                params=("swept-vectors",),
                says="<built-in function reshape> returned a result with an exception set",
            ),
        ),
        pin=Pin("DIST-SWEEP/arguments/gaussian/float32/swept-vectors", seed=None),
        snippet="""paddle.normal(paddle.zeros([3]), paddle.ones([3]))""",
        basis="The doc has this call as an example. reshape takes a shape tensor of one element "
        "for a number, which NumPy no longer makes from an array with an axis.",
        strict_on=(),
        seen_on=("cpu",),
        by_chance=True,
        upstream="https://github.com/PaddlePaddle/Paddle/pull/77010",
    ),
    Defect(
        id="O6",
        title="several ops raise on a 0-size shape",
        layer=("api",),
        extreme=True,
        releases=between(last="3.0.0"),
        signs=tuple(
            Sign(
                requirements=("CONTRACT-SHAPE",),
                symptoms=("raised",),
                ops=ops,
                checks=("shape-zero-size",),
                says=says,
            )
            for ops, says in (
                (("cauchy", "geometric"), "shape of broadcast output"),
                (("dirichlet",), "expand_v2 op must be greater than 0"),
                (("dirichlet",), "need be reduced must not empty"),
                ((TRUNCATED,), "Tensor has not been initialized"),
                (("gaussian", "uniform", TRUNCATED), "size to be larger than 0"),
            )
        ),
        pin=Pin("CONTRACT-SHAPE/shape-zero-size/dirichlet/float32/mixed"),
        snippet="""paddle.distribution.Dirichlet(paddle.ones([4])).sample([0])""",
        basis="The docs take any shape, and an empty one has an empty answer.",
    ),
    Defect(
        id="R1",
        title="the GPU kernel of normal_ is registered as gaussian_inpalce",
        layer=("cuda",),
        releases=between(last="2.6.2"),
        signs=(
            Sign(
                requirements=tuple(REQUIREMENTS),
                symptoms=("missing",),
                ops=("gaussian_inplace",),
                says="'gaussian_inpalce'",
            ),
        ),
        pin=Pin("CONTRACT-REGISTERED/forward-kernel/gaussian_inplace/float32/shifted", seed=None),
        snippet="""kernels = paddle.base.core._get_registered_phi_kernels("all")  # paddlepaddle-gpu
assert "gaussian_inpalce" not in kernels""",
        basis="The op's YAML names the kernel gaussian_inplace, so on a GPU it runs on the CPU.",
        strict_on=(),
        seen_on=("gpu",),
    ),
]
