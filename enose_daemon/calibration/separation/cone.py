"""Fingerprints as the edges of the cone that the responses fill.

Amounts are never negative and mostly zero, so a response is the sum of a few fingerprints, plus
drift of either sign along a few directions. Expectation-maximisation alternates between the
amounts in each row, and the directions and noise that all rows share.
"""

from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.types.data import Bools, Floats

ROUNDS = 12
PRESENT_SIGMAS = 3.0
TAIL_DOF = 5.0
POOLED_ROWS = 3.0  # a channel's noise leans on the whole array's as on this many rows of its own
LEAST_VARIANCE = 1e-6  # of a typical response's square; keeps noise-free data solvable
MOST_FIRST_VARIANCE = 0.05
MOST_DRIFTS = 2


@dataclass(frozen=True)
class Cone:
    """Responses, scaled to about one, and what explains them."""

    responses: Floats  # rows x channels; NaN is dead
    count: int
    directions: Floats  # `count` fingerprints, then the drifts
    floor: Floats  # each channel's variance with no gas
    share: Floats  # and what it gains for each unit of squared response
    variance: Floats  # rows x channels
    weights: Floats  # 1 / variance, but less for an outlier and 0 for a dead channel
    levels: Floats  # rows x directions
    covariance: Floats  # of each row's levels

    @property
    def fingerprints(self) -> Floats:
        return self.directions[: self.count]

    @property
    def amounts(self) -> Floats:
        return self.levels[:, : self.count]

    def residuals(self) -> Floats:
        return np.nan_to_num(self.responses - self.levels @ self.directions)

    def evidence(self) -> float:
        """The log likelihood, with levels and directions integrated out by Laplace's rule."""
        alive, rows = np.isfinite(self.responses), len(self.responses)
        misfit = (TAIL_DOF + 1) * np.log1p(self.residuals() ** 2 / (TAIL_DOF * self.variance))
        likelihood = -0.5 * (alive * (misfit + np.log(self.variance))).sum()

        seen = (self.amounts > 0).sum(axis=0)
        rate = (seen + 1) / (rows + 2)
        presence = seen @ np.log(rate) + (rows - seen) @ np.log1p(-rate)
        amounts = seen @ np.log(np.sqrt(2 * np.pi) / (self.amounts.max(axis=0) + 1e-12))
        drifts = -0.5 * (self.levels[:, self.count :] ** 2).sum()
        absent = np.eye(len(self.directions)) * (self.covariance == 0)
        widths = 0.5 * np.linalg.slogdet(self.covariance + absent)[1].sum()

        sizes = (self.directions**2).mean(axis=1, keepdims=True)
        shapes = -0.5 * (1 + np.log1p(sizes * (self.levels.T**2 @ self.weights))).sum()
        return float(likelihood + presence + amounts + drifts + widths + shapes)


def fit_cone(responses: Floats, start: Floats) -> Cone:
    """Move the fingerprints from `start` to the edges."""
    floor, share = np.full((2, responses.shape[1]), _first_noise(responses, len(start)))
    variance = floor + share * np.nan_to_num(responses) ** 2
    weights, unknown = np.isfinite(responses) / variance, np.empty(0)
    cone = Cone(responses, len(start), start, floor, share, variance, weights, unknown, unknown)
    # Gases go first, or drift would take the place of one.
    return settle(_with_drifts(settle(cone, ROUNDS // 2)), ROUNDS)


def with_levels(cone: Cone) -> Cone:
    """Weighted least squares that drops each row's weakest gas until the rest are significant."""
    directions, size = cone.directions, len(cone.directions)
    is_gas = np.arange(size) < cone.count
    gram = (cone.weights @ _products(directions).T).reshape(-1, size, size)
    gram = gram * (1 + 1e-9 * np.eye(size)) + np.diag(np.where(is_gas, 1e-9, 1.0))
    target = (cone.weights * np.nan_to_num(cone.responses)) @ directions.T
    present = _significant(np.linalg.inv(gram), target, cone.count)
    both = present[:, :, None] & present[:, None, :]
    covariance = both * np.linalg.inv(np.where(both, gram, np.eye(size)))
    return replace(cone, levels=np.matvec(covariance, target), covariance=covariance)


def _significant(covariance: Floats, target: Floats, gases: int) -> Bools:
    """Holding a level at zero is a rank-one update: too rough for the result, but quick."""
    levels, present = np.matvec(covariance, target), np.ones(target.shape, dtype=bool)
    weak = np.arange(len(target))
    while len(weak):
        errors = np.sqrt(np.abs(np.einsum("nii->ni", covariance)[weak]) + 1e-300)
        sigmas = np.where(present[weak], levels[weak] / errors, np.inf)[:, :gases]
        dropping = sigmas.min(axis=1) < PRESENT_SIGMAS
        weak, gas = weak[dropping], sigmas[dropping].argmin(axis=1)
        column = covariance[weak, gas]
        gain = column / covariance[weak, gas, gas, None]
        levels[weak] -= gain * levels[weak, gas, None]
        covariance[weak] -= gain[:, :, None] * column[:, None, :]
        present[weak, gas] = False
    return present


def settle(cone: Cone, rounds: int) -> Cone:
    for _ in range(rounds):
        cone = _with_plain_drifts(_with_noise(_with_directions(with_levels(cone))))
    return with_levels(cone)


def _first_noise(responses: Floats, count: int) -> float:
    """What principal components leave over. A guess that is too high would hide gases for good."""
    rest = np.linalg.svd(np.nan_to_num(responses), compute_uv=False)[count:]
    freedom = max(1, (len(responses) - count) * (responses.shape[1] - count))
    return float(np.clip((rest**2).sum() / freedom / 2, LEAST_VARIANCE, MOST_FIRST_VARIANCE))


def _with_drifts(cone: Cone) -> Cone:
    rows, channels = cone.responses.shape
    count = min(MOST_DRIFTS, rows // 20, channels // 6)
    spread = np.sqrt(cone.variance)
    scores = np.linalg.svd(cone.residuals() / spread, full_matrices=False)[0][:, :count]
    drifts = scores.T @ cone.residuals() / np.sqrt(rows)
    return replace(cone, directions=np.r_[cone.directions, drifts])


def _with_directions(cone: Cone) -> Cone:
    size = len(cone.directions)
    moments = _products(cone.levels.T).T + cone.covariance.reshape(-1, size * size)
    gram = (cone.weights.T @ moments).reshape(-1, size, size)
    target = (cone.weights * np.nan_to_num(cone.responses)).T @ cone.levels
    # The faint pull keeps the direction of a gas that no row holds at the moment.
    pull = 1e-9 * np.trace(gram, axis1=1, axis2=2)[:, None] + 1e-12
    gram = gram + pull[..., None] * np.eye(size)
    directions = np.linalg.solve(gram, (target + pull * cone.directions.T)[..., None])[..., 0].T
    return replace(cone, directions=directions)


def _with_plain_drifts(cone: Cone) -> Cone:
    """Hand the gases whatever drift goes with them, which the other steps do only slowly."""
    drifts, levels = cone.directions[cone.count :], cone.levels[:, cone.count :]
    with_gases = np.linalg.lstsq(cone.amounts, levels)[0]
    rest = levels - cone.amounts @ with_gases
    moments = rest.T @ rest / len(rest) + cone.covariance.mean(axis=0)[cone.count :, cone.count :]
    drifts, gases = np.linalg.cholesky(moments).T @ drifts, cone.fingerprints + with_gases @ drifts
    return replace(cone, directions=np.r_[gases, drifts])


def _with_noise(cone: Cone) -> Cone:
    """One multiplicative step toward the likeliest noise."""
    alive, power = np.isfinite(cone.responses), cone.amounts**2 @ cone.fingerprints**2
    unsure = cone.covariance.reshape(len(alive), -1) @ _products(cone.directions)
    squares = cone.residuals() ** 2 + unsure
    variance = cone.floor + cone.share * power
    excess = (TAIL_DOF + 1) * squares / (TAIL_DOF * variance + squares)

    def step(level: Floats, part: Floats) -> Floats:
        say = alive * part / variance + 1e-12
        rows = say.sum(axis=0)
        own = np.log(np.maximum(level * (say * excess).sum(axis=0) / rows, LEAST_VARIANCE))
        trust = (rows + 1) / (rows + 1 + POOLED_ROWS)
        return np.exp(trust * own + (1 - trust) * np.average(own, weights=rows))

    floor, share = step(cone.floor, cone.floor), step(cone.share, cone.share * power)
    variance = floor + share * power
    weights = alive * (TAIL_DOF + 1) / (TAIL_DOF * variance + squares)
    return replace(cone, floor=floor, share=share, variance=variance, weights=weights)


def _products(rows: Floats) -> Floats:
    """The product of every pair of rows."""
    return (rows[:, None] * rows).reshape(len(rows) ** 2, -1)
