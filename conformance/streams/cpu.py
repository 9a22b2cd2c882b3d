"""Paddle 3.3.1's CPU kernels: libstdc++'s distributions over mt19937_64."""

import math
from collections.abc import Callable

import numpy as np

from conformance.stats.formats import COMPLEX_PARTS, FLOATS, Array, part_of
from conformance.streams import parameters, tolerance
from conformance.streams.arithmetic import cast, join, working_type
from conformance.streams.mersenne import MersenneTwister
from conformance.streams.output import Output
from conformance.streams.parameters import Params

Drawn = tuple[Array, tolerance.Tolerance]


class CpuStream:
    """The CPU generator after ``paddle.seed(seed)``."""

    def __init__(self, seed: int) -> None:
        self._engine = MersenneTwister.from_sequence([int(seed) % 2**32])

    @staticmethod
    def covers(op: str, dtype: str, op_seed: int = 0) -> bool:
        """Whether the model predicts this kernel."""
        if op not in KERNELS or (op_seed and op in parameters.WITHOUT_OP_SEED):
            return False
        return dtype in KERNELS[op][1]

    def call(self, op: str, dtype: str, size: int, params: Params, op_seed: int = 0) -> Output:
        """Predict a call of `size` elements. Without an op seed it advances the generator."""
        if not self.covers(op, dtype, op_seed):
            raise ValueError(parameters.uncovered("CPU", op, dtype, op_seed))
        engine = MersenneTwister.from_integer(int(op_seed)) if op_seed else self._engine
        with np.errstate(all="ignore"):
            values, allowed = KERNELS[op][0](engine, dtype, size, params)
        return Output(size, values.__getitem__, allowed)


def _canonical(engine: MersenneTwister, count: int, real: str) -> Array:
    """Uniform numbers on [0, 1), one word each."""
    number = np.dtype(real).type
    unit = engine.words(count).astype(real) * number(2.0**-64)
    return np.minimum(unit, np.nextafter(number(1), number(0)))


def _accepted(count: int, attempt: Callable[[int], Array]) -> Array:
    """Sample by rejection. No round makes more attempts than are missing, so none overdraws."""
    rounds = [attempt(count)]
    while missing := count - sum(map(len, rounds)):
        rounds.append(attempt(missing))
    return np.concatenate(rounds)


def _gaussian(engine: MersenneTwister, dtype: str, size: int, params: Params) -> Drawn:
    mean, std = parameters.gaussian_parameters(dtype, params)
    real = working_type(dtype)

    def polar(attempts: int) -> Array:
        x, y = (2 * _canonical(engine, 2 * attempts, real) - 1).reshape(-1, 2).T
        square = x * x + y * y
        inside = (square <= 1) & (square != 0)
        x, y, square = x[inside], y[inside], square[inside]
        scale = np.sqrt(-2 * np.log(square.astype(np.float64)).astype(real) / square)
        return np.stack([y * scale, x * scale], axis=1)

    is_complex = dtype in COMPLEX_PARTS
    pairs = _accepted(size if is_complex else (size + 1) // 2, polar)
    pairs = cast(pairs * std + mean, part_of(dtype))
    return join(*pairs.T) if is_complex else pairs.ravel()[:size], tolerance.polar(dtype, mean)


def _truncated(engine: MersenneTwister, dtype: str, size: int, params: Params) -> Drawn:
    from scipy.special import erfinv

    mean, std, a, b = parameters.narrowed("truncated_gaussian_random", dtype, params)
    real = working_type(dtype)
    deviates = (float((bound - mean) / std) for bound in (a, b))
    low, high = np.array([(1 + math.erf(z / math.sqrt(2))) / 2 for z in deviates], real)
    level = low + (high - low) * (_canonical(engine, size, real) + np.finfo(np.float32).tiny)
    values = math.sqrt(2) * erfinv((2 * level - 1).astype(np.float64)) * float(std) + float(mean)
    return cast(np.clip(values, a, b), dtype), tolerance.truncated(dtype, real, mean, std)


def _uniform(engine: MersenneTwister, dtype: str, size: int, params: Params) -> Drawn:
    low, high = parameters.narrowed("uniform", dtype, params)

    def part() -> Array:
        unit = _canonical(engine, size, working_type(dtype))
        return cast(unit * (high - low) + low, part_of(dtype))

    return join(part(), part()) if dtype in COMPLEX_PARTS else part(), tolerance.uniform(dtype, low)


def _random(engine: MersenneTwister, dtype: str, size: int, params: Params) -> Drawn:
    low, count = parameters.random_range(dtype, params)
    words = engine.words(size)
    if count < parameters.WIDE_RANGE:
        words &= np.uint64(2**32 - 1)
    return cast((words % np.uint64(count)).astype(np.int64) + low, dtype), tolerance.EXACT


def _randint(engine: MersenneTwister, dtype: str, size: int, params: Params) -> Drawn:
    low, count = parameters.randint_range(params)
    half, factor = np.uint64(32), np.uint64(count)

    def lemire(attempts: int) -> Array:
        """The top word of word × count, unless the bottom word is among the surplus."""
        words = engine.words(attempts)
        words = words[words * factor >= np.uint64(2**64 % count)]
        carry = ((words & np.uint64(2**32 - 1)) * factor) >> half
        return ((words >> half) * factor + carry) >> half

    return _accepted(size, lemire).astype(np.int64) + low, tolerance.EXACT


KERNELS = {
    "gaussian": (_gaussian, (*FLOATS, *COMPLEX_PARTS)),
    "gaussian_inplace": (_gaussian, ("float32", "float64", *COMPLEX_PARTS)),
    "truncated_gaussian_random": (_truncated, ("bfloat16", "float32", "float64")),
    "random": (_random, (*FLOATS, "int32", "int64")),
    "uniform": (_uniform, (*FLOATS, *COMPLEX_PARTS)),
    "uniform_inplace": (_uniform, ("float32", "float64")),
    "randint": (_randint, ("int32", "int64")),
}
