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
        state = f"{alarm['state']} ({alarm['severity']}, {rough_duration(alarm['age'])})"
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
    yield "calibrated", _ago(status, status["calibrated_at"]) or "at an unknown time"
    if bump := status["last_bump"]:
        yield "bump test", f"{'passed' if bump['ok'] else 'failed'} {_ago(status, bump['time'])}"
    yield "workers", str(status["workers"])
    yield "journal", f"at {status['seq']}"
    for unknown in status["unknowns"]:
        known = {key: value for key, value in unknown.items() if value is not None}
        yield "recurring", describe_unknown({**known, "source": unknown["name"]})
    if status["unknowns"]:
        yield "", f'to name one: enose name CONFIG "{status["unknowns"][0]["name"]}" NAME'


def _ago(status: Status, time: float | None) -> str | None:
    return None if time is None else f"{rough_duration(status['time'] - time)} ago"
