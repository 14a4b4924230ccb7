"""The newest bins of an event, and the ways to make a pattern of them."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.stream.kinetics import remaining_change
from enose_daemon.stream.ring import GAP_PERIODS, WINDOW, mean_of
from enose_daemon.stream.yardstick import SIGNIFICANT, Yardstick, bounded
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.stream import StreamSettings

# The share of a predicted change that is uncertain.
LEAD_ERROR = 0.35
RISE_ERROR = 0.03
# Mean square, in standard deviations, up to which a falling response has kept its shape.
SAME_SHAPE = 2.5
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

    def since_gap(self) -> int:
        """The bins since the last gap, less the first, which despiking may have held back."""
        gaps = np.flatnonzero(_is_gap(np.diff(self.times)))
        return len(self.times) - (int(gaps[-1]) + 2 if len(gaps) else 0)

    def size(self, response: Floats) -> float:
        return float(np.linalg.norm(bounded(response / self.yardstick.sigma)))

    def strength(self, direction: Floats) -> Floats:
        """Each bin's length along a response, in standard deviations of a window's mean."""
        white = self.yardstick.whiten(direction)
        return self.yardstick.whiten(self.responses) @ white / np.linalg.norm(white).clip(1e-300)

    def falling(self) -> bool:
        """Steeply over two bins, or gently over two windows."""
        strength = self.strength(self.mean(WINDOW))
        steep = strength[-2] - strength[-1] > 2 * SIGNIFICANT + 0.01 * strength[-1]
        drop = strength[-2 * WINDOW : -WINDOW].mean() - strength[-WINDOW:].mean()
        return bool(steep or drop > SIGNIFICANT + 0.01 * strength[-1])

    def moving(self, length: int) -> bool:
        return self.yardstick.either_way(self.change(length))

    def steady(self) -> tuple[Pattern, Floats]:
        """A pattern, and the response that was measured for it, as with the next two."""
        measured = self.mean(len(self.times))
        return self._pattern(measured, len(self.times)), measured

    def rising(self, onset: float, settings: StreamSettings) -> tuple[Pattern, Floats]:
        risen = max(int((self.times > onset).sum()), 1)
        # The first third of a rise adds more noise than signal.
        length = min(max(round(risen * 2 / 3), 1), max(self.since_gap(), 1))
        measured = self.mean(length)
        if not settings.measured:
            return self._pattern(measured, length, LEAD_ERROR * measured), measured
        # A bin stands for the span around its time, which reaches half a bin past it.
        elapsed = float(self.times[-1]) - onset + self._seconds(1) / 2
        # Despiking holds back some channels' first bin, and no rise is quite of first order.
        rough = np.fmax(np.abs(measured), self.yardstick.typical(measured) / risen)
        pattern = self._pattern(measured, length, rough * (1 / risen + RISE_ERROR))
        haste = settings.haste  # so that an early reading errs low
        update = {"elapsed": haste * elapsed, "window": haste * min(pattern.window, elapsed)}
        return pattern.model_copy(update=update), measured

    def heading(self, time_constants: Floats, lingering: Floats) -> tuple[Pattern, Floats]:
        """Where the response will settle, as its shape misleads on the way.

        `lingering` is how much of an earlier gas the sensors may still hold.
        """
        measured, earlier, earliest = (self.mean(WINDOW, n * WINDOW) for n in range(3))
        gain = remaining_change(self._seconds(WINDOW), time_constants)
        lead = gain * bounded(measured - earlier)
        goal = measured + lead
        noise = self.noise * np.sqrt(2 * gain * (1 + gain) / WINDOW)
        # Just after the air has changed, two predictions in a row disagree.
        doubt = np.hypot(goal - earlier - gain * (earlier - earliest), lingering)
        doubt = np.fmin(doubt, LEAD_ERROR * np.abs(goal))
        error = np.sqrt((LEAD_ERROR * lead) ** 2 + noise**2 + doubt**2)
        return self._pattern(goal, WINDOW, error), measured

    def share_left(
        self, before: Floats, measured: Floats, goal: Pattern, lingering: Floats
    ) -> float | None:
        """If the gases that gave `before` are only thinning out, the share that will be left."""
        assert goal.noise is not None
        before = np.where(np.isnan(measured), np.nan, before)
        was, now, then = self.yardstick.whiten(np.array([before, measured, goal.response]))
        present, left = now @ was / (was @ was), then @ was / (was @ was)
        misfit = bounded((goal.response - max(left, 0) * before) / np.hypot(goal.noise, lingering))
        if not (left < 1 and (misfit**2).mean() < SAME_SHAPE):
            return None
        return float(left) if left > GONE * max(present, 0) else 0.0

    def _seconds(self, length: int) -> float:
        steps = np.diff(self.times)
        return float(steps[~_is_gap(steps)].mean() * length)

    def _pattern(self, response: Floats, length: int, extra: Floats | float = 0.0) -> Pattern:
        noise = np.sqrt(self.noise**2 / length + self.baseline_error**2 + extra**2)
        window = self._seconds(length)
        return Pattern(response=response, noise=noise, window=window, off_scale=self.off_scale)


def _is_gap(steps: Floats) -> Bools:
    return steps > GAP_PERIODS * np.sort(steps)[len(steps) // 2]
