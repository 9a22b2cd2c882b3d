"""For maintainers: python -m conformance.certification.freeze writes the current must-pass list."""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from conformance.catalog import releases, rulebook
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.ops import KERNELS
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.target import Target
from conformance.catalog.tiers import TIERS
from conformance.certification import mustpass
from conformance.files import write_text
from conformance.runner import matrix

TIER = "full"
_DAY = datetime.date.min


def _targets(kind: str) -> dict[str, Target]:
    """A plain one, and those that bring further cases with them."""
    plain = Target(Device(kind), releases.NEWEST, "", "", _DAY)
    return {
        "always": plain,
        "with waivers": replace(
            plain, profile=Profile(waivers=(Waiver("", (), (), (), "", _DAY),))
        ),
        "with CUDA kernels": replace(plain, profile=Profile(paddle_cuda_kernels=tuple(KERNELS))),
        "with CPU kernels": replace(plain, profile=Profile(paddle_cpu_kernels=tuple(KERNELS))),
        "with CINN": replace(plain, device=Device(kind, cinn=True)),
    }


def freeze() -> str:
    """The live rulebook and cases, as the text of a list."""
    cases, table = _groups(), rulebook.live().table
    rules = {
        "version": mustpass.VERSION,
        "tier": {"name": TIER, **TIERS[TIER]._asdict()},
        **table,
        **{key: dict(sorted(table[key].items())) for key in ("needs", "helpers", "scenarios")},
        "cases": cases,
    }
    return "{\n" + ",\n".join(f'"{key}": {_lines(value)}' for key, value in rules.items()) + "\n}\n"


def _lines(value: Any) -> str:
    """One entry a line, so that two lists can be compared."""
    if isinstance(value, dict):
        return "{\n " + ",\n ".join(json.dumps({k: v})[1:-1] for k, v in value.items()) + "\n}"
    if isinstance(value, list):
        return "[\n " + ",\n ".join(map(json.dumps, value)) + "\n]"
    return json.dumps(value)


def _groups() -> list[dict[str, Any]]:
    """Checks that run on the same cells, devices and condition share an entry."""
    kinds: dict[tuple[Case, str], list[str]] = defaultdict(list)
    for kind in rulebook.live().table["kinds"]:
        found = {when: set(matrix.cases_for(t, TIER)) for when, t in _targets(kind).items()}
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
