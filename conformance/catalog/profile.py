"""A backend's profile: what it claims, where its goldens are, and what is waived."""

import datetime
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conformance.catalog.case import Case
from conformance.catalog.dtypes import DTYPE_NAMES
from conformance.catalog.names import resolve_names
from conformance.catalog.ops import KERNELS, OPS, op_names
from conformance.catalog.requirements import REQUIREMENTS
from conformance.files import MIB, InputError, read_text, unknown, validate

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
LIMIT = MIB
_TEXT = {"type": "string", "pattern": r"\S"}
_WORDS = {"type": ["string", "array"], "items": {"type": "string"}}
_SCHEMA = {
    "type": "object",
    "properties": {
        "format": {"const": FORMAT},
        "device": _TEXT,
        "golden": _TEXT,
        "provenance": _TEXT,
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
    """Excuses one requirement on some ops, through the day `expires`. No dtypes or sets means all."""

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


def read_profile(path: Path) -> Profile:
    text = read_text(path, "profile", LIMIT)
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: the profile is not valid TOML: {error}") from None
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise InputError(f"{path}: format {data['format']} is too new: upgrade this suite")
    validate(data, _SCHEMA, f"{path}: not a valid profile")
    claims = set()
    for key, listed in data.get("claims", {}).items():
        for op in _resolve(f"{path}: at claims", "op", key, op_names()):
            where = f"{path}: at claims.{key}"
            claims |= {(op, dtype) for dtype in _dtypes(where, listed, (op,))}
    return Profile(
        data["device"].strip().lower().partition(":")[0],
        frozenset(claims),
        (path.parent / Path(data["golden"]).expanduser()).resolve() if "golden" in data else None,
        data.get("provenance", ""),
        _resolve(
            f"{path}: at paddle_cuda_kernels",
            "kernel",
            data.get("paddle_cuda_kernels", []),
            {kernel: (kernel,) for kernel in KERNELS},
        ),
        tuple(
            _waiver(f"{path}: at waivers[{i}]", w) for i, w in enumerate(data.get("waivers", []))
        ),
        text,
    )


def _waiver(where: str, table: dict[str, Any]) -> Waiver:
    requirement = table["requirement"].strip().upper()
    if requirement not in REQUIREMENTS:
        raise InputError(
            f"{where}.requirement: {unknown('requirement', requirement, REQUIREMENTS)}"
        )
    ops = _resolve(f"{where}.op", "op", table["op"], op_names())
    sets: dict[str, tuple[str, ...]] = {p.name: (p.name,) for op in ops for p in OPS[op].params}
    return Waiver(
        requirement,
        ops,
        _dtypes(f"{where}.dtype", table.get("dtype", []), ops),
        _resolve(f"{where}.params", "parameter set", table.get("params", []), sets),
        table["reason"],
        _date(f"{where}.expires", table["expires"]),
    )


def _dtypes(where: str, words: str | list[str], ops: tuple[str, ...]) -> tuple[str, ...]:
    judged = {dtype for op in ops for dtype in OPS[op].dtypes}
    names = {name: dtypes for name, dtypes in DTYPE_NAMES.items() if judged >= set(dtypes)}
    return _resolve(where, "dtype", words, names)


def _resolve(
    where: str, what: str, words: str | list[str], names: dict[str, tuple[str, ...]]
) -> tuple[str, ...]:
    try:
        return resolve_names(what, [words] if isinstance(words, str) else words, names)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _date(where: str, value: object) -> datetime.date:
    if isinstance(value, datetime.datetime):
        return value.date()
    try:
        return datetime.date.fromisoformat(str(value).strip())
    except ValueError:
        raise InputError(f"{where}: write the date {str(value)!r} as YYYY-MM-DD") from None
