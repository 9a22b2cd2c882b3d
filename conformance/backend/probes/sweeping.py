"""Calls at the points of a sweep. A function's argument `c` holds one call's inputs and output."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conformance.backend.calls import Function
from conformance.backend.lazy import paddle
from conformance.backend.tensors import describe, read, tensor
from conformance.catalog.points import Point
from conformance.stats.formats import Array
from conformance.stats.inputs import wavy

# Parts of an output that a kernel may treat with code of their own.
ZONES = (
    "the first half of a call",
    "the second half of a call",
    "what a call has past its last multiple of 256",
    "what a row has past its last multiple of 8",
    "the last 3 values of a call",
    "the first value of a call",
)


def zones_of(shape: tuple[int, ...]) -> Array:
    size, row = int(np.prod(shape)), shape[-1] if shape else 1
    zones = np.zeros(size, "uint8")
    zones[size // 2 :] = 1
    zones[size // 256 * 256 or size :] = 2
    zones.reshape(-1, row)[:, row // 8 * 8 or row :] = 3
    zones[-3:], zones[0] = 4, 5
    return zones


def arguments(point: Point) -> Iterator[dict[str, Any]]:
    """Those of each repeat. `entry` says which set of arguments each element has."""
    paddle.seed(point["seed"])
    rng, entries = np.random.default_rng(point["seed"]), point["entries"]
    for _ in range(point["repeats"]):
        entry = rng.integers(len(entries), size=point["shape"]) if point["each"] else 0
        each = {name: np.array([e[name] for e in entries])[entry] for name in point["each"]}
        own = {"shape": point["shape"], "rng": rng, "seed": int(rng.integers(1, 2**30))}
        yield {**entries[0], **each, **own, "entry": entry}


def calls_at(operand: Function, call: Function, point: Point) -> Iterator[dict[str, Any]]:
    for c in arguments(point):
        c["x"] = operand(**c)
        c["y"] = read(call(**c))
        yield c


def values_of(view: Function, c: dict[str, Any]) -> list[Array]:
    """The judged values of one call, and the entry and the zone of each."""
    values = np.asarray(view(**c))
    if values.dtype.kind == "c":
        values = np.stack([values.real, values.imag], -1)
    entry = np.reshape(
        c["entry"], np.shape(c["entry"]) + (1,) * (values.ndim - np.ndim(c["entry"]))
    )
    entry = np.broadcast_to(entry, values.shape)
    return [values.astype("float64").reshape(-1), entry.reshape(-1), zones_of(values.shape)]


def ranked_rows(operand: Function, call: Function, point: Point) -> list[Array]:
    """The rows 0, 2, ... of one call, its rows 1, 3, ... and its rows 2, 4, ...

    Each value is given as its quantile in its own column.
    """
    y, (count,) = next(calls_at(operand, call, point))["y"], point["shape"]
    rows = np.moveaxis(y, y.shape.index(count), 0)
    return [
        np.transpose([np.sort(column).searchsorted(column) / len(part) for column in part.T])
        for part in (rows[:-1:2], rows[1::2], rows[2::2])
    ]


def impossible(values: Array, entry: Array, limits: list[Any]) -> Array:
    """`limits` has, for each entry, the least and greatest value and whether values are whole."""
    table = np.array(limits, "float64").T
    low, high, whole = table[:, entry] if len(limits) > 1 else table
    possible = np.isfinite(values) & (low <= values) & (values <= high)
    return ~possible | ((whole > 0) & (values != np.floor(values)))


def count_impossible(
    operand: Function, call: Function, view: Function, point: Point, limits: list[Any]
) -> int:
    drawn = (values_of(view, c) for c in calls_at(operand, call, point))
    return sum(int(impossible(values, entry, limits).sum()) for values, entry, _ in drawn)


def count_broken(operand: Function, call: Function, broken: Function, point: Point) -> int:
    return sum(int(np.count_nonzero(broken(**c))) for c in calls_at(operand, call, point))


def count_inside(operand: Function, call: Function, view: Function, counted: list[Any]) -> int:
    """`counted` has points, each with the (entry, zone, low, high) of the values to count."""
    total = 0
    for point, groups in counted:
        for c in calls_at(operand, call, point):
            values, entries, zones = values_of(view, c)
            for entry, zone, low, high in groups:
                chosen = values[(entries == entry) & (zones == zone)]
                total += int(np.count_nonzero(~(chosen <= low) & (chosen <= high)))
    return total


def count_wrong_gradients(
    operand: Function, call: Function, smooth: Function, promised: Function, point: Point
) -> int:
    """`promised` gives, for each input, its gradient and the error allowed in it."""
    c = next(arguments(point))
    c["x"] = operand(**c)
    leaves = c["x"] if isinstance(c["x"], list) else [c["x"]]
    c["y"] = read(smooth(**c)).astype("float64")
    for leaf in leaves:
        leaf.stop_gradient = False
    paddle.seed(point["seed"])
    y = call(**c)
    c["g"] = wavy(y.shape, c["rng"])
    y.backward(tensor(c["g"], describe(y)[1]))
    wrong = 0
    for leaf, (right, allowed) in zip(leaves, promised(**c), strict=True):
        if leaf.grad is None or leaf.grad.shape != leaf.shape:
            wrong += right.size
        else:
            wrong += int(np.count_nonzero(~(np.abs(read(leaf.grad) - right) <= allowed)))
    return wrong
