"""The newest bins."""

from typing import NamedTuple

import numpy as np

from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats, Ints

# In bins. Feedback changes only between hops, so work within one is vectorised.
HOP = 64
WINDOW = 8
KEPT = 2 * HOP
# Row i takes the mean of the window that ends with a hop's bin i.
WINDOW_MEANS = np.mean([np.eye(HOP, HOP + WINDOW - 1, k) for k in range(WINDOW)], axis=0)


class Bins(NamedTuple):
    """Conditioned values in raw units. `moved` is where the converter gave a new value."""

    times: Floats
    values: Floats
    moved: Bools
    climate: Floats
    stages: Ints

    def rows(self, first: int, stop: int) -> "Bins":
        return Bins(*[column[first:stop] for column in self])  # type: ignore[arg-type]


class Ring(State):
    """The bins since the last gap or valve, as far back as anything looks."""

    times: Floats
    values: Floats
    moved: Bools
    climate: Floats
    count: int = 0

    @classmethod
    def empty(cls, channels: int) -> "Ring":
        none, climate = np.empty((0, channels)), np.empty((0, CLIMATE_COLUMNS))
        return cls(times=np.empty(0), values=none, moved=none.astype(np.bool_), climate=climate)

    def extend(self, bins: Bins) -> None:
        self.times = np.concatenate([self.times[-KEPT:], bins.times])
        self.values = np.concatenate([self.values[-KEPT:], bins.values])
        self.moved = np.concatenate([self.moved[-KEPT:], bins.moved])
        self.climate = np.concatenate([self.climate[-KEPT:], bins.climate])
        self.count += len(bins.times)

    def trim(self) -> None:
        self.times, self.values = self.times[-KEPT:], self.values[-KEPT:]
        self.moved, self.climate = self.moved[-KEPT:], self.climate[-KEPT:]

    def upto(self, count: int, length: int) -> slice:
        """The rows of at most `length` bins that end with bin number `count`."""
        stop = len(self.times) - (self.count - count)
        return slice(max(stop - min(length, KEPT), 0), stop)

    def time_of(self, count: int) -> float:
        return float(self.times[count - self.count - 1])


def mean_of(values: Floats) -> Floats:
    """Each column's mean over its good reads; NaN if it has none."""
    mean = np.add.reduce(values) / len(values)
    if np.isnan(mean).any():
        good = ~np.isnan(values)
        return np.where(good, values, 0).sum(axis=0) / good.sum(axis=0)
    return mean
