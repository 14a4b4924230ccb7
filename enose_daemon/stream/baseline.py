"""What the channels would read in clean air. It follows drift, and gives back what was a leak."""

import numpy as np

from enose_daemon.stream.conditioning import scale_of
from enose_daemon.stream.state import State
from enose_daemon.stream.yardstick import SIGNIFICANT, Yardstick, bounded
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.stream import StreamSettings

NOTE_SECONDS = 300.0
NOTES = 48
# The shortest span counts as this share of `drift_seconds`: a level has noise of its own.
LEAST_SPAN = 0.1
# A leak's shape must stand out from its own misfit by this many standard deviations.
LEAK_FIT = 4.0
# How much a channel's share of a response changes as the gas grows.
SHAPE_CHANGE = 0.5
HELD = 1e6
# Standard deviations. Low, since a false suspicion only leaves one direction of drift unfollowed.
SUSPECT = 2.0


class Baseline(State):
    """`level` is in raw units, and its past is kept for a few hours."""

    level: Floats
    past: Floats
    past_clocks: Floats
    next_note: float = -np.inf

    @classmethod
    def at(cls, level: Floats) -> "Baseline":
        return cls(level=level, past=np.empty((0, len(level))), past_clocks=np.empty(0))

    def response(self, values: Floats, settings: StreamSettings) -> Floats:
        return (values - self.level) / scale_of(self.level, settings)

    def shift(self, response: Floats, settings: StreamSettings) -> None:
        self.level = self.level + response * scale_of(self.level, settings)

    def restart(self, level: Floats, channels: Bools) -> None:
        """Move these channels for a reason that is no leak, and their past with them."""
        moved = np.where(channels & np.isfinite(level), level, self.level)
        self.past = np.where(np.isfinite(self.level), self.past + (moved - self.level), moved)
        self.level = moved

    def due(self, clock: float) -> bool:
        return clock >= self.next_note

    def note(self, clock: float) -> None:
        self.past = np.concatenate([self.past[1 - NOTES :], self.level[None]])
        self.past_clocks = np.append(self.past_clocks[1 - NOTES :], clock)
        self.next_note = clock + NOTE_SECONDS

    def skip(self, since: float, until: float) -> None:
        """Keep no note of a span in which gas, or its tail, may have moved the level."""
        kept = self.past_clocks <= since
        self.past, self.past_clocks, self.next_note = self.past[kept], self.past_clocks[kept], until

    def give_back_leak(
        self, clock: float, drift: Yardstick, settings: StreamSettings
    ) -> float | None:
        """If the level has crept along a gas, put it back, and return for how many seconds."""
        if not len(self.past):
            return None
        spans = clock - self.past_clocks
        crept = -self.response(self.past, settings)
        along, leaks = leak_test(crept / np.sqrt(drift_share(spans, settings))[:, None], drift)
        if not leaks.any():
            return None
        # The leak began before it was plain, so go back as far as it still shows well.
        oldest = int((leaks | (along >= 0.8 * along[leaks].max())).argmax())
        change = np.where(drift.usable, bounded(crept[oldest]), 0)
        gas = settings.gases[drift.likeliest_gas(change)]
        size = along[oldest] * np.sqrt(drift_share(spans[oldest], settings))
        gas = gas * size / np.linalg.norm(drift.whiten(gas))
        own = drift_part(change, gas, 2.0, drift, drift_share(spans[oldest], settings))
        self.shift(own - change, settings)
        self.past, self.past_clocks = self.past[:0], self.past_clocks[:0]
        return float(spans[oldest])


def leak_test(changes: Floats, drift: Yardstick) -> tuple[Floats, Bools]:
    """How far each slow change goes along a gas, in standard deviations, and if it is a leak."""
    white = drift.whiten(changes)
    along = (white @ drift.directions).max(axis=1)
    leaks = along >= SIGNIFICANT
    if leaks.any():
        # Drift that calibration did not see is large in every direction, and a leak in one.
        misfit = ((white**2).sum(axis=1) - along**2).clip(0) / max(drift.freedom - 1, 1)
        leaks &= along >= LEAK_FIT * np.sqrt(misfit)
    return along, leaks


def second_leak(creep: Floats, response: Floats, drift: Yardstick) -> Floats | None:
    """The gas that a slow change may be, beside the `response` of those already in the air."""
    white = drift.whiten(np.array([creep, *drift.gases]))
    first = drift.whiten(response)
    shares = white @ first / (first @ first).clip(1e-300)
    rest = white - shares[:, None] * first
    along = rest[1:] @ rest[0] / np.linalg.norm(rest[1:], axis=1).clip(1e-300)
    gas = int(along.argmax())
    return drift.gases[gas] - shares[gas + 1] * bounded(response) if along[gas] > SUSPECT else None


def drift_share(seconds: Floats | float, settings: StreamSettings) -> Floats:
    """The drift's variance over a span, as a share of the learned one.

    Short spans shrink as a random walk does, and long ones grow as a trend does: the larger guess.
    """
    share = np.maximum(np.asarray(seconds) / settings.drift_seconds, LEAST_SPAN)
    return np.maximum(share, share**2)


def drift_part(
    change: Floats, gas: Floats, growth: float, drift: Yardstick, share: float | Floats = 1.0
) -> Floats:
    """The part of a slow change that is drift, while the response `gas` is in the air.

    None of it lies along the gas. The more that has grown of late, as a share of itself, the more
    its shape may have changed too, and only the drift's strongest directions are left.
    """
    inner = np.ix_(drift.usable, drift.usable)
    own, shape = share * drift.covariance[inner], bounded(gas)[drift.usable]
    length = np.linalg.norm(drift.whiten(gas)).clip(1e-300)
    held = HELD * share * np.outer(shape / length, shape / length)
    held += np.diag((SHAPE_CHANGE * growth * shape) ** 2)
    part = np.zeros_like(change)
    part[drift.usable] = own @ np.linalg.solve(own + held, bounded(change)[drift.usable])
    return part
