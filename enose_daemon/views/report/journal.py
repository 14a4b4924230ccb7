"""A daemon's incident log, from its journal alone. Its times are UTC."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import htpy as h
import numpy as np
from htpy import Node
from matplotlib.axes import Axes

from enose_daemon.analysis.survey import Spell, note_spell
from enose_daemon.messages import Message
from enose_daemon.service.storage.summary import Period
from enose_daemon.service.wording import describe, describe_result, number
from enose_daemon.types.errors import InputError
from enose_daemon.views.plotting import label
from enose_daemon.views.quantities import date_of
from enose_daemon.views.report.alarms import Activation, activations_in, alarms_table
from enose_daemon.views.report.figures import BLUE, GREY, RED, TimeAxis, panels
from enose_daemon.views.report.html import facts, marked, moment, note, section, table
from enose_daemon.views.report.times import SPAN_HEADER, TimeRange, span_cells, spells_table
from enose_daemon.views.trends import Trends

STEPS = 500
STOPPED_AFTER = 15.0  # seconds; a daemon that runs writes its journal three times as often


@dataclass
class Event:
    number: int
    start: float
    end: Message | None = None


class IncidentLog:
    def __init__(self, messages: Iterable[Message], periods: Iterable[Period], now: float) -> None:
        self._messages, self._now = list(messages), now
        self._spells: list[Spell] = []
        self._first_period: Period | None = None
        self._last = max((message["time"] for message in self._messages[-1:]), default=-math.inf)
        self._trends = Trends(self._noting_spells(periods))
        if self._first_period and now - self._last > STOPPED_AFTER:
            note_spell(self._spells, self._last, None, "the daemon has stored nothing since")
        self._activations = activations_in(self._on("alert."))
        for each in self._activations:
            # An alert tells the peak only up to its own moment.
            if each.end is None and each.peak is not None and not each.alarm.get("window"):
                most = self._highest(each.alarm["analyte"], each.alarm["unit"], each.start)
                each.peak = max(each.peak, most)

    @property
    def instrument(self) -> str | None:
        return self._messages[-1]["instrument"] if self._messages else None

    def sections(self, wanted: TimeRange) -> Iterator[Node]:
        if not self._messages:
            yield note("The journal is empty.")
            return
        first = self._messages[0]["time"]
        first = min(first, self._first_period.start) if self._first_period else first
        start, end = max(first, wanted.start), min(self._last, wanted.end)
        if wanted.end < first or wanted.start > self._now:
            raise InputError(
                f"--from and --to leave nothing: the journal begins at {date_of(first)} UTC, "
                f"and it is now {date_of(self._now)}"
            )
        activations = [each for each in self._activations if wanted.meets(each.start, each.end)]
        yield facts(
            {
                "Instrument": self.instrument,
                "Written": moment(self._now),
                "From": moment(start),
                "To": moment(min(self._now, wanted.end)),
                "Last record": moment(self._last),
                "Alarms not cleared at the last record": self._standing(),
            }
        )
        yield note("Times are UTC, on the clock of the daemon's machine.", *self._completeness())
        yield section("Alarms", alarms_table(activations, self._last, with_people=True))
        yield self._events_section(wanted)
        yield self._spells_section(wanted)
        if self._first_period and start < end:
            yield self._readings_section(start, end, activations)
        health = [x for x in self._on("health") if wanted.meets(x["time"], x["time"])]
        rows: list[list[Node]] = [
            [moment(message["time"]), describe(message)] for message in health
        ]
        yield section("Health", table(["Time", "Change"], rows, "No change."))

    def _on(self, topic: str) -> Iterator[Message]:
        return (message for message in self._messages if message["topic"].startswith(topic))

    def _noting_spells(self, periods: Iterable[Period]) -> Iterator[Period]:
        period = None
        for period in periods:
            self._first_period = self._first_period or period
            if period.status == "invalid":
                note_spell(self._spells, period.start, period.end, period.reason)
            yield period
        if period:
            self._last = period.end
            if period.status == "invalid":
                self._spells[-1].end = None

    def _highest(self, name: str, unit: str | None, since: float) -> float:
        trend = self._trends.of(name, unit, since, max(self._last, since + 1), steps=1)
        return float(np.nan_to_num(trend.most[0]))

    def _standing(self) -> Node:
        states = {alert["id"]: alert["state"] for alert in self._on("alert.")}
        standing = [f"{name} ({state})" for name, state in states.items() if state != "cleared"]
        return marked("urgent", ", ".join(standing)) if standing else "none"

    def _completeness(self) -> list[str]:
        first, period = self._messages[0], self._first_period
        notes = []
        if first["seq"] > 1:
            notes.append(
                f"The quota has trimmed the journal: its first {first['seq'] - 1:,} messages are "
                f"gone, so alarms and events before {date_of(first['time'])} are missing."
            )
        if period and period.id > 1:
            notes.append(f"The quota has trimmed the readings before {date_of(period.start)}.")
        if not notes:
            notes.append("The quota has trimmed nothing.")
        if missed := sum(message.get("missed", 0) for message in self._on("health")):
            notes.append(f"{missed:,} messages were lost while the journal could not be written.")
        return notes

    def _events_section(self, wanted: TimeRange) -> Node:
        events: dict[int, Event] = {}
        for message in self._on("event."):
            # The quota, or a full disk, may have cost an event its start.
            began = message["time"] - (message.get("end", message["start"]) - message["start"])
            event = events.setdefault(message["event_id"], Event(message["event_id"], began))
            event.end = message if message["topic"] == "event.end" else None
        newest = max(events, default=None)
        rows = [
            self._event_row(event, is_newest=event.number == newest)
            for event in events.values()
            if wanted.meets(event.start, event.end["time"] if event.end else None)
        ]
        told = "An event's amounts are from its strongest stretch, with their 90 % intervals."
        listed = table(["Event", *SPAN_HEADER, "Found"], rows, "No event.")
        return section(
            "Events", note(told) if any(x.end for x in events.values()) else None, listed
        )

    def _event_row(self, event: Event, is_newest: bool) -> list[Node]:
        if event.end:
            span = span_cells(event.start, event.end["time"], self._last)
            return [event.number, *span, marked(event.end["status"], describe_result(event.end))]
        if not is_newest:
            return [event.number, moment(event.start), None, None, "its end is not in the journal"]
        found = [
            f"{name} {number(most)} {unit}" if unit else name
            for name, unit in self._trends.analytes
            if (most := self._highest(name, unit, event.start))
        ]
        so_far = f"highest so far: {', '.join(found)}" if found else "no result yet"
        return [event.number, *span_cells(event.start, None, self._last), so_far]

    def _spells_section(self, wanted: TimeRange) -> Node:
        period, title = self._first_period, "Spells with no reading"
        elsewhere = "Health has the failures that were reported."
        if period is None:
            return section(title, note("This journal holds no readings.", elsewhere))
        is_partial = period.start > max(self._messages[0]["time"] + STOPPED_AFTER, wanted.start)
        partial = f"No readings are stored from before {date_of(period.start)}. {elsewhere}"
        return section(
            title, note(partial * is_partial), spells_table(self._spells, wanted, self._now)
        )

    def _readings_section(self, start: float, end: float, alarms: Sequence[Activation]) -> Node:
        axis = TimeAxis(start, end)
        places = axis.steps(np.linspace(start, end, STEPS + 1))
        limits = {(x.alarm["analyte"], x.alarm["above"]) for x in alarms if "above" in x.alarm}
        trends = {key: self._trends.of(*key, start, end, STEPS) for key in self._trends.analytes}
        found = [(key[0], key) for key, trend in trends.items() if (trend.most > 0).any()]
        if not found:
            return section("Readings", h.p["No calibrated gas was read."])

        def draw(axes: Axes, key: tuple[str, str | None]) -> None:
            trend, (name, unit) = trends[key], key
            least, most, unread = (np.repeat(x, 2) for x in (trend.least, trend.most, trend.unread))
            band = axes.get_xaxis_transform()
            axes.fill_between(
                places, 0, 1, unread.tolist(), color=GREY, alpha=0.3, lw=0, transform=band
            )
            axes.fill_between(places, least, most, color=BLUE, alpha=0.25, linewidth=0)
            axes.plot(places, most, color=BLUE, linewidth=1)
            for above in (above for analyte, above in limits if analyte == name):
                axes.axhline(above, color=RED, linestyle="--", linewidth=1)
            axes.set_ylabel(label(unit or "present"))
            axis.span(axes)

        told = note(
            "What the daemon published at the time: the highest reading in each step, shaded down "
            "to the lowest. Grey is time in which the analyte could not be read.",
            "A dashed line is a limit that raised an alarm." if limits else None,
            "No other analyte was found.",
        )
        return section("Readings", told, panels(found, draw, "Readings over time"))
