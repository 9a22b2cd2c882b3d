"""What one run is to do: its devices, its settings and its cases."""

import datetime
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from conformance.backend.discovery import Machine
from conformance.catalog import scenarios
from conformance.catalog.case import Case
from conformance.catalog.profile import Profile
from conformance.catalog.rulebook import live
from conformance.catalog.target import Target
from conformance.moved import moved_to
from conformance.runner import matrix

# Cases of these requirements are run together: they share a second process, or fill the memory.
_TOGETHER = {
    "SEED-PROCESS": "process",
    "GRAPH-RESUME": "process",
    "TRAIN-RESUME": "process",
    "DISPATCH-FALLBACK": "process",
    "CONTRACT-HUGE": "huge",
}


@dataclass(frozen=True)
class Plan:
    machine: Machine
    targets: dict[str, Target]
    profile: Profile
    started: datetime.datetime
    tier: str
    seed: int
    strict: bool
    patience: float
    report: Path
    # The selection; empty means all.
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]
    ids: tuple[str, ...]
    shard: tuple[int, int] | None

    @cached_property
    def alpha(self) -> float:
        return matrix.alpha_for(self.targets.values())

    def unsharded(self) -> list[Case]:
        return list(self._selected)

    @cached_property
    def _selected(self) -> list[Case]:
        return [
            case
            for target in self.targets.values()
            for case in matrix.cases_for(target, self.tier)
            if (not self.ids or case.id in self.ids)
            # No choice of ops hides an expired waiver.
            and (case.requirement == "CONTRACT-WAIVERS" or self._chosen(case))
        ]

    def cases(self) -> list[Case]:
        cases = self.unsharded()
        if not self.shard:
            return cases
        # The largest groups go first, each to the part that has least so far. Devices are dealt
        # apart, so that hosts with different cards still agree on the parts of those they share.
        parts = {}
        for device in self.targets:
            loads, groups = (
                [0] * self.shard[1],
                Counter(group(c) for c in cases if c.device == device),
            )
            for name, size in sorted(groups.items(), key=lambda item: (-item[1], item[0])):
                parts[name] = loads.index(min(loads))
                loads[parts[name]] += size
        return [case for case in cases if parts[group(case)] == self.shard[0] - 1]

    def _chosen(self, case: Case) -> bool:
        subject = case.op or live().scenario_of(case)
        return (not self.ops or subject in self.ops) and (
            not self.dtypes or case.dtype in self.dtypes
        )


def group(case: Case) -> str:
    """Cases of one group run on one worker, so that each sample is drawn once."""
    check = f"{case.requirement}/{case.check}"
    scenario = scenarios.BY_NAME.get(scenarios.SCENARIO_OF.get(check, ""))
    own = f"{case.op}/{case.dtype}" if case.op else (scenario and scenario.family) or check
    return f"{case.device}/{_TOGETHER.get(case.requirement, own)}"


__getattr__ = moved_to(
    "conformance.runner.planning", "make_plan", "target_of", "choose_devices", "MAX_SHARDS"
)
