"""What `certify`, `verify` and `accept` say about a bundle."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from conformance.certification import bundle
from conformance.certification.scope import Scope
from conformance.report import fallbacks
from conformance.report.model import suite_digest
from conformance.report.text import answers, printable

SHOWN = 20


def announce(folder: Path, needs: Sequence[str] = ()) -> int:
    """Verify a bundle and print the answer. Gives 0 if it certifies all that is needed, else 1."""
    contents, problems = bundle.verify(folder)
    if contents is None:
        return reject(folder, problems)
    certified, lines = describe(folder, contents, needs)
    print_lines(*lines)
    return int(not certified)


def describe(
    folder: Path, contents: bundle.Contents, needs: Sequence[str], refused: bool = False
) -> tuple[bool, list[str]]:
    """Whether a valid bundle certifies all that is needed, and the lines that say so.

    After a refusal, the caller's or its own, no line starts with the word CERTIFIED.
    """
    report, subject, manifest = contents.report, contents.subject, contents.manifest
    scope, verdict, suite = contents.scope(), answers(report["verdict"]), manifest["suite"]
    asked = (need for word in needs for need in word.split(","))
    unmet = {need: why for need in asked if (why := scope.unmet_need(need))}
    cited = {name for result in report["results"] for name in result.get("defects", ())}
    defects = [name for name in contents.listed.defects if name in cited]
    same = "the same as" if suite["digest"] == suite_digest() else "not the same as"
    levels = scope.levels()
    met = ", ".join(f"{level}{' NOT MET' * bool(why)}" for level, why in levels.items())
    lines = [
        *(f"REFUSED: {need} is not certified: {'; '.join(why)}" for need, why in unmet.items()),
        f"{'The bundle says ' * bool(unmet or refused)}{scope.headline()}: "
        f"{subject.device.name} on Paddle {subject.paddle}, {subject.today}. "
        f"Levels: {met}. The bundle is intact and consistent.",
        *(f"  {level} is not met: {'; '.join(why)}" for level, why in levels.items() if why),
        *_waivers(scope),
        *(
            f"  WARNING: these fall back to the CPU, which breaks {broken}: {cells}"
            for broken, cells in fallbacks.warnings(report["results"])
        ),
        f"  conformant: {verdict['conformant']}{', but for the waivers' * scope.waives_a_must}, "
        f"stream-stable: {verdict['stream-stable']}",
        "  " + ", ".join(f"{count:,} {outcome}" for outcome, count in report["counts"].items()),
        f"  known defects: {' '.join(defects) or 'none'}",
        f"  must-pass list {contents.listed.version}, seed {report['run']['seed']}",
        f"  suite {suite['version']}, sha256 {suite['digest'][:16]}, {same} the one installed here",
        *(f"  plug-in {name}, sha256 {digest}" for name, digest in manifest["plugins"].items()),
        f"  {bundle.SUMS}, sha256 {bundle.sha256(folder / bundle.SUMS)}",
        f"  certificate: {folder / bundle.CERTIFICATE}",
    ]
    return scope.certified and not unmet, lines


def _waivers(scope: Scope) -> Iterator[str]:
    for waiver in scope.waivers():
        yield f"  waiver: {waiver.scope}, until {waiver.expires}: {waiver.reason}"
        if waiver.long:
            yield "    WARNING: it expires more than a year after the run"
        yield from (f"    observed: {line}" for line in waiver.observed)


def reject(folder: Path, problems: list[str]) -> int:
    print_lines(f"REJECTED: {folder}", *(f"  {line}" for line in shortened(problems)))
    return 1


def shortened(lines: list[str]) -> list[str]:
    return lines[:SHOWN] + [f"and {len(lines) - SHOWN:,} more"] * (len(lines) > SHOWN)


def print_lines(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
