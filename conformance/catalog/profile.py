"""A backend's profile: what it claims, where its goldens are, and what is waived."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from conformance.catalog.case import Case
from conformance.catalog.levels import CORE
from conformance.moved import moved_to


@dataclass(frozen=True)
class Waiver:
    """Excuses requirements on some ops through the day `expires`. No dtypes or sets: all."""

    # One id, or several joined by commas.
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
            case.requirement in self.requirement.split(",")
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
    # Keys of catalog.levels.LEVELS: what the backend must have.
    levels: tuple[str, ...] = (CORE,)
    paddle_cpu_kernels: tuple[str, ...] = ()
    # Multiprocessors, and threads on each, of a chip that runs Paddle's CUDA code.
    launch: tuple[int, int] | None = None
    # What a bundle records: variables, and versions as text or as the file that holds one.
    variables: tuple[str, ...] = ()
    versions: tuple[tuple[str, str | Path], ...] = ()


__getattr__ = moved_to(
    "conformance.storage.profiles", "read_profile", "Vocabulary", "FORMAT", "LIMIT", "MAX_WAIVERS"
)
