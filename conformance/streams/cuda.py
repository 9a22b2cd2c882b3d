"""Paddle's CUDA kernels, defects included."""

import numpy as np

from conformance.stats.formats import COMPLEX_PARTS, FLOATS
from conformance.streams import (
    cuda_counts,
    cuda_derived,
    cuda_fills,
    cuda_gamma,
    cuda_picks,
    parameters,
)
from conformance.streams.grid import BLOCK as BLOCK
from conformance.streams.grid import Card as Card
from conformance.streams.grid import Elements as Elements
from conformance.streams.grid import Generator
from conformance.streams.output import Output
from conformance.streams.parameters import Params


class CudaStream:
    """A card's generator after ``paddle.seed(seed)``."""

    def __init__(self, seed: int, card: Card) -> None:
        self._generator = Generator(seed, card)

    @staticmethod
    def covers(op: str, dtype: str, op_seed: int = 0) -> bool:
        """Whether the model predicts this kernel."""
        if op not in KERNELS or (op_seed and op in parameters.WITHOUT_OP_SEED):
            return False
        return dtype in KERNELS[op][1]

    def call(self, op: str, dtype: str, size: int, params: Params, op_seed: int = 0) -> Output:
        """Predict a call of `size` elements. Without an op seed it advances the generator."""
        if not self.covers(op, dtype, op_seed):
            raise ValueError(parameters.uncovered("CUDA", op, dtype, op_seed))
        with np.errstate(all="ignore"):
            return KERNELS[op][0](self._generator, dtype, int(size), params, int(op_seed))


_REAL, _WIDE, _INTEGER = tuple(FLOATS), ("float32", "float64"), ("int32", "int64")
KERNELS = {
    "gaussian": (cuda_fills.gaussian, (*_REAL, *COMPLEX_PARTS)),
    "gaussian_inplace": (cuda_fills.gaussian, (*_REAL, *COMPLEX_PARTS)),
    "truncated_gaussian_random": (cuda_fills.truncated, ("bfloat16", *_WIDE)),
    "random": (cuda_fills.random, _REAL + _INTEGER),
    "uniform": (cuda_fills.uniform, _REAL),
    "uniform_inplace": (cuda_fills.uniform, _REAL),
    "randint": (cuda_fills.randint, _INTEGER),
    "exponential": (cuda_fills.exponential, _REAL),
    "bernoulli": (cuda_fills.bernoulli, _REAL),
    "dropout": (cuda_fills.dropout, _REAL),
    "rrelu": (cuda_fills.rrelu, _REAL),
    "poisson": (cuda_counts.poisson, _REAL),
    "binomial": (cuda_counts.binomial, _REAL),
    "standard_gamma": (cuda_gamma.gamma, _REAL),
    "dirichlet": (cuda_gamma.dirichlet, _REAL),
    "multinomial": (cuda_picks.multinomial, _REAL),
    "randperm": (cuda_picks.randperm, _WIDE + _INTEGER),
    "gumbel_softmax": (cuda_picks.gumbel_softmax, ("float16", *_WIDE)),
    "log_normal": (cuda_derived.log_normal, _WIDE),
    "cauchy": (cuda_derived.cauchy, _WIDE),
    "geometric": (cuda_derived.geometric, _WIDE),
    "bernoulli_inplace": (cuda_derived.bernoulli_inplace, _REAL),
}
