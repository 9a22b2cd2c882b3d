"""Runs the suite under pytest, for commands that are a run with fixed options."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from conformance.backend.child import die_with_parent

PACKAGE = Path(__file__).resolve().parent.parent


def launch(arguments: list[str], area: str | None = None) -> int:
    """pytest's exit status. No ini file, variable or other plug-in can change what is selected."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [
        *(sys.executable, "-m", "pytest", "-c", os.devnull, "--noconftest", f"--rootdir={PACKAGE}"),
        *("-p", "xdist.plugin", "-p", "conformance.plugin", "-p", "no:cacheprovider"),
        str(PACKAGE / "cases" / (f"test_{area}.py" if area else "")),
        *arguments,
    ]
    tie = partial(die_with_parent, os.getpid())
    with subprocess.Popen(command, env=environment, preexec_fn=tie) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()  # which has it write its partial report
            process.wait()
            raise
