"""Gathers results in the controller, and keeps the report on disk up to date."""

import json
import threading
import time
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any

import pytest

from conformance.files import InputError
from conformance.plugin import runs_nothing
from conformance.plugin.items import case_in, shown_folder
from conformance.report import page, text
from conformance.report.model import (
    RED,
    Report,
    Result,
    assemble,
    blank_result,
    is_green,
    write_report,
)
from conformance.runner.heading import heading
from conformance.runner.plan import Plan

# A result is on disk within 3 s. The rest of that time is for writing.
SAVE_SECONDS = 2.5


class Recorder:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._heading = plan, heading(plan)
        self._results: dict[str, Result] = {case.id: blank_result(case) for case in plan.cases()}
        self._planned, self._collected = len(self._results), False
        self._whole, self._dry, self._error = True, False, ""
        self._lost_worker = False
        self._started = time.monotonic()
        # The lock guards the results, the timer and the file. A timer stands for a save to come.
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def pytest_configure(self, config: pytest.Config) -> None:
        self._dry = runs_nothing(config)
        self._heading["run"]["profile"] = config.getoption("rng_profile")
        if not self._dry:
            self._save()
        if self._error:
            raise pytest.UsageError(self._error)

    def pytest_report_header(self) -> list[str]:
        plan, facts = self.plan, self.plan.machine.facts
        devices = [
            f"{n} ({t.device.card})" if t.device.card else n for n, t in plan.targets.items()
        ]
        shard = f", shard {plan.shard[0]}/{plan.shard[1]}" if plan.shard else ""
        return [
            f"Paddle {facts['paddle']} ({facts['commit'][:10]}), {facts['platform']}",
            f"devices: {', '.join(devices)}; tier {plan.tier}, seed {plan.seed}{shard}",
            *self._heading["run"]["notes"],
        ]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._select(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._select(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        case, result = case_in(report.nodeid), json.loads(getattr(report, "rng_result", "null"))
        if case is None or case.id not in self._results or not (result or report.failed):
            return
        with self._lock:
            earlier = self._results[case.id]
            if result:
                self._whole &= earlier["outcome"] == "not-run"
            elif earlier["outcome"] in RED:
                return
            self._results[case.id] = result or blank_result(case) | _trouble(report)
            if self._timer is None:  # saved even if the next case hangs until a kill
                self._timer = threading.Timer(SAVE_SECONDS, self._save_if_due)
                self._timer.daemon = True
                self._timer.start()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self._lost_worker |= bool(error)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """If this ends by itself and cases are left, xdist has stopped replacing dead workers."""
        done = yield
        if self._lost_worker:
            why = "too many pytest workers died"
            with self._lock:
                for result in self._results.values():
                    if result["outcome"] == "not-run" and "host" not in result:
                        result |= {"host": why, "detail": why}
        return done

    def pytest_keyboard_interrupt(self) -> None:
        """Workers take a while to stop, and a kill may follow."""
        if not self._dry:
            self._save()

    def why_incomplete(self) -> list[str]:
        """Empty if the run is complete."""
        with self._lock:
            report = assemble(self._heading, self._results.values(), self._whole)
        if report["verdict"]["complete"]:
            return []
        return text.gaps(report) or ["No case was selected, or one ran twice."]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._dry:
            self._save(page.publish)
        quiet = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if not self._results and quiet:
            self._error = "the selection matches no case"
        if self._error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif not self._dry and quiet and not is_green(self._report):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        # The diagnoses stand for pytest's own account of each failure, unless that is asked for.
        failed = terminalreporter.stats.get("failed", [])
        every = list(failed)
        if terminalreporter.verbosity <= 0 and not self.plan.ids:
            failed[:] = [report for report in every if not hasattr(report, "rng_result")]
        yield
        failed[:] = every
        if not self._dry and self._results:
            terminalreporter.section("Paddle RNG conformance")
            folder = shown_folder(self.plan, terminalreporter.config)
            for line in text.summary(self._report, folder):
                terminalreporter.write_line(line)
            terminalreporter.write_line(f"report: {self.plan.report / 'report.json'}")
            terminalreporter.write_line(f"page: {self.plan.report / 'report.html'}")
        if self._error:
            terminalreporter.write_line(f"ERROR: {self._error}", red=True)

    def _select(self, node_ids: Iterable[str]) -> None:
        """Keep the cases that pytest's own filters left."""
        if not self._collected:
            self._collected = True
            chosen = {case.id for case in map(case_in, node_ids) if case}
            with self._lock:
                self._results = {name: r for name, r in self._results.items() if name in chosen}
                if len(self._results) < self._planned:
                    self._heading["run"]["selection"] |= {
                        "filtered": True,
                        "planned": self._planned,
                    }

    def _save_if_due(self) -> None:
        """A timer that fired during the last save must not undo it."""
        with self._lock:
            if self._timer is threading.current_thread():
                self._save()

    def _save(self, write: Callable[[Path, Report], None] = write_report) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer, self._error = None, ""
            self._heading["run"]["seconds"] = round(time.monotonic() - self._started, 1)
            self._report = assemble(self._heading, self._results.values(), self._whole)
            try:
                write(self.plan.report, self._report)
            except InputError as error:
                self._error = str(error)


def _trouble(report: pytest.TestReport) -> Result:
    """A failure with no result is not the kernel's, since kernels run in processes of their own."""
    crash = getattr(report.longrepr, "reprcrash", None)
    cause = str(crash.message if crash else report.longrepr).strip().partition("\n")[0]
    died = report.when not in ("setup", "call", "teardown")
    why = "a pytest worker died" if died else f"pytest or a plug-in of it raised {cause}"
    return {"host": why, "detail": f"{why}\n{report.longrepr}"}
