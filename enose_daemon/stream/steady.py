"""Features for sensors that settle: a pattern is the steady response, measured or foreseen."""

import numpy as np

from enose_daemon.stream.climate import LEAST_CHANGE
from enose_daemon.stream.clock import GAP_PERIODS
from enose_daemon.stream.event import Event, Observation, Window
from enose_daemon.stream.kinetics import fitted_rise, onset_of, remaining_change
from enose_daemon.stream.level import Level
from enose_daemon.stream.noise import SIGNIFICANT, NoiseModel, bounded
from enose_daemon.stream.ring import HOP, WINDOW, WINDOW_MEANS, mean_of
from enose_daemon.stream.sensors import SETTLING_TIME_CONSTANTS, Sensors
from enose_daemon.stream.settling import Remaining
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.stream import StreamSettings

# Sensors give up the last of a gas this much more slowly than the rest.
CARRYOVER_TIME_CONSTANTS = 15.0
# Sensors are only roughly first order: this share of a foreseen change is uncertain.
LEAD_ERROR = 0.35
# A steady response varies by about this share, even in unchanging air.
GAIN_ERROR = 0.03
# Mean square, in standard deviations, up to which a falling response has kept its shape.
SAME_SHAPE = 2.5
# A change of this share of a response is another state of the air. A smaller one, or a smaller
# remainder, may be the sensors' own slow part.
MARKED = 0.25
MOST_PLATEAUS = 4
# Seconds. Alarms' delays and means advance with readings, so none may stand for longer.
LONGEST_READING = 120.0


class SteadyFeatures:
    detects_any_change = True
    history = HOP
    resting_bins = 0

    def __init__(self, sensors: Sensors) -> None:
        self._sensors, self._settings = sensors, sensors.settings
        # The bins in a window. Where they come slowly, a whole one would blur the response.
        bins = round(sensors.settling_seconds / 2 / sensors.settings.step)
        self._span = min(max(bins, 2), WINDOW)
        self.clean_bins = max(2 * self._span, WINDOW)

    def detect(self, baseline: Level, count: int, length: int) -> Bools:
        responses = bounded(self._sensors.responses(baseline, count, length + WINDOW - 1))
        means = WINDOW_MEANS[:length, : len(responses)] @ responses
        return self._sensors.noise.detection_statistic(means) > 1

    def between_events(self, baseline: Level, count: int, length: int) -> None:
        """Whatever is not detected is noise."""

    def confirm(self, baseline: Level, trend: Floats, count: int) -> Level | None:
        """The weather may explain it, or a warm-up or a recovery that goes on as before."""
        sensors, references = self._sensors, [baseline]
        level = sensors.level(count, WINDOW)
        # While the weather changes fast, a step shows better against the air of a moment ago.
        if count >= 3 * WINDOW and (np.abs(level.climate - baseline.climate) > LEAST_CHANGE).any():
            references.append(sensors.level(count - 2 * WINDOW, WINDOW))
        # The baseline is up to two hops old, and may have taken in none of the newest of them.
        remaining = Remaining(-3 * trend)
        for each, covariance in zip(references, sensors.covariance(references, level), strict=True):
            noise = NoiseModel(covariance, sensors.health.usable, self._settings.gases)
            if noise.detection_statistic(remaining.unexplained(sensors.response(each, level))) > 1:
                return each
        return None

    def bins_to_next_reading(self, event: Event) -> int:
        return min(max(event.bins // WINDOW, 1), self._span)

    def is_unchanged(self, event: Event, baseline: Level, count: int) -> bool:
        """A long, steady leak is read once a hop, and whenever its response moves."""
        sensors, transient = self._sensors, event.transient
        was = transient.trusted
        if was is None or not transient.is_steady or event.bins < 2 * HOP:
            return False
        if sensors.ring.time_of(count) - was.time > LONGEST_READING or event.bins % HOP < WINDOW:
            return False
        change = mean_of(sensors.responses(baseline, count, WINDOW)) - was.measured
        if np.isnan(change[sensors.health.usable]).any() or sensors.blind(count, 1)[0]:
            return False
        is_small = sensors.noise.length(change) < GAIN_ERROR * sensors.noise.length(was.measured)
        return is_small or not sensors.noise.is_significant(change)

    def read(self, event: Event, window: Window) -> tuple[Pattern, bool]:
        course, transient = _Course(window, self._sensors, self._span), event.transient
        if transient.last is None or window.off_scale or not course.is_falling():
            transient.falling_since = None
        else:
            transient.onset, transient.rise, transient.is_steady = None, None, False
            if transient.falling_since is None:
                transient.falling_since = event.bins
            # Until two windows lie wholly in the fall, nothing says where it will end.
            if event.bins - transient.falling_since < 2 * self._span:
                return transient.last, False
        pattern, measured, is_sure = self._estimate(event, course)
        if window.off_scale:
            measured = np.where(np.isnan(measured), self._sensors.full_scale, measured)
        transient.is_steady = is_sure and pattern.elapsed is None
        if pattern.share == 1:
            pattern = self._with_plateaus(event, pattern)
            if pattern.plateaus is not None:
                transient.rise = None
            if transient.rise is not None:
                pattern = pattern.model_copy(update={"rise": transient.rise})
        length = course.noise.length(measured)
        score = length * (1 if is_sure else 1 - LEAD_ERROR)
        seen = Observation(pattern=pattern, measured=measured, time=window.times[-1], score=score)
        event.consider(seen)
        recovering = not is_sure and course.is_giving_up(transient.trusted)
        transient.last, transient.trusted = pattern, seen if is_sure else transient.trusted
        return pattern, recovering

    def may_have_ended(self, event: Event, window: Window) -> bool:
        # A response that is lost in the drift says nothing more, though it may not have fallen.
        if event.best is None or event.significance < MARKED:
            return True
        course = _Course(window, self._sensors, self._span)
        left, peak = (
            bounded(each / course.noise.sigma)
            for each in (course.mean(self.clean_bins), event.best.measured)
        )
        # What is left becomes the baseline, so a tail that still falls would add up in it.
        return bool(left @ peak < peak @ peak / 2) and not course.is_moving(2 * self._span)

    def recovery(self, count: int) -> None:
        """An event stays open until its tail is gone."""

    def following(self, seconds: float) -> float:
        return 1.0

    def _estimate(self, event: Event, course: "_Course") -> tuple[Pattern, Floats, bool]:
        """The pattern, the measured response, and whether the air's course is known."""
        settings, transient, noise = self._settings, event.transient, course.noise
        now, newest = float(course.times[-1]), course.mean(min(self._span, event.bins + 1))
        time_constants = settings.time_constants[noise.likeliest_gas(newest)]
        if transient.onset is not None and event.bins <= 3 * WINDOW:
            energy = bounded(newest / noise.sigma) ** 2 + 1e-300
            typical = float(np.average(time_constants, weights=energy))
            own = slice(-(transient.clean_before + event.bins), None)
            times, strength = course.times[own], course.strength(newest)[own]
            transient.onset = onset_of(times, strength, typical, event.detected_at)
        # Before two windows lie in the gas, no extrapolation can take over from the rise.
        rise_seconds = SETTLING_TIME_CONSTANTS * time_constants.mean()
        rise_seconds = np.inf if event.bins < 2 * self._span else rise_seconds
        if transient.onset is not None and now - transient.onset < rise_seconds:
            if settings.measured:
                transient.rise = course.fitted_rise(transient.onset, time_constants)
            return *course.rising(transient.onset, settings), True
        transient.onset, was, carryover = None, transient.trusted, np.zeros_like(newest)
        if was is not None:
            fading = np.exp(-abs(now - was.time) / (CARRYOVER_TIME_CONSTANTS * time_constants))
            carryover = settings.carryover * fading * np.abs(bounded(was.measured))
        moving = course.is_moving(self._span) or course.is_moving(4 * self._span)
        if not moving and noise.length(newest) >= noise.length(carryover):
            return *course.steady(), True
        pattern, measured = course.extrapolate_steady_state(time_constants, carryover)
        if was is not None and not course.off_scale:
            share = course.share_left(was.measured, measured, pattern, carryover)
            # Once the gas is gone, no wobble of its tail brings it back.
            is_gone = transient.last is not None and transient.last.share == 0
            if is_gone and noise.length(measured) < noise.length(carryover):
                share = 0.0
            if share is not None:
                pattern = was.pattern.model_copy(update={"share": share})
        return pattern, measured, False

    def _with_plateaus(self, event: Event, pattern: Pattern) -> Pattern:
        """Add the steps by which the response got here, so that each can be read by itself."""
        transient, noise = event.transient, self._sensors.noise
        length = noise.length(pattern.response)
        kept = [each for each in transient.plateaus if (1 - MARKED) * noise.length(each) < length]
        lower = [each for each in kept if noise.length(pattern.response - each) > MARKED * length]
        if transient.is_steady and len(lower) == len(kept):
            kept = [*kept[: MOST_PLATEAUS - 1], pattern.response]
        transient.plateaus = tuple(kept)
        return pattern.model_copy(update={"plateaus": np.array(lower)}) if lower else pattern


class _Course:
    """What a window says of the response's course. Each method's `length` is in bins."""

    def __init__(self, window: Window, sensors: Sensors, span: int) -> None:
        self._span = span
        self.times, self._responses, self._baseline_error, self.off_scale = window
        self.noise, self._bin_noise = sensors.noise, sensors.health.noise

    def mean(self, length: int, ago: int = 0) -> Floats:
        return mean_of(self._responses[-length - ago : len(self._responses) - ago])

    def strength(self, direction: Floats) -> Floats:
        """Each bin's length along a response, in standard deviations of a window's mean."""
        white = self.noise.whiten(direction)
        return self.noise.whiten(self._responses) @ white / np.linalg.norm(white).clip(1e-300)

    def is_falling(self) -> bool:
        """Whether it falls steeply over two bins, or gently over two windows."""
        strength = self.strength(self.mean(self._span))
        steep = strength[-2] - strength[-1] > 2 * SIGNIFICANT + 0.01 * strength[-1]
        drop = strength[-2 * self._span : -self._span].mean() - strength[-self._span :].mean()
        return bool(
            steep or drop > SIGNIFICANT * (WINDOW / self._span) ** 0.5 + 0.01 * strength[-1]
        )

    def is_moving(self, length: int) -> bool:
        """Whether it has changed by more than noise and a sensor's own gain account for."""
        length = min(length, len(self.times) // 2)
        now, before = self.mean(length), self.mean(length, length)
        change = now - before
        # The gain wanders over about an hour, so within a window it explains far less.
        gain = GAIN_ERROR * length / (4 * self._span) * self.noise.length(now)
        is_significant = self.noise.is_significant(change * min(length / WINDOW, 1) ** 0.5)
        return is_significant and self.noise.length(change) > gain

    def is_giving_up(self, trusted: Observation | None) -> bool:
        """Whether it has fallen well below the last trusted response, and is not rising again."""
        if trusted is None:
            return False
        now, before = (self.noise.length(self.mean(self._span, ago)) for ago in (0, self._span))
        has_fallen = now < (1 - MARKED) * self.noise.length(trusted.measured)
        return has_fallen and now < before + SIGNIFICANT

    def steady(self) -> tuple[Pattern, Floats]:
        """A pattern, and the response that was measured for it, as with the next two."""
        length = min(len(self.times), 8 * self._span)
        measured = self.mean(length)
        return self._pattern(measured, length), measured

    def rising(self, onset: float, settings: StreamSettings) -> tuple[Pattern, Floats]:
        risen = max(int((self.times > onset).sum()), 1)
        # The first third of a rise adds more noise than signal.
        length = min(max(round(risen * 2 / 3), 1), self._bins_since_gap())
        measured = self.mean(length)
        if not settings.measured:
            return self._pattern(measured, length, LEAD_ERROR * measured), measured
        # A bin stands for the span around its time, which reaches half a bin past it.
        elapsed = float(self.times[-1]) - onset + self._seconds(1) / 2
        # Despiking holds back some channels' first bin, and no rise is quite of first order.
        rough = np.fmax(np.abs(measured), self.noise.typical(measured) / risen)
        pattern = self._pattern(measured, length, rough * (1 / risen + GAIN_ERROR))
        # With the margin, an early reading errs low.
        margin = settings.rise_rate_margin
        update = {"elapsed": margin * elapsed, "window": margin * min(pattern.window, elapsed)}
        return pattern.model_copy(update=update), measured

    def fitted_rise(self, onset: float, usual: Floats) -> Floats | None:
        """Despiking may hold back the first two bins of a rise, so they are left out."""
        rows = np.flatnonzero(self.times > onset)[2:]
        return fitted_rise(self.times[rows], self._responses[rows], usual)

    def extrapolate_steady_state(
        self, time_constants: Floats, carryover: Floats
    ) -> tuple[Pattern, Floats]:
        """Where the response will settle, as its shape misleads on the way.

        `carryover` is how much of an earlier gas the sensors may still hold.
        """
        measured, earlier, earliest = (self.mean(self._span, n * self._span) for n in range(3))
        gain = remaining_change(self._seconds(self._span), time_constants)
        lead = gain * bounded(measured - earlier)
        goal = measured + lead
        noise = self._bin_noise * np.sqrt(2 * gain * (1 + gain) / self._span)
        # Just after the air has changed, two predictions in a row disagree.
        doubt = np.hypot(goal - earlier - gain * (earlier - earliest), carryover)
        doubt = np.fmin(doubt, LEAD_ERROR * np.abs(goal))
        error = np.sqrt((LEAD_ERROR * lead) ** 2 + noise**2 + doubt**2)
        return self._pattern(goal, self._span, error), measured

    def share_left(
        self, before: Floats, measured: Floats, goal: Pattern, carryover: Floats
    ) -> float | None:
        """If the gases that gave `before` are only thinning out, the share that will be left."""
        assert goal.noise is not None
        before = np.where(np.isnan(measured), np.nan, before)
        was, now, then = self.noise.whiten(np.array([before, measured, goal.response]))
        present, left = now @ was / (was @ was), then @ was / (was @ was)
        misfit = bounded((goal.response - max(left, 0) * before) / np.hypot(goal.noise, carryover))
        if not (left < 1 and (misfit**2).mean() < SAME_SHAPE):
            return None
        return float(left) if left > MARKED * max(present, 0) else 0.0

    def _seconds(self, length: int) -> float:
        steps = np.diff(self.times)
        return float(steps[~_is_gap(steps)].mean() * length)

    def _bins_since_gap(self) -> int:
        """The first bin after a gap does not count, since despiking may have held it back."""
        gaps = np.flatnonzero(_is_gap(np.diff(self.times)))
        return max(len(self.times) - (int(gaps[-1]) + 2 if len(gaps) else 0), 1)

    def _pattern(self, response: Floats, length: int, extra: Floats | float = 0.0) -> Pattern:
        noise = np.sqrt(self._bin_noise**2 / length + self._baseline_error**2 + extra**2)
        window = self._seconds(length)
        return Pattern(response=response, noise=noise, window=window, off_scale=self.off_scale)


def _is_gap(steps: Floats) -> Bools:
    return steps > GAP_PERIODS * np.sort(steps)[len(steps) // 2]
