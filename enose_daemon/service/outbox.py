"""Journal, then publish."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from enose_daemon.alarms.engine import Alert
from enose_daemon.messages import Message, encode, envelope
from enose_daemon.service.notifiers import Notifiers
from enose_daemon.service.storage.journal import Entry, Journal, JournalError
from enose_daemon.service.storage.summary import Period, Summary

SAVE_SECONDS = 300.0
SUMMARY_SECONDS = 5.0  # the most of the summary that a crash can cost
RETRY_SECONDS = 2.0
# A noisy line or a failing worker is reported again and again, and must not wear the disk out.
_CHANGE_NO_STATE = ("device", "workers")


@dataclass
class Outage:
    """What was published while the journal could not be written."""

    cause: str
    since: float
    missed: int = 0
    alerts: dict[str, Alert] = field(default_factory=dict)  # each alarm's newest


class Outbox:
    """Messages leave in the order they were given, the numbered ones once they are durable."""

    def __init__(self, instrument: str, journal: Journal, send: Callable[[Message], None]) -> None:
        self.journal = journal
        self.outage: Outage | None = None
        self.notifiers = Notifiers(journal.tables.setdefault("notifiers", {}))
        self._summary = Summary(journal.last_period)
        # For each alarm that stands: the count of its activations, and the time of the last.
        self._raised = journal.tables.setdefault("raised", {})
        self._instrument, self._send = instrument, send
        self._waiting: list[Message] = []
        self._save_at = self._summarise_at = 0.0

    def publish(self, topic: str, fields: Mapping[str, Any]) -> None:
        message = self._message(topic, fields)
        if topic == "heartbeat":
            message["alarms"] = [self.dated(alarm) for alarm in message["alarms"]]
        if self._waiting:
            self._waiting.append(message)
        else:
            self._send(message)

    def record(self, topic: str, fields: Mapping[str, Any]) -> None:
        self._waiting.append(self._entry(topic, fields))
        if fields.get("part") not in _CHANGE_NO_STATE:
            self.save_soon()

    def alert(self, alerts: Iterable[Alert]) -> None:
        for topic, fields in alerts:
            if fields["state"] == "active" and not fields["age"]:
                self._raised.pop(fields["id"], None)  # a refused state may have left one behind
            self.record(topic, self.dated(fields))
            if fields["state"] == "cleared":
                del self._raised[fields["id"]]

    def dated(self, alarm: Mapping[str, Any]) -> dict[str, Any]:
        """An alarm's fields with `raised_at`, which the engine cannot give: it reads no clock."""
        activations, raised_at = self._raised.get(alarm["id"], (None, None))
        if activations != alarm["activations"]:
            raised_at = time.time() - alarm["age"]
            self._raised[alarm["id"]] = alarm["activations"], raised_at
        return {**alarm, "raised_at": raised_at}

    def periods(self, after: int, limit: int) -> list[Period]:
        """The summary of the readings up to this moment, from after the period with this id."""
        periods = {each.id: each for each in self.journal.periods(after, limit)}
        periods |= {each.id: each for each in self._summary.unsaved if each.id > after}
        return list(periods.values())[:limit]

    def health(self, part: str, ok: bool, text: str, **details: object) -> None:
        self.record("health", {"part": part, "ok": ok, "text": text, **details})

    def save_soon(self) -> None:
        self._save_at = 0.0

    def flush(self, state: Callable[[], bytes], standing: Callable[[], list[Alert]]) -> None:
        """Write what waits in one transaction with the `state` that follows from it."""
        now = time.monotonic()
        due = now >= self._save_at
        if not (self._waiting or due or now >= self._summarise_at):
            return
        messages, self._waiting = self._waiting, []
        self._summarise_at = now + SUMMARY_SECONDS
        try:
            saved = state() if due or self.outage else None
            messages = self._write(self._after_outage(messages, standing), saved)
            self.outage, self._save_at = None, now + SAVE_SECONDS if saved else self._save_at
        except JournalError as error:
            self._miss(messages, str(error))
            self._save_at = now + RETRY_SECONDS
        for message in messages:
            self._send(message)

    def _write(self, messages: list[Message], state: bytes | None) -> list[Message]:
        numbered: list[Message] = []
        entries: list[Entry] = []
        for message in messages:
            if "seq" in message:
                message = {**message, "seq": self.journal.seq + len(entries) + 1}
                entries.append((message["topic"], encode(message)[1]))
            numbered.append(message)
        self.journal.append(entries, state, self._summary.unsaved)
        self._summary.mark_saved()
        return numbered

    def _miss(self, messages: list[Message], cause: str) -> None:
        self.outage = self.outage or Outage(cause, time.time())
        for message in messages:
            self.outage.missed += "seq" in message
            if message["topic"].startswith("alert."):
                self.outage.alerts[message["id"]] = message["topic"], message

    def _after_outage(
        self, messages: list[Message], standing: Callable[[], list[Alert]]
    ) -> list[Message]:
        """Put the gap first, and then each alarm that the journal may have wrong."""
        if not (outage := self.outage):
            return messages
        text = f"the journal missed {outage.missed} messages, and is being written again"
        gap = {"part": "journal", "ok": True, "text": text, "gap": True, "missed": outage.missed}
        alerts = outage.alerts | {
            fields["id"]: (topic, self.dated(fields)) for topic, fields in standing()
        }
        for message in messages:
            alerts.pop(message.get("id", ""), None)
        return [
            self._entry("health", {**gap, "since": outage.since}),
            *(self._entry(topic, {**fields, "repeat": True}) for topic, fields in alerts.values()),
            *messages,
        ]

    def _entry(self, topic: str, fields: Mapping[str, Any]) -> Message:
        return self._message(topic, {**fields, "journal": self.journal.id, "seq": None})

    def _message(self, topic: str, fields: Mapping[str, Any]) -> Message:
        now = time.time()
        message = envelope(topic, self._instrument, now, fields)
        self._summary.take({**message, "time": now})  # a repeated alert keeps its earlier time
        return message
