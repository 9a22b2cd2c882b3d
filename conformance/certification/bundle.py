"""A bundle: the folder that `certify` seals and `verify` checks."""

import datetime
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conformance.catalog.devices import Device
from conformance.certification import certificate
from conformance.certification.audit import audit
from conformance.certification.mustpass import MustPass, Subject
from conformance.certification.scope import Scope
from conformance.files import MIB, InputError, read_json, read_text, write_text
from conformance.report.model import Report
from conformance.report.store import SIZE_LIMIT, read_report
from conformance.schemas import TEXT, TEXTS, record
from conformance.storage.profiles import read_profile

FORMAT = 1
MANIFEST, SUMS, CERTIFICATE = "bundle.json", "SHA256SUMS", "certificate.html"
ENVIRONMENT, PROFILE = "environment.json", "profile.toml"
REPORTS = ("report.json", "report.html")
FILES = (MANIFEST, CERTIFICATE, ENVIRONMENT, PROFILE, *REPORTS)
# The folder of its goldens, and the name of one in it.
GOLDEN = "golden"
_GOLDEN_FILE = re.compile(rf"{GOLDEN}/\w[\w+-]*/\w+\.json")

_LITTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r")
_DIGESTS = {"type": "object", "additionalProperties": TEXT}
_VALUES = {"type": "object", "additionalProperties": {"type": ["string", "null"]}}
_SCHEMA = record(
    "installed",
    format={"const": FORMAT},
    must_pass=record(version={"type": "integer", "minimum": 1}, digest=TEXT),
    suite=record(version=TEXT, digest=TEXT),
    plugins=_DIGESTS,
    goldens=_DIGESTS,
    compared=TEXTS,
    installed=record(libraries=_DIGESTS, variables=_VALUES, versions=_VALUES),
    helpers={"type": "object", "additionalProperties": record(device=TEXTS, cpu=TEXTS)},
)


@dataclass(frozen=True)
class Contents:
    manifest: dict[str, Any]
    listed: MustPass
    report: Report
    subject: Subject

    def scope(self) -> Scope:
        return Scope(self.report, self.listed, self.subject)

    def certificate(self) -> str:
        return certificate.render(self.report, self.listed, self.subject, self.manifest)


def sha256(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > SIZE_LIMIT:
            raise InputError(f"{path}: not a file of at most {SIZE_LIMIT // MIB} MiB")
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def seal(folder: Path, manifest: dict[str, Any]) -> list[str]:
    """Finish a folder that holds the reports, the profile and the goldens.

    Gives what `verify` would object to instead, if anything, and then writes no certificate.
    """
    write_text(folder / MANIFEST, json.dumps(manifest, indent=1) + "\n")
    contents = read(folder)
    if problems := list(audit(contents.report, contents.listed, contents.subject, manifest)):
        return problems
    write_text(folder / ENVIRONMENT, json.dumps(contents.report["environment"], indent=1) + "\n")
    write_text(folder / CERTIFICATE, contents.certificate())
    names = [*FILES, *(f"{GOLDEN}/{name}" for name in manifest["goldens"])]
    write_text(folder / SUMS, "".join(f"{sha256(folder / name)}  {name}\n" for name in names))
    return []


def read(folder: Path) -> Contents:
    manifest = read_json(folder / MANIFEST, "bundle's manifest", _SCHEMA, MIB)
    manifest["must_pass"]["version"] = int(manifest["must_pass"]["version"])  # 1.0 is 1 in JSON
    listed = MustPass.load(manifest["must_pass"]["version"])
    report = read_report(folder / REPORTS[0])
    profile = read_profile(folder / PROFILE, listed.vocabulary)
    facts, started = report["environment"], report["run"]["started"]
    if len(facts["devices"]) != 1:
        raise InputError(f"{folder / REPORTS[0]}: a bundle is about exactly one device")
    device = Device(**next(iter(facts["devices"].values())))
    subject = listed.subject(
        device, facts, profile, datetime.datetime.fromisoformat(started).date()
    )
    return Contents(manifest, listed, report, subject)


def verify(folder: Path) -> tuple[Contents | None, list[str]]:
    """The contents of a valid bundle, or else what is wrong with it.

    Raises InputError if the folder is no bundle at all, or one from a later release.
    """
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError as error:
        raise InputError(f"{folder}: cannot read the bundle's folder: {error.strerror}") from None
    if not names & {MANIFEST, SUMS, CERTIFICATE}:
        raise InputError(f"{folder}: not a bundle, or an unfinished one: it has no {MANIFEST}")
    try:
        if GOLDEN in names:
            names = names - {GOLDEN} | _goldens_in(folder)
        if problems := list(_hashes(folder, names)):
            return None, problems
        contents = read(folder)
        problems = list(_consistency(folder, contents))
    except InputError as error:
        if re.search(r": upgrade [\w -]+$", str(error)):
            raise
        problems = [str(error)]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problems = [f"the report is malformed: {type(error).__name__}: {error}"]
    return (None, problems) if problems else (contents, [])


def _goldens_in(folder: Path) -> set[str]:
    paths = (path for path in (folder / GOLDEN).rglob("*") if not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths if not _is_litter(path.name)}


def _is_litter(name: str) -> bool:
    """A signature of the hashes may lie beside them, and file managers leave files of their own."""
    return name.startswith((".", f"{SUMS}.")) or name.lower() in _LITTER


def _hashes(folder: Path, names: set[str]) -> Iterator[str]:
    expected = [*FILES, *sorted(filter(_GOLDEN_FILE.fullmatch, names))]
    for name in sorted(names - {*expected, SUMS}):
        if not _is_litter(name):
            yield f"{name}: is no part of a bundle"
    if missing := [name for name in (SUMS, *FILES) if name not in names]:
        yield from (f"{name}: is missing" for name in missing)
        return
    sha256(folder / SUMS)  # refuses what is not a plain file
    text = read_text(folder / SUMS, "list of hashes", MIB)
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    for name in expected:
        if f"{sha256(folder / name)}  {name}" not in lines:
            yield f"{name}: does not have the hash that {SUMS} gives: {_why(folder, name, lines)}"
    listed = (line.partition("  ")[2] for line in lines)
    if gone := [name for name in listed if _GOLDEN_FILE.fullmatch(name) and name not in names]:
        yield from (f"{name}: is missing" for name in gone)
    elif len(lines) != len(expected):
        yield f"{SUMS}: has {len(lines)} lines, not {len(expected)}"


def _why(folder: Path, name: str, lines: list[str]) -> str:
    with_lf = (folder / name).read_bytes().replace(b"\r\n", b"\n")
    if f"{hashlib.sha256(with_lf).hexdigest()}  {name}" not in lines:
        return "one of them was changed"
    return (
        "its line ends were changed from LF to CRLF, as Git does on Windows. Copy the bundle "
        "again unchanged; for Git, put `* -text` in a .gitattributes beside it"
    )


def _consistency(folder: Path, contents: Contents) -> Iterator[str]:
    manifest, listed, report = contents.manifest, contents.listed, contents.report
    if manifest["must_pass"]["digest"] != listed.digest:
        yield f"it was made with another must-pass list {listed.version} than this suite's"
        return
    environment = report["environment"]
    if (manifest["suite"], manifest["plugins"]) != (report["suite"], environment["plugins"]):
        yield f"{MANIFEST}: names another suite or plug-in than the report"
    if json.loads(read_text(folder / ENVIRONMENT, "environment", MIB)) != environment:
        yield f"{ENVIRONMENT}: is not the report's environment"
    carried = {name.partition("/")[2]: sha256(folder / name) for name in _goldens_in(folder)}
    if carried != (manifest["goldens"] if listed.version > 1 else {}):
        yield f"{GOLDEN}/: does not hold the goldens that {MANIFEST} names"
    problems = list(audit(report, listed, contents.subject, manifest))
    yield from problems
    if not problems:
        expected = contents.certificate().encode(errors="backslashreplace")
        if (folder / CERTIFICATE).read_bytes() != expected:
            yield f"{CERTIFICATE}: does not follow from the report and the profile"
