"""Measured responses, split into what the mixture explains and the noise around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError

LEAST_SPARE_ROWS = 6  # degrees of freedom left for the noise
MOST_CROSSED = 4  # with more analytes, their interactions would use up the rows


@dataclass(frozen=True)
class SensorSpace:
    """One row for each measurement. Every channel is in units of its own noise."""

    expected: Floats
    noise: Floats  # NaN where a row says nothing of the noise, as for a mixture measured once

    def on(self, channels: Sequence[int]) -> "SensorSpace":
        return SensorSpace(self.expected[:, channels], self.noise[:, channels])

    def rows(self, kept: Bools) -> "SensorSpace":
        return SensorSpace(self.expected[kept], self.noise[kept])

    def reduced(self, dimensions: int) -> "SensorSpace":
        """On the first principal components."""
        if self.expected.shape[1] <= dimensions:
            return self
        centred = self.expected - self.expected.mean(axis=0)
        axes = np.linalg.svd(centred, full_matrices=False)[2][:dimensions].T
        return SensorSpace(self.expected @ axes, self.noise @ axes)


def sensor_space(amounts: Floats, responses: Floats) -> SensorSpace:
    """Noise is the scatter among repeats or, with few repeats, around a smooth response curve."""
    design = _design(amounts)
    inverse = np.linalg.pinv(design)
    freedom = 1 - np.einsum("ij,ji->i", design, inverse)
    if freedom.sum() < LEAST_SPARE_ROWS:
        raise InputError(
            f"{len(amounts)} rows are too few to tell noise from response. "
            "Measure each mixture at least three times"
        )
    alive = np.isfinite(responses)
    expected = design @ (inverse @ np.where(alive, responses, 0.0))
    for channel in np.flatnonzero(~alive.all(axis=0)):
        live = alive[:, channel]
        expected[:, channel] = design @ np.linalg.lstsq(design[live], responses[live, channel])[0]
    noise = np.where(alive, responses - expected, 0.0) / np.sqrt(alive.mean(axis=0))
    noise /= np.sqrt(np.where(freedom > 1e-6, freedom, np.nan))[:, None]
    scale = np.sqrt(np.nanmean(noise**2, axis=0))
    if (scale <= 1e-9 * expected.std(axis=0)).any():
        raise InputError("a channel has no noise at all, so it resolves without limit")
    return SensorSpace(expected / scale, noise / scale)


def _design(amounts: Floats) -> Floats:
    mixtures, mixture_of = np.unique(amounts, axis=0, return_inverse=True)
    if len(mixtures) <= len(amounts) / 2:
        return np.eye(len(mixtures))[mixture_of]
    shares = amounts / np.maximum(amounts.max(axis=0), 1e-300)
    pairs = combinations(shares.T, 2) if shares.shape[1] <= MOST_CROSSED else ()
    crossed = [one * other for one, other in pairs]
    return np.column_stack([np.ones(len(shares)), shares, np.sqrt(shares), shares**2, *crossed])
