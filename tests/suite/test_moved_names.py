"""A released name is still found in the module that it has left."""

from importlib import import_module

import pytest


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("catalog.profile", "storage.profiles", ("read_profile", "Vocabulary", "MAX_WAIVERS")),
        ("catalog.goldens", "storage.goldens", ("read", "held_to", "Scenario", "PACKAGED")),
        ("runner.plan", "runner.planning", ("make_plan", "target_of", "choose_devices")),
    ],
)
def test_the_old_import_works(old, new, names):
    before, now = import_module(f"conformance.{old}"), import_module(f"conformance.{new}")
    assert [getattr(before, name) for name in names] == [getattr(now, name) for name in names]
    assert not hasattr(before, "no_such_name")
