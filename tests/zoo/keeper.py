"""Runs the suite's cases on the zoo plug-in, without the cost of starting pytest for each fault."""

import contextlib
import copy
import ctypes
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from unittest import mock

from faults import FAULTS

from conformance.backend import elsewhere, sample, trial
from conformance.backend.child import Child
from conformance.backend.discovery import discover
from conformance.runner import matrix, planning
from conformance.runner.supervisor import Supervisor

BY_NAME = {fault.name: fault for fault in FAULTS}
# Paddle reads the table of kernels once, so a fault in it needs a process of its own.
IN_THE_REGISTRY = {"DISPATCH-DEVICE", "CONTRACT-REGISTERED", "CONTRACT-COVERAGE"}
# The zoo has these kernels, or some of their dtypes, only while one of their faults is chosen.
ONLY_WHEN_FAULTY = {"binomial", "dirichlet", "gumbel_softmax", "randperm", "rrelu"}
DEATHS = ("crashed", "timed-out")
# For each set of variables: the devices, and the process that found them while it is unused.
_machines, _unused = {}, {}


def _machine_under(variables):
    key = frozenset(variables.items())
    if key not in _machines:
        while _unused:
            _unused.popitem()[1].close()
        _unused[key] = Child()
        _machines[key] = discover(_unused[key])
    return copy.deepcopy(_machines[key])


def supervisor_of(plan, variables):
    """As in a serial run, the process that found the devices goes on as the kernel process."""
    return Supervisor(plan, started=_unused.pop(frozenset(variables.items()), None))


def plan_on(variables, **options):
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch.object(planning, "discover", lambda _: _machine_under(variables)),
    ):
        given = {"device": ["host_npu"], **options}
        return planning.make_plan(
            Namespace(**{f"rng_{name}": value for name, value in given.items()})
        )


def with_device(plan, **changes):
    """The same plan, where the device is said to be otherwise."""
    targets = {k: replace(t, device=replace(t.device, **changes)) for k, t in plan.targets.items()}
    return replace(plan, targets=targets)


def results_of(plan, variables, requirements=()):
    """The results of a plan's cases, or of those of some requirements, in a new kernel process."""
    cases = [c for c in plan.cases() if not requirements or c.requirement in requirements]
    runner = supervisor_of(plan, variables)
    with mock.patch.dict(os.environ, variables), contextlib.closing(runner):
        return [runner.run(case) for case in cases]


def switch_fault(case, name):
    """The body of a case: switches a running plug-in to a fault, and forgets what was drawn."""
    os.environ["ZOO_FAULT"] = name
    ctypes.CDLL(str(next(Path(os.environ["CUSTOM_DEVICE_ROOT"]).glob("*.so")))).ZooReadFault()
    sample._samples.clear()
    trial._shared.clear()
    elsewhere.dismiss()
    case.judged = True


class Keeper:
    """Faults of one op that follow each other share a kernel process."""

    def __init__(self, plugin):
        self.plugin, self.plan = plugin, plan_on(plugin)
        self.cases = matrix.cases_for(self.plan.targets["host_npu:0"], "quick")
        self.runner, self.op = None, None

    def results(self, fault, requirement):
        """Yields the results of one requirement's cases, on the fault's op and dtype."""
        variables = {**self.plugin, "ZOO_FAULT": fault.name}
        registry = requirement in IN_THE_REGISTRY
        alone = registry or fault.outcome in DEATHS or fault.name == "overruns_allocation"
        if alone or fault.op != self.op:
            self.close()
            plan = plan_on(variables) if registry or fault.op in ONLY_WHEN_FAULTY else self.plan
            patience = 5 if fault.outcome == "timed-out" else 120
            self.runner = supervisor_of(replace(plan, patience=patience), variables)
        self.op = None if alone else fault.op
        cells = ((fault.op, fault.dtype), (None, None))
        cases = [c for c in self.cases if c.requirement == requirement and c[2:4] in cells]
        with mock.patch.dict(os.environ, variables):
            if not alone:
                whole_device = next(case for case in self.cases if case.op is None)
                assert not self.runner.gather(whole_device, switch_fault, fault.name).findings
            yield from map(self.runner.run, cases)

    def beside(self, fault, *requirements):
        """The results of the plainest cases of other requirements, under the fault that is on."""
        cases = [c for c in self.cases if c.requirement in requirements and not c.pinned]
        own = [c for c in cases if c[2:4] == (fault.op, fault.dtype) and c.cell.headline]
        with mock.patch.dict(os.environ, {**self.plugin, "ZOO_FAULT": fault.name}):
            return [self.runner.run(case) for case in own if matrix.spec_of(case).uses_sample]

    def catch(self, fault, requirement):
        """The first result that has the outcome which the fault calls for."""
        seen = []
        with contextlib.closing(self.results(fault, requirement)) as results:
            for result in results:
                if result["outcome"] == fault.outcome:
                    return result
                seen.append(f"{result['outcome']} {result['id']} {result['detail']}")
        raise AssertionError("\n".join([f"{requirement} misses {fault.name}", *seen]))

    def close(self):
        if self.runner:
            self.runner.close()
