"""Clears a report's folder when a run begins, and keeps what it held. Light to import."""

import json
from pathlib import Path
from xml.etree import ElementTree

from conformance.files import InputError

DEFAULT = "reports/latest"
# Endings for the last complete results, and for the last that a run left halfway.
PREVIOUS, UNFINISHED = ".previous", ".unfinished"
# The failed test that JUnit holds for as long as a run is incomplete.
INCOMPLETE = "run_is_complete"


def report_file(path: Path) -> Path:
    return path / "report.json" if path.is_dir() else path


def set_aside(folder: Path) -> None:
    """Rename the report, its page and junit.xml, so that none passes for the coming run's."""
    ending = _ending_of_report(folder / "report.json")
    for name in ("report.html", "report.json"):
        _keep(folder / name, ending)
    set_junit_aside(folder / "junit.xml")


def set_junit_aside(path: Path) -> None:
    try:
        if not path.is_file():
            return
        names = [case.get("name") for case in ElementTree.parse(path).iter("testcase")]
        ending = (UNFINISHED if INCOMPLETE in names else PREVIOUS) * (names != [INCOMPLETE])
    except (OSError, ElementTree.ParseError):
        ending = UNFINISHED
    _keep(path, ending)


def _ending_of_report(path: Path) -> str:
    """No ending for a report without results, which must not displace one that has some."""
    try:
        report = json.loads(path.read_bytes())
        if report["verdict"]["complete"]:
            return PREVIOUS
        return UNFINISHED if set(report["counts"]) - {"not-run"} else ""
    except (OSError, ValueError, LookupError, TypeError, RecursionError, MemoryError):
        return UNFINISHED


def _keep(path: Path, ending: str) -> None:
    try:
        if ending:
            path.replace(path.with_name(path.name + ending))
        else:
            path.unlink()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InputError(f"cannot write to {path.parent}: {error.strerror}") from None
