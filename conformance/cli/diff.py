"""Say what changed between two reports.

Exits 1 only for a regression: a new failure, a changed stream, a vanished case, or a known defect
that came back. Exits 2 if there is none but the new run is incomplete.
"""

import argparse
import contextlib
from pathlib import Path

from conformance.files import write_text
from conformance.report import news, page
from conformance.report.compare import compare
from conformance.report.store import read_report

FORMATS = {"text": news.as_text, "markdown": news.as_markdown}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", type=Path, help="the earlier report's folder or file")
    add("new", metavar="NEW", type=Path, help="the later one's")
    add("--format", choices=FORMATS, type=str.lower, default="text")
    add(
        "--markdown", dest="format", action="store_const", const="markdown", help="for CI summaries"
    )
    add("--all", action="store_true", help="list every case, not one of each group")
    add("--html", metavar="FILE", type=Path, help="also write NEW's page, with the changes first")


def run(args: argparse.Namespace) -> int:
    changes = compare(read_report(args.old), read_report(args.new))
    if args.html:
        write_text(args.html, page.render(changes.new, changes))
    with contextlib.suppress(BrokenPipeError):
        print(FORMATS[args.format](changes, args.all))
    return 2 if changes.inconclusive else int(changes.regressed)
