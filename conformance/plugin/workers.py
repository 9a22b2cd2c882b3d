"""How many xdist workers there are, and which cases each gets."""

import os
import pickle
from collections import Counter
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import pytest
from xdist.scheduler import LoadScopeScheduling

from conformance.plugin import PACKAGE
from conformance.plugin.items import case_in
from conformance.runner.plan import Plan, group

GIB = 2**30
# A CUDA context, a call of 2^24 values with its operands, and a second process beside them.
CARD_BYTES_A_WORKER = 3 * GIB
HOST_BYTES_A_WORKER = 3 * GIB // 2
MOST_ON_A_CARD = 8
# Past this, starting workers takes longer than the run.
MOST_ON_THE_CPU = 32


def worker_limits(plan: Plan) -> dict[str, int]:
    """How many workers may use each device at once."""
    limits = {}
    for name, target in plan.targets.items():
        fit = target.device.memory // CARD_BYTES_A_WORKER if target.device.memory else 4
        limits[name] = MOST_ON_THE_CPU if name == "cpu" else max(1, min(fit, MOST_ON_A_CARD))
    return limits


def without_paths(arguments: list[str], targets: list[str]) -> tuple[str, ...]:
    """The same command line, with cases named as modules and other paths joined to their option."""
    words = ["--pyargs"]
    for word in arguments:
        name, colons, test = word.partition("::")
        if not os.path.exists(name):  # noqa: PTH110  (Path.exists raises for a long word)
            words.append(word)
        elif word in targets:
            path = Path(name).resolve().with_suffix("")
            module = f".{path.name}" if path.parent == PACKAGE / "cases" else ""
            words.append(f"{PACKAGE.name}.cases{module}{colons}{test}")
        else:
            words[-1] += f"={word}" if words[-1].startswith("--") else word
    return tuple(words)


class Workers:
    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.name = plan, name

    @pytest.hookimpl(wrapper=True)
    def pytest_xdist_auto_num_workers(self) -> Generator[None, int, int]:
        cores = yield
        fit = psutil.virtual_memory().available // HOST_BYTES_A_WORKER
        groups = len({group(case) for case in self.plan.cases()})
        return min(cores, max(1, fit), groups, sum(worker_limits(self.plan).values()))

    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: list[Any]) -> None:
        """xdist refuses to send other hosts any argument that is a path on this one."""
        if any(spec.chdir for spec in specs) and not config.getoption("rsyncdir", None):
            given = config.invocation_params
            arguments = without_paths([str(word) for word in given.args], config.args)
            config.invocation_params = replace(given, args=arguments, plugins=given.plugins)

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[self.name] = pickle.dumps(self.plan)
        node.workerinput["rng-local"] = bool(node.gateway.spec.popen)

    @pytest.hookimpl(tryfirst=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> "Scheduler":
        return Scheduler(config, log, worker_limits(self.plan))


class Scheduler(LoadScopeScheduling):  # type: ignore[misc]
    """Hands out whole groups. A worker stays on its device, and a card takes only so many."""

    def __init__(self, config: pytest.Config, log: Any, limits: dict[str, int]) -> None:
        super().__init__(config, log)
        self._limits = limits
        self._on: dict[Any, str] = {}

    def _split_scope(self, nodeid: str) -> str:
        case = case_in(nodeid)
        return group(case) if case else nodeid

    def _assign_work_unit(self, node: Any) -> None:
        host = _host(node)
        others = (n for n in self.assigned_work if n is not node and _host(n) == host)
        busy = Counter(self._on.get(other) for other in others)
        waiting = {scope.partition("/")[0]: scope for scope in reversed(self.workqueue)}
        free = [d for d in waiting if busy[d] < self._limits.get(d, MOST_ON_THE_CPU)]
        if not free:
            node.shutdown()
            return
        self._on[node] = min(free, key=lambda device: (device != self._on.get(node), busy[device]))
        self.workqueue.move_to_end(waiting[self._on[node]], last=False)
        super()._assign_work_unit(node)

    def remove_node(self, node: Any) -> str | None:
        """The case that a dead worker was on has its result, and is not run again."""
        for unit in self.assigned_work[node].values():
            for nodeid in (name for name, done in unit.items() if not done):
                unit[nodeid] = True
                self.assigned_work[node] = {
                    s: u for s, u in self.assigned_work[node].items() if not all(u.values())
                }
                super().remove_node(node)
                return nodeid
        return super().remove_node(node)


def _host(node: Any) -> str:
    spec = node.gateway.spec
    return str(spec.ssh or spec.socket or "").partition(":")[0]
