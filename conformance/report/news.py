"""The changes between two reports, as text or as Markdown."""

import re
from collections.abc import Iterator

from conformance.report.compare import ADDED, HOST, STREAMS, SUITE, URGENT, Changes
from conformance.report.groups import Group
from conformance.report.model import Report
from conformance.report.text import cases, conclusion

MOST_OF_A_REGRESSION = 15
MOST_OF_OTHER_NEWS = 5
MOST_REQUIREMENTS = 8
LONGEST_LINE = 300


def as_text(changes: Changes, everything: bool = False) -> str:
    lines = [changes.headline]
    for title, entries in outline(changes, everything):
        lines += ["", title]
        lines += [f"{'  ' * (1 + bool(n))}{line}" for e in entries for n, line in enumerate(e)]
    return "\n".join(lines)


def as_markdown(changes: Changes, everything: bool = False) -> str:
    """Whatever comes from a report is set as code, so that none of it is taken for markup."""
    lines = [f"## {changes.headline}"]
    for title, entries in outline(changes, everything):
        lines += ["", f"### {title}", ""]
        lines += [f"{'  ' * bool(n)}- {_code(x)}" for e in entries for n, x in enumerate(e)]
    return "\n".join(lines)


def outline(changes: Changes, everything: bool = False) -> list[tuple[str, list[list[str]]]]:
    """Titles, each with its entries. An entry is a line, and the lines that belong under it."""
    runs = [_run("old", changes.old), _run("new", changes.new), *([n] for n in changes.notes)]
    parts = []
    for title, groups in changes.sections.items():
        most = MOST_OF_A_REGRESSION if title in URGENT else MOST_OF_OTHER_NEWS
        shown = groups if everything else groups[:most]
        entries = [list(_entry(title, group, everything)) for group in shown]
        if rest := groups[len(shown) :]:
            count = cases(sum(len(group.results) for group in rest))
            ops = ", ".join(dict.fromkeys(group.lead["op"] or "-" for group in rest))
            entries.append([f"and {count} more, which --all lists: {ops}"])
        parts.append((f"{title} ({len(changes.cases[title]):,})", entries))
    if changed := [[f"{what}: {old} -> {new}"] for what, old, new in changes.environment]:
        parts.append(("Environment", changed))
    parts.append(("Runs", runs))
    return [(title, [list(map(_line, entry)) for entry in entries]) for title, entries in parts]


def _run(age: str, report: Report) -> list[str]:
    started, paddle = report["run"]["started"], report["environment"]["paddle"]
    return [f"{age}: {started}, Paddle {paddle}; {conclusion(report)}"]


def _entry(title: str, group: Group, everything: bool) -> Iterator[str]:
    names = ", ".join(group.requirements[:MOST_REQUIREMENTS])
    if (more := len(group.requirements) - MOST_REQUIREMENTS) > 0:
        names += f" and {more} more"
    which = "" if title in (STREAMS, ADDED, HOST, SUITE) else f" of {names}"
    yield f"{group.subject}: {cases(len(group.results))}{which}"
    for result in group.results if everything else group.results[:1]:
        yield f"{result['id']}: {result['change']}"


def _line(text: str) -> str:
    """One line that a terminal only shows. SHA-256 digests are cut to 12 digits."""
    text = re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1", text)
    text = text if len(text) <= LONGEST_LINE else f"{text[:LONGEST_LINE]}..."
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
