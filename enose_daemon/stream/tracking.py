"""Features for slow sensors, tracked continuously: a pattern is the recent past, with every bin."""

import numpy as np

from enose_daemon.stream.event import Event, Observation, Window
from enose_daemon.stream.level import Level
from enose_daemon.stream.noise import bounded
from enose_daemon.stream.ring import KEPT, WINDOW
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.settling import Remaining
from enose_daemon.stream.steady import CARRYOVER_TIME_CONSTANTS
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.stream import Tracking

# Log-odds of gas. The first two mark an event, and past the last the engine is told.
GAS_FROM, GAS_UNTIL, CERTAIN = 1.0, -1.0, 3.0
# A change over the history counts by its sign from this share of a channel's full scale.
SLOPE_KNEE = 0.01
# These sensors seldom finish recovering, so the baseline follows over many tails' time.
FOLLOWING_SECONDS = 6 * 3600.0
# The shares of a change and of a fall that count against a pattern as its event's best.
CHANGE_PRICE, FALL_PRICE = 0.5, 10.0


class TrackingFeatures:
    detects_any_change = False
    history = KEPT
    clean_bins = 2 * WINDOW
    resting_bins = 16 * KEPT

    def __init__(self, sensors: Sensors, tracking: Tracking) -> None:
        self._sensors, self._tracking = sensors, tracking

    def detect(self, baseline: Level, count: int, length: int) -> Bools:
        return self._presence(self._means(baseline, count, length)) > GAS_FROM

    def between_events(self, baseline: Level, count: int, length: int) -> list[Pattern]:
        """A weak gas may follow a strong one unseen by the detector, so the engine reads all."""
        return self._patterns(self._means(baseline, count, length), off_scale=False)

    def confirm(self, baseline: Level, trend: Floats, count: int) -> Level:
        return baseline

    def bins_to_next_reading(self, event: Event) -> int:
        return 1

    def is_unchanged(self, event: Event, baseline: Level, count: int) -> bool:
        return False

    def read(self, event: Event, window: Window) -> tuple[Pattern, bool]:
        times = window.times
        means = window_means(times, window.responses, self._tracking.edges, times[-1:])[0]
        [pattern] = self._patterns(means[None], window.off_scale)
        score = _score(np.nan_to_num(means / self._sensors.full_scale))
        event.consider(
            Observation(pattern=pattern, measured=means[-1], time=times[-1], score=score)
        )
        return pattern, False

    def may_have_ended(self, event: Event, window: Window) -> bool:
        if event.bins % WINDOW:
            return False
        # The steep part of a tail belongs to its event, though it may look clean for a moment.
        times = window.times
        means = window_means(times, window.responses, self._tracking.edges, times[-4 * WINDOW :])
        return bool(self._presence(means).max() < GAS_UNTIL)

    def recovery(self, count: int) -> Remaining | None:
        sensors, length = self._sensors, 2 * WINDOW
        if count < 2 * length:
            return None
        before, level = (sensors.level(count - ago, length) for ago in (length, 0))
        longest = CARRYOVER_TIME_CONSTANTS * float(np.median(sensors.settings.time_constants))
        factor = longest / max(level.clock - before.clock, 1e-9)
        return Remaining(factor * bounded(sensors.response(before, level)))

    def following(self, seconds: float) -> float:
        return min(max(seconds, 0.0) / FOLLOWING_SECONDS, 1.0)

    def _means(self, baseline: Level, count: int, length: int) -> Floats:
        sensors = self._sensors
        # The ring gives no more than `KEPT` bins at once.
        parts = [(count - length, KEPT), (count, length)]
        times = np.concatenate([sensors.ring.times[sensors.ring.upto(*part)] for part in parts])
        responses = np.concatenate([sensors.responses(baseline, *part) for part in parts])
        edges = self._tracking.edges
        return window_means(times, sensors.measurements(responses), edges, times[-length:])

    def _patterns(self, means: Floats, off_scale: bool) -> list[Pattern]:
        verdicts = (None if abs(x) < CERTAIN else x > 0 for x in self._presence(means).tolist())
        return [
            Pattern(response=rows[-1], history=rows[:-1], shows_gas=verdict, off_scale=off_scale)
            for rows, verdict in zip(means, verdicts, strict=True)
        ]

    def _presence(self, means: Floats) -> Floats:
        return presence_features(means / self._sensors.full_scale) @ self._tracking.presence


def window_means(times: Floats, responses: Floats, edges: Floats, nows: Floats) -> Floats:
    """For each of `nows`, the means of the good reads between so many seconds before it."""
    good = ~np.isnan(responses)
    totals = np.zeros((len(times) + 1, 2, responses.shape[1]))
    np.cumsum(np.stack([np.where(good, responses, 0), good], axis=1), axis=0, out=totals[1:])
    # Between bins, a window takes its share of each. Before the first, it takes the first.
    places = np.interp(nows[:, None] - edges, times, np.arange(1.0, len(times) + 1), left=0)
    places = np.maximum(places, np.arange(len(edges)) / len(edges))
    whole = np.minimum(places.astype(int), len(times) - 1)
    part = (places - whole)[..., None, None]
    sums = np.diff(totals[whole] + part * (totals[whole + 1] - totals[whole]), axis=1)
    return np.where(sums[:, :, 1] > 1e-9, sums[:, :, 0] / sums[:, :, 1], np.nan)


def presence_features(scaled: Floats) -> Floats:
    """What tells gas from a recovering sensor, from window means as shares of the full scale.

    They are each window's typical response and its root, a constant, and each channel's change
    since each window.
    """
    typical = np.median(np.abs(np.nan_to_num(scaled)), axis=-1)
    slopes = np.arcsinh(np.nan_to_num(scaled[:, -1:] - scaled[:, :-1]) / SLOPE_KNEE)
    constant = np.ones((len(scaled), 1))
    return np.hstack([typical, np.sqrt(typical), constant, slopes.reshape(len(scaled), -1)])


def _score(scaled: Floats) -> float:
    """High if strong and steady. After a brief gas the tail is as steady, but is clean air."""
    sizes = np.linalg.norm(scaled, axis=1)
    change, fall = np.linalg.norm(scaled[-1] - scaled[0]), sizes.max() - sizes[-1]
    return float(sizes[-1] - CHANGE_PRICE * change - FALL_PRICE * fall)
