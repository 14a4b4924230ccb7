"""Measures a response against what clean air does by itself."""

import numpy as np

from enose_daemon.types.data import Bools, Floats

# Standard deviations. Clean air passes this about once in a billion tries.
SIGNIFICANT = 6.5
# What stands for a value off the converter's scale: large, and its square is still finite.
HUGE = 1e30
# A channel that carries more of some gas than this may answer alone at first.
SELECTIVE_SHARE = 0.5
# The channels that remain must carry this much of every gas.
LEAST_SIGHT = 0.1


class Yardstick:
    """Whitening by clean air's covariance, over the usable channels."""

    def __init__(self, covariance: Floats, usable: Bools, gases: Floats) -> None:
        self.covariance, self.usable, self.gases = covariance, usable, gases
        self.sigma = np.sqrt(np.diag(covariance))
        self.freedom = max(int(usable.sum()), 1)
        self.whitener = np.zeros_like(covariance)
        inner = np.ix_(usable, usable)
        self.whitener[inner] = np.linalg.inv(np.linalg.cholesky(covariance[inner])).T
        white = gases @ self.whitener
        self.lengths = np.linalg.norm(white, axis=1).clip(1e-300)
        self.directions = (white / self.lengths[:, None]).T
        # Wilson and Hilferty's chi-square quantile, for a gas that calibration never saw.
        spread = 2 / (9 * self.freedom)
        self.longest = self.freedom * (1 - spread + SIGNIFICANT * np.sqrt(spread)) ** 3
        energy = (gases / self.sigma) ** 2
        self.shares = energy / energy.sum(axis=1, keepdims=True).clip(1e-300)
        self.is_blind = bool(self.blind(usable))

    def whiten(self, responses: Floats) -> Floats:
        return bounded(responses) @ self.whitener

    def surprise(self, responses: Floats) -> Floats:
        """For each row, a number that is above 1 when clean air cannot explain it."""
        white = self.whiten(responses)
        any_gas = np.sqrt(np.einsum("...c,...c->...", white, white) / self.longest)
        return np.maximum(any_gas, (white @ self.directions).max(axis=-1) / SIGNIFICANT)

    def either_way(self, change: Floats) -> bool:
        """Whether gas came or went."""
        return bool(self.surprise(np.array([change, -change])).max() > 1)

    def typical(self, response: Floats) -> Floats:
        """What each channel would show if all stood equally far out of their noise."""
        return self.sigma * np.sqrt(np.mean(bounded(response / self.sigma) ** 2))

    def likeliest_gas(self, response: Floats) -> int:
        return int((self.whiten(response) @ self.directions).argmax())

    def could_spare(self, channels: Bools) -> bool:
        """Whether these are few, and the others would still show every gas."""
        few = channels.sum() <= max(1, len(channels) // 8)
        return bool(few and not self.blind(self.usable & ~channels))

    def strays(self, response: Floats, sigmas: float) -> Bools | None:
        """The few channels that moved this far while the rest did not, as in no gas."""
        distances = np.abs(bounded(response)) / self.sigma
        far = self.usable & (distances > sigmas)
        if not far.any() or not self.could_spare(far):
            return None
        share = self.shares[:, far].sum(axis=1).max()
        elsewhere = np.linalg.norm(distances[far]) * np.sqrt((1 - share) / share)
        if share > SELECTIVE_SHARE and elsewhere < 2 * SIGNIFICANT:
            return None
        rest = Yardstick(self.covariance, self.usable & ~far, self.gases)
        return far if rest.surprise(response) < 0.75 else None

    def blind(self, seeing: Bools) -> Bools:
        """For each row of channels that give values, whether a gas could go unseen."""
        sight = np.where(self.shares.any(axis=1), seeing @ self.shares.T, 1).min(axis=-1)
        return (sight < LEAST_SIGHT) | (2 * seeing.sum(axis=-1) < seeing.shape[-1])


def bounded(responses: Floats) -> Floats:
    """With no response for a failed read, and a huge one for a value off the scale."""
    if np.isfinite(responses).all():
        return responses
    return np.nan_to_num(responses, nan=0.0, posinf=HUGE, neginf=-HUGE)
