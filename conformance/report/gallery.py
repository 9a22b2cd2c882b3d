"""Faults as PNG pictures, for programs that embed them. The page draws its own, in the browser."""

import base64
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

from conformance.report.groups import Group
from conformance.report.model import Result

MOST_OF_FAILURES = 12
MOST_OF_ADVISORIES = 3
_SERIES = {
    "law": ("edges", "seen", "expected", "band"),
    "lags": ("lags", "magnitudes", "seen", "limit"),
}
# A fault that these catch shows in the body of a histogram; any other needs a log scale.
_BODY = ("DIST-LAW", "DIST-MOMENTS", "DIST-ROUNDING", "RANGE-PILEUP")


@dataclass(frozen=True)
class Picture:
    # Those that judged this sample, the one that it is drawn from first.
    results: list[Result]
    address: str
    caption: str


def pictures(groups: list[Group], most: int) -> list[Picture]:
    """One for each distinct sample. Every group gets its first before any gets a second."""
    rounds = zip_longest(*map(_samples, groups))
    return [_draw(sample) for sample in [s for each in rounds for s in each if s][:most]]


def _samples(group: Group) -> list[list[Result]]:
    samples = defaultdict(list)
    for result in filter(_drawable, group.results):
        picture = result["picture"]
        samples[result["dtype"], result.get("params"), tuple(picture["seen"])].append(result)
    return list(samples.values())


def _drawable(result: Result) -> bool:
    """A later release may have other kinds of picture, and a damaged file uneven series."""
    picture = result.get("picture", {})
    lengths = {len(picture[key]) for key in _SERIES.get(picture.get("kind"), ())}
    return len(lengths) == 1 and 0 not in lengths and picture.get("n", 1) > 0


def _draw(results: list[Result]) -> Picture:
    from conformance.report import plots  # matplotlib is slow to import

    picture = results[0]["picture"]
    figure = plots.draw(picture, tails=all(r["requirement"] not in _BODY for r in results))
    caption = f"Covariance at each lag, from {results[0]['id']}."
    if picture["kind"] == "law":
        lost = picture["n"] - picture["finite"]
        caption = f"Histogram and CDF error of {picture['n']:,} values, from {results[0]['id']}."
        caption += f" {lost:,} of them are NaN or infinite." * bool(lost)
    data = base64.b64encode(plots.png(figure)).decode()
    return Picture(results, f"data:image/png;base64,{data}", caption)
