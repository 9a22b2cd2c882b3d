"""The op × dtype grid. A cell says how bad its op is, so that ops can be told apart."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.catalog.apis import FAMILIES
from conformance.catalog.case import Case
from conformance.catalog.defects import DEFECTS
from conformance.catalog.dtypes import DTYPES
from conformance.catalog.ops import OPS
from conformance.catalog.rulebook import live
from conformance.catalog.scenarios import BY_NAME
from conformance.report.fixes import in_id_order
from conformance.report.model import Result, falls_back, lacks_own_kernel
from conformance.report.order import CELL_WORDS, in_order

# A cell shows the first of these that any of its results has.
WORDS = {
    "CRASHED": "the kernel killed its process",
    "TIMED-OUT": "a call did not return",
    "FAILED": "a MUST is missed, and no known defect explains it",
    "NOT-RUN": "the run ended first, or the host was in trouble",
    "waived": "fails, and the profile excuses it",
    "fallback": "runs on the CPU, which breaks saved states",
    "wrong": "a known defect gives wrong values, gradients or errors at ordinary parameters",
    "extreme": "a known defect shows only at extreme parameters",
    "advisory": "misses a SHOULD, and no known defect explains it",
    "should": "a known defect misses only a SHOULD",
    "partly": "some ops of the family are clean, and the others are not judged",
    "ok": "clean",
    "no-golden": "nothing is recorded",
    "n/a": "not judged",
}
# The column of the cases that have no dtype.
OTHER = "other"
_RANKS = {word: rank for rank, word in enumerate(WORDS)}


@dataclass(frozen=True)
class Cell:
    word: str
    defects: list[str]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    # By op, scenario or family.
    rows: dict[str, dict[str, Cell]]

    @property
    def words(self) -> list[str]:
        return in_order((cell.word for row in self.rows.values() for cell in row.values()), WORDS)


def is_general(name: str) -> bool:
    """Whether the defect touches every op that has its cases. It is then stated once."""
    return name in DEFECTS and DEFECTS[name].general


def family_of(name: str) -> str:
    subject = OPS.get(name) or BY_NAME.get(name)
    return subject.family if subject else ""


def table(results: Iterable[Result], most_rows: int | None = None) -> Table:
    """Past `most_rows`, each family is folded into one row."""
    cells = defaultdict(list)
    for result in results:
        case = None if result["op"] else Case.parse(result["id"])
        if name := result["op"] or (case and live().scenario_of(case)):
            cells[name, result["dtype"] or OTHER].append(result)
    names = in_order((name for name, _ in cells), [*OPS, *BY_NAME])
    fold = most_rows is not None and len(names) > most_rows
    families = [f"{family} (family)" for family in FAMILIES]
    rows: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for (name, column), own in cells.items():
        row = f"{family_of(name)} (family)" if fold and family_of(name) else name
        rows[row][column].append(_cell(own))
    return Table(
        in_order((column for _, column in cells), [*DTYPES, OTHER]),
        {
            name: {column: _folded(own) for column, own in rows[name].items()}
            for name in in_order(rows, [*OPS, *families, *BY_NAME])
        },
    )


def _cell(results: list[Result]) -> Cell:
    cells = list(map(_of_result, results))
    if any(map(lacks_own_kernel, results)):  # other kernels may serve some of its forms
        kept = ("n/a", "advisory", *list(WORDS)[: _RANKS["wrong"]])
        cells = [Cell("n/a", []), *(cell for cell in cells if cell.word in kept)]
    return _worst(cells)


def _of_result(result: Result) -> Cell:
    if result["outcome"] != "known-defect":
        advisory = falls_back(result) and result["outcome"] == "advisory"
        return Cell("fallback" if advisory else CELL_WORDS[result["outcome"]], [])
    if falls_back(result):
        return Cell("fallback", [])
    own = [name for name in result.get("defects", ()) if not (result["op"] and is_general(name))]
    if not own:
        return Cell("ok", [])
    extreme = all(name in DEFECTS and DEFECTS[name].extreme for name in own)
    return Cell("should" if result["level"] == "SHOULD" else "extreme" if extreme else "wrong", own)


def _folded(cells: list[Cell]) -> Cell:
    worst = _worst(cells)
    partly = worst.word == "ok" and any(cell.word == "n/a" for cell in cells)
    return Cell("partly", []) if partly else worst


def _worst(cells: list[Cell]) -> Cell:
    word = min((cell.word for cell in cells), key=_RANKS.__getitem__)
    return Cell(word, in_id_order({name for cell in cells for name in cell.defects}))
