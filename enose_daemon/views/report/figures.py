"""Matplotlib figures as inline SVG, each small enough for a printed page."""

import io
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import htpy as h
import matplotlib.dates
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import is_a_date

Item = TypeVar("Item")

BLUE, RED, AMBER, GREEN, GREY = "#1864ab", "#c1121f", "#d9820b", "#23703f", "#868e96"
# In inches. Printed, a figure takes at most half of a page of A4 or Letter.
WIDTH, TALLEST = 8.5, 5.6

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0,
    "date.converter": "concise",
}


def panels(
    items: Sequence[tuple[str, Item]],
    draw: Callable[[Axes, Item], None],
    description: str,
    columns: int = 1,
    height: float = 1.3,
) -> list[h.Element]:
    """A panel for each title and item, `height` inches tall, in as many figures as it takes."""
    figures, most = [], columns * int(TALLEST / height)
    for first in range(0, len(items), most):
        some = items[first : first + most]
        rows = -(-len(some) // columns)
        figure = Figure((WIDTH, rows * height))
        for place, (title, item) in enumerate(some, 1):
            axes = figure.add_subplot(rows, columns, place)
            axes.set_title(label(title))
            axes.locator_params(axis="y", nbins=3)
            draw(axes, item)
        figures.append(inline(figure, description))
    return figures


def inline(figure: Figure, description: str) -> h.Element:
    drawn = io.StringIO()
    figure.savefig(
        drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
    )
    svg = drawn.getvalue()
    return h.figure(aria_label=description, tabindex=0)[Markup(svg[svg.index("<svg") :])]


class TimeAxis:
    def __init__(self, first: float, last: float) -> None:
        self._dated = is_a_date(first) and is_a_date(last)
        self._ends = first, max(last, first + 1)

    def places(self, seconds: ArrayLike) -> Any:
        times = np.asarray(seconds, float)
        return (1000 * times).astype("datetime64[ms]") if self._dated else times

    def steps(self, edges: ArrayLike) -> Any:
        """Each step's two ends, for values that `np.repeat` has doubled."""
        return self.places(np.repeat(edges, 2)[1:-1])

    def span(self, axes: Axes, ticks: int = 7) -> None:
        axes.set_xlim(*self.places(self._ends))
        if self._dated:
            locator = matplotlib.dates.AutoDateLocator(minticks=1 + ticks // 4, maxticks=ticks + 1)
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(
                matplotlib.dates.ConciseDateFormatter(
                    locator,
                    formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
                    zero_formats=["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
                    offset_formats=["", "%Y", "%Y", *["%Y-%m-%d"] * 3],
                )
            )
        else:
            axes.locator_params(axis="x", nbins=ticks)
            axes.xaxis.set_major_formatter("{x:.10g} s")
