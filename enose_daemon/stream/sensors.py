"""The array as the stream knows it: its newest bins, its sound channels and its clean air."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.stream.climate import LEAST_CHANGE, ClimateSlopes, mostly_shared
from enose_daemon.stream.clock import Clock
from enose_daemon.stream.health import OPEN_FACTOR, ChannelHealth, Saturation, full_scale_of
from enose_daemon.stream.level import Level, change_between, response_of, scale_of, shifted
from enose_daemon.stream.noise import NoiseModel, white_noise_of
from enose_daemon.stream.outputs import Output
from enose_daemon.stream.ring import HOP, KEPT, WINDOW, Ring, mean_of
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.reasons import ChannelFault
from enose_daemon.types.stream import StreamSettings

# The share of a bin's variance that is left in a window against the baseline, and in the drift.
NOISE_SHARES = (1 / WINDOW + 4 / HOP, 8 / HOP)
# With no recording to learn from, a noisy channel is taken to wander and drift in proportion.
NOISE_SHARES_UNMEASURED = (0.6, 9.0)
# First-order sensors are within two per cent of their final value after this many time constants.
SETTLING_TIME_CONSTANTS = 4.0


class SensorState(State):
    ring: Ring
    health: ChannelHealth
    climate: ClimateSlopes
    clock: Clock = Clock()

    @classmethod
    def from_calibration(cls, settings: StreamSettings) -> "SensorState":
        return cls(
            ring=Ring.empty(len(settings.noise)),
            health=ChannelHealth.from_calibration(settings),
            climate=ClimateSlopes.from_prior(settings),
        )


class Sensors:
    """A method's `count` is the number of the last bin that it looks at.

    Channels that it masks or takes back are reported in `outputs`.
    """

    def __init__(self, settings: StreamSettings, state: SensorState, outputs: list[Output]) -> None:
        self.settings, self.state, self.outputs = settings, state, outputs
        self.health, self.climate = state.health, state.climate
        self.full_scale = full_scale_of(settings)
        self.settling_seconds = SETTLING_TIME_CONSTANTS * float(np.median(settings.time_constants))
        self._signs = np.sign(settings.gases.sum(axis=0))
        self._made_for: tuple[Floats, Bools] | None = None

    @property
    def ring(self) -> Ring:
        return self.state.ring

    @property
    def noise(self) -> NoiseModel:
        """The noise of a window's mean against a baseline from just before."""
        noise, usable = self.health.noise, self.health.usable
        if not (self._made_for and self._made_for[0] is noise and self._made_for[1] is usable):
            self._made_for, settings, white = (noise, usable), self.settings, np.diag(noise**2)
            near, far = NOISE_SHARES if settings.measured else NOISE_SHARES_UNMEASURED
            self._noise = NoiseModel(near * white + settings.wander, usable, settings.gases)
            self._walk = (far * white + settings.drift) / settings.drift_seconds
        return self._noise

    def clock_at(self, count: int) -> float:
        return self.ring.time_of(count) + self.state.clock.offset

    def level(self, count: int, length: int) -> Level:
        ring = self.ring
        rows = ring.upto(count, length)
        times, values = ring.times[rows], mean_of(ring.values[rows])
        clock = float(times[0] + times[-1]) / 2 + self.state.clock.offset
        climate = ring.climate[rows.stop - 1]
        if np.isnan(climate).all():
            return Level(values=values, climate=climate, clock=clock)
        first = int(np.searchsorted(ring.times, times[-1] - self.settling_seconds))
        first = max(min(first, rows.start - WINDOW), rows.stop - KEPT, 0)
        climate = mean_of(ring.climate[rows])
        swing = np.nan_to_num(climate - mean_of(ring.climate[first : rows.stop][:WINDOW]))
        return Level(values=values, climate=climate, clock=clock, climate_swing=swing)

    def expected(self, reference: Level, climate: Floats) -> Floats:
        """What the air of `reference` would read in this climate, or in each of several."""
        change = climate - reference.climate
        if np.isnan(change).all():
            return reference.values
        correction = np.nan_to_num(change) @ self.climate.slopes
        return shifted(reference.values, correction, self.settings.response)

    def response(self, reference: Level, level: Level) -> Floats:
        expected = self.expected(reference, level.climate)
        return response_of(level.values, expected, self.settings.response)

    def restarted(self, reference: Level, level: Level, channels: Bools) -> Level:
        """The reference, with these channels as if they had read then what they read now."""
        values = np.where(channels, self.expected(level, reference.climate), reference.values)
        return reference.model_copy(update={"values": values})

    def responses(self, reference: Level, count: int, length: int) -> Floats:
        rows = self.ring.upto(count, length)
        expected = self.expected(reference, self.ring.climate[rows])
        return response_of(self.ring.values[rows], expected, self.settings.response)

    def drift(self, ages: Floats) -> Floats:
        """The covariance of clean air's response against references of these ages."""
        ages = ages[:, None, None]
        return self.noise.covariance + ages * self._walk + ages**2 * self.settings.trend

    def covariance(self, references: Sequence[Level], level: Level, later: float = 0.0) -> Floats:
        """The same with all that is known of these references, now or so many seconds later."""
        clocks = np.array([each.clock for each in references])
        covariance = self.drift(np.abs(level.clock + later - clocks))
        changes = level.climate - np.array([each.climate for each in references])
        if not np.isnan(changes).all():
            covariance += self.climate.error(
                np.nan_to_num(changes), level.climate_swing, self._signs
            )
        for row, reference in enumerate(references):
            if reference.retained is not None:
                covariance[row] += mostly_shared(reference.retained)
        return covariance

    def learn_climate(self, level: Level) -> None:
        """Learn from the change since the last mark, once the climate has changed enough."""
        mark = self.climate.mark
        if np.isnan(level.climate).all():
            return
        if mark is not None:
            weather = np.nan_to_num(level.climate - mark.climate)
            if (np.abs(weather) < LEAST_CHANGE).all():
                if level.clock - mark.clock < self.settings.drift_seconds:
                    return
            else:
                change = change_between(mark.values, level.values, self.settings.response)
                change, seconds = (
                    np.where(self.health.usable, change, np.nan),
                    level.clock - mark.clock,
                )
                drift = self.drift(np.array([seconds]))[0].diagonal()
                self.climate.learn(
                    np.r_[weather, seconds / 3600], change, drift, self.settings.gases
                )
        self.climate.mark = level

    def learn_noise(self, count: int, length: int, margin: float = 1.0) -> None:
        """Follow each channel's noise, and mask those whose noise has grown wild."""
        seen = margin * self.mask_noisy(count, length)
        self.health.learn_noise(seen, self.ring.moved[self.ring.upto(count, length)], self.settings)

    def mask_noisy(self, count: int, length: int) -> Floats:
        """Mask the channels whose noise has grown wild, and return every channel's noise."""
        values = self.ring.values[self.ring.upto(count, length)]
        seen = white_noise_of(self._against_own_mean(values))
        if self.settings.measured:
            self.outputs += self.health.mask_noisy(seen, self.ring.time_of(count))
        return seen

    def mask(self, channels: Bools | None, fault: ChannelFault | None, count: int) -> bool:
        """Mask these channels, or with no fault take them back. Returns whether any changed."""
        if channels is None:
            return False
        changes = self.health.set(channels, fault, self.ring.time_of(count))
        self.outputs += changes
        return bool(changes)

    def screen(self, responses: Floats, count: int) -> tuple[Floats, Saturation]:
        """Mask what has left the scale alone, and put NaN for all that is no measurement."""
        moved = self.ring.moved[self.ring.upto(count, WINDOW)]
        past = self.health.saturation(responses[-1], moved, self.noise, self.full_scale)
        self.mask(past.open, ChannelFault.OPEN, count)
        self.mask(past.stuck, ChannelFault.STUCK, count)
        return self.measurements(responses, ~past.clipped), past

    def measurements(self, responses: Floats, sound: Bools | bool = True) -> Floats:
        """The responses, with NaN in masked channels and for values beyond any reading."""
        good = (np.abs(responses) <= OPEN_FACTOR * self.full_scale) & (self.health.usable & sound)
        return np.where(good, responses, np.nan)

    def blind(self, count: int, length: int) -> Bools:
        """For each of these bins, whether failed reads and frozen channels could hide a gas."""
        ring = self.ring
        moved = ring.moved[ring.upto(count, length + WINDOW - 1)]
        return self.health.blind(ring.values[ring.upto(count, length)], moved, self.noise)

    def with_signal(self, count: int, length: int) -> Bools:
        """The channels, masked or not, that a baseline could be taken from in these bins."""
        rows = self.ring.upto(count, length)
        values = self.ring.values[rows]
        good = np.isfinite(values) & (scale_of(values, self.settings.response) > 0)
        return self.health.with_signal(good, self.ring.moved[rows])

    def review_channels(self, baseline: Level) -> Bools:
        """Mask what failed in the last hop, and return the masked channels that seem well again."""
        health, ring = self.health, self.ring
        values, moved = ring.values[-HOP:], ring.moved[-HOP:]
        if health.usable.all() and moved.any(axis=0).all():
            return ~health.usable
        newest = self.responses(baseline, ring.count, 1)
        spared = self.screen(newest, ring.count)[1].clipped
        self.outputs += health.mask_idle(values, moved, spared, ring.time_of(ring.count))
        hopeful = ~health.usable & (moved[-1] | ~health.noise_exceeds_lsb) & np.isfinite(values[-1])
        if not hopeful.any():
            return hopeful
        recovered = health.recovered(self._against_own_mean(values), moved)
        return hopeful & recovered & ~(np.abs(newest[0]) > OPEN_FACTOR * self.full_scale)

    def _against_own_mean(self, values: Floats) -> Floats:
        """Responses that need no baseline, which a channel that failed at the start lacks."""
        return response_of(values, mean_of(values), self.settings.response)
