"""The newest bins of an event, and the ways to make a pattern of them."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.stream.kinetics import remaining_change
from enose_daemon.stream.ring import HOP, WINDOW, mean_of
from enose_daemon.stream.yardstick import Yardstick, bounded
from enose_daemon.types.data import Floats
from enose_daemon.types.pattern import Pattern

# The share of a predicted change that is uncertain.
LEAD_ERROR = 0.35
# Mean square, in standard deviations, up to which a falling response has kept its shape.
SAME_SHAPE = 2.5
# A change is fresh while the oldest window shows less than this share of it.
FRESH = 0.05
# A prediction below this share of what is measured cannot be told from none.
GONE = 0.25


@dataclass(frozen=True, slots=True)
class View:
    """Responses, with NaN in masked channels. Each method's `length` is in bins."""

    times: Floats
    responses: Floats
    noise: Floats  # of one bin
    baseline_error: Floats  # standard deviation
    yardstick: Yardstick
    off_scale: bool

    def mean(self, length: int, ago: int = 0) -> Floats:
        return mean_of(self.responses[-length - ago : len(self.responses) - ago])

    def change(self, length: int) -> Floats:
        """From the window before the newest to the newest."""
        length = min(length, len(self.times) // 2)
        return self.mean(length) - self.mean(length, length)

    def moving(self, length: int) -> bool:
        return self.yardstick.either_way(self.change(length))

    def steady(self) -> tuple[Pattern, Floats]:
        """A pattern, and the response that was measured for it, as with the next two."""
        measured = self.mean(len(self.times))
        return self._pattern(measured, len(self.times)), measured

    def rising(self, onset: float, kinetics_known: bool) -> tuple[Pattern, Floats]:
        # The first third of a rise adds more noise than signal.
        length = min(max(round(int((self.times > onset).sum()) * 2 / 3), 1), HOP)
        measured = self.mean(length)
        if not kinetics_known:
            return self._pattern(measured, length, LEAD_ERROR * measured), measured
        # A bin stands for the span around its time, which reaches half a bin past it.
        elapsed = float(self.times[-1]) - onset + self._seconds(1) / 2
        pattern = self._pattern(measured, length)
        update = {"elapsed": elapsed, "window": min(pattern.window, elapsed)}
        return pattern.model_copy(update=update), measured

    def heading(self, time_constants: Floats, before: Floats | None) -> tuple[Pattern, Floats]:
        """Where the response will settle. On the way from `before`, its shape misleads."""
        measured, earlier, earliest = (self.mean(WINDOW, n * WINDOW) for n in range(3))
        gain = remaining_change(self._seconds(WINDOW), time_constants)
        lead = gain * bounded(measured - earlier)
        goal = measured + lead
        noise = self.noise * np.sqrt(2 * gain * (1 + gain) / WINDOW)
        error = np.hypot(LEAD_ERROR * lead, noise)
        if before is None:
            return self._pattern(goal, WINDOW, error), measured
        before = np.where(np.isnan(measured), np.nan, before)
        was, first, now, then = self.yardstick.whiten(np.array([before, earliest, measured, goal]))
        present, left = now @ was / (was @ was), then @ was / (was @ was)
        # For two windows after the air has changed, the prediction is not to be trusted.
        fresh = abs((first - was) @ (now - was)) < FRESH * ((now - was) @ (now - was))
        if not (left < present and 0 < present < 1):
            doubt = np.fmin(np.abs(goal - before), np.abs(goal) / 2) * fresh
            return self._pattern(goal, WINDOW, np.hypot(error, doubt)), measured
        misfit = bounded((goal - max(left, 0) * before) / np.hypot(error, self.yardstick.sigma))
        if fresh:
            return self._pattern(before, WINDOW), measured
        if (misfit**2).mean() < SAME_SHAPE:
            return self._pattern(before * left * (left > GONE * present), WINDOW), measured
        return self._pattern(goal, WINDOW, error), measured

    def _seconds(self, length: int) -> float:
        return float((self.times[-1] - self.times[0]) / (len(self.times) - 1) * length)

    def _pattern(self, response: Floats, length: int, extra: Floats | float = 0.0) -> Pattern:
        noise = np.sqrt(self.noise**2 / length + self.baseline_error**2 + extra**2)
        window = self._seconds(length)
        return Pattern(response=response, noise=noise, window=window, off_scale=self.off_scale)
