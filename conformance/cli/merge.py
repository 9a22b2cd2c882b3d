"""Join the reports of shards and devices into one.

Exits 1 if the merged report has a failure or lacks a shard.
"""

import argparse
from pathlib import Path

from conformance.report import page, text
from conformance.report.merging import merge
from conformance.report.model import is_green
from conformance.report.store import read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", metavar="DIR", type=Path, nargs="+", help="a report's folder or file")
    add("--out", metavar="DIR", type=Path, required=True, help="the merged report's folder")


def run(args: argparse.Namespace) -> int:
    report = merge([(str(path), read_report(path)) for path in args.reports])
    page.publish(args.out, report)
    print(*text.summary(report), sep="\n")
    print(f"report: {args.out / 'report.json'}\npage: {args.out / 'report.html'}")
    return int(not is_green(report))
