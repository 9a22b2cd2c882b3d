"""Real runs: two nights, shards, several cards, another host, and runs that collide or stop."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace as Bag

import pytest
from report_samples import GOLD, kept

from conformance.cli import main
from conformance.plugin import PACKAGE, recorder
from conformance.report import page
from conformance.report.model import blank_result
from conformance.report.store import read_report
from conformance.runner.heading import heading
from conformance.runner.plan import group
from conformance.runner.planning import make_plan

ROOT = PACKAGE.parent
SMALL = ("--rng-op=gaussian", "--rng-dtype=fp32", "-k", "golden")


def outcomes(folder):
    return {r["id"]: (r["outcome"], r.get("digest")) for r in read_report(folder)["results"]}


def has_its_page(folder):
    return (folder / "report.html").read_text() == page.render(read_report(folder))


def test_two_nights(suite, cli, python, zoo_plugin, tmp_path, capsys):
    options = ("--rng-device=host_npu", "--rng-op=gaussian,uniform", "--rng-dtype=fp32")
    options += ("-k", "DIST-LAW or GOLD-BITS or SEED-REPEAT")
    faulty = zoo_plugin | {"ZOO_FAULT": "std_as_variance"}
    first, second = suite(*options, env=zoo_plugin), suite(*options, env=faulty)
    assert (first.status, second.status) == (0, 1)
    assert main(["diff", str(first.folder), str(second.folder), "--all"]) == 1
    news = capsys.readouterr().out
    broken = second.results(outcome="failed")
    assert {(r["op"], r["requirement"]) for r in broken} == {("gaussian", "DIST-LAW")}
    assert f"New failures ({len(broken)})" in news
    assert "GOLD-BITS/bits-global-seed/gaussian/float32/shifted/host_npu:0: digest" in news
    assert ("uniform" in news, "Vanished" in news) == (False, False)
    assert all(result["findings"][0]["figures"] for result in broken)
    assert broken[0]["id"] in (second.folder / "report.html").read_text()

    assert main(["repro", broken[0]["id"], "--rng-report", str(second.folder)]) == 0
    program, advice = capsys.readouterr()
    assert [python("-c", program, env=env).status for env in (faulty, zoo_plugin)] == [1, 0]
    again = suite(*shlex.split(advice.splitlines()[-1])[4:-2], env=faulty)
    assert [r["detail"] for r in again.results()] == [broken[0]["detail"]]


def test_three_shards_equal_their_part_of_one_run_on_every_card(
    suite, host_plugin, tmp_path, capsys
):
    options = ("--rng-op=gaussian", "--rng-dtype=fp16,fp32,fp64")
    options += ("-k", "bits-global-seed or SEED-REPEAT")
    whole = suite(*options, "--rng-device=all", "-n", "2", env=host_plugin)
    options += ("--rng-device=host_npu:1",)
    shards = [suite(*options, f"--rng-shard={i}/3", env=host_plugin) for i in (1, 2, 3)]
    assert list(whole.report["verdict"]["devices"]) == ["cpu", "host_npu:0", "host_npu:1"]
    assert [(run.status, run.report["verdict"]["complete"]) for run in shards] == [(0, True)] * 3
    folders = [str(run.folder) for run in shards]

    assert main(["merge", *folders, "--out", str(tmp_path)]) == 0
    assert outcomes(tmp_path) == {
        name: seen for name, seen in outcomes(whole.folder).items() if name.endswith("host_npu:1")
    }
    assert read_report(tmp_path)["verdict"]["conformant"]
    selected = shards[0].report["run"]["selection"]["cases"]
    counts = f"complete: yes, filtered: {len(outcomes(tmp_path))} of {selected} cases"
    assert counts in capsys.readouterr().out
    assert f"complete: yes, filtered: {len(whole.outcomes)} of " in whole.output
    assert main(["merge", *folders[:2], "--out", str(tmp_path)]) == 1
    verdict = read_report(tmp_path)["verdict"]
    assert (verdict["complete"], verdict["conformant"]) == (False, False)
    assert "missing shard 3/3" in capsys.readouterr().out
    assert has_its_page(tmp_path)


@pytest.fixture(scope="module")
def plan():
    return make_plan(Bag(rng_device=["cpu"]))


@pytest.mark.xdist_group("plan")
def test_shards_are_disjoint_balanced_and_keep_samples_together(plan):
    parts = [replace(plan, shard=(index, 5)).cases() for index in range(1, 6)]
    assert Counter(case for part in parts for case in part) == Counter(plan.cases())
    assert max(map(len, parts)) < 1.02 * min(map(len, parts))
    assert sum(len(set(map(group, part))) for part in parts) == len(set(map(group, plan.cases())))
    assert replace(plan, shard=(2, 5), seed=1).cases() == parts[1]


@pytest.mark.xdist_group("plan")
def test_a_late_timer_does_not_undo_the_last_save(plan, tmp_path, monkeypatch):
    case = plan.cases()[0]
    monkeypatch.setattr(recorder, "SAVE_SECONDS", 0)
    own = recorder.Recorder(replace(plan, report=tmp_path, ids=(case.id,)))
    result = json.dumps(blank_result(case) | {"outcome": "passed"})
    with own._lock:
        own.pytest_runtest_logreport(Bag(nodeid=f"x[{case.id}]", rng_result=result))
        timer = own._timer
        time.sleep(0.1)  # it fires, and waits for the lock
        own.pytest_sessionfinish(Bag(), 0)
    timer.join()
    assert has_its_page(tmp_path)


@pytest.mark.xdist_group("plan")
def test_a_whole_run_saves_as_often_as_a_small_one(plan, tmp_path):
    case, own = plan.cases()[0], recorder.Recorder(replace(plan, report=tmp_path))
    result = json.dumps(blank_result(case) | {"outcome": "passed"})
    own.pytest_runtest_logreport(Bag(nodeid=f"x[{case.id}]", rng_result=result))
    own._timer.cancel()
    assert len(plan.cases()) > 5000
    assert own._timer.interval < 3


@pytest.mark.xdist_group("plan")
def test_the_heading_names_an_odd_version_missing_goldens_and_fixed_defects(plan, tmp_path):
    machine = replace(plan.machine, facts=plan.machine.facts | {"paddle": "vendor build 7"})
    profile = replace(plan.profile, device="cpu", golden=tmp_path, fixed=("C5",))
    targets = {"cpu": replace(plan.targets["cpu"], profile=profile)}
    run = heading(replace(plan, machine=machine, profile=profile, targets=targets))["run"]
    version, goldens = run["notes"]
    assert "'vendor build 7' cannot be parsed: it is judged as 3." in version
    assert "does not exist, so cpu has no goldens" in goldens
    assert run["fixed"] == {"cpu": ["C5"]}


def test_an_exception_of_a_hook_is_not_the_kernels(suite, tmp_path):
    (tmp_path / "impatient.py").write_text(
        "import pytest\n"
        "def pytest_runtest_setup(item):\n"
        "    if 'long-run' in item.name: pytest.fail('Timeout >1.0s')\n"
    )
    run = suite(*SMALL, "-p", "impatient", env={"PYTHONPATH": f"{tmp_path}:{ROOT}"})
    assert (run.status, run.report["counts"]) == (1, {"passed": 3, "not-run": 1})
    assert "conformant: not judged, stream-stable: yes, complete: NO" in run.output
    assert "not the backend: pytest or a plug-in of it raised Failed: Timeout >1.0s" in run.output


def test_a_worker_behind_a_socket(suite, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment |= {"PYTHONPATH": str(ROOT), "PYTEST_PLUGINS": "conformance.plugin"}
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Accept loop" in line for line in server.stdout)
            run = suite(*SMALL, "--tx", f"socket={address}", "--junitxml", tmp_path / "junit.xml")
        finally:
            server.kill()
        assert "4 passed" in server.stdout.read()
    assert (run.status, run.report["counts"]) == (0, {"passed": 4}), run.output
    assert "<failure" not in (tmp_path / "junit.xml").read_text()
    # diff compares the digests of golden cases across releases of the suite.
    assert [r["digest"] for r in kept()["results"] if r["id"] == GOLD] == [
        r["digest"] for r in run.results(id=GOLD)
    ]


def test_two_runs_at_once_leave_one_whole_report_and_its_page(suite, tmp_path):
    def run(dtype):
        return suite("--rng-op=gaussian", dtype, "-k", "golden", f"--rng-report={tmp_path}").status

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, ["--rng-dtype=fp32", "--rng-dtype=fp64"])) == [0, 0]
    report = read_report(tmp_path)
    assert report["verdict"]["complete"]
    assert [*{r["dtype"] for r in report["results"]}] == report["run"]["selection"]["dtypes"]
    assert has_its_page(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "report.json"]


def test_an_interrupted_run_gets_a_page_of_its_own(tmp_path):
    (tmp_path / "report.html").write_text("of an earlier run")
    command = [sys.executable, "-m", "pytest", "conformance", "-v", "-p", "no:cacheprovider"]
    command += ["--rng-dtype=fp32", f"--rng-report={tmp_path}"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    ) as run:
        assert any("PASSED" in line for line in run.stdout)
        stale = (tmp_path / "report.html").exists()
        run.send_signal(signal.SIGTERM)
        run.communicate()
    assert (run.returncode, stale) == (2, False)
    assert "<title>Incomplete" in (tmp_path / "report.html").read_text()
    assert has_its_page(tmp_path)
