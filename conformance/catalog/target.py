"""The backend under test: one device of one Paddle build, and what the rulebook requires of it."""

import datetime
from dataclasses import dataclass, replace
from typing import Any

from conformance.catalog import releases
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.flags import Gap
from conformance.catalog.op import Cell
from conformance.catalog.profile import Profile
from conformance.catalog.rulebook import PLUGIN, Rulebook, live


@dataclass(frozen=True)
class Target:
    device: Device
    paddle: str
    commit: str
    platform: str
    # The day of the run, on which waivers are judged.
    today: datetime.date
    profile: Profile = Profile()  # noqa: RUF009 (frozen)

    def under(self, profile: Profile) -> "Target":
        device = self.device
        if profile.launch:
            count, threads = profile.launch
            device = replace(device, multiprocessors=count, threads_per_multiprocessor=threads)
        return replace(self, device=device, profile=profile)

    @property
    def level_cells(self) -> set[tuple[str, str]]:
        """The ops and dtypes that the profile's levels require."""
        return {cell for level in self.profile.levels for cell in self.rulebook.levels[level]}

    @property
    def rulebook(self) -> Rulebook:
        return live()

    @property
    def kind(self) -> str:
        return self.rulebook.kind_of(self.device)

    @property
    def releases(self) -> tuple[str, ...]:
        return releases.held_to(self.paddle, self.rulebook.table["releases"])

    @property
    def official(self) -> bool:
        """Whether this is a build that the known defects were reproduced on."""
        table = self.rulebook.table
        return (table["releases"].get(self.paddle), table["platform"]) == (
            self.commit,
            self.platform,
        )

    def is_at_least(self, release: str) -> bool:
        return releases.rank(self.releases[0]) >= releases.rank(release)

    def engine(self, kernel: str, dtype: str | None = None) -> str | None:
        """Which of Paddle's own implementations a kernel is, if any."""
        if self.device.rocm:
            return "rocm"
        if self.kind == PLUGIN and (declared := self.declared_engine(kernel)):
            return None if self.why_unprovable(kernel, dtype) else declared
        engines = self.own_rules["engines"]
        return engines.get(kernel, engines.get(""))

    def declared_engine(self, kernel: str) -> str | None:
        if kernel in self.profile.paddle_cpu_kernels:
            return "cpu"
        return "cuda" if kernel in self.profile.paddle_cuda_kernels else None

    def why_unprovable(self, kernel: str, dtype: str | None) -> str | None:
        """Why the model cannot show that a plug-in's kernel is the code that its profile says."""
        if "modelled" not in self.rulebook.table:  # list 1 fails a claim that it cannot prove
            return None
        on_host = self.declared_engine(kernel) == "cpu"
        models = self.rulebook.table["modelled_on_cpu" if on_host else "modelled"]
        dtypes, since = models.get(kernel, ("", ""))
        if not (on_host or self.device.multiprocessors):
            return "the device reports no CUDA card, and the profile has no [launch]"
        if not dtypes or (dtype and dtype not in dtypes.split()):
            return f"no model covers the {dtype} kernel {kernel!r}"
        return None if self.is_at_least(since) else f"the model of {kernel!r} is that of {since}"

    def hazard_of(self, case: Case) -> str | None:
        """The id of a known defect that may keep this card busy for ever in this case.

        A vendor may compile Paddle's CUDA code without saying so, so any CUDA card counts.
        """
        device, cell = self.device, case.cell
        declared = cell and cell.form.kernel in self.profile.paddle_cuda_kernels
        if not (device.kind == "gpu" or device.multiprocessors or declared):
            return None
        return next((d.id for d in self.rulebook.defects.values() if d.hangs_card(case)), None)

    def owes(self, cell: Cell, kernel: str) -> bool:
        """Whether `kernel` is required: its lack fails this cell, and is not `unsupported`."""
        op, dtype, device = cell.op, cell.dtype, self.device
        if kernel not in (op.form.kernel, op.backward):
            return False
        if f"{kernel} {dtype}" in self.own_rules["no_backward"]:
            return False
        if (op.name, dtype) in self.profile.claims:
            return True
        in_a_level = (op.name, dtype) in self.level_cells
        since = self.own_rules["owes"].get(op.name, {}).get(dtype, in_a_level and releases.OLDEST)
        if not since or dtype in device.lacks or not self.is_at_least(since):
            return False
        return in_a_level or dtype not in device.unlisted.get(kernel, ())

    def gap_of(self, case: Case) -> Gap | None:
        """The flag that keeps a case from being judged, if one does."""
        for gap in self.rulebook.gaps:
            if (
                gap.flag in self.device.flags
                and gap.need in ("", *self.rulebook.needs_of(case))
                and gap.op in ("", case.op)
                and gap.check in ("", case.check)
                and gap.but_check != case.check
                and (not gap.since or self.is_at_least(gap.since))
            ):
                return gap
        return None

    @property
    def own_rules(self) -> dict[str, Any]:
        return self.rulebook.table["kinds"][self.kind]
