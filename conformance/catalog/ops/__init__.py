"""Every op that the suite judges, by name.

Parameters are dyadic numbers that each dtype of their set holds exactly, so that the distribution
under test is the one asked for. Sets that test the opposite say so.
"""

import re
from functools import cache

from conformance.catalog.op import Cell, Op
from conformance.catalog.ops import (
    continuous,
    core,
    discrete,
    distributions,
    initializers,
    layers,
    samplers,
    sequences,
    weights,
    wrappers,
)

OPS: dict[str, Op] = {
    op.name: op
    for module in (
        *(core, continuous, discrete, layers, initializers),
        *(sequences, samplers, wrappers, weights, distributions),
    )
    for op in module.OPS
}
KERNELS = sorted({k for op in OPS.values() for k in (*op.form.kernels, op.backward) if k})
# Source for whether Paddle's Python code can reach these kernels. In a CPU build it cannot.
REACHABLE = {
    "fused_attention": "hasattr(paddle.base.core.eager.ops.legacy, 'fused_attention')",
    "fused_feedforward": "hasattr(paddle.base.core.eager.ops.legacy, 'fused_feedforward')",
    "flashmask_attention": "'FLAGS_cudnn_deterministic' in paddle.base.core.globals().keys()",
}

# Kernels whose names suggest randomness, and why each is not in the catalog.
RANDOM_NAME = re.compile(
    r"rand|gauss|uniform|bernoulli|multinomial|poisson|binomial|exponential|standard_gamma"
    r"|dirichlet|dropout|gumbel|rrelu|sampl|shuffle|seed|normal(?!i)|cauchy|geometric|noise"
    r"|stochastic|^nce$|dpsgd"
)
NOT_RANDOM = re.compile(
    r"(channel_shuffle|shuffle_channel|pixel_(un)?shuffle|grid_sampler?|index_sample"
    r"|random_routing|number_count|sample_rate)"
)
LEFT_OUT = {
    "another entry to a kernel that is judged": re.compile(
        r"uniform_(raw|sr|raw_sr|random_batch_size_like(_sr)?)|randint_with_seed|dropout_nd|seed"
    ),
    "judged through its API where that still calls it": re.compile(r"fused_dropout_add"),
    "serves old static graphs only": re.compile(r"tdm_sampler|sampling_id|nce"),
    "adds noise inside an optimizer": re.compile(r"dpsgd"),
}


def cells(op: Op, dtype: str) -> list[Cell]:
    return [Cell(op, dtype, params) for params in op.params if dtype in params.dtypes]


@cache
def plain_cell(kernel: str, dtype: str) -> Cell:
    """The most ordinary call of a forward or backward kernel: its own op's, if it has one."""
    every = (Cell(op, dtype, params) for op in OPS.values() for params in op.params)
    users = (cell for cell in every if kernel in (*cell.form.kernels, cell.op.backward))
    return min(users, key=lambda cell: (cell.wraps, cell.op.thin))


def op_names() -> dict[str, tuple[str, ...]]:
    """Each accepted spelling, in lower case, and the ops that it selects."""
    names: dict[str, tuple[str, ...]] = {name: (name,) for name in OPS}
    for op in OPS.values():
        own_backward = [op.backward] if op.backward == f"{op.name}_grad" else []
        for alias in [*op.aliases, *own_backward]:
            names[alias.lower()] = (*names.get(alias.lower(), ()), op.name)
    return names
