"""Runs cases in a kernel process, and turns its death into a result."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from conformance.backend import elsewhere
from conformance.backend.child import Child, Died
from conformance.backend.discovery import open_device
from conformance.backend.kernels import Borrowing
from conformance.backend.program import Transcript
from conformance.backend.sample import Progress
from conformance.backend.script import Finding
from conformance.backend.trial import Job
from conformance.catalog.case import Case
from conformance.catalog.dtypes import DTYPES
from conformance.report.model import Result, blank_result
from conformance.runner import matrix
from conformance.runner.execute import Evidence, execute, plain_call, prepare
from conformance.runner.outcome import decide
from conformance.runner.plan import Plan

# Once a kernel has hung, its other cases get this share of the time limit.
SECOND_CHANCE = 1 / 6


class Supervisor:
    """One for each pytest process. With `in_process`, for debuggers, there is no kernel process."""

    def __init__(
        self,
        plan: Plan,
        in_process: bool = False,
        debug: bool = False,
        on_progress: Callable[[Case, Progress], None] = lambda case, progress: None,
    ) -> None:
        self.plan, self.in_process, self.debug, self.on_progress = (
            plan,
            in_process,
            debug,
            on_progress,
        )
        self._child: Child | None = None
        self._device: str | None = None
        # Devices, kernels and samples that are known to kill the process, and how.
        self._fatal: dict[tuple[object, ...], Finding] = {}
        self._hung: set[tuple[str, str]] = set()
        # For each device, the kernels and dtypes that no case of another op may use.
        self._broken: dict[str, set[tuple[str, str]]] = defaultdict(set)

    def run(self, case: Case) -> Result:
        spec, started = matrix.spec_of(case), time.perf_counter()
        evidence = self.gather(case, spec.function, *spec.arguments)
        result = blank_result(case)
        findings = [finding.record() for finding in evidence.findings]
        if evidence.skipped:
            result |= {"outcome": evidence.skipped, "detail": "\n".join(evidence.notes)}
        else:
            decision = decide(self.plan.targets[case.device], case, findings, self.plan.strict)
            ordered = evidence.findings[decision.lead :] + evidence.findings[: decision.lead]
            lines = [*(finding.message for finding in ordered), *decision.notes, *evidence.notes]
            result |= {"outcome": decision.outcome, "detail": "\n".join(lines), **decision.extra}
            if decision.absent:
                result["absent"] = decision.absent
            if ordered:
                result |= {"repro": ordered[0].repro, "findings": findings}
            if ordered and ordered[0].picture:
                result["picture"] = ordered[0].picture
        return result | evidence.extra | {"seconds": round(time.perf_counter() - started, 4)}

    def gather(self, case: Case, function: Callable[..., None], *arguments: Any) -> Evidence:
        """Run a function as the body of a case."""
        plan, cell = self.plan, case.cell
        target = plan.targets[case.device]
        job = Job(case, function, arguments, target, plan.seed, plan.tier, matrix.pin_of(case))
        if self.in_process:
            open_device(target.device)
            return execute(job, self.debug)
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
            if self._child is None or self._device != device.name:
                self.close()  # a process holds one card's context at most
                self._child = Child()
                self._child.call(open_device, device)
                self._child.call(prepare, job.target)
                self._device = device.name
            return self._child.call(execute, job, patience=max(patience, 1), listen=listen)
        except (Died, RuntimeError) as error:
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
