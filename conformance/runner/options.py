"""The --rng-* options, shared by pytest and the command line. Light to import."""

import sys
from collections.abc import Callable
from typing import Any

from conformance.files import InputError

OPTIONS: dict[str, dict[str, Any]] = {
    "device": {
        "action": "append",
        "metavar": "D",
        "help": "cpu, gpu, gpu:1, xpu:0, a plug-in's name, or all (default: the CPU and the first "
        "card of each kind)",
    },
    "op": {"action": "append", "metavar": "O", "help": "a kernel's name, or its public API's"},
    "dtype": {"action": "append", "metavar": "T", "help": "float32, fp16, bf16, complex, ..."},
    "tier": {
        "metavar": "TIER",
        "help": "quick (2^20 draws a sample, default), full (2^24), deep (2^30)",
    },
    "seed": {"metavar": "N", "help": "base seed of the statistical cases (default: fixed)"},
    "profile": {"metavar": "F", "help": "a backend's TOML profile"},
    "report": {"metavar": "DIR", "help": "output folder (default: reports/latest)"},
    "shard": {"metavar": "I/N", "help": "run the I-th of N disjoint parts, from 1"},
    "strict": {"action": "store_true", "help": "known defects and advisories fail"},
    "case": {"action": "append", "metavar": "ID", "help": "run only the case with this id"},
    "timeout": {
        "metavar": "SECONDS",
        "help": "how long one step of a case may take (default: 30, 120 or 900, by tier)",
    },
}


def add_options(add: Callable[..., Any], *names: str) -> None:
    """Declare the named options, or all, through argparse's add_argument or pytest's addoption."""
    for name in names or OPTIONS:
        add(f"--rng-{name}", **OPTIONS[name])


def as_arguments(options: Any) -> list[str]:
    """The options that are set in a namespace, as a command line."""
    arguments = []
    for name in OPTIONS:
        value = getattr(options, f"rng_{name}", None)
        if value is True:
            arguments.append(f"--rng-{name}")
        elif value not in (None, False):
            arguments += [
                f"--rng-{name}={v}" for v in (value if isinstance(value, list) else [value])
            ]
    return arguments


def refuse_windows() -> None:
    if sys.platform == "win32":
        raise InputError("the suite cannot run kernels on Windows: use Linux, or WSL 2")
