"""One stretch of gas, and what a kind of model must do to read it."""

from typing import NamedTuple, Protocol

from enose_daemon.stream.level import Level
from enose_daemon.stream.settling import Remaining
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern


class Observation(State):
    """A pattern, and the response that was measured for it."""

    pattern: Pattern
    measured: Floats
    time: float
    score: float  # higher for a pattern that stands better for its whole event


class Transient(State):
    """Where the response is in its course. Only steady-state features use this."""

    onset: float | None = None  # while the response is the rise after one step
    clean_before: int = 0  # the bins of clean air before the event
    rise: Floats | None = None  # as in a pattern, until the air changes again
    falling_since: int | None = None  # in bins of the event
    last: Pattern | None = None
    is_steady: bool = False  # at that last pattern
    trusted: Observation | None = None  # the last one before the air changed
    plateaus: tuple[Floats, ...] = ()


class Event(State):
    """The baseline stands still for as long as an event is open, so it can take in no gas."""

    number: int
    start: float
    detected_at: float
    bins: int = 0
    best: Observation | None = None
    transient: Transient = Transient()
    # From the last comparison with the baseline. Above 1, drift does not explain the response.
    significance: float = 1.0
    baseline_error: Floats | float = 0.0  # each channel's standard deviation

    def consider(self, seen: Observation) -> None:
        """Keep the observation that stands best for the event. One off the scale beats all."""
        best = self.best
        if not best or (seen.pattern.off_scale, seen.score) > (best.pattern.off_scale, best.score):
            self.best = seen


class Window(NamedTuple):
    """The newest bins of an event, as responses with NaN in masked channels."""

    times: Floats
    responses: Floats
    baseline_error: Floats | float
    off_scale: bool


class Features(Protocol):
    """How a kind of model sees gas come and go, and what it makes a pattern of."""

    detects_any_change: bool  # a failing channel too, and air that only gets cleaner
    history: int  # the bins that it looks back over
    clean_bins: int  # the bins that must be clean for an event to end
    resting_bins: int  # those that must then pass before the baseline follows the air

    def detect(self, baseline: Level, count: int, length: int) -> Bools:
        """For each of so many bins up to number `count`, whether it may show gas."""

    def between_events(self, baseline: Level, count: int, length: int) -> list[Pattern] | None:
        """A pattern for each of these bins, or None if they are clean air without being solved."""

    def confirm(self, baseline: Level, trend: Floats, count: int) -> Level | None:
        """The clean air to read against, if the gas at this bin is real.

        `trend` is the baseline's change in a hop.
        """

    def bins_to_next_reading(self, event: Event) -> int: ...

    def is_unchanged(self, event: Event, baseline: Level, count: int) -> bool:
        """Whether the last reading still holds, so that no new one is needed."""

    def read(self, event: Event, window: Window) -> tuple[Pattern, bool]:
        """The air now, and whether the sensors are recovering. It updates the event."""

    def may_have_ended(self, event: Event, window: Window) -> bool:
        """Whether the gas seems gone. The event ends if the baseline agrees."""

    def recovery(self, count: int) -> Remaining | None:
        """How much of a response may be the tail of an event that has ended."""

    def following(self, seconds: float) -> float:
        """The share of the way to a level of clean air that the baseline goes in this time."""
