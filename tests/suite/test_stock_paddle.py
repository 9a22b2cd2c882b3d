"""The whole suite on stock Paddle: the product's main job."""

import datetime
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from conformance.catalog.defects import DEFECTS
from conformance.catalog.devices import Device
from conformance.catalog.releases import NEWEST
from conformance.catalog.requirements import AREAS
from conformance.catalog.target import Target
from conformance.runner.matrix import cases_for

# One worker takes them all, so that the suite is run once.
pytestmark = pytest.mark.xdist_group("stock")

ON_STOCK = [
    defect
    for defect in DEFECTS.values()
    if NEWEST in defect.releases and {"api", "cpu"} & set(defect.layer.split())
]


@pytest.fixture(scope="module")
def stock(suite, tmp_path_factory):
    junit = tmp_path_factory.mktemp("junit") / "junit.xml"
    run = suite("-n", "auto", f"--junitxml={junit}")
    run.junit, run.all = junit, run.report["results"]
    return run


def test_is_green_with_both_verdicts(stock):
    assert stock.status == 0, stock.output[-5000:]
    verdict = {"conformant": True, "stream_stable": True, "complete": True}
    assert stock.report["verdict"] == {**verdict, "devices": {"cpu": verdict}}
    assert {r["outcome"] for r in stock.all} == {"passed", "known-defect", "unsupported"}


def test_every_case_has_one_result_and_every_area_is_judged(stock):
    target = Target(Device("cpu"), NEWEST, "", "", datetime.date.today())
    assert [r["id"] for r in stock.all] == sorted(case.id for case in cases_for(target, "quick"))
    assert {r["area"] for r in stock.all if r["outcome"] == "passed"} == set(AREAS)


def test_output_has_header_grid_and_each_defect(stock):
    assert f"Paddle {NEWEST}" in stock.output
    assert "devices: cpu" in stock.output
    row = next(line for line in stock.output.splitlines() if line.startswith("gaussian_inplace "))
    assert row.split()[1:4] == ["n/a", "n/a", "known"]
    assert [d.id for d in ON_STOCK if d.strict_on and d.title not in stock.output] == []


def test_junit_has_every_case(stock):
    cases = list(ElementTree.parse(stock.junit).iter("testcase"))
    assert sorted(c.get("name").partition("[")[2][:-1] for c in cases) == [
        r["id"] for r in stock.all
    ]


def test_defects_are_found_by_general_cases_too(stock):
    general = {d for r in stock.all if "pinned-" not in r["id"] for d in r.get("defects", ())}
    by_chance = {"C1", "C2", "C11", "C19"}
    assert {defect.id for defect in ON_STOCK} - by_chance <= general


@pytest.mark.parametrize("defect", [d for d in ON_STOCK if d.strict_on], ids=lambda d: d.id)
def test_generated_repro_shows_the_defect(stock, defect, tmp_path):
    (result,) = (r for r in stock.all if r["id"] == defect.pinned_case("cpu").id)
    assert defect.id in result["defects"]
    assert "conformance" not in result["repro"]
    done = subprocess.run(
        [sys.executable, "-"], input=result["repro"], cwd=tmp_path, text=True, capture_output=True
    )
    assert done.returncode == 1, done.stderr


def test_outcomes_do_not_depend_on_workers_order_or_company(stock, suite, tmp_path):
    (tmp_path / "backwards.py").write_text(
        "import pytest\n"
        "@pytest.hookimpl(trylast=True)\n"
        "def pytest_collection_modifyitems(items):\n"
        "    items.reverse()\n"
    )
    whole = {r["id"]: (r["outcome"], r.get("digest")) for r in stock.all}
    chosen = ("--rng-op", "normal_,TruncatedNormal", "--rng-dtype", "FP32")
    alone = "INDEP-LAG/lags/gaussian_inplace/float32/shifted/cpu"
    for run in (
        suite(*chosen, "-p", "backwards", "-o", f"pythonpath=. {tmp_path}"),
        suite("--rng-case", alone, "-n", "0"),
    ):
        assert run.status == 0
        for result in run.report["results"]:
            assert (result["outcome"], result.get("digest")) == whole[result["id"]], result["id"]


def test_strict_fails_known_defects(suite):
    run = suite("--rng-strict", "--rng-op=gaussian", "--rng-dtype=fp64", "-k", "needs-fp64")
    assert run.status == 1
    assert set(run.outcomes.values()) == {"failed"}
    assert run.report["verdict"]["conformant"] is False
    assert "expected" in run.output
    assert "reproduce: python -m conformance repro DIST-PARAMETERS/" in run.output
