"""Ranks run at the same time, and so do those of their reproduction."""

import datetime

import peer_probes
import psutil
import pytest

from conformance.backend.host import HostTrouble
from conformance.backend.ranks import in_new_ranks, in_ranks
from conformance.backend.script import Ended
from conformance.backend.trial import Job, Trial
from conformance.catalog.case import Case
from conformance.catalog.devices import Device
from conformance.catalog.releases import NEWEST
from conformance.catalog.target import Target


@pytest.fixture
def trial():
    case = Case.parse("SEED-PROCESS/other-process/gaussian/float32/shifted/cpu")
    target = Target(Device("cpu"), NEWEST, "", "", datetime.date.min)
    before = set(psutil.Process().children())
    yield Trial(Job(case, print, (), target, 1, "quick"))
    assert set(psutil.Process().children()) <= before


def test_two_ranks_exchange_a_value(trial, python):
    results = in_ranks(trial, 2, peer_probes.exchange, 40, 2)
    assert results.value == [[0, 2, [40, 42]], [1, 2, [40, 42]]]
    program = trial.transcript.then(f"print({results})").program()
    run = python("-c", program, env={"PYTHONPATH": ""}, cwd="/")
    assert (run.status, str(results.value) in run.output) == (0, True), run.output


def test_the_rank_that_dies_is_named_and_the_others_are_ended(trial):
    with pytest.raises(Ended):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "SIGSEGV")
    (finding,) = trial.findings
    assert finding.symptom == "crashed"
    assert finding.message.startswith("in rank 1 of 2, the process was killed by SIGSEGV")
    assert "in_new_ranks(" in finding.repro


@pytest.mark.parametrize(
    ("dying", "seconds", "statuses"), [(1, 600, "None, 7"), (2, 0.3, "None, None")]
)
def test_a_reproduction_fails_when_a_rank_dies_or_hangs(dying, seconds, statuses):
    program = "import sys, time\ndef job(rank, count, dying):\n"
    program += "    sys.exit(7) if rank == dying else time.sleep(3600)\n"
    before = set(psutil.Process().children())
    with pytest.raises(RuntimeError, match=statuses):
        in_new_ranks(program, 2, dying, seconds)
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=60)[1]


def test_ranks_that_hang_time_out(trial):
    with pytest.raises(Ended):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "", seconds=0.3)
    assert [finding.symptom for finding in trial.findings] == ["timed-out"]


def test_a_kill_from_outside_is_charged_to_no_kernel(trial):
    with pytest.raises(HostTrouble, match="from outside by SIGTERM"):
        in_ranks(trial, 1, peer_probes.last_rank_ends, "SIGTERM")
    assert not trial.findings
