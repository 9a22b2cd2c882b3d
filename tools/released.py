"""The must-pass lists and kept bundles that are released. released.sha256 names them."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "tools/released.sha256"


def digests() -> dict[Path, str]:
    rows = [line.split() for line in RECORD.read_text().splitlines() if line]
    return {ROOT / name: digest for digest, name in rows}


def is_released(path: Path) -> bool:
    return path in digests()
