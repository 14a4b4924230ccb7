"""Measures a response against what clean air does by itself."""

import numpy as np

from enose_daemon.types.data import Bools, Floats

# Standard deviations. Clean air passes this about once in a billion tries.
SIGNIFICANT = 6.5
# What stands for a value off the converter's scale: large, and its square is still finite.
HUGE = 1e30
# A channel that carries more of some gas than this may answer alone at first.
SELECTIVE_SHARE = 0.5
# The channels that remain must carry this much of every gas, or it could go unseen.
LEAST_SIGHT = 0.1


class NoiseModel:
    """Whitening by clean air's covariance, over the usable channels."""

    def __init__(self, covariance: Floats, usable: Bools, gases: Floats) -> None:
        self.covariance, self.usable, self.gases = covariance, usable, gases
        self.sigma = np.sqrt(np.diag(covariance))
        self.whitener = np.zeros_like(covariance)
        inner = np.ix_(usable, usable)
        self.whitener[inner] = np.linalg.inv(np.linalg.cholesky(covariance[inner])).T
        white = gases @ self.whitener
        self.directions = (white / np.linalg.norm(white, axis=1).clip(1e-300)[:, None]).T
        self._longest = longest_squared_length(int(usable.sum()))
        energy = (gases / self.sigma) ** 2
        self._shares = energy / energy.sum(axis=1, keepdims=True).clip(1e-300)
        self.is_blind = bool(self.blind(usable))

    def whiten(self, responses: Floats) -> Floats:
        return bounded(responses) @ self.whitener

    def detection_statistic(self, responses: Floats) -> Floats:
        """For each row, a number that is above 1 when clean air cannot explain it."""
        white = self.whiten(responses)
        any_gas = np.sqrt(np.vecdot(white, white) / self._longest)
        return np.maximum(any_gas, (white @ self.directions).max(axis=-1) / SIGNIFICANT)

    def is_significant(self, change: Floats) -> bool:
        """Whether a change is too large for clean air, as gas comes or as it goes."""
        return bool(self.detection_statistic(np.array([change, -change])).max() > 1)

    def is_toward_gas(self, change: Floats) -> bool:
        """Whether a change goes the way of the calibrated gases at large."""
        return bool((bounded(change) / self.sigma**2) @ self.gases.sum(axis=0) > 0)

    def typical(self, response: Floats) -> Floats:
        """What each channel would show if all stood equally far out of their noise."""
        return self.sigma * np.sqrt(np.mean(bounded(response / self.sigma) ** 2))

    def length(self, response: Floats) -> float:
        """The length of a response, with each channel in its own standard deviations."""
        return float(np.linalg.norm(bounded(response / self.sigma)))

    def likeliest_gas(self, response: Floats) -> int:
        return int((self.whiten(response) @ self.directions).argmax())

    def could_spare(self, channels: Bools) -> bool:
        """Whether these are few, and the others would still show every gas."""
        few = channels.sum() <= max(1, len(channels) // 8)
        return bool(few and not self.blind(self.usable & ~channels))

    def outliers(self, response: Floats, sigmas: float) -> Bools | None:
        """The few channels that moved this far while the rest did not, as in no gas."""
        distances = np.abs(bounded(response)) / self.sigma
        far = self.usable & (distances > sigmas)
        if not far.any() or not self.could_spare(far):
            return None
        share = self._shares[:, far].sum(axis=1).max()
        elsewhere = np.linalg.norm(distances[far]) * np.sqrt((1 - share) / share)
        if share > SELECTIVE_SHARE and elsewhere < 2 * SIGNIFICANT:
            return None
        rest = NoiseModel(self.covariance, self.usable & ~far, self.gases)
        return far if rest.detection_statistic(response) < 0.75 else None

    def blind(self, seeing: Bools) -> Bools:
        """For each row of channels that give values, whether a gas could go unseen."""
        sight = np.where(self._shares.any(axis=1), seeing @ self._shares.T, 1).min(axis=-1)
        return (sight < LEAST_SIGHT) | (2 * seeing.sum(axis=-1) < seeing.shape[-1])


def longest_squared_length(channels: int) -> float:
    """The chi-square quantile that matches `SIGNIFICANT`, by Wilson and Hilferty's formula."""
    freedom = max(channels, 1)
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + SIGNIFICANT * spread**0.5) ** 3


def bounded(responses: Floats) -> Floats:
    """The responses with 0 for a failed read, and a huge value for one off the scale."""
    return np.where(np.isnan(responses), 0.0, np.minimum(np.maximum(responses, -HUGE), HUGE))


def white_noise_of(values: Floats) -> Floats:
    """Each column's white noise, from the median second difference.

    Slopes, steps and spikes therefore do not count.
    """
    bends = np.sort(np.abs(np.diff(values, 2, axis=0)), axis=0)
    middle = np.isfinite(bends).sum(axis=0) // 2
    return np.take_along_axis(bends, middle[None], axis=0)[0] / (0.6745 * np.sqrt(6))
