"""python -m conformance. Exit 0 is good, 1 a negative answer, and 2 bad input or no answer.

Each public module here is a command: its docstring is the help, and it has `add_arguments(parser)`
and `run(args)`. One that writes a report also has `begin(args)`, which sets the old one aside.
"""

import argparse
import contextlib
import importlib
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence

from conformance import __version__
from conformance.files import InputError
from conformance.runner.options import refuse_windows
from conformance.runner.signals import stopping_gently

_START_PADDLE = ("certify", "doctor", "golden", "init-profile")


def main(arguments: Sequence[str] | None = None) -> int:
    """Never gives 1 for trouble of its own, which Python would, since 1 is an answer."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status, message = 2, ""
    try:
        # A reader such as `head` may have seen enough. That changes no answer.
        with stopping_gently(), contextlib.suppress(BrokenPipeError):
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
            print(end="", flush=True)
    except InputError as error:
        message = f"error: {error}\n"
    except OSError as error:
        message = f"error: {error.filename or 'cannot write the output'}: {error.strerror}\n"
    except MemoryError:
        message = "error: out of memory\n"
    except KeyboardInterrupt:
        message = "interrupted\n"
    except Exception:
        message = traceback.format_exc()
    for stream, text in ((sys.stdout, ""), (sys.stderr, message)):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, and complain
            with contextlib.suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 2 if message else status


def _run(words: list[str]) -> int:
    if words and words[0] in _START_PADDLE:
        refuse_windows()
    parser = argparse.ArgumentParser(
        prog="python -m conformance",
        description="Tools around the suite. To run the suite: pytest --pyargs conformance -n auto",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    names = [m.name.replace("_", "-") for m in pkgutil.iter_modules(__path__) if m.name[0] != "_"]
    # The other commands' imports would cost time and memory.
    for name in [name for name in names if [name] == words[:1]] or names:
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
        text = module.__doc__ or ""
        command = commands.add_parser(name, help=text.partition("\n")[0], description=text)
        module.add_arguments(command)
        command.set_defaults(command=module)
    args, unknown = parser.parse_known_args(words)
    if hasattr(args.command, "begin"):
        args.command.begin(args)
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return int(args.command.run(args))
