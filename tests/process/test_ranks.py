"""Ranks run at the same time, and so do those of their reproduction."""

import datetime

import peer_probes
import psutil
import pytest

from conformance.backend.host import HostTrouble
from conformance.backend.ranks import in_ranks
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


def test_the_rank_that_dies_is_named_and_the_others_are_ended(trial, python):
    with pytest.raises(Ended):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "SIGSEGV")
    (finding,) = trial.findings
    assert finding.symptom == "crashed"
    assert finding.message.startswith("in rank 1 of 2, the process was killed by SIGSEGV")
    run = python("-c", finding.repro)
    assert (run.status, "[None, -11]" in run.output) == (1, True), run.output


def test_ranks_that_hang_time_out(trial):
    with pytest.raises(Ended):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "", seconds=0.3)
    assert [finding.symptom for finding in trial.findings] == ["timed-out"]


def test_a_kill_from_outside_is_charged_to_no_kernel(trial):
    with pytest.raises(HostTrouble, match="from outside by SIGTERM"):
        in_ranks(trial, 1, peer_probes.last_rank_ends, "SIGTERM")
    assert not trial.findings
