"""Runs a step of a case in several processes at once, as the ranks of one distributed job."""

import contextlib
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from conformance.backend.child import START_UP, Child, Died, Raised, beat
from conformance.backend.elsewhere import ending, job_program, run_job, trapped
from conformance.backend.host import HostTrouble
from conformance.backend.program import literal
from conformance.backend.script import Traced
from conformance.backend.trial import Trial

# Seconds that the other ranks get to fail too, once one has. The first to fail may be a victim.
_GRACE = 1
# Seconds for the ranks to be started and ended, beyond their own time limit.
_MARGIN = 30


def in_ranks(
    trial: Trial,
    count: int,
    function: Callable[..., Any],
    given: Any,
    *arguments: Any,
    seconds: float = START_UP,
) -> Traced:
    """function(rank, count, given, *arguments) in `count` new processes; the results, by rank.

    All use the case's device. `paddle.distributed.init_parallel_env()` joins them over gloo, and
    makes the CPU the current device: set the case's again after it. `given` may be a traced value.
    """
    program = job_program(trial, function, ("rank", "count", "given"), arguments)
    step = trial.note(in_new_ranks, Traced(trial, literal(program), None), count, given, seconds)
    beat(trial.transcript, seconds=seconds + _MARGIN)
    value = given.value if isinstance(given, Traced) else given
    with contextlib.ExitStack() as stack:
        ranks = [stack.enter_context(contextlib.closing(Child(e))) for e in environments(count)]
        pool = stack.enter_context(ThreadPoolExecutor(count))
        for child in ranks:
            stack.callback(child.kill)
        calls = [
            pool.submit(child.call, run_job, program, rank, count, value, patience=seconds)
            for rank, child in enumerate(ranks)
        ]
        wait(calls, return_when=FIRST_EXCEPTION)
        wait(calls, _GRACE)
        errors = {rank: e for rank, c in enumerate(calls) if c.done() and (e := c.exception())}
    if errors:
        rank = max(errors, key=lambda rank: _gravity(errors[rank]))
        raise ending(trial, errors[rank], f"rank {rank} of {count}", seconds + _MARGIN)
    return Traced(trial, step.name, [call.result() for call in calls])


def _gravity(error: BaseException) -> tuple[bool, ...]:
    """A rank that dies makes the others raise or hang, so the gravest failure is the cause."""
    crashed = not error.hung if isinstance(error, Died) else trapped(error)
    return isinstance(error, HostTrouble), crashed, isinstance(error, Raised)


def environments(count: int) -> list[dict[str, str]]:
    """For each rank, what paddle.distributed.launch sets on one host, with the loopback address."""
    with contextlib.ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [server.getsockname()[1] for server in free]
    endpoints = [f"127.0.0.1:{port}" for port in ports]
    sizes = ("PADDLE_GLOBAL_SIZE", "PADDLE_LOCAL_SIZE", "PADDLE_TRAINERS_NUM")
    ids = ("PADDLE_GLOBAL_RANK", "PADDLE_LOCAL_RANK", "PADDLE_TRAINER_ID", "PADDLE_RANK_IN_NODE")
    return [
        {
            **dict.fromkeys(sizes, str(count)),
            **dict.fromkeys(ids, str(rank)),
            "PADDLE_NNODES": "1",
            "PADDLE_MASTER": endpoints[0],
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(ports[0]),
            "PADDLE_CURRENT_ENDPOINT": endpoints[rank],
            "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
            "PADDLE_DISTRI_BACKEND": "gloo",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        for rank in range(count)
    ]


def in_new_ranks(program: str, count: int, given: Any, seconds: float) -> list[Any]:
    """What a reproduction runs in place of `in_ranks`."""
    program += "import pickle\narguments = pickle.load(sys.stdin.buffer)\n"
    program += "with open(sys.argv[1], 'wb') as file:\n    pickle.dump(job(*arguments), file)"
    with contextlib.ExitStack() as stack:
        ranks, files, deadline = [], [], time.monotonic() + seconds
        for rank, environment in enumerate(environments(count)):
            inputs = stack.enter_context(tempfile.TemporaryFile())
            pickle.dump((rank, count, given), inputs)
            inputs.seek(0)
            files.append(stack.enter_context(tempfile.NamedTemporaryFile()))
            command = [sys.executable, "-c", program, files[rank].name]
            ranks.append(subprocess.Popen(command, stdin=inputs, env=os.environ | environment))
            stack.callback(ranks[rank].kill)
        while (statuses := [process.poll() for process in ranks]) != [0] * count:
            if any(statuses) or time.monotonic() > deadline:
                raise RuntimeError(f"a rank failed or hung; their exit statuses are {statuses}")
            time.sleep(0.1)
        return [pickle.load(file) for file in files]
