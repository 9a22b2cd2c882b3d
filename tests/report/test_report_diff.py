"""diff tells news from noise, and repro prints a program."""

import shlex

import pytest
from report_samples import GOLD, KEPT, KNOWN, LAG, LAW, case, copies, kept, saved

from conformance.catalog.defects import DEFECTS
from conformance.cli import main
from conformance.report import news, text
from conformance.report.compare import compare
from conformance.report.merging import merge

SURE = next(name for name, defect in DEFECTS.items() if not defect.by_chance)
RARE = next(name for name, defect in DEFECTS.items() if defect.by_chance)
SUITE, SUITES_FAILURES = "Changes of the suite", "Failures that only the new suite finds"
BACK, CAME = "Known defects that came back", "Known defects that came or went"


def titles(old, new):
    changes = compare(old, new)
    return {t: [r["id"] for r in rs] for t, rs in changes.cases.items() if t != "Still failing"}


def with_outcome(outcome):
    return kept({LAW: None if outcome == "absent" else {"outcome": outcome}})


@pytest.mark.parametrize(
    ("was", "now", "title", "regressed"),
    [
        ("passed", "failed", "New failures", True),
        ("known-defect", "crashed", "New failures", True),
        ("waived", "failed", "New failures", True),
        ("absent", "timed-out", "New failures", True),
        ("passed", "absent", "Vanished cases", True),
        ("passed", "unsupported", "Vanished cases", True),
        ("passed", "not-run", "Vanished cases", True),
        ("passed", "no-golden", "Vanished cases", True),
        ("no-golden", "unsupported", "Vanished cases", True),
        ("failed", "absent", "Vanished cases", True),
        ("failed", "passed", "Fixed", False),
        ("advisory", "passed", "Fixed", False),
        ("failed", "waived", "Newly excused", False),
        ("failed", "known-defect", "Newly excused", False),
        ("passed", "advisory", "New advisories", False),
        ("passed", "known-defect", "Known defects that came or went", False),
        ("known-defect", "passed", "Known defects that came or went", False),
        ("unsupported", "passed", "New cases", False),
        ("no-golden", "passed", "New cases", False),
        ("failed", "crashed", None, False),
        ("unsupported", "absent", None, False),
        ("passed", "passed", None, False),
    ],
)
def test_a_change_of_outcome(was, now, title, regressed):
    old, new = with_outcome(was), with_outcome(now)
    assert titles(old, new) == ({title: [LAW]} if title else {})
    assert compare(old, new).regressed == regressed


@pytest.mark.parametrize(
    ("run", "changed"), [({}, [LAW, GOLD]), ({"seed": 1}, [GOLD]), ({"tier": "full"}, [GOLD])]
)
def test_digests_are_compared_where_the_draws_must_be_equal(run, changed):
    new = kept({name: {"digest": "0"} for name in (LAW, GOLD, KNOWN)}, **run)
    assert titles(kept(), new) == {"Changed streams": changed}


def test_the_environment_is_news_but_no_regression(tmp_path, capsys):
    new = kept()
    new["environment"] |= {"commit": "abc123", "driver": "550.1"}
    new["environment"]["devices"]["host_npu:0"]["card"] = "Model B"
    assert main(["diff", str(KEPT), saved(tmp_path, new)]) == 0
    output = capsys.readouterr().out
    assert output.startswith("No regression")
    for line in ("-> abc123", "driver: none -> 550.1", "host_npu:0 card: none -> Model B"):
        assert line in output


def test_many_failures_take_few_lines_unless_all_are_asked_for():
    changes = compare(copies(LAW, 500), copies(LAW, 500, outcome="failed"))
    assert "gaussian float32 on cpu: 500 cases of DIST-LAW" in news.as_text(changes)
    assert news.as_text(changes).count("passed -> failed") == 1
    assert news.as_text(changes, everything=True).count("passed -> failed") == 500


@pytest.mark.parametrize("option", [["--markdown"], ["--format", "markdown"]])
def test_markdown_keeps_messages_as_text(tmp_path, capsys, option):
    new = kept({LAW: {"outcome": "failed", "detail": "``<b>*x*</b>\x1b[2J\r# y`\nsecond"}})
    assert main(["diff", str(KEPT), saved(tmp_path, new), *option]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "## REGRESSION (new failures: 1)"
    assert rf"  - ``` {LAW}: passed -> failed: ``<b>*x*</b>\x1b[2J\r# y` ```" in lines


def test_bad_input_exits_2(tmp_path, capsys):
    assert main(["diff", str(KEPT), str(tmp_path)]) == 2
    assert "cannot read the report" in capsys.readouterr().err


def test_repro_prints_only_the_program_and_says_how_to_rerun(tmp_path, capsys, monkeypatch):
    report = kept(seed=7, tier="full", strict=True, profile="my npu.toml")
    saved(tmp_path / "reports/latest", report)
    monkeypatch.chdir(tmp_path)
    assert main(["repro", LAG]) == 0
    out, err = capsys.readouterr()
    assert out.strip() == case(report, LAG)["repro"].strip()
    assert shlex.split(err.splitlines()[-1])[1:] == [
        *(
            "CUSTOM_DEVICE_ROOT=plugins",
            "pytest",
            "--pyargs",
            "conformance",
            "--rng-case",
            LAG,
            "--rng-seed",
            "7",
        ),
        *("--rng-tier", "full", "--rng-profile", "my npu.toml", "--rng-strict"),
        *("--rng-report", "reports/rerun"),
    ]


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [(LAW, 1, "its outcome is passed"), (LAG[:-1], 2, f"did you mean '{LAG}'")],
)
def test_repro_without_a_program(capsys, name, status, message):
    assert main(["repro", name, "--rng-report", str(KEPT)]) == status
    out, err = capsys.readouterr()
    assert (out, message in err) == ("", True)


def test_a_run_compared_with_itself_and_standing_failures_are_in_the_headline():
    assert compare(kept(), kept()).headline.endswith("both reports are of the same run")
    headline = compare(kept(), kept(started="2027-01-01T00:00:00+00:00")).headline
    assert headline == f"No regression (still failing: {kept()['counts']['failed']})"


def test_trouble_on_the_host_is_neither_a_regression_nor_a_pass(tmp_path, capsys):
    trouble = {LAW: {"outcome": "not-run", "host": "out of memory"}}
    assert titles(kept(), kept(trouble)) == {"Not judged, because of the host": [LAW]}
    assert main(["diff", str(KEPT), saved(tmp_path, kept(trouble))]) == 2
    output = capsys.readouterr().out
    assert output.startswith("INCONCLUSIVE")
    assert "out of memory (1 case)" in output
    assert main(["diff", str(KEPT), saved(tmp_path, kept(trouble | {GOLD: {"digest": "0"}}))]) == 1


def upgraded(report, same_backend=True):
    report["suite"] = {"version": "9", "digest": "9"}
    report["environment"]["commit"] += "" if same_backend else "9"
    return report


@pytest.mark.parametrize(
    ("was", "defects", "seed", "upgrade", "title"),
    [
        ({}, [SURE], 2026, False, BACK),
        ({"outcome": "known-defect", "defects": [RARE]}, [RARE, SURE], 2026, False, BACK),
        ({"absent": [RARE]}, [RARE], 2026, False, CAME),
        ({}, [SURE], 1, False, CAME),
        ({"absent": [SURE]}, [SURE], 1, False, BACK),
        ({}, [SURE], 2026, True, SUITE),
        ({"absent": [SURE]}, [SURE], 2026, True, BACK),
        ({"defect_absent": True}, [SURE], 2026, True, SUITE),
    ],
)
def test_a_defect_that_shows_again(was, defects, seed, upgrade, title):
    old, new = (
        kept({LAW: {"outcome": "passed"} | was}),
        kept({LAW: {"outcome": "known-defect", "defects": defects}}, seed=seed),
    )
    new = upgraded(new) if upgrade else new
    assert titles(old, new) == {title: [LAW]}
    assert compare(old, new).regressed == (title == BACK)


def test_an_older_reports_pinned_case_proves_that_a_defect_was_gone():
    pin = {"id": DEFECTS[SURE].pinned_case("cpu").id}
    old = kept({LAW: pin | {"defect_absent": True}})
    new = kept({LAW: pin | {"outcome": "known-defect", "defects": [SURE]}})
    assert titles(old, upgraded(new)) == {BACK: [pin["id"]]}


@pytest.mark.parametrize(
    ("was", "now", "with_the_same_backend", "with_another"),
    [
        ("passed", "absent", SUITE, SUITE),
        ("absent", "passed", SUITE, SUITE),
        ("absent", "failed", SUITES_FAILURES, SUITES_FAILURES),
        ("known-defect", "failed", SUITES_FAILURES, "New failures"),
        ("advisory", "failed", SUITES_FAILURES, "New failures"),
        ("passed", "unsupported", SUITE, "Vanished cases"),
        ("failed", "passed", SUITE, "Fixed"),
        ("failed", "known-defect", SUITE, "Newly excused"),
        ("passed", "failed", "New failures", "New failures"),
        ("known-defect", "crashed", "New failures", "New failures"),
        ("waived", "failed", "New failures", "New failures"),
        ("passed", "not-run", "Vanished cases", "Vanished cases"),
    ],
)
def test_after_an_upgrade_of_the_suite(was, now, with_the_same_backend, with_another):
    for same, title in ((True, with_the_same_backend), (False, with_another)):
        new = kept({LAW: None if now == "absent" else {"outcome": now, "digest": "resized"}})
        assert titles(with_outcome(was), upgraded(new, same)) == {title: [LAW]}


def test_the_same_values_judged_otherwise_are_the_suites_doing_on_any_backend():
    new = upgraded(with_outcome("failed"), same_backend=False)
    assert titles(with_outcome("known-defect"), new) == {SUITES_FAILURES: [LAW]}


def test_an_upgrade_hides_no_changed_golden_and_no_lost_device():
    new = upgraded(kept({name: {"digest": "0"} for name in (LAW, GOLD)}))
    assert titles(kept(), new) == {"Changed streams": [GOLD]}
    new = upgraded(kept({GOLD: {"outcome": "no-golden"}}))
    assert titles(kept(), new) == {"Vanished cases": [GOLD]}
    for narrower in ({"devices": ["cpu"]}, {"filtered": True}, {"ops": ["uniform"]}):
        new = upgraded(kept({LAG: None}))
        new["run"]["selection"] |= narrower
        assert titles(kept(), new) == {"Vanished cases": [LAG]}


def test_the_summary_offers_the_defects_that_surely_did_not_show():
    (shown,) = case(kept(), KNOWN)["defects"]
    edits = {LAW: {"absent": [SURE, RARE, shown]}, LAG: {"absent": [SURE]}}
    lines = text.summary(merge([("it", kept(edits, fixed={"cpu": ["Z1"]}))]))
    assert [line for line in lines if "fixed =" in line] == [f'  fixed = ["{SURE}", "Z1"]']
    assert f"Known defects that did not show on cpu: {SURE}." in lines
    assert any(f"by chance, and did not on cpu: {RARE}." in line for line in lines)
    assert "fixed =" not in " ".join(text.summary(kept(edits, fixed={"cpu": [SURE]})))
