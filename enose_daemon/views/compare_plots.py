"""A comparison of methods, as pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enose_daemon.analysis.comparing.methods import Standing
from enose_daemon.analysis.comparing.planes import Planes
from enose_daemon.files.atomic import replacing
from enose_daemon.types.errors import explaining
from enose_daemon.views.plotting import label, plotting

MOST_CLASSES = 60  # more cannot be read in a legend or along an axis
ACCURACY = "share of held-out examples right"
MARKERS = "os^DvP"


def write_plots(folder: Path, standings: Sequence[Standing], planes: Planes) -> None:
    with plotting():
        figures = {
            "accuracy": _accuracy(standings),
            "confusion": _confusion(standings[0]),
            "noise": _curves(
                {each.method: each.noise for each in standings},
                "noise added, in each channel's standard deviations",
            ),
            "learning": _curves(
                {each.method: each.learning for each in standings}, "share of training groups used"
            ),
            "projections": _projections(planes),
        }
        for name, figure in figures.items():
            path = folder / f"{name}.png"
            with explaining(path, "write"), replacing(path) as file:
                figure.savefig(file, format="png", dpi=120)


def _accuracy(standings: Sequence[Standing]) -> Figure:
    figure = Figure((8, 1.2 + 0.4 * len(standings)))
    axes = figure.subplots()
    for row, each in enumerate(standings):
        axes.plot(each.splits, [row] * len(each.splits), "|", color="0.6", markersize=12)
        axes.errorbar(each.scores.accuracy, row, xerr=each.spread, fmt="o", color="C0")
    axes.set_yticks(range(len(standings)), [each.method for each in standings])
    axes.set(xlabel=ACCURACY, xlim=(-0.02, 1.02), ylim=(len(standings) - 0.5, -0.5))
    axes.set_title("Mean, standard deviation, and each split")
    return figure


def _confusion(standing: Standing) -> Figure:
    cells = standing.scores.confusion
    truths = sorted(list(dict.fromkeys(cell.truth for cell in cells))[:MOST_CLASSES])
    cells = tuple(cell for cell in cells if cell.truth in truths)
    found = list(dict.fromkeys([*truths, *(cell.found for cell in cells)]))
    counts = np.zeros((len(truths), len(found)))
    for cell in cells:
        counts[truths.index(cell.truth), found.index(cell.found)] = cell.count
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, : MOST_CLASSES + 10]
    found = found[: shares.shape[1]]
    figure = Figure((5.5 + 0.17 * len(found), 4 + 0.17 * len(truths)))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="share of the row")
    axes.set_xticks(range(len(found)), map(label, found), rotation=90)
    axes.set_yticks(range(len(truths)), map(label, truths))
    axes.set(title=standing.method, xlabel="found", ylabel="truth")
    return figure


def _curves(curves: dict[str, dict[float, float]], across: str) -> Figure:
    figure = Figure((9, 5))
    axes = figure.subplots()
    for number, (method, curve) in enumerate(curves.items()):
        marker = MARKERS[number % len(MARKERS)]
        axes.plot(list(curve), list(curve.values()), marker=marker, label=method)
    axes.set(xlabel=across, ylabel=ACCURACY, ylim=(-0.02, 1.02))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _projections(planes: Planes) -> Figure:
    commonest = np.argsort(-np.bincount(planes.labels), kind="stable")[:MOST_CLASSES]
    shown = sorted(commonest, key=lambda kind: planes.classes[kind])
    columns = 1 + len(shown) // 31
    figure = Figure((12 + 2 * columns, 8))
    figure.suptitle("Hollow points were fitted; solid ones were held out")
    keys = [
        Line2D([], [], color=f"C{n % 10}", marker=MARKERS[n // 10], linestyle="")
        for n in range(len(shown))
    ]
    for place, (method, points) in enumerate(planes.points.items(), 1):
        axes = figure.add_subplot(2, 3, place, title=method, xticks=[], yticks=[])
        for kind, key in zip(shown, keys, strict=True):
            for held_out, fill in ((False, "none"), (True, "full")):
                chosen = points[(planes.labels == kind) & (planes.held_out == held_out)]
                color, marker = key.get_color(), key.get_marker()
                axes.plot(*chosen.T, linestyle="", color=color, marker=marker, fillstyle=fill)
    names = [label(planes.classes[kind]) for kind in shown]
    figure.legend(keys, names, loc="outside right upper", ncols=columns, frameon=False)
    return figure
