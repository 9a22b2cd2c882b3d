"""report.html: one file that opens offline."""

import contextlib
from functools import cache
from pathlib import Path
from typing import Any

from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.requirements import AREAS
from conformance.files import write_text
from conformance.report import fixes, news, table, text
from conformance.report.causes import causes
from conformance.report.compare import Changes
from conformance.report.model import RED, Report, is_green, remove_page, report_text, write_report
from conformance.report.page_data import page_data
from conformance.report.unjudged import unjudged

MOST_GROUPS = 20
# Beside its word and colour, each outcome has a sign.
SIGNS = {
    **dict.fromkeys(RED, "✗"),
    **{"not-run": "?", "waived": "~", "advisory": "!", "known-defect": "◆", "passed": "✓"},
    **dict.fromkeys(("no-golden", "unsupported"), "·"),
}


def publish(folder: Path, report: Report) -> None:
    """Write report.json and then its page, unless another run has taken the folder meanwhile."""
    write_report(folder, report)
    page, own = render(report), report_text(report)
    if _holds(folder, own):
        write_text(folder / "report.html", page)
        if not _holds(folder, own):
            remove_page(folder)


def render(report: Report, changes: Changes | None = None) -> str:
    """With `changes`, those since an earlier report come first."""
    results = report["results"]
    failures, advisories = causes(results), causes(results, ("advisory",))
    grids = {
        device: table.table(r for r in results if r["device"] == device)
        for device in report["verdict"]["devices"]
    }
    return _template().render(
        report=report,
        green=is_green(report),
        changes=changes,
        outline=news.outline(changes) if changes else [],
        failures=failures,
        advisories=advisories,
        most_groups=MOST_GROUPS,
        grids=grids,
        words=text.in_order((word for grid in grids.values() for word in grid.words), table.WORDS),
        unjudged=unjudged(results),
        advice=fixes.advice(report),
        choices={
            "area": text.in_order((r["area"] for r in results), AREAS),
            "op": sorted({name for grid in grids.values() for name in grid.rows}),
            "dtype": text.in_order((r["dtype"] for r in results if r["dtype"]), DTYPES),
            "device": list(grids),
        },
        data=page_data(report, [*failures, *advisories]) | {"signs": SIGNS},
        signs=SIGNS,
        defects=DEFECTS,
        table=table,
        text=text,
    )


@cache
def _template() -> Any:
    import jinja2  # workers import this module, and never need it

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html.jinja")


def _holds(folder: Path, own: str) -> bool:
    with contextlib.suppress(OSError):
        return (folder / "report.json").read_text("utf-8", "replace") == own
    return False


def value_rows(result: dict[str, Any]) -> list[list[str]]:
    """Where a golden differs: index, expected, drawn and distance."""
    picture = result.get("picture", {})
    rows = picture["rows"] if picture.get("kind") == "values" else []
    return [
        [str(row.get(key, "")) for key in ("index", "expected", "seen", "ulps")] for row in rows
    ]
