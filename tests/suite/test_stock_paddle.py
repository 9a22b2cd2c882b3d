"""The whole suite on stock Paddle: the product's main job."""

import datetime
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.devices import Device
from conformance.catalog.releases import NEWEST
from conformance.catalog.requirements import AREAS
from conformance.catalog.target import Target
from conformance.runner.matrix import cases_for, spec_of

# One worker takes them all, so that the suite is run once.
pytestmark = pytest.mark.xdist_group("stock")

ON_STOCK = [
    defect
    for defect in DEFECTS.values()
    if NEWEST in defect.releases and {"api", "cpu"} & set(defect.layer.split()) and not defect.flags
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
    assert row.split()[1:5] == ["n/a", "n/a", "should", "extreme"]
    words = {line.split()[0]: line.split()[1:] for line in stock.output.splitlines() if line}
    assert (words["randint"][:2], words["rnn"][1:3]) == (["ok", "ok"], ["wrong", "C34"])
    assert len(stock.output.partition("Paddle RNG conformance")[2].splitlines()) < 140
    assert [d.id for d in ON_STOCK if "cpu" in d.strict_on and d.title not in stock.output] == []


def test_junit_has_every_case(stock):
    cases = list(ElementTree.parse(stock.junit).iter("testcase"))
    assert sorted(c.get("name").partition("[")[2][:-1] for c in cases) == [
        r["id"] for r in stock.all
    ]


def test_defects_are_found_by_general_cases_too(stock):
    general = {d for r in stock.all if "pinned-" not in r["id"] for d in r.get("defects", ())}
    by_chance = {"C1", "C2", "C11", "C19", "C29", "C43", "C59"}
    assert {defect.id for defect in ON_STOCK} - by_chance <= general


def test_every_known_defects_program_exits_1(stock, python, tmp_path):
    """A race may not show again."""
    known = [r for r in stock.all if r["outcome"] == "known-defect"]
    known = [r for r in known if not {"C11", "C43"} & set(r["defects"])]
    assert {d.id for d in ON_STOCK if "cpu" in d.strict_on} <= {
        d for r in known for d in r["defects"]
    }
    assert not [r["id"] for r in known if "conformance" in r["repro"]]
    # One stands for those that differ only in dtype or parameters.
    known = list({(*r["defects"], *r["id"].split("/")[:3]): r for r in known}.values())
    (tmp_path / "programs.json").write_text(json.dumps({r["id"]: r["repro"] for r in known}))
    run = python(Path(__file__).with_name("run_programs.py"), tmp_path / "programs.json")
    statuses = json.loads(run.output.splitlines()[-1])
    assert statuses == dict.fromkeys((r["id"] for r in known), 1)


# Exits 1 only for a failed assert, or an exception that the defect predicts.
SNIPPET = """import numpy as np, paddle
try:
    exec({snippet!r})
except Exception as error:
    raise SystemExit(1 if type(error) is AssertionError or any(w in str(error) for w in {says}) else 3)
"""


def test_every_snippet_fails_on_the_paddle_that_has_its_defect(python, tmp_path):
    """C7 and C12 end their process, and are run apart."""
    certain = [d for d in ON_STOCK if "cpu" in d.strict_on and d.id not in ("C7", "C12")]
    programs = {
        d.id: SNIPPET.format(
            snippet=d.snippet,
            says=[*(sign.says for sign in d.signs if sign.says), "num_col_dims", "not initialized"],
        )
        for d in certain
    }
    (tmp_path / "programs.json").write_text(json.dumps(programs))
    run = python(Path(__file__).with_name("run_programs.py"), tmp_path / "programs.json")
    assert json.loads(run.output.splitlines()[-1]) == dict.fromkeys(programs, 1)


def test_two_ranks_ran_and_the_left_out_apis_are_shown(stock):
    assert {r["outcome"] for r in stock.all if "ranks" in r["id"] and not r["op"]} == {"passed"}
    (scan,) = stock.results(id="CONTRACT-COVERAGE/every-api/-/-/-/cpu")
    assert "fused_multi_transformer" in scan["detail"]


def test_only_cases_that_say_so_spend_the_budget(stock):
    spending = [Case.parse(r["id"]) for r in stock.all if "alpha" in r]
    assert [case.id for case in spending if not spec_of(case).statistical] == []


def test_a_fixed_defect_fails_just_its_own_cases(stock, suite, tmp_path):
    (tmp_path / "profile.toml").write_text('format = 1\ndevice = "cpu"\nfixed = ["C5"]\n')
    options = ("--rng-op=random_", "--rng-dtype=int32", "-k", "DIST- or RANGE- or HIGH-BITS")
    run = suite(*options, f"--rng-profile={tmp_path / 'profile.toml'}")
    before = {r["id"]: r for r in stock.all}
    assert run.status == 1
    for name, outcome in run.outcomes.items():
        own = "C5" in before[name].get("defects", ())
        assert outcome == ("failed" if own else before[name]["outcome"]), name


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
