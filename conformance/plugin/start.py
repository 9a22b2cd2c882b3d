"""Makes the plan, or takes it from the controller, and installs the hooks that carry it out."""

import os
import pickle

import pytest

from conformance.backend.child import Child, die_with_parent
from conformance.plugin.items import Items
from conformance.plugin.junit import Junit
from conformance.plugin.recorder import Recorder
from conformance.plugin.workers import Workers
from conformance.runner.options import refuse_windows
from conformance.runner.planning import make_plan


def start(config: pytest.Config, name: str) -> None:
    manager = config.pluginmanager
    if given := getattr(config, "workerinput", None):
        if given["rng-local"]:
            die_with_parent(os.getppid())
        manager.register(Items(pickle.loads(given[name]), in_process=False), name)
        return
    refuse_windows()
    workers, child = getattr(config.option, "numprocesses", None), Child()
    config.add_cleanup(child.close)
    plan = make_plan(config.option, child)
    # In a serial run it goes on as the kernel process, unless it has touched several cards.
    serial = workers is None and not getattr(config.option, "tx", None)
    if not serial or sum(bool(device.card) for device in plan.machine.devices) > 1:
        child.close()
    recorder = Recorder(plan)
    manager.register(Items(plan, workers == 0 or config.option.usepdb, child), name)
    manager.register(recorder)
    manager.register(Junit(recorder.why_incomplete))
    if hasattr(config.option, "numprocesses"):
        if config.option.tx and config.option.dist == "no" and workers is None:
            config.option.dist = "load"
        manager.register(Workers(plan, name))
