"""Which channels can be trusted, and how noisy each is."""

from typing import NamedTuple, Self

import numpy as np

from enose_daemon.stream.noise import NoiseModel
from enose_daemon.stream.outputs import ChannelChange
from enose_daemon.stream.ring import WINDOW_MEANS
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.reasons import ChannelFault
from enose_daemon.types.stream import StreamSettings

# Times a channel's largest calibrated response. No gas takes one channel there alone.
OPEN_FACTOR = 100.0
# A converter with less noise than one step repeats itself more often than this allows.
MOVING_SHARE = 0.85
# From this share of its full scale in the typical channel, the array is plainly in gas.
IN_GAS = 0.05
# A channel that alone jumps by this many standard deviations, or whose noise grows this many
# times more than the others', has a loose wire.
JUMP_SIGMAS, WILD_FACTOR = 30.0, 20.0
# A short stretch shows the noise to about a quarter, so most of the old figure is kept.
NOISE_MEMORY = 0.7

Changes = list[ChannelChange]


class Saturation(NamedTuple):
    open: Bools
    stuck: Bools
    clipped: Bools  # by gas, so no fault
    off_scale: bool  # so many are clipped, or the gas is so strong, that no amount can be trusted


class ChannelHealth(State):
    faults: list[ChannelFault | None]
    usable: Bools
    noise: Floats
    noise_exceeds_lsb: Bools
    array_noise_exceeds_lsb: bool = False

    @classmethod
    def from_calibration(cls, settings: StreamSettings) -> Self:
        count = len(settings.noise)
        return cls(
            faults=[None] * count,
            usable=np.ones(count, np.bool_),
            noise=settings.noise,
            noise_exceeds_lsb=settings.noise_exceeds_lsb,
            array_noise_exceeds_lsb=settings.array_noise_exceeds_lsb,
        )

    def set(self, channels: Bools, fault: ChannelFault | None, time: float) -> Changes:
        """Mask these channels for `fault`, or take them back if that is None."""
        changed = np.flatnonzero(channels & (self.usable == (fault is not None))).tolist()
        for channel in changed:
            self.faults[channel] = fault
        if changed:
            self.usable = np.array([fault is None for fault in self.faults])
        return [ChannelChange(time, channel, fault) for channel in changed]

    def having(self, fault: ChannelFault) -> Bools:
        return np.array([own is fault for own in self.faults])

    def mask_noisy(self, seen: Floats, time: float) -> Changes:
        """Mask the channels whose noise has grown far more than the others'."""
        growth = np.nan_to_num(seen / self.noise)
        return self.set(growth > WILD_FACTOR * max(np.median(growth), 1), ChannelFault.WILD, time)

    def learn_noise(self, seen: Floats, moved: Bools, settings: StreamSettings) -> None:
        """Follow the noise through clean air. Only a large rise is believed at once."""
        seen = np.maximum(seen, settings.least_noise)
        blended = np.sqrt(NOISE_MEMORY * self.noise**2 + (1 - NOISE_MEMORY) * seen**2)
        blended = np.where(seen > 2 * self.noise, seen, blended)
        self.noise = np.where(self.usable & np.isfinite(blended), blended, self.noise)
        restless = self.usable & (moved.mean(axis=0) > MOVING_SHARE)
        self.noise_exceeds_lsb = self.noise_exceeds_lsb | restless
        self.array_noise_exceeds_lsb |= some_channel_always_moves(moved)

    def saturation(
        self, newest: Floats, moved: Bools, noise: NoiseModel, full_scale: Floats
    ) -> Saturation:
        """Sort out the channels that are at a rail, or beyond any reading."""
        size = np.abs(newest)
        far = self.usable & (size > OPEN_FACTOR * full_scale)
        still = self.usable & self.noise_exceeds_lsb & ~moved.any(axis=0)
        railed = still & (size > WILD_FACTOR * self.noise)
        past = far | railed
        if not past.any():
            return Saturation(past, past, past, off_scale=False)
        typical = np.nanmedian((size / full_scale)[self.usable])
        off_scale = bool(typical > 1) or not noise.could_spare(past)
        # While the others show gas, only a value that no converter's rail gives is a fault.
        clipped = past & (off_scale | ((typical > IN_GAS) & ~(far & np.isfinite(size))))
        return Saturation(far & ~clipped, railed & ~clipped, clipped, off_scale)

    def blind(self, values: Floats, moved: Bools, noise: NoiseModel) -> Bools:
        """For each row of values, whether failed reads and frozen channels could hide a gas.

        `moved` begins a window earlier than `values`.
        """
        if (moved | ~self.usable).all():
            return np.full(len(values), noise.is_blind)
        moving = WINDOW_MEANS[: len(values), : len(moved)] @ moved > 0
        seeing = self.usable & (moving | ~self.noise_exceeds_lsb) & ~np.isnan(values)
        return noise.blind(seeing)

    def with_signal(self, good: Bools, moved: Bools) -> Bools:
        """The channels, masked or not, that a baseline could be taken from in these bins."""
        return (good & (moved | ~self.noise_exceeds_lsb)).mean(axis=0) > 0.5

    def mask_idle(self, values: Floats, moved: Bools, spared: Bools, time: float) -> Changes:
        """Mask the channels that gave no value, or no new one, all through a hop."""
        idle = self.usable & ~spared & ~moved.any(axis=0)
        if not idle.any():
            return []
        dead = self.set(idle & np.isnan(values).all(axis=0), ChannelFault.DEAD, time)
        stuck = idle & (self.noise_exceeds_lsb | self._frozen(moved))
        return dead + self.set(stuck, ChannelFault.STUCK, time)

    def recovered(self, responses: Floats, moved: Bools) -> Bools:
        """The masked channels that gave ordinary values all through this stretch."""
        jitter = np.sqrt((np.diff(responses, axis=0) ** 2).mean(axis=0) / 2) / self.noise
        # In gas every channel moves more, so the others set the standard.
        usual = max(np.median(jitter[self.usable]), 1) if self.usable.any() else 1
        moving = moved[-1] & (moved.mean(axis=0) > 0.5)
        alive = (moving | ~self.noise_exceeds_lsb) & (not self._frozen(moved))
        return ~self.usable & alive & (jitter < 3 * np.nan_to_num(usual, nan=1))

    def _frozen(self, moved: Bools) -> bool:
        return self.array_noise_exceeds_lsb and not moved.any()


def some_channel_always_moves(moved: Bools) -> bool:
    """Each channel of a coarse converter may rest for a while, though all at once never do."""
    return bool(moved.any(axis=1).mean() > MOVING_SHARE)


def full_scale_of(settings: StreamSettings) -> Floats:
    """The largest response that each channel gave in calibration, or ten times its noise."""
    return np.maximum(np.abs(settings.gases).max(axis=0), 10 * settings.noise)
