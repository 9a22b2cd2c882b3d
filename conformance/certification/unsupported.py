"""Could a case really not be judged? Checks the cause that an `unsupported` result gives."""

from collections.abc import Sequence
from typing import Any

from conformance.catalog import releases
from conformance.catalog.dtypes import F32, HALF
from conformance.catalog.needs import FALLBACK, NO_FALLBACK, RANKS, STRIDED_HELPERS, TWIN, VIEWS
from conformance.catalog.op import Cell
from conformance.certification.mustpass import Listed, Subject
from conformance.report.model import RED, UNJUDGED, Result

# Cases that make the op's ordinary call and little else.
_WITNESSES = ("DIST-LAW", "SEED-REPEAT")
# Findings that can come before a case has what it needs.
EARLY = {"missing", "crashed", "timed-out"}
_FATAL = {"crashed", "timed-out", "raised"}


class Excuses:
    """`helpers` has the dtypes of each helper kernel that the run cited, on the device and CPU."""

    def __init__(
        self, subject: Subject, results: Sequence[tuple[Listed, Result]], helpers: dict[str, Any]
    ) -> None:
        self.subject, self.helpers = subject, helpers
        # What judged cases have shown to be there.
        self.kernels: set[tuple[str, str]] = set()
        self.calls: set[tuple[str, str, str]] = set()
        self.unaided: set[tuple[str, str, str]] = set()
        self.views: set[str] = set()
        self.broken: set[str | None] = set()
        self.broken_helpers: set[str] = set()
        for case, result in results:
            symptoms = {finding["symptom"] for finding in result.get("findings", ())}
            if result["outcome"] in (*RED, "waived") and symptoms & _FATAL:
                self.broken.add(case.op)
            if case.requirement == "CONTRACT-HELPER" and symptoms:
                self.broken_helpers.add(case.check)
            if case.cell is None or result["outcome"] in UNJUDGED or symptoms & EARLY:
                continue
            self.kernels.update(kernels_of(case, self.subject))
            if case.requirement in _WITNESSES:
                self.calls.add(_call(case.cell))
            if NO_FALLBACK in case.needs:
                self.unaided.add(_call(case.cell))
            if VIEWS in case.needs:
                self.views.add(case.cell.dtype)

    def objection(self, case: Listed, cause: str, lacks: str) -> str | None:
        """Why this cause cannot be true, if it cannot."""
        cell, subject = case.cell, self.subject
        if cause == "release":
            # Of a development build, only what the oldest release has is certain.
            development, _ = releases.rank(subject.paddle)
            certain = has_call(case, subject) and not (development and _since(case, subject))
            return f"Paddle {subject.paddle} has this call" if certain else None
        if cause == "cards" and cause in case.needs:
            return "the host has a second card" if subject.device.cards > 1 else None
        if cause == RANKS and cause in case.needs:
            return None
        if cause == FALLBACK and cause in case.needs and cell:
            lacking = subject.device.why_not(cell.form.kernel, cell.kernel_dtype)
            return None if lacking else f"the registry has {cell.form.kernel!r}"
        if cause == "views" and cause in case.needs:
            return "other cases had views" if case.dtype in self.views else None
        if cause == "broken" and cell and lacks in self._borrowed(case):
            return None if lacks in self.broken else f"no case of {lacks!r} shows it broken"
        aided = cell and (self._composite(cell) or TWIN in case.needs)
        if cause == "broken" and (aided or case.helpers):
            shown = f"helper-{lacks}" in self.broken_helpers
            return None if shown else f"the case of the helper {lacks!r} does not show it broken"
        if cause == "flag" and (gap := subject.gap_of(case)) and gap.flag == lacks:
            return None
        if cause == "graph-dtype" and case.dtype in HALF and _in_graph(case, lacks):
            return None
        if cause == "hazard" and subject.hazard_of(case) == lacks:
            return None
        if cause == "unproven" and cell and case.requirement == "DISPATCH-ENGINE":
            provable = not subject.why_unprovable(cell.form.kernel, cell.kernel_dtype)
            return "the model covers this kernel" if provable else None
        if cause == "kernel":
            return self._kernel(case, cell, lacks)
        if cause == "helper" and (cell or subject.rulebook.scenario_of(case)):
            return self._helper(case, cell, lacks)
        return "this case needs no such thing"

    def _kernel(self, case: Listed, cell: Cell | None, kernel: str) -> str | None:
        dtype = dict(kernels_of(case, self.subject)).get(kernel)
        if dtype is None:
            return f"this case does not need {kernel!r}"
        if cell and self.subject.owes(cell, kernel):
            return "this op and dtype is mandatory or claimed, so a missing kernel fails it"
        if (kernel, dtype) in self.kernels:
            return f"other cases were judged on {kernel!r}"
        if self.subject.device.why_not(kernel, dtype):
            return None
        return f"the registry has {kernel!r}, and no black list names it"

    def _helper(self, case: Listed, cell: Cell | None, helper: str) -> str | None:
        places = self._places(case, cell, helper)
        if not places:
            return f"this case does not need {helper!r}"
        if helper not in self.helpers:
            return f"the registry's entry for {helper!r} was not recorded"
        # An op that is written in Python may take a step in float32.
        dtypes = {cell.dtype, *[F32] * cell.wraps} if cell else {F32}
        if dtypes <= {dtype for place in places for dtype in self.helpers[helper][place]}:
            return f"the registry has {helper!r}"
        return None

    def _places(self, case: Listed, cell: Cell | None, helper: str) -> list[str]:
        """Where the case would look for this helper; nowhere, if it has no use for it."""
        # These do not list their helpers. Their random kernels are judged by other cases.
        if cell is None or (cell.op.thin and cell.wraps):
            return ["device"] if cell or kernels_of(case, self.subject) else []
        falls_back = helper not in STRIDED_HELPERS
        composite = self._composite(cell)
        own = helper == cell.form.kernel
        wraps = cell.wraps and not own
        if NO_FALLBACK in case.needs and wraps and _call(cell) not in self.unaided:
            return ["device"]
        # In a graph, an op may follow its helper onto the CPU.
        if _in_graph(case, helper):
            return ["device"]
        # Paddle runs an op on the CPU if its input has no elements.
        if case.check.endswith("zero-size") and falls_back and (composite or own):
            return ["cpu"]
        never_ran = _call(cell) not in self.calls and not self.subject.owes(cell, cell.form.kernel)
        if helper in case.helpers + self._borrowed(case) or (composite and never_ran):
            return ["device", "cpu"] if falls_back else ["device"]
        return []

    def _composite(self, cell: Cell) -> bool:
        return self.subject.rules["ops"][cell.op.name]["composite"]

    def _borrowed(self, case: Listed) -> list[str]:
        return [kernel for kernel, _ in self.subject.rulebook.borrowed_by(case)]


def _in_graph(case: Listed, helper: str) -> bool:
    """Whether the case builds a graph that has this helper."""
    own = case.cell.form.helpers if case.cell else ()
    return case.requirement.startswith("GRAPH") and helper in (*own, *case.helpers)


def kernels_of(case: Listed, subject: Subject) -> list[tuple[str, str]]:
    return subject.rulebook.kernels_of(case)


def has_call(case: Listed, subject: Subject) -> bool:
    """Whether the release that the build is judged as has it."""
    return all(map(subject.is_at_least, _since(case, subject)))


def _since(case: Listed, subject: Subject) -> list[str]:
    firsts = [first for api, first in subject.rules["apis"].items() if api in case.needs]
    if case.op and (first := subject.rules["ops"][case.op]["since"].get(case.set_name)):
        firsts.append(first)
    return firsts


def _call(cell: Cell) -> tuple[str, str, str]:
    return cell.op.name, cell.dtype, cell.form.kernel
