"""Gathers results in the controller, and keeps the report on disk up to date."""

import json
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any

import pytest

from conformance.files import InputError
from conformance.plugin.items import case_in
from conformance.report import page, text
from conformance.report.model import Report, Result, assemble, blank_result, is_green, write_report
from conformance.runner.heading import heading
from conformance.runner.plan import Plan

SAVE_SECONDS = 3
# A run with more results than this is saved less often, in proportion.
RESULTS_A_SAVE = 2500


class Recorder:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._heading = plan, heading(plan)
        self._results: dict[str, Result] = {case.id: blank_result(case) for case in plan.cases()}
        self._planned, self._collected = len(self._results), False
        self._whole, self._dry, self._error = True, False, ""
        self._started = time.monotonic()
        # The lock guards the results, the timer and the file. A timer stands for a save to come.
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def pytest_configure(self, config: pytest.Config) -> None:
        self._dry = config.option.collectonly or config.getoption("setuponly", False)
        self._heading["run"]["profile"] = config.getoption("rng_profile")
        if not self._dry:
            # From here on, an old green report cannot be taken for this run's.
            self._save()
        if self._error:
            raise pytest.UsageError(self._error)
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)

            def restore() -> None:
                signal.signal(signal.SIGTERM, before)

            config.add_cleanup(restore)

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
        if result is None:  # the pytest process itself died, or a hook raised
            result = blank_result(case) | {"outcome": "crashed", "detail": str(report.longrepr)}
        with self._lock:
            self._whole &= self._results[case.id]["outcome"] == "not-run"
            self._results[case.id] = result
            if self._timer is None:  # saved even if the next case hangs until a kill
                wait = SAVE_SECONDS * max(1, len(self._results) / RESULTS_A_SAVE)
                self._timer = threading.Timer(wait, self._save_if_due)
                self._timer.daemon = True
                self._timer.start()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._dry:
            self._save(page.publish)
        if not self._results and exitstatus in (0, pytest.ExitCode.NO_TESTS_COLLECTED):
            self._error = "the selection matches no case"
        if self._error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif not self._dry and exitstatus == 0 and not is_green(self._report):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        yield
        if not self._dry and self._results:
            terminalreporter.section("Paddle RNG conformance")
            for line in text.summary(self._report):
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
                self._heading["run"]["selection"]["filtered"] = len(self._results) < self._planned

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
