"""Parts that JSON schemas are built from."""

from typing import Any

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
COUNT = {"type": "integer", "minimum": 0}


def record(*optional: str, **keys: Any) -> dict[str, Any]:
    """An object that has all of `keys` but the `optional` ones, and may have more."""
    required = [key for key in keys if key not in optional]
    return {"type": "object", "properties": keys, "required": required}


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """The same record, where any other key is a mistake."""
    return {**schema, "additionalProperties": False}


def list_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}
