"""What `certify` and `verify` say about a bundle."""

from pathlib import Path

from conformance.certification import bundle
from conformance.certification.certificate import is_certified
from conformance.report.model import suite_digest
from conformance.report.text import answers, printable

SHOWN = 20


def announce(folder: Path) -> int:
    """Verify a bundle and print the answer. Gives 0 if it is valid and certified, else 1."""
    contents, problems = bundle.verify(folder)
    if contents is None:
        return reject(folder, problems)
    report, subject, manifest = contents.report, contents.subject, contents.manifest
    verdict, suite = answers(report["verdict"]), manifest["suite"]
    cited = {name for result in report["results"] for name in result.get("defects", ())}
    defects = [name for name in contents.listed.defects if name in cited]
    same = "the same as" if suite["digest"] == suite_digest() else "not the same as"
    _print(
        f"{'CERTIFIED' if is_certified(report) else 'NOT CERTIFIED'}: {subject.device.name} on "
        f"Paddle {subject.paddle}, {subject.today}. The bundle is intact and consistent.",
        f"  conformant: {verdict['conformant']}, stream-stable: {verdict['stream-stable']}",
        "  " + ", ".join(f"{count:,} {outcome}" for outcome, count in report["counts"].items()),
        f"  known defects: {' '.join(defects) or 'none'}",
        *(
            f"  waiver: {w['scope']}, until {w['expires']}: {w['reason']}"
            for w in report["waivers"]
        ),
        f"  must-pass list {contents.listed.version}, seed {report['run']['seed']}",
        f"  suite {suite['version']}, sha256 {suite['digest'][:16]}, {same} the one installed here",
        *(f"  plug-in {name}, sha256 {digest}" for name, digest in manifest["plugins"].items()),
        f"  {bundle.SUMS}, sha256 {bundle.sha256(folder / bundle.SUMS)}",
        f"  certificate: {folder / bundle.CERTIFICATE}",
    )
    return int(not is_certified(report))


def reject(folder: Path, problems: list[str]) -> int:
    more = [f"and {len(problems) - SHOWN:,} more"] * (len(problems) > SHOWN)
    _print(f"REJECTED: {folder}", *(f"  {line}" for line in problems[:SHOWN] + more))
    return 1


def _print(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
