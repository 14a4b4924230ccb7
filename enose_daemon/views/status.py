"""The reply to `status` as plain text and as a health check's exit code."""

from collections.abc import Iterator, Mapping
from typing import Any

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.service.wording import (
    describe_alarm,
    describe_result,
    describe_unknown,
    printable,
)
from enose_daemon.views.cautions import cautions, describe_limit

Status = Mapping[str, Any]

# As Nagios and its successors read them.
OK, WARNING, CRITICAL, NO_ANSWER = range(4)


def exit_code(status: Status) -> int:
    if status["state"] in ("alarm", "fault"):
        return CRITICAL
    return OK if status["state"] == "watching" and not status["alarms"] else WARNING


def status_text(status: Status) -> str:
    lines = [f"{status['instrument']}: {status['state']}"]
    lines += [f"  {label:<12}{text}" for label, text in _rows(status)]
    return "\n".join(map(printable, lines + cautions(status)))


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    yield "reading", describe_result(status["reading"])
    for alarm in status["alarms"]:
        state = f"{alarm['state']} ({alarm['severity']}, {_ago(status, alarm.get('raised_at'))})"
        yield "alarm", f"{alarm['id']} {state}: {describe_alarm(alarm)}"
    if not status["alarms"]:
        yield "alarms", "none"
    if limits := status["limits"]:
        yield "limits", ", ".join(f"{each['analyte']} {describe_limit(each)}" for each in limits)
    yield "device", status["device"] or "not connected"
    count = len(status["channels"])
    yield "channels", f"{count - len(status['masked'])} of {count} in use"
    for channel, fault in status["masked"].items():
        yield "masked", f"{channel}: {fault}"
    yield "baseline", status["baseline"]
    if (seconds := status.get("zero_due_in")) is not None:
        yield "zero", _due(seconds)
    yield "calibrated", _ago(status, status["calibrated_at"]) or "at an unknown time"
    yield "bump test", _bump_test(status)
    yield "workers", str(status["workers"])
    for notifier in status.get("notifiers", ()):
        state = notifier["failure"] or "working"
        yield "notifier", f"{notifier['name']}: {state}, {notifier['waiting']} waiting"
    if not status.get("notifiers"):
        yield "notifier", "none: nobody is called"
    yield "journal", f"at {status['seq']}"
    for unknown in status["unknowns"]:
        known = {key: value for key, value in unknown.items() if value is not None}
        yield "recurring", describe_unknown({**known, "source": unknown["name"]})
    if status["unknowns"]:
        yield "", f'to name one: enose name CONFIG "{status["unknowns"][0]["name"]}" NAME'


def _bump_test(status: Status) -> str:
    last, seconds = status["last_bump"], status.get("bump_due_in")
    told = "none so far"
    if last:
        told = f"{'passed' if last['ok'] else 'failed'} {_ago(status, last['time'])}"
    return told if seconds is None else f"{told}; {_due(seconds)}"


def _due(seconds: float) -> str:
    return f"due in {rough_duration(seconds)}" if seconds > 0 else "due now"


def _ago(status: Status, time: float | None) -> str | None:
    return None if time is None else f"{rough_duration(status['time'] - time)} ago"
