"""A subscriber's place in a daemon's journal."""

import time
from typing import Any

from enose_daemon.messages import Message

# How far back to look for what was journaled between a subscriber's start and its first contact.
_LOOK_BACK = 1000

Notice = tuple[str, dict[str, Any]]


class Cursor:
    """Lets each journaled message through once and in order, and knows when it has missed some."""

    def __init__(self, seq: int | None, journal: str | None) -> None:
        self.seq = seq
        self.journal = journal
        self.behind = seq is not None
        self._started = time.time()
        self._first_heard = 0

    def admits(self, message: Message) -> bool:
        """Whether a live message may be delivered now. If it is early, `behind` turns true."""
        if (seq := message.get("seq")) is None:
            return True
        is_heartbeat = message["topic"] == "heartbeat"
        before = seq if is_heartbeat else seq - 1
        if self.seq is None:
            self.seq, self._first_heard, self.behind = max(0, before - _LOOK_BACK), before, True
        self.journal = self.journal or message.get("journal")
        if message.get("journal", self.journal) != self.journal:
            self.behind = True
        elif before == self.seq:
            self.seq, self.behind = seq, False
            return True
        # A heartbeat with a lower number is stale, or the journal has shrunk: ask which.
        elif before > self.seq or is_heartbeat:
            self.behind = True
        return False

    def take(self, page: dict[str, Any]) -> list[Message | Notice]:
        """What to deliver from the reply to `since`."""
        assert self.seq is not None
        known, self.journal = self.journal, page["journal"]
        if known not in (None, self.journal):
            self.seq = self._first_heard = 0
            return [("gap", {"text": "the daemon has a new journal; following it from its start"})]
        if page["seq"] < self.seq:
            text = f"the journal ends at {page['seq']}, before {self.seq}; following it from there"
            self.seq, self.behind = page["seq"], False
            return [("gap", {"text": text})]
        due: list[Message | Notice] = []
        for message in page["messages"]:
            due += self._skip_to(message["seq"] - 1)
            self.seq = message["seq"]
            if message["seq"] > self._first_heard or message["time"] >= self._started:
                due.append(message)
        if not page["messages"]:
            due += self._skip_to(page["seq"])
        self.behind = self.seq < page["seq"]
        return due

    def _skip_to(self, last: int) -> list[Notice]:
        assert self.seq is not None
        first, self.seq = max(self.seq, self._first_heard) + 1, last
        text = f"messages {first} to {last} are no longer in the journal"
        return [("gap", {"first": first, "last": last, "text": text})] if first <= last else []
