"""The stream's own clock, which goes on through gaps and resets of the device's."""

import numpy as np

from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats

# A pause is a gap if it lasts this many sample periods, but never if it is as short as a host's
# hiccup, and always if a gas could have come and gone in it.
GAP_PERIODS = 5
LEAST_GAP_SECONDS = 5.0
LONGEST_PERIOD = 300.0


class Clock(State):
    last: float | None = None  # the device's time of the newest bin
    period: float = 0.0  # the spacing before that bin
    offset: float = 0.0  # added to the device's time, this gives one that never goes back
    absence: float = 0.0  # the real seconds between that bin and the next, if the host knows them

    @property
    def now(self) -> float:
        return (self.last or 0.0) + self.offset

    def find_gaps(self, times: Floats) -> tuple[Floats, Floats, Bools]:
        """For each bin: the device's seconds before it, the real ones, and if those are a gap."""
        spacing = np.diff(times, prepend=times[0] if self.last is None else self.last)
        earlier = np.concatenate([[self.period], spacing[:-1]])
        elapsed = spacing.clip(0)
        if self.last is not None and self.absence > elapsed[0] + LEAST_GAP_SECONDS:
            elapsed[0] = self.absence
        self.last, self.period, self.absence = float(times[-1]), float(spacing[-1]), 0.0
        usual = np.where(earlier > 0, earlier, np.inf)
        longest = np.clip(GAP_PERIODS * usual, LEAST_GAP_SECONDS, LONGEST_PERIOD)
        return spacing, elapsed, (elapsed > longest) | (elapsed != spacing)
