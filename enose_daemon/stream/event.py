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


class Event(State):
    number: int
    start: float
    detected_at: float
    onset: float | None  # while the response is the rise after one step
    bins: int = 0
    best: Pattern | None = None
    shape: Floats | None = None  # the measured response at its strongest
    before: Floats | None = None  # the measured response before the air last changed
    before_at: float = 0.0
    followed: Floats | float = 0.0  # how far the baseline has moved since the event began
    merit: float = 0.0
    sizes: tuple[float, ...] = ()  # the response's length over the last hours, to see it grow

    def started(self) -> EventStart:
        return EventStart(self.number, self.start, self.detected_at)

    def ended(self, time: float) -> EventEnd:
        assert self.best is not None
        return EventEnd(self.number, self.start, self.detected_at, time, self.best)

    def bins_to_next_reading(self) -> int:
        return min(max(self.bins // WINDOW, 1), WINDOW)

    def growth(self, size: float, notes: int) -> float:
        """By what share of `size` the response has changed over so many notes."""
        before = self.sizes[-notes] if len(self.sizes) >= notes else 0.0
        return abs(size - before) / max(size, 1e-300)

    def read(self, view: View, settings: StreamSettings) -> Pattern:
        """The air now."""
        newest = view.mean(min(WINDOW, self.bins + 1))
        time_constants = settings.time_constants[view.yardstick.likeliest_gas(newest)]
        if self.onset is not None:
            self._follow_rise(view, newest, time_constants)
        now, weight = float(view.times[-1]), 1.0
        before = 0 * newest if self.before is None else self.before
        fading = np.exp(-abs(now - self.before_at) / (LINGER_TIME_CONSTANTS * time_constants))
        lingering = settings.lingering * fading * np.abs(bounded(before))
        if self.onset is not None:
            pattern, measured = view.rising(self.onset, settings.measured)
        elif (
            view.moving(WINDOW) or view.moving(HOP // 2) or view.size(newest) < view.size(lingering)
        ):
            pattern, measured = view.heading(time_constants, before, lingering)
            weight = MOVING_WEIGHT
        else:
            pattern, measured = view.steady()
        if weight == 1:
            self.before, self.before_at = measured, now
        if view.off_scale:
            measured = np.where(np.isnan(measured), reach_of(settings), measured)
        merit = weight * view.size(measured)
        if self.best is None or (view.off_scale, merit) > (self.best.off_scale, self.merit):
            self.best, self.shape, self.merit = pattern, measured, merit
        return pattern

    def is_over(self, view: View, drift: Yardstick, drift_share: float) -> bool:
        """Whether what is left is the baseline's error, and no gas."""
        if self.shape is None or view.off_scale or self.bins < 2 * WINDOW:
            return False
        left = view.mean(2 * WINDOW)
        peak, white = drift.whiten(np.array([self.shape, left]))
        length = np.linalg.norm(peak).clip(1e-300)
        if white @ peak > HALF_GONE * length**2:
            return False
        if view.yardstick.surprise(np.array([left, view.mean(WINDOW)])).max() < 0.7:
            return True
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

    def _follow_rise(self, view: View, newest: Floats, time_constants: Floats) -> None:
        assert self.onset is not None
        direction = view.yardstick.whiten(newest)
        direction /= np.linalg.norm(direction).clip(1e-300)
        strength = view.yardstick.whiten(view.responses[-HOP:]) @ direction
        if self.bins <= ONSET_FIT_BINS:
            energy = bounded(newest / view.yardstick.sigma) ** 2 + 1e-300
            typical = float(np.average(time_constants, weights=energy))
            self.onset = onset_of(view.times[-HOP:], strength, typical, self.detected_at)
        falling = self.bins >= WINDOW and (strength[-4:].mean() - strength[-8:-4].mean() < -5)
        if falling or view.times[-1] - self.onset > RISE_TIME_CONSTANTS * np.median(time_constants):
            self.onset = None
