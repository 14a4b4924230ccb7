"""The daemon's summary of its readings, cut into equal steps of time for a plot."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from enose_daemon.service.storage.summary import Period
from enose_daemon.types.data import Bools, Floats


@dataclass(frozen=True)
class Trend:
    """One analyte in each step. `least` and `most` are NaN where it was never read."""

    least: Floats
    most: Floats
    unread: Bools  # whether it could not be read in some part of the step


class Trends:
    """Periods as packed columns, so that a year of them takes megabytes."""

    def __init__(self, periods: Iterable[Period] = ()) -> None:
        self.ids = array("q")
        self._spans = array("d")  # each period's start and end, and whether it is complete
        # By name and unit: the place of each period that holds it, with the least and the most.
        self._amounts: dict[tuple[str, str | None], array[float]] = defaultdict(lambda: array("d"))
        self.extend(periods)

    @property
    def analytes(self) -> list[tuple[str, str | None]]:
        """The name and unit of each that was ever found."""
        return list(self._amounts)

    def extend(self, periods: Iterable[Period]) -> None:
        """A period that is here already is replaced, and those after it go."""
        for period in periods:
            if self.ids and period.id <= self.ids[-1]:
                self._truncate(bisect_left(self.ids, period.id))
            for name, (least, most, unit) in period.amounts.items():
                self._amounts[name, unit].extend((len(self.ids), least, most))
            self.ids.append(period.id)
            self._spans.extend((period.start, period.end, period.complete))

    def of(self, name: str, unit: str | None, start: float, end: float, steps: int) -> Trend:
        """Each step keeps its extremes, so a short peak or outage survives a long span."""
        starts, ends, complete = np.frombuffer(self._spans).reshape(-1, 3).T
        inside = np.flatnonzero((ends > start) & (starts <= end))
        amounts = np.repeat(np.where(complete[inside], 0.0, np.nan)[:, None], 2, axis=1)
        for (other, other_unit), found in self._amounts.items():
            if other == name:
                rows = np.frombuffer(found).reshape(-1, 3)
                rows = rows[np.isin(rows[:, 0].astype(int), inside)]
                places = np.searchsorted(inside, rows[:, 0])
                amounts[places] = rows[:, 1:] if other_unit == unit else np.nan

        scale = steps / (end - start)
        first = np.floor((starts[inside] - start) * scale).clip(0, steps - 1).astype(int)
        last = (np.ceil((ends[inside] - start) * scale) - 1).clip(first, steps - 1).astype(int)
        counts = last - first + 1
        step = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts - first, counts)
        amounts = np.repeat(amounts, counts, axis=0)

        least, most = np.full((2, steps), np.nan)
        np.fmin.at(least, step, amounts[:, 0])
        np.fmax.at(most, step, amounts[:, 1])
        unread = np.isnan(most)
        unread[step[np.isnan(amounts[:, 0])]] = True
        return Trend(least, most, unread)

    def _truncate(self, count: int) -> None:
        del self.ids[count:], self._spans[3 * count :]
        for found in self._amounts.values():
            while found and found[-3] >= count:
                del found[-3:]
