"""Minus the log posterior of a set of gases, with its gradient and Fisher matrix.

The unknowns of a set are its gases' levels, then the change along each ambient direction.
Each channel's residual follows Student's t, or with a small chance is wild.
"""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

_WILD_CHANCE = 1e-4
# Past the range the curves are a guess: off by this share for each level further.
_EXTRAPOLATION = 0.08


class Misfit(NamedTuple):
    """Each is patterns x sets x ... The prior of the levels is not included."""

    channel_costs: Floats
    trust: Floats  # the chance that a channel is live and not wild
    descent: Floats  # minus the gradient
    curvature: Floats


class Objective:
    def __init__(self, library: Library, batch: Batch, gases: Ints) -> None:
        self._library, self._slots = library, gases.shape[2]
        rise = batch.rise[np.arange(len(gases))[:, None, None], gases]
        self._fingerprints = library.fingerprints[gases] * rise
        self._variances = library.variances[gases] * rise * rise
        self._bends = library.bends[gases]
        self._responses, self._live = batch.responses[:, None], batch.live[:, None]
        self._noise = batch.noise[:, None]
        # A wild channel may read anything, on the scale of its largest responses.
        reach = library.reach
        self._wild = _WILD_CHANCE / np.pi * reach / (reach**2 + self._responses**2)
        # Derivatives of each channel's mean, then of its variance: the noise grows with the
        # gas, so its size says something of the level too.
        channels = len(reach)
        self._jacobian = np.zeros((*gases.shape[:2], library.unknowns, 2 * channels))
        self._jacobian[:, :, self._slots :, :channels] = library.ambient
        self._of_mean = self._jacobian[:, :, : self._slots, :channels]
        self._of_variance = self._jacobian[:, :, : self._slots, channels:]

    def at(self, point: Floats) -> Misfit:
        library, tail = self._library, self._library.engine.tail
        levels, ambient = point[..., : self._slots, None], point[..., self._slots :]
        heights, slopes = height_and_slope(library.engine.curve, levels, self._bends)
        parts = heights * self._fingerprints
        guessed = parts * (_EXTRAPOLATION * np.maximum(levels, 0))
        scatter = heights * heights * self._variances + guessed * guessed
        np.multiply(parts, slopes, out=self._of_mean)
        np.multiply(scatter, slopes, out=self._of_variance)
        explained, variance = parts.sum(axis=2), scatter.sum(axis=2) + self._noise
        residuals = self._responses - explained - ambient @ library.ambient
        scale = variance * (tail - 2)
        narrowing = 1 / (scale + residuals * residuals)
        density = library.peak * (scale * narrowing) ** (tail / 2) * np.sqrt(narrowing)
        either = density + self._wild
        trust = density / either * self._live
        weights = (tail + 1) * trust * narrowing
        pulls = weights * residuals
        pulls = np.concatenate([pulls, (pulls * residuals - trust) / variance], axis=2)
        weights = np.concatenate([weights * (tail + 1), trust * (2 * tail) / variance**2], axis=2)
        jacobian = self._jacobian
        return Misfit(
            channel_costs=-np.log(either) * self._live,
            trust=trust,
            descent=(jacobian @ pulls[..., None])[..., 0],
            curvature=(jacobian * (weights / (tail + 3))[:, :, None]) @ jacobian.mT,
        )
