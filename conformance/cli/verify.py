"""Check a bundle from `certify`. Needs no Paddle.

Exit 0: intact and certified. 1: rejected, a valid record of a failed run, or short of what is
required. 2: not a bundle.
"""

import argparse
from pathlib import Path

from conformance.certification.summary import announce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="DIR", help="the bundle's folder")
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="NEED",
        help="a level, op or op:dtype that must be certified with no waived MUST; it repeats",
    )


def run(args: argparse.Namespace) -> int:
    return announce(args.bundle, args.require)
