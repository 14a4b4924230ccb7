"""The adaptive baseline: what the channels read a moment ago, in air that seemed clean."""

import numpy as np

from enose_daemon.stream.event import Features
from enose_daemon.stream.level import Level
from enose_daemon.stream.noise import bounded
from enose_daemon.stream.ring import HOP, WINDOW
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats

# It keeps this many bins behind, so that it takes in no gas that is yet to be detected.
LAG = HOP // 2


class Baseline(State):
    """Its error is small, so it shows faint and sudden gas. It cannot show a slow leak."""

    level: Level
    trend: Floats  # the response by which it has lately moved in a hop
    clean_from: int = 0  # the number of the last bin before this stretch of clean air

    def follow(self, sensors: Sensors, features: Features, count: int) -> None:
        """Take in the clean air of the hop that ends with bin number `count`."""
        length = min(count - LAG - self.clean_from - features.resting_bins, HOP)
        if length < 2 * WINDOW:
            return
        old, seconds = self.level, sensors.clock_at(count) - sensors.clock_at(count - length)
        self.move_toward(sensors, features, sensors.level(count - LAG, length), seconds)
        # Over part of a hop, the change is mostly noise.
        if length == HOP:
            hops = max((self.level.clock - old.clock) / seconds, 1 / 4)
            self.trend = bounded(sensors.response(old, self.level)) / hops

    def move_toward(
        self, sensors: Sensors, features: Features, level: Level, seconds: float
    ) -> None:
        """`seconds` is for how long the air has been at this level, or could not be seen."""
        old = self.level
        share = features.following(seconds)
        before = sensors.expected(old, level.climate)
        sound = sensors.health.usable & np.isfinite(level.values)
        goal = np.where(sound, level.values, before)
        values = goal if share == 1 else before + share * (goal - before)
        clock = old.clock + share * (level.clock - old.clock)
        self.level = Level(values=values, climate=level.climate, clock=clock)
