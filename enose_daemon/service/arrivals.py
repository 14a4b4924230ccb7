"""When a device's samples have been arriving, in real time."""

import heapq
import math
import time
from collections import deque

# A reading lapses after this many of the usual intervals, but no host's hiccup is that long.
LAPSE_INTERVALS = 3
LEAST_LAPSE_SECONDS = 2.0
# Of so many intervals, the third longest is the usual one. That allows for samples that come in
# bursts, and for an outage or two.
REMEMBERED, USUAL_RANK = 64, 3


class Arrivals:
    def __init__(self, last_utc: float | None) -> None:
        """`last_utc` is when the newest sample arrived before a restart."""
        self._intervals: deque[float] = deque(maxlen=REMEMBERED)
        self._last = None if last_utc is None else time.monotonic() - (time.time() - last_utc)

    @property
    def silence(self) -> float:
        """The seconds since the newest sample arrived."""
        return 0.0 if self._last is None else max(time.monotonic() - self._last, 0.0)

    @property
    def last_utc(self) -> float | None:
        return None if self._last is None else time.time() - self.silence

    @property
    def are_late(self) -> bool:
        longest = heapq.nlargest(USUAL_RANK, self._intervals)
        usual = longest[-1] if len(longest) == USUAL_RANK else math.inf
        return self.silence > max(LAPSE_INTERVALS * usual, LEAST_LAPSE_SECONDS)

    def note(self) -> float:
        """Samples have arrived. Returns the silence before them."""
        silence = self.silence
        if self._last is not None:
            self._intervals.append(silence)
        self._last = time.monotonic()
        return silence
