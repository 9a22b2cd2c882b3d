"""Tells trouble of the host from a fault of a kernel. An error's words alone are never enough."""

import re
import resource
import signal
import sys
import threading
from pathlib import Path

import psutil

from conformance.files import MIB, InputError

# What one step of an ordinary case may need: a call of 2^24 values, its operands and their copies.
STEP_BYTES = 1024 * MIB
# With less than this, libraries fail in any way, or loop, without naming the cause.
EXHAUSTED_BYTES = 256 * MIB
NO_MEMORY = re.compile(
    r"MemoryError|ResourceExhausted|bad_alloc|out of memory|(cannot|unable to) allocate"
    r"|allocation (still )?failed|failed to map segment"
    r"|CustomDevice error",  # all that Paddle says when a plug-in's allocation fails
    re.IGNORECASE,
)
_NO_THREAD = re.compile(r"start new thread|pthread_create|Resource temporarily unavailable")
# No fault in a kernel raises these.
_FROM_OUTSIDE = {
    signal.SIGKILL: ", as the system does when memory runs out",
    signal.SIGTERM: "",
    signal.SIGHUP: "",
    signal.SIGINT: "",
    signal.SIGQUIT: "",
    signal.SIGXCPU: ", at the limit of ulimit -t",
}
_LIMITS = {resource.RLIMIT_AS: "VmPeak", resource.RLIMIT_DATA: "VmData"}


class HostTrouble(InputError):
    """The host kept something from being judged. The message is one line that says why."""

    def __init__(self, why: str, detail: str = "") -> None:
        super().__init__(why)
        self.detail = detail


def room_under_limits(process: int = 0) -> float | None:
    """Bytes that ulimit leaves a process, or this one. None with no limit, or once it is dead."""
    if sys.platform != "linux":
        return None
    try:
        limits = {key: resource.prlimit(process, kind)[0] for kind, key in _LIMITS.items()}
        limits = {key: limit for key, limit in limits.items() if limit != resource.RLIM_INFINITY}
        status = Path(f"/proc/{process or 'self'}/status").read_text() if limits else ""
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return None
    used = re.findall(r"(\w+):\s+(\d+) kB", status)
    return min(
        (limits[key] - 1024 * int(size) for key, size in used if key in limits), default=None
    )


def shortage(text: str, room: float | None, needed: float = STEP_BYTES) -> str | None:
    """Why the host explains an error, a crash or a hang that printed `text`, if it does."""
    no_thread = _NO_THREAD.search(text)
    enough = needed if no_thread or NO_MEMORY.search(text) else EXHAUSTED_BYTES
    if room is not None and room < enough:
        return "the host is short of memory: the kernel process is at its limit (ulimit -v or -d)"
    if psutil.virtual_memory().available < enough:
        return f"the host is short of memory: under {enough / MIB:.0f} MiB is free"
    if no_thread and not _threads_start():
        return "the host cannot start threads: it is short of memory, or at its limit of processes"
    return None


def outside_signal(status: int) -> str | None:
    """Why a process that ended with this status was not ended by its kernel, if it was not."""
    for number, hint in _FROM_OUTSIDE.items():
        if status == -number:
            return f"the kernel process was killed from outside by {number.name}{hint}"
    return None


def _threads_start() -> bool:
    """Whether there is room for as many threads as Paddle's executor may start."""
    done = threading.Event()
    try:
        for _ in range(64):
            threading.Thread(target=done.wait).start()
    except RuntimeError:
        return False
    finally:
        done.set()
    return True
