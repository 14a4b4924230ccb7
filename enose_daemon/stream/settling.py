"""How far the channels have yet to go, after power comes on or a valve has switched."""

from typing import NamedTuple

import numpy as np

from enose_daemon.stream.level import Level
from enose_daemon.stream.noise import bounded
from enose_daemon.stream.sensors import SETTLING_TIME_CONSTANTS, Sensors
from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats

# The longest time constant of a warm-up. Heated oxides take about half of this.
WARM_UP_SECONDS = 3600.0
# The rate is taken over the last quarter of the time so far: longer would show the earlier,
# faster part of the approach, and shorter more noise.
RATE_SPAN = 0.25
# Channels are at rest if they move less than this share of their full scale in a minute.
RESTING_SHARE = 0.01
# However fast the bins come, it takes this long to see a slow approach.
LEAST_SECONDS = 20.0
# After this long the test loosens, for an array that never lies as still as it did on the bench.
PATIENCE_SECONDS = 600.0


class Remaining(NamedTuple):
    """The change that is still to come if the present rate dies away as slowly as it may."""

    change: Floats
    variance: Floats | float = 0.0

    def unexplained(self, responses: Floats) -> Floats:
        """What is left of responses once each has shrunk toward its reference that far."""
        return responses - np.clip(-self.change, responses.clip(max=0), responses.clip(min=0))


class Settling(State):
    """A response that shrinks toward a reference is settling. One that stands or grows is gas."""

    since: float
    time_constant: float
    start: Level  # the first bins, or the last at which the air was still getting cleaner
    marks: tuple[Level, ...]
    seen_moving: bool = False  # sensors that never moved were warm already

    def is_over(self, clock: float) -> bool:
        return clock - self.since > SETTLING_TIME_CONSTANTS * self.time_constant

    def note(self, level: Level) -> None:
        """Keep this level, if it will be needed for a later rate."""
        span = RATE_SPAN * (level.clock - self.since)
        if level.clock - self.marks[-1].clock >= span / 2:
            older = sum(mark.clock <= level.clock - span for mark in self.marks)
            self.marks = (*self.marks[max(older - 1, 0) :], level)

    def rate(self, sensors: Sensors, level: Level) -> tuple[Floats, float]:
        """The change since the oldest mark, and the seconds that it took."""
        mark = self.marks[0]
        return bounded(sensors.response(mark, level)), max(level.clock - mark.clock, 1e-9)

    def is_slow(self, sensors: Sensors, level: Level) -> bool:
        """Whether the channels now move slowly enough for a baseline to follow them."""
        change, seconds = self.rate(sensors, level)
        waited = level.clock - self.since
        change = change / max(waited / PATIENCE_SECONDS, 1) ** 2
        share = np.median(np.abs(change) / sensors.full_scale) * 60 / seconds
        return waited >= LEAST_SECONDS and not (
            share > RESTING_SHARE and sensors.noise.is_significant(change)
        )

    def remaining(self, sensors: Sensors, level: Level) -> Remaining | None:
        if not self.seen_moving:
            return None
        change, seconds = self.rate(sensors, level)
        factor = self.time_constant / seconds
        return Remaining(factor * change, factor**2 * sensors.noise.covariance.diagonal())
