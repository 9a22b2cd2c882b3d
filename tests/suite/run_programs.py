"""Prints the exit status of each program in a JSON table. Each runs in a fork, to import Paddle once."""

import json
import os
import re
import sys
from pathlib import Path

import paddle  # noqa: F401


def status_of(program):
    if not (child := os.fork()):
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            exec(program, {"__name__": "__main__"})
        except SystemExit as end:
            os._exit(end.code if isinstance(end.code, int) else int(end.code is not None))
        except Exception:
            os._exit(2)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


programs, statuses, guarded = json.loads(Path(sys.argv[1]).read_text()), {}, {}
for name, program in programs.items():
    if "PROGRAM = " not in program:
        statuses[name] = status_of(program)
        continue
    # These start a new Python, and some wait for a hang: one stands for those that differ in dtype.
    requirement, check, op, _, params, _ = name.split("/")
    key = (requirement, check, op, re.sub(r"^pinned-\w+\.", "", params))
    statuses[name] = guarded[key] = guarded[key] if key in guarded else status_of(program)
print(json.dumps(statuses))
