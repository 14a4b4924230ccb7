"""What a stream reports, in the order of sample time."""

from dataclasses import dataclass

from enose_daemon.types.data import Record
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.reasons import ChannelFault
from enose_daemon.types.result import Result


class Bounds(Record):
    """The most of each measured analyte that the air could hold, judged against verified air."""

    verified: bool  # without verified air there is no bound at all
    below: dict[str, float]  # if the present response turns out to be no gas
    hidden: dict[str, float]  # in the baseline itself, whatever is read on top of that


@dataclass(frozen=True, slots=True)
class Reading:
    """The air at `time`: a pattern to identify, or a result that the stream knows by itself."""

    time: float
    subject: Pattern | Result
    event: int | None = None
    bounds: Bounds | None = None
    strength: float = 0.0  # the response's length, as a share of the array's full scale
    recovering: bool = False  # the sensors are giving up a gas, so the pattern's shape misleads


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
    bounds: Bounds | None = None

    def stamp(self, result: Result) -> Result:
        """The event's result, from that of its subject."""
        times = {"start": self.start, "end": self.end, "detected_at": self.detected_at}
        return result.model_copy(update=times)


@dataclass(frozen=True, slots=True)
class ChannelChange:
    """A channel was masked for `fault`, or taken back if that is None."""

    time: float
    channel: int
    fault: ChannelFault | None


@dataclass(frozen=True, slots=True)
class UnexplainedStart:
    """The first air differs from the calibration's clean air by more than drift explains."""

    time: float
    taken_as_clean: bool

    def __str__(self) -> str:
        differs = "the first air differs from the calibration's by more than drift explains"
        if self.taken_as_clean:
            return f"{differs}. It is taken as clean; if an unknown gas was there, that is missed"
        return f"{differs}, so it is not verified"


Output = Reading | EventStart | EventEnd | ChannelChange | UnexplainedStart
