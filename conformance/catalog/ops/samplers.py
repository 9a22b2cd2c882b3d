"""Kernels that sample from a vocabulary, a graph or a batch; and dropout's own seed arguments."""

from dataclasses import replace

from conformance.catalog.dtypes import F32, I64, INTEGER, REAL, WIDE
from conformance.catalog.op import PERMUTES, Form, Op, Params, Rule
from conformance.catalog.ops.discrete import ORDINARY_P
from conformance.catalog.ops.thin import masking, thin
from conformance.stats import laws

_SHIPPED = {"cpu": INTEGER, "gpu": INTEGER}

_CHANCES = [0.125, 0.5, 0.03125, 0.25, 0.0625, 0.03125, 0.0, 0.0]
_TOP_P = Form(
    kernel="top_p_sampling",
    call="paddle.Tensor.top_p_sampling(*x)[1]",
    law=lambda chances, least, **_: laws.categories([c * (c >= least) for c in chances]),
    operand="[rows({chances}, shape, {dtype}), tensor(np.resize({top_p}, shape), {dtype})]",
    seeded="paddle.Tensor.top_p_sampling(*x, seed=seed)[1]",
    returns=I64,
    width=8,
)
# Just under a running sum, so that it does not matter how a kernel treats the token at the edge.
_NUCLEUS = {"chances": _CHANCES, "top_p": 0.875 - 2**-16, "least": 0.125}

# Class 0 is the only label. Of the others, half are sampled.
_CENTERS = "paddle.nn.functional.class_center_sample(x, 2 * shape[0] + 1, shape[0] + 1)[1]"
_CLASSES = Form(
    kernel="class_center_sample",
    call=f"marked({_CENTERS}, 2 * shape[0] + 1)[None]",
    law=lambda: laws.bernoulli(0.5),
    operand="tensor([0, 0], {dtype})",
    # A count without replacement has lighter tails than a binomial one.
    view="y[0, 1 : y.size // 2 + 1]",
    view_dtype=I64,
    rules=(
        Rule(promise="the label's class is sampled", broken="y[:, 0] != 1"),
        Rule(promise="no class comes twice", broken="y > 1"),
        Rule(promise="as many classes come as were asked for", broken="y.sum() != y.size // 2 + 1"),
    ),
    width=4,
)

_WEIGHTS = [1.0, 4.0, 2.0, 0.5, 8.0, 3.0, 1.5, 0.25]


def _graph(name: str, api: str, kernel: str, call: str, weights: list[float]) -> Op:
    """Each node has eight neighbours. Its first pick follows their weights."""
    one = Form(
        kernel=kernel,
        call=f"neighbours(lambda row, colptr, nodes: {call}, shape, {{dtype}}, {{picks}})",
        law=lambda picks: laws.categories(weights),
        view="y[:, 0]",
        width=8,
    )
    pairs = laws.ordered_pairs(weights).arguments
    sets = [pairs[8 * i + j] + pairs[8 * j + i] if i < j else 0 for i in range(8) for j in range(8)]
    two = replace(
        one,
        law=lambda picks: laws.categories(sets),
        # A kernel may give a node's picks in any order.
        view="8 * y.min(1) + y.max(1)",
        rules=(Rule(promise="no neighbour comes twice", broken="y[:, 0] == y[:, 1]"),),
    )
    return thin(
        name,
        api,
        "samplers",
        one,
        Params("one", {"picks": 1}),
        Params("two", {"picks": 2}, form=two, size=2**14),
        dtypes=INTEGER,
        shipped=_SHIPPED,
    )


_EVEN = [1.0] * 8
_SEEDED_DROPOUT = "paddle._C_ops.dropout(x, %s, {p}, False, 'upscale_in_train', %s)"


def _dropout_with(name: str, seeded: str) -> Op:
    """Paddle's Python code sets these arguments for a program's seed, and in a static recompute."""
    form = masking(
        "dropout",
        f"unmasked({_SEEDED_DROPOUT % (None, '0, False')})",
        operand="tensor(np.ones(shape), {dtype})",
        seeded=f"unmasked({seeded})",
    )
    sets = Params("global-seed", {"p": ORDINARY_P}, dtypes=REAL, size=2**14)
    own = Params("op-seed", {"p": ORDINARY_P}, op_seeded=True, size=2**16)
    return thin(f"dropout_{name}", "", "wrappers", form, sets, own)


OPS = [
    thin(
        "top_p_sampling",
        "Tensor.top_p_sampling",
        "samplers",
        _TOP_P,
        Params("whole", {"chances": _CHANCES, "top_p": 1.0, "least": 0}),
        Params("nucleus", _NUCLEUS, (F32,)),
        Params("greedy", {**_NUCLEUS, "top_p": 0.25, "least": 0.5}, size=2**10),
        Params(
            "per-row",
            {**_NUCLEUS, "top_p": [0.25, _NUCLEUS["top_p"]]},
            (F32,),
            form=replace(_TOP_P, view="y[1::2]"),
        ),
        Params("vocabulary", {**_NUCLEUS, "chances": [0.0] * 4091 + _CHANCES}, (F32,), size=2**9),
        dtypes=REAL[:3],
    ),
    thin(
        "class_center_sample",
        "nn.functional.class_center_sample",
        "samplers",
        _CLASSES,
        dtypes=INTEGER,
        shipped=_SHIPPED,
    ),
    _graph(
        "graph_sample_neighbors",
        "incubate.graph_sample_neighbors",
        "graph_sample_neighbors",
        "paddle.incubate.graph_sample_neighbors(row, colptr, nodes, sample_size={picks})[0]",
        _EVEN,
    ),
    _graph(
        "sample_neighbors",
        "geometric.sample_neighbors",
        "graph_sample_neighbors",
        "paddle.geometric.sample_neighbors(row, colptr, nodes, {picks})[0]",
        _EVEN,
    ),
    _graph(
        "weighted_sample_neighbors",
        "geometric.weighted_sample_neighbors",
        "weighted_sample_neighbors",
        "paddle.geometric.weighted_sample_neighbors(row, colptr, "
        f"tensor(np.resize({_WEIGHTS}, row.shape), 'float32'), nodes, {{picks}})[0]",
        _WEIGHTS,
    ),
    _graph(
        "graph_khop_sampler",
        "incubate.graph_khop_sampler",
        "graph_khop_sampler",
        "sources(paddle.incubate.graph_khop_sampler(row, colptr, nodes, [{picks}]))",
        _EVEN,
    ),
    thin(
        "shuffle_batch",
        "",
        "samplers",
        Form(
            kernel="shuffle_batch",
            # The op gives the seed for its next call. Paddle's own API starts from NumPy's generator.
            call="paddle._C_ops.shuffle_batch(x, paddle.randint(1, 2**30, [1]).cpu(), 0)[0]",
            law=None,
            operand="tensor(np.arange(shape[0])[:, None], {dtype})",
        ),
        Params("rows"),
        dtypes=WIDE[:1],
        traits=(PERMUTES,),
    ),
    _dropout_with("fix_seed", _SEEDED_DROPOUT % (None, "seed, True")),
    _dropout_with("seed_tensor", _SEEDED_DROPOUT % ("tensor([seed], 'int32').cpu()", "0, False")),
]
