"""Makes a pytest item of each case, and hands it to the supervisor."""

import gc
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Generator
from typing import Any

import pytest

from conformance.backend.child import Child
from conformance.backend.sample import Progress
from conformance.catalog.case import Case
from conformance.plugin.guard import Guard
from conformance.report import text
from conformance.report.model import EXCUSED, RED, Result
from conformance.runner import matrix
from conformance.runner.plan import Plan, group
from conformance.runner.supervisor import Supervisor

_RESULT = pytest.StashKey[Result]()
PROGRESS_SECONDS = 10


def case_in(node_id: str) -> Case | None:
    """Node ids depend on how the suite is installed, but each holds its case's id."""
    return Case.parse(node_id.partition("[")[2].rpartition("]")[0])


def shown_folder(plan: Plan, config: pytest.Config) -> str:
    """The report's folder, as a command should name it."""
    folder = os.path.relpath(plan.report, config.invocation_params.dir)
    return str(plan.report) if folder.startswith("..") else folder


class Items:
    def __init__(self, plan: Plan, in_process: bool, started: Child | None = None) -> None:
        self.plan, self.in_process, self._started = plan, in_process, started
        self._by_function: dict[str, list[Case]] = defaultdict(list)
        self._last_progress = time.monotonic()
        self._guard = Guard()

    @pytest.hookimpl(tryfirst=True)  # a fork would lose the threads that other hooks start
    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config
        debug = self.in_process and config.option.usepdb
        self._supervisor = Supervisor(
            self.plan, self.in_process, debug, self._show_progress, self._started
        )
        config.add_cleanup(self._supervisor.close)
        if self.in_process:
            self._guard.start()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: Any) -> Any:
        if not getattr(obj, "__module__", "").startswith("conformance.cases."):
            return None
        if not self._by_function:
            for case in self.plan.cases():
                function = matrix.spec_of(case).function
                self._by_function[f"{function.__module__}.{function.__name__}"].append(case)
        return [
            CaseItem.from_parent(collector, name=f"{name}[{case.id}]", case=case, items=self)
            for case in self._by_function.get(f"{obj.__module__}.{name}", [])
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Cases of a group follow each other, and so do those of one sample."""
        devices = list(self.plan.targets)
        ours = [item for item in items if isinstance(item, CaseItem)]
        ours.sort(key=lambda i: (devices.index(i.case.device), group(i.case), i.case.params or ""))
        items[:] = [*ours, *(item for item in items if not isinstance(item, CaseItem))]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._supervisor.expect([item.case for item in session.items if isinstance(item, CaseItem)])
        gc.freeze()  # what is here lives to the end, so Python need not search it again and again

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        if call.when != "call" or _RESULT not in item.stash:
            return report
        result = item.stash[_RESULT]
        # As text: xdist dies of any value that it cannot serialise.
        report.rng_result = json.dumps(result)
        del item.stash[_RESULT]
        outcome, first_line = result["outcome"], result["detail"].partition("\n")[0]
        if outcome in RED:
            folder = shown_folder(self.plan, self._config)
            report.outcome, report.longrepr = "failed", text.failure(result, folder)
        elif outcome in EXCUSED:
            report.outcome, report.longrepr = "skipped", result["detail"]
            report.wasxfail = " ".join([outcome, *result.get("defects", ())]) + f": {first_line}"
        elif outcome != "passed":
            report.outcome, report.rng_not_run = "skipped", outcome == "not-run"
            report.longrepr = (str(item.path), item.location[1], f"{outcome}: {first_line}")
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        """A case that the host kept from being judged is neither a failure nor a harmless skip."""
        if getattr(report, "rng_not_run", False):
            return "not run", "N", "NOT RUN"
        return None

    def run(self, item: "CaseItem") -> None:
        with self._guard.running(item.case.id):
            item.stash[_RESULT] = self._supervisor.run(item.case)

    def _show_progress(self, case: Case, progress: Progress) -> None:
        done, total, seconds = progress.done, progress.total, progress.seconds
        waited = min(seconds, time.monotonic() - self._last_progress)
        if done == total or waited < PROGRESS_SECONDS:
            return
        self._last_progress = time.monotonic()
        line = (
            f"\n{case.op} {case.dtype} on {case.device}: {done / total:.0%} of the sample drawn, "
            f"about {seconds * (total - done) / done:.0f} s left"
        )
        capture = self._config.pluginmanager.getplugin("capturemanager")
        if capture:
            with capture.global_and_fixture_disabled():
                print(line, file=sys.stderr, flush=True)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, items: Items, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case, self._items = case, items

    def runtest(self) -> None:
        self._items.run(self)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return (
            self.path,
            matrix.spec_of(self.case).function.__code__.co_firstlineno - 1,
            self.case.id,
        )
