"""The page, in a real browser."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from report_samples import BITS, KEPT, KNOWN, LAG, LAW, WAIVED, case, copies, kept, saved

from conformance.cli import main
from conformance.report import gallery, page, plots
from conformance.report.groups import grouped
from conformance.report.model import assemble, write_report
from conformance.report.store import read_report

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=60_000)
MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><b id=bold>{{ 7*7 }}&amp;"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"none of {', '.join(names)} is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report's page offline. Any script error or request fails the test."""
    tab, trouble = browser.new_page(offline=True), []
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url[:80]))

    def open_page(report=None):
        if report:
            page.publish(tmp_path, report)
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    yield open_page
    tab.close()
    assert trouble == []


def listed(tab):
    return [line.split()[-1] for line in tab.locator("#list summary").all_inner_texts()]


def test_verdicts_failures_filters_and_details(opened):
    report = kept()
    tab = opened(report)
    assert tab.locator("#verdicts tr").nth(1).inner_text().split() == [
        *("host_npu:0", "✗", "NO", "✗", "NO", "✓", "yes")
    ]
    assert tab.locator("section").first.get_attribute("id") == "failures"
    expect(tab.locator("#failures svg circle.outside").first).to_be_visible()
    tab.select_option("#outcome", "red")
    assert listed(tab) == [BITS, LAG]
    tab.select_option("#area", "golden")
    row = case(report, BITS)["picture"]["rows"][0]
    expect(tab.locator("#list tbody tr").first).to_contain_text(row["expected"] + row["seen"])
    tab.locator("#grids a", has_text="extreme").click()
    expect(tab.locator("#meanings")).to_contain_text("C5: random_ favours")
    assert listed(tab) == [KNOWN]
    expect(tab.locator("#cases h2")).to_be_focused()
    expect(tab.locator("#list svg circle.outside").first).to_be_visible()
    tab.click("#clear")
    tab.fill("#text", "APART shifted")
    assert listed(tab) == [LAG]
    expect(tab.locator("#list")).to_contain_text("INDEP-LAG MUST")
    expect(tab.locator("#list")).to_contain_text(f"--rng-case {LAG} --rng-seed 2026")
    assert tab.locator(".repro").text_content() == case(report, LAG)["repro"]


def test_an_address_survives_reload_and_back(opened):
    tab = opened(kept())
    everything = listed(tab)
    tab.select_option("#outcome", "red")
    tab.locator("#list summary").last.click()
    tab.reload()
    expect(tab.locator("#list details[open] summary")).to_contain_text(LAG)
    tab.select_option("#op", "random")
    assert listed(tab) == []
    tab.go_back()
    expect(tab.locator("#op")).to_have_value("")
    assert (tab.input_value("#outcome"), listed(tab)) == ("red", [BITS, LAG])
    tab.go_back()
    expect(tab.locator("#outcome")).to_have_value("")
    assert listed(tab) == everything


def test_search_knows_aliases_and_whole_defect_ids(opened):
    tab = opened(kept({LAW: {"outcome": "known-defect", "defects": ["C50"]}}))
    for words, found in {"c5": [KNOWN], "C50": [LAW], "paddle.randn FP32 c50": [LAW]}.items():
        tab.fill("#text", words)
        assert listed(tab) == found


def test_a_std_off_by_one_percent_is_drawn_outside_and_its_program_runs(
    opened, suite, zoo_plugin, tmp_path
):
    profile = tmp_path / "profile.toml"
    profile.write_text('format = 1\ndevice = "host_npu"\nvariables = ["ZOO_FAULT"]\n')
    options = ("--rng-device=host_npu", f"--rng-case={LAW.replace('cpu', 'host_npu:0')}")
    run = suite(
        *options, f"--rng-profile={profile}", env=zoo_plugin | {"ZOO_FAULT": "std_too_wide"}
    )
    tab = opened(run.report)
    tab.set_viewport_size({"width": 390, "height": 800})
    expect(tab.locator("#failures h3")).to_contain_text("the spread is too wide")
    expect(tab.locator(".finding")).to_contain_text("expected 2.000 ± 0.008")
    mark, allowed = (
        tab.locator(f"#failures {s}").bounding_box() for s in ("circle.outside", ".allowed")
    )
    assert allowed["x"] + allowed["width"] < mark["x"] < 390
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.click("#failures >> text=Copy it as a shell command")
    expect(tab.locator("#failures >> text=Copied")).to_be_visible()
    command = tab.evaluate("navigator.clipboard.readText()")
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for text, status in {command: 1, command.replace("std_too_wide", ""): 0}.items():
        assert subprocess.run(["bash", "-c", text], env=path, cwd=tmp_path).returncode == status


def test_names_reasons_and_messages_stay_text(opened):
    report = kept({LAG: {"detail": MARKUP, "repro": MARKUP}, WAIVED: {"device": MARKUP}})
    report["run"]["selection"]["devices"].append(MARKUP)
    report["run"]["notes"].append(MARKUP)
    report["waivers"][0]["reason"] = MARKUP
    report["environment"]["devices"]["cpu"]["card"] = MARKUP
    tab = opened(assemble(report, report["results"]))
    tab.fill("#text", LAG)
    expect(tab.locator(".repro")).to_have_text(MARKUP)
    for part in ("#verdicts", "#grids", "#excused", "#failures"):
        expect(tab.locator(part)).to_contain_text(MARKUP)
    assert tab.locator("#bold, img[src=x]").count() == 0


def test_twenty_thousand_results_are_listed_a_hundred_at_a_time(opened):
    tab = opened(copies(LAW, 20_000))
    expect(tab.locator("#count")).to_have_text("20,000 of 20,000 cases")
    assert tab.locator("*").count() < 1000
    tab.click("#more")
    assert len(listed(tab)) == 200
    tab.fill("#text", "set19999/")
    assert listed(tab) == ["DIST-LAW/law/gaussian/float32/set19999/cpu"]


def test_diff_puts_the_changes_first(opened, tmp_path):
    new = saved(tmp_path, kept({LAW: {"outcome": "unsupported", "detail": MARKUP}}))
    assert main(["diff", str(KEPT), new, "--html", str(tmp_path / "report.html")]) == 1
    expect(opened().locator("section").first).to_contain_text(f"passed -> unsupported: {MARKUP}")


def test_png_pictures_are_one_for_each_sample():
    results = copies(KNOWN, 3)["results"]
    assert len(gallery.pictures(grouped(results), 2)) == 2
    assert len(gallery.pictures(grouped({**r, "params": "one"} for r in results), 2)) == 1


def test_the_plots_show_the_figures_of_the_result():
    law = {"kind": "law", "n": 100, "finite": 100, "centre": 0, "spread": 1, "edges": [0, 2]}
    law |= {"seen": [10, 90], "expected": [25, 92], "band": [0.05, 0.05]}
    histogram, error = plots.draw(law).axes
    assert histogram.patches[0].get_data().values == pytest.approx([0.05, 0.4, 0.05])
    assert error.lines[0].get_ydata() == pytest.approx([-0.15, -0.02])
    assert list(error.lines[1].get_xdata()) == [0]
    (lags,) = plots.draw(case(kept(), LAG)["picture"]).axes
    assert [lags.get_xticklabels()[x].get_text() for x in lags.lines[2].get_xdata()] == ["1"]


def test_a_newer_report_never_has_an_older_page(tmp_path, monkeypatch):
    old, new, render = copies(LAW, 1), copies(LAW, 2), page.render
    page.publish(tmp_path, old)
    write_report(tmp_path, new)
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]

    def overtaken(report):
        monkeypatch.undo()
        page.publish(tmp_path, new)
        return render(report)

    monkeypatch.setattr(page, "render", overtaken)
    page.publish(tmp_path, old)
    assert (tmp_path / "report.html").read_text() == render(read_report(tmp_path)) == render(new)


def test_the_libraries_are_loaded_only_when_needed(python, tmp_path):
    folder = saved(tmp_path, copies(KNOWN, 1))
    program = f"""
import sys, pathlib, conformance.plugin.start
from conformance.report import page, store
loaded = lambda: [name for name in ("jinja2", "matplotlib") if name in sys.modules]
print(loaded())
page.render(store.read_report(pathlib.Path({folder!r})))
print(loaded())
"""
    assert python("-c", program).output.split() == ["[]", "['jinja2']"]
