"""A process that may die or hang without taking its parent along."""

import contextlib
import ctypes
import faulthandler
import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

# Seconds allowed for importing Paddle and opening a device.
START_UP = 300
_BOOT = (
    "import sys; sys.path[:] = sys.argv[3:]; from conformance.backend.child import serve; serve()"
)
_DEFAULTS = {
    # Workers share a card, so each takes memory as it needs it, and the host's cores likewise.
    "FLAGS_allocator_strategy": "auto_growth",
    "FLAGS_fraction_of_gpu_memory_to_use": "0.02",
    "OPENBLAS_NUM_THREADS": "1",
    # Keeps freed samples' pages, which would otherwise be faulted in again for each case.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "GLOG_minloglevel": "2",
    "PYTHONWARNINGS": "ignore",
}
_PR_SET_PDEATHSIG = 1
_parent: Connection | None = None


class Beat(NamedTuple):
    """A sign of life, which restarts the clock."""

    news: Any
    # Overrides the caller's patience for the next step.
    seconds: float | None = None
    # A limit on processor time for that step, which a busy machine does not use up.
    cpu_seconds: float | None = None


class Died(Exception):
    def __init__(self, hung: bool, cause: str, output: str) -> None:
        super().__init__(cause)
        self.hung, self.output = hung, output


class Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), str(os.getpid()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                env={**_DEFAULTS, **os.environ},
                start_new_session=True,
            )
        self._connection = Connection(ours.detach())

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        patience: float = START_UP,
        listen: Callable[[Any], None] = lambda news: None,
    ) -> Any:
        """Run a module-level function there. Raises Died, or RuntimeError if it raised."""
        printed, message = os.fstat(self._output.fileno()).st_size, Beat(None)
        try:
            self._connection.send((function, arguments))
            while isinstance(message, Beat):
                if overrun := self._wait(message.seconds or patience, message.cpu_seconds):
                    raise self._death(printed, overrun)
                message = self._connection.recv()
                if isinstance(message, Beat):
                    listen(message.news)
        except (EOFError, OSError):
            raise self._death(printed, None) from None
        error, value = message
        if error:
            raise RuntimeError(error)
        return value

    def close(self) -> None:
        if not self._connection.closed:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._connection.close()
            self._output.close()

    def _wait(self, seconds: float, cpu_seconds: float | None) -> str | None:
        deadline, spent = time.monotonic() + seconds, self._cpu() if cpu_seconds else 0.0
        while not self._connection.poll(0.1):
            if self._process.poll() is not None:  # its own children may hold the socket open
                raise EOFError
            if cpu_seconds and self._cpu() - spent > cpu_seconds:
                return f"still running after {cpu_seconds:.0f} s of processor time"
            if time.monotonic() > deadline:
                return f"still running after {seconds:.0f} s"
        return None

    def _cpu(self) -> float:
        return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))

    def _death(self, printed: int, overrun: str | None) -> Died:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if overrun else 5)
        status = self._process.returncode or 0
        cause = f"the process exited with status {status}"
        if -status in list(signal.Signals):
            cause = f"the process was killed by {signal.Signals(-status).name}"
        self._output.seek(printed)
        output = self._output.read(2**16).decode(errors="replace")
        self.close()
        return Died(bool(overrun), overrun or cause, output.strip()[:1500])


def beat(news: Any, seconds: float | None = None, cpu_seconds: float | None = None) -> None:
    """Tell the parent, if there is one, what comes next."""
    if _parent:
        _parent.send(Beat(news, seconds, cpu_seconds))


def die_with_parent(parent: int) -> None:
    """Have Linux kill this process when its parent goes, even in the middle of a hung kernel."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def serve() -> None:
    global _parent
    die_with_parent(int(sys.argv[2]))
    faulthandler.enable(all_threads=False)
    _parent = Connection(int(sys.argv[1]))
    del sys.argv[1:]
    gc.set_threshold(100_000)  # importing Paddle makes many objects, and no garbage
    with contextlib.suppress(EOFError):
        while True:
            function, arguments = _parent.recv()
            try:
                reply: tuple[str | None, Any] = (None, function(*arguments))
            except Exception:
                reply = (traceback.format_exc(), None)
            _parent.send(reply)
