"""The sections on a daemon's journal. Its times are UTC."""

from collections.abc import Iterable, Iterator, Sequence

from enose_daemon.messages import Message
from enose_daemon.service.wording import describe
from enose_daemon.views.report.events import alarms_section, events_section
from enose_daemon.views.report.figures import BLUE, TimeAxis, inline, moment, panels
from enose_daemon.views.report.html import MOST_ROWS, Html, facts, note, section, table, tag


def journal_sections(messages: Iterable[Message]) -> Iterator[Html]:
    began: dict[object, float] = {}
    events, alerts, health, times = [], [], [], []
    for message in messages:
        times.append(message["time"])
        if message["topic"] == "event.start":
            began[message["event_id"]] = message["time"]
        elif message["topic"] == "event.end":
            events.append({**message, "time": began.pop(message["event_id"], message["time"])})
        elif message["topic"].startswith("alert."):
            alerts.append(message)
        else:
            health.append(message)
    if not times:
        yield note("The journal is empty.")
        return
    latest = {alert["id"]: alert["state"] for alert in alerts}
    standing = ", ".join(
        f"{name} ({state})" for name, state in latest.items() if state != "cleared"
    )
    yield facts(
        {
            "From (UTC)": moment(min(times)),
            "To": moment(max(times)),
            "Events": len(events),
            "Event still open since": moment(max(began.values(), default=None)),
            "Alarms not cleared": tag("span", standing, kind="active") if standing else "none",
        }
    )
    yield alarms_section(alerts, "")
    yield events_section(events)
    yield from _peaks(events[-MOST_ROWS:], TimeAxis(min(times), max(times)))
    rows = [[moment(message["time"]), describe(message)] for message in health]
    yield section("Health", table(["Time", "Change"], rows, "No change."))


def _peaks(events: Sequence[Message], axis: TimeAxis) -> Iterator[Html]:
    points: dict[tuple[str, str], list[tuple[float, ...]]] = {}
    for event in events:
        for found in event.get("analytes", ()):
            if (amount := found.get("concentration")) is not None:
                point = event["time"], amount, found.get("low", amount), found.get("high", amount)
                points.setdefault((found["name"], found.get("unit", "")), []).append(point)
    if not points:
        return
    figure, made = panels([name for name, _ in points], 1, 1.35)
    for axes, ((_, unit), rows) in zip(made, points.items(), strict=True):
        times, amounts, lows, highs = zip(*rows, strict=True)
        axes.vlines(axis.places(times), lows, highs, color=BLUE, clip_on=False)
        axes.plot(axis.places(times), amounts, ".", color=BLUE, clip_on=False)
        axes.set(ylabel=unit, ylim=(0, 1.1 * max(highs) or 1))
        axis.span(axes)
    made[-1].set_xlabel(axis.name)
    yield inline(figure, "Each event's concentration, with its interval")
