"""Keeps JUnit red from the start of a run until the run is complete. Light to import."""

import os
from collections.abc import Callable
from pathlib import Path

import pytest

from conformance.files import write_text
from conformance.report.folder import INCOMPLETE, set_junit_aside

_UNFINISHED = f"""\
<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="1" time="0">
<testcase classname="conformance" name="{INCOMPLETE}" time="0">
<failure message="The run is incomplete: it could not start, was killed, or is still going."/>
</testcase></testsuite></testsuites>
"""


def begin_junit(argument: str) -> None:
    """pytest writes the file at the very end, if it gets there."""
    path = Path(os.path.expanduser(os.path.expandvars(argument)))  # noqa: PTH111 (as pytest does)
    is_stream = path.parent == Path("/dev") or (path.exists() and not path.is_file())
    if not is_stream:
        set_junit_aside(path.resolve())
        write_text(path.resolve(), _UNFINISHED)


class Junit:
    def __init__(self, why_incomplete: Callable[[], list[str]]) -> None:
        self._why_incomplete = why_incomplete

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Tells pytest's JUnit writer, and no other plug-in, of one more failed test."""
        from _pytest.junitxml import xml_key

        writer = session.config.stash.get(xml_key, None)
        if writer and (reasons := self._why_incomplete()):
            failure = pytest.TestReport(
                nodeid=f"conformance::{INCOMPLETE}",
                location=("conformance", None, INCOMPLETE),
                keywords={},
                outcome="failed",
                longrepr=" ".join(["The run is incomplete.", *reasons]),
                when="call",
            )
            writer.pytest_runtest_logreport(failure)
