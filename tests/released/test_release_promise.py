"""What was released keeps working: names, arguments, case ids, lists and bundles."""

import ast
import datetime
import hashlib
import importlib
import inspect
from pathlib import Path

import pytest

from conformance.catalog.devices import Device
from conformance.catalog.ops import KERNELS
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.target import Target
from conformance.certification import mustpass
from conformance.runner.matrix import cases_for
from tools import public_api, released

HERE = Path(__file__).parent
DAY = datetime.date(2026, 1, 1)
# Data of one internal file, which nothing would read if it were kept.
DROPPED = {
    "catalog.defects.cuda.UP_TO_FP32",
    "catalog.defects.current.BOUNDED",
    "catalog.defects.current.NARROW",
    "catalog.defects.current.RANDOM_",
    "certification.freeze.NEEDS",
    "plugin.recorder.RESULTS_A_SAVE",
}


def faults_in(module, members):
    """How a module falls short of a line that tools.public_api wrote."""
    for member in filter(None, members.strip().split("; ")):
        name, bracket, parameters = member.partition("(")
        owner, _, last = name.rpartition(".")
        holder = getattr(module, owner, None) if owner else module
        fields = [inspect.get_annotations(c) for c in getattr(holder, "__mro__", ())]
        if not hasattr(holder, last):
            if not any(last in own for own in fields):
                yield f"{name} is gone"
        elif bracket and not accepts(getattr(holder, last), bracket + parameters):
            yield f"{name} no longer takes {bracket}{parameters}"


def accepts(function, parameters):
    old = ast.parse(f"def f{parameters}: ...").body[0].args
    by_place = [a.arg for a in old.posonlyargs + old.args]
    required = by_place[: len(by_place) - len(old.defaults)]
    by_name = {a.arg: a.arg for a in old.kwonlyargs}
    needed = {a.arg: a.arg for a, d in zip(old.kwonlyargs, old.kw_defaults, strict=True) if not d}
    more, other = ["more"] * 20 * bool(old.vararg), {"other": ""} if old.kwarg else {}
    now, only = inspect.signature(function), len(old.posonlyargs)
    try:
        now.bind(*required, **needed)
        now.bind(*by_place[:only], **{name: name for name in by_place[only:]}, **by_name)
        bound = now.bind(*by_place, *more, **by_name, **other).arguments
    except TypeError:
        return False
    return all(bound.get(name) == name for name in by_place[only:])


@pytest.mark.parametrize("stored", sorted(HERE.glob("api-*.txt")), ids=lambda path: path.stem)
def test_each_name_is_in_its_old_place_and_takes_its_old_arguments(stored):
    faults = set()
    for line in stored.read_text().splitlines():
        name, _, members = line.partition(":")
        faults |= {f"{name}.{f}" for f in faults_in(importlib.import_module(name), members)}
    assert sorted(faults - {f"conformance.{name} is gone" for name in DROPPED}) == []


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        (lambda a, b=0, new=0, *, c=0, newer=0: 0, True),
        (lambda a, new=0, b=0, *, c=0: 0, False),
        (lambda a, renamed=0, *, c=0: 0, False),
        (lambda a, b, *, c=0: 0, False),
        (lambda a, *, b=0, c=0: 0, False),
        (lambda a, b=0: 0, False),
        (lambda a, b=0, *, c=0, new: 0, False),
    ],
)
def test_a_changed_signature_is_noticed(now, kept):
    assert accepts(now, "(a, b=..., *, c=...)") == kept


def test_a_list_of_todays_names_can_be_stored():
    lines = dict(line.split(":", 1) for line in public_api.lines())
    assert " moved_to(module, *names)" in lines["conformance.moved"]
    for name, members in lines.items():
        assert not list(faults_in(importlib.import_module(name), members))


@pytest.mark.parametrize("kind", ["cpu", "gpu", "xpu", "plugin"])
def test_each_case_id_is_still_a_case(kind):
    waiver = Waiver("", (), (), (), "", DAY)
    device, profile = Device(kind), Profile(waivers=(waiver,), paddle_cuda_kernels=tuple(KERNELS))
    facts = {"paddle": "3.3.1", "commit": "", "platform": ""}
    target = Target(device, *facts.values(), DAY, profile)
    full, deep = ({case.id for case in cases_for(target, tier)} for tier in ("full", "deep"))
    for path in filter(released.is_released, mustpass.FOLDER.iterdir()):
        listed = mustpass.MustPass(path.read_text())
        ids = {case.id for case in listed.cases(listed.subject(device, facts, profile, DAY))}
        assert len(ids) > 1000
        assert ids - (full & deep) == set()
    only_deep = [i for path in HERE.glob("deep-cases-*.txt") for i in path.read_text().split()]
    assert {f"{name}/{device.name}" for name in only_deep} - deep == set()


def test_released_lists_and_bundles_are_unchanged():
    digests = released.digests()
    assert mustpass.FOLDER / "1.json" in digests
    assert {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in digests} == digests
