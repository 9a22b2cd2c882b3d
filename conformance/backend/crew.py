"""Threads that read a large sample on the host's idle cores. NumPy lets them run at once."""

import ctypes
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from conformance.backend.host import room_under_limits

# Each holds copies of a chunk, and a kernel process is to stay under 1 GiB.
MOST_THREADS = 8


def spare_cores() -> int:
    """This worker's share of the cores. Under ulimit it is one, since threads reserve memory."""
    if room_under_limits() is not None:
        return 1
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    return max(1, min((os.cpu_count() or 1) // workers, MOST_THREADS))


def release_freed_memory() -> None:
    """glibc keeps the gaps that chunks leave in its heap, which grow to hundreds of MiB in a run."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


class Crew(ThreadPoolExecutor):
    """Results are taken in the order of `start`, so they do not depend on the number of threads."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._alone = threads == 1
        self._started: list[tuple[Future[Any], Callable[[Any], None]]] = []

    def start(self, work: Callable[[], Any], take: Callable[[Any], None] = lambda _: None) -> None:
        """`take` gets the result in the caller's thread, by the end of the next `finish`."""
        if self._alone:
            take(work())
        else:
            self._started.append((self.submit(work), take))

    def finish(self) -> None:
        while self._started:
            future, take = self._started.pop(0)
            take(future.result())
