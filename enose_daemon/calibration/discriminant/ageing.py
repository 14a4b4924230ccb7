"""Linear discriminants that distrust the directions in which an array has aged."""

import numpy as np

from enose_daemon.calibration.validation.folds import periods
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import Affine

SHRINKAGE = 0.005
MOST_PERIODS = 12
FEW_ROWS = 20  # a class with fewer in a period does not weigh as much as a whole one


def ageing_discriminants(rows: Floats, labels: Ints, ages: Floats | None) -> Affine:
    """Shrinkage LDA with equal priors, and two changes that scikit-learn's has no room for.

    Each class weighs the same in each period, and how far it moved between periods counts twice.
    """
    period = np.zeros_like(labels) if ages is None else periods(ages, MOST_PERIODS)
    _, cell, sizes = np.unique(
        labels * MOST_PERIODS + period, return_inverse=True, return_counts=True
    )
    weights = 1 / np.maximum(sizes, FEW_ROWS)[cell]
    weights /= weights.sum()
    centres = _means(rows, labels, weights)
    residuals = rows - centres[labels]
    moves = _means(residuals, cell, weights) * np.sqrt(np.bincount(cell, weights))[:, None]
    scatter = np.vstack([residuals * np.sqrt(weights)[:, None], moves])
    shrinkage = SHRINKAGE + min(rows.shape[1] / len(rows), 1) ** 2
    ridge = shrinkage * np.sum(scatter**2) / rows.shape[1] + 1e-9
    directions = _solve(scatter, ridge, centres.T)
    return Affine(weights=directions, offset=-(centres.T * directions).sum(axis=0) / 2)


def _means(rows: Floats, numbers: Ints, weights: Floats) -> Floats:
    shares = weights / np.bincount(numbers, weights)[numbers]
    return ((np.arange(numbers.max() + 1)[:, None] == numbers) * shares) @ rows


def _solve(scatter: Floats, ridge: float, right: Floats) -> Floats:
    """(scatter' scatter + ridge)^-1 right, through the smaller of the two Gram matrices."""
    count, width = scatter.shape
    if width <= count:
        return np.linalg.solve(scatter.T @ scatter + ridge * np.eye(width), right).astype(float)
    inner = np.linalg.solve(scatter @ scatter.T + ridge * np.eye(count), scatter @ right)
    return (right - scatter.T @ inner) / ridge
