"""Makes the plan, or takes it from the controller, and installs the hooks that carry it out."""

import os
import pickle

import pytest

from conformance.backend.child import die_with_parent
from conformance.files import InputError
from conformance.plugin.items import Items
from conformance.plugin.recorder import Recorder
from conformance.plugin.workers import Workers
from conformance.runner.plan import make_plan


def start(config: pytest.Config, name: str) -> None:
    manager = config.pluginmanager
    if given := getattr(config, "workerinput", None):
        if given["rng-local"]:
            die_with_parent(os.getppid())
        manager.register(Items(pickle.loads(given[name]), in_process=False), name)
        return
    try:
        plan = make_plan(config.option)
        recorder = Recorder(plan)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    workers = getattr(config.option, "numprocesses", None)
    manager.register(Items(plan, in_process=workers == 0 or config.option.usepdb), name)
    manager.register(recorder)
    if hasattr(config.option, "numprocesses"):
        if config.option.tx and config.option.dist == "no" and workers is None:
            config.option.dist = "load"
        manager.register(Workers(plan, name))
