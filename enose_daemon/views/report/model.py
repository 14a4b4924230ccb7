"""The sections on a model."""

from collections.abc import Iterator, Sequence

import numpy as np
from htpy import Node
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enose_daemon.calibration.separation.known import KnownGas, gases_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Model
from enose_daemon.types.scores import AnalyteScore, Scores
from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import detection_limit_of, range_of
from enose_daemon.views.report import figures
from enose_daemon.views.report.figures import inline, panels
from enose_daemon.views.report.html import facts, marked, moment, note, section, table, unbroken

MOST_NAMED_CHANNELS = 48
MOST_CURVES = 32
GASES_A_FIGURE = 14
STATUSES = {"none": "clean air", "unknown": "unknown gas", "invalid": "no reading"}


def model_sections(model: Model) -> Iterator[Node]:
    scores, gases = model.scores, gases_of(model)
    yield facts(
        {
            "Right when held out": scores and f"{_share(scores.accuracy)} of {scores.count}",
            "Clean air read as gas": scores and _false_in_clean_air(scores),
            "90 % intervals that held": scores and _share(scores.coverage),
            "Method": (scores and scores.method) or model.engine.kind,
            "Channels": len(model.channels),
            "Device": model.device,
            "Calibrated (UTC)": moment(model.calibrated_at) if model.calibrated_at else None,
        }
    )
    if scores:
        is_measured = any(analyte.unit for analyte in model.analytes)
        yield note(
            "Right means the right gases, each within 50 % of its amount."
            if is_measured
            else "Right means the right name.",
            scores.validation and f"Held out: {scores.validation}.",
        )
    yield _analytes(model.analytes, scores)
    if model.engine.kind == "colocation":
        return
    yield _fingerprints(model, gases)
    if any(analyte.unit for analyte in model.analytes):
        yield _curves(model, gases)
    yield section("Confusion", _confusion(scores))


def _false_in_clean_air(scores: Scores) -> str:
    clean = [entry for entry in scores.confusion if entry.truth == "none"]
    false = sum(entry.count for entry in clean if entry.found not in ("none", "invalid"))
    return f"{false} of {sum(entry.count for entry in clean)}" if clean else "not tested"


def _analytes(analytes: Sequence[Analyte], scores: Scores | None) -> Node:
    scored = {each.name: each for each in scores.analytes} if scores else {}
    columns: dict[str, list[Node]] = {"Analyte": [analyte.name for analyte in analytes]}
    notes = []
    if is_measured := any(analyte.unit for analyte in analytes):
        columns["Range"] = [range_of(each) or "named, not measured" for each in analytes]
        columns["Detection limit"] = [
            detection_limit_of(each) or ("not known" if each.unit else None) for each in analytes
        ]
        notes.append(
            "The detection limit is the least amount that the model was found to tell from clean "
            "air, on the array as it was calibrated. Less than that can be there and read as clean "
            "air. It is not a safe level."
        )
        if any(each.detection_limit and each.detection_limit == each.low for each in analytes):
            notes.append("Where it is the bottom of the range, nothing lower was tried.")
    if scores:
        own = [scored.get(each.name, AnalyteScore(name=each.name, count=0)) for each in analytes]
        columns["Examples"] = [each.count for each in own]
        columns["Found"] = [_share(each.found) for each in own]
        if is_measured:
            columns["Right"] = [_share(each.right) for each in own]
            columns["Median error"] = [_share(each.median_error) for each in own]
        columns["False readings"] = [
            marked("urgent" * bool(x.false), unbroken(f"{x.false} of {scores.count - x.count}"))
            for x in own
        ]
        notes.append(
            "Found is the share of the held-out examples with the analyte in which it was named. "
            "A false reading is one without it in which it was named."
        )
    title = "Ranges and detection limits" if is_measured else "Analytes"
    return section(
        title,
        note(*notes),
        table(list(columns), [*zip(*columns.values(), strict=True)], most=len(analytes)),
    )


def _left_out(analytes: Sequence[Analyte], why: str) -> str | None:
    names = ", ".join(analyte.name for analyte in analytes)
    return f"Not shown, since {why}: {names}." if names else None


def _never_alone(model: Model, gases: Sequence[KnownGas]) -> str | None:
    shown = {gas.analyte.name for gas in gases}
    absent = [analyte for analyte in model.analytes if analyte.name not in shown]
    return _left_out(absent, "the model holds no example of the gas by itself")


def _fingerprints(model: Model, gases: Sequence[KnownGas]) -> Node:
    drawn = [
        _heat_map(gases[first : first + GASES_A_FIGURE], model.channels)
        for first in range(0, len(gases), GASES_A_FIGURE)
    ]
    told = "Each row is an analyte's response on each channel." if gases else None
    return section("Fingerprints", note(told, _never_alone(model, gases)), drawn)


def _heat_map(gases: Sequence[KnownGas], channels: Sequence[str]) -> Node:
    shapes = np.nan_to_num([gas.fingerprint for gas in gases])
    shapes /= np.maximum(np.abs(shapes).max(axis=1, keepdims=True), 1e-300)
    named = range(0, len(channels), -(-len(channels) // MOST_NAMED_CHANNELS))
    names = [label(channels[place]) for place in named]
    figure = Figure((figures.WIDTH, 1.0 + 0.07 * max(map(len, names)) + 0.22 * len(gases)))
    axes = figure.subplots()
    image = axes.imshow(shapes, "RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.set_xticks(named, names, rotation=90)
    axes.set_yticks(range(len(gases)), [label(gas.analyte.name) for gas in gases])
    figure.colorbar(image, label="share of its peak", ticks=[-1, 0, 1], pad=0.01, aspect=12)
    return inline(figure, "Each analyte's response on each channel")


def _curves(model: Model, gases: Sequence[KnownGas]) -> Node:
    fitted = model.engine.kind == "forward"
    every = -(-len(model.channels) // MOST_CURVES)
    measured = [(gas.analyte.name, gas) for gas in gases if gas.analyte.unit]

    def draw(axes: Axes, gas: KnownGas) -> None:
        size = np.sqrt(np.mean(np.nan_to_num(gas.responses) ** 2, axis=1))
        if fitted:
            axes.plot(gas.amounts, gas.responses[:, ::every], color=figures.GREY, linewidth=0.5)
        axes.plot(gas.amounts, size, "-" if fitted else ".", color=figures.BLUE, linewidth=2)
        if limit := gas.analyte.detection_limit:
            axes.axvline(limit, color=figures.RED, linestyle="--", linewidth=1)
        axes.set_xlim(-0.03 * gas.amounts[-1], 1.03 * axes.get_xlim()[1])
        axes.set(xlabel=label(gas.analyte.unit or ""), ylabel="response")

    marks = (
        "Each grey line is a channel, and the blue one is the root mean square of all."
        if fitted
        else "Each dot is the root mean square of the channels in one example."
    )
    has_limit = any(gas.analyte.detection_limit for _, gas in measured)
    told = note(
        marks if measured else None,
        f"One channel in {every} is drawn." if fitted and every > 1 else None,
        "A dashed line is a detection limit." if has_limit else None,
        _never_alone(model, gases),
        _left_out([gas.analyte for gas in gases if not gas.analyte.unit], "it has no amounts"),
    )
    description = "Response against amount, for each analyte"
    return section("Response curves", told, panels(measured, draw, description, 3, 1.85))


def _confusion(scores: Scores | None) -> Node:
    """A row for each truth, since mixtures would make a matrix too wide to read."""
    found: dict[str, dict[str, int]] = {}
    for entry in scores.confusion if scores else ():
        found.setdefault(entry.truth, {})[entry.found] = entry.count
    rows: list[list[Node]] = []
    for truth, counts in sorted(found.items(), key=lambda item: (item[0].count(" + "), item[0])):
        wrong = [f"{STATUSES.get(x, x)} ({count})" for x, count in counts.items() if x != truth]
        mistakes = marked("urgent", ", ".join(wrong)) if wrong else None
        total = sum(counts.values())
        rows.append([STATUSES.get(truth, truth), total, counts.get(truth, 0), mistakes])
    header = ["In the air", "Examples", "Named right", "Taken for"]
    return table(header, rows, "This model has no held-out scores.", most=len(rows))


def _share(share: float | None) -> str | None:
    return None if share is None else f"{100 * share:.0f}\N{NBSP}%"
