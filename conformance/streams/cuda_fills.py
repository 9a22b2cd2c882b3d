"""Paddle's CUDA kernels that make each element from a fixed number of words."""

import math

import numpy as np

from conformance.stats.formats import COMPLEX_PARTS, FLOATS, Array, part_of
from conformance.streams import minstd, parameters, philox, tolerance
from conformance.streams.arithmetic import cast, fused, join, working_type
from conformance.streams.grid import Elements, Generator
from conformance.streams.output import Output
from conformance.streams.parameters import Params

# Words that a call of bernoulli reserves. It takes four.
BERNOULLI_WORDS = 12


def gaussian(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    mean, std = parameters.gaussian_parameters(dtype, params)
    real = working_type(dtype)
    if op_seed:
        mean, std = cast([mean, std], part_of(dtype))

    def part() -> Elements:
        normals: Elements = (
            (lambda index: minstd.normals(minstd.minstd(op_seed, index), real))
            if op_seed
            else generator.reals(size, real, philox.normals)
        )
        return lambda index: cast(fused(normals(index), std, mean), part_of(dtype))

    first, allowed = part(), tolerance.cuda_normal(dtype, std)
    if dtype not in COMPLEX_PARTS:
        return Output(size, first, allowed)
    second = part()  # with an op seed, the same as the first
    return Output(size, lambda index: join(first(index), second(index)), allowed)


def truncated(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    from scipy.special import erfinv

    mean, std, a, b = parameters.narrowed("truncated_gaussian_random", dtype, params)
    real = working_type(dtype)
    # erf and erfinv are the float32 functions, whatever the dtype.
    scaled = (np.float32((bound - mean) / std / np.sqrt(np.float32(2))) for bound in (a, b))
    low, high = np.array([(1 + float(np.float32(math.erf(x)))) / 2 for x in scaled], real)
    seed = op_seed or generator.seed
    skipped = np.uint64(0 if op_seed else size * generator.advance(1) % 2**32)

    def at(index: Array) -> Array:
        unit = minstd.uniforms(minstd.minstd(seed, index + skipped), real)
        centred = cast(2 * fused(unit, high - low, low) - 1, "float32")
        values = math.sqrt(2) * cast(erfinv(centred), "float32") * float(std) + float(mean)
        return cast(np.clip(values, a, b), dtype)

    return Output(size, at, tolerance.truncated(dtype, "float32", mean, std))


def uniform(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    low, high = parameters.narrowed("uniform", dtype, params)
    real = working_type(dtype)
    if op_seed and dtype != real:
        return Output(size, _half_uniforms(op_seed, dtype, low, high), tolerance.EXACT)
    units: Elements = (  # `% 1`, since Paddle turns a Philox uniform of 1 into the minimum
        (lambda index: minstd.uniforms(minstd.minstd(op_seed, index), real))
        if op_seed
        else generator.reals(size, real, lambda block, real: philox.uniforms(block, real) % 1)
    )
    return Output(
        size,
        lambda index: cast(fused(units(index), high - low, low), dtype),
        tolerance.uniform(dtype, low),
    )


def random(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    low, count = parameters.random_range(dtype, params)
    bits = 32 if count < parameters.WIDE_RANGE else 64
    words = generator.words(size, bits)

    def at(index: Array) -> Array:
        kept = _held(words(index), bits, dtype)
        return cast((kept % np.uint64(count)).astype(np.int64) + low, dtype)

    return Output(size, at, tolerance.EXACT)


def randint(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    low, count = parameters.randint_range(params)
    words = generator.words(size, 32)
    return Output(size, lambda index: words(index).astype(np.int64) % count + low, tolerance.EXACT)


def _held(words: Array, bits: int, dtype: str) -> Array:
    """Words after the launch has held them in the dtype's working type, which may lose bits."""
    if dtype not in FLOATS:
        return words.astype(dtype).astype(f"uint{bits}").astype(np.uint64)
    rounded = words.astype(working_type(dtype))
    return np.where(rounded < 2.0**bits, rounded.astype(np.uint64), np.uint64(2**bits - 1))


def _half_uniforms(op_seed: int, dtype: str, low: float, high: float) -> Elements:
    """Thrust computes in the half type itself. In float16 nearly every word is infinite."""
    low, high = cast([low, high], dtype)

    def at(index: Array) -> Array:
        words = cast(minstd.minstd(op_seed, index) - 1, dtype)
        unit = cast(words / cast(minstd.SPAN, dtype), dtype)
        return cast(cast(unit * cast(high - low, dtype), dtype) + low, dtype)

    return at


def exponential(
    generator: Generator, dtype: str, size: int, params: Params, op_seed: int
) -> Output:
    (rate,), real = parameters.narrowed("exponential", dtype, params), working_type(dtype)
    units, least = generator.reals(size, real, philox.uniforms), np.finfo(real).eps / 2

    def at(index: Array) -> Array:
        unit = units(index)
        # The logarithm is the float32 function, whatever the dtype.
        logarithm = cast(np.log(cast(unit, "float32")), "float32")
        return cast(np.where(unit < 1 - least, -logarithm, least) * float(1 / rate), dtype)

    return Output(size, at, tolerance.exponential(dtype, rate))


def bernoulli(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    chances = parameters.by_element(params["p"], dtype)
    units = generator.uniforms_in_fours(size // 4 + 1, BERNOULLI_WORDS)
    return Output(size, lambda index: 1.0 * (units(index) <= chances(index)), tolerance.EXACT)


def dropout(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """In training. Unless `params` say otherwise, the input `x` is 1 and kept values are scaled."""
    inputs, kept = (
        parameters.by_element(params.get("x", 1), dtype),
        np.float32(1) - np.float32(params["p"]),
    )
    if not 0 <= params["p"] <= 1:
        raise ValueError(f"dropout takes a p from 0 to 1, not {params['p']}")
    if params["p"] in (0, 1):  # nothing is drawn
        return Output(size, lambda index: inputs(index) * float(kept), tolerance.EXACT)
    threads = generator.card.dropout_threads(size)
    units = generator.uniforms_in_fours(threads, 4 * -(-size // (4 * threads)))
    factor = float(np.float32(1) / kept) if params.get("upscale", True) else 1.0

    def at(index: Array) -> Array:
        return np.where(units(index) < kept, cast(inputs(index) * factor, dtype), 0.0)

    return Output(size, at, tolerance.EXACT)


def rrelu(generator: Generator, dtype: str, size: int, params: Params, op_seed: int) -> Output:
    """In training. Unless `params` say otherwise, the input `x` is −1."""
    inputs = parameters.by_element(params.get("x", -1), dtype)
    slopes = uniform(generator, dtype, size, {"min": params["lower"], "max": params["upper"]}, 0)

    def at(index: Array) -> Array:
        x = inputs(index)
        return np.where(x < 0, cast(x * slopes.at(index), dtype), x)

    return Output(size, at, tolerance.relative(dtype, 2))
