"""Treats a request to stop as Ctrl-C, so that partial results are saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stopping_gently() -> Iterator[None]:
    """Only the first signal counts: a closing terminal sends two. `nohup` keeps its effect."""
    seen: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        seen.append(number)
        if len(seen) == 1:
            raise KeyboardInterrupt

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (n for n in signal.Signals if n.name in ("SIGTERM", "SIGHUP")):
                if number is signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:
                    restore.callback(signal.signal, number, signal.signal(number, interrupt))
        yield
