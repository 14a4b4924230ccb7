"""Matplotlib figures as inline SVG, and times as a reader wants them."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib.dates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import date_of, is_a_date
from enose_daemon.views.report.html import Html, tag

BLUE, RED, AMBER, GREEN, GREY = "#1864ab", "#c1121f", "#d9820b", "#23703f", "#868e96"
WIDTH = 10.0

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0,
    "date.converter": "concise",
}


def panels(titles: Sequence[str], columns: int, height: float) -> tuple[Figure, list[Axes]]:
    """One for each title, each `height` inches tall."""
    rows = -(-len(titles) // columns)
    figure = Figure((WIDTH, 0.4 + rows * height))
    made = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for axes, title in zip(made, titles, strict=True):
        axes.set_title(label(title))
        axes.locator_params(axis="y", nbins=3)
    return figure, made


def inline(figure: Figure, description: str) -> Html:
    drawn = io.StringIO()
    figure.savefig(
        drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
    )
    svg = drawn.getvalue()
    return tag("figure", Html(svg[svg.index("<svg") :]), **{"aria-label": description})


def moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return date_of(seconds) or f"{seconds:.0f} s"


class TimeAxis:
    def __init__(self, first: float, last: float) -> None:
        self._dated = is_a_date(first) and is_a_date(last)
        self._ends = first, max(last, first + 1)
        self.name = "time (UTC)" if self._dated else "time (s)"

    def places(self, seconds: ArrayLike) -> Any:
        times = np.asarray(seconds, float)
        return (1000 * times).astype("datetime64[ms]") if self._dated else times

    def span(self, axes: Axes, ticks: int = 8) -> None:
        axes.set_xlim(*self.places(self._ends))
        if self._dated:
            locator = matplotlib.dates.AutoDateLocator(minticks=1 + ticks // 4, maxticks=ticks + 1)
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(locator))
        else:
            axes.locator_params(axis="x", nbins=ticks)
