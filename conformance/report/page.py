"""report.html: one file that opens offline."""

import contextlib
from functools import cache
from pathlib import Path
from typing import Any

from conformance.catalog.requirements import AREAS, REQUIREMENTS
from conformance.files import write_text
from conformance.report import gallery, news, text
from conformance.report.compare import Changes
from conformance.report.groups import grouped
from conformance.report.model import RED, Report, is_green, remove_page, report_text, write_report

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
    failures = grouped(r for r in results if r["outcome"] in RED)
    advisories = grouped(r for r in results if r["outcome"] == "advisory")
    pictures = [
        *gallery.pictures(failures[:MOST_GROUPS], gallery.MOST_OF_FAILURES),
        *gallery.pictures(advisories, gallery.MOST_OF_ADVISORIES),
    ]
    return _template().render(
        report=report,
        green=is_green(report),
        changes=changes,
        outline=news.outline(changes) if changes else [],
        failures=failures,
        advisories=advisories,
        most_groups=MOST_GROUPS,
        pictures=pictures,
        grids={
            device: text.grid([r for r in results if r["device"] == device])
            for device in report["verdict"]["devices"]
        },
        areas=text.in_order((r["area"] for r in results), AREAS),
        data=_data(report, pictures),
        signs=SIGNS,
        text=text,
        gallery=gallery,
        value_rows=value_rows,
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


def _data(report: Report, pictures: list[gallery.Picture]) -> dict[str, Any]:
    """What the script lists cases from. Programs share most paragraphs, so each is kept once."""
    drawn = {r["id"]: index for index, picture in enumerate(pictures) for r in picture.results}
    paragraphs: dict[str, int] = {}
    rows = []
    for result in sorted(
        report["results"], key=lambda r: list(text.CELL_WORDS).index(r["outcome"])
    ):
        picture = result.get("picture", {})
        more = {
            "repro": [
                paragraphs.setdefault(paragraph, len(paragraphs))
                for paragraph in (result["repro"].split("\n\n") if result["repro"] else [])
            ],
            "figures": [_figures(f) for f in result.get("findings", ()) if f["figures"]],
            "values": value_rows(result),
            "picture": f"picture-{drawn[result['id']]}" if result["id"] in drawn else "",
            "undrawn": picture.get("kind") in ("law", "lags") and result["id"] not in drawn,
            "digest": result.get("digest"),
        }
        fields = ("id", "outcome", "area", "requirement", "detail")
        rows.append([*(result[key] for key in fields), {k: v for k, v in more.items() if v}])
    return {
        "rows": rows,
        "paragraphs": list(paragraphs),
        "signs": SIGNS,
        "requirements": {
            r.id: f"{r.level}: {r.sentence} ({r.basis})" for r in REQUIREMENTS.values()
        },
        "rerun": {d: text.rerun_on(report, d) for d in report["verdict"]["devices"]},
    }


def _figures(finding: dict[str, Any]) -> str:
    shown = (
        f"{name} {format(value, '.6g' if isinstance(value, float) else '')}"
        for name, value in finding["figures"].items()
    )
    return f"Figures ({finding['symptom']}): {', '.join(shown)}"


def value_rows(result: dict[str, Any]) -> list[list[str]]:
    """Where a golden differs: index, expected, drawn and distance."""
    picture = result.get("picture", {})
    rows = picture["rows"] if picture.get("kind") == "values" else []
    return [
        [str(row.get(key, "")) for key in ("index", "expected", "seen", "ulps")] for row in rows
    ]
