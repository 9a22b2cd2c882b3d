"""A frozen list must say what the live catalog says."""

import datetime
import re
from dataclasses import replace

import pytest

from conformance.catalog import releases
from conformance.catalog.defects import DEFECTS
from conformance.catalog.devices import Device
from conformance.catalog.ops import KERNELS
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.target import Target
from conformance.certification import mustpass
from conformance.certification.audit import redecide
from conformance.certification.freeze import NEEDS, freeze
from conformance.certification.unsupported import has_call
from conformance.runner.matrix import cases_for, specs
from conformance.runner.outcome import decide

DAY = datetime.date(2026, 1, 1)
PROFILE = Profile(
    claims=frozenset({("random", "int32"), ("gaussian_inplace", "float16")}),
    paddle_cuda_kernels=("gaussian", "random"),
    waivers=(Waiver("DIST-LAW", ("gaussian",), (), (), "why", DAY),),
)
BACKENDS = [
    (Device("cpu"), "3.3.1", Profile()),
    (Device("cpu"), "2.6.2", Profile()),
    (Device("gpu", 1, 2, multiprocessors=80, lacks=["bfloat16"]), "3.1.0", Profile()),
    (Device("gpu", rocm=True), "0.0.0", PROFILE),
    (Device("xpu", unlisted={"gaussian": ["bfloat16", "float32"]}), "3.3.1", PROFILE),
    (Device("npu"), "3.3.1", PROFILE),
    (Device("npu"), "2.5.0", Profile()),
]


@pytest.fixture(scope="module")
def listed():
    return mustpass.MustPass(freeze())


def both(listed, device, version, profile):
    commit = releases.RELEASES.get(version, "")
    facts = {"paddle": version, "commit": commit, "platform": releases.PLATFORM}
    return Target(device, *facts.values(), DAY, profile), listed.subject(
        device, facts, profile, DAY
    )


def test_the_newest_list_is_the_live_catalog(listed):
    same = mustpass.MustPass.load().text == listed.text
    assert same, "see Must-pass lists in docs/vendors.md, then run conformance.certification.freeze"


def test_the_verifier_knows_every_way_to_be_unsupported():
    names = {name for spec in specs().values() for name in spec.function.__code__.co_names}
    assert (
        {name for name in names if name.startswith("require_")}
        <= set(NEEDS)
        <= {
            *names,
            *("cards", "borrow uniform", "paddle.Generator"),
        }
    )
    source = "".join(path.read_text() for path in mustpass.FOLDER.parents[1].rglob("*.py"))
    causes = set(re.findall(r'Unsupported\(\s*"(\w+)"', source))
    assert causes == {"kernel", "helper", "broken", "release", "views", "cards", "memory"}


def test_every_list_is_kept():
    versions = list(range(1, mustpass.VERSION + 1))
    assert [mustpass.MustPass.load(version).version for version in versions] == versions


@pytest.mark.parametrize("backend", BACKENDS)
def test_cases_and_what_is_owed(listed, backend):
    target, subject = both(listed, *backend)
    live, frozen = {c.id: c for c in cases_for(target, "full")}, list(listed.cases(subject))
    assert sorted(case.id for case in frozen) == sorted(live)
    assert (subject.releases, subject.official) == (target.releases, target.official)
    assert list(map(subject.engine, KERNELS)) == list(map(target.engine, KERNELS))
    for case in {case[2:]: case for case in frozen if case.op}.values():
        cell = live[case.id].cell
        assert (case.cell.form.kernel, case.cell.kernel_dtype) == (
            cell.form.kernel,
            cell.kernel_dtype,
        )
        assert has_call(case, subject) == bool(releases.form_in(cell, target.paddle))
        for kernel in filter(None, (cell.form.kernel, cell.op.backward)):
            assert subject.owes(case.cell, kernel) == target.owes(cell, kernel), case.id


@pytest.mark.parametrize("version", ["3.3.1rc0", "3.2.0.dev1", "4.0", "nightly", "0.0.0", "1.8"])
def test_any_version_is_held_to_the_same_releases(listed, version):
    target, subject = both(listed, Device("cpu"), version, Profile())
    assert subject.releases == target.releases


@pytest.mark.parametrize("backend", BACKENDS)
def test_outcomes_are_the_runners(listed, backend):
    """Each defect's pinned case, with no finding, with each of its signs, and with a stray one."""
    target, subject = both(listed, *backend)
    frozen, seen = {case.id: case for case in listed.cases(subject)}, set()
    stray = {"symptom": "stray", "message": "", "figures": {}}
    for defect in DEFECTS.values():
        case = defect.pinned_case(target.device.name)
        signs = [
            {
                "symptom": sign.symptoms.split()[0],
                "message": sign.says,
                "figures": {name: low for name, (low, _) in sign.figures.items()},
            }
            for sign in defect.signs
        ]
        for findings in ([], [stray], *([s] for s in signs), *([s, stray] for s in signs)):
            if case.id in frozen:
                expected = replace(decide(target, case, findings, False), lead=0, notes=[])
                again = redecide(listed, subject, frozen[case.id], findings)
                assert replace(again, lead=0, notes=[]) == expected, (case.id, findings)
                seen.add(again.outcome)
    assert seen >= {"passed", "failed", "known-defect", "advisory"}
