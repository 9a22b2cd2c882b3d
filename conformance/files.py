"""Reading and writing the files that users keep."""

import difflib
import json
import os
import unicodedata
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

MIB = 2**20


class InputError(Exception):
    """Bad input or a broken set-up. The message is all that the user needs to see."""


def read_text(path: Path, what: str, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes; `what` names its kind in errors."""
    try:
        with path.open("rb") as file:
            # In pieces: read(limit) would reserve the whole limit, and a pipe has no size.
            pieces = islice(iter(partial(file.read, MIB), b""), limit // MIB + 1)
            data = b"".join(pieces) if os.fstat(file.fileno()).st_size <= limit else None
        if data is None or len(data) > limit:
            raise InputError(f"{path}: a {what} may be at most {limit / MIB:g} MiB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the {what} is not UTF-8 text (byte {error.start})") from None


def read_json(path: Path, what: str, schema: Mapping[str, Any], limit: int) -> Any:
    """Read a JSON file whose schema gives its format version as the `const` of `format`."""
    try:
        data = json.loads(read_text(path, what, limit), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the {what} is cut short or is not valid JSON: {error}") from None
    if not isinstance(data, dict) or "format" not in data:
        raise InputError(f"{path}: not a {what}: it has no 'format' key")
    known = schema["properties"]["format"]["const"]
    if isinstance(data["format"], int) and data["format"] > known:
        raise InputError(
            f"{path}: the {what} has format {data['format']}, newer than the {known} that this "
            "release reads: upgrade paddle-rng-conformance"
        )
    validate(data, schema, f"{path}: not a valid {what}")
    return data


def validate(data: Any, schema: Mapping[str, Any], context: str) -> None:
    """Raise an InputError that names the first key at fault and the nearest valid word."""
    from jsonschema import Draft202012Validator  # slow to import, and most workers never need it

    try:
        error = next(Draft202012Validator(schema).iter_errors(data), None)
    except RecursionError:
        raise InputError(f"{context}: its values are nested too deeply") from None
    if error is None:
        return
    message = error.message if len(error.message) < 200 else f"breaks the rule '{error.validator}'"
    rule: Any = error.schema
    value: Any = error.instance
    if error.validator == "enum":
        message = unknown("value", str(value), map(str, rule["enum"]))
    elif isinstance(value, str) and (
        isinstance(rule.get("const"), int) or rule.get("type") in ("integer", "number")
    ):
        message = f"{value[:40]!r} is text: write a number, without quotes"
    elif error.validator in ("additionalProperties", "required") and not rule.get(
        "additionalProperties", True
    ):
        stray = [key for key in value if key not in rule["properties"]]
        message = unknown("key", stray[0], rule["properties"]) if stray else message
    place = f"at {error.json_path.removeprefix('$.')}: " if error.path else ""
    raise InputError(f"{context}: {place}{message}")


def unknown(what: str, word: str, valid: Iterable[str]) -> str:
    """Say that `word` is not one of `valid`, which one is nearest, and what they are."""
    choices = list(valid)
    return f"{not_among(what, word, choices, 0.4)} Valid: {', '.join(choices)}"


def not_among(what: str, word: str, valid: Iterable[str], likeness: float = 0.7) -> str:
    """The same for too many to list. Among so many, a faint likeness would mean nothing."""
    spelled = {choice.lower(): choice for choice in valid}
    typed = unicodedata.normalize("NFKC", word).lower()  # Chinese keyboards have full-width letters
    nearest = difflib.get_close_matches(typed, spelled, n=1, cutoff=likeness)
    hint = f"; did you mean {spelled[nearest[0]]!r}?" if nearest else "."
    return f"unknown {what} {word!r}{hint}"


def write_text(path: Path, text: str) -> None:
    """Replace a file atomically, so that a reader sees the old text or the new."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) != len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {next(k for k in keys if keys.count(k) > 1)!r} appears twice")
    return table
