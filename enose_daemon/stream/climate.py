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
# A change that goes this many standard deviations along a gas may be a ramp's start or its end.
RAMP_SIGMAS = 2.5
# Real slopes bend, so a correction is off by this share, mostly in the same way on all channels.
CURVATURE = 0.25
# Channels differ in this share of such an error, and agree in this share of an unknown slope.
UNSHARED = 0.3


class ClimateSlopes(State):
    """A Kalman filter for each channel, which regresses its changes on the climate's.

    Time is a third regressor, so that a leak that grows while the room warms is not put down to the
    warmth. Its slope is the ramp.
    """

    slopes: Floats  # two rows, as in the stream's settings
    ramp: Floats  # each channel's change in an hour of unchanging climate
    covariance: Floats  # channels x 3 x 3
    mark: Level | None = None  # the start of the change that will be learned from next

    @classmethod
    def from_prior(cls, settings: StreamSettings) -> Self:
        typical = np.sqrt((settings.gases**2).mean(axis=0))
        spread = np.maximum(np.outer(typical, PRIOR_SHARES), PRIOR_NOISES * settings.noise[:, None])
        variances = np.pad(spread, ((0, 0), (0, 1)))[:, None] ** 2
        return cls(slopes=settings.climate, ramp=0 * typical, covariance=variances * np.eye(3))

    def error(self, changes: Floats, swing: Floats, signs: Floats) -> Floats:
        """The covariance of the correction's error, for each row of changes of the climate.

        Water is one more vapour, so the unknown slopes tend to share the `signs` that gases give.
        """
        both = np.concatenate([changes, swing[None]])
        unknown = np.einsum("ni,cij,nj->nc", both, self.covariance[:, :2, :2], both)
        corrections = both @ self.slopes
        # Films and the climate's sensors lag differently, so all of the swing may be early or late.
        lag = mostly_shared(corrections[-1:])
        variances = unknown[:-1] + unknown[-1]
        own, shared = variances[:, None] * np.eye(len(signs)), UNSHARED * signs * variances**0.5
        return own + mostly_shared(shared) + mostly_shared(CURVATURE * corrections[:-1]) + lag

    def learn(self, causes: Floats, change: Floats, drift_variance: Floats, gases: Floats) -> None:
        """Take in how the channels changed with `causes`: kelvins, per cent of humidity and hours.

        NaN is a masked channel.
        """
        known = np.isfinite(change)
        predicted = causes[:2] @ self.slopes
        innovation = np.where(known, change - predicted - causes[2] * self.ramp, 0)
        variance = drift_variance + (CURVATURE * predicted) ** 2
        covariance = self.covariance.copy()
        sigma = np.sqrt(covariance @ causes @ causes + variance)
        white = gases / sigma
        along = white @ (innovation / sigma) / np.linalg.norm(white, axis=1).clip(1e-300)
        if np.abs(along).max() > RAMP_SIGMAS:
            covariance[:, 2, 2] += (2 * innovation / causes[2]) ** 2
        # A large change counts for little, so a gas that comes with the weather spoils no slope.
        pooled = drift_variance * np.mean(innovation**2 / drift_variance)
        variance += CURVATURE**2 * (innovation**2 + pooled) / 2
        cross = covariance @ causes
        gain = cross * (known / (cross @ causes + variance))[:, None]
        estimates = np.vstack([self.slopes, self.ramp]) + gain.T * innovation
        self.slopes, self.ramp = estimates[:2], estimates[2]
        # Slopes age and ramps end, so the filter never becomes certain of either.
        ageing = (estimates.T[:, None] * [0.01, 0.01, 0.2]) ** 2 * np.eye(3)
        self.covariance = covariance - gain[:, :, None] * cross[:, None] + ageing


def mostly_shared(errors: Floats) -> Floats:
    """For each row, the covariance of an error of about that size and shape."""
    shared = errors[..., :, None] * errors[..., None, :]
    return shared * (1 + UNSHARED**2 * np.eye(errors.shape[-1]))
