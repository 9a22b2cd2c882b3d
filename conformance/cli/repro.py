"""Print the standalone program that reproduces a case of a report.

Only the program goes to standard output. Exits 1 if the case has none, as when it passed.
"""

import argparse
import difflib
import sys
from pathlib import Path

from conformance.files import InputError
from conformance.report import folder, text
from conformance.report.store import read_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="requirement/check/op/dtype/parameters/device")
    parser.add_argument(
        "--rng-report",
        metavar="DIR",
        type=Path,
        default=Path(folder.DEFAULT),
        help="the report's folder or file (default: reports/latest)",
    )


def run(args: argparse.Namespace) -> int:
    report, name = read_report(args.rng_report), args.id.strip()
    results = {result["id"]: result for result in report["results"]}
    if name not in results:
        kin = [other for other in results if other.partition("/")[0] == name.partition("/")[0]]
        nearest = difflib.get_close_matches(name, kin or results, n=1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(f"{args.rng_report} has no case {name!r}{hint}")
    program, outcome = results[name]["repro"], results[name]["outcome"]
    if program:
        print(program.rstrip("\n"), flush=True)
    else:
        print(f"# This case has no program: its outcome is {outcome}.", file=sys.stderr)
    print(f"# To run it again in the suite:\n# {text.rerun(report, name)}", file=sys.stderr)
    return int(not program)
