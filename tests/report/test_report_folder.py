"""Once a run begins, nothing old passes for its result, and nothing old is lost."""

import pytest
from report_samples import KEPT, LAW, kept, saved

from conformance.cli import main
from conformance.report import folder as folders
from conformance.report.store import read_report

GREEN = '<testsuites><testsuite tests="1"><testcase name="old"/></testsuite></testsuites>'


@pytest.fixture
def last_night(tmp_path):
    saved(tmp_path / "out", kept())
    (tmp_path / "out/report.html").write_text("Passed")
    (tmp_path / "out/junit.xml").write_text(GREEN)
    (tmp_path / "ci.xml").write_text(GREEN)
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def as_previous(files):
    return {f"{name}.previous": text for name, text in files.items()}


def run(suite, folder, *options, **keywords):
    places = (f"--rng-report={folder}", "--junitxml=$CI_DIR/ci.xml")
    return suite(*places, *options, env={"CI_DIR": str(folder.parent)}, **keywords)


@pytest.mark.parametrize(
    "typos",
    [
        ["--rng-tire=full", "--rng-profile=absent.toml"],
        ["-kno_such_case", "--rng-op=gausian"],
    ],
    ids=" ".join,
)
def test_two_typos_leave_no_green_and_lose_nothing(suite, last_night, typos, capsys):
    old = contents(last_night.parent)
    for typo in typos:
        assert run(suite, last_night, "--rng-op=randperm", typo).status == 4
        now = contents(last_night.parent)
        assert 'failures="1"' in now.pop("ci.xml")
        assert not set(old.items()) & set(now.items())
        assert main(["diff", str(KEPT), str(last_night)]) != 0
    assert now == as_previous(old)
    assert "Earlier results are in report.json.previous" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option",
    [
        *("--fixtures", "--fixtures-per-test", "--collect-only", "--setup-plan", "--setup-only"),
        *("--cache-show", "--markers", "--help", "-VV"),
    ],
)
def test_an_option_that_runs_nothing_touches_nothing(python, last_night, option):
    old = contents(last_night.parent)
    places = (f"--rng-report={last_night}", f"--junitxml={last_night.parent / 'ci.xml'}")
    done = python("-m", "pytest", "conformance", f"--rng-case={LAW}", *places, option)
    assert (done.status, contents(last_night.parent)) == (0, old), done.output


def test_a_run_that_stopped_halfway_displaces_no_complete_one(last_night):
    folders.set_aside(last_night)
    stopped = kept({LAW: {"outcome": "not-run"}})
    saved(last_night, stopped)
    folders.set_aside(last_night)
    assert read_report(last_night / "report.json.previous") == kept()
    assert read_report(last_night / "report.json.unfinished") == stopped


def test_golden_check_with_an_unknown_option(last_night):
    old = contents(last_night)
    with pytest.raises(SystemExit):
        main(["golden", "check", f"--rng-report={last_night}", "--rng-tire=full"])
    assert contents(last_night) == as_previous(old)


@pytest.mark.parametrize("first", ["out", "other"])
def test_a_failed_merge_leaves_no_green(last_night, first):
    old, root = contents(last_night), last_night.parent
    saved(root / "other", kept())
    assert main(["merge", str(root / first), str(root / "absent"), f"--out={last_night}"]) == 2
    assert contents(last_night) == as_previous(old)


def test_a_folder_is_merged_into_itself(last_night):
    assert main(["merge", str(last_night), f"--out={last_night}"]) == 1
    assert read_report(last_night)["results"] == kept()["results"]
    assert sorted(contents(last_night)) == ["junit.xml", "report.html", "report.json"]
