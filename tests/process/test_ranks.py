"""Two ranks, through Paddle's own launcher."""

import datetime

import peer_probes
import psutil
import pytest

from conformance.backend.ranks import in_ranks
from conformance.backend.script import Ended, Unsupported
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


def test_two_ranks_exchange_a_value_and_so_does_their_program(trial, python):
    results = in_ranks(trial, 2, peer_probes.exchange, 40, 2)
    assert results.value == [[0, [40, 42]], [1, [40, 42]]]
    program = trial.transcript.then(f"print({results})").program()
    run = python("-c", program, env={"PYTHONPATH": ""}, cwd="/")
    assert (run.status, str(results.value) in run.output) == (0, True), run.output


def test_a_rank_that_crashes_fails_the_case_and_the_other_is_ended(trial):
    with pytest.raises(Ended):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "SIGSEGV")
    (finding,) = trial.findings
    assert "a rank failed" in finding.message


def test_a_kill_from_outside_is_charged_to_no_kernel(trial):
    with pytest.raises(Unsupported, match="2 ranks cannot run here"):
        in_ranks(trial, 2, peer_probes.last_rank_ends, "SIGKILL")
    assert not trial.findings
