"""Reads a backend's profile."""

import datetime
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPE_NAMES
from conformance.catalog.levels import CORE, LEVELS
from conformance.catalog.names import resolve_names
from conformance.catalog.op import Op
from conformance.catalog.ops import KERNELS, OPS, op_names
from conformance.catalog.profile import Profile, Waiver
from conformance.catalog.requirements import REQUIREMENTS
from conformance.catalog.scenarios import SCENARIOS
from conformance.files import MIB, InputError, read_text, unknown, validate
from conformance.schemas import TEXT, closed, list_of, record

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
LIMIT = MIB
MAX_WAIVERS = 200
# A valid key has two parts at most. The parser's memory grows with the square of their number.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32}""")
_FILLED = {**TEXT, "pattern": r"\S"}
_WORDS = {"type": ["string", "array"], "items": TEXT}
_SOME_WORDS = {**_WORDS, "minItems": 1}
_WAIVER = record(
    *("dtype", "params"),
    requirement=_SOME_WORDS,
    op=_SOME_WORDS,
    dtype=_SOME_WORDS,
    params=_SOME_WORDS,
    reason=_FILLED,
    expires={"not": {"type": ["object", "array"]}},
)
_OPTIONAL = {
    "golden": _FILLED,
    "provenance": TEXT,
    "paddle_cuda_kernels": _WORDS,
    "paddle_cpu_kernels": _WORDS,
    "fixed": _WORDS,
    "levels": _SOME_WORDS,
    "variables": _WORDS,
    "versions": {
        "type": "object",
        "additionalProperties": {**closed(record(file=_FILLED)), "type": ["string", "object"]},
    },
    "launch": closed(
        record(
            multiprocessors={"type": "integer", "minimum": 1, "maximum": 4096},
            threads_per_multiprocessor={"type": "integer", "minimum": 256, "maximum": 16384},
        )
    ),
    "claims": {"type": "object", "additionalProperties": _WORDS},
    "waivers": list_of(closed(_WAIVER)),
}
_SCHEMA = closed(
    record(*_OPTIONAL, format={"type": "integer", "const": FORMAT}, device=_FILLED, **_OPTIONAL)
)
_TWO_BRACKETS = "start each waiver with [[waivers]], in two pairs of brackets"


class Vocabulary(NamedTuple):
    """The words that a profile may use. An old bundle's profile is read with those of its day."""

    ops: Mapping[str, Op] = OPS
    spellings: Mapping[str, tuple[str, ...]] = op_names()
    kernels: Collection[str] = KERNELS
    requirements: Collection[str] = REQUIREMENTS
    defects: Collection[str] = DEFECTS
    scenarios: Collection[str] = SCENARIOS
    levels: Collection[str] = LEVELS


def read_profile(path: Path, words: Vocabulary = Vocabulary()) -> Profile:  # noqa: B008
    text = read_text(path, "profile", LIMIT)
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{path}: line {line}: a dotted key is nested too deeply")
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the profile is not valid TOML: {_quoted(error, text)}") from None
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise InputError(f"{path}: format {data['format']} is too new: upgrade this suite")
    if isinstance(data.get("waivers"), list) and len(data["waivers"]) > MAX_WAIVERS:
        raise InputError(f"{path}: a profile may have at most {MAX_WAIVERS} waivers")
    _check_tables(path, data)
    validate(data, _SCHEMA, f"{path}: not a valid profile")
    device = data["device"].partition(":")[0].strip().lower()
    if not device:
        raise InputError(f"{path}: at device: {data['device']!r} names no kind of device")
    cuda, cpu = (
        _resolve(f"{path}: at {key}", "kernel", data.get(key, []), _plainly(words.kernels))
        for key in ("paddle_cuda_kernels", "paddle_cpu_kernels")
    )
    if both := set(cuda) & set(cpu):
        raise InputError(f"{path}: {min(both)!r} cannot be both Paddle's CUDA and its CPU code")
    launch = data.get("launch")
    return Profile(
        device=device,
        claims=_claims(f"{path}: at claims", data.get("claims", {}), words),
        golden=_path(path, "golden", data["golden"]) if "golden" in data else None,
        provenance=data.get("provenance", ""),
        paddle_cuda_kernels=cuda,
        paddle_cpu_kernels=cpu,
        waivers=tuple(
            _waiver(f"{path}: at waivers[{index}]", table, words)
            for index, table in enumerate(data.get("waivers", []))
        ),
        text=text,
        fixed=_defects(f"{path}: at fixed", data.get("fixed", []), words),
        levels=_resolve(
            f"{path}: at levels", "level", data.get("levels", CORE), _plainly(words.levels)
        ),
        launch=launch
        and (int(launch["multiprocessors"]), int(launch["threads_per_multiprocessor"])),
        variables=_variables(f"{path}: at variables", data.get("variables", [])),
        versions=tuple(
            (name, own if isinstance(own, str) else _path(path, f"versions.{name}", own["file"]))
            for name, own in data.get("versions", {}).items()
        ),
    )


def _plainly(names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Names that have no alias."""
    return {name: (name,) for name in names}


def _split(listed: str | list[str]) -> list[str]:
    return (listed if isinstance(listed, str) else ",".join(listed)).replace(",", " ").split()


def _variables(where: str, listed: str | list[str]) -> tuple[str, ...]:
    for name in _split(listed):
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise InputError(
                f"{where}: {name!r} is not a name: list each variable, with no pattern"
            )
    return tuple(dict.fromkeys(_split(listed)))


def _check_tables(path: Path, data: dict[str, Any]) -> None:
    """Names the mistakes that TOML's tables invite."""
    claims, waivers = data.get("claims"), data.get("waivers")
    if isinstance(waivers, dict):
        raise InputError(f"{path}: at waivers: {_TWO_BRACKETS}")
    if isinstance(claims, list):
        raise InputError(f"{path}: at claims: write one table [claims], in one pair of brackets")
    for table in [
        claims,
        data.get("launch"),
        data.get("versions"),
        *(waivers if isinstance(waivers, list) else ()),
    ]:
        if isinstance(table, dict) and (stray := table.keys() & _SCHEMA["properties"].keys()):
            raise InputError(f"{path}: move the key {min(stray)!r} above the first [table]")


def _quoted(error: Exception, text: str) -> str:
    """The parser's message with the line that it names, since it says little about the cause."""
    number = re.search(r"at line (\d+)", str(error))
    lines = text.rstrip().split("\n")
    line = lines[min(int(number[1]), len(lines)) - 1 if number else -1].strip()
    hint = "; write the date as YYYY-MM-DD" if line.startswith("expires") else ""
    if re.match(r"\[\s*waivers\s*\]", line):
        hint = f"; {_TWO_BRACKETS}"
    return f"{error}: {line[:80]!r}{hint}"


def _claims(where: str, table: dict[str, Any], words: Vocabulary) -> frozenset[tuple[str, str]]:
    return frozenset(
        (op, dtype)
        for key, listed in table.items()
        for op in _resolve(where, "op", key, words.spellings)
        for dtype in _dtypes(f"{where}.{key}", listed, [words.ops[op]])
    )


def _path(path: Path, key: str, name: str) -> Path:
    try:
        return (path.parent / Path(name).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path}: at {key}: {name!r} cannot name a folder or a file: {error}"
        ) from None


def _waiver(where: str, table: dict[str, Any], words: Vocabulary) -> Waiver:
    ids = _split(table["requirement"]) or [""]
    ids = [_id(f"{where}.requirement", "requirement", word, words.requirements) for word in ids]
    names = _resolve(
        f"{where}.op",
        "op",
        table["op"],
        {**words.spellings, **_plainly(words.scenarios)},
    )
    ops = [words.ops[name] for name in names if name in words.ops]
    sets = {p.name.lower(): (p.name,) for op in ops for p in op.params}
    return Waiver(
        requirement=",".join(dict.fromkeys(ids)),
        ops=names,
        dtypes=_dtypes(f"{where}.dtype", table.get("dtype", []), ops),
        params=_resolve(f"{where}.params", "parameter set", table.get("params", []), sets),
        reason=table["reason"],
        expires=_date(f"{where}.expires", table["expires"]),
    )


def _defects(where: str, listed: str | list[str], words: Vocabulary) -> tuple[str, ...]:
    ids = (_id(where, "defect", word, words.defects) for word in _split(listed))
    return tuple(dict.fromkeys(ids))


def _id(where: str, what: str, word: str, ids: Collection[str]) -> str:
    """Ids are in upper case, and may be typed in any."""
    if (name := word.strip().upper()) not in ids:
        raise InputError(f"{where}: {unknown(what, name, ids)}")
    return name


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
