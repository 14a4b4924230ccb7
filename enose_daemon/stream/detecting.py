"""Watching an array that returns to its baseline: settle, detect, follow the event."""

import numpy as np

from enose_daemon.stream.baseline import drift_share, leak_test
from enose_daemon.stream.climate import allowing_for_climate, climate_error
from enose_daemon.stream.event import LINGER_TIME_CONSTANTS, Event
from enose_daemon.stream.ring import HOP, WINDOW, WINDOW_MEANS, mean_of
from enose_daemon.stream.settling import SETTLING_BINS, has_settled
from enose_daemon.stream.upkeep import Upkeep
from enose_daemon.stream.view import View
from enose_daemon.stream.watch import BLIND, WARM_UP
from enose_daemon.stream.yardstick import SIGNIFICANT, bounded
from enose_daemon.types.data import Floats
from enose_daemon.types.result import CLEAN_AIR, invalid

NO_SIGNAL = "too many channels give no signal"
WILD_SIGMAS = 30.0
# In an event the baseline still follows most drift, so its error stops growing.
LARGEST_DRIFT_SHARE = 4.0
# Over a longer time unseen, drift can hide a gas or pass for one.
UNVERIFIED_AFTER_SECONDS = 4 * 3600.0


class DetectingWatch(Upkeep):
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
        span = self.keep_up()
        if span is not None and self.memory.event is None:
            self.memory.clean_at -= span
            self._open_event(self.memory.ring.count, sudden=False)

    def end_event(self, time: float) -> None:
        if self.memory.event is not None:
            self.outputs.append(self.memory.event.ended(time))
            self.memory.event = None
        self.memory.clean_from = self.memory.ring.count

    def _settle(self, done: int, reason: str) -> int:
        memory, ring = self.memory, self.memory.ring
        if memory.waiting_since is None:
            memory.waiting_since = self._clock(done + 1)
        check = max(done + WINDOW - done % WINDOW, SETTLING_BINS)
        count = min(check, ring.count)
        self.say(ring.times[ring.upto(count, count - done)], invalid(reason))
        if count < check:
            return count
        if memory.baseline is None:
            # A first baseline that lacks most channels could never be made whole.
            if self.yardstick.blind(self.with_signal(count, SETTLING_BINS)):
                memory.waiting, memory.waiting_since = NO_SIGNAL, None
                return count
            memory.waiting = WARM_UP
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

    def _resume(self, count: int, level: Floats) -> None:
        """Decide whether what changed while the stream could not see was drift or gas."""
        unseen = self._clock(count) - self.memory.clean_at
        self.memory.verified &= unseen < UNVERIFIED_AFTER_SECONDS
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
            self._mark_clean(count, 2 * WINDOW)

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
        times, blind = ring.times[-new:][:quiet], self.blind_at(ring.count, new)[:quiet]
        if blind.any():
            for row, unseen in enumerate(blind):
                self.say(times[row : row + 1], BLIND if unseen else CLEAN_AIR)
        else:
            self.say(times, CLEAN_AIR)
        if first == new:
            return ring.count
        count = done + first + 1
        if real:
            self._open_event(count, sudden=True)
        elif strays is not None:
            self.screen(responses[: first + WINDOW], count)
            self._mask_wild(means[first], count)
        return count

    def _correction(self, count: int) -> Floats:
        """What the climate has taken off the response since the baseline was in clean air."""
        ring = self.memory.ring
        change = ring.climate[count - ring.count - 1] - self.memory.clean_climate
        return np.nan_to_num(change) @ self.settings.climate

    def _beyond_climate(self, response: Floats, count: int) -> bool:
        yardstick = allowing_for_climate(self._correction(count), self.yardstick)
        return bool(yardstick.surprise(response) > 1)

    def _open_event(self, count: int, sudden: bool) -> None:
        memory, now = self.memory, self.memory.ring.time_of(count)
        memory.events += 1
        event = Event(
            number=memory.events, start=now, detected_at=now, onset=now if sudden else None
        )
        pattern = event.read(self._view(count), self.settings)
        if event.onset is not None:
            event.start = max(event.onset, self._clean_since(count))
        memory.event, memory.next_reading = event, count + 1
        self.outputs.append(event.started())
        self.ask(now, pattern)

    def _clean_since(self, count: int) -> float:
        """When the last event or wait ended, if the ring still has that."""
        ended = min(self.memory.clean_from + 2 * WINDOW, count)
        return self.memory.ring.time_of(ended) if count - ended < HOP else -np.inf

    def _follow(self, done: int, event: Event) -> int:
        memory, count = self.memory, self.memory.next_reading
        if count > memory.ring.count:
            event.bins += memory.ring.count - done
            return memory.ring.count
        event.bins += count - done
        memory.next_reading = count + event.bins_to_next_reading()
        view, now = self._view(count), memory.ring.time_of(count)
        if not view.since_gap():
            return count
        whole = not np.isnan(view.responses[-2 * WINDOW :, memory.health.usable]).any()
        if whole and self._mask_wild(view.change(WINDOW), count):
            view = self._view(count)
        blind = view.yardstick.blind(~np.isnan(view.responses[-1])) or self.blind_at(count, 1)[0]
        if blind and not view.off_scale:
            self.say(view.times[-1:], BLIND)
            return count
        share = float(drift_share(self._clock(count) - memory.clean_at, self.settings))
        values = memory.ring.values[memory.ring.upto(count, 2 * WINDOW)]
        # These values become the baseline, so none may be one that the view has screened out.
        screened = np.isnan(view.responses[-2 * WINDOW :]) & ~np.isnan(values)
        if screened[:, memory.health.usable].any() or not event.is_over(view, self.drift, share):
            self.ask(now, event.read(view, self.settings))
            return count
        self.end_event(now)
        tail = LINGER_TIME_CONSTANTS * self.settings.time_constants.mean()
        self._baseline.skip(memory.clean_at, self._clock(count) + tail)
        self._absorb(mean_of(values))
        self._mark_clean(count, 2 * WINDOW)
        memory.clean_from = count - 2 * WINDOW
        self.say(view.times[-1:], CLEAN_AIR)
        return count

    def _view(self, count: int) -> View:
        memory, settings = self.memory, self.settings
        responses, past = self.screen(self.responses(count, HOP), count)
        share = min(
            (self._clock(count) - memory.clean_at) / settings.drift_seconds, LARGEST_DRIFT_SHARE
        )
        variance = settings.wander.diagonal() + share * settings.drift.diagonal()
        error = np.sqrt(variance + climate_error(self._correction(count), self.yardstick) ** 2)
        times = memory.ring.times[memory.ring.upto(count, HOP)]
        return View(times, responses, memory.health.noise, error, self.yardstick, past.off_scale)

    def _mask_wild(self, change: Floats, count: int) -> bool:
        wild = self.yardstick.strays(change, WILD_SIGMAS)
        if wild is not None:
            self.outputs += self.memory.health.set(wild, "wild", self.memory.ring.time_of(count))
        return wild is not None
