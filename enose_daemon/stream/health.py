"""Which channels can be trusted, and how noisy each is."""

from typing import NamedTuple

import numpy as np

from enose_daemon.stream.outputs import ChannelChange
from enose_daemon.stream.state import State
from enose_daemon.stream.yardstick import Yardstick
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.stream import StreamSettings

# Times a channel's largest calibrated response. No gas takes one channel there alone.
OPEN_FACTOR = 100.0
# A converter with less noise than one step repeats itself more often than this allows.
LIVELY_SHARE = 0.85
IN_GAS = 0.05  # of the largest calibrated response, in the typical channel
RAIL_SIGMAS = 20.0
NOISE_MEMORY = 0.7
WILD_FACTOR = 20.0
CALM_SIGMAS = 3.0
# The median absolute difference of two normal values, in standard deviations.
MEDIAN_STEP = 0.954


Changes = list[ChannelChange]


class Past(NamedTuple):
    open: Bools
    stuck: Bools
    clipped: Bools  # by gas, so no fault
    off_scale: bool  # so many are clipped, or the gas is so strong, that no amount can be trusted


class Health(State):
    faults: list[str | None]
    usable: Bools
    noise: Floats
    lively: Bools
    lively_together: bool = False

    @classmethod
    def fresh(cls, settings: StreamSettings) -> "Health":
        count = len(settings.noise)
        usable = np.ones(count, np.bool_)
        return cls(
            faults=[None] * count,
            usable=usable,
            noise=settings.noise,
            lively=settings.lively,
            lively_together=settings.lively_together,
        )

    def set(self, channels: Bools, fault: str | None, time: float) -> Changes:
        """Mask these channels for `fault`, or take them back if that is None."""
        changed = np.flatnonzero(channels & (self.usable == (fault is not None))).tolist()
        for channel in changed:
            self.faults[channel] = fault
        if changed:
            self.usable = np.array([fault is None for fault in self.faults])
        return [ChannelChange(time, channel, fault) for channel in changed]

    def having(self, fault: str) -> Bools:
        return np.array([own == fault for own in self.faults])

    def mask_noisy(self, seen: Floats, time: float) -> Changes:
        """Mask the channels whose noise has grown far more than the others'."""
        growth = np.nan_to_num(seen / self.noise)
        return self.set(growth > WILD_FACTOR * max(np.median(growth), 1), "wild", time)

    def learn_noise(self, seen: Floats, moved: Bools, settings: StreamSettings) -> None:
        """Follow the noise through a stretch of clean air."""
        seen = np.maximum(seen, settings.least_noise)
        blended = np.sqrt(NOISE_MEMORY * self.noise**2 + (1 - NOISE_MEMORY) * seen**2)
        # A short stretch gives a rough figure, so only a large rise is believed at once.
        blended = np.where(seen > 2 * self.noise, seen, blended)
        self.noise = np.where(self.usable & np.isfinite(blended), blended, self.noise)
        self.lively = self.lively | (self.usable & (moved.mean(axis=0) > LIVELY_SHARE))
        self.lively_together |= are_lively_together(moved)

    def past_scale(self, newest: Floats, moved: Bools, yardstick: Yardstick, reach: Floats) -> Past:
        """Sort out the channels that are at a rail, or beyond any reading."""
        size = np.abs(newest)
        far = self.usable & (size > OPEN_FACTOR * reach)
        railed = self.usable & self.lively & ~moved.any(axis=0) & (size > RAIL_SIGMAS * self.noise)
        past = far | railed
        if not past.any():
            return Past(past, past, past, off_scale=False)
        typical = np.nanmedian((size / reach)[self.usable])
        off_scale = bool(typical > 1) or not yardstick.could_spare(past)
        # While the others show gas, only a value that no converter's rail gives is a fault.
        clipped = past & (off_scale | ((typical > IN_GAS) & ~(far & np.isfinite(size))))
        return Past(far & ~clipped, railed & ~clipped, clipped, off_scale)

    def review(self, responses: Floats, moved: Bools, spared: Bools, time: float) -> Changes:
        """Mask the channels that gave no value, or no new one, all through a hop."""
        idle = self.usable & ~spared & ~moved.any(axis=0)
        if not idle.any():
            return []
        dead = self.set(idle & np.isnan(responses).all(axis=0), "dead", time)
        return dead + self.set(idle & (self.lively | self._frozen(moved)), "stuck", time)

    def calm(self, responses: Floats, moved: Bools) -> Bools:
        """The channels that gave ordinary values all through this stretch."""
        jitter = np.sqrt((np.diff(responses, axis=0) ** 2).mean(axis=0) / 2) / self.noise
        # In gas every channel is livelier, so the others set the standard.
        usual = max(np.median(jitter[self.usable]), 1) if self.usable.any() else 1
        alive = (~self.lively | (moved.mean(axis=0) > 0.5)) & (not self._frozen(moved))
        return alive & (jitter < CALM_SIGMAS * np.nan_to_num(usual, nan=1))

    def _frozen(self, moved: Bools) -> bool:
        return self.lively_together and not moved.any()


def are_lively_together(moved: Bools) -> bool:
    """Each channel of a coarse converter may rest for a while, though all at once never do."""
    return bool(moved.any(axis=1).mean() > LIVELY_SHARE)


def noise_of(values: Floats) -> Floats:
    """Each column's white noise, whatever steps and spikes it has."""
    steps = np.sort(np.abs(np.diff(values, axis=0)), axis=0)
    middle = np.isfinite(steps).sum(axis=0) // 2
    return np.take_along_axis(steps, middle[None], axis=0)[0] / MEDIAN_STEP


def noise_on_the_move(values: Floats) -> Floats:
    """The same from second differences, in which a steady slope does not count."""
    return noise_of(np.diff(values, axis=0)) / np.sqrt(3)


def reach_of(settings: StreamSettings) -> Floats:
    """The largest response that each channel gave in calibration, or its noise."""
    return np.maximum(np.abs(settings.gases).max(axis=0), 10 * settings.noise)
