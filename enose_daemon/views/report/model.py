"""The sections on a model."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from enose_daemon.calibration.separation.known import KnownGas, gases_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Model
from enose_daemon.types.scores import AnalyteScore, Scores
from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import detection_limit_of, range_of
from enose_daemon.views.report import figures
from enose_daemon.views.report.figures import inline, moment, panels
from enose_daemon.views.report.html import Html, facts, note, section, table, tag

MOST_NAMED_CHANNELS = 48
MOST_CURVES = 32


def model_sections(model: Model) -> Iterator[Html]:
    scores, gases = model.scores, gases_of(model)
    yield facts(
        {
            "Right when held out": scores and f"{_share(scores.accuracy)} of {scores.count}",
            "90 % intervals that held": scores and _share(scores.coverage),
            "Method": (scores and scores.method) or model.engine.kind,
            "Channels": len(model.channels),
            "Device": model.device,
            "Calibrated (UTC)": moment(model.calibrated_at),
        }
    )
    if scores and scores.validation:
        yield note(f"Right is the right gases, each within 50 %. Held out: {scores.validation}.")
    yield section("Ranges and detection limits", _analytes(model.analytes, scores))
    if gases:
        yield section("Fingerprints", _fingerprints(gases, model.channels))
    if measured := [gas for gas in gases if gas.analyte.unit]:
        told = "The dashed line is the detection limit. " + (
            "Each grey line is a channel, and the blue one their root mean square."
            if model.engine.kind == "forward"
            else "Each dot is the root mean square of the channels in one example."
        )
        curves = _curves(measured, fitted=model.engine.kind == "forward")
        yield section("Response curves", note(told), curves)
    yield section("Confusion", _confusion(scores))


def _analytes(analytes: Sequence[Analyte], scores: Scores | None) -> Html:
    scored = {each.name: each for each in scores.analytes} if scores else {}
    rows = []
    for analyte in analytes:
        score = scored.get(analyte.name, AnalyteScore(name=analyte.name, count=0))
        span, limit = range_of(analyte) or "named, not measured", detection_limit_of(analyte)
        shares = map(_share, (score.found, score.right, score.median_error))
        rows.append([analyte.name, span, limit, score.count, *shares])
    header = ["Analyte", "Range", "Detection limit", "Examples", "Found", "Right", "Median error"]
    return table(header, rows)


def _fingerprints(gases: Sequence[KnownGas], channels: Sequence[str]) -> Html:
    shapes = np.nan_to_num([gas.fingerprint for gas in gases])
    shapes /= np.maximum(np.abs(shapes).max(axis=1, keepdims=True), 1e-300)
    figure = Figure((figures.WIDTH, 1.4 + 0.3 * len(gases)))
    axes = figure.subplots()
    image = axes.imshow(shapes, "RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    named = range(0, len(channels), -(-len(channels) // MOST_NAMED_CHANNELS))
    axes.set_xticks(named, [label(channels[place]) for place in named], rotation=90)
    axes.set_yticks(range(len(gases)), [label(gas.analyte.name) for gas in gases])
    figure.colorbar(image, label="share of its peak", ticks=[-1, 0, 1], pad=0.01, aspect=12)
    return inline(figure, "Each analyte's response on each channel")


def _curves(gases: Sequence[KnownGas], fitted: bool) -> Html:
    figure, made = panels([gas.analyte.name for gas in gases], min(len(gases), 4), 2.1)
    for axes, gas in zip(made, gases, strict=True):
        size = np.sqrt(np.mean(np.nan_to_num(gas.responses) ** 2, axis=1))
        if fitted:
            some = gas.responses[:, :: -(-gas.responses.shape[1] // MOST_CURVES)]
            axes.plot(gas.amounts, some, color=figures.GREY, linewidth=0.5)
        axes.plot(gas.amounts, size, "-" if fitted else ".", color=figures.BLUE, linewidth=2)
        if gas.analyte.detection_limit:
            axes.axvline(
                gas.analyte.detection_limit, color=figures.RED, linestyle="--", linewidth=1
            )
        axes.set_xlim(-0.03 * gas.amounts[-1], 1.03 * axes.get_xlim()[1])
        axes.set_xlabel(label(gas.analyte.unit or ""))
    figure.supylabel("response", fontsize=9)
    return inline(figure, "Response against amount, for each analyte")


def _confusion(scores: Scores | None) -> Html:
    """A row for each truth, since mixtures would make a matrix too wide to read."""
    found: dict[str, dict[str, int]] = {}
    for entry in scores.confusion if scores else ():
        found.setdefault(entry.truth, {})[entry.found] = entry.count
    rows = []
    for truth, counts in sorted(found.items(), key=lambda item: (item[0].count(" + "), item[0])):
        wrong = ", ".join(f"{name} ({count})" for name, count in counts.items() if name != truth)
        mistakes = tag("span", wrong, kind="wrong") if wrong else None
        rows.append(
            [
                "clean air" if truth == "none" else truth,
                sum(counts.values()),
                counts.get(truth, 0),
                mistakes,
            ]
        )
    header = ["In the air", "Examples", "Named right", "Taken for"]
    return table(header, rows, "This model has no held-out scores.")


def _share(share: float | None) -> str | None:
    return None if share is None else f"{100 * share:.0f} %"
