"""Join the reports of shards and devices into one.

Exits 1 if the merged report has a failure or lacks a shard.
"""

import argparse
import contextlib
from pathlib import Path

from conformance.report import page, text
from conformance.report.folder import report_file, set_aside
from conformance.report.merging import merge
from conformance.report.model import is_green
from conformance.report.store import read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", metavar="DIR", type=Path, nargs="+", help="a report's folder or file")
    add("--out", metavar="DIR", type=Path, required=True, help="the merged report's folder")


def begin(args: argparse.Namespace) -> None:
    if all(report_file(path).resolve().parent != args.out.resolve() for path in args.reports):
        set_aside(args.out)


def run(args: argparse.Namespace) -> int:
    try:
        report = merge([(str(path), read_report(path)) for path in args.reports])
    except BaseException:
        set_aside(args.out)  # also where it holds one of the reports
        raise
    page.publish(args.out, report)
    with contextlib.suppress(BrokenPipeError):
        print(*text.summary(report, str(args.out)), sep="\n")
        print(f"report: {args.out / 'report.json'}\npage: {args.out / 'report.html'}")
    return int(not is_green(report))
