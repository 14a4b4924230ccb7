"""An array in its chamber, with a clock that may run faster than the wall's."""

import math
import time
from collections.abc import Collection, Sequence

import numpy as np

from enose_sim.films import FilmArray
from enose_sim.gases import Release, air_at
from enose_sim.samples import Samples


class Chamber:
    """Sample `n` is taken at `n * period`. The clock stands at 0 until `start`.

    With the inlet on `filter`, only the gases in `filter_passes` reach the films; on `clean`, none.
    """

    def __init__(
        self, array: FilmArray, period: float, speed: float, releases: Sequence[Release]
    ) -> None:
        self.array, self.period, self.speed = array, period, speed
        self.releases = list(releases)
        self.inlet = "room"
        self.filter_passes: Collection[str] = ()
        self.taken = 0
        self._films = array.running(seed=1)
        self._started: float | None = None

    @property
    def now(self) -> float:
        return 0.0 if self._started is None else (time.monotonic() - self._started) * self.speed

    @property
    def due(self) -> int:
        """How many samples the clock has passed that are not yet taken."""
        return 0 if self._started is None else math.floor(self.now / self.period) + 1 - self.taken

    def wait_for(self, count: int) -> float:
        """Wall seconds until `count` samples are due."""
        return max(0.0, ((self.taken + count - 1) * self.period - self.now) / self.speed)

    def start(self) -> None:
        if self._started is None:
            self._started = time.monotonic()

    def take(self, count: int) -> Samples:
        samples = self._sample(self.taken + np.arange(count))
        self.taken += count
        return samples

    def skip(self, count: int) -> None:
        """Lose samples. The films go on answering the air."""
        if count > 0:
            self._sample(self.taken + np.unique(np.linspace(0, count - 1, 500).round()))
            self.taken += count

    def _sample(self, numbers: np.ndarray) -> Samples:
        times = numbers * self.period
        names = self.array.names
        air = air_at(times, self.releases, names)
        if self.inlet != "room":
            air *= [self.inlet == "filter" and name in self.filter_passes for name in names]
        return self._films.sample(times, air)
