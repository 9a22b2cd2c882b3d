"""For maintainers: python -m conformance.certification.freeze writes the current must-pass list."""

import datetime
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from conformance.backend.discovery import STRIDED_HELPERS
from conformance.catalog import releases
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.defects.record import Defect
from conformance.catalog.devices import KINDS, MANDATORY, Device
from conformance.catalog.op import Cell, Op
from conformance.catalog.ops import KERNELS, OPS, op_names
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.target import Target
from conformance.catalog.tiers import TIERS
from conformance.certification import mustpass
from conformance.files import write_text
from conformance.runner import matrix

TIER = "full"
_KINDS = (*KINDS, mustpass.PLUGIN)
_DAY = datetime.date.min
# The profiles that bring further cases with them.
_PROFILES = {
    "always": Profile(),
    "with waivers": Profile(waivers=(Waiver("", (), (), (), "", _DAY),)),
    "with CUDA kernels": Profile(paddle_cuda_kernels=tuple(KERNELS)),
}
# What a case needs, by the names and words in its function that ask for it.
NEEDS = {
    "require_backward": "backward",
    "require_kernel": "twin",
    "borrow uniform": "uniform",
    "require_in_place_helpers": "no fallback",
    "require_views": "views",
    "cards": "cards",
    "paddle.Generator": "paddle.Generator",
}
# The helper kernels that a requirement, or one of its checks, calls on top of the op.
_PRODUCT = ("multiply", "multiply_grad", "add")
_HELPERS = {
    "ALIAS-OUTSIDE/fill-of-column": STRIDED_HELPERS,
    "ALIAS-OUTSIDE/fill-of-strided": STRIDED_HELPERS,
    "GRAD-BRANCH/other-branch-summed": ("add", "add_grad"),
    "GRAD-MASK": ("multiply_grad",),
    "GRAD-MISUSE": _PRODUCT,
    "GRAD-TRANSPOSE": STRIDED_HELPERS,
    "GRAPH-CALLS": ("concat",),
}


def freeze() -> str:
    """The live catalog, as the text of a list."""
    specs = {f"{s.requirement}/{s.check}": s for s in matrix.specs().values()}
    needs = {check: _needs(spec.function) for check, spec in specs.items()}
    helpers = {c: _HELPERS.get(c) or _HELPERS.get(s.requirement) for c, s in specs.items()}
    rules = {
        "version": mustpass.VERSION,
        "tier": {"name": TIER, **TIERS[TIER]._asdict()},
        "mandatory": MANDATORY,
        "releases": releases.RELEASES,
        "platform": releases.PLATFORM,
        "apis": {"paddle.Generator": _since(lambda r: releases.has_api("paddle.Generator", r))},
        "requirements": {name: [r.area, r.level] for name, r in REQUIREMENTS.items()},
        "kernels": KERNELS,
        "op_names": {word: " ".join(ops) for word, ops in sorted(op_names().items())},
        "ops": {name: _op(op) for name, op in OPS.items()},
        "kinds": {kind: _kind(kind) for kind in _KINDS},
        "needs": {check: words for check, words in sorted(needs.items()) if words},
        "helpers": {check: names for check, names in sorted(helpers.items()) if names},
        "defects": [_defect(defect) for defect in DEFECTS.values()],
        "cases": _groups(),
    }
    return "{\n" + ",\n".join(f'"{key}": {_lines(value)}' for key, value in rules.items()) + "\n}\n"


def _lines(value: Any) -> str:
    """One entry a line, so that two lists can be compared."""
    if isinstance(value, dict):
        return "{\n " + ",\n ".join(json.dumps({k: v})[1:-1] for k, v in value.items()) + "\n}"
    if isinstance(value, list):
        return "[\n " + ",\n ".join(map(json.dumps, value)) + "\n]"
    return json.dumps(value)


def _target(kind: str, release: str = releases.NEWEST, when: str = "always") -> Target:
    return Target(Device(kind), release, "", "", _DAY, _PROFILES[when])


def _since(holds: Callable[[str], object]) -> str | None:
    return next(filter(holds, releases.RELEASES), None)


def _needs(function: Callable[..., None]) -> list[str]:
    words = {*function.__code__.co_names, *function.__code__.co_consts}
    return [need for asks, need in NEEDS.items() if words.issuperset(asks.split())]


def _op(op: Op) -> dict[str, Any]:
    cells = [Cell(op, op.dtypes[0], params) for params in op.params]
    since = {c.params.name: _since(lambda r, c=c: releases.form_in(c, r)) for c in cells}  # type: ignore[misc]
    plain = (op.form.operand or "paddle.empty").startswith("paddle.empty")
    return {
        "kernel": op.form.kernel,
        "backward": op.backward,
        "twin": op.twin,
        # Whether Python builds the call or its operand from further kernels.
        "composite": op.name != op.form.kernel or not plain,
        "dtypes": " ".join(op.dtypes),
        "sets": " ".join(since),
        "since": {name: first for name, first in since.items() if first != releases.OLDEST},
        "kernels": {
            cell.params.name: [cell.form.kernel, cell.form.kernel_dtype]
            for cell in cells
            if cell.form.kernel != op.form.kernel or cell.form.kernel_dtype
        },
    }


def _kind(kind: str) -> dict[str, Any]:
    def owed_since(cell: Cell) -> str | None:
        return _since(lambda release: _target(kind, release).owes(cell, cell.op.form.kernel))

    owes: dict[str, dict[str, str]] = defaultdict(dict)
    for op in OPS.values():
        for dtype in op.dtypes:
            if since := owed_since(Cell(op, dtype, op.params[0])):
                owes[op.name][dtype] = since
    traits = Device(kind).traits
    engines = {kernel or "": engine for kernel, engine in traits.engines.items()}
    return {"engines": engines, "no_backward": traits.no_backward, "owes": owes}


def _defect(defect: Defect) -> dict[str, Any]:
    row = {k: v for k, v in asdict(defect).items() if k not in ("snippet", "basis", "upstream")}
    signs = [{key: value for key, value in sign.items() if value} for sign in row["signs"]]
    return row | {"signs": signs, "pin": defect.pinned_case("-").id.removesuffix("/-")}


def _groups() -> list[dict[str, Any]]:
    """Checks that run on the same cells, devices and condition share an entry."""
    kinds: dict[tuple[Case, str], list[str]] = defaultdict(list)
    for kind in _KINDS:
        found = {w: set(matrix.cases_for(_target(kind, when=w), TIER)) for w in _PROFILES}
        for when, cases in found.items():
            for case in cases if when == "always" else cases - found["always"]:
                kinds[case._replace(device=""), when].append(kind)
    cells = defaultdict(list)
    for (case, when), on in kinds.items():
        cell = tuple(part or "-" for part in (case.op, case.dtype, case.params))
        cells[f"{case.requirement}/{case.check}", when, tuple(on)].append(cell)
    checks = defaultdict(list)
    for (check, *condition), own in sorted(cells.items()):
        checks[(*condition, tuple(map(" ".join, _fold(_fold(_fold(own, 2), 1), 0))))].append(check)
    return [
        {"checks": names, "when": when, "on": on, "cells": rows}
        for (when, on, rows), names in checks.items()
    ]


def _fold(rows: Iterable[tuple[str, ...]], column: int) -> list[tuple[str, ...]]:
    """Join the rows that differ in one column only."""
    words = defaultdict(list)
    for row in sorted(rows):
        words[row[:column], row[column + 1 :]].append(row[column])
    return [(*before, ",".join(own), *after) for (before, after), own in words.items()]


if __name__ == "__main__":
    path = mustpass.FOLDER / f"{mustpass.VERSION}.json"
    write_text(path, freeze())
    print(path)
