"""One stretch of gas: its patterns as it goes, and the best of them."""

import numpy as np

from enose_daemon.stream.health import reach_of
from enose_daemon.stream.kinetics import onset_of
from enose_daemon.stream.outputs import EventEnd, EventStart
from enose_daemon.stream.ring import HOP, WINDOW
from enose_daemon.stream.state import State
from enose_daemon.stream.view import View
from enose_daemon.stream.yardstick import Yardstick, bounded
from enose_daemon.types.data import Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.stream import StreamSettings

RISE_TIME_CONSTANTS = 4.0
ONSET_FIT_BINS = 24
# Sensors give up the last of a gas this much more slowly than the rest.
LINGER_TIME_CONSTANTS = 15.0
# A pattern taken on the move competes with steady ones at this share of its strength.
MOVING_WEIGHT = 0.7
# Shares of its peak below which an event may end: if the rest is noise, and if it may be drift.
HALF_GONE, OVER_IF_DRIFT = 0.5, 0.3


class Sighting(State):
    """A pattern, and the response that was measured for it."""

    pattern: Pattern
    measured: Floats
    time: float
    merit: float


class Event(State):
    number: int
    start: float
    detected_at: float
    onset: float | None  # while the response is the rise after one step
    bins: int = 0
    falling_since: int | None = None  # in bins
    last: Pattern | None = None
    trusted: Sighting | None = None  # the last one before the air changed
    best: Sighting | None = None
    followed: Floats | float = 0.0  # how far the baseline has moved since the event began
    creep: Floats | float = 0.0  # the slow change of the last hours, followed or not
    sizes: tuple[float, ...] = ()  # the response's length over the last hours, to see it grow

    def started(self) -> EventStart:
        return EventStart(self.number, self.start, self.detected_at)

    def ended(self, time: float) -> EventEnd:
        assert self.best is not None
        return EventEnd(self.number, self.start, self.detected_at, time, self.best.pattern)

    def bins_to_next_reading(self) -> int:
        return min(max(self.bins // WINDOW, 1), WINDOW)

    def growth(self, size: float, notes: int) -> float:
        """By what share of `size` the response has changed over so many notes."""
        before = self.sizes[-notes] if len(self.sizes) >= notes else 0.0
        return abs(size - before) / max(size, 1e-300)

    def forget_kinetics(self) -> None:
        """A model with no time constants would read a pattern from mid-rise as a small leak."""
        if self.last and self.last.elapsed is not None:
            self.last = None
        if self.trusted and self.trusted.pattern.elapsed is not None:
            self.trusted = None

    def read(self, view: View, settings: StreamSettings) -> Pattern:
        """The air now."""
        if self.last is None or view.off_scale or not view.falling():
            self.falling_since = None
        else:
            self.onset = None
            self.falling_since = self.bins if self.falling_since is None else self.falling_since
            # Until two windows lie wholly in the fall, nothing says where it will end.
            if self.bins - self.falling_since < 2 * WINDOW:
                return self.last
        self.last, measured, sure = self._look(view, settings)
        if view.off_scale:
            measured = np.where(np.isnan(measured), reach_of(settings), measured)
        merit = view.size(measured) * (1 if sure else MOVING_WEIGHT)
        seen = Sighting(pattern=self.last, measured=measured, time=view.times[-1], merit=merit)
        if sure:
            self.trusted = seen
        if self.best is None or _rank(seen) > _rank(self.best):
            self.best = seen
        return self.last

    def is_over(self, view: View, drift: Yardstick, drift_share: float) -> bool:
        """Whether what is left is the baseline's error, and no gas."""
        if self.best is None or view.off_scale or self.bins < 2 * WINDOW:
            return False
        left = view.mean(2 * WINDOW)
        peak, white = drift.whiten(np.array([self.best.measured, left]))
        length = np.linalg.norm(peak).clip(1e-300)
        if white @ peak > HALF_GONE * length**2:
            return False
        if view.yardstick.surprise(np.array([left, view.mean(WINDOW)])).max() < 0.7:
            # What is left becomes the baseline, so a tail that still falls would add up in it.
            return bool(view.yardstick.surprise(-view.change(2 * WINDOW)) < 0.5)
        # The baseline may have erred in following, so the one from before the event has a say too.
        both = drift.whiten(np.array([left, left + self.followed]))
        # Drift goes every way, and a second gas its own: only the first may be written off.
        measures = [
            np.abs(both @ peak) / length,
            (both @ drift.directions).max(axis=1),
            np.linalg.norm(both, axis=1) / np.sqrt(drift.freedom),
        ]
        explained = min(4 * np.sqrt(drift_share), OVER_IF_DRIFT * length)
        return bool(np.max(measures, axis=0).min() < explained) and not view.moving(HOP // 2)

    def _look(self, view: View, settings: StreamSettings) -> tuple[Pattern, Floats, bool]:
        """The pattern, the measured response, and whether the air's course is known."""
        now, newest = float(view.times[-1]), view.mean(min(WINDOW, self.bins + 1))
        time_constants = settings.time_constants[view.yardstick.likeliest_gas(newest)]
        if self.onset is not None and self.bins <= ONSET_FIT_BINS:
            energy = bounded(newest / view.yardstick.sigma) ** 2 + 1e-300
            typical = float(np.average(time_constants, weights=energy))
            self.onset = onset_of(view.times, view.strength(newest), typical, self.detected_at)
        if (
            self.onset is not None
            and now - self.onset < RISE_TIME_CONSTANTS * time_constants.mean()
        ):
            return *view.rising(self.onset, settings), True
        self.onset, was, lingering = None, self.trusted, np.zeros_like(newest)
        if was is not None:
            fading = np.exp(-abs(now - was.time) / (LINGER_TIME_CONSTANTS * time_constants))
            lingering = settings.lingering * fading * np.abs(bounded(was.measured))
        moving = view.moving(WINDOW) or view.moving(HOP // 2)
        if not moving and view.size(newest) >= view.size(lingering):
            return *view.steady(), True
        pattern, measured = view.heading(time_constants, lingering)
        if was is not None and not view.off_scale:
            share = view.share_left(was.measured, measured, pattern, lingering)
            if share is not None:
                pattern = was.pattern.model_copy(update={"share": share})
        return pattern, measured, False


def _rank(sighting: Sighting) -> tuple[bool, float]:
    return sighting.pattern.off_scale, sighting.merit
