"""A frozen list must say what the live catalog says."""

import datetime
import re

import pytest

from conformance.catalog.devices import Device
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.target import Target
from conformance.certification import mustpass
from conformance.certification.freeze import freeze
from conformance.certification.unsupported import Excuses
from conformance.report.unjudged import REASONS
from conformance.runner.matrix import cases_for

NPU, CARD = Device("npu"), Device("npu", multiprocessors=132, threads_per_multiprocessor=2048)
DAY = datetime.date(2026, 1, 1)
PROFILE = Profile(
    claims=frozenset({("random", "int32"), ("gaussian_inplace", "float16")}),
    paddle_cuda_kernels=("gaussian", "random"),
    paddle_cpu_kernels=("uniform",),
    waivers=(Waiver("DIST-LAW", ("gaussian",), (), (), "why", DAY),),
)


@pytest.fixture(scope="module")
def listed():
    return mustpass.MustPass(freeze())


def test_the_newest_list_is_the_live_catalog(listed):
    same = mustpass.MustPass.load().text == listed.text
    assert same, "run ./run update"


def test_the_verifier_knows_every_way_to_be_unsupported():
    source = "".join(path.read_text() for path in mustpass.FOLDER.parents[1].rglob("*.py"))
    causes = set(re.findall(r'Unsupported\(\s*"([\w-]+)"', source))
    assert causes == set(REASONS) - {"no-golden"}
    verifier = (mustpass.FOLDER.parent / "unsupported.py").read_text()
    known = {word.lower() for word in re.findall(r'cause == "?([\w-]+)', verifier)}
    assert causes - known == {"memory"}  # only the deep tier has it


@pytest.mark.parametrize(
    ("name", "cause", "lacks", "device", "profile"),
    [
        ("CONTRACT-INVALID/refusal/binomial/float32/not-a-number", "hazard", "G23", CARD, Profile()),
        ("DISPATCH-ENGINE/is-paddles-cuda-code/gaussian/float32/shifted", "unproven", "", NPU, PROFILE),
        ("GRAPH-EAGER/equals-eager/binomial/bfloat16/small", "graph-dtype", "broadcast_tensors", NPU, PROFILE),
        ("GRAPH-EAGER/equals-eager/binomial/float32/small", "helper", "cast", NPU, PROFILE),
        ("DISPATCH-FALLBACK/repeats/poisson/float16/small", "fallback", "poisson", NPU, PROFILE),
        ("TRAIN-RANKS/two-ranks/-/-/-", "ranks", "", NPU, PROFILE),
    ],
)  # fmt: skip
def test_a_cause_is_accepted_only_where_it_can_be_true(listed, name, cause, lacks, device, profile):
    facts = {"paddle": "3.3.1", "commit": "", "platform": ""}
    subject = listed.subject(device, facts, profile, DAY)
    cases = {case.id.rpartition("/")[0]: case for case in listed.cases(subject)}
    excuses = Excuses(subject, [], {"cast": {"device": [], "cpu": ["float32"]}})
    own = next(case for key, case in cases.items() if key.startswith(name.rpartition("/")[0]) and (
        cause != "hazard" or key == name))  # fmt: skip
    assert excuses.objection(own, cause, lacks) is None
    assert excuses.objection(cases["DIST-LAW/law/gaussian/float32/shifted"], cause, lacks)


def test_every_list_is_kept():
    versions = list(range(1, mustpass.VERSION + 1))
    assert [mustpass.MustPass.load(version).version for version in versions] == versions


@pytest.mark.parametrize(
    ("device", "profile"), [(Device("cpu"), Profile()), (Device("npu"), PROFILE)]
)
def test_a_list_unfolds_to_the_cases_that_were_frozen(listed, device, profile):
    facts = {"paddle": "3.3.1", "commit": "", "platform": ""}
    live = cases_for(Target(device, *facts.values(), DAY, profile), "full")
    frozen = listed.cases(listed.subject(device, facts, profile, DAY))
    assert sorted(case.id for case in frozen) == sorted(case.id for case in live)
