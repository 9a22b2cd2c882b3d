"""Keeps a kernel that runs in pytest's own process from ending the run with a success."""

import contextlib
import mmap
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from conformance.backend.child import die_with_parent
from conformance.backend.host import room_under_limits

_NAME_BYTES = 1024


class Guard:
    """Nothing inside a process can catch _exit(0), so the run goes on in a fork that is watched."""

    def __init__(self) -> None:
        # Shared with the fork: the id of the case that is running.
        self._running = mmap.mmap(-1, _NAME_BYTES)

    def start(self) -> None:
        """Returns in the fork. Under gdb, which would not follow a fork, it does nothing."""
        if (
            sys.platform != "linux"
            or "TracerPid:\t0\n" not in Path("/proc/self/status").read_text()
        ):
            return
        sys.stdout.flush()
        sys.stderr.flush()
        watcher, at_terminal = os.getpid(), os.isatty(0)
        if run := os.fork():
            self._watch(run, at_terminal)
        die_with_parent(watcher)
        if not at_terminal:
            os.setpgid(0, 0)  # so that a signal to the whole group arrives once

    @contextlib.contextmanager
    def running(self, name: str) -> Iterator[None]:
        self._running[:] = name.encode()[:_NAME_BYTES].ljust(_NAME_BYTES, b"\0")
        try:
            yield
        finally:
            self._running[:] = bytes(_NAME_BYTES)

    def _watch(self, run: int, at_terminal: bool) -> NoReturn:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, frame: os.kill(run, received))
        if at_terminal:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes
        status = os.waitstatus_to_exitcode(os.waitpid(run, 0)[1])
        if name := self._running[:].rstrip(b"\0").decode(errors="replace"):
            how = f"status {status}" if status >= 0 else f"signal {-status}"
            limited = room_under_limits() is not None
            print(
                f"\nERROR: the process ended with {how} in the case {name}, so the run is "
                "incomplete. Without -n 0 and --pdb, that costs one case and not the run."
                + " A limit on memory is set (ulimit), which may be the cause."
                * limited,
                file=sys.stderr,
                flush=True,
            )
            status = min(status, 0) or 1
        if status < 0:
            with contextlib.suppress(OSError):  # SIGKILL has no handler
                signal.signal(-status, signal.SIG_DFL)
            os.kill(os.getpid(), -status)
        os._exit(status)
