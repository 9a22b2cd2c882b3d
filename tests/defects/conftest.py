import contextlib

import pytest
import swap

from conformance.backend.child import Child


@pytest.fixture(scope="session")
def judge():
    """swap.judge, in a kernel process that all these tests share."""
    with contextlib.closing(Child()) as child:
        yield lambda name, **options: child.call(swap.judge_with, name, options)
