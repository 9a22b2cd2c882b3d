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
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from conformance.backend import host
from conformance.backend.host import HostTrouble

# Seconds allowed for importing Paddle and opening a device.
START_UP = 300
# The same, once ulimit leaves next to no memory: OpenBLAS then tries again for ever.
STARVED_START_UP = 20
# Seconds that a killed process gets to go. One that is stuck in a driver never does.
LAST_WAIT = 5
_BOOT = (
    "import sys; sys.path[:] = sys.argv[3:]; from conformance.backend.child import serve; serve()"
)
_SIMD = np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
_INTEL = sys.platform == "linux" and "GenuineIntel" in Path("/proc/cpuinfo").read_text()
# NumPy's sort for AVX-512 is the faster on Intel, but five times slower than AVX2's on AMD's Zen 4.
_SLOW = () if _INTEL else ("AVX512", "X86_V4")
FAST_SORT = {"NPY_DISABLE_CPU_FEATURES": " ".join(f for f in _SIMD if f.startswith(_SLOW))}
_DEFAULTS = {
    **FAST_SORT,
    # Workers share a card, so each takes memory as it needs it, and the host's cores likewise.
    "FLAGS_allocator_strategy": "auto_growth",
    "FLAGS_fraction_of_gpu_memory_to_use": "0.02",
    "OPENBLAS_NUM_THREADS": "1",
    # Keeps freed samples' pages, which would otherwise be faulted in again for each case.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    # Otherwise each thread that has read a sample keeps that much for itself.
    "MALLOC_ARENA_MAX": "1",
    "GLOG_minloglevel": "2",
}
# A warning that is turned into an error would be charged to a kernel.
_ALWAYS = {"PYTHONWARNINGS": "ignore"}
_PR_SET_PDEATHSIG = 1
_parent: Connection | None = None
_hearers: list[Callable[[Any], None]] = []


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


class Raised(RuntimeError):
    """The function raised in the child. The message is its traceback."""


class Child:
    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        """`environment` is added to this process's. Raises HostTrouble if none can be started."""
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                self._output = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
                arguments = [str(theirs.fileno()), str(os.getpid()), *sys.path]
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _BOOT, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    pass_fds=[theirs.fileno()],
                    env={**_DEFAULTS, **os.environ, **(environment or {}), **_ALWAYS},
                    start_new_session=True,
                )
                self._connection = Connection(ours.detach())
        except OSError as error:
            raise HostTrouble(f"the host cannot start a kernel process: {error}") from None
        self._reply_due = False
        # What ulimit left the process when it was last seen alive.
        self._room: float | None = None

    @property
    def usable(self) -> bool:
        """False once it is closed, or a call was left before its reply."""
        return not (self._connection.closed or self._reply_due)

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        patience: float = START_UP,
        listen: Callable[[Any], None] = lambda news: None,
    ) -> Any:
        """Run a module-level function there. Raises Died, HostTrouble, or Raised if it raised.

        An exception on this side ends the process, or its reply would answer the next call.
        """
        if not self.usable:
            self.close()
            raise Died(False, "the process was closed before this call", "")
        printed, message = os.fstat(self._output.fileno()).st_size, Beat(None)
        self._reply_due = True
        try:
            with self._talking(printed):
                self._connection.send((function, arguments))
            while isinstance(message, Beat):
                with self._talking(printed):
                    if overrun := self._wait(message.seconds or patience, message.cpu_seconds):
                        raise self._death(printed, overrun)
                    message = self._connection.recv()
                if isinstance(message, Beat):
                    listen(message.news)
        except BaseException:
            self.close()
            raise
        self._reply_due = False
        error, value = message
        if error:
            raise error
        return value

    def tell(self, function: Callable[[], Any]) -> None:
        """Have a module-level function run there before the next call. Its result is dropped."""
        with contextlib.suppress(ConnectionError):  # that call finds out why it has died
            self._connection.send((function, None))

    def kill(self) -> None:
        """Ends the process, and with it a call that another thread is waiting for."""
        if not self._connection.closed:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        if not self._connection.closed:
            self.kill()
            self._connection.close()
            self._output.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(LAST_WAIT)

    @contextlib.contextmanager
    def _talking(self, printed: int) -> Iterator[None]:
        try:
            yield
        except TimeoutError:  # from a signal handler on this side: the socket has no time limit
            raise
        except (EOFError, OSError):
            raise self._death(printed, None) from None

    def _wait(self, seconds: float, cpu_seconds: float | None) -> str | None:
        started, spent = time.monotonic(), self._cpu() if cpu_seconds else 0.0
        while True:
            if (room := host.room_under_limits(self._process.pid)) is not None:
                self._room = room
                if seconds == START_UP and room < host.EXHAUSTED_BYTES:
                    seconds = STARVED_START_UP
            if self._connection.poll(0.1):
                return None
            if self._process.poll() is not None:  # its own children may hold the socket open
                raise EOFError
            if cpu_seconds and self._cpu() - spent > cpu_seconds:
                return f"still running after {cpu_seconds:.0f} s of processor time"
            if time.monotonic() - started > seconds:
                return f"still running after {seconds:.0f} s"

    def _cpu(self) -> float:
        return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))

    def _death(self, printed: int, overrun: str | None) -> Died | HostTrouble:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if overrun else LAST_WAIT)
        status = self._process.returncode or 0
        cause = f"the process exited with status {status}"
        if -status in list(signal.Signals):
            cause = f"the process was killed by {signal.Signals(-status).name}"
        self._output.seek(printed)
        output = self._output.read(2**16).decode(errors="replace").strip()
        why = host.outside_signal(status) or host.shortage(output, self._room)
        alive = self._process.returncode is None
        if alive and psutil.Process(self._process.pid).status() == psutil.STATUS_STOPPED:
            why = "the kernel process was stopped from outside, as by SIGSTOP"
        if why:
            return HostTrouble(why, f"{overrun or cause}\n{output[:1500]}".strip())
        return Died(bool(overrun), overrun or cause, output[:1500])


def beat(news: Any, seconds: float | None = None, cpu_seconds: float | None = None) -> None:
    """Tell the parent, if there is one, what comes next."""
    for hear in _hearers:
        hear(news)
    if _parent:
        _parent.send(Beat(news, seconds, cpu_seconds))


@contextlib.contextmanager
def overheard(hear: Callable[[Any], None]) -> Iterator[None]:
    """Give `hear` each piece of news in this process, before the parent gets it."""
    _hearers.append(hear)
    try:
        yield
    finally:
        _hearers.remove(hear)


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
            if arguments is None:
                with contextlib.suppress(Exception):
                    function()
                continue
            try:
                reply: tuple[Exception | None, Any] = (None, function(*arguments))
            except HostTrouble as trouble:
                reply = (trouble, None)
            except Exception:
                text = traceback.format_exc()
                why = host.shortage(text, host.room_under_limits())
                reply = (HostTrouble(why, text[-1500:].strip()) if why else Raised(text), None)
            _parent.send(reply)
