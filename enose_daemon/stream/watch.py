"""What both ways of watching the air share: the ring, the channels' health, and what is said."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.conditioning import scale_of
from enose_daemon.stream.health import OPEN_FACTOR, Health, Past, reach_of
from enose_daemon.stream.outputs import Output, Reading
from enose_daemon.stream.ring import HOP, WINDOW, WINDOW_MEANS, Bins, Ring
from enose_daemon.stream.state import State
from enose_daemon.stream.yardstick import Yardstick
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.stream import StreamSettings

WARM_UP = "warm-up"
BLIND = invalid("too many channels are masked")
# The share of a bin's variance that is left in a window against the baseline, and in the drift.
NOISE_SHARES = (1 / WINDOW + 4 / HOP, 8 / HOP)
# With no recording to learn from, a noisy channel is taken to wander and drift in proportion.
NOISE_SHARES_UNMEASURED = (0.6, 9.0)


class Memory(State):
    ring: Ring
    health: Health
    baseline: Baseline | None = None
    verified: bool = False
    events: int = 0
    waiting: str | None = WARM_UP  # why there is no reading until the sensors settle
    waiting_since: float | None = None
    clock_offset: float = 0.0  # added to the device's time, gives one that never goes back
    clean_at: float = 0.0  # that clock when the baseline was last in clean air
    said: Result | None = None
    said_at: float = 0.0


MemoryT = TypeVar("MemoryT", bound=Memory)


class Watch(ABC, Generic[MemoryT]):
    """Turns the bins of the watched air into outputs, which gather in `outputs`."""

    def __init__(self, settings: StreamSettings, memory: MemoryT, quiet_interval: float) -> None:
        self.settings, self.memory, self.quiet_interval = settings, memory, quiet_interval
        self.reach = reach_of(settings)
        self.outputs: list[Output] = []
        self._made_for: tuple[Floats, Bools] | None = None

    @property
    @abstractmethod
    def event_number(self) -> int | None:
        """That of the open event."""

    @abstractmethod
    def advance(self, done: int) -> int:
        """Work on the ring's bins after number `done`, and return how far it got."""

    @abstractmethod
    def end_hop(self) -> None:
        """Update the feedback."""

    @abstractmethod
    def end_event(self, time: float) -> None:
        """Close the open event, if there is one."""

    def take(self, bins: Bins) -> None:
        ring, first = self.memory.ring, 0
        while first < len(bins.times):
            done = ring.count
            stop = first + HOP - done % HOP
            ring.extend(bins.rows(first, stop))
            while done < ring.count:
                done = self.advance(done)
            if done % HOP == 0 and self.memory.waiting is None:
                self.end_hop()
            first = stop

    def interrupt(self, reason: str | None) -> None:
        """The next bins do not follow on from the last."""
        memory = self.memory
        memory.ring = Ring.empty(len(self.reach))
        memory.waiting, memory.waiting_since = reason, None

    def say(self, times: Floats, result: Result) -> None:
        """Report a result that holds at these times: when it is news, and at intervals."""
        if not len(times):
            return
        memory, due = self.memory, []
        news = result is not memory.said and result != memory.said
        if self.quiet_interval < np.inf:
            ticks = np.concatenate([[memory.said_at], times]) // self.quiet_interval
            changed = ticks[1:] != ticks[:-1]
            changed[0] |= news
            due = times[changed].tolist()
        elif news:
            due = [float(times[0])]
        if due:
            self.outputs += [Reading(time, result, self.event_number) for time in due]
            memory.said, memory.said_at = result, due[-1]

    def ask(self, time: float, pattern: Pattern) -> None:
        self.outputs.append(Reading(time, pattern, self.event_number))
        self.memory.said = None

    def responses(self, count: int, length: int) -> Floats:
        """Those of the `length` bins that end with number `count`."""
        assert self.memory.baseline is not None
        values = self.memory.ring.values[self.memory.ring.upto(count, length)]
        return self.memory.baseline.response(values, self.settings)

    def screen(self, responses: Floats, count: int) -> tuple[Floats, Past]:
        """Mask what has left the scale alone, and put NaN for all that is no measurement."""
        health, ring = self.memory.health, self.memory.ring
        moved = ring.moved[ring.upto(count, WINDOW)]
        past = health.past_scale(responses[-1], moved, self.yardstick, self.reach)
        self.outputs += health.set(past.open, "open", ring.time_of(count))
        self.outputs += health.set(past.stuck, "stuck", ring.time_of(count))
        good = (np.abs(responses) <= OPEN_FACTOR * self.reach) & (health.usable & ~past.clipped)
        return np.where(good, responses, np.nan), past

    def blind_at(self, count: int, length: int) -> Bools:
        """For each of these bins, whether failed reads and frozen channels could hide a gas."""
        ring, health = self.memory.ring, self.memory.health
        moved = ring.moved[ring.upto(count, length + WINDOW - 1)]
        if (moved | ~health.usable).all():
            return np.full(length, self.yardstick.is_blind)
        alive = (WINDOW_MEANS[:length, : len(moved)] @ moved > 0) | ~health.lively
        read = ~np.isnan(self.responses(count, length))
        return self.yardstick.blind(health.usable & alive & read)

    def with_signal(self, count: int, length: int) -> Bools:
        """The channels, masked or not, that a baseline could be taken from in these bins."""
        ring = self.memory.ring
        values, moved = ring.values[ring.upto(count, length)], ring.moved[ring.upto(count, length)]
        good = np.isfinite(values) & (scale_of(values, self.settings) > 0)
        return (good & (moved | ~self.memory.health.lively)).mean(axis=0) > 0.5

    def review_channels(self) -> Bools:
        """Mask what failed in the last hop, and return the masked channels that seem well again."""
        health, ring = self.memory.health, self.memory.ring
        moved = ring.moved[-HOP:]
        if health.usable.all() and moved.any(axis=0).all():
            return ~health.usable
        responses = self.responses(ring.count, HOP)
        spared = self.screen(responses, ring.count)[1].clipped
        self.outputs += health.review(ring.values[-HOP:], moved, spared, ring.time_of(ring.count))
        hopeful = ~health.usable & (moved[-1] | ~health.lively) & np.isfinite(ring.values[-1])
        if not hopeful.any():
            return hopeful
        # Against its own mean, as a channel that failed at the start has no baseline.
        own = Baseline.at(ring.values[-HOP:].mean(axis=0))
        calm = health.calm(own.response(ring.values[-HOP:], self.settings), moved)
        return hopeful & calm & ~(np.abs(responses[-1]) > OPEN_FACTOR * self.reach)

    @property
    def yardstick(self) -> Yardstick:
        """For the mean of a window against the baseline."""
        self._refresh()
        return self._yardstick

    @property
    def drift(self) -> Yardstick:
        """For the baseline's change over `drift_seconds`."""
        self._refresh()
        return self._drift

    def _refresh(self) -> None:
        noise, usable = self.memory.health.noise, self.memory.health.usable
        if self._made_for and self._made_for[0] is noise and self._made_for[1] is usable:
            return
        self._made_for, settings = (noise, usable), self.settings
        white = np.diag(noise**2)
        near, far = NOISE_SHARES if settings.measured else NOISE_SHARES_UNMEASURED
        self._yardstick = Yardstick(near * white + settings.wander, usable, settings.gases)
        self._drift = Yardstick(far * white + settings.drift, usable, settings.gases)
