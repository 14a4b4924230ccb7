"""Events and alarms as tables, from a recording or from a journal."""

from collections.abc import Sequence

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.service.wording import Fields, describe_alarm, describe_result
from enose_daemon.views.report.figures import moment
from enose_daemon.views.report.html import Html, note, section, table, tag


def events_section(events: Sequence[Fields]) -> Html:
    """Each is a result's fields, with the `time` at which it began."""
    rows = [
        [
            moment(event["time"]),
            rough_duration(event["end"] - event["start"]) if "end" in event else None,
            tag("span", describe_result(event), kind=event["status"]),
        ]
        for event in events
    ]
    told = note("Each amount is from the event's strongest stretch, with its 90 % interval.")
    listed = table(["Began", "Lasted", "Found"], rows, "No event.")
    return section("Events", told if rows else "", listed)


def alarms_section(alerts: Sequence[Fields], told: str) -> Html:
    rows = [
        [
            moment(alert["time"]),
            alert["id"],
            tag("span", alert["state"], kind=alert["state"]),
            alert["severity"],
            describe_alarm(alert),
        ]
        for alert in alerts
    ]
    header = ["Time", "Alarm", "State", "Severity", "Cause"]
    return section("Alarms", note(told) if told else "", table(header, rows, "No alarm."))
