"""A must-pass list: the cases that a certificate needs, and the rulebook that judges them.

A list is frozen with all that the verifier needs, so that a bundle is judged by the rules of its
day, whatever has become of the catalog since.
"""

import datetime
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from conformance.catalog import releases
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.op import Cell
from conformance.catalog.profile import Profile
from conformance.catalog.requirements import SHOULD
from conformance.catalog.rulebook import PLUGIN as PLUGIN
from conformance.catalog.rulebook import Rulebook
from conformance.catalog.target import Target
from conformance.files import MIB, InputError, read_text
from conformance.storage.profiles import Vocabulary

# The list that `certify` runs. Raise it when the catalog changes after a release.
VERSION = 2
FOLDER = Path(__file__).with_name("lists")


class Listed(Case):
    """A case that takes its facts from a list."""

    area: str
    level: str
    frozen_cell: Cell | None
    needs: list[str]
    helpers: list[str]

    @property
    def should(self) -> bool:
        return self.level == SHOULD

    @property
    def cell(self) -> Cell | None:
        return self.frozen_cell


@dataclass(frozen=True)
class Subject(Target):
    """A target whose rulebook is a list's."""

    rules: dict[str, Any] = field(default_factory=dict)
    judged_as: tuple[str, ...] = ()

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.rules)


class MustPass(Rulebook):
    def __init__(self, text: str) -> None:
        self.text, self.rules = text, json.loads(text)
        super().__init__(self.rules)
        self.version: int = self.rules["version"]
        self.digest = hashlib.sha256(text.encode()).hexdigest()
        self.vocabulary = Vocabulary(
            self.ops,
            {word: tuple(ops.split()) for word, ops in self.rules["op_names"].items()},
            self.rules["kernels"],
            self.rules["requirements"],
            self.defects,
            set(self.rules.get("scenarios", {}).values()),
            self.levels,
        )

    @classmethod
    def load(cls, version: int = VERSION) -> "MustPass":
        if version > VERSION:
            raise InputError(f"must-pass list {version} is newer than this suite: upgrade it")
        return cls(read_text(FOLDER / f"{version}.json", "must-pass list", MIB))

    def subject(
        self, device: Device, facts: dict[str, Any], profile: Profile, day: datetime.date
    ) -> Subject:
        build = (facts["paddle"], facts["commit"], facts["platform"])
        judged_as = releases.held_to(facts["paddle"], self.rules["releases"])
        return Subject(device, *build, day, profile, self.rules, judged_as)

    def cases(self, subject: Subject) -> Iterator[Listed]:
        profile = subject.profile
        for group in self.rules["cases"]:
            if subject.kind not in group["on"]:
                continue
            for op, dtype, params in _cells(group["cells"]):
                holds = {
                    "always": True,
                    "with waivers": bool(profile.waivers),
                    "with CUDA kernels": op in profile.paddle_cuda_kernels,
                    "with CPU kernels": op in profile.paddle_cpu_kernels,
                    "with CINN": subject.device.cinn,
                }
                for check in group["checks"] if holds[group["when"]] else ():
                    yield self._case(check, op, dtype, params, subject.device.name)

    def _case(
        self, check: str, op: str | None, dtype: str | None, params: str | None, device: str
    ) -> Listed:
        requirement, _, name = check.partition("/")
        case = Listed(requirement, name, op, dtype, params, device)
        case.area, case.level = self.rules["requirements"][requirement]
        case.needs, case.helpers = self.needs_of(case), self.helpers_of(case)
        case.frozen_cell = None
        if op and dtype:
            named = next(p for p in self.ops[op].params if p.name == case.set_name)
            case.frozen_cell = Cell(self.ops[op], dtype, named)
        return case


def _cells(rows: list[str]) -> Iterator[tuple[str | None, str | None, str | None]]:
    """Each row is ops, dtypes and parameter sets, to be multiplied out; "-" stands for none."""
    for row in rows:
        ops, dtypes, sets = ([None] if p == "-" else p.split(",") for p in row.split())
        yield from ((op, dtype, params) for op in ops for dtype in dtypes for params in sets)
