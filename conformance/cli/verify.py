"""Check a bundle from `certify`. Needs no Paddle.

Exit 0: intact and certified. 1: rejected, or a valid record of a failed run. 2: not a bundle.
"""

import argparse
from pathlib import Path

from conformance.certification.summary import announce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="DIR", help="the bundle's folder")


def run(args: argparse.Namespace) -> int:
    return announce(args.bundle)
