"""Keeps a device's times rising across its resets, and finds the samples that are missing."""

from collections import deque
from dataclasses import replace
from statistics import median

import numpy as np

from enose_drivers.block import Block, Floats
from enose_drivers.notices import Gap

_JITTER = 0.5  # seconds that a sample may be late, if the device states no rate


class Timeline:
    """Times are the device's own until its clock restarts. Then the host's clock spans the gap."""

    def __init__(self, rate: float | None) -> None:
        self._period = 1 / rate if rate else None
        self._steps: deque[float] = deque(maxlen=15)
        self._offset = 0.0
        self._last: float | None = None
        self._last_arrival = 0.0

    def place(self, block: Block, arrival: float, reopened: bool) -> tuple[Block, Gap | None]:
        """The block on the timeline, and what is missing before or within it.

        `arrival` is the monotonic time now; `reopened` marks the first block of a connection.
        """
        times = block.times + self._offset
        first = self._last is None
        before = float(times[0]) if self._last is None else self._last
        steps = np.diff(times, prepend=before)
        period = self._typical_step(steps)
        restarted = steps < 0
        restarted[0] |= reopened and not first and steps[0] == 0
        for row in np.flatnonzero(restarted):
            away = 0.0 if row else arrival - self._last_arrival - max(times[-1] - times[0], 0)
            shift = max(away, period or 0) - steps[row]
            steps[row] += shift
            times[row:] += shift
            self._offset += shift
        self._last, self._last_arrival = float(times[-1]), arrival

        allowed = max((period or np.inf) / 2, 0 if self._period else _JITTER)
        longest = (period or np.inf) + allowed
        rows = np.flatnonzero((steps > longest) | restarted)
        gap = None
        if len(rows):
            missing = int(np.rint(steps[rows] / period - 1).sum()) if period else None
            start, end = times[rows[0]] - steps[rows[0]], times[rows[-1]]
            gap = Gap(float(start), float(end), missing, bool(restarted.any()))
        return replace(block, times=times), gap

    def _typical_step(self, steps: Floats) -> float | None:
        if self._period:
            return self._period
        self._steps.extend(steps[steps > 0][-15:].tolist())
        return median(self._steps) if len(self._steps) >= 3 else None


def merged(earlier: Gap | None, later: Gap) -> Gap:
    if earlier is None:
        return later
    samples = None if earlier.samples is None else earlier.samples + (later.samples or 0)
    restarted = earlier.clock_restarted or later.clock_restarted
    return Gap(earlier.start, later.end, samples, restarted)
