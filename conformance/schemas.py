"""Parts that JSON schemas are built from."""

from typing import Any

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
COUNT = {"type": "integer", "minimum": 0}


def record(**keys: Any) -> dict[str, Any]:
    """An object that has all of these keys, and may have more."""
    return {"type": "object", "properties": keys, "required": list(keys)}
