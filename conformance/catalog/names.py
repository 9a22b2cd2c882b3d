"""Names as people type them."""

import re
from collections.abc import Iterable, Mapping

from conformance.files import InputError, unknown

NAMESPACE = re.compile(r"^(paddle\.)?(nn\.)?(tensor\.|functional\.|distribution\.|f\.)?")


def resolve_names(
    what: str, words: Iterable[str], names: Mapping[str, tuple[str, ...]]
) -> tuple[str, ...]:
    """What `words` select. Each may be a comma list, in any letter case, with Paddle's prefixes."""
    chosen: list[str] = []
    for word in words:
        parts = [part.strip() for part in word.split(",") if part.strip()]
        for part in parts or [word]:
            spellings = (part.lower(), f"paddle.{part.lower()}") if "." in part else ()
            key = next((s for s in spellings if s in names), NAMESPACE.sub("", part.lower()))
            if key not in names:
                raise InputError(unknown(what, part, names))
            chosen += names[key]
    return tuple(dict.fromkeys(chosen))
