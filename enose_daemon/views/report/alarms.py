"""Alerts as a table with a row for each activation, from a journal or from a recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import htpy as h

from enose_daemon.service.wording import Fields, describe_alarm, describe_person, number
from enose_daemon.views.report.html import marked, moment, table
from enose_daemon.views.report.times import SPAN_HEADER, span_cells

_OF_ONE_MOMENT = ("value", "peak", "shelved_for")


@dataclass
class Activation:
    """One coming and going of an alarm's cause."""

    alarm: Fields  # its newest alert
    text: str  # of its first, since a fault's reason may change as it ends
    start: float
    end: float | None = None
    end_is_late: bool = False  # it ended on the shelf, where no change is announced
    peak: float | None = None
    acknowledged: bool = False
    actions: list[Fields] = field(default_factory=list)  # the alerts that people caused


def activations_in(alerts: Iterable[Fields]) -> list[Activation]:
    """In the order in which they began."""
    activations: list[Activation] = []
    standing: dict[str, list[Activation]] = {}
    for alert in alerts:
        own = standing.setdefault(alert["id"], [])
        before = own[-1].alarm["state"] if own else None
        if not own or _is_another(alert, own[-1]):
            if own:
                _end(own[-1], alert.get("raised_at", alert["time"]), late=True)
            start = alert.get("raised_at", alert["time"] - (0 if own else alert["age"]))
            own.append(Activation(alert, alert["text"], start))
            activations.append(own[-1])
        own[-1].alarm, own[-1].peak = alert, alert.get("peak")
        if not alert["present"]:
            _end(own[-1], alert["time"], late=before == "shelved")
        _note_action(alert, before, own)
        if alert["state"] == "cleared":
            del standing[alert["id"]]
    return activations


def _is_another(alert: Fields, last: Activation) -> bool:
    came_back = alert["present"] and last.end is not None
    return came_back or alert.get("activations", 1) > last.alarm.get("activations", 1)


def _end(activation: Activation, time: float, late: bool) -> None:
    if activation.end is None:
        activation.end, activation.end_is_late = time, late


def _note_action(alert: Fields, before: str | None, own: list[Activation]) -> None:
    """One acknowledgement answers every activation that was still waiting for one."""
    state = alert["state"]
    if state == "active":
        own[-1].acknowledged = False
    elif state == "shelved" and not (alert.get("repeat") and before == state):
        own[-1].actions.append(alert)
    elif state in ("acknowledged", "cleared"):
        for activation in own:
            if not activation.acknowledged:
                activation.acknowledged = True
                activation.actions.append(alert)


def alarms_table(activations: Sequence[Activation], last: float, with_people: bool) -> h.Node:
    """`last` is the end of the record, up to which a cause that has not gone is known to last."""
    rows = [
        [
            _name({**each.alarm, "text": each.text}),
            *span_cells(each.start, each.end, last, is_late=each.end_is_late),
            None if each.peak is None else f"{number(each.peak)}\N{NBSP}{each.alarm['unit']}",
            *[_actions(each)] * with_people,
        ]
        for each in activations
    ]
    header = ["Alarm", *SPAN_HEADER, "Peak", *["Acknowledged"] * with_people]
    return table(header, rows, "No alarm.")


def _name(alarm: Fields) -> h.Node:
    cause = {key: value for key, value in alarm.items() if key not in _OF_ONE_MOMENT}
    return [describe_alarm(cause), h.br, h.small[f"{alarm['id']}, {alarm['severity']}"]]


def _actions(activation: Activation) -> h.Node:
    lines = [
        h.div[
            "shelved " * (alert["state"] == "shelved"),
            moment(alert["time"]),
            f" by {person}" if (person := describe_person(alert)) else None,
        ]
        for alert in activation.actions
    ]
    return [lines, None if activation.acknowledged else marked("urgent", "not acknowledged")]
