"""Runs the steps of a case, and writes each down as a line of its reproduction."""

import contextlib
import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from conformance.backend import host
from conformance.backend.child import beat
from conformance.backend.lazy import paddle
from conformance.backend.program import Transcript, refusable
from conformance.stats.reading import Reading

_UNREGISTERED = re.compile(r"kernel `(\w+)` is not registered")


@dataclass
class Finding:
    """One way in which a case failed."""

    symptom: str
    message: str
    repro: str
    figures: dict[str, float] = field(default_factory=dict)
    picture: dict[str, Any] | None = None
    # The values that were judged, until the predictions of known defects have seen them.
    subjects: tuple[Any, ...] = field(default=(), repr=False)
    # The known defects whose predictions this output meets.
    agrees_with: tuple[str, ...] = ()

    def record(self) -> dict[str, Any]:
        """As the report holds it, and as `decide` reads it."""
        own = {"symptom": self.symptom, "message": self.message, "figures": self.figures}
        return own | ({"agrees_with": list(self.agrees_with)} if self.agrees_with else {})


class Ended(Exception):
    """The case has its answer, and cannot go on."""


class Unsupported(Exception):
    """The case cannot be judged here. `verify` checks the word `cause`; `lacks` names what."""

    def __init__(self, cause: str, message: str, lacks: str = "") -> None:
        super().__init__(message)
        self.cause, self.lacks = cause, lacks


@dataclass(frozen=True)
class Borrowing:
    """News for the supervisor: a death is now that of this kernel, or again the case's own."""

    kernel: tuple[str, str] | None


@dataclass(frozen=True)
class Traced:
    """A value, and the expression that stands for it in the reproduction."""

    script: "Script"
    name: str
    value: Any

    def __getitem__(self, index: int | slice | str) -> "Traced":
        return Traced(self.script, f"{self.name}[{index!r}]", self.value[index])

    def __iter__(self) -> "Iterator[Traced]":
        return (self[index] for index in range(len(self.value)))

    def __repr__(self) -> str:
        return self.name


class Script:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.judged = False
        self.paddle_seconds = 0.0
        # The memory that one step may need.
        self.needed_bytes: float = host.STEP_BYTES

    def run(
        self,
        function: Callable[..., Any] | str,
        *arguments: Any,
        may_refuse: bool = False,
        seconds: float | None = None,
        cpu_seconds: float | None = None,
    ) -> Traced:
        """Call a printable function, or one of Paddle's by its dotted name.

        With `may_refuse`, an exception is a correct answer and ends the case.
        """
        name = self.note(function, *arguments, may_refuse=may_refuse).name
        beat(self.transcript, seconds, cpu_seconds)
        target = eval(function, {"paddle": paddle}) if isinstance(function, str) else function
        started = time.perf_counter()
        try:
            return Traced(self, name, target(*map(_value, arguments)))
        except Exception as error:
            raise self.ended_by(error, may_refuse) from error
        finally:
            self.paddle_seconds += time.perf_counter() - started

    def note(
        self,
        function: Callable[..., Any] | str,
        *arguments: Any,
        value: Any = None,
        may_refuse: bool = False,
    ) -> Traced:
        """Write down a call whose `value` was got in a faster way."""
        name = f"v{len(self.transcript.lines) + 1}"
        line = f"{name} = {call_source(function, arguments)}"
        line = refusable(line) if may_refuse else line
        self.transcript = self.transcript.then(line, *functions_in(function, *arguments))
        return Traced(self, name, value)

    def ended_by(self, error: Exception, may_refuse: bool = False) -> Exception:
        """What an exception from Paddle means for the case."""
        text = " ".join(str(error).split())
        if missing := _UNREGISTERED.search(text):
            where = " on the CPU, where Paddle sent the call" * ("key (CPU," in text)
            return Unsupported(
                "helper", f"needs the helper kernel {missing[1]!r}{where}", missing[1]
            )
        text = text if len(text) < 800 else f"{text[:400]} ... {text[-400:]}"
        summary = f"{type(error).__name__}: {text}"
        if trouble := self.host_trouble(summary, may_refuse):
            return trouble
        if may_refuse:
            self.judged = True
            self.notes.append(f"refused with {summary[:160]}")
        else:
            repro = self.transcript.survival_program(3600)
            self.findings.append(Finding("raised", f"a valid call raised {summary}", repro))
        return Ended()

    def host_trouble(self, text: str, may_refuse: bool = False) -> host.HostTrouble | None:
        """What the host, or another user of the card, has to do with an error."""
        no_memory = host.NO_MEMORY.search(text)
        if may_refuse and not no_memory:
            return None
        why = host.shortage(text, host.room_under_limits(), self.needed_bytes)
        device = self.transcript.device
        if not why and no_memory and device.kind != "cpu" and _card_is_full(self.needed_bytes):
            why = f"{device.name} is short of memory: under {self.needed_bytes / 2**30:.0f} GiB is free"
        return host.HostTrouble(why, text) if why else None

    def judge(
        self,
        reading: Reading,
        *subjects: Any,
        figures: dict[str, float] | None = None,
        picture: Callable[[], dict[str, Any]] | None = None,
    ) -> None:
        """Record a finding unless the reading, taken of `subjects`, is within its limits."""
        self.judged = True
        if reading.ok:
            return
        arguments = (*subjects, *reading.arguments)
        low, high = _plain(reading.low), _plain(reading.high)
        expected = _show(low) if low == high else f"{_show(low)} to {_show(high)}"
        ending = (
            f"seen = {call_source(reading.measure, arguments)}\n"
            f"print({reading.what + ':'!r}, seen, {'expected ' + expected!r})\n"
            f"sys.exit(SOUND if {low!r} <= seen <= {high!r} else 1)"
        )
        repro = self.transcript.then(ending, *functions_in(reading.measure, *arguments)).program()
        message = f"{reading.fault}\n{reading.what}: {_show(reading.seen)}, expected {expected}"
        known = {"seen": reading.seen, "low": low, "high": high, **(figures or {})}
        known = {name: _plain(figure) for name, figure in known.items() if math.isfinite(figure)}
        drawn, judged = picture and picture(), tuple(map(_value, subjects))
        self.findings.append(Finding(reading.symptom, message, repro, known, drawn, judged))

    def attach(self, subject: Callable[[], Any]) -> None:
        """Give the findings so far one more subject, which a known defect's prediction needs."""
        for finding in self.findings:
            finding.subjects += (subject(),)

    def fail(self, symptom: str, message: str) -> None:
        """Record that getting this far is itself the fault."""
        self.judged = True
        repro = self.transcript.then(f"sys.exit({message!r})").program()
        self.findings.append(Finding(symptom, message, repro))


def call_source(function: Callable[..., Any] | str, arguments: tuple[Any, ...]) -> str:
    name = function if isinstance(function, str) else function.__name__
    printed = (a.__name__ if callable(a) else repr(_plain(a)) for a in arguments)
    return f"{name}({', '.join(printed)})"


def functions_in(*items: Any) -> list[Callable[..., Any]]:
    return [item for item in items if callable(item)]


def _card_is_full(needed_bytes: float) -> bool:
    """A card that has trapped refuses memory too, but it also refuses the smallest work."""
    with contextlib.suppress(Exception):
        paddle.device.synchronize()
        paddle.to_tensor([1.0]).numpy()
        try:
            paddle.empty([int(needed_bytes)], "uint8")
        except (MemoryError, OSError):
            return True
    return False


def _value(argument: Any) -> Any:
    return argument.value if isinstance(argument, Traced) else argument


def _plain(value: Any) -> Any:
    """NumPy scalars and arrays as Python's own, which print as literals and survive JSON."""
    return value.tolist() if hasattr(value, "tolist") else value


def _show(number: float) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{number:.6g}"
