"""The readings that the daemon published, as periods that each keep their least and most."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from enose_daemon.messages import Message

PERIOD_SECONDS = 60.0
EVENT_PERIOD_SECONDS = 5.0
LONGEST_PAUSE = 10.0  # a daemon that runs publishes a reading every few seconds
MOST_UNSAVED = 20_000  # periods that wait for a full disk

NOT_RUNNING = "the daemon was not running"
PAUSED = "the daemon was paused, or its clock was set forward"


@dataclass
class Period:
    """A time on the wall clock in which every reading had one status."""

    id: int
    start: float
    end: float
    status: str
    reason: str | None = None  # why there was no reading
    complete: bool = False  # whether an analyte that `amounts` lacks was absent, or only not known
    # Each analyte's least, most and unit. One that is named and not measured counts as 1.
    amounts: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, reading: Message) -> "Period":
        """The instant of one reading."""
        status, findings = reading["status"], reading.get("analytes", ())
        over_range = any(found.get("over_range") for found in findings)
        return cls(
            id=0,
            start=reading["time"],
            end=reading["time"],
            status=status,
            reason=reading.get("reason") if status == "invalid" else None,
            complete=status in ("none", "identified") and not over_range,
            amounts={
                found["name"]: [*[found.get("concentration", 1.0)] * 2, found.get("unit")]
                for found in findings
            },
        )

    def is_like(self, other: "Period") -> bool:
        kind = self.status, self.reason, self.complete
        if kind != (other.status, other.reason, other.complete):
            return False
        return self.complete or self.amounts.keys() == other.amounts.keys()

    def absorb(self, other: "Period") -> None:
        for name, (_, _, unit) in (other.amounts | self.amounts).items():
            ends = [each.amounts.get(name, (0.0, 0.0)) for each in (self, other)]
            self.amounts[name] = [min(e[0] for e in ends), max(e[1] for e in ends), unit]


class Summary:
    """Periods follow each other without a hole, unless the clock is set back.

    `unsaved` holds those that the journal lacks, and ends with the one that is still growing.
    """

    def __init__(self, last_saved: Period | None) -> None:
        self.unsaved: deque[Period] = deque(maxlen=MOST_UNSAVED)
        self._last_saved = last_saved
        self._last_id = last_saved.id if last_saved else 0

    def take(self, message: Message) -> None:
        """Give it every message: each shows that the last reading still stood."""
        now = message["time"]
        growing = self._extend(now) if self.unsaved else None
        if message["topic"] != "reading":
            return
        if not self.unsaved and self._last_saved and self._last_saved.end < now:
            self._add(Period(0, self._last_saved.end, now, "invalid", NOT_RUNNING))
        new = Period.of(message)
        longest = EVENT_PERIOD_SECONDS if "event_id" in message else PERIOD_SECONDS
        has_room = growing and (new.status == "invalid" or now - growing.start < longest)
        if growing and has_room and growing.is_like(new):
            growing.absorb(new)
        else:
            self._add(new)

    def mark_saved(self) -> None:
        while len(self.unsaved) > 1:
            self.unsaved.popleft()

    def _extend(self, now: float) -> Period:
        last = self.unsaved[-1]
        if now < last.end:
            self._add(Period(0, now, now, "invalid", "the clock was set back"))
        elif now - last.end > LONGEST_PAUSE:
            self._add(Period(0, last.end, now, "invalid", PAUSED))
        else:
            last.end = now
        return self.unsaved[-1]

    def _add(self, period: Period) -> None:
        period.id = self._last_id = self._last_id + 1
        self.unsaved.append(period)
