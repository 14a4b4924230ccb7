"""Each channel's response to temperature and humidity, learned as the weather changes."""

from typing import Self

import numpy as np

from enose_daemon.stream.level import Level
from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats
from enose_daemon.types.stream import StreamSettings

# The prior's standard deviation for one kelvin and one per cent of humidity, as a share of the
# typical gas at the top of its range. Data sheets of films and oxides give about half of this.
PRIOR_SHARES = np.array([0.02, 0.01])
# An array that barely sees its gases still sees the weather, by this many times its noise.
PRIOR_NOISES = 3.0
# A smaller change of the climate is mostly its own sensor's noise, and would flatten the slopes.
LEAST_CHANGE = np.array([0.25, 1.0])
# Real slopes bend, so a correction is off by this share, mostly in the same way on all channels.
CURVATURE = 0.25
# The share of such an error in which the channels differ from each other.
UNSHARED = 0.3


class ClimateSlopes(State):
    """A Kalman filter for each channel, which regresses its changes on the climate's."""

    slopes: Floats  # two rows, as in the stream's settings
    covariance: Floats  # channels x 2 x 2
    mark: Level | None = None  # the start of the change that will be learned from next

    @classmethod
    def from_prior(cls, settings: StreamSettings) -> Self:
        typical = np.sqrt((settings.gases**2).mean(axis=0))
        spread = np.maximum(np.outer(typical, PRIOR_SHARES), PRIOR_NOISES * settings.noise[:, None])
        return cls(slopes=settings.climate, covariance=spread[:, None] ** 2 * np.eye(2))

    def error(self, changes: Floats, swing: Floats) -> Floats:
        """The covariance of the correction's error, for each row of changes of the climate."""
        both = np.concatenate([changes, swing[None]])
        unknown = np.einsum("ni,cij,nj->nc", both, self.covariance, both)
        corrections = both @ self.slopes
        # Films and the climate's sensors lag differently, so all of the swing may be early or late.
        lag = mostly_shared(corrections[-1:])
        own = (unknown[:-1] + unknown[-1])[:, None] * np.eye(self.slopes.shape[1])
        return own + mostly_shared(CURVATURE * corrections[:-1]) + lag

    def learn(self, climate_change: Floats, change: Floats, drift_variance: Floats) -> None:
        """Take in how the channels changed while the climate did. NaN is a masked channel."""
        known = np.isfinite(change)
        change = np.where(known, change, 0)
        predicted = climate_change @ self.slopes
        # A large change counts for little, so a gas that comes with the weather spoils no slope.
        sizes = np.maximum(change**2, predicted**2)
        pooled = drift_variance * np.mean(sizes / drift_variance)
        variance = drift_variance + CURVATURE**2 * (sizes + pooled) / 2
        cross = self.covariance @ climate_change
        gain = cross * (known / (cross @ climate_change + variance))[:, None]
        self.slopes = self.slopes + gain.T * (change - predicted)
        # The slopes age, so the filter never becomes certain of them.
        ageing = (0.01 * self.slopes.T[:, None]) ** 2 * np.eye(2)
        self.covariance = self.covariance - gain[:, :, None] * cross[:, None] + ageing


def mostly_shared(errors: Floats) -> Floats:
    """For each row, the covariance of an error of about that size and shape."""
    shared = errors[..., :, None] * errors[..., None, :]
    return shared * (1 + UNSHARED**2 * np.eye(errors.shape[-1]))
