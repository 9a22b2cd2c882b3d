"""Prints the exit status of each program in a JSON table. Each runs in a fork, to import Paddle once."""

import json
import os
import subprocess
import sys
from pathlib import Path

import paddle  # noqa: F401


def status_of(program):
    if not (child := os.fork()):
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        sys.excepthook = lambda *_: os._exit(2)
        try:
            exec(program, {"__name__": "__main__"})
        except SystemExit as end:
            os._exit(end.code if isinstance(end.code, int) else int(end.code is not None))
        except Exception:
            # The child of a guarded program puts Python's own hook back.
            os._exit(1 if sys.excepthook is sys.__excepthook__ else 2)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def run_in_a_fork(command, run=subprocess.run, **options):
    """For the child of a guarded program. tests/zoo runs such programs with a real one."""
    if command[:2] == [sys.executable, "-c"] and not options:
        return subprocess.CompletedProcess(command, status_of(command[2]))
    return run(command, **options)


subprocess.run = run_in_a_fork
programs = json.loads(Path(sys.argv[1]).read_text())
print(json.dumps({name: status_of(program) for name, program in programs.items()}))
