"""Chooses the calls of a sweep from a seed."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypedDict

import numpy as np

from conformance.catalog.dtypes import F32
from conformance.catalog.op import Cell
from conformance.catalog.ranges import Choice, Derived, Length, Span, held


class Point(TypedDict):
    """One call, made `repeats` times after `seed`. It is a dict so that it prints as a literal."""

    shape: list[int]
    seed: int
    repeats: int
    # Sets of arguments, of which each element gets one at random. Only those in `each` differ.
    entries: list[dict[str, Any]]
    each: list[str]


def by_name(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Calls a function with those of the values that it names."""
    names = _names(function)
    return function(**{k: v for k, v in values.items() if names is None or k in names})


@cache
def _names(function: Callable[..., Any]) -> tuple[str, ...] | None:
    """None if it takes any."""
    taken = inspect.signature(function).parameters
    return None if any(p.kind is p.VAR_KEYWORD for p in taken.values()) else tuple(taken)


def over_parameters(cell: Cell, seed: int) -> list[Point]:
    """The whole of each range, with 500 to 3,000 values for each set of arguments."""
    rng, count = np.random.default_rng([seed, 0]), 96 if _leads(cell) else 48
    given = [span for span in cell.params.values.values() if not isinstance(span, Derived)]
    if all(isinstance(span, Span) and span.each for span in given):
        sizes = rng.integers(2**9, 2**10, count // 12) * count
        points = _points(cell, rng, sizes.tolist(), entries=64, shared=False)
        if len(given) > 1:
            points += _points(cell, rng, rng.integers(2**11, 2**12, count // 2).tolist(), entries=3)
        return points
    return _points(cell, rng, rng.integers(2**11, 2**12, count).tolist(), entries=3)


def over_shapes(cell: Cell, seed: int) -> list[Point]:
    """Sizes in every octave, on and beside its edges, with arguments from the middle of each range."""
    rng, sizes = np.random.default_rng([seed, 1]), []
    rows = any(isinstance(span, Length) for span in cell.params.values.values())
    for octave in range((19 if _leads(cell) else 16) - 3 * rows):
        edge = 2**octave
        inside = rng.integers(edge, 2 * edge, 2).tolist()
        choices = [inside[0], edge + 1, 2 * edge - 1, edge, max(inside[1] // 32 * 32, edge)]
        sizes += choices[: 5 if octave < 13 and _leads(cell) else 3 if octave < 15 else 1]
    return _points(cell, rng, sizes, entries=2, reach=0.3)


def for_gradients(cell: Cell, seed: int) -> list[Point]:
    """The whole of each range, in one call each of 1 to 2^14 values."""
    rng = np.random.default_rng([seed, 2])
    sizes = np.exp2((np.arange(40) + rng.random(40)) * 14 / 40).astype(int).tolist()
    return [{**point, "repeats": 1} for point in _points(cell, rng, sizes, entries=3)]


def for_rows(cell: Cell, seed: int) -> list[Point]:
    """Batches of 4,097 equal rows of parameters, of a few odd and even lengths."""
    short = Choice((2, 3, 4, 5, 7, 8, 17, 33))
    values = {k: short if isinstance(v, Length) else v for k, v in cell.params.values.items()}
    cell = replace(cell, params=replace(cell.params, values=values, ranks=(1,)))
    sizes = [4097] * len(short.options)
    return _points(cell, np.random.default_rng([seed, 3]), sizes, entries=1, reach=0.3)


def _leads(cell: Cell) -> bool:
    """Other dtypes, and ops that wrap another's kernel, get a smaller sweep."""
    return not cell.wraps and (cell.dtype in (F32, "int64") or len(cell.params.dtypes) == 1)


def _points(
    cell: Cell,
    rng: np.random.Generator,
    sizes: list[int],
    entries: int,
    reach: float = 1.0,
    shared: bool = True,
) -> list[Point]:
    """A Latin hypercube: each range is cut into as many parts as it gets values.

    With `shared`, the entries of every other point agree in one of their tensors.
    """
    ranges = {**cell.params.values, "op_seed": Choice((False, False, bool(cell.form.seeded)))}
    each = [name for name, span in ranges.items() if isinstance(span, Span) and span.each]
    entries = entries if each else 1
    columns: dict[str, list[Any]] = {}
    for name, span in {"rank": Choice(cell.params.ranks), **ranges}.items():
        count = len(sizes) * (entries if name in each else 1)
        places = (rng.permutation(count) + rng.random(count)) / count
        if isinstance(span, Choice):
            values = [span.options[int(place * len(span.options))] for place in places]
        elif isinstance(span, Span):
            places = places if isinstance(span, Length) else 0.5 + reach * (places - 0.5)
            signs = rng.choice([1, -1 if span.signed else 1], count).tolist()
            values = [
                sign * span.at(p, cell.dtype)
                for sign, p in zip(signs, places.tolist(), strict=True)
            ]
        else:
            continue
        columns[name] = values if name in each else [v for v in values for _ in range(entries)]
    points = []
    for index, size in enumerate(sizes):
        rows = range(index * entries, (index + 1) * entries)
        given = [{name: column[row] for name, column in columns.items()} for row in rows]
        if len(each) > 1 and shared and index % 2:
            # A kernel may set up its sampler again only when one of its inputs changes.
            same = each[index // 2 % len(each)]
            given = [entry | {same: given[0][same]} for entry in given]
        added = sum(given[0][name] for name, span in ranges.items() if isinstance(span, Length))
        shape = _shape(rng, max(size * 8 // max(added, 8), 1), given[0]["rank"])
        for entry in given:
            for name, rule in ranges.items():
                if isinstance(rule, Derived):
                    value = by_name(rule.of, {**entry, "shape": shape})
                    entry[name] = held(value, cell.dtype) if isinstance(value, float) else value
        varying = [name for name in given[0] if any(e[name] != given[0][name] for e in given)]
        point = Point(
            shape=shape,
            seed=int(rng.integers(1, 2**30)),
            repeats=min(-(-(2**11) // size), 4 if added or cell.wraps else 12),
            entries=given,
            each=sorted({*each, *varying}),
        )
        points.append(point)
    return points


def _shape(rng: np.random.Generator, size: int, rank: int) -> list[int]:
    """About `size` elements. One last axis in three is a power of two."""
    lengths = []
    for left in range(rank, 1, -1):
        length = max(round(size ** rng.uniform(0, min(2 / left, 0.9))), 1)
        if left == rank and rng.random() < 1 / 3:
            length = 2 ** int(math.log2(length))
        lengths.append(length)
        size = max(round(size / length), 1)
    return [size, *lengths[::-1]][:rank]
