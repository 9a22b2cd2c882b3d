"""A reproduction holds the classes that its steps use."""

import contextlib
from pathlib import Path

import peer_probes
import pytest

from conformance.backend.child import Child
from conformance.backend.program import Transcript, definitions_of
from conformance.backend.script import Script
from conformance.catalog.devices import Device


def test_a_module_with_subclasses_of_paddles_does_not_import_it(python):
    check = "import sys, peer_probes; sys.exit('paddle' in sys.modules)"
    paths = f"{Path(__file__).parent}:."
    assert python("-c", check, env={"PYTHONPATH": paths}).status == 0


def test_layers_and_datasets_give_the_same_when_run_and_when_printed(python):
    expected = [True, 1, [0.0, 18.0, 0.0, 54.0]]
    with contextlib.closing(Child()) as child:
        assert child.call(peer_probes.through, peer_probes.Net) == expected
    script = Script(Transcript("", Device("cpu")))
    result = script.note(peer_probes.through, peer_probes.Net)
    program = script.transcript.then(f"print({result})").program()
    run = python("-c", program, env={"PYTHONPATH": ""}, cwd="/")
    assert (run.status, str(expected) in run.output) == (0, True), run.output


@pytest.mark.parametrize("first", [peer_probes.Shape, peer_probes.Square])
def test_a_base_comes_before_a_subclass_that_it_uses(first):
    namespace = {}
    exec("\n".join(definitions_of(first)), namespace)
    assert namespace["Square"]().doubled(2).side == 12
