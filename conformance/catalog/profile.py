"""A backend's profile: what it claims, where its goldens are, and what is waived."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from conformance.catalog.case import Case
from conformance.moved import moved_to


@dataclass(frozen=True)
class Waiver:
    """Excuses one requirement on some ops through the day `expires`. No dtypes or sets: all."""

    requirement: str
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]
    params: tuple[str, ...]
    reason: str
    expires: datetime.date

    @property
    def scope(self) -> str:
        parts = (self.ops, self.dtypes, self.params)
        return " ".join([self.requirement, *(",".join(part) for part in parts if part)])

    def covers(self, case: Case, scenario: str | None = None) -> bool:
        return (
            case.requirement == self.requirement
            and (case.op or scenario) in self.ops
            and (not self.dtypes or case.dtype in self.dtypes)
            and (not self.params or case.set_name in self.params)
        )


@dataclass(frozen=True)
class Profile:
    # The kind of device that it speaks for.
    device: str = ""
    claims: frozenset[tuple[str, str]] = frozenset()
    golden: Path | None = None
    # Goes into each golden recorded under it.
    provenance: str = ""
    paddle_cuda_kernels: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    text: str = field(default="", repr=False)
    # The ids of the known defects that excuse nothing on this backend.
    fixed: tuple[str, ...] = ()


__getattr__ = moved_to(
    "conformance.storage.profiles", "read_profile", "Vocabulary", "FORMAT", "LIMIT", "MAX_WAIVERS"
)
