"""Results as Markdown, ready for docs/measurements.md."""

from collections.abc import Iterable, Sequence


def show(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def power_of_two(n: int) -> str:
    return f"2^{n.bit_length() - 1}"
