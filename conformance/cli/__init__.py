"""python -m conformance. Exit 0 is good, 1 a negative answer, and 2 bad input.

Each public module here is a command: its docstring is the help, and it has `add_arguments(parser)`
and `run(args)`.
"""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

from conformance import __version__
from conformance.files import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m conformance",
        description="Tools around the suite. To run the suite: pytest --pyargs conformance -n auto",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in (m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_")):
        module = importlib.import_module(f"{__name__}.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(
            name.replace("_", "-"), help=text.partition("\n")[0], description=text
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
    return 2
