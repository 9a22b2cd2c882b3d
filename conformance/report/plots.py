"""Draws a statistical fault from the few numbers that its result holds."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

SEEN, LAW, BAND, FAULT = "#5b9bd0", "#111111", "#dddddd", "#b3261e"
INCHES, DOTS_AN_INCH = (9.6, 2.9), 100


def draw(picture: dict[str, Any], tails: bool = False) -> Figure:
    """`tails` puts a histogram on a log scale."""
    figure = Figure(INCHES, DOTS_AN_INCH)
    # Fixed margins: a layout engine would double the time.
    figure.subplots_adjust(left=0.08, right=0.985, bottom=0.17, top=0.89, wspace=0.25)
    if picture["kind"] == "law":
        histogram, error = figure.subplots(1, 2)
        _histogram(histogram, picture, tails)
        _cdf_error(error, picture)
    else:
        _lags(figure.subplots(), picture)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize=8, loc="upper right", ncols=4, frameon=False, columnspacing=1)
    return figure


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DOTS_AN_INCH, metadata={"Software": None})
    return file.getvalue()


def _histogram(axes: Any, picture: dict[str, Any], tails: bool) -> None:
    """The outermost bins hold all that lies beyond the first and the last edge."""
    edges, n = np.array(picture["edges"], float), picture["n"]
    step = float(np.median(np.diff(edges))) if len(edges) > 1 else 1.0
    edges = np.array([edges[0] - step, *edges, edges[-1] + step])
    widths = np.diff(edges)
    scale = np.divide(1, n * widths, out=np.zeros_like(widths), where=widths > 0)
    seen = np.diff([0, *picture["seen"], picture["finite"]]) * scale
    law = np.diff([0, *picture["expected"], n]) * scale
    axes.stairs(seen, edges, fill=True, color=SEEN, label="drawn")
    axes.stairs(law, edges, color=LAW, linewidth=1.3, label="expected")
    if tails:
        axes.set(yscale="log", ylim=(0.1 / (n * step), 10 * max(seen.max(), law.max())))
    else:
        axes.margins(y=0.2)
    axes.set(title="Histogram against the distribution", xlabel=_units(picture), ylabel="density")


def _cdf_error(axes: Any, picture: dict[str, Any]) -> None:
    edges, band = np.array(picture["edges"], float), np.array(picture["band"], float)
    error = np.subtract(picture["seen"], picture["expected"]) / picture["n"]
    outside = np.abs(error) > band
    axes.fill_between(edges, -band, band, color=BAND, label="allowed")
    axes.plot(edges, error, color=LAW, linewidth=1.3, label="drawn − expected")
    if outside.any():
        axes.plot(edges[outside], error[outside], "x", color=FAULT, markersize=5, label="outside")
    axes.margins(y=0.2)
    axes.set(title="CDF error", xlabel=_units(picture))


def _lags(axes: Any, picture: dict[str, Any]) -> None:
    lags, sizes = np.array(picture["lags"]), np.array(picture["magnitudes"], bool)
    limit = np.array(picture["limit"], float)
    ratio = np.divide(picture["seen"], limit, out=np.zeros_like(limit), where=limit > 0)
    distinct, place = np.unique(lags, return_inverse=True)
    axes.axhspan(-1, 1, color=BAND, label="allowed")
    axes.vlines(place, 0, ratio, color=SEEN)
    axes.plot(place[~sizes], ratio[~sizes], "o", color=LAW, markersize=4, label="values")
    axes.plot(place[sizes], ratio[sizes], "s", color=LAW, fillstyle="none", label="magnitudes")
    outside = np.abs(ratio) > 1
    axes.plot(place[outside], ratio[outside], "x", color=FAULT, markersize=11, label="outside")
    axes.set_xticks(range(len(distinct)), list(map(_lag_label, distinct.tolist())), fontsize=8)
    axes.margins(y=0.25)
    axes.set(title="Covariance at each lag", xlabel="lag", ylabel="multiples of its limit")


def _lag_label(lag: int) -> str:
    return f"2^{lag.bit_length() - 1}" if lag > 512 and lag.bit_count() == 1 else str(lag)


def _units(picture: dict[str, Any]) -> str:
    centre = picture["centre"]
    return f"(x {'+' if centre < 0 else '−'} {abs(centre):.4g}) / {picture['spread']:.4g}"
