"""The sections on a recording."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.analysis.survey import STATUSES, Survey
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.views.report.events import alarms_section, events_section
from enose_daemon.views.report.figures import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    TimeAxis,
    inline,
    moment,
    panels,
)
from enose_daemon.views.report.html import Html, facts, note, section, table

MOST_TRACES = 64
AIR = {
    "identified": ("gas", BLUE),
    "unknown": ("unknown gas", AMBER),
    "none": ("clean air", GREEN),
    "invalid": ("no reading", GREY),
}


def recording_sections(survey: Survey) -> Iterator[Html]:
    yield facts(
        {
            "From": moment(survey.first),
            "Lasts": rough_duration(survey.last - survey.first),
            "Samples": survey.samples,
            "Channels": len(survey.channels),
            "Events": len(survey.events) if survey.model else None,
            "Device": survey.recording.device,
        }
    )
    if survey.model is None:
        yield note("Give --model for the baseline, the events and the concentrations.")
    else:
        yield section("Concentrations", *concentrations(survey, survey.model))
        yield events_section([{**event.fields(), "time": event.start} for event in survey.events])
        limits = ", ".join(limit.id for limit in survey.limits) or "none; --config gives them"
        yield alarms_section(survey.alerts, f"As a daemon would raise them. Limits: {limits}.")
    if survey.channel_changes:
        rows = [
            [moment(change.time), survey.channels[change.channel], change.fault or "taken back"]
            for change in survey.channel_changes
        ]
        yield section("Masked channels", table(["Time", "Channel", "Change"], rows))
    yield section("Traces", *traces(survey))


def concentrations(survey: Survey, model: Model) -> Iterator[Html]:
    axis = TimeAxis(survey.first, survey.last)
    limited = {limit.analyte for limit in survey.limits}
    shown = [a for a in model.analytes if a.name in limited or (survey.amounts[a.name] > 0).any()]
    figure, (strip, *made) = panels(["What the air was", *(a.name for a in shown)], 1, 1.35)
    places = axis.places(np.repeat(survey.edges, 2)[1:-1])
    for row, status in enumerate(STATUSES):
        during = np.repeat(survey.statuses[row], 2).tolist()
        strip.fill_between(places, row - 0.35, row + 0.35, during, color=AIR[status][1], lw=0)
    strip.set_yticks(range(len(STATUSES)), [AIR[status][0] for status in STATUSES])
    strip.set_ylim(len(STATUSES) - 0.5, -0.5)
    for axes, analyte in zip(made, shown, strict=True):
        amount, low, high = np.repeat(survey.amounts[analyte.name], 2, axis=0).T
        axes.fill_between(places, low, high, color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(places, amount, color=BLUE, linewidth=1)
        for limit in survey.limits:
            if limit.analyte == analyte.name:
                axes.axhline(limit.above, color=RED, linestyle="--", linewidth=1)
        axes.set_ylabel(analyte.unit or "")
    for axes in figure.axes:
        axis.span(axes)
    figure.axes[-1].set_xlabel(axis.name)
    yield note(
        "The highest reading at each moment, in its 90 % interval. Dashed lines are limits. "
        "Where a line breaks there was no reading. An analyte that was never found has no panel."
    )
    yield inline(figure, "Concentrations over time")


def traces(survey: Survey) -> Iterator[Html]:
    axis = TimeAxis(survey.first, survey.last)
    chosen = range(0, len(survey.channels), -(-len(survey.channels) // MOST_TRACES))
    columns = 1 if len(chosen) <= 3 else 2 if len(chosen) <= 16 else 4
    figure, made = panels([survey.channels[channel] for channel in chosen], columns, 1.25)
    places = axis.places((survey.edges[:-1] + survey.edges[1:]) / 2)
    for axes, channel in zip(made, chosen, strict=True):
        least, most, baseline = (
            part[:, channel] for part in (survey.least, survey.most, survey.baseline)
        )
        axes.fill_between(places, least, most, color=BLUE, linewidth=0.7)
        axes.plot(places, baseline, color=RED, linewidth=0.8)
        _keep_scale(axes, least, most)
        axis.span(axes, 10 // columns + 1)
    figure.supxlabel(axis.name, fontsize=9)
    unit = f", in {survey.recording.unit}" if survey.recording.unit else ""
    told = f"The least and the greatest sample at each moment{unit}."
    if np.isfinite(survey.baseline).any():
        told += " The red line is the baseline: what the channel would read in clean air."
    if len(chosen) < len(survey.channels):
        told += f" {len(chosen)} of the {len(survey.channels)} channels are shown."
    yield note(told)
    yield inline(figure, "Each channel over time")


def _keep_scale(axes: Axes, least: Floats, most: Floats) -> None:
    """An open circuit runs off the panel, or it would flatten all that came before."""
    values = np.r_[least, most]
    if not len(values := values[np.isfinite(values)]):
        return
    lower = np.quantile(np.abs(values), 0.25)
    sane = values[np.abs(values) <= 1000 * lower]
    if len(sane) < len(values) and lower and (room := 0.05 * np.ptp(sane)):
        axes.set_ylim(sane.min() - room, sane.max() + room)
