"""How well a gas that calibration never saw would explain a response.

Such a gas is drawn from the population of the known ones: a blend of their fingerprints, with
departures that channels share as far as they have answered the known gases alike.
"""

import math
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats

# Variances, relative to the response, of the blend and of each kind of departure from it.
_BLEND = 0.5
_SHARED = 0.3
_OWN = 0.02
_OVERALL = 0.2
_CROSSTALK = 0.1
_TAIL = 8.0


@dataclass(frozen=True)
class Remainder:
    """What is left for a strange gas to explain. Each is cases x channels, in noise floors."""

    responses: Floats
    guess: Floats  # a smooth version of them
    variance: Floats  # of all else that adds to them
    live: Floats


class Strangers:
    def __init__(self, library: Library) -> None:
        engine = library.engine
        known = library.fingerprints[:-1]
        logs = np.log(known**2 + (engine.errors / engine.floor) ** 2 + 1e-12) / 2
        self._typical = np.exp((logs - logs.mean(axis=1, keepdims=True)).mean(axis=0))
        shapes = known / self._size(np.exp(logs), np.ones_like(known))
        profiles = np.arcsinh(shapes / self._typical / 0.3)
        profiles -= profiles.mean(axis=0)
        products = profiles.T @ profiles
        distances = np.maximum(np.add.outer(*[products.diagonal()] * 2) - 2 * products, 0)
        self.likeness = np.exp(-distances / (0.3 * np.median(distances) + 1e-6))
        self._departures = _SHARED * self.likeness + np.diag(_OWN + library.spread)
        self._blend = _BLEND * shapes.T @ shapes / len(shapes)
        self._ambient = library.ambient.T @ library.ambient
        counts = np.arange(known.shape[1] + 1)
        self._constants = counts / 2 * math.log(_TAIL * math.pi) + math.lgamma(_TAIL / 2)
        self._constants -= [math.lgamma((_TAIL + count) / 2) for count in counts]

    def cost(self, left: Remainder) -> Floats:
        """Minus the log of a multivariate Student's t density, for each case."""
        cases, channels = left.responses.shape
        live, guess = left.live, left.guess * left.live
        size = self._size(np.sqrt(left.responses**2 + 1), live)
        strength = (left.responses**2 + guess**2) / 2 + _CROSSTALK * (size * self._typical) ** 2
        strength = np.sqrt(strength)
        covariance = strength[:, None] * strength[..., None] * self._departures
        covariance += size[..., None] ** 2 * self._blend + self._ambient
        covariance += guess[:, None] * (_OVERALL * guess)[..., None]
        # Bordered by the residual, the Cholesky factor's last row is the residual whitened.
        bordered = np.empty((cases, channels + 1, channels + 1))
        np.multiply(covariance, live[:, None] * live[..., None], out=bordered[:, :-1, :-1])
        bordered[:, -1, :-1] = left.responses * live - guess
        bordered[:, -1, -1] = 1e100
        diagonal = bordered.reshape(cases, -1)[:, : -1 : channels + 2]
        diagonal += np.where(live, left.variance, 1)
        factor = np.linalg.cholesky(bordered)
        counts = live.sum(axis=1).astype(int)
        distance = (factor[:, -1, :-1] ** 2).sum(axis=1)
        volume = np.log(factor.diagonal(0, 1, 2)[:, :-1]).sum(axis=1)
        return (_TAIL + counts) / 2 * np.log1p(distance / _TAIL) + volume + self._constants[counts]

    def _size(self, magnitudes: Floats, live: Floats) -> Floats:
        roots = (np.sqrt(magnitudes / self._typical) * live).sum(axis=1, keepdims=True)
        return (roots / np.maximum(live.sum(axis=1, keepdims=True), 1)) ** 2
