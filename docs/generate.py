"""Writes the pages that are made from the catalog and the goldens: python docs/generate.py."""

import sys
from collections import defaultdict
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))

from conformance.catalog import releases  # noqa: E402
from conformance.catalog.apis import FAMILIES, LEFT_OUT_APIS  # noqa: E402
from conformance.catalog.defects import DEFECTS  # noqa: E402
from conformance.catalog.defects.record import LAYERS, Defect  # noqa: E402
from conformance.catalog.ops import LEFT_OUT, OPS  # noqa: E402
from conformance.catalog.requirements import REQUIREMENTS  # noqa: E402
from conformance.catalog.scenarios import BY_NAME  # noqa: E402
from conformance.files import write_text  # noqa: E402
from conformance.storage import goldens  # noqa: E402

NOTICE = "<!-- Written by docs/generate.py. Change the source, then run ./run update. -->\n"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in lines
    )


def requirements() -> str:
    parts = [
        "# Requirements\n\nEvery case checks one of these. A missed MUST is `failed`. A missed "
        "SHOULD is an `advisory`, which fails only under `--rng-strict`."
    ]
    for area in dict.fromkeys(r.area for r in REQUIREMENTS.values()):
        rows = [
            [r.id, r.level, r.sentence, r.basis] for r in REQUIREMENTS.values() if r.area == area
        ]
        parts += [f"## {area.title()}", table(["Id", "Level", "Requirement", "Basis"], rows)]
    rows = [
        [f"`{op.name}`", ", ".join(op.aliases), ", ".join(op.dtypes), f"`{op.form.kernel}`"]
        for op in OPS.values()
        if not op.thin
    ]
    parts += ["## Ops", table(["`--rng-op`", "Also called", "Dtypes", "Kernel"], rows)]
    thin = [op for op in OPS.values() if op.thin]
    rows = [
        [f"`{family}`", text, ", ".join(f"`{op.name}`" for op in thin if op.family == family)]
        for family, text in FAMILIES.items()
    ]
    parts += [
        "## Families",
        "Wrappers, layers, samplers and distributions are thin ops: each gets a few cases, with an "
        "eighth of the tier's draws, and has no golden. `--rng-op` takes a family, an op, or a "
        "public API's name, such as `paddle.nn.LSTM`. `python -m conformance explain` describes each.",
        table(["`--rng-op`", "About", "Thin ops"], rows),
    ]
    rows = [[f"`{name}`", own.about, own.family] for name, own in BY_NAME.items()]
    parts += ["## Scenarios", table(["`--rng-op`", "Cases with no op, about", "Family"], rows)]
    rows = [[reason, f"`{pattern.pattern}`"] for reason, pattern in LEFT_OUT.items()]
    apis = [[why, ", ".join(f"`{name}`" for name in own)] for why, own in LEFT_OUT_APIS.items()]
    parts += [
        "## Not judged",
        "`CONTRACT-COVERAGE` lists these in the report. It gives an advisory for any other kernel "
        "whose name suggests randomness, and for any other public API whose code draws.",
        table(["Why", "Kernel names"], rows),
        table(["Why", "APIs"], apis),
    ]
    return "\n\n".join(parts)


def span(defect: Defect) -> str:
    return " to ".join(dict.fromkeys((defect.releases[0], defect.releases[-1])))


def known_defects() -> str:
    parts = [
        """# Known defects

These are faults in Paddle itself. Each entry predicts its wrong output: the wrong distribution, gradient or overlap, or how the call ends. A case whose output agrees with that, in a release and a layer that the entry covers, is `known-defect` and leaves the run green. Any other failure of that case is `failed`. `--rng-strict` fails them all.

- Each entry has a pinned case. When an official wheel runs with no other flag set, on a device named under "Strict on", that case must show the defect, or the entry is stale and the case fails.
- Anywhere else, a pinned case that passes is `passed` with `defect_absent: true`. A fix never turns a build red.
- On a build or device where a defect was not reproduced, it is marked unconfirmed. That covers every paddlepaddle-gpu and XPU run: see [devices](devices.md).
- A development build, or a newer release, is excused the defects of the newest release. To lock in a fix, name the defect under `fixed` in a [profile](profiles.md).

To run a reproduction, paste it after `import numpy as np, paddle`. It fails while the defect is there. `python -m conformance explain ID` prints an entry as text to file upstream. For a case in a report, `python -m conformance repro ID` prints a program too.""",
        table(["Layer", "Excuses"], [[name, text] for name, text in LAYERS.items()]),
        table(
            ["Id", "Defect", "Releases", "Layer"],
            [
                [f"[{d.id}](#{d.id.lower()})", d.title, span(d), ", ".join(d.layer.split())]
                for d in DEFECTS.values()
            ],
        ),
    ]
    for d in DEFECTS.values():
        strict = ", ".join(f"`{kind}`" for kind in d.strict_on) or "none"
        under = f" It shows under `{'` or `'.join(d.flags)}`: set that before you start Python."
        link = (under if d.flags else "") + (f" [Upstream]({d.upstream})." if d.upstream else "")
        link += " **Unconfirmed:** it rests on source code of unknown version." * d.undated
        parts += [
            f"## {d.id}",
            f"**{d.title}** ({span(d)}). {d.basis}{link}",
            f"Pinned case: `{d.pinned_case('DEVICE').id}`. Strict on: {strict}.",
            f"```python\n{d.snippet}\n```",
        ]
    return "\n\n".join(parts)


def stream_changes() -> str:
    names, rows = list(releases.RELEASES), []
    for op in (name for name, own in OPS.items() if not own.thin):
        data = goldens.read(goldens.PACKAGED / f"cpu-{releases.PLATFORM}" / f"{op}.json")
        streams: dict[str, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
        for golden in data["goldens"]:
            for release in golden["releases"]:
                streams[golden["dtype"]][release].append(golden["calls"])
        by_history = defaultdict(list)
        for dtype, seen in streams.items():
            words = []
            for before, release in zip(["", *names], names, strict=False):
                same = "same" if seen.get(before) == seen.get(release) else "**changed**"
                words.append("-" if release not in seen else same if before in seen else "first")
            by_history[tuple(words)].append(dtype)
        rows += [[f"`{op}`", ", ".join(dtypes), *words] for words, dtypes in by_history.items()]
    return "\n\n".join(
        [
            "# Will upgrading change my seeded results?",
            "Only where this table says **changed**: the stream differs from the release to its "
            "left. It is made from the CPU goldens, which cover each op's headline parameters on "
            f"{releases.PLATFORM}. A dash means that the release has no such kernel. "
            "[Changed defaults](goldens.md#what-is-recorded) are not shown.",
            table(["Op", "Dtypes", *names], rows),
        ]
    )


PAGES = {
    "requirements.md": requirements,
    "known-defects.md": known_defects,
    "releases.md": stream_changes,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        path, text = DOCS / name, f"{NOTICE}{page()}\n"
        if not path.exists() or path.read_text("utf-8") != text:
            write_text(path, text)
            print(f"docs/{name}: written")
