"""Watching an array that returns to its baseline: settle, detect, follow the event."""

import numpy as np

from enose_daemon.stream.baseline import (
    NOTE_SECONDS,
    NOTES,
    Baseline,
    drift_part,
    drift_share,
    leak_test,
)
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.conditioning import scale_of
from enose_daemon.stream.event import Event
from enose_daemon.stream.health import noise_of
from enose_daemon.stream.ring import HOP, KEPT, WINDOW, mean_of
from enose_daemon.stream.settling import SETTLING_BINS, has_settled
from enose_daemon.stream.view import View
from enose_daemon.stream.watch import BLIND, Memory, Watch
from enose_daemon.stream.yardstick import SIGNIFICANT, Yardstick, bounded
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.result import CLEAN_AIR, invalid

# Row i takes the mean of the window that ends with a hop's bin i.
WINDOW_MEANS = sum(np.eye(HOP, HOP + WINDOW - 1, k) for k in range(WINDOW)) / WINDOW
# The baseline keeps this many bins behind, so that it takes in no gas that is yet to be detected.
BASELINE_LAG = HOP // 2
NOISE_EVERY_BINS = 16 * HOP
WILD_SIGMAS = 30.0
CLIMATE_ERROR = 0.3
# In an event the baseline still follows most drift, so its error stops growing.
LARGEST_DRIFT_SHARE = 4.0
UNVERIFIED_AFTER_SECONDS = 86_400.0


class DetectingMemory(Memory):
    event: Event | None = None
    next_reading: int = 0  # as a bin's number
    clean_from: int = 0  # the number of the last bin before this stretch of clean air
    clean_climate: Floats = np.full(CLIMATE_COLUMNS, np.nan)


class DetectingWatch(Watch[DetectingMemory]):
    @property
    def event_number(self) -> int | None:
        return self.memory.event.number if self.memory.event else None

    def advance(self, done: int) -> int:
        if self.memory.waiting is not None:
            return self._settle(done, self.memory.waiting)
        if self.memory.event is None:
            return self._scan(done)
        return self._follow(done, self.memory.event)

    def end_hop(self) -> None:
        memory, baseline = self.memory, self._baseline
        count = memory.ring.count
        self._take_back(self.review_channels())
        if memory.event is None:
            self._follow_clean_air(count)
        else:
            self._follow_drift_in_gas(count, memory.event)
        clock = self._clock(count)
        if baseline.due(clock):
            span = baseline.give_back_leak(clock, self.drift, self.settings)
            baseline.note(clock)
            if span is not None and memory.event is None:
                memory.clean_at = clock - span
                self._open_event(count, sudden=False)

    def end_event(self, time: float) -> None:
        if self.memory.event is not None:
            self.outputs.append(self.memory.event.ended(time))
            self.memory.event = None
        self.memory.clean_from = self.memory.ring.count

    @property
    def _baseline(self) -> Baseline:
        assert self.memory.baseline is not None
        return self.memory.baseline

    def _clock(self, count: int) -> float:
        return self.memory.ring.time_of(count) + self.memory.clock_offset

    def _settle(self, done: int, reason: str) -> int:
        memory, ring = self.memory, self.memory.ring
        if memory.waiting_since is None:
            memory.waiting_since = self._clock(done + 1)
        check = max(done + WINDOW - done % WINDOW, SETTLING_BINS)
        count = min(check, ring.count)
        self.say(ring.times[ring.upto(count, count - done)], invalid(reason))
        if count < check:
            return count
        rows = ring.upto(count, HOP)
        waited = self._clock(count) - memory.waiting_since
        if not has_settled(
            ring.values[rows], waited, memory.baseline, memory.health, self.settings
        ):
            return count
        memory.waiting, memory.clean_from = None, count - SETTLING_BINS // 2
        level = mean_of(ring.values[rows][-SETTLING_BINS // 2 :])
        if memory.baseline is None:
            self._begin(count, level)
        elif memory.event is None:
            self._resume(count, level)
        else:
            memory.event.onset, memory.next_reading = None, count + 1
        return count

    def _begin(self, count: int, level: Floats) -> None:
        memory = self.memory
        known = np.isfinite(level) & (scale_of(level, self.settings) > 0)
        memory.baseline = Baseline.at(np.where(known, level, np.nan))
        memory.clean_at = self._clock(count)
        self.outputs += memory.health.set(~known, "dead", memory.ring.time_of(count))
        self._learn_noise(count, SETTLING_BINS)

    def _resume(self, count: int, level: Floats) -> None:
        """Decide whether what changed while the stream could not see was drift or gas."""
        unseen = self._clock(count) - self.memory.clean_at
        change = self._baseline.response(level, self.settings)
        share = float(drift_share(unseen, self.settings))
        _, leak = leak_test(change[None] / np.sqrt(min(share, 1)), self.drift)
        surprise = min(
            self.drift.surprise(change / np.sqrt(share)), self.yardstick.surprise(change)
        )
        gas = (leak[0] or surprise > 1) and self._beyond_climate(change, count)
        if gas and self.yardstick.strays(change, SIGNIFICANT) is None:
            self._open_event(count, sudden=False)
        else:
            self._absorb(level)
            self.memory.verified &= unseen < UNVERIFIED_AFTER_SECONDS

    def _scan(self, done: int) -> int:
        """Look for gas in the new bins, and stop at the first that shows any."""
        ring, yardstick = self.memory.ring, self.yardstick
        new = ring.count - done
        responses = self.responses(ring.count, new + WINDOW - 1)
        finite = bounded(responses)
        means = WINDOW_MEANS[:new, : len(finite)] @ finite
        alarming = np.greater(yardstick.surprise(means), 1)
        first = int(alarming.argmax()) if alarming.any() else new
        strays = yardstick.strays(means[first], SIGNIFICANT) if first < new else None
        real = (
            first < new and strays is None and self._beyond_climate(means[first], done + first + 1)
        )
        quiet = first + (not real)
        times, seen = ring.times[-new:][:quiet], responses[-new:][:quiet]
        if finite is responses or not np.isnan(seen[:, yardstick.usable]).any():
            self.say(times, BLIND if yardstick.is_blind else CLEAN_AIR)
        else:
            for row, blind in enumerate(yardstick.blind(yardstick.usable & ~np.isnan(seen))):
                self.say(times[row : row + 1], BLIND if blind else CLEAN_AIR)
        if first == new:
            return ring.count
        count = done + first + 1
        if real:
            self._open_event(count, sudden=True)
        elif strays is not None:
            self.screen(responses[: first + WINDOW], count)
            self._mask_wild(means[first], count)
        return count

    def _climate_doubt(self, count: int) -> Floats:
        """The correction that the climate has needed since the baseline was in clean air."""
        ring = self.memory.ring
        change = ring.climate[count - ring.count - 1] - self.memory.clean_climate
        return np.nan_to_num(change) @ self.settings.climate

    def _beyond_climate(self, response: Floats, count: int) -> bool:
        """Films and the climate's sensors lag differently, and the correction is not exact."""
        doubt, plain = self._climate_doubt(count), self.yardstick
        typical = plain.sigma * np.sqrt(np.mean((doubt / plain.sigma) ** 2))
        own = CLIMATE_ERROR**2 * (doubt**2 + typical**2)
        covariance = plain.covariance + np.outer(doubt, doubt) + np.diag(own)
        return bool(Yardstick(covariance, plain.usable, plain.gases).surprise(response) > 1)

    def _open_event(self, count: int, sudden: bool) -> None:
        memory, now = self.memory, self.memory.ring.time_of(count)
        memory.events += 1
        event = Event(
            number=memory.events, start=now, detected_at=now, onset=now if sudden else None
        )
        pattern = event.read(self._view(count), self.settings)
        if event.onset is not None:
            event.start = event.onset
        memory.event, memory.next_reading = event, count + 1
        self.outputs.append(event.started())
        self.ask(now, pattern)

    def _follow(self, done: int, event: Event) -> int:
        memory, count = self.memory, self.memory.next_reading
        if count > memory.ring.count:
            event.bins += memory.ring.count - done
            return memory.ring.count
        event.bins += count - done
        memory.next_reading = count + event.bins_to_next_reading()
        view, now = self._view(count), memory.ring.time_of(count)
        whole = not np.isnan(view.responses[-2 * WINDOW :, memory.health.usable]).any()
        if whole and self._mask_wild(view.change(WINDOW), count):
            view = self._view(count)
        if not view.off_scale and view.yardstick.blind(~np.isnan(view.responses[-1])):
            self.say(view.times[-1:], BLIND)
            return count
        share = float(drift_share(self._clock(count) - memory.clean_at, self.settings))
        if not event.is_over(view, self.drift, share):
            self.ask(now, event.read(view, self.settings))
            return count
        self.end_event(now)
        memory.clean_from, memory.clean_at = count - 2 * WINDOW, self._clock(count)
        level = mean_of(memory.ring.values[memory.ring.upto(count, 2 * WINDOW)])
        self._baseline.restart(level, memory.health.usable)
        self.say(view.times[-1:], CLEAN_AIR)
        return count

    def _view(self, count: int) -> View:
        memory, settings = self.memory, self.settings
        responses, off_scale = self.screen(self.responses(count, HOP), count)
        share = min(
            (self._clock(count) - memory.clean_at) / settings.drift_seconds, LARGEST_DRIFT_SHARE
        )
        variance = settings.wander.diagonal() + share * settings.drift.diagonal()
        error = np.sqrt(variance + (CLIMATE_ERROR * self._climate_doubt(count)) ** 2)
        times = memory.ring.times[memory.ring.upto(count, HOP)]
        return View(
            times, responses, memory.health.noise, error, self.yardstick, bool(off_scale.any())
        )

    def _mask_wild(self, change: Floats, count: int) -> bool:
        wild = self.yardstick.strays(change, WILD_SIGMAS)
        if wild is not None:
            self.outputs += self.memory.health.set(wild, "wild", self.memory.ring.time_of(count))
        return wild is not None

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
        rows = ring.upto(count - BASELINE_LAG, length)
        self._absorb(mean_of(ring.values[rows]))
        memory.clean_at, memory.clean_climate = self._clock(count), ring.climate[rows.start]
        if count % NOISE_EVERY_BINS == KEPT and count - memory.clean_from >= HOP:
            self._learn_noise(count, min(count - memory.clean_from, KEPT))

    def _learn_noise(self, count: int, length: int) -> None:
        health, ring = self.memory.health, self.memory.ring
        seen = noise_of(self.responses(count, length))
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
        responses, off_scale = self.screen(self.responses(count, KEPT), count)
        now = mean_of(responses[HOP:])
        change = now - mean_of(responses[:HOP])
        size = float(np.linalg.norm(self.drift.whiten(now)))
        growth = event.growth(size, max(round(self.settings.drift_seconds / NOTE_SECONDS), 1))
        if self._baseline.due(self._clock(count)):
            event.sizes = (*event.sizes[-NOTES:], size)
        if not off_scale.any() and not self.yardstick.either_way(change):
            self._baseline.shift(drift_part(change, now, growth, self.drift), self.settings)
