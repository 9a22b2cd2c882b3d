"""A frozen list must say what the live catalog says."""

import datetime
import re

import pytest

from conformance.catalog.devices import Device
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.target import Target
from conformance.certification import mustpass
from conformance.certification.freeze import freeze
from conformance.runner.matrix import cases_for

DAY = datetime.date(2026, 1, 1)
PROFILE = Profile(
    claims=frozenset({("random", "int32"), ("gaussian_inplace", "float16")}),
    paddle_cuda_kernels=("gaussian", "random"),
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
    causes = set(re.findall(r'Unsupported\(\s*"(\w+)"', source))
    assert causes == {"kernel", "helper", "broken", "release", "views", "cards", "memory", "flag"}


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
