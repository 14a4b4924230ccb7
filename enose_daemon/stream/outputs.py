"""What a stream reports, in the order of sample time."""

from dataclasses import dataclass

from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result


@dataclass(frozen=True, slots=True)
class Reading:
    """The air at `time`: a pattern to identify, or a result that the stream knows by itself."""

    time: float
    subject: Pattern | Result
    event: int | None = None


@dataclass(frozen=True, slots=True)
class EventStart:
    """`event` counts from 1, and goes on across restored states."""

    event: int
    start: float
    detected_at: float


@dataclass(frozen=True, slots=True)
class EventEnd:
    """`subject` is the event's strongest steady stretch."""

    event: int
    start: float
    detected_at: float
    end: float
    subject: Pattern

    def stamp(self, result: Result) -> Result:
        """The event's result, from that of its subject."""
        times = {"start": self.start, "end": self.end, "detected_at": self.detected_at}
        return result.model_copy(update=times)


@dataclass(frozen=True, slots=True)
class ChannelChange:
    """A channel was masked for `fault`, or taken back if that is None."""

    time: float
    channel: int
    fault: str | None


Output = Reading | EventStart | EventEnd | ChannelChange
