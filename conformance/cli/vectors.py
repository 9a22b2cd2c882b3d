"""Check a file of published values against the model of Paddle's CUDA stream."""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from conformance.files import MIB, InputError, read_json
from conformance.schemas import closed, list_of, record
from conformance.stats.formats import COMPLEX_PARTS, FLOATS, round_to
from conformance.streams import Card, CudaStream, Output
from conformance.streams.parameters import NAMES

LIMIT = 16 * MIB
MAX_RANK = 64
# The parameter that is a row, for the ops that have one.
ROWS = {"dirichlet": "alpha", "multinomial": "weights", "gumbel_softmax": "logits"}
# What a kernel would trap or hang on, and a model has no answer for.
RANGES = {
    **{(op, "p"): (0, 1) for op in ("bernoulli", "bernoulli_inplace", "binomial", "geometric")},
    **{(op, "alpha"): (0, math.inf) for op in ("standard_gamma", "dirichlet")},
    **{("poisson", "rate"): (0, math.inf), ("binomial", "count"): (0, 2**53)},
}
WHOLE, LARGEST_WHOLE = ("randperm", "gumbel_softmax"), 2**22


def _integer(least: int, greatest: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": least, "maximum": greatest}


NUMBER = {"type": "number", "minimum": -sys.float_info.max, "maximum": sys.float_info.max}
AXES = {**list_of(_integer(0, 2**63 - 1)), "maxItems": MAX_RANK}
# A number, or a row of them such as multinomial's weights.
PARAMETER = {
    **NUMBER,
    **list_of(NUMBER),
    "type": ["number", "array"],
    "minItems": 1,
    "maxItems": 2**12,
}
CALL = closed(  # a misspelt `expect` would otherwise go unchecked
    record(
        *("expect", "atol"),
        op={"enum": list(NAMES)},
        dtype={"enum": [*FLOATS, *COMPLEX_PARTS, "int32", "int64"]},
        shape=AXES,
        params={"type": "object", "additionalProperties": PARAMETER},
        expect=list_of(closed(record(index=AXES, values=list_of(NUMBER)))),
        atol={**NUMBER, "minimum": 0},
    )
)
SCHEMA = record(
    format={"const": 1},
    stream={"enum": ["cuda"]},
    card=record(
        "fixed_grid",
        multiprocessors=_integer(1, 2**20),
        threads_per_multiprocessor=_integer(256, 2**20),
        fixed_grid=_integer(1, 2**20),
    ),
    sequences=list_of(record(seed=_integer(0, 2**64 - 1), calls=list_of(CALL))),
)


@dataclass(frozen=True)
class Run:
    """Consecutive values that the file expects of one call, from the flat index `start` on."""

    where: str
    call: dict[str, Any]
    output: Output
    start: int
    values: list[float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a JSON file of published values")


def run(args: argparse.Namespace) -> int:
    path = Path(args.file)
    runs = list(_runs(path, read_json(path, "vectors file", SCHEMA, LIMIT)))
    count = sum(len(each.values) for each in runs)
    if not count:
        raise InputError(f"{path}: nothing to compare: no call has values under 'expect'")
    for each in runs:
        if difference := _first_difference(each):
            print(f"{path}: {difference}")
            return 1
    print(f"{path}: the model agrees with every value ({count} compared)")
    return 0


def _runs(path: Path, data: dict[str, Any]) -> Iterator[Run]:
    card = data["card"]
    card = Card(*(int(card.get(field.name, 0)) for field in fields(Card)))
    for number, sequence in enumerate(data["sequences"]):
        stream = CudaStream(sequence["seed"], card)
        for position, call in enumerate(sequence["calls"]):
            where = f"sequences[{number}].calls[{position}]"
            try:
                output = _predict(stream, call)
                for expect in call.get("expect", []):
                    yield Run(where, call, output, _start(call, expect), expect["values"])
            except ValueError as error:
                raise InputError(f"{path}: at {where}: {error}") from None


def _predict(stream: CudaStream, call: dict[str, Any]) -> Output:
    op, params, size = call["op"], call["params"], math.prod(map(int, call["shape"]))
    if set(params) != set(NAMES[op]):
        raise ValueError(f"{op} takes the params {list(NAMES[op])}, not {list(params)}")
    if any(np.isnan(np.asarray(v, float)).any() for v in (*params.values(), call.get("atol", 0))):
        raise ValueError("a parameter or 'atol' is NaN")
    for name, value in params.items():
        if isinstance(value, list) != (ROWS.get(op) == name):
            raise ValueError(
                f"{op} takes a {'list' if ROWS.get(op) == name else 'number'} as {name}"
            )
        low, high = RANGES.get((op, name), (-math.inf, math.inf))
        if not all(low <= number <= high for number in np.ravel(value)):
            raise ValueError(f"{op} takes a {name} from {low} to {high}")
    if op in WHOLE and size > LARGEST_WHOLE:
        raise ValueError(
            f"the model computes all of {op}'s output, and takes 2^22 elements at most"
        )
    if size >= 2**63:
        raise ValueError("a tensor has fewer than 2^63 elements")
    if call["dtype"] in COMPLEX_PARTS and call.get("expect"):
        raise ValueError("the format has no complex values: a complex call takes no 'expect'")
    return stream.call(op, call["dtype"], size, params)


def _start(call: dict[str, Any], expect: dict[str, Any]) -> int:
    shape, index, count = call["shape"], expect["index"], len(expect["values"])
    if len(index) != len(shape) or any(at >= n for at, n in zip(index, shape, strict=True)):
        if not count:
            return 0
        raise ValueError(f"the index {index} is outside the shape {shape}")
    start = 0
    for at, length in zip(index, shape, strict=True):
        start = start * int(length) + int(at)
    if start + count > math.prod(map(int, shape)):
        raise ValueError(f"{count} values from {index} run past the end of the shape {shape}")
    return start


def _first_difference(run: Run) -> str | None:
    dtype, atol = run.call["dtype"], run.call.get("atol", 0)
    predicted = run.output.values(run.start, run.start + len(run.values)).tolist()
    # A short decimal stands for the number of the dtype that is nearest to it.
    meant = round_to(run.values, dtype).tolist() if dtype in FLOATS and not atol else run.values
    for step, (value, model) in enumerate(zip(meant, predicted, strict=True)):
        if not abs(value - model) <= atol and not _is_possible(run, step, value, atol):
            return (
                f"{run.where} ({run.call['op']}, {dtype}) differs at index "
                f"{_unravel(run.start + step, run.call['shape'])}: the file has "
                f"{run.values[step]!r}, the model gives {model!r} "
                f"({f'atol {atol:g}' if atol else 'compared exactly'})"
            )
    return None


def _is_possible(run: Run, step: int, value: float, atol: float) -> bool:
    """A close comparison may go either way on a card."""
    if not run.output.ranges:
        return False
    (low,), (high,) = run.output.limits([run.start + step])
    return bool(low - atol <= value <= high + atol)


def _unravel(flat: int, shape: list[int]) -> list[int]:
    index = []
    for length in reversed(shape):
        flat, at = divmod(flat, int(length))
        index.append(at)
    return index[::-1]
