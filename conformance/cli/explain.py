"""Say what a word of the suite means: a defect's id, a requirement's id, an outcome or an op.

For a defect, the text is Markdown that is ready to file as an issue of Paddle.
"""

import argparse
from collections.abc import Iterator

from conformance.catalog import releases
from conformance.catalog.apis import FAMILIES, subject_names
from conformance.catalog.defects import DEFECTS
from conformance.catalog.defects.record import LAYERS, Defect
from conformance.catalog.levels import LEVELS, USES
from conformance.catalog.names import resolve_names
from conformance.catalog.op import Cell
from conformance.catalog.ops import OPS
from conformance.catalog.requirements import REQUIREMENTS, SHOULD
from conformance.catalog.scenarios import BY_NAME
from conformance.files import InputError, not_among
from conformance.report.model import MEANINGS
from conformance.report.table import WORDS
from conformance.runner import matrix

ANSWERS = {
    "conformant": "the verdict that no MUST is missed, but by known defects and waivers",
    "stream-stable": "the verdict that each golden's seed still gives the same bits",
    "complete": "the verdict that every selected case was run",
    "xfailed": "pytest's word for a case that is a known defect, an advisory or waived",
    "skipped": "pytest's word for a case that is unsupported or has no golden",
    "certified": "no case of the bundle failed, and its levels are met",
    "partly certified": "no case of the bundle failed, but a MUST is waived or a level is not met",
    "not certified": "a case of the bundle failed, crashed or timed out",
    "rejected": "the bundle is damaged or inconsistent",
    "refused": "the bundle is sound, but does not certify what --require names",
    "accepted": "this machine has the backend that the bundle certifies",
    "not accepted": "this machine's backend differs, or the bundle does not certify what you need",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "word", metavar="WORD", help="such as C5, DIST-LAW, advisory or paddle.randn"
    )


def run(args: argparse.Namespace) -> int:
    print(*_explained(args.word.strip()), sep="\n")
    return 0


def _explained(word: str) -> Iterator[str]:
    upper, lower, names = word.upper(), word.lower(), subject_names()
    if upper in DEFECTS:
        yield from _defect(DEFECTS[upper])
    elif (name := upper.partition("/")[0]) in REQUIREMENTS:
        yield from _requirement(name)
    elif lower in MEANINGS:
        yield f"{lower} is an outcome. {MEANINGS[lower]}"
    elif lower in WORDS:
        yield f"{lower} is a word of the grid: {WORDS[lower]}."
    elif lower in ANSWERS:
        yield f"{word}: {ANSWERS[lower]}."
    elif lower in LEVELS:
        yield f"{lower} is a level: {USES[lower]}. It requires:"
        yield from (
            f"  {op} {dtype}{', with its gradient' * bool(OPS[op].backward)}"
            for op, dtype in LEVELS[lower]
        )
    elif lower in FAMILIES:
        yield f"{lower} is a family: {FAMILIES[lower]}. --rng-op {lower} selects:"
        yield f"  {', '.join(names[lower])}"
    else:
        try:
            chosen = resolve_names("op", [word], names)
        except InputError:
            valid = [*DEFECTS, *REQUIREMENTS, *MEANINGS, *ANSWERS, *LEVELS, *names]
            hint = "Give a defect's id, a requirement's id, an outcome or an op."
            raise InputError(f"{not_among('word', word, valid)} {hint}") from None
        for name in chosen:
            yield from (
                _op(name) if name in OPS else [f"{name} is a scenario: {BY_NAME[name].about}."]
            )


def _defect(defect: Defect) -> Iterator[str]:
    where = "; ".join(LAYERS[layer] for layer in str(defect.layer).split())
    kinds = set(defect.strict_on + defect.seen_on)
    seen = f"Reproduced on: {', '.join(sorted(kinds))} ({releases.PLATFORM})." if kinds else ""
    flags = f" It shows only with `{'` or `'.join(defect.flags)}`." * bool(defect.flags)
    yield f"# {defect.title}\n"
    yield f"**Versions:** Paddle {', '.join(defect.releases)}. It lies in: {where}.{flags} {seen}".strip()
    if defect.undated:
        yield "It rests on source code of unknown version: confirm it on your build first."
    yield "\n**Program**, which fails while the defect is there:\n"
    yield f"```python\nimport numpy as np, paddle\n\n{defect.snippet}\n```\n"
    yield f"**Expected:** the program runs to its end. {defect.basis}\n"
    yield f"**Found:** {defect.title}.{' It may not show in every run, or on every machine.' * defect.by_chance}\n"
    yield f"**Upstream:** {defect.upstream or 'no report is known.'}\n"
    yield f"This is {defect.id} in paddle-rng-conformance; its case is `{defect.pinned_case('DEVICE').id}`."


def _requirement(name: str) -> Iterator[str]:
    requirement = REQUIREMENTS[name]
    missed = "an advisory" if requirement.level == SHOULD else "a failure"
    yield f"{name} ({requirement.level}, area {requirement.area}): {requirement.sentence}"
    yield f"Basis: {requirement.basis}\nMissing it is {missed}. Its checks:"
    checks = {spec.function: spec for (own, _), spec in matrix.specs().items() if own == name}
    for function, spec in checks.items():
        yield f"  {spec.check}: {(function.__doc__ or '').splitlines()[0]}"
    yield from _defects([d for d in DEFECTS.values() if d.pin.case.startswith(f"{name}/")])


def _op(name: str) -> Iterator[str]:
    op = OPS[name]
    cell = Cell(op, "float32" if "float32" in op.dtypes else op.dtypes[-1], op.params[0])
    fields = {
        key: repr(value) for key, value in {**cell.params.values, "dtype": cell.dtype}.items()
    }
    yield f"{name} is an op, on the kernel {op.form.kernel}, in {', '.join(op.dtypes)}."
    if others := [*op.apis, *op.aliases]:
        yield f"Also called: {', '.join(others)}"
    yield "Its plainest call, for a list `shape`:"
    if cell.form.operand:
        yield f"  x = {cell.form.operand.format(**fields)}"
    yield f"  {cell.form.call.format(**fields)}"
    if cell.form.law:
        yield f"Its distribution: {cell.law.family}{cell.law.arguments}"
    yield from (f"It promises that {rule.promise}." for rule in cell.form.rules)
    named = {name, op.form.kernel}
    yield from _defects(
        [d for d in DEFECTS.values() if any(named & set(str(s.ops).split()) for s in d.signs)]
    )


def _defects(defects: list[Defect]) -> Iterator[str]:
    if defects:
        yield "Known defects:"
    yield from (f"  {defect.id:4}{defect.title}" for defect in defects)
