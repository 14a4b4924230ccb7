"""How well a gas that calibration never saw would explain a response.

Such a stranger is drawn from the population of the known gases. On a scale that is logarithmic
for strong answers and linear near zero, it is their mean, plus a blend of their differences,
plus departures that channels share as far as they have answered the known gases alike.
"""

import math

import numpy as np

from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats

# The scale turns logarithmic at this share of a channel's typical answer.
_KNEE = 0.7
# Variances, relative to that among the known gases.
_BLEND = 0.6
_SHARED = 0.5
_OWN = 0.05
# Variances on the scale itself: of the overall size, and the least that gases differ by.
_SIZE = 0.3
_LEAST_VARIETY = 0.05
# With this many known gases, half of what they say about the channels is believed.
_FEW = 3
_TAIL = 8.0


class Strangers:
    def __init__(self, library: Library) -> None:
        engine = library.engine
        known = library.fingerprints[:-1]
        logs = np.log(known**2 + (engine.errors / engine.floor) ** 2 + 1e-12) / 2
        self._typical = np.exp((logs - logs.mean(axis=1, keepdims=True)).mean(axis=0))
        self._shapes = known / self._size(np.exp(logs), np.ones_like(known))
        profiles = np.arcsinh(self._shapes / self._typical / _KNEE)
        profiles -= profiles.mean(axis=0)
        products = profiles.T @ profiles
        distances = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        # 1 for copies of one sensor, and near 0 for sensors that have nothing in common.
        self.likeness = np.exp(-distances / (0.3 * np.median(distances) + 1e-6))
        # A few gases understate the variety of all.
        variety = (profiles**2).mean() + _LEAST_VARIETY + 0.3 / len(known) ** 2
        channels = known.shape[1]
        # And the fewer they are, the less they say of how channels go together.
        doubt = _FEW**2 / (_FEW**2 + len(known) ** 2)
        together = (1 - doubt) * (_SHARED * self.likeness + _OWN * np.eye(channels))
        self._departures = variety * (together + doubt * np.eye(channels)) + _SIZE
        self._blend = (1 - doubt) * _BLEND / len(known)
        self._spread = library.spread
        self._ambient = library.ambient.T @ library.ambient

    def cost(self, responses: Floats, variance: Floats, live: Floats) -> Floats:
        """Minus the log density of each row as a stranger, under noise of `variance`."""
        cases, channels = responses.shape
        squares = responses * responses
        size = self._size(np.sqrt(squares + variance), live)
        typical, noise = (size * self._typical) ** 2, variance + self._ambient.diagonal()
        knees = _KNEE**2 * typical + noise
        shrink = knees**-0.5
        known = np.arcsinh((size * shrink)[:, None] * self._shapes)
        mean = known.sum(axis=1) / len(self._shapes)
        blend = (known - mean[:, None]) * live[:, None]
        clear = np.sqrt(typical / (typical + noise)) * live
        strength = (squares + typical) / 2
        slope = live / np.sqrt(strength + knees)
        # Bordered by the residual, the Cholesky factor's last row is the residual whitened.
        bordered = np.empty((cases, channels + 1, channels + 1))
        bordered[:, :-1, :-1] = (
            blend.mT @ (blend * self._blend)
            + clear[:, None] * clear[..., None] * self._departures
            + slope[:, None] * slope[..., None] * self._ambient
        )
        bordered[:, -1, :-1] = (np.arcsinh(responses * shrink) - mean) * live
        bordered[:, -1, -1] = 1e100
        diagonal = bordered.reshape(cases, -1)[:, : -1 : channels + 2]
        diagonal += (variance + self._spread * strength) * slope * slope + (1 + 1e-9 - live)
        factor = np.linalg.cholesky(bordered)
        counts = live.sum(axis=1)
        distance = (factor[:, -1, :-1] ** 2).sum(axis=1)
        stretch = factor.diagonal(0, 1, 2)[:, :-1] * np.sqrt(squares + knees)
        volume = (np.log(stretch) * live).sum(axis=1)
        # Normal up to the usual distance, and Student's beyond it.
        usual, freedom = np.minimum(distance, counts), _TAIL + counts
        distance = usual + freedom * np.log1p((distance - usual) / freedom)
        return (distance + counts * math.log(2 * math.pi)) / 2 + volume

    def _size(self, magnitudes: Floats, live: Floats) -> Floats:
        roots = (np.sqrt(magnitudes / self._typical) * live).sum(axis=1, keepdims=True)
        return (roots / np.maximum(live.sum(axis=1, keepdims=True), 1)) ** 2
