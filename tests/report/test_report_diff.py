"""diff tells news from noise, and repro prints a program."""

import shlex

import pytest
from report_samples import GOLD, KEPT, KNOWN, LAG, LAW, case, copies, kept, saved

from conformance.cli import main
from conformance.report import news
from conformance.report.compare import compare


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
        *("pytest", "--pyargs", "conformance", "--rng-case", LAG, "--rng-seed", "7"),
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
