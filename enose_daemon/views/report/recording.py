"""The sections on a recording."""

from collections.abc import Iterator, Sequence

import htpy as h
import numpy as np
from htpy import Node
from matplotlib.axes import Axes

from enose_daemon.analysis.accuracy import Stretch, cases_of, score_cases
from enose_daemon.analysis.findings import Findings
from enose_daemon.analysis.phases import Phase
from enose_daemon.analysis.survey import STATUSES, Event, Survey
from enose_daemon.files.labels import label_key
from enose_daemon.service.wording import describe_finding, describe_result
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import duration, is_a_date
from enose_daemon.views.report.alarms import activations_in, alarms_table
from enose_daemon.views.report.figures import AMBER, BLUE, GREEN, GREY, RED, TimeAxis, panels
from enose_daemon.views.report.html import facts, marked, moment, note, section, table, unbroken
from enose_daemon.views.report.times import SPAN_HEADER, TimeRange, span_cells, spells_table

MOST_TRACES = 64
AIR = {
    "identified": ("gas", BLUE),
    "unknown": ("unknown gas", AMBER),
    "none": ("clean air", GREEN),
    "invalid": ("no reading", GREY),
}


def recording_sections(survey: Survey, stretches: Sequence[Stretch]) -> Iterator[Node]:
    """`stretches` is what an exposure log says was in the air. The survey was told their ends."""
    wanted = TimeRange(survey.first, survey.last)
    events = [
        (number, event)
        for number, event in enumerate(survey.events, 1)
        if wanted.meets(event.result.start or 0.0, event.result.end)
    ]
    yield facts(
        {
            "From": moment(survey.first),
            "To": moment(survey.last),
            "Lasts": duration(survey.last - survey.first),
            "Samples in the file": f"{survey.samples:,}",
            "Channels": len(survey.channels),
            "Events": len(events) if survey.model else None,
            "Device": survey.recording.device,
        }
    )
    yield note(
        "Times are UTC."
        if is_a_date(survey.first)
        else "Times are seconds on the recording's clock.",
        survey.warning and f"Note that {survey.warning}.",
        "A row that reaches outside this range is given whole."
        if (survey.first, survey.last) != (survey.began, survey.ended)
        else None,
        None
        if survey.model
        else "Give --model for the baseline, the events and the concentrations.",
    )
    if survey.restarts:
        yield _restarts(survey)
    if survey.model:
        yield _concentrations(survey, survey.model, stretches)
        if stretches:
            yield _exposures(survey, survey.model, stretches, wanted)
        yield _events(events, wanted)
        yield _alarms(survey, wanted)
        yield section("Spells with no reading", spells_table(survey.spells, wanted, survey.ended))
    if changes := [change for change in survey.channel_changes if change.time <= survey.last]:
        rows: list[list[Node]] = [
            [moment(x.time), survey.channels[x.channel], x.fault or "taken back"] for x in changes
        ]
        yield section("Masked channels", table(["Time", "Channel", "Change"], rows))
    yield section("Traces", traces(survey))


def _restarts(survey: Survey) -> Node:
    told = note(
        "The recording's clock went back. All times on this page, and those of --from and --to, "
        "go on as if it had not. A dotted upright line marks each restart in the plots."
    )
    rows = [[moment(each.clock + each.offset), moment(each.clock)] for each in survey.restarts]
    return section("Clock restarts", told, table(["On this page", "On the clock"], rows))


def _exposures(
    survey: Survey, model: Model, stretches: Sequence[Stretch], wanted: TimeRange
) -> Node:
    events = [event.result for event in survey.events]
    cases = cases_of(Findings(survey.recording.path, events, None, survey.at_moments), stretches)
    rows, right = [], 0
    for stretch, case in zip(stretches, cases, strict=False):  # the rest are events in clean air
        if not wanted.meets(stretch.start, stretch.end):
            continue
        is_right = bool((scores := score_cases(model, [case])) and scores.accuracy)
        right += is_right
        logged = [{**vars(each), "name": each.analyte} for each in stretch.exposures]
        rows.append(
            [
                *span_cells(stretch.start, stretch.end, survey.ended),
                [h.div[describe_finding(each)] for each in logged],
                marked(case[1].status, describe_result(case[1].fields())),
                "right" if is_right else marked("urgent", "wrong"),
            ]
        )
    told = note(
        f"{right} of {len(rows)} were read right: the right gases, and each amount within 50 %.",
        "A row is a time in which the log has the same gases. It is judged by its own event, or by "
        "its last reading if it has no event to itself.",
    )
    header = [*SPAN_HEADER, "In the air", "Read", "Verdict"]
    return section("Exposures", told if rows else None, table(header, rows, "None in this time."))


def _events(events: Sequence[tuple[int, Event]], wanted: TimeRange) -> Node:
    rows: list[list[Node]] = []
    for number, event in events:
        result, phases = event.result, event.phases
        if len(phases) < 2:
            span = span_cells(result.start or 0.0, result.end, 0.0)
            found = marked(result.status, describe_result(result.fields()))
            rows.append([number, *span, found, _highest(phases[0]) if phases else None])
            continue
        for part, phase in enumerate(phases, 1):
            if wanted.meets(phase.start, phase.end):
                span = span_cells(phase.start, phase.end, 0.0)
                found = marked(phase.example.status, describe_result(phase.typical.fields()))
                rows.append([unbroken(f"{number}.{part}"), *span, found, _highest(phase)])
    is_split = any(len(event.phases) > 1 for _, event in events)
    told = note(
        "An event's amounts are from its strongest stretch, with their 90 % intervals.",
        "One in which the gases change has a row for each part, with its median reading."
        * is_split,
        "The highest reading may be a brief one, made while the air was changing.",
    )
    header = ["Event", *SPAN_HEADER, "Found", "Highest reading"]
    return section("Events", told if rows else None, table(header, rows, "No event."))


def _highest(phase: Phase) -> str | None:
    amounts = (x.model_dump(exclude={"low", "high"}) for x in phase.highest.values())
    return ", ".join(map(describe_finding, amounts)) or None


def _alarms(survey: Survey, wanted: TimeRange) -> Node:
    # An alert tells the peak only up to its own moment.
    at_the_end = [alarm | {"time": survey.ended} for alarm in survey.standing]
    activations = activations_in([*survey.alerts, *at_the_end])
    shown = [each for each in activations if wanted.meets(each.start, each.end)]
    limits = ", ".join(limit.id for limit in survey.limits) or "none; --config gives them"
    told = note(f"As a daemon would raise them. Limits: {limits}.")
    return section("Alarms", told, alarms_table(shown, survey.ended, with_people=False))


def _concentrations(survey: Survey, model: Model, stretches: Sequence[Stretch]) -> Node:
    axis = TimeAxis(survey.first, survey.last)
    places = axis.steps(survey.edges)
    logged = {label_key(each.analyte) for stretch in stretches for each in stretch.exposures}
    wanted = logged | {label_key(limit.analyte) for limit in survey.limits}
    shown = [
        analyte
        for analyte in model.analytes
        if label_key(analyte.name) in wanted or (survey.amounts[analyte.name] > 0).any()
    ]

    def draw(axes: Axes, analyte: Analyte | None) -> None:
        if analyte is None:
            _draw_statuses(axes, places, survey)
        else:
            amount, low, high = np.repeat(survey.amounts[analyte.name], 2, axis=0).T
            axes.fill_between(places, low, high, color=BLUE, alpha=0.25, linewidth=0)
            axes.plot(places, amount, color=BLUE, linewidth=1)
            _draw_logged(axes, axis, analyte, stretches)
            for limit in survey.limits:
                if limit.analyte == analyte.name:
                    axes.axhline(limit.above, color=RED, linestyle="--", linewidth=1)
            axes.set_ylabel(label(analyte.unit or "present"))
        _draw_time(axes, axis, survey)

    absent = ", ".join(analyte.name for analyte in model.analytes if analyte not in shown)
    told = note(
        "A blue line is the highest reading in each step of time. Where it breaks, the analyte "
        "could not be read." * bool(shown),
        "The shade is its 90 % interval." * any(analyte.unit for analyte in shown),
        "Black bars are the exposure log." * bool(stretches),
        "Dashed lines are limits." * bool(survey.limits),
        absent and f"Never found: {absent}.",
    )
    items = [("What the air was", None), *((analyte.name, analyte) for analyte in shown)]
    return section(
        "Concentrations", told, panels(items, draw, "Concentrations over time", height=1.4)
    )


def _draw_statuses(axes: Axes, places: Floats, survey: Survey) -> None:
    for row, status in enumerate(STATUSES):
        during = np.repeat(survey.statuses[row], 2).tolist()
        axes.fill_between(places, row - 0.35, row + 0.35, during, color=AIR[status][1], lw=0)
    axes.set_yticks(range(len(STATUSES)), [AIR[status][0] for status in STATUSES])
    axes.set_ylim(len(STATUSES) - 0.5, -0.5)


def _draw_logged(
    axes: Axes, axis: TimeAxis, analyte: Analyte, stretches: Sequence[Stretch]
) -> None:
    bars = [
        (sum(each.concentration or 0.0 for each in own) if analyte.unit else 1.0, x.start, x.end)
        for x in stretches
        if (own := [e for e in x.exposures if label_key(e.analyte) == label_key(analyte.name)])
    ]
    amounts, starts, ends = np.reshape([bar for bar in bars if bar[0]], (-1, 3)).T
    axes.hlines(amounts, axis.places(starts), axis.places(ends), "black", linewidth=1.2, zorder=3)


def _draw_time(axes: Axes, axis: TimeAxis, survey: Survey, ticks: int = 7) -> None:
    if restarts := [each.clock + each.offset for each in survey.restarts]:
        whole_height = axes.get_xaxis_transform()
        axes.vlines(axis.places(restarts), 0, 1, "black", ":", lw=0.8, transform=whole_height)
    axis.span(axes, ticks)


def traces(survey: Survey) -> Node:
    axis = TimeAxis(survey.first, survey.last)
    chosen = range(0, len(survey.channels), -(-len(survey.channels) // MOST_TRACES))
    columns = 1 if len(chosen) <= 3 else 2 if len(chosen) <= 16 else 3
    places = axis.places((survey.edges[:-1] + survey.edges[1:]) / 2)

    def draw(axes: Axes, channel: int) -> None:
        least, most = survey.least[:, channel], survey.most[:, channel]
        axes.fill_between(places, least, most, color=BLUE, linewidth=0.7)
        axes.plot(places, survey.baseline[:, channel], color=RED, linewidth=0.8)
        _keep_scale(axes, least, most)
        _draw_time(axes, axis, survey, ticks=7 // columns + 1)

    unit = f", in {survey.recording.unit}" if survey.recording.unit else ""
    has_baseline = bool(np.isfinite(survey.baseline).any())
    told = note(
        f"The least and the greatest sample in each step of time{unit}.",
        "The red line is the baseline: what the channel would read in clean air." * has_baseline,
        f"{len(chosen)} of the {len(survey.channels)} channels are shown."
        * (len(chosen) < len(survey.channels)),
    )
    items = [(survey.channels[channel], channel) for channel in chosen]
    return [told, panels(items, draw, "Each channel over time", columns)]


def _keep_scale(axes: Axes, least: Floats, most: Floats) -> None:
    """An open circuit runs off the panel, or it would flatten all that came before."""
    values = np.r_[least, most]
    if not len(values := values[np.isfinite(values)]):
        return
    lower = np.quantile(np.abs(values), 0.25)
    sane = values[np.abs(values) <= 1000 * lower]
    if len(sane) < len(values) and lower and (room := 0.05 * np.ptp(sane)):
        axes.set_ylim(sane.min() - room, sane.max() + room)
