"""What each step of a fitted chain computes."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import (
    Affine,
    Blend,
    Compress,
    Join,
    KernelSum,
    LogLength,
    Neighbours,
    Normalize,
    Power,
    Scale,
    Select,
    Softmax,
    Step,
)

TINY = 1e-12
# exp() of this can still be squared and summed, so a wild input stays finite down the chain.
LARGEST_EXPONENT = 100.0


def apply(chain: Sequence[Step], rows: Floats) -> Floats:
    for step in chain:
        rows = _apply(step, rows)
    return rows


def squared_distances(rows: Floats, points: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", points, points)
    return np.maximum(lengths - 2 * rows @ points.T, 0)


def kernel(rows: Floats, points: Floats, gamma: float, power: int) -> Floats:
    squared = squared_distances(rows, points)
    return np.exp(-gamma * (squared if power == 2 else np.sqrt(squared)))


def _apply(step: Step, rows: Floats) -> Floats:  # noqa: C901 - one case a step
    match step:
        case Scale():
            return (rows - step.centre) / step.scale
        case Affine():
            return rows @ step.weights + step.offset
        case Select():
            return rows[:, step.columns]
        case Power():
            return _yeo_johnson(rows, step.exponents)
        case Compress():
            return np.arcsinh(rows)
        case Normalize():
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            return rows / np.where(lengths > 0, lengths, 1)
        case LogLength():
            return np.log(np.linalg.norm(rows, axis=1, keepdims=True) + TINY)
        case Blend():
            frames = rows.reshape(len(rows), step.weights.shape[1], -1)
            return (step.weights @ frames).reshape(len(rows), -1)
        case Neighbours():
            return _neighbours(step, rows)
        case KernelSum():
            return kernel(rows, step.points, step.gamma, step.power) @ step.weights
        case Softmax():
            odds = np.exp(step.sharpness * (rows - rows.max(axis=1, keepdims=True)))
            return odds / odds.sum(axis=1, keepdims=True)
        case Join():
            return np.hstack([apply(chain, rows) for chain in step.chains])


def _yeo_johnson(rows: Floats, exponents: Floats) -> Floats:
    power = np.where(rows >= 0, exponents, 2 - exponents)
    power = np.where(np.abs(power) < TINY, TINY, power)
    exponent = np.minimum(power * np.log1p(np.abs(rows)), LARGEST_EXPONENT)
    return np.sign(rows) * np.expm1(exponent) / power


def _neighbours(step: Neighbours, rows: Floats) -> Floats:
    squared = squared_distances(rows, step.points)
    nearest = np.argpartition(squared, step.count - 1, axis=1)[:, : step.count]
    return step.values[nearest].mean(axis=1)
