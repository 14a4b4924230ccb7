"""Watching sensors that the gas outpaces, and that never quite recover: every bin is a pattern."""

import numpy as np

from enose_daemon.stream.health import noise_of
from enose_daemon.stream.outputs import EventEnd, EventStart
from enose_daemon.stream.ring import HOP, KEPT
from enose_daemon.stream.settling import PATIENCE_SECONDS
from enose_daemon.stream.state import State
from enose_daemon.stream.watch import BLIND, Memory, Watch
from enose_daemon.types.data import Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import invalid

GAS_FROM, GAS_UNTIL = 1.0, -1.0  # log-odds
AGREEING_BINS = 8
# A change over the history of less than this share of the calibrated responses counts as rest.
RESTING_SHARE = 0.05
CHANGE_PRICE, FALL_PRICE = 0.5, 10.0


class Episode(State):
    number: int
    start: float
    detected_at: float
    best: Pattern
    merit: float


class TrackingMemory(Memory):
    event: Episode | None = None
    dissent: int = 0  # bins in a row that speak for starting or ending an event
    dissent_since: float = 0.0


class TrackingWatch(Watch[TrackingMemory]):
    @property
    def event_number(self) -> int | None:
        return self.memory.event.number if self.memory.event else None

    def advance(self, done: int) -> int:
        memory, count = self.memory, done + 1
        assert self.settings.tracking is not None
        times = memory.ring.times[memory.ring.upto(count, KEPT)]
        responses, past = self.screen(self.responses(count, KEPT), count)
        means = window_means(times, responses, self.settings.tracking.edges, times[-1:])[0]
        if memory.waiting is not None and not self._settled(times, means):
            self.say(times[-1:], invalid(memory.waiting))
        elif not past.off_scale and self.yardstick.blind(~np.isnan(means[-1])):
            self.say(times[-1:], BLIND)
        else:
            pattern = Pattern(response=means[-1], history=means[:-1], off_scale=past.off_scale)
            self._follow_event(float(times[-1]), means, pattern)
            self.ask(float(times[-1]), pattern)
        return count

    def end_hop(self) -> None:
        health, ring = self.memory.health, self.memory.ring
        now = ring.time_of(ring.count)
        self.outputs += health.set(self.review_channels(), None, now)
        # Second differences, since the channels are always on the move.
        seen = noise_of(np.diff(self.responses(ring.count, HOP), axis=0))
        self.outputs += health.mask_noisy(seen, now)

    def end_event(self, time: float) -> None:
        if (event := self.memory.event) is not None:
            end = EventEnd(event.number, event.start, event.detected_at, time, event.best)
            self.outputs.append(end)
        self.memory.event, self.memory.dissent = None, 0

    def _settled(self, times: Floats, means: Floats) -> bool:
        memory = self.memory
        assert self.settings.tracking is not None
        if memory.waiting_since is None:
            memory.waiting_since = float(times[-1])
        waited = times[-1] - memory.waiting_since
        resting = (
            np.median(np.nan_to_num(np.abs(means[-1] - means[0]) / self.reach)) < RESTING_SHARE
        )
        if waited >= self.settings.tracking.edges[0] and (resting or waited > PATIENCE_SECONDS):
            memory.waiting = None
        return memory.waiting is None

    def _follow_event(self, now: float, means: Floats, pattern: Pattern) -> None:
        memory, event = self.memory, self.memory.event
        assert self.settings.tracking is not None
        scaled = np.nan_to_num(means / self.reach)
        presence = presence_features(scaled) @ self.settings.tracking.presence
        gas = pattern.off_scale or presence > (GAS_UNTIL if event else GAS_FROM)
        if gas == (event is not None):
            memory.dissent = 0
        else:
            memory.dissent_since = memory.dissent_since if memory.dissent else now
            memory.dissent += 1
        merit = _merit(scaled)
        if event is not None and (pattern.off_scale, merit) > (event.best.off_scale, event.merit):
            event.best, event.merit = pattern, merit
        if memory.dissent < AGREEING_BINS:
            return
        if event is not None:
            self.end_event(now)
            return
        memory.events, memory.dissent, start = memory.events + 1, 0, memory.dissent_since
        memory.event = Episode(
            number=memory.events, start=start, detected_at=now, best=pattern, merit=merit
        )
        self.outputs.append(EventStart(memory.events, start, now))


def _merit(scaled: Floats) -> float:
    """Strong and steady. After a brief gas the tail is as steady, but it reads as clean air."""
    sizes = np.linalg.norm(scaled, axis=1)
    change, fall = np.linalg.norm(scaled[-1] - scaled[0]), sizes.max() - sizes[-1]
    return float(sizes[-1] - CHANGE_PRICE * change - FALL_PRICE * fall)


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
    """What tells gas from a recovering sensor: each window's typical response, and its root."""
    typical = np.median(np.abs(scaled), axis=-1)
    return np.concatenate([typical, np.sqrt(typical), np.ones_like(typical[..., :1])], axis=-1)
