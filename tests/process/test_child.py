"""A call to a kernel process gets its own reply or none, and discovery outlives a card."""

import contextlib
import os
import signal
import subprocess
import time
import warnings
from dataclasses import replace
from unittest import mock

import pytest

from conformance.backend import discovery
from conformance.backend.child import Child, Died, beat
from conformance.catalog.devices import KINDS, Device
from conformance.files import InputError


@pytest.fixture
def child():
    with contextlib.closing(Child()) as child:
        yield child


def echo(value):
    beat("about to answer")
    return value


@pytest.mark.parametrize("error", [pytest.fail.Exception("timeout"), BrokenPipeError()], ids=repr)
def test_a_reply_never_answers_a_later_call(child, error):
    with pytest.raises(type(error)):
        child.call(echo, "first", listen=mock.Mock(side_effect=error))
    with pytest.raises(Died, match="closed before this call"):
        child.call(echo, "second")


def test_closing_does_not_wait_for_ever(child):
    """A process that is stuck in a driver outlives SIGKILL."""
    child.call(echo, "started")
    process, wait = child._process, subprocess.Popen.wait

    def stuck(timeout=None):
        assert timeout is not None
        raise subprocess.TimeoutExpired("stuck", timeout)

    with mock.patch.object(process, "wait", stuck):
        child.close()
    assert wait(process) in (0, -signal.SIGKILL)


@pytest.mark.parametrize("name", ["SIGHUP", "SIGSTOP"])
def test_a_signal_from_outside_is_the_hosts(child, name):
    pid = child.call(os.getpid)
    os.kill(pid, signal.Signals[name])
    with pytest.raises(InputError, match=f"from outside.* by {name}"):
        child.call(time.sleep, 600, patience=2)


def test_telling_a_dead_process_leaves_its_death_to_the_next_call(child):
    child.tell(os.abort)
    child._process.wait()
    child.tell(os.getpid)
    with pytest.raises(Died, match="SIGABRT"):
        child.call(os.getpid)


def test_warnings_are_no_errors_there(monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    with contextlib.closing(Child()) as child:
        assert child.call(warnings.warn, "as when Paddle is imported") is None


def test_a_card_that_dies_in_discovery(zoo_plugin):
    with mock.patch.dict(os.environ, zoo_plugin, ZOO_FAULT="first_card_dies"):
        names = [device.name for device in discovery.discover().devices]
    assert names == ["cpu", "host_npu:0", "host_npu:1"]


class UnreadableXpu(Device):
    traits = replace(KINDS["xpu"], generation="1 / 0")


def test_an_op_list_that_cannot_be_read(child):
    with pytest.raises(InputError, match=r"op list of xpu:0.*ZeroDivisionError"):
        discovery._described([UnreadableXpu("xpu")], child)
