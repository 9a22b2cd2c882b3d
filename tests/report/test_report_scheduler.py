"""The scheduler's choices, played out with stand-ins for xdist's workers."""

from collections import Counter, defaultdict
from types import SimpleNamespace as Bag

import pytest

from conformance.catalog.devices import Device
from conformance.plugin import PACKAGE
from conformance.plugin.workers import GIB, Scheduler, without_paths, worker_limits

CARDS = ("gpu:0", "gpu:1")
IDS = [
    f"test_x.py::test[DIST-LAW/check{n}/op{op}/float32/set/{device}]"
    for device in CARDS
    for op in range(12)
    for n in range(4)
]


class Worker:
    def __init__(self, host):
        self.gateway = Bag(id="gw", spec=Bag(ssh=host, socket=None))
        self.queue, self.ran, self.shutting_down = [], [], False
        self.send_runtest_some = self.queue.extend

    def shutdown(self):
        self.shutting_down = True


def start(hosts, limit):
    config = Bag(getvalue=lambda _: ["popen"] * len(hosts), option=Bag(loadscopereorder=True))
    config.getoption = config.getvalue
    scheduler, workers = Scheduler(config, None, dict.fromkeys(CARDS, limit)), [*map(Worker, hosts)]
    for worker in workers:
        scheduler.add_node(worker)
        scheduler.add_node_collection(worker, IDS)
    scheduler.schedule()
    return scheduler, workers


def play(scheduler, workers):
    """The most workers that each host had on each card at once."""
    most = Counter()
    while busy := [worker for worker in workers if worker.queue]:
        most |= Counter((w.gateway.spec.ssh, IDS[w.queue[0]][-6:-1]) for w in busy)
        for worker in busy:
            worker.ran.append(IDS[worker.queue[0]])
            scheduler.mark_test_complete(worker, worker.queue.pop(0))
    return most


@pytest.mark.parametrize(
    ("hosts", "limit", "each"),
    [([None] * 6, 2, 2), ([None] * 2, 8, 1), ([None], 1, 1), (["a"] * 3 + ["b"] * 3, 1, 1)],
)
def test_workers_spread_over_cards_up_to_the_cap_and_keep_groups_whole(hosts, limit, each):
    scheduler, workers = start(hosts, limit)
    assert play(scheduler, workers) == {(host, card): each for host in hosts for card in CARDS}
    assert sorted(name for worker in workers for name in worker.ran) == sorted(IDS)
    owners = defaultdict(set)
    for worker in workers:
        for name in worker.ran:
            owners[name.split("/", 2)[2]].add(worker)
    assert {len(own) for own in owners.values()} == {1}


def test_a_dead_worker_loses_only_the_case_that_it_was_on():
    scheduler, (dead, alive) = start([None] * 2, 1)
    lost = scheduler.remove_node(dead)
    play(scheduler, [alive])
    assert lost == IDS[dead.queue[0]]
    assert sorted([lost, *alive.ran]) == sorted(IDS)


@pytest.mark.parametrize(("gib", "limit"), [(0, 4), (2, 1), (16, 5), (80, 8)])
def test_the_cap_follows_the_memory_of_the_card(gib, limit):
    plan = Bag(targets={"gpu:0": Bag(device=Device("gpu", memory=gib * GIB))})
    assert worker_limits(plan) == {"gpu:0": limit}


def test_other_hosts_get_no_bare_paths(tmp_path):
    target = f"{PACKAGE}/cases/test_golden.py::test_bits"
    assert without_paths(["-q", target, "--rng-report", str(tmp_path)], [target]) == (
        *("--pyargs", "-q", "conformance.cases.test_golden::test_bits"),
        f"--rng-report={tmp_path}",
    )
