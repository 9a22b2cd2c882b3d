"""Paddle's CUDA kernels, defects included. Each element is computed from its index alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfinv

from conformance.stats.formats import COMPLEX_PARTS, FLOATS, Array, part_of
from conformance.streams import minstd, parameters, philox, tolerance
from conformance.streams.arithmetic import cast, fused, join, working_type
from conformance.streams.output import Output
from conformance.streams.parameters import Params

BLOCK = 256  # threads in a block of Paddle's launch

Elements = Callable[[Array], Array]


@dataclass(frozen=True)
class Card:
    """The two properties of a card that its stream depends on."""

    multiprocessors: int
    threads_per_multiprocessor: int

    def __post_init__(self) -> None:
        if self.multiprocessors < 1 or self.threads_per_multiprocessor < BLOCK:
            raise ValueError(f"{self} cannot run a block of {BLOCK} threads")

    def threads(self, size: int) -> int:
        """How many threads Paddle launches for `size` elements."""
        resident = self.multiprocessors * (self.threads_per_multiprocessor // BLOCK)
        return BLOCK * min(max(-(-size // BLOCK), 1), resident)


class CudaStream:
    """A card's generator after ``paddle.seed(seed)``."""

    def __init__(self, seed: int, card: Card) -> None:
        self._seed, self._card, self._offset = int(seed) % 2**64, card, 0

    @staticmethod
    def covers(op: str, dtype: str, op_seed: int = 0) -> bool:
        """Whether the model predicts this kernel."""
        if op not in KERNELS or (op_seed and op in parameters.WITHOUT_OP_SEED):
            return False
        if op_seed and op in ("uniform", "uniform_inplace"):  # Thrust would compute in a half type
            return dtype in ("float32", "float64")
        return dtype in KERNELS[op][1]

    def call(self, op: str, dtype: str, size: int, params: Params, op_seed: int = 0) -> Output:
        """Predict a call of `size` elements. Without an op seed it advances the generator."""
        if not self.covers(op, dtype, op_seed):
            raise ValueError(parameters.uncovered("CUDA", op, dtype, op_seed))
        with np.errstate(all="ignore"):
            return KERNELS[op][0](self, dtype, int(size), params, int(op_seed))

    def _advance(self, increment: int) -> int:
        offset, self._offset = self._offset, (self._offset + increment) % 2**64
        return offset

    def _launch(self, size: int, lanes: int, convert: Callable[[Array], Array]) -> Elements:
        """Lay draws out in rows of one element a thread; a thread's draw fills `lanes` rows."""
        threads = self._card.threads(size)
        # Paddle reserves words as if there were always four lanes, so calls with two overlap.
        offset = self._advance(4 * -(-size // (4 * threads)))

        def at(index: Array) -> Array:
            row, thread = np.divmod(index, np.uint64(threads))
            draw, lane = np.divmod(row, np.uint64(lanes))
            numbers = convert(philox.blocks(self._seed, offset, draw, thread))
            return numbers[lane, np.arange(len(index))]

        return at

    def _reals(self, size: int, real: str, convert: Callable[[Array, str], Array]) -> Elements:
        return self._launch(size, 4 if real == "float32" else 2, lambda block: convert(block, real))

    def _words(self, size: int, bits: int) -> Elements:
        return self._launch(size, 128 // bits, lambda block: philox.integers(block, bits))

    def _gaussian(self, dtype: str, size: int, params: Params, op_seed: int) -> Output:
        mean, std = parameters.gaussian_parameters(dtype, params)
        real = working_type(dtype)
        if op_seed:
            mean, std = cast([mean, std], part_of(dtype))

        def part() -> Elements:
            normals: Elements = (
                (lambda index: minstd.normals(minstd.minstd(op_seed, index), real))
                if op_seed
                else self._reals(size, real, philox.normals)
            )
            return lambda index: cast(fused(normals(index), std, mean), part_of(dtype))

        first, allowed = part(), tolerance.cuda_normal(dtype, std)
        if dtype not in COMPLEX_PARTS:
            return Output(size, first, allowed)
        second = part()  # with an op seed, the same as the first
        return Output(size, lambda index: join(first(index), second(index)), allowed)

    def _truncated(self, dtype: str, size: int, params: Params, op_seed: int) -> Output:
        mean, std, a, b = parameters.narrowed("truncated_gaussian_random", dtype, params)
        real = working_type(dtype)
        # erf and erfinv are the float32 functions, whatever the dtype.
        scaled = (np.float32((bound - mean) / std / np.sqrt(np.float32(2))) for bound in (a, b))
        low, high = np.array([(1 + float(np.float32(math.erf(x)))) / 2 for x in scaled], real)
        seed = op_seed or self._seed
        skipped = np.uint64(0 if op_seed else size * self._advance(1) % 2**32)

        def at(index: Array) -> Array:
            unit = minstd.uniforms(minstd.minstd(seed, index + skipped), real)
            centred = cast(2 * fused(unit, high - low, low) - 1, "float32")
            values = math.sqrt(2) * cast(erfinv(centred), "float32") * float(std) + float(mean)
            return cast(np.clip(values, a, b), dtype)

        return Output(size, at, tolerance.truncated(dtype, "float32", mean, std))

    def _uniform(self, dtype: str, size: int, params: Params, op_seed: int) -> Output:
        low, high = parameters.narrowed("uniform", dtype, params)
        real = working_type(dtype)
        units: Elements = (  # `% 1`, since Paddle turns a Philox uniform of 1 into the minimum
            (lambda index: minstd.uniforms(minstd.minstd(op_seed, index), real))
            if op_seed
            else self._reals(size, real, lambda block, real: philox.uniforms(block, real) % 1)
        )
        return Output(
            size,
            lambda index: cast(fused(units(index), high - low, low), dtype),
            tolerance.uniform(dtype, low),
        )

    def _random(self, dtype: str, size: int, params: Params, op_seed: int) -> Output:
        low, count = parameters.random_range(dtype, params)
        bits = 32 if count < parameters.WIDE_RANGE else 64
        words = self._words(size, bits)

        def at(index: Array) -> Array:
            kept = _held(words(index), bits, dtype)
            return cast((kept % np.uint64(count)).astype(np.int64) + low, dtype)

        return Output(size, at, tolerance.EXACT)

    def _randint(self, dtype: str, size: int, params: Params, op_seed: int) -> Output:
        low, count = parameters.randint_range(params)
        words = self._words(size, 32)
        return Output(
            size, lambda index: words(index).astype(np.int64) % count + low, tolerance.EXACT
        )


def _held(words: Array, bits: int, dtype: str) -> Array:
    """Words after the launch has held them in the dtype's working type, which may lose bits."""
    if dtype not in FLOATS:
        return words.astype(dtype).astype(f"uint{bits}").astype(np.uint64)
    rounded = words.astype(working_type(dtype))
    return np.where(rounded < 2.0**bits, rounded.astype(np.uint64), np.uint64(2**bits - 1))


KERNELS = {
    "gaussian": (CudaStream._gaussian, (*FLOATS, *COMPLEX_PARTS)),
    "gaussian_inplace": (CudaStream._gaussian, (*FLOATS, *COMPLEX_PARTS)),
    "truncated_gaussian_random": (CudaStream._truncated, ("bfloat16", "float32", "float64")),
    "random": (CudaStream._random, (*FLOATS, "int32", "int64")),
    "uniform": (CudaStream._uniform, tuple(FLOATS)),
    "uniform_inplace": (CudaStream._uniform, tuple(FLOATS)),
    "randint": (CudaStream._randint, ("int32", "int64")),
}
