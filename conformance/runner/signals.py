"""Treats a request to stop as Ctrl-C, so that partial results are saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stopping_gently() -> Iterator[None]:
    """A request that follows another is ignored: a closing terminal sends two.

    Ctrl-C always interrupts. A signal that is ignored, as under `nohup`, stays so.
    """
    seen: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        seen.append(number)
        if len(seen) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP")):
                if signal.getsignal(number) is not signal.SIG_IGN:
                    restore.callback(signal.signal, number, signal.signal(number, interrupt))
        yield
