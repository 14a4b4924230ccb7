"""Minus the log likelihood of a set of gases, with its gradient and curvature.

The unknowns of a set are its gases' levels, then three kinds with a standard normal prior: how
much its gases compete, and the change along each sway and each ambient direction. Each channel's
residual follows Student's t, or with a small chance is wild.
"""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import crowding, height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

_WILD_CHANCE = 1e-4
_TIME_CONSTANT_ERROR = 0.1
# Past the range each channel's curve is a guess: off by this share for each level further.
_EXTRAPOLATION = 0.08


class Misfit(NamedTuple):
    """Each is patterns x sets x ..."""

    densities: Floats  # of each channel's residual
    trust: Floats  # the chance that a channel is live and not wild
    descent: Floats  # minus the gradient
    curvature: Floats
    explained: Floats  # the response that the gases account for
    residuals: Floats
    variance: Floats


class Objective:
    """Arrays are slots x patterns x sets x channels, since sums over a first axis are fastest."""

    def __init__(self, library: Library, batch: Batch, gases: Ints) -> None:
        self._library = library
        self._slots = slots = library.slots
        gases = gases.transpose(2, 0, 1)
        rise = batch.rise[np.arange(len(batch.rise))[:, None], gases]
        self._fingerprints = library.fingerprints.take(gases, axis=0) * rise
        unsettled = self._fingerprints * (_TIME_CONSTANT_ERROR * (1 - rise))
        self._deviations = np.sqrt(library.variances.take(gases, axis=0) * rise**2 + unsettled**2)
        self._bends = library.bends.take(gases, axis=0)
        self._responses, self._live = batch.responses[:, None], batch.live[:, None]
        self._noise = batch.noise[:, None]
        # A wild channel may read anything, on the scale of its largest responses.
        reach = library.reach
        self._wild = _WILD_CHANCE / np.pi * reach / (reach**2 + self._responses**2)
        self._swaying = slots + 1 + len(library.engine.sways)
        self._jacobian = np.empty((library.unknowns, *rise.shape[1:]))
        self._jacobian[self._swaying :] = library.ambient[:, None, None]

    def at(self, point: Floats, slack: float) -> Misfit:
        """`slack` is a relative variance to allow for a point that is still far from the fit."""
        engine, slots, jacobian = self._library.engine, self._slots, self._jacobian
        levels = point.transpose(2, 0, 1)[:slots, ..., None]
        heights, slopes = height_and_slope(engine.curve, levels, self._bends)
        crowded = crowding(engine.curve, heights * self._fingerprints, slopes)
        competition = engine.competition + engine.competition_spread * point[..., slots, None]
        heights *= np.exp(competition * crowded)
        parts = heights * self._fingerprints
        guessed = parts * (_EXTRAPOLATION * np.maximum(levels, 0))
        deviations = heights * self._deviations
        together = engine.coherence * deviations.sum(axis=0) + (1 - engine.coherence) * deviations
        scatter = deviations * together + guessed * guessed
        explained = parts.sum(axis=0)
        variance = scatter.sum(axis=0) + self._noise + slack * explained * explained
        np.multiply(parts, slopes, out=jacobian[:slots])
        np.multiply((parts * crowded).sum(axis=0), engine.competition_spread, out=jacobian[slots])
        np.multiply(explained, engine.sways[:, None, None], out=jacobian[slots + 1 : self._swaying])
        by_set = jacobian.transpose(1, 2, 0, 3)
        drift = np.vecmat(point[..., slots + 1 :], by_set[:, :, slots + 1 :])
        residuals = self._responses - explained - drift

        tail = engine.tail
        scale = variance * (tail - 2)
        narrowing = 1 / (scale + residuals * residuals)
        student = self._library.peak * (scale * narrowing) ** (tail / 2) * np.sqrt(narrowing)
        densities = student + self._wild
        trust = student / densities * self._live
        weights = (tail + 1) * trust * narrowing
        pulls = weights * residuals
        descent = np.matvec(by_set, pulls)
        curvature = (jacobian * weights).transpose(1, 2, 0, 3) @ by_set.mT
        # The noise grows with the gas, so its size says something of the level too.
        growth = (scatter * slopes / variance).transpose(1, 2, 0, 3)
        descent[..., :slots] += np.matvec(growth, pulls * residuals - trust)
        trusted = growth * (trust * (2 * tail / (tail + 1)))[:, :, None]
        curvature[..., :slots, :slots] += trusted @ growth.mT
        return Misfit(densities, trust, descent, curvature, explained, residuals, variance)
