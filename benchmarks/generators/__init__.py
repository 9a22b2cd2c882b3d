"""Weak and sound generators, against this suite and against dieharder."""

from typing import NamedTuple


class Verdict(NamedTuple):
    # The first test that failed, or "".
    test: str
    # Processor time up to its end.
    seconds: float
