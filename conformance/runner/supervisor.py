"""Runs cases in a kernel process, and turns its death into a result."""

import contextlib
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from conformance.backend import elsewhere
from conformance.backend.child import Child, Died, Raised
from conformance.backend.discovery import open_device
from conformance.backend.host import HostTrouble
from conformance.backend.kernels import Borrowing
from conformance.backend.program import Transcript
from conformance.backend.sample import Progress
from conformance.backend.script import Finding
from conformance.backend.trial import Job
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.target import Target
from conformance.checks.diagnosis import examine, is_worth_drawing
from conformance.report.model import Result, blank_result
from conformance.runner import matrix
from conformance.runner.execute import Evidence, execute, import_cases, plain_call, prepare
from conformance.runner.outcome import decide
from conformance.runner.plan import Plan, group

# Once a kernel has hung, its other cases get this share of the time limit.
SECOND_CHANCE = 1 / 6
# When the host has kept this many processes in a row from opening a device, it will go on doing so.
MOST_FAILED_STARTS = 3
SHORT_RUN = 500


class Supervisor:
    """One for each pytest process. `in_process`, for debuggers, runs cases in that process itself.

    A case that a known defect may crash or hang still gets a kernel process, unless it was
    selected by its id. `started` has imported Paddle already, and becomes the first kernel process.
    """

    def __init__(
        self,
        plan: Plan,
        in_process: bool = False,
        debug: bool = False,
        on_progress: Callable[[Case, Progress], None] = lambda case, progress: None,
        started: Child | None = None,
    ) -> None:
        self.plan, self.in_process, self.debug, self.on_progress = (
            plan,
            in_process,
            debug,
            on_progress,
        )
        self._child = started
        self._device: str | None = None
        # Devices, kernels and samples that are known to kill the process, and how.
        self._fatal: dict[tuple[object, ...], Finding] = {}
        self._hung: set[tuple[str, str]] = set()
        # For each device, the kernels and dtypes that no case of another op may use.
        self._broken: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._failed_starts: dict[str, list[HostTrouble]] = defaultdict(list)
        # With `in_process`: for each kind of device, the case that left it broken.
        self._lost: dict[str, Case] = {}
        # The cases to come for which a second process is started early.
        self._need_second: set[Case] = set()
        if started and started.usable and not in_process:
            started.tell(import_cases)  # while pytest collects

    def expect(self, cases: list[Case]) -> None:
        """In a short run, starting a second process would take a good part of the time."""
        short = len(cases) <= SHORT_RUN and self.plan.tier == "quick" and not self.in_process
        if short and self._child and self._child.usable:
            self._need_second = {case for case in cases if group(case).endswith("/process")}

    def run(self, case: Case) -> Result:
        spec, started = matrix.spec_of(case), time.perf_counter()
        result = blank_result(case)
        try:
            evidence = self._gather(case, spec.function, spec.arguments)
        except HostTrouble as trouble:
            notes = [str(trouble), *filter(None, [trouble.detail])]
            evidence = Evidence(skipped="not-run", notes=notes, extra={"host": str(trouble)})
        self._need_second.discard(case)
        findings = [finding.record() for finding in evidence.findings]
        if evidence.skipped:
            result |= {"outcome": evidence.skipped, "detail": "\n".join(evidence.notes)}
        else:
            decision = decide(self.plan.targets[case.device], case, findings, self.plan.strict)
            ordered = evidence.findings[decision.lead :] + evidence.findings[: decision.lead]
            lines = [*(finding.message for finding in ordered), *decision.notes, *evidence.notes]
            result |= {"outcome": decision.outcome, "detail": "\n".join(lines), **decision.extra}
            if decision.outcome in ("failed", "waived") and not decision.extra.get("defects"):
                result |= self._diagnosis(case, evidence)
            if decision.absent:
                result["absent"] = decision.absent
            if ordered:
                result |= {"repro": ordered[0].repro, "findings": findings}
            if ordered and ordered[0].picture:
                result["picture"] = ordered[0].picture
        return result | evidence.extra | {"seconds": round(time.perf_counter() - started, 4)}

    def gather(self, case: Case, function: Callable[..., None], *arguments: Any) -> Evidence:
        """Run a function as the body of a case. Raises HostTrouble, which is an InputError."""
        try:
            return self._gather(case, function, arguments)
        except HostTrouble as trouble:
            raise HostTrouble(f"{case.id} could not be run: {trouble}", trouble.detail) from None

    def _diagnosis(self, case: Case, evidence: Evidence) -> dict[str, Any]:
        """A job of its own, so that a kernel that dies in it changes no outcome."""
        if not is_worth_drawing(case, evidence.findings):
            return {}
        job, found = self._job(case, examine, (evidence.findings, evidence.sampled)), None
        with contextlib.suppress(HostTrouble):
            kernel = (case.device, "examined")
            found = self._attempt_here(job) if self.in_process else self._attempt(job, kernel)
        named = isinstance(found, Evidence) and found.extra.get("diagnosis")
        return {"diagnosis": named} if named else {}

    def _job(self, case: Case, function: Callable[..., None], arguments: tuple[Any, ...]) -> Job:
        plan, pin = self.plan, matrix.pin_of(case)
        target = plan.targets[case.device]
        job = Job(case, function, arguments, target, plan.seed, plan.tier, pin, alpha=plan.alpha)
        return replace(job, named=bool(plan.ids))

    def _gather(
        self, case: Case, function: Callable[..., None], arguments: tuple[Any, ...]
    ) -> Evidence:
        plan, cell, job = self.plan, case.cell, self._job(case, function, arguments)
        target = job.target
        deadly = (defect.ends_process(target, case) for defect in DEFECTS.values())
        if self.in_process and (plan.ids or not any(deadly)):
            return self._attempt_here(job)
        kernel = (case.device, cell.form.kernel if cell else "")
        always = (*kernel, cell and cell.kernel_dtype)
        sample = ("sample", *case[2:]) if matrix.spec_of(case).uses_sample else None
        for key in ((case.device,), always, sample):
            if key in self._fatal:
                return Evidence([self._fatal[key]], notes=["not tried again after an earlier case"])
        outcome = self._attempt(job, kernel)
        if isinstance(outcome, Evidence):
            return outcome
        if cell and (case.device,) not in self._fatal:
            plain = None
            with contextlib.suppress(HostTrouble):  # the case has its answer all the same
                plain = self._attempt(replace(job, function=plain_call, arguments=()), kernel)
            if isinstance(plain, Finding):
                plain.figures["always"] = 1
                outcome = self._fatal[always] = plain
                self._broken[case.device].add((cell.form.kernel, cell.kernel_dtype))
        if sample:
            self._fatal[sample] = outcome
        return Evidence([outcome])

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = self._device = None
        elsewhere.dismiss()

    def _attempt_here(self, job: Job) -> Evidence:
        device, stuck = job.target.device, "and with -n 0 no process can be replaced"
        if culprit := self._lost.get(device.kind):
            raise HostTrouble(f"the device stopped working in {culprit.id}, {stuck}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # as in a kernel process
            open_device(device)
            evidence = execute(job, self.debug)
        if evidence.doubtful:
            raise HostTrouble(f"an earlier case may have left the device broken, {stuck}")
        if evidence.trapped:
            self._lost[device.kind] = job.case
        return evidence

    def _open(self, target: Target) -> Child:
        name = target.device.name
        if self._child and self._child.usable and self._device == name:
            return self._child
        if self._device or not (self._child and self._child.usable):
            self.close()  # a process holds one card's context at most
        if len(self._failed_starts[name]) >= MOST_FAILED_STARTS:
            raise self._failed_starts[name][-1].with_traceback(None)
        try:
            self._child = self._child or Child()
            self._child.call(open_device, target.device)
            self._child.call(prepare, target)
            if self._need_second:
                self._child.tell(elsewhere.start_early)
        except HostTrouble as trouble:
            self._failed_starts[name].append(trouble)
            raise
        self._device, self._failed_starts[name] = name, []
        return self._child

    def _attempt(self, job: Job, kernel: tuple[str, str]) -> Evidence | Finding:
        device = job.target.device
        transcript = Transcript(job.case.id, device)
        patience = self.plan.patience * (SECOND_CHANCE if kernel in self._hung else 1)
        job, borrowed = replace(job, broken=frozenset(self._broken[device.name])), None

        def listen(news: Transcript | Progress | Borrowing) -> None:
            nonlocal transcript, borrowed
            if isinstance(news, Progress):
                self.on_progress(job.case, news)
            elif isinstance(news, Borrowing):
                borrowed = news.kernel
            else:
                transcript = news

        try:
            child = self._open(job.target)
            evidence = child.call(execute, job, patience=max(patience, 1), listen=listen)
            if not (evidence.trapped or evidence.doubtful):
                return evidence
            self.close()
            if evidence.doubtful:
                return self._attempt(job, kernel)
            if not borrowed:
                return evidence.findings[0]
            died = Died(False, "trapped", "")
        except HostTrouble:
            self.close()  # a new process has more room
            raise
        except (Died, Raised) as error:
            died = (
                error if isinstance(error, Died) else Died(False, str(error).splitlines()[-1], "")
            )
            opened = self._device is not None
            self.close()
        if borrowed:
            dtypes = DTYPES if died.hung else [borrowed[1]]  # a time-out is too dear to repeat
            self._broken[device.name] |= {(borrowed[0], dtype) for dtype in dtypes}
            return self._attempt(job, kernel)
        quick = "processor time" in str(died)
        if died.hung and not quick:
            self._hung.add(kernel)
        message = (
            f"{died}{'' if opened else f' while opening {device.name}'}\n{died.output}".strip()
        )
        repro = transcript.survival_program(10 if quick else self.plan.patience)
        finding = Finding("timed-out" if died.hung else "crashed", message, repro)
        if not opened:
            finding.figures["always"] = 1
            self._fatal[(device.name,)] = finding
        return finding
