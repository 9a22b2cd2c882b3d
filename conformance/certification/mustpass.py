"""A must-pass list: the cases that a certificate needs, and the catalog that they are judged by.

A list is frozen with all that the verifier needs, so that a bundle is judged by the rules of its
day, whatever has become of the catalog since.
"""

import datetime
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from conformance.catalog.case import Case
from conformance.catalog.defects.record import Defect, Pin, Sign
from conformance.catalog.devices import Device
from conformance.catalog.op import Cell, Form, Op, Params
from conformance.catalog.profile import Profile, Vocabulary
from conformance.catalog.requirements import SHOULD
from conformance.catalog.target import Target
from conformance.files import MIB, InputError, read_text

# The list that `certify` runs. Raise it when the catalog changes after a release.
VERSION = 1
FOLDER = Path(__file__).with_name("lists")
PLUGIN = "plugin"


class Listed(Case):
    """A case that takes its facts from a list."""

    area: str
    level: str
    frozen_cell: Cell | None
    # What it needs besides its kernel: see NEEDS in freeze.py.
    needs: list[str]
    # The helper kernels that the check itself calls.
    helpers: list[str]

    @property
    def should(self) -> bool:
        return self.level == SHOULD

    @property
    def cell(self) -> Cell | None:
        return self.frozen_cell


@dataclass(frozen=True)
class Subject(Target):
    """A target that takes its facts from a list."""

    rules: dict[str, Any] = field(default_factory=dict)
    judged_as: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return self.device.kind if self.device.kind in self.rules["kinds"] else PLUGIN

    @property
    def releases(self) -> tuple[str, ...]:
        return self.judged_as

    @property
    def official(self) -> bool:
        known = self.rules["releases"].get(self.paddle)
        return bool(known == self.commit and self.platform == self.rules["platform"])

    def engine(self, kernel: str) -> str | None:
        if self.device.rocm:
            return None
        if self.kind == PLUGIN and kernel in self.profile.paddle_cuda_kernels:
            return "cuda"
        engines = self.rules["kinds"][self.kind]["engines"]
        return engines.get(kernel, engines.get(""))

    def owes(self, cell: Cell, kernel: str) -> bool:
        op, dtype, kind = cell.op, cell.dtype, self.rules["kinds"][self.kind]
        if kernel not in (op.form.kernel, op.backward):
            return False
        if f"{kernel} {dtype}" in kind["no_backward"]:
            return False
        if (op.name, dtype) in self.profile.claims:
            return True
        since = kind["owes"].get(op.name, {}).get(dtype)
        if not since or dtype in self.device.lacks or not self.is_at_least(since):
            return False
        listed = dtype not in self.device.unlisted.get(kernel, ())
        return listed or [op.name, dtype] in self.rules["mandatory"]

    def is_at_least(self, release: str) -> bool:
        return Version(self.judged_as[0]) >= Version(release)


class MustPass:
    def __init__(self, text: str) -> None:
        self.text, self.rules = text, json.loads(text)
        self.version: int = self.rules["version"]
        self.digest = hashlib.sha256(text.encode()).hexdigest()
        self.mandatory = [(op, dtype) for op, dtype in self.rules["mandatory"]]
        self.ops = {name: _op(name, row) for name, row in self.rules["ops"].items()}
        self.defects = {row["id"]: _defect(row) for row in self.rules["defects"]}
        self.vocabulary = Vocabulary(
            self.ops,
            {word: tuple(ops.split()) for word, ops in self.rules["op_names"].items()},
            self.rules["kernels"],
            self.rules["requirements"],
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
        return Subject(device, *build, day, profile, self.rules, self._held_to(facts["paddle"]))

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
                }
                for check in group["checks"] if holds[group["when"]] else ():
                    yield self._case(check, op, dtype, params, subject.device.name)

    def _case(
        self, check: str, op: str | None, dtype: str | None, params: str | None, device: str
    ) -> Listed:
        requirement, _, name = check.partition("/")
        case = Listed(requirement, name, op, dtype, params, device)
        case.area, case.level = self.rules["requirements"][requirement]
        case.needs = self.rules["needs"].get(check, [])
        case.helpers = self.rules["helpers"].get(check, [])
        case.frozen_cell = None
        if op and dtype:
            named = next(p for p in self.ops[op].params if p.name == case.set_name)
            case.frozen_cell = Cell(self.ops[op], dtype, named)
        return case

    def _held_to(self, version: str) -> tuple[str, ...]:
        known = list(self.rules["releases"])
        try:
            number = Version(Version(version).base_version)
        except InvalidVersion:
            return (known[-1],)
        before = [name for name in known if Version(name) <= number or not any(number.release)]
        after = [name for name in known if Version(name) >= number and any(number.release)]
        return tuple(dict.fromkeys(before[-1:] + after[:1]))


def _cells(rows: list[str]) -> Iterator[tuple[str | None, str | None, str | None]]:
    """Each row is ops, dtypes and parameter sets, to be multiplied out; "-" stands for none."""
    for row in rows:
        ops, dtypes, sets = ([None] if p == "-" else p.split(",") for p in row.split())
        yield from ((op, dtype, params) for op in ops for dtype in dtypes for params in sets)


def _op(name: str, row: dict[str, Any]) -> Op:
    def form(kernel: str, dtype: str | None = None) -> Form:
        return Form(kernel, "", None, kernel_dtype=dtype)

    own = [row["kernel"]]
    params = tuple(Params(s, form=form(*row["kernels"].get(s, own))) for s in row["sets"].split())
    dtypes = tuple(row["dtypes"].split())
    return Op(name, form(*own), params, dtypes, (), backward=row["backward"], twin=row["twin"])


def _defect(row: dict[str, Any]) -> Defect:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in row.items()}
    fields |= {"signs": tuple(Sign(**sign) for sign in row["signs"]), "pin": Pin(row["pin"])}
    return Defect(**fields, snippet="", basis="")
