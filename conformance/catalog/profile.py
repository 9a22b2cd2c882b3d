"""A backend's profile: what it claims, where its goldens are, and what is waived."""

import datetime
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from conformance.catalog.case import Case
from conformance.catalog.dtypes import DTYPE_NAMES
from conformance.catalog.names import resolve_names
from conformance.catalog.op import Op
from conformance.catalog.ops import KERNELS, OPS, op_names
from conformance.catalog.requirements import REQUIREMENTS
from conformance.files import MIB, InputError, read_text, unknown, validate

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
LIMIT = MIB
MAX_WAIVERS = 200
_TEXT = {"type": "string", "pattern": r"\S"}
_WORDS = {"type": ["string", "array"], "items": {"type": "string"}}
_SCHEMA = {
    "type": "object",
    "properties": {
        "format": {"type": "integer", "const": FORMAT},
        "device": _TEXT,
        "golden": _TEXT,
        "provenance": {"type": "string"},
        "paddle_cuda_kernels": _WORDS,
        "claims": {"type": "object", "additionalProperties": _WORDS},
        "waivers": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "requirement": _TEXT,
                    "op": {**_WORDS, "minItems": 1},
                    "dtype": {**_WORDS, "minItems": 1},
                    "params": {**_WORDS, "minItems": 1},
                    "reason": _TEXT,
                    "expires": {},
                },
                "required": ["requirement", "op", "reason", "expires"],
                "additionalProperties": False,
            },
        },
    },
    "required": ["format", "device"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Waiver:
    """Excuses one requirement on some ops through the day `expires`. No dtypes or sets: all."""

    requirement: str
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]
    params: tuple[str, ...]
    reason: str
    expires: datetime.date

    @property
    def scope(self) -> str:
        parts = (self.ops, self.dtypes, self.params)
        return " ".join([self.requirement, *(",".join(part) for part in parts if part)])

    def covers(self, case: Case) -> bool:
        return (
            case.requirement == self.requirement
            and case.op in self.ops
            and (not self.dtypes or case.dtype in self.dtypes)
            and (not self.params or case.set_name in self.params)
        )


@dataclass(frozen=True)
class Profile:
    # The kind of device that it speaks for.
    device: str = ""
    claims: frozenset[tuple[str, str]] = frozenset()
    golden: Path | None = None
    # Goes into each golden recorded under it.
    provenance: str = ""
    paddle_cuda_kernels: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    text: str = field(default="", repr=False)


class Vocabulary(NamedTuple):
    """The words that a profile may use. An old bundle's profile is read with those of its day."""

    ops: Mapping[str, Op] = OPS
    spellings: Mapping[str, tuple[str, ...]] = op_names()
    kernels: Collection[str] = KERNELS
    requirements: Collection[str] = REQUIREMENTS


def read_profile(path: Path, words: Vocabulary = Vocabulary()) -> Profile:  # noqa: B008
    text = read_text(path, "profile", LIMIT)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the profile is not valid TOML: {_quoted(error, text)}") from None
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise InputError(f"{path}: format {data['format']} is too new: upgrade this suite")
    if isinstance(data.get("waivers"), list) and len(data["waivers"]) > MAX_WAIVERS:
        raise InputError(f"{path}: a profile may have at most {MAX_WAIVERS} waivers")
    validate(data, _SCHEMA, f"{path}: not a valid profile")
    device = data["device"].partition(":")[0].strip().lower()
    if not device:
        raise InputError(f"{path}: at device: {data['device']!r} names no kind of device")
    return Profile(
        device,
        _claims(f"{path}: at claims", data.get("claims", {}), words),
        _folder(path, data["golden"]) if "golden" in data else None,
        data.get("provenance", ""),
        _resolve(
            f"{path}: at paddle_cuda_kernels",
            "kernel",
            data.get("paddle_cuda_kernels", []),
            {kernel: (kernel,) for kernel in words.kernels},
        ),
        tuple(
            _waiver(f"{path}: at waivers[{index}]", table, words)
            for index, table in enumerate(data.get("waivers", []))
        ),
        text,
    )


def _quoted(error: Exception, text: str) -> str:
    """The parser's message with the line that it names, since it says little about the cause."""
    number = re.search(r"at line (\d+)", str(error))
    lines = text.rstrip().split("\n")
    line = lines[min(int(number[1]), len(lines)) - 1 if number else -1].strip()
    hint = "; write the date as YYYY-MM-DD" if line.startswith("expires") else ""
    return f"{error}: {line[:80]!r}{hint}"


def _claims(where: str, table: dict[str, Any], words: Vocabulary) -> frozenset[tuple[str, str]]:
    return frozenset(
        (op, dtype)
        for key, listed in table.items()
        for op in _resolve(where, "op", key, words.spellings)
        for dtype in _dtypes(f"{where}.{key}", listed, [words.ops[op]])
    )


def _folder(path: Path, name: str) -> Path:
    try:
        return (path.parent / Path(name).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: at golden: {name!r} cannot name a folder: {error}") from None


def _waiver(where: str, table: dict[str, Any], words: Vocabulary) -> Waiver:
    requirement = table["requirement"].strip().upper()
    if requirement not in words.requirements:
        # In lower case, as the search for the nearest word is.
        known = unknown("requirement", requirement, map(str.lower, words.requirements))
        known = re.sub(r"\b[a-z]+(-[a-z]+)+\b", lambda match: match[0].upper(), known)
        raise InputError(f"{where}.requirement: {known}")
    names = _resolve(f"{where}.op", "op", table["op"], words.spellings)
    ops = [words.ops[name] for name in names]
    sets = {p.name.lower(): (p.name,) for op in ops for p in op.params}
    return Waiver(
        requirement,
        names,
        _dtypes(f"{where}.dtype", table.get("dtype", []), ops),
        _resolve(f"{where}.params", "parameter set", table.get("params", []), sets),
        table["reason"],
        _date(f"{where}.expires", table["expires"]),
    )


def _dtypes(where: str, listed: str | list[str], ops: list[Op]) -> tuple[str, ...]:
    judged = {dtype for op in ops for dtype in op.dtypes}
    names = {name: dtypes for name, dtypes in DTYPE_NAMES.items() if judged >= set(dtypes)}
    return _resolve(where, "dtype", listed, names)


def _resolve(
    where: str, what: str, listed: str | list[str], names: Mapping[str, tuple[str, ...]]
) -> tuple[str, ...]:
    try:
        return resolve_names(what, [listed] if isinstance(listed, str) else listed, names)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _date(where: str, value: object) -> datetime.date:
    if isinstance(value, datetime.datetime):
        return value.date()
    try:
        # Not fromisoformat, which takes other spellings in other versions of Python.
        return datetime.datetime.strptime(str(value).strip(), "%Y-%m-%d").date()
    except ValueError:
        raise InputError(f"{where}: write the date {str(value)!r} as YYYY-MM-DD") from None
