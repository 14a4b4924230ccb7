"""Messages as one line each, for the log and for people who watch."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.messages import Message

Fields = Mapping[str, Any]

_LEVELS = {"warning": logging.WARNING, "high": logging.ERROR, "critical": logging.CRITICAL}
_NOTABLE_CHANGE = 0.25


def printable(text: str) -> str:
    """Names come from users' files: none may start a line or steer a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def local_time(message: Message) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(message["time"]))


def number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def describe_finding(found: Fields) -> str:
    if found.get("concentration") is None:
        return found["name"]
    amount = f"{number(found['concentration'])} {found.get('unit', '')}"
    if found.get("over_range"):
        return f"{found['name']} over range, {amount} or more"
    interval = f" ({number(found['low'])} to {number(found['high'])})" if "high" in found else ""
    return f"{found['name']} {amount}{interval}"


def describe_unknown(result: Fields) -> str:
    times = result.get("times_seen") or 0
    details = [
        result.get("source"),
        f"seen {times} times" if times > 1 else None,
        f"most like {result['nearest']}" if "nearest" in result else None,
        result.get("reason"),
    ]
    told = ", ".join(filter(None, details))
    return f"unknown gas ({told})" if told else "unknown gas"


def describe_candidate(candidate: Fields) -> str:
    gases = " + ".join(map(describe_finding, candidate["analytes"])) or "no gas"
    return f"{gases}, {100 * candidate['probability']:.0f} % likely"


def describe_result(result: Fields) -> str:
    if result["status"] == "none":
        return "clean air"
    if result["status"] == "invalid":
        return f"no reading: {result.get('reason')}"
    candidates = [describe_candidate(each) for each in result.get("candidates") or ()]
    found = [describe_finding(each) for each in result.get("analytes", ())]
    if result["status"] == "identified":
        return "; could be ".join([", ".join(found), *candidates[1:]])
    if candidates:
        return f"in doubt: {'; or '.join(candidates)}"
    return ", ".join([describe_unknown(result), *found])


def describe_person(message: Fields) -> str | None:
    """Who acknowledged or shelved: the name that they gave, and the key that they held."""
    operator, key = message.get("operator"), message.get("by")
    return f"{operator} (key {key})" if operator and key else operator or key


def describe_alarm(alarm: Fields) -> str:
    text = alarm["text"]
    if alarm.get("kind") == "unknown":
        # An alert also carries the current result, whose reason may be another matter.
        reason = alarm.get("reason") if alarm.get("status") == "unknown" else None
        text = describe_unknown({**alarm, "reason": reason})
    if alarm.get("in_doubt"):
        text += ", in doubt"
    if "value" in alarm:
        text += f", now {number(alarm['value'])} {alarm['unit']}"
    if alarm.get("peak") != alarm.get("value"):
        text += f", peak {number(alarm['peak'])} {alarm['unit']}"
    if "shelved_for" in alarm:
        text += f"; shelved for {rough_duration(alarm['shelved_for'])}"
    return text


def describe(message: Message) -> str:
    match message["topic"]:
        case "reading":
            text = describe_result(message)
        case "event.start":
            text = f"event {message['event_id']} began"
        case "event.end":
            lasted = message.get("end", 0) - message.get("start", 0)
            after = f" after {rough_duration(lasted)}" if lasted else ""
            text = f"event {message['event_id']} ended{after}: {describe_result(message)}"
        case "alert.gas" | "alert.unknown" | "alert.fault":
            heading = f"alarm {message['id']} {message['state']} ({message['severity']})"
            by = f" by {person}" if (person := describe_person(message)) else ""
            text = f"{heading}{by}: {describe_alarm(message)}"
        case "heartbeat":
            text = f"state: {message['state']}"
        case topic:
            text = str(message.get("text", topic))
    return printable(text)


def level_of(message: Message) -> int:
    if message["topic"].startswith("alert.") and message["state"] == "active":
        return _LEVELS[message["severity"]]
    if message["topic"] == "silence":
        return logging.ERROR
    troubled = message["topic"] == "gap" or message.get("ok") is False
    return logging.WARNING if troubled else logging.INFO


class News:
    """Picks the messages that deserve a line: all but heartbeats and readings like the last."""

    def __init__(self) -> None:
        self._kind: object = None
        self._amounts: list[float] = []

    def holds(self, message: Message) -> bool:
        if message["topic"] == "silence":
            self._kind = None
        if message["topic"] != "reading":
            return message["topic"] != "heartbeat"
        findings = sorted(message.get("analytes", ()), key=lambda found: found["name"])
        kind = (message["status"], message.get("reason"), [found["name"] for found in findings])
        amounts = [found.get("concentration") or 0.0 for found in findings]
        if kind == self._kind and all(
            abs(new - old) <= _NOTABLE_CHANGE * old
            for new, old in zip(amounts, self._amounts, strict=True)
        ):
            return False
        self._kind, self._amounts = kind, amounts
        return True
