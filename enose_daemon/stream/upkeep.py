"""The feedback between hops: the baseline follows drift, and channels come back."""

import numpy as np

from enose_daemon.stream.baseline import (
    NOTE_SECONDS,
    NOTES,
    Baseline,
    drift_part,
    second_leak,
)
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.conditioning import scale_of
from enose_daemon.stream.event import Event
from enose_daemon.stream.health import noise_of
from enose_daemon.stream.ring import HOP, KEPT, WINDOW, mean_of
from enose_daemon.stream.settling import SETTLING_BINS
from enose_daemon.stream.watch import Memory, Watch
from enose_daemon.stream.yardstick import bounded
from enose_daemon.types.data import Bools, Floats

# The baseline keeps this many bins behind, so that it takes in no gas that is yet to be detected.
BASELINE_LAG = HOP // 2
NOISE_EVERY_BINS = 32 * HOP
# Warm-up shows a channel's noise to about a quarter, and a table's model knows no better.
FIRST_MARGIN = 1.5


class DetectingMemory(Memory):
    event: Event | None = None
    next_reading: int = 0  # as a bin's number
    clean_from: int = 0  # the number of the last bin before this stretch of clean air
    clean_climate: Floats = np.full(CLIMATE_COLUMNS, np.nan)


class Upkeep(Watch[DetectingMemory]):
    def keep_up(self) -> float | None:
        """If the baseline turns out to have followed a leak, gives for how many seconds."""
        memory, baseline = self.memory, self._baseline
        count = memory.ring.count
        self._take_back(self.review_channels())
        if memory.event is None:
            self._follow_clean_air(count)
        else:
            self._follow_drift_in_gas(count, memory.event)
        clock = self._clock(count)
        if not baseline.due(clock):
            return None
        span = baseline.give_back_leak(clock, self.drift, self.settings)
        baseline.note(clock)
        return span

    @property
    def _baseline(self) -> Baseline:
        assert self.memory.baseline is not None
        return self.memory.baseline

    def _clock(self, count: int) -> float:
        return self.memory.ring.time_of(count) + self.memory.clock_offset

    def _mark_clean(self, count: int, length: int) -> None:
        """The baseline stands for clean air, in the climate of so many bins before this one."""
        ring = self.memory.ring
        self.memory.clean_at = self._clock(count)
        self.memory.clean_climate = ring.climate[ring.upto(count, length).start]

    def _begin(self, count: int, level: Floats) -> None:
        memory = self.memory
        known = np.isfinite(level) & (scale_of(level, self.settings) > 0)
        memory.baseline = Baseline.at(np.where(known, level, np.nan))
        self._mark_clean(count, 2 * WINDOW)
        self.outputs += memory.health.set(~known, "dead", memory.ring.time_of(count))
        self._learn_noise(count, SETTLING_BINS, 1.0 if self.settings.measured else FIRST_MARGIN)

    def _take_back(self, well: Bools) -> None:
        if not well.any():
            return
        memory = self.memory
        if memory.event is None and not self.yardstick.is_blind:
            # The other channels vouch for the air, so these may start afresh.
            self._baseline.restart(memory.ring.values[-HOP:].mean(axis=0), well)
        else:
            well = well & np.isfinite(self._baseline.level) & ~memory.health.having("wild")
        self.outputs += memory.health.set(well, None, memory.ring.time_of(memory.ring.count))

    def _follow_clean_air(self, count: int) -> None:
        memory, ring = self.memory, self.memory.ring
        length = min(count - BASELINE_LAG - memory.clean_from, HOP)
        if length < 2 * WINDOW or self.yardstick.is_blind:
            return
        self._absorb(mean_of(ring.values[ring.upto(count - BASELINE_LAG, length)]))
        self._mark_clean(count, BASELINE_LAG + length)
        if count % NOISE_EVERY_BINS == KEPT and count - memory.clean_from >= HOP:
            self._learn_noise(count, min(count - memory.clean_from, KEPT))

    def _learn_noise(self, count: int, length: int, margin: float = 1.0) -> None:
        health, ring = self.memory.health, self.memory.ring
        seen = margin * noise_of(self.responses(count, length))
        if self.settings.measured:
            self.outputs += health.mask_noisy(seen, ring.time_of(count))
        health.learn_noise(seen, ring.moved[ring.upto(count, length)], self.settings)

    def _absorb(self, level: Floats) -> None:
        baseline = self._baseline
        sound = self.memory.health.usable & np.isfinite(level)
        baseline.level = np.where(sound, level, baseline.level)

    def _follow_drift_in_gas(self, count: int, event: Event) -> None:
        if count < KEPT:
            return
        responses, past = self.screen(self.responses(count, KEPT), count)
        now = mean_of(responses[HOP:])
        change = now - mean_of(responses[:HOP])
        size = float(np.linalg.norm(self.drift.whiten(now)))
        growth = event.growth(size, max(round(self.settings.drift_seconds / NOTE_SECONDS), 1))
        if self._baseline.due(self._clock(count)):
            event.sizes = (*event.sizes[-NOTES:], size)
        if not past.off_scale and not self.yardstick.either_way(change):
            drifted = drift_part(change, now, growth, self.drift)
            seconds = self._clock(count) - self._clock(count - HOP)
            fading = np.exp(-seconds / self.settings.drift_seconds)
            event.creep = fading * event.creep + bounded(change)
            if (gas := second_leak(event.creep, now, self.drift)) is not None:
                drifted = drift_part(drifted, gas, 0.0, self.drift)
            self._baseline.shift(drifted, self.settings)
            event.followed = event.followed + drifted
