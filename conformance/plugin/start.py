"""Makes the plan, or takes it from the controller, and installs the hooks that carry it out."""

import os
import pickle

import pytest

from conformance.backend.child import die_with_parent
from conformance.plugin.items import Items
from conformance.plugin.junit import Junit
from conformance.plugin.recorder import Recorder
from conformance.plugin.workers import Workers
from conformance.runner.planning import make_plan


def start(config: pytest.Config, name: str) -> None:
    manager = config.pluginmanager
    if given := getattr(config, "workerinput", None):
        if given["rng-local"]:
            die_with_parent(os.getppid())
        manager.register(Items(pickle.loads(given[name]), in_process=False), name)
        return
    plan = make_plan(config.option)
    recorder = Recorder(plan)
    workers = getattr(config.option, "numprocesses", None)
    manager.register(Items(plan, in_process=workers == 0 or config.option.usepdb), name)
    manager.register(recorder)
    manager.register(Junit(recorder.why_incomplete))
    if hasattr(config.option, "numprocesses"):
        if config.option.tx and config.option.dist == "no" and workers is None:
            config.option.dist = "load"
        manager.register(Workers(plan, name))
