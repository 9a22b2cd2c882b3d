"""What merge refuses, and when its report is incomplete."""

import pytest
from report_samples import WAIVED, case, kept, saved

from conformance.cli import main
from conformance.files import InputError
from conformance.report import page, text
from conformance.report.compare import compare
from conformance.report.merging import merge
from conformance.report.model import assemble


def shard(index, count=3):
    report = kept(shard=[index, count])
    return assemble(report, report["results"][index - 1 :: count])


def device(name):
    report = kept()
    results = [r for r in report["results"] if r["device"] == name]
    report["run"]["selection"] |= {"devices": [name], "cases": len(results), "digest": name}
    report["environment"]["devices"] = {name: report["environment"]["devices"][name]}
    return assemble(report, results)


def joined(*reports):
    return merge([(f"report {number}", report) for number, report in enumerate(reports)])


def test_merged_reports_merge_again():
    partial = joined(shard(3), shard(1))
    assert partial["run"]["missing"]["cpu"] == "missing shard 2/3"
    whole = joined(partial, shard(2))
    for key in ("results", "verdict", "counts", "waivers"):
        assert whole[key] == kept()[key]
    assert whole["run"]["selection"] == kept()["run"]["selection"]


def test_devices_merge_and_keep_their_own_waivers():
    cpu, npu = device("cpu"), device("host_npu:0")
    cpu["waivers"] = [{"scope": "s", "reason": "other", "expires": "2099-01-01", "used": 0}]
    cpu["environment"]["driver"] = "550"
    report = joined(cpu, npu)
    assert report["verdict"] == kept()["verdict"]
    assert sorted(report["environment"]["devices"]) == ["cpu", "host_npu:0"]
    assert report["waivers"][case(report, WAIVED)["waiver"]] == kept()["waivers"][0]
    assert "The merged runs differ in driver: 550; none" in report["run"]["notes"]


def test_a_missing_shard_leaves_the_other_device_complete():
    npu = device("host_npu:0")
    npu["run"]["shard"] = [1, 2]
    verdict = joined(device("cpu"), npu)["verdict"]
    assert not verdict["complete"]
    assert [own["complete"] for own in verdict["devices"].values()] == [True, False]


def test_an_interrupted_or_trimmed_shard_is_incomplete():
    stopped, trimmed = shard(2), shard(2)
    stopped["verdict"]["complete"] = False
    trimmed["results"].pop()
    for second, why in ((stopped, "shard 2/3 did not finish"), (trimmed, "hold 7 of 8 cases")):
        report = joined(shard(1), second, shard(3))
        assert why in report["run"]["missing"]["cpu"]
        assert (report["verdict"]["complete"], report["verdict"]["conformant"]) == (False, False)


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("run", {"seed": 1}, "different seeds: report 0 has 2026, but report 1 has 1"),
        ("run", {"tier": "full"}, "different tiers"),
        ("run", {"strict": True}, "different strictness"),
        ("run", {"shard": [2, 4]}, "different splits of"),
        ("suite", {"version": "9"}, "different suites"),
        ("suite", {"digest": "0"}, "different suites"),
        ("environment", {"paddle": "3.2.2"}, "different Paddle builds"),
        ("environment", {"commit": "0"}, "different Paddle builds"),
        ("environment", {"devices": {"host_npu:0": {"card": "B"}}}, "different cards"),
        (
            "environment",
            {"plugins": dict.fromkeys(kept()["environment"]["plugins"], "0")},
            "different builds of",
        ),
    ],
)
def test_mismatches_are_refused(table, change, message):
    other = shard(2)
    other[table] |= change
    with pytest.raises(InputError, match=message):
        joined(shard(1), other)


def test_a_duplicate_is_refused_and_nothing_is_written(tmp_path, capsys):
    first = saved(tmp_path / "1", shard(1))
    assert main(["merge", first, first, "--out", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert "both hold" in message
    assert "they are the same run" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("started", "warned"), [("25T18:00", False), ("24T13:30", True)])
def test_shards_of_different_nights_get_a_warning(started, warned):
    other = shard(2)
    other["run"]["started"] = f"2026-12-{started}:00+00:00"
    report = joined(joined(shard(1), other), shard(3))
    for lines in (text.summary(report), compare(kept(), report).notes):
        assert ("of different nights" in " ".join(lines)) == warned


def test_trouble_on_one_shards_host_blames_no_backend():
    parts = [shard(1), shard(2), shard(3)]
    for part in parts:
        for result in part["results"]:
            result["outcome"] = "passed"
    hit = next(result for result in parts[1]["results"] if result["device"] == "cpu")
    hit |= {"outcome": "not-run", "host": "out of <memory>"}
    first, second, third = (assemble(part, part["results"]) for part in parts)
    report = joined(joined(first, second), third)
    assert (report["verdict"]["complete"], report["verdict"]["conformant"]) == (False, None)
    assert report["verdict"]["devices"]["host_npu:0"]["conformant"] is True
    assert "not the backend: out of <memory> (1 case)" in " ".join(text.summary(report))
    assert "not the backend: out of &lt;memory&gt; (1 case)" in page.render(report)
    assert joined(first, second)["verdict"]["conformant"] is False
    next(r for r in first["results"] if r["area"] != "golden")["outcome"] = "failed"
    assert joined(first, second, third)["verdict"]["conformant"] is False


def test_an_older_filtered_report_is_counted_too():
    report = kept({WAIVED: None})
    report["run"]["selection"]["filtered"] = True
    assert text.summary(joined(report))[-1].endswith("complete: yes, filtered: 7 of 8 cases")
    assert "filtered" not in text.summary(joined(kept()))[-1]
