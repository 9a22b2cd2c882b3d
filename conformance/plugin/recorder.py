"""Gathers results in the controller, and keeps the report on disk up to date."""

import json
import signal
import threading
import time
from collections.abc import Generator, Iterable
from typing import Any

import pytest

from conformance.files import InputError
from conformance.plugin.items import case_in
from conformance.report import text
from conformance.report.model import Result, assemble, blank_result, is_green, write_report
from conformance.runner.heading import heading
from conformance.runner.plan import Plan

SAVE_SECONDS = 3


class Recorder:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._heading = plan, heading(plan)
        self._results: dict[str, Result] = {case.id: blank_result(case) for case in plan.cases()}
        self._planned, self._collected = len(self._results), False
        self._whole, self._dry, self._error = True, False, ""
        self._started = self._saved = time.monotonic()
        self._lock, self._timer = threading.Lock(), threading.Timer(0, print)

    def pytest_configure(self, config: pytest.Config) -> None:
        self._dry = config.option.collectonly or config.getoption("setuponly", False)
        if not self._dry:
            # From here on, an old green report cannot be taken for this run's.
            self._save()
        if self._error:
            raise pytest.UsageError(self._error)
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            config.add_cleanup(lambda: signal.signal(signal.SIGTERM, before) and None)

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
        if not self._timer.is_alive():  # saved even if the next case hangs until a kill
            self._timer = threading.Timer(SAVE_SECONDS, self._save)
            self._timer.daemon = True
            self._timer.start()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self._timer.cancel()
        if not self._results and exitstatus in (0, pytest.ExitCode.NO_TESTS_COLLECTED):
            self._error = "the selection matches no case"
        if not self._dry:
            self._save(final=True)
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

    def _save(self, final: bool = False) -> None:
        with self._lock:
            self._heading["run"]["seconds"] = round(time.monotonic() - self._started, 1)
            self._report = assemble(self._heading, self._results.values(), self._whole)
            try:
                write_report(self.plan.report, self._report)
            except InputError as error:
                self._error = str(error)
